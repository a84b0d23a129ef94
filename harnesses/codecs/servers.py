"""Codecs for MCP servers.

A server in the brain has the fields transport, command, args, env, cwd, url, headers, enabled and tools.
A variable is written `${NAME}`.
"""

import json
import re
from typing import Any

from ...brain.models.asset_kind import AssetKind
from ...core.errors import FileReadError
from ...core.formats.mappings import (
    KeyPath,
    flatten_mapping,
    get_mapping,
    get_nested,
    remove_empty_values,
    set_nested,
    to_string_list,
)
from ...core.formats.parsing import read_settings_file
from ...core.secret_extraction import SecretExtractor
from ..repository import Repository
from .base import Codec, Location, NativeDocument, UnsupportedAssetError

SERVERS_FILE = "mcp.yaml"
VARIABLE = re.compile(r"\$\{(?P<name>\w+)(?P<default>:-[^}]*)?\}")
BEARER_VARIABLE = re.compile(r"Bearer \$\{(?P<name>\w+)\}")
_UNBRACED_VARIABLE = re.compile(r"^((?:Bearer )?)\$([A-Z_][A-Z0-9_]*)$")
_EDITOR_VARIABLE = re.compile(r"\$\{(?:input:[^}]*|workspaceFolder\w*|userHome)\}")
_TOOL_ALLOWLIST = ("tools", "allow")

Server = dict[str, Any]


def read_servers(repository: Repository) -> dict[str, tuple[str, Server]]:
    """Map each server name to its brain file and its definition. Raises `FileReadError` if a file is invalid."""
    servers: dict[str, tuple[str, Server]] = {}
    for path in filter(repository.can_read, repository.get_asset_paths(SERVERS_FILE)):
        for name, server in get_mapping(read_settings_file(repository.tree, path), "servers").items():
            has_command_or_url = isinstance(server, dict) and (server.get("command") or server.get("url"))
            if not has_command_or_url:
                raise FileReadError(path, f"the server {name} needs a command or a url")
            servers.setdefault(str(name), (path, server))
    return servers


def replace_in_strings(value: Any, pattern: str | re.Pattern[str], replacement: str) -> Any:
    """Return a copy of `value` with `re.sub` applied to every nested string."""
    if isinstance(value, dict):
        return {key: replace_in_strings(item, pattern, replacement) for key, item in value.items()}
    if isinstance(value, list):
        return [replace_in_strings(item, pattern, replacement) for item in value]
    return re.sub(pattern, replacement, value) if isinstance(value, str) else value


def format_variable(name: object) -> str:
    return f"${{{name}}}"


def split_forwarded_variables(env: dict[str, str]) -> tuple[dict[str, str], list[str]]:
    """Return `env` without its `NAME: ${NAME}` entries, and the names of those entries."""
    forwarded_names = [name for name, value in env.items() if value == format_variable(name)]
    return {name: value for name, value in env.items() if name not in forwarded_names}, forwarded_names


def add_forwarded_variables(server: Server, names: Any) -> Server:
    """Return `server` with a `NAME: ${NAME}` entry in `env` for each string in `names`."""
    forwarded = {name: format_variable(name) for name in to_string_list(names)}
    return server | {"env": get_mapping(server, "env") | forwarded}


class ServerCodec(Codec):
    kind = AssetKind.SERVER
    table: KeyPath = ("mcpServers",)
    # The native key for each field of the brain that the harness supports, in the order in which they are written.
    field_names: dict[KeyPath, str] = {(key,): key for key in ("command", "args", "env", "url", "headers")}
    expands_variables = True
    supports_sse = True
    sets_editor_variables = False
    sets_claude_variables = False

    def get_asset_name(self, location: Location, document: NativeDocument) -> str | None:
        server = self.decode_fields(document.fields)
        return location.name if "command" in server or "url" in server else None

    def decode_fields(self, fields: dict[str, Any]) -> Server:
        """Translate the native `fields` to the brain's."""
        server: Server = {}
        for key_path, native_key in self.field_names.items():
            server = set_nested(server, key_path, fields.get(native_key))
        if "sse" in (fields.get("type"), fields.get("transport")):
            server["transport"] = "sse"
        return server

    def encode_fields(self, server: Server) -> dict[str, Any]:
        """Translate the brain's `server` to native fields. `encode_server` always passes env, headers and args."""
        values = {native_key: get_nested(server, *key_path) for key_path, native_key in self.field_names.items()}
        fields = remove_empty_values(values)
        # An empty allowlist allows no tool, so it must be written.
        if _TOOL_ALLOWLIST in self.field_names and get_nested(server, *_TOOL_ALLOWLIST) == []:
            fields[self.field_names[_TOOL_ALLOWLIST]] = []
        return fields

    def decode_server(self, fields: dict[str, Any], name: str, extractor: SecretExtractor) -> Server:
        """Return the brain's definition of the server `name`, with its secrets replaced by variables."""
        server = replace_in_strings(self.decode_fields(fields), _UNBRACED_VARIABLE, r"\1${\2}")
        default_transport = "http" if server.get("url") else "stdio"
        server = {"transport": server.get("transport") or default_transport} | server
        if server.get("enabled") is not False:
            server.pop("enabled", None)
        return remove_empty_values(extractor.extract_secrets(server, name))

    def decode_document(
        self, document: NativeDocument, location: Location, extractor: SecretExtractor
    ) -> dict[str, Any]:
        return self.decode_server(document.fields, location.name, extractor)

    def encode_server(self, server: Server, is_installed: bool = False, may_degrade: bool = False) -> NativeDocument:
        """Return the native entry for `server`.

        Raises `UnsupportedAssetError` if the entry would behave differently, unless `is_installed` says that the
        harness has the server already. `may_degrade` accepts the loss of a tool filter.
        """
        server = dict(get_mapping(server, "only", self.harness) or server)
        for key in ("env", "headers"):
            server[key] = {name: str(value) for name, value in get_mapping(server, key).items()}
        server["args"] = [str(argument) for argument in server.get("args") or ()]
        fields = self.encode_fields(server)
        if not is_installed:
            self.validate_variables(server, fields)
            self._validate_fields(server, self.decode_fields(fields), may_degrade)
        return NativeDocument(fields)

    def validate_variables(self, server: Server, fields: dict[str, Any]) -> None:
        """Raise `UnsupportedAssetError` if the harness would not expand a variable of `server` in its `fields`."""
        server_text = json.dumps(server, default=str)
        editor_variable = _EDITOR_VARIABLE.search(server_text)
        if editor_variable and not self.sets_editor_variables:
            raise UnsupportedAssetError(f"only an editor fills in {editor_variable[0]}")
        for variable in VARIABLE.finditer(server_text):
            if variable["name"].startswith("CLAUDE_") and not self.sets_claude_variables:
                raise UnsupportedAssetError(f"only Claude Code sets {variable['name']}")
        variable = VARIABLE.search(json.dumps(fields, default=str))
        if variable and not self.expands_variables:
            raise UnsupportedAssetError(f"it would pass {format_variable(variable['name'])} on as text")

    def _validate_fields(self, server: Server, exported: Server, may_degrade: bool) -> None:
        """Raise `UnsupportedAssetError` if `exported`, the decoded native entry, lacks a field of `server`."""
        if server.get("transport") == "sse" and not self.supports_sse:
            raise UnsupportedAssetError("it cannot connect over SSE")
        if server.get("cwd") and "cwd" not in exported:
            raise UnsupportedAssetError("it has no setting for the server's cwd")
        if server.get("enabled") is False and exported.get("enabled") is not False:
            raise UnsupportedAssetError("the server is switched off")
        tool_filters = flatten_mapping(remove_empty_values(get_mapping(server, "tools")))
        exported_filters = flatten_mapping(get_mapping(exported, "tools"))
        dropped_filters = tool_filters.keys() - exported_filters.keys()
        if dropped_filters and not may_degrade:
            reason = "it cannot limit the server's tools; --allow-degraded exports the server with all of them"
            raise UnsupportedAssetError(reason, can_degrade=True)

    def find_added_permissions(
        self, observed: NativeDocument, desired: NativeDocument, location: Location
    ) -> list[str]:
        observed_filter = get_mapping(self.decode_fields(observed.fields), "tools")
        desired_filter = get_mapping(self.decode_fields(desired.fields), "tools")
        observed_denials = to_string_list(observed_filter.get("deny"))
        added_tools = [tool for tool in to_string_list(desired_filter.get("deny")) if tool not in observed_denials]
        if "allow" in desired_filter:
            allowed_tools = to_string_list(desired_filter["allow"])
            added_tools += [
                tool for tool in to_string_list(observed_filter.get("allow", "*")) if tool not in allowed_tools
            ]
        return [f"mcp/{location.name}/{tool}" for tool in added_tools]


class EditorServerCodec(ServerCodec):
    """For a harness that writes a variable as `${env:NAME}`, as VS Code does."""

    sets_editor_variables = True

    def decode_fields(self, fields: dict[str, Any]) -> Server:
        return replace_in_strings(super().decode_fields(fields), r"\$\{env:(\w+)\}", r"${\1}")

    def encode_fields(self, server: Server) -> dict[str, Any]:
        environment_variable = r"\$\{(?!workspaceFolder|userHome)(\w+)(?::-[^}]*)?\}"
        return replace_in_strings(super().encode_fields(server), environment_variable, r"${env:\1}")
