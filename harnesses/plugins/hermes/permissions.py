"""Translation between an agent's permissions and the toolsets and denied commands of a Hermes profile."""

from collections.abc import Iterable
from typing import Any

from ....brain.models.permissions import PermissionRule, PermissionSet
from ....core.formats.mappings import deep_merge, get_nested, set_nested, to_string_list

# The brain's tools that each toolset provides.
_TOOLSETS = {
    "file": ("read", "search", "list", "edit", "write"),
    "terminal": ("shell",),
    "code_execution": ("shell",),
    "web": ("fetch", "web_search"),
    "browser": ("fetch",),
    "delegation": ("delegate",),
    "todo": ("todo",),
}
_COMPOSITE_TOOLSETS = ("all", "*", "coding", "debugging", "safe")
_CLI_TOOLSETS_KEY = ("platform_toolsets", "cli")
_DISABLED_TOOLSETS_KEY = ("agent", "disabled_toolsets")


def list_allowed_toolsets(permissions: PermissionSet) -> list[str]:
    """Return the toolsets that provide a permitted tool, and `memory` and `clarify`, which grant no permission."""
    names = [name for name, tools in _TOOLSETS.items() if any(map(permissions.permits_tool, tools))]
    if permissions.permits_tool("skill"):
        names.append("skills")
    if permissions.permits_tool("shell"):
        names.append("cronjob")
    return [*names, "memory", "clarify"]


def is_command_denial(rule: PermissionRule) -> bool:
    return rule.decision == "deny" and rule.tool == "shell" and bool(rule.target)


def format_command_glob(rule: PermissionRule) -> str:
    """Hermes matches the whole command line, so a prefix alone would not match `other && command`."""
    return "*" + rule.target.removesuffix(" *").strip("*") + "*"


def decode_restrictions(config: dict[str, Any]) -> dict[str, Any]:
    """Return the restrictions in config.yaml as part of a `spec`."""
    enabled_tools = {tool for name, tools in _TOOLSETS.items() if not _is_disabled(config, name) for tool in tools}
    all_tools = dict.fromkeys(tool for tools in _TOOLSETS.values() for tool in tools)
    denied_tools = [tool for tool in all_tools if tool not in enabled_tools]
    globs = to_string_list(get_nested(config, "approvals", "deny"))
    permissions: dict[str, Any] = {"rules": [PermissionRule("deny", "shell", glob).to_mapping() for glob in globs]}
    if "shell" in denied_tools:
        permissions["shell"] = "deny"
    tools = {"policy": "denylist", "deny": denied_tools} if denied_tools else {}
    return {"tools": tools, "permissions": permissions}


def restrict_toolsets(config: dict[str, Any], permissions: PermissionSet, is_generated: bool) -> dict[str, Any]:
    """Return `config` with only the permitted toolsets. `is_generated` is false for an imported profile."""
    allowed_toolsets = list_allowed_toolsets(permissions)
    if permissions.allow is not None and not get_nested(config, *_CLI_TOOLSETS_KEY):
        config = set_nested(config, _CLI_TOOLSETS_KEY, allowed_toolsets)
    if is_generated:
        # `platform_toolsets.cli` applies only to the command line, and `disabled_toolsets` to every platform.
        candidates = [*_TOOLSETS, "cronjob"]
    else:
        candidates = [name for name in _TOOLSETS if not _is_disabled(config, name)]
    return disable_toolsets(config, [name for name in candidates if name not in allowed_toolsets])


def disable_toolsets(config: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    disabled_names = to_string_list(get_nested(config, *_DISABLED_TOOLSETS_KEY))
    new_names = [name for name in names if name not in disabled_names]
    return deep_merge(config, {"agent": {"disabled_toolsets": disabled_names + new_names}})


def _is_disabled(config: dict[str, Any], toolset: str) -> bool:
    if toolset in to_string_list(get_nested(config, *_DISABLED_TOOLSETS_KEY)):
        return True
    cli_toolsets = get_nested(config, *_CLI_TOOLSETS_KEY)
    if not isinstance(cli_toolsets, list):
        return False
    has_composite = any(str(name).startswith("hermes-") or name in _COMPOSITE_TOOLSETS for name in cli_toolsets)
    return not has_composite and toolset not in cli_toolsets
