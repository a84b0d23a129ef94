"""Copilot's custom agents."""

from typing import Any

from ....brain.models.permissions import ANY_SERVER, TOOLS, PermissionSet, get_tool_family
from ...codecs.agents import AgentCodec
from ...codecs.base import Location, NativeDocument
from ...codecs.registry import get_codecs
from ...codecs.tool_names import parse_tool_list
from ...repository import Repository

_NAME_SUFFIX = ".agent"  # optional before `.md`
_OWN_TOOL_PREFIX = "copilot:"
# The brain's tools in each of Copilot's tool sets.
_TOOL_SETS = {
    "read": ("read",),
    "search": ("search", "list"),
    "edit": ("edit", "write"),
    "execute": ("shell",),
    "web": ("fetch", "web_search"),
    "agent": ("delegate",),
    "todo": ("todo",),
}


class CopilotAgentCodec(AgentCodec):
    def get_asset_name(self, location: Location, document: NativeDocument) -> str | None:
        name = location.name.removesuffix(_NAME_SUFFIX)
        return super().get_asset_name(location._replace(name=name), document)

    def get_default_location(self, repository: Repository, name: str, is_private: bool) -> Location:
        return super().get_default_location(repository, name + _NAME_SUFFIX, is_private)

    def decode_permissions(self, fields: dict[str, Any]) -> dict[str, Any]:
        names = parse_tool_list(fields.pop("tools", None))
        if names is None or "*" in names:
            return {}
        tools = [tool for name in names for tool in _decode_tool_name(name)]
        return {"tools": {"policy": "allowlist", "allow": list(dict.fromkeys(tools))}}

    def encode_permissions(self, permissions: PermissionSet) -> dict[str, Any]:
        if permissions.allow is None and not permissions.deny:
            return {}
        names = [name for name in _TOOL_SETS if _permits_tool_set(permissions, name)]
        for tool in permissions.allow or ():
            if tool == ANY_SERVER or not permissions.permits_tool(tool):
                continue
            if _OWN_TOOL_PREFIX in tool:
                names.append(tool.partition(_OWN_TOOL_PREFIX)[2])
            elif get_tool_family(tool) == "mcp":
                names.append(tool.removeprefix("mcp/"))
        return {"tools": names or ["todo"]}


def _decode_tool_name(name: str) -> tuple[str, ...]:
    """Return the brain's tools for a tool set, a Claude Code tool name, `SET/TOOL` or `SERVER/TOOL`."""
    if name.lower() in _TOOL_SETS:
        return _TOOL_SETS[name.lower()]
    claude_tool = get_codecs("claude").tools.decode_name(name)
    if claude_tool in TOOLS:
        return (claude_tool,)
    prefix, separator, _ = name.partition("/")
    if not separator:
        return (_OWN_TOOL_PREFIX + name,)
    if prefix in _TOOL_SETS:
        return (f"{prefix}/{_OWN_TOOL_PREFIX}{name}",)
    return (f"mcp/{name}",)


def _permits_tool_set(permissions: PermissionSet, name: str) -> bool:
    if name == "search":
        # Listing files reveals nothing that searching them does not.
        return permissions.permits_tool("search")
    return all(map(permissions.permits_tool, _TOOL_SETS[name]))
