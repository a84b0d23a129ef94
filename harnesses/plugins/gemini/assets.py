"""Gemini CLI's commands and MCP servers."""

import re
from typing import Any

from ...codecs.base import UnsupportedAssetError
from ...codecs.commands import TranslatedCommandCodec
from ...codecs.servers import Server, ServerCodec, replace_in_strings


class GeminiCommandCodec(TranslatedCommandCodec):
    """The placeholders are `{{args}}`, `!{command}` and `@{file}`."""

    def decode_body(self, body: str) -> str:
        body = body.replace("{{args}}", "$ARGUMENTS")
        body = re.sub(r"!\{([^`{}\n]*)\}", r"!`\1`", body)
        return re.sub(r"(?<!\S)@\{([^{}\s]+)\}", r"@\1", body)

    def encode_body(self, body: str) -> str:
        if placeholder := re.search(r"[!@]\{", body):
            raise UnsupportedAssetError(f"it would act on the command's text at {placeholder[0]}")
        body = re.sub(r"!`([^`{}\n]+)`", r"!{\1}", body)
        body = re.sub(r"(?<!\S)@((?:[\w.-]+/)*[\w-]+\.\w{1,8})(?!\S)", r"@{\1}", body)
        return body.replace("$ARGUMENTS", "{{args}}")


class GeminiServerCodec(ServerCodec):
    """`httpUrl` is an HTTP server. `url` is an SSE server, unless `type` is "http"."""

    def decode_fields(self, fields: dict[str, Any]) -> Server:
        server = super().decode_fields(fields)
        if fields.get("httpUrl"):
            server |= {"url": fields["httpUrl"], "transport": "http"}
        elif fields.get("url") and fields.get("type") != "http":
            server["transport"] = "sse"
        return replace_in_strings(server, r"\$([A-Z_][A-Z0-9_]*)\b", r"${\1}")

    def encode_fields(self, server: Server) -> dict[str, Any]:
        fields = super().encode_fields(server)
        if server.get("transport") == "sse":
            return fields
        return {"httpUrl" if key == "url" else key: value for key, value in fields.items()}
