"""OpenCode's commands and MCP servers."""

import json
import re
from typing import Any

from ....core.formats.mappings import set_nested, to_string_list
from ...codecs.base import UnsupportedAssetError
from ...codecs.commands import TranslatedCommandCodec
from ...codecs.servers import VARIABLE, Server, ServerCodec, replace_in_strings

# The lookahead excludes amounts of money, such as $10 or $1.50.
_NATIVE_ARGUMENT = re.compile(r"\$([1-9])(?![\d.,]?\d)")
_BRAIN_ARGUMENT = re.compile(r"\$([0-8])(?![\d.,]?\d)")


class OpenCodeCommandCodec(TranslatedCommandCodec):
    """The first argument is `$1`, and `$0` in the brain."""

    def decode_body(self, body: str) -> str:
        return _NATIVE_ARGUMENT.sub(lambda match: f"${int(match[1]) - 1}", body)

    def encode_body(self, body: str) -> str:
        return _BRAIN_ARGUMENT.sub(lambda match: f"${int(match[1]) + 1}", body)


class OpenCodeServerCodec(ServerCodec):
    """`command` is the whole argument vector, and a variable is written `{env:NAME}`."""

    def decode_fields(self, fields: dict[str, Any]) -> Server:
        argv = to_string_list(fields.get("command"))
        server = {"command": argv[0], "args": argv[1:]} if argv else {}
        return replace_in_strings(server | super().decode_fields(fields), r"\{env:(\w+)\}", r"${\1}")

    def encode_fields(self, server: Server) -> dict[str, Any]:
        if server.get("url"):
            fields = {"type": "remote"}
        else:
            fields = {"type": "local", "command": [server["command"], *server["args"]]}
        return replace_in_strings(fields | super().encode_fields(server), VARIABLE, r"{env:\g<name>}")

    def validate_variables(self, server: Server, fields: dict[str, Any]) -> None:
        text = json.dumps(set_nested(server, ("only",), None), default=str)
        if "{file:" in text or any(variable["default"] for variable in VARIABLE.finditer(text)):
            raise UnsupportedAssetError(
                "it has no default values for variables, and would read the file in any {file:}"
            )
        super().validate_variables(server, fields)
