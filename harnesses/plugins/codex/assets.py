"""Codex's MCP servers."""

import re
from typing import Any

from ....core.formats.mappings import get_mapping, remove_empty_values
from ...codecs.servers import (
    BEARER_VARIABLE,
    Server,
    ServerCodec,
    add_forwarded_variables,
    format_variable,
    split_forwarded_variables,
)

_PLAIN_VARIABLE = re.compile(r"\$\{(?P<name>\w+)\}")


class CodexServerCodec(ServerCodec):
    """Codex expands no variables, but has fields that name the variable for a header or an `env` entry."""

    def decode_fields(self, fields: dict[str, Any]) -> Server:
        server = add_forwarded_variables(super().decode_fields(fields), fields.get("env_vars"))
        headers = dict(get_mapping(server, "headers"))
        for header, variable_name in get_mapping(fields, "env_http_headers").items():
            headers[header] = format_variable(variable_name)
        if variable_name := fields.get("bearer_token_env_var"):
            headers["Authorization"] = f"Bearer {format_variable(variable_name)}"
        return server | {"headers": headers}

    def encode_fields(self, server: Server) -> dict[str, Any]:
        env, forwarded_names = split_forwarded_variables(server["env"])
        literal_headers = {}
        variables_by_header = {}
        bearer_variable = None
        for header, value in server["headers"].items():
            variable_match = _PLAIN_VARIABLE.fullmatch(value)
            bearer_match = BEARER_VARIABLE.fullmatch(value)
            if variable_match:
                variables_by_header[header] = variable_match["name"]
            elif bearer_match and header.lower() == "authorization":
                bearer_variable = bearer_match["name"]
            else:
                literal_headers[header] = value
        variable_fields = {
            "env_vars": forwarded_names,
            "env_http_headers": variables_by_header,
            "bearer_token_env_var": bearer_variable,
        }
        fields = super().encode_fields(server | {"env": env, "headers": literal_headers})
        return fields | remove_empty_values(variable_fields)
