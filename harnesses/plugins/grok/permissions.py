"""Grok Build's permission rules."""

from ....brain.models.permissions import PermissionRule, get_tool_family
from ...codecs.call_permissions import CallPermissionCodec, is_prefix_pattern
from ...codecs.permissions import PermissionEntry


class GrokPermissionCodec(CallPermissionCodec):
    def encode_rule(self, rule: PermissionRule, is_home: bool) -> list[PermissionEntry]:
        if get_tool_family(rule.tool) == "mcp" and not rule.target:
            name = rule.tool.partition("/")[2].replace("/", "__")
            return [(rule.decision, f"MCPTool({name})")]
        return super().encode_rule(rule, is_home)

    def encode_command(self, command: str) -> list[str]:
        """`git push *` does not match `git push` without arguments."""
        return [command, command.removesuffix(" *")] if is_prefix_pattern(command) else [command]
