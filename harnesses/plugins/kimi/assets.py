"""Kimi Code's MCP servers and agents."""

from collections.abc import Iterator
from typing import Any

from ....core.formats.mappings import get_mapping
from ...codecs.agents import AgentCodec
from ...codecs.base import Location
from ...codecs.servers import BEARER_VARIABLE, Server, ServerCodec, format_variable, split_forwarded_variables
from ...repository import Repository


class KimiServerCodec(ServerCodec):
    def decode_fields(self, fields: dict[str, Any]) -> Server:
        headers = dict(get_mapping(fields, "headers"))
        if variable_name := fields.get("bearerTokenEnvVar"):
            headers["Authorization"] = f"Bearer {format_variable(variable_name)}"
        return super().decode_fields(fields) | {"headers": headers}

    def encode_fields(self, server: Server) -> dict[str, Any]:
        # A server inherits Kimi's environment, so a forwarded variable needs no entry.
        env, _ = split_forwarded_variables(server["env"])
        headers = dict(server["headers"])
        extra_fields = {}
        if variable := BEARER_VARIABLE.fullmatch(headers.get("Authorization", "")):
            del headers["Authorization"]
            extra_fields["bearerTokenEnvVar"] = variable["name"]
        if server.get("transport") == "sse":
            extra_fields["transport"] = "sse"
        return super().encode_fields(server | {"env": env, "headers": headers}) | extra_fields


class KimiAgentCodec(AgentCodec):
    def list_locations(self, repository: Repository) -> Iterator[Location]:
        """Skip NAME/agent.md, which is Antigravity's layout in the directory that both read."""
        for location in super().list_locations(repository):
            if not location.name.endswith("/agent"):
                yield location
