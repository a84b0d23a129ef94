"""Translation between a harness's tool names and the brain's."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from ...brain.models.permissions import TOOLS, PermissionSet, get_tool_family

_TOOL_NAME = re.compile(r"[^\s,()\[\]\"']+(?:\([^)]*\))?")


class ToolNames:
    """`native_names` maps a brain tool to its native name, followed by other native tools of the same family.

    `mcp_separator` joins the parts of an MCP tool's name. It is None if the harness has no such names.
    """

    def __init__(
        self, harness: str, native_names: Mapping[str, Sequence[str]], mcp_separator: str | None = None
    ) -> None:
        self.harness = harness
        self.native_names = native_names
        self.mcp_separator = mcp_separator

    def decode_name(self, native_name: str) -> str:
        """Return the brain's name for `native_name`."""
        if self.mcp_separator and native_name.startswith("mcp" + self.mcp_separator):
            server, _, tool = native_name.removeprefix("mcp" + self.mcp_separator).partition(self.mcp_separator)
            return f"mcp/{server}/{tool or '*'}"
        name_without_argument = native_name.partition("(")[0]
        for tool, names in self.native_names.items():
            if name_without_argument in names:
                return tool if native_name == names[0] else f"{tool}/{self.harness}:{native_name}"
        return f"{self.harness}:{native_name}"

    def encode_name(self, tool: str) -> list[str]:
        """Return every native name for the brain's `tool`, the primary one first."""
        if get_tool_family(tool) == "mcp":
            return self._encode_mcp_name(tool)
        if match := re.fullmatch(rf"(?s)(?:\w+/)?{self.harness}:(.+)", tool):
            return [match[1]]
        return list(self.native_names.get(tool, ()))

    def list_allowed_names(self, permissions: PermissionSet) -> list[str]:
        """Return the primary native name of each tool that `permissions` allows."""
        names = []
        for tool in _expand_patterns(TOOLS if permissions.allow is None else permissions.allow):
            # A wildcard that matches a denied tool would allow that tool again.
            matches_denied_tool = any(fnmatchcase(denied_tool, tool) for denied_tool in permissions.deny)
            if permissions.permits_tool(tool) and not matches_denied_tool:
                names += self.encode_name(tool)[:1]
        return list(dict.fromkeys(names))

    def list_denied_names(self, permissions: PermissionSet) -> list[str]:
        """Return every native name of each tool that `permissions` denies."""
        names = [name for tool in _expand_patterns(permissions.deny) for name in self.encode_name(tool)]
        return list(dict.fromkeys(names))

    def _encode_mcp_name(self, tool: str) -> list[str]:
        if not self.mcp_separator:
            return []
        server, name = split_mcp_tool(tool)
        parts = ["mcp", server] if server == "*" else ["mcp", server, name]
        return [self.mcp_separator.join(parts)]


def split_mcp_tool(tool: str) -> tuple[str, str]:
    """Return the server and the tool name of `mcp/SERVER/TOOL`. The tool name defaults to `*`."""
    _, _, path = tool.partition("/")
    server, _, name = path.partition("/")
    return server, name or "*"


def parse_tool_list(value: object) -> list[str] | None:
    """Parse a list, or a string of names separated by commas or spaces. Return None if `value` is neither."""
    if isinstance(value, list):
        return [str(name).strip() for name in value]
    if isinstance(value, str) and value.strip():
        return _TOOL_NAME.findall(value)
    return None


def _expand_patterns(patterns: Iterable[str]) -> Iterator[str]:
    for pattern in patterns:
        yield from [tool for tool in TOOLS if fnmatchcase(tool, pattern)] or [pattern]
