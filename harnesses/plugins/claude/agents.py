"""Claude Code's subagents."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ....brain.models.agent import Agent
from ....brain.models.permissions import PermissionRule
from ....core.formats.mappings import filter_mappings, set_nested
from ....core.secret_extraction import SecretExtractor
from ...codecs.agent_prompts import AgentPrompt
from ...codecs.agents import AgentCodec
from ...codecs.base import NativeDocument, UnsupportedAssetError
from ...codecs.permissions import PermissionCodec
from ...codecs.registry import get_codecs
from ...codecs.servers import ServerCodec
from ...codecs.verdicts import FieldGap, FieldStatus, Verdict, rate_session_rule
from ...repository import Repository

_SERVERS_KEY = "mcpServers"


class ClaudeAgentCodec(AgentCodec):
    takes_servers = True

    @property
    def _server_codec(self) -> ServerCodec:
        return get_codecs(self.harness).require_codec(ServerCodec)

    def decode_permissions(self, fields: dict[str, Any]) -> dict[str, Any]:
        spec = super().decode_permissions(fields)
        if fields.get("permissionMode") == "plan":
            spec["permissions"] = {"edit": "deny"}
        return spec

    def decode_servers(self, fields: dict[str, Any], extractor: SecretExtractor) -> dict[str, Any]:
        if not _has_only_inline_servers(fields.get(_SERVERS_KEY)):
            return {}
        servers = []
        for row in fields.pop(_SERVERS_KEY):
            for name, server_fields in row.items():
                servers.append({"name": name} | self._server_codec.decode_server(server_fields, name, extractor))
        return {"tools": {"mcp_servers": servers}}

    def encode_servers(self, agent: Agent) -> dict[str, Any]:
        rows = []
        for server in agent.servers:
            with suppress(UnsupportedAssetError):  # `list_gaps` reports it
                rows.append({server["name"]: self._server_codec.encode_server(server).fields})
        return {_SERVERS_KEY: rows}

    def encode_agent(self, agent: Agent, prompt: AgentPrompt, repository: Repository) -> NativeDocument:
        document = super().encode_agent(agent, prompt, repository)
        if agent.writeback == "off":
            return document._replace(fields=set_nested(document.fields, ("memory",), None))
        return document

    def rate_denial(self, agent: Agent, group: str, is_run: bool) -> Verdict | None:
        permissions = agent.permissions
        is_read_only = permissions.allow is not None and not permissions.permits_group("edit")
        if group in ("tools", "edit") and is_read_only and agent.get_harness_settings(self.harness).get("memory"):
            reason = "its `memory` field adds Write and Edit to the list; remove that field"
            return Verdict(FieldStatus.PROSE_ONLY, reason)
        return super().rate_denial(agent, group, is_run)

    def rate_restriction(self, rule: PermissionRule, is_run: bool) -> Verdict:
        verdict = super().rate_restriction(rule, is_run)
        if get_codecs(self.harness).require_codec(PermissionCodec).supports_rule(rule):
            return rate_session_rule(verdict, is_run, "it is a permission rule of the session")
        return verdict

    def list_gaps(self, agent: Agent) -> Iterator[FieldGap]:
        for server in agent.servers:
            try:
                self._server_codec.encode_server(server)
            except UnsupportedAssetError as error:
                yield FieldGap(f"tools.mcp_servers.{server['name']}", FieldStatus.DROPPED, error.reason)


def _has_only_inline_servers(rows: Any) -> bool:
    """A row may also be the name of a configured server. The whole list then stays a Claude Code setting."""
    if not rows or filter_mappings(rows) != rows:
        return False
    return all(isinstance(server, dict) for row in rows for server in row.values())
