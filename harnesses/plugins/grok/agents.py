"""Grok Build's agents.

Grok also loads Claude Code's agents but misreads their restrictions, so it gets its own files, which take precedence.
"""

from typing import Any

from ....brain.models.permissions import ANY_SERVER, PermissionRule, PermissionSet, get_tool_family
from ...codecs.agents import AgentCodec
from ...codecs.permissions import PermissionCodec
from ...codecs.registry import get_codecs
from ...codecs.tool_names import parse_tool_list
from ...codecs.verdicts import Verdict, rate_session_rule

_DENY_KEY = "disallowedTools"
# Claude Code's names, which Grok accepts in an allowlist but not in a denylist.
_ALLOWLIST_ALIASES = {
    "Read": "read_file",
    "Grep": "grep",
    "Glob": "list_dir",
    "Bash": "run_terminal_cmd",
    "Edit": "search_replace",
    "Write": "write",
}
# All MCP tools are called through these, so an agent has either every server or none.
_MCP_GATEWAY_TOOLS = ("search_tool", "use_tool")


class GrokAgentCodec(AgentCodec):
    deny_key = _DENY_KEY

    def decode_permissions(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Decode the lists as Grok does: one unknown name disables the whole allowlist."""
        known_names = {name for names in self.tools.native_names.values() for name in names}
        listed_names = parse_tool_list(fields.pop(self.allow_key, None)) or []
        allowed_names = [_ALLOWLIST_ALIASES.get(name, name) for name in listed_names]
        denied_names = parse_tool_list(fields.pop(_DENY_KEY, None)) or []
        has_allowlist = bool(allowed_names) and set(allowed_names) <= known_names.union(_MCP_GATEWAY_TOOLS)
        spec = self.decode_tool_lists(
            allowed_names if has_allowlist else None, [name for name in denied_names if name in known_names]
        )
        if "use_tool" in denied_names:
            spec["tools"]["deny"].append(ANY_SERVER)
        elif has_allowlist:
            spec["tools"]["allow"].append(ANY_SERVER)
        return spec

    def encode_permissions(self, permissions: PermissionSet) -> dict[str, Any]:
        fields = {key: parse_tool_list(names) or [] for key, names in super().encode_permissions(permissions).items()}
        denied_names = fields.setdefault(_DENY_KEY, [])
        denies_mcp_tool = any(get_tool_family(tool) == "mcp" for tool in permissions.deny)
        if denies_mcp_tool or not permissions.permits_tool(ANY_SERVER):
            denied_names.extend(_MCP_GATEWAY_TOOLS)
        return fields

    def rate_restriction(self, rule: PermissionRule, is_run: bool) -> Verdict:
        verdict = super().rate_restriction(rule, is_run)
        if rule.decision == "deny" and get_codecs(self.harness).require_codec(PermissionCodec).supports_rule(rule):
            return rate_session_rule(verdict, is_run, "it is a deny rule of the session")
        return verdict
