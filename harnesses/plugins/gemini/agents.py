"""Gemini CLI's subagents."""

import re
from typing import Any

from ....brain.models.permissions import ANY_SERVER, PermissionRule, PermissionSet, get_tool_family
from ...codecs.agents import AgentCodec
from ...codecs.base import NativeDocument
from ...codecs.permissions import PermissionCodec
from ...codecs.registry import get_codecs
from ...codecs.verdicts import Verdict, rate_session_rule

_KNOWN_KEYS = "name description display_name kind tools model temperature max_turns timeout_mins mcp_servers".split()
_VALID_TOOL_NAME = re.compile(r"[a-z*][\w*.-]*")


class GeminiAgentCodec(AgentCodec):
    """One unknown key or tool name makes Gemini CLI reject the whole agent."""

    def get_rejection_reason(self, document: NativeDocument) -> str | None:
        names = document.fields.get("tools", [])
        if not isinstance(names, list):
            return "`tools` is not a list"
        for name in names:
            if not _VALID_TOOL_NAME.fullmatch(str(name)):
                return f"it has no tool named {name}"
        for key in document.fields:
            if key not in _KNOWN_KEYS:
                return f"it does not know the key {key}"
        return None

    def encode_permissions(self, permissions: PermissionSet) -> dict[str, Any]:
        if permissions.allow is None and not permissions.deny:
            return {}
        # A subagent cannot delegate.
        names = [name for name in self.tools.list_allowed_names(permissions) if name != "invoke_agent"]
        if permissions.allow is None:
            if permissions.permits_tool("list"):
                names.append("list_directory")
            if all(get_tool_family(tool) != "mcp" for tool in permissions.deny):
                names += self.tools.encode_name(ANY_SERVER)
        return {"tools": names or self.tools.encode_name("todo")}

    def rate_restriction(self, rule: PermissionRule, is_run: bool) -> Verdict:
        verdict = super().rate_restriction(rule, is_run)
        if get_codecs(self.harness).require_codec(PermissionCodec).supports_rule(rule):
            return rate_session_rule(verdict, is_run, "it is in the session's policy")
        return verdict
