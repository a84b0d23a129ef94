"""An agent's permissions in harness-neutral terms, read from the `spec` of its agent.yaml.

A tool is one of TOOLS, `mcp/SERVER/TOOL`, or `HARNESS:Name` for a tool that is specific to one harness.
`edit/claude:MultiEdit` is a harness-specific tool in the family `edit`.
"""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from ...core.formats.mappings import (
    KeyPath,
    filter_mappings,
    get_mapping,
    get_nested,
    to_string_list,
)


class Decision(StrEnum):
    """The effect of a permission rule, in order of increasing strictness."""

    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


class ToolPolicy(StrEnum):
    """The values are those of `spec.tools.policy`."""

    ALLOWLIST = "allowlist"
    DENYLIST = "denylist"
    INHERIT = "inherit"


TOOLS = ("read", "search", "list", "edit", "write", "shell", "fetch", "web_search", "delegate", "skill", "todo")
TOOL_GROUPS = {"edit": ("edit", "write"), "shell": ("shell",), "network": ("fetch", "web_search")}
DECISIONS: tuple[str, ...] = tuple(decision.value for decision in Decision)
ANY_SERVER = "mcp/*/*"

DENY_PATHS_KEY = ("permissions", "filesystem", "deny_paths")
READ_ROOTS_KEY = ("permissions", "filesystem", "read_roots")
WRITE_ROOTS_KEY = ("permissions", "filesystem", "write_roots")
HOSTS_KEY = ("permissions", "allow_hosts")
SUBAGENTS_KEY = ("runtime", "subagents", "allow")

# `permissions.default: deny` applies to TOOL_GROUPS, which have decisions of their own, and leaves read access.
_DEFAULT_DENY_ALLOWLIST = ("read", "search", "list", "edit", "write", "shell", "fetch", "web_search")


class PermissionRule(NamedTuple):
    """A decision for a tool, optionally limited to one target."""

    decision: str  # a `Decision` value, once validated
    tool: str
    target: str = ""  # a host, or a command or path pattern; `git push *` also matches a bare `git push`

    def __str__(self) -> str:
        return f"{self.decision} {self.tool} {self.target}".strip()

    def to_mapping(self) -> dict[str, Any]:
        """Return the rule as an entry of `spec.permissions.rules`."""
        if self.target:
            return {"tool": self.tool, "target": self.target, "decision": str(self.decision)}
        return {"tool": self.tool, "decision": str(self.decision)}


def get_tool_family(tool: str) -> str:
    """Return the first component of `tool`, such as `mcp` or `edit`."""
    return tool.partition("/")[0]


def matches_tool(tool: str, patterns: Iterable[str]) -> bool:
    """Return whether `tool` equals or glob-matches one of `patterns`."""
    return any(tool == pattern or fnmatchcase(tool, pattern) for pattern in patterns)


def convert_path_to_glob(path: str) -> str:
    """Convert an Open Agent Profile path to a rule target."""
    path = path.removeprefix("./")
    if path.endswith("/"):
        return path + "**"
    return path if "/" in path else "**/" + path


class PermissionSet:
    """The effective permissions of `spec` and `shared_rules`. An attribute that is None imposes no restriction."""

    def __init__(self, spec: Any, shared_rules: Iterable[PermissionRule] = ()) -> None:
        permissions = get_mapping(spec, "permissions")
        self.decisions = {group: permissions.get(group) or permissions.get("default") for group in TOOL_GROUPS}
        self.read_roots = _get_optional_list(spec, READ_ROOTS_KEY)
        self.write_roots = _get_optional_list(spec, WRITE_ROOTS_KEY)
        self.hosts = _get_optional_list(spec, HOSTS_KEY)
        self.callees = _get_optional_list(spec, SUBAGENTS_KEY)
        self.allow = _get_allowlist(spec)
        rules = [*shared_rules, *_parse_rules(spec, self.decisions)]
        self.deny = self._list_denied_tools(spec, rules)
        self.rules = [rule for rule in dict.fromkeys(rules) if self._is_partial_restriction(rule)]

    def _list_denied_tools(self, spec: Any, rules: list[PermissionRule]) -> list[str]:
        tools = to_string_list(get_nested(spec, "tools", "deny"))
        tools += [rule.tool for rule in rules if rule.decision == Decision.DENY and not rule.target]
        if self.write_roots == []:
            tools += TOOL_GROUPS["edit"]
        if self.callees == []:
            tools.append("delegate")
        return list(dict.fromkeys(tools))

    def _is_partial_restriction(self, rule: PermissionRule) -> bool:
        """Return whether `rule` restricts a permitted tool. An allow rule only suppresses a prompt."""
        is_restriction = rule.decision == Decision.ASK or (rule.decision == Decision.DENY and bool(rule.target))
        return is_restriction and self.permits_group(get_tool_family(rule.tool))

    def permits_tool(self, tool: str) -> bool:
        if matches_tool(tool, self.deny) or get_tool_family(tool) in self.deny:
            return False
        return self.allow is None or matches_tool(tool, self.allow)

    def permits_group(self, group: str) -> bool:
        """Return whether any tool of `group` is permitted. `group` is a tool family or a key of TOOL_GROUPS."""
        families = TOOL_GROUPS.get(group, (group,))
        candidates = (*families, *(self.allow or [ANY_SERVER]))
        return any(get_tool_family(tool) in families and self.permits_tool(tool) for tool in candidates)

    @property
    def can_write(self) -> bool:
        return self.permits_group("edit") or (self.permits_group("shell") and self.write_roots != [])

    @property
    def is_limited(self) -> bool:
        return self.allow is not None or bool(self.deny or self.rules)

    def find_excess_tools(self, other: "PermissionSet", tools: Iterable[str] | None = None) -> list[str]:
        """Return the tools that this set permits and `other` does not. `tools` limits the comparison."""
        if tools is None:
            tools = (*TOOLS, ANY_SERVER, *(self.allow or ()), *other.deny)
        return [tool for tool in dict.fromkeys(tools) if self.permits_tool(tool) and not other.permits_tool(tool)]

    def find_missing_rules(self, other: "PermissionSet") -> list[PermissionRule]:
        """Return the restrictions of `other` that this set does not enforce."""
        return [rule for rule in other.rules if not self._enforces_rule(rule)]

    def _enforces_rule(self, rule: PermissionRule) -> bool:
        if not self.permits_group(get_tool_family(rule.tool)):
            return True
        return rule in self.rules or rule._replace(decision=Decision.DENY) in self.rules

    def find_excess_permissions(self, other: "PermissionSet", tools: Iterable[str] | None = None) -> list[str]:
        """Return a description, for messages, of each excess tool and each missing rule relative to `other`."""
        descriptions = [f"{rule.tool} {rule.target or 'without asking'}" for rule in self.find_missing_rules(other)]
        return self.find_excess_tools(other, tools) + descriptions


def _get_optional_list(spec: Any, key_path: KeyPath) -> list[str] | None:
    value = get_nested(spec, *key_path)
    return None if value is None else to_string_list(value)


def _get_allowlist(spec: Any) -> list[str] | None:
    tools = get_mapping(spec, "tools")
    policy = tools.get("policy")
    if policy == ToolPolicy.ALLOWLIST or (not policy and "allow" in tools):
        return to_string_list(tools.get("allow"))
    if get_nested(spec, "permissions", "default") == Decision.DENY:
        return list(_DEFAULT_DENY_ALLOWLIST)
    return None


def _parse_rules(spec: Any, group_decisions: dict[str, Any]) -> Iterator[PermissionRule]:
    """Yield every rule that `spec` states or implies."""
    for binding in filter_mappings(get_nested(spec, "tools", "bindings")):
        yield PermissionRule(str(binding.get("permission")), str(binding.get("name")))
    for entry in filter_mappings(get_nested(spec, "permissions", "rules")):
        yield _parse_rule(entry)
    for group, decision in group_decisions.items():
        if decision is not None:
            yield from (PermissionRule(str(decision), tool) for tool in TOOL_GROUPS[group])
    for path in to_string_list(get_nested(spec, *DENY_PATHS_KEY)):
        yield from (PermissionRule(Decision.DENY.value, tool, convert_path_to_glob(path)) for tool in ("read", "edit"))


def _parse_rule(entry: dict[str, Any]) -> PermissionRule:
    target_parts = []
    if action := entry.get("action"):
        target_parts.append(f"action:{action}")
    if target := entry.get("target"):
        target_parts.append(str(target))
    return PermissionRule(str(entry.get("decision")), str(entry.get("tool") or "*"), " ".join(target_parts))
