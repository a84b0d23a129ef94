"""Goose's MCP servers, which it calls extensions."""

from typing import Any

from ...codecs.base import Location, NativeDocument
from ...codecs.servers import Server, ServerCodec, add_forwarded_variables, split_forwarded_variables


class GooseServerCodec(ServerCodec):
    def decode_fields(self, fields: dict[str, Any]) -> Server:
        # Goose reads an empty list as all tools.
        server = super().decode_fields(fields | {"available_tools": fields.get("available_tools") or None})
        return add_forwarded_variables(server, fields.get("env_keys"))

    def encode_fields(self, server: Server) -> dict[str, Any]:
        env, forwarded_names = split_forwarded_variables(server["env"])
        fields: dict[str, Any] = {"enabled": True}
        if server.get("url"):
            fields["type"] = "streamable_http"
        else:
            fields |= {"type": "stdio", "args": []}
        fields |= super().encode_fields(server | {"env": env})
        if forwarded_names:
            fields["env_keys"] = forwarded_names
        return fields

    def preserve_formatting(
        self, observed: NativeDocument | None, desired: NativeDocument, location: Location
    ) -> NativeDocument:
        """Goose requires the entry to repeat its name."""
        named_document = NativeDocument({"name": location.name} | desired.fields)
        return super().preserve_formatting(observed, named_document, location)
