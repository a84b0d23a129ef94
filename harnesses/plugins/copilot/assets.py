"""Copilot's rule headers and MCP servers."""

from typing import Any

from ....core.filesystem.tree import get_basename
from ...capabilities import RuleActivation
from ...codecs.base import Location, NativeDocument
from ...codecs.instruction_rules import InstructionRuleCodec
from ...codecs.servers import EditorServerCodec, Server, ServerCodec
from ...repository import Repository


class CopilotRuleCodec(InstructionRuleCodec):
    def needs_adapter(self, asset: NativeDocument, repository: Repository) -> bool:
        """In a project, Copilot also reads Claude Code's rules, and would load the rule twice."""
        if repository.workspace.is_home or "claude" not in repository.config.harnesses:
            return True
        return asset.fields.get("when") in (RuleActivation.REQUESTED, RuleActivation.MANUAL)

    def encode_activation(self, activation: RuleActivation, globs: str) -> dict[str, Any]:
        if activation == RuleActivation.ALWAYS:
            return {"applyTo": "**"}
        return {"applyTo": globs} if globs else {}


class CopilotServerCodec(EditorServerCodec):
    """The project file is read by the editor, and the user-level file by the command-line client."""

    def encode_fields(self, server: Server) -> dict[str, Any]:
        default_transport = "http" if server.get("url") else "stdio"
        return {"type": server.get("transport") or default_transport} | super().encode_fields(server)

    def preserve_formatting(
        self, observed: NativeDocument | None, desired: NativeDocument, location: Location
    ) -> NativeDocument:
        if get_basename(location.path) in self.files.user:
            # The client writes variables as `${NAME}`, and requires `tools`.
            client_fields = ServerCodec.encode_fields(self, self.decode_fields(desired.fields))
            desired = NativeDocument(desired.fields | client_fields | {"tools": ["*"]})
        return super().preserve_formatting(observed, desired, location)
