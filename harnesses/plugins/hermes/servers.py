"""The MCP servers in a Hermes profile."""

from typing import Any

from ....core.formats.mappings import get_nested, remove_empty_values
from ...codecs.servers import Server, ServerCodec


class HermesServerCodec(ServerCodec):
    """The agent codec uses this. The descriptor declares no servers, because they exist only in a profile."""

    field_names = ServerCodec.field_names | {(key,): key for key in ("enabled", "timeout", "transport")}

    def decode_fields(self, fields: dict[str, Any]) -> Server:
        tools = {"allow": get_nested(fields, "tools", "include"), "deny": get_nested(fields, "tools", "exclude")}
        return super().decode_fields(fields) | {"tools": remove_empty_values(tools)}

    def encode_fields(self, server: Server) -> dict[str, Any]:
        tools = {"include": get_nested(server, "tools", "allow"), "exclude": get_nested(server, "tools", "deny")}
        transport = "sse" if server.get("transport") == "sse" else None
        return super().encode_fields(server | {"transport": transport}) | remove_empty_values({"tools": tools})
