"""Removes from a harness's files everything that could run a program, hold a key or select a provider."""

from typing import Any

from ..core.filesystem.tree import get_parent, is_within
from ..core.formats.editing import edit_settings_text
from ..core.formats.front_matter import parse_front_matter, set_front_matter
from ..core.formats.mappings import get_mapping, set_nested
from ..core.formats.parsing import read_settings_file
from ..harnesses.repository import Repository

_SETTINGS_EXTENSIONS = (".json", ".jsonc", ".toml", ".yaml")
# The only top-level settings that are copied. They control what is loaded and what is permitted.
_ALLOWED_SETTINGS = frozenset(
    {
        "$schema",
        "agent",
        "approvals",
        "autoMemoryEnabled",
        "claudeMdExcludes",
        "context",
        "context_file_max_chars",
        "contextFileName",
        "description",
        "developer_instructions",
        "excludeTools",
        "instructions",
        "memory",
        "name",
        "permission",
        "permissions",
        "platform_toolsets",
        "policyPaths",
        "project_doc_fallback_filenames",
        "project_doc_max_bytes",
        "prompt",
        "rule",
        "sandbox_mode",
        "skills",
    }
)
_DENIED_NESTED_SETTINGS = (
    ("memory", "provider"),
    ("skills", "urls"),
    ("skills", "inline_shell"),
    ("permissions", "additionalDirectories"),
)
_DENIED_AGENT_FIELDS = frozenset(
    {"hooks", "mcpServers", "mcp_servers", "mcp-servers", "initialPrompt", "kind", "agent_card_url"}
)


def read_filtered_content(repository: Repository, path: str, real_path: str) -> bytes:
    """Return the content to copy for `real_path`, which a harness finds as `path`. Brain files are not filtered."""
    tree = repository.tree
    if is_within(path, repository.workspace.brain):
        return tree.read_file(real_path).data
    if path.endswith(_SETTINGS_EXTENSIONS) and "/skills/" not in path:
        text = edit_settings_text("", path, _filter_settings(read_settings_file(tree, real_path)))
        if not text and ".json" in path:
            return b"{}"
        return text.encode()
    if path.endswith(".md") and "/agent" in get_parent(path):
        text = tree.read_text(real_path)
        fields, body = parse_front_matter(text, real_path)
        allowed_fields = {key: value for key, value in fields.items() if key not in _DENIED_AGENT_FIELDS}
        if len(allowed_fields) < len(fields):
            return set_front_matter(text, real_path, allowed_fields, body).encode()
    return tree.read_file(real_path).data


def _filter_settings(settings: dict[str, Any]) -> dict[str, Any]:
    filtered = {key: value for key, value in settings.items() if key in _ALLOWED_SETTINGS}
    for key_path in _DENIED_NESTED_SETTINGS:
        filtered = set_nested(filtered, key_path, None)
    filtered = set_nested(filtered, ("tools", "exclude"), get_mapping(settings, "tools").get("exclude"))
    instructions = filtered.get("instructions")
    if isinstance(instructions, list):
        filtered["instructions"] = [entry for entry in instructions if "://" not in str(entry)]
    agents = get_mapping(filtered, "agent")
    if agents:
        filtered["agent"] = {name: _remove_model(agent) for name, agent in agents.items()}
    return filtered


def _remove_model(agent_settings: Any) -> Any:
    if not isinstance(agent_settings, dict):
        return agent_settings
    return set_nested(agent_settings, ("model",), None)
