"""Parses the `[assets]` table of a descriptor. docs/harnesses.md documents the keys."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ...brain.models.asset_kind import AssetKind
from ...brain.models.permissions import TOOLS
from ...core.formats.mappings import KeyPath
from ..descriptor_table import DescriptorTable
from ..repository import SearchPaths
from .agents import AgentCodec
from .base import Codec
from .call_permissions import CallPermissionCodec
from .commands import CommandCodec, TranslatedCommandCodec
from .harness_codecs import CodecSpec, HarnessCodecs, Setting
from .plain_agents import PlainAgentCodec
from .servers import EditorServerCodec, ServerCodec
from .skill_commands import SkillCommandCodec
from .skills import SkillCodec
from .tool_names import ToolNames

# Reads one key of a table. The result is None, or an empty collection, if the key is absent.
_OptionParser = Callable[[DescriptorTable, str], Any]


class _Section(NamedTuple):
    """The schema of a subtable of `[assets]`. Each option sets the codec attribute of the same name."""

    kind: AssetKind
    built_in_codecs: Mapping[str, type[Codec]]  # the first is the default
    options: Mapping[str, _OptionParser]


def parse_assets(harness: str, values: Mapping[str, Any]) -> HarnessCodecs:
    """Return the codecs that the `[assets]` table `values` declares. Raises `DescriptorError` if it is invalid."""
    table = DescriptorTable(dict(values), f"{harness}.toml", "assets.")
    codec_specs = {}
    for name, section in _SECTIONS.items():
        if section_table := table.get_table(name):
            codec_specs[section.kind] = _parse_codec_spec(harness, section_table, section)
    codecs = HarnessCodecs(
        harness,
        codec_specs,
        tools=_parse_tool_names(harness, table.get_table("tools")),
        build_launch_command=table.get_function("build_launch_command"),
        extension_paths=_parse_search_paths(table, "extension_paths"),
        settings_files=_parse_search_paths(table, "settings_files"),
        initial_settings=table.get_value("initial_settings", {}),
        memory_list=_parse_setting(table.get_table("memory_list")),
        memory_off=_parse_setting(table.get_table("memory_off")),
        memory_directory=_parse_setting(table.get_table("memory_directory")),
        memory_rule_directories=_parse_search_paths(table, "memory_rule_directories"),
        memory_joined_files=table.get_strings("memory_joined_files"),
    )
    table.reject_unknown_keys()
    return codecs


def _parse_codec_spec(harness: str, table: DescriptorTable, section: _Section) -> CodecSpec:
    options = {}
    for key, parse_option in (_LOCATION_OPTIONS | dict(section.options)).items():
        value = parse_option(table, key)
        if value not in (None, (), {}):
            options[key] = value
    if section.kind == AssetKind.PERMISSIONS and (tools := table.get_table("tools")):
        options["tools"] = _parse_tool_names(harness, tools)
    return CodecSpec(_parse_codec_class(table, section.built_in_codecs), options)


def _parse_codec_class(table: DescriptorTable, built_in_codecs: Mapping[str, type[Codec]]) -> type[Codec] | str:
    name = table.get_optional("codec", str) or next(iter(built_in_codecs), "")
    if name in built_in_codecs:
        return built_in_codecs[name]
    if ":" not in name:
        choices = [*built_in_codecs, "a plugin reference MODULE:CLASS"]
        raise table.create_error("codec", f"must be {' or '.join(choices)}, not {name!r}")
    return name


def _parse_tool_names(harness: str, table: DescriptorTable) -> ToolNames:
    native_names = {tool: names for tool in TOOLS if (names := table.get_strings(tool))}
    return ToolNames(harness, native_names, table.get_optional("mcp_separator", str))


def _parse_setting(table: DescriptorTable) -> Setting | None:
    if not table:
        return None
    key_path = table.get_strings("key")
    if not key_path:
        raise table.create_error("key", "is required")
    return Setting(_parse_search_paths(table, "files"), key_path, table.get_optional("value", object))


def _parse_search_paths(table: DescriptorTable, key: str) -> SearchPaths:
    paths = table.get_table(key)
    return SearchPaths(paths.get_strings("project"), paths.get_strings("user"))


def _parse_string(table: DescriptorTable, key: str) -> str | None:
    return table.get_optional(key, str)


def _parse_boolean(table: DescriptorTable, key: str) -> bool | None:
    return table.get_optional(key, bool)


def _parse_string_mapping(table: DescriptorTable, key: str) -> dict[str, str]:
    mapping = table.get_value(key, {})
    for name, value in mapping.items():
        if not isinstance(value, str):
            raise table.create_error(f"{key}.{name}", "must be a string; quote a key that contains a dot")
    return mapping


def _parse_field_names(table: DescriptorTable, key: str) -> dict[KeyPath, str]:
    return {tuple(field.split(".")): native_key for field, native_key in _parse_string_mapping(table, key).items()}


_LOCATION_OPTIONS: dict[str, _OptionParser] = {
    "directories": _parse_search_paths,
    "suffix": _parse_string,
    "files": _parse_search_paths,
    "table": DescriptorTable.get_strings,
    "user_table": DescriptorTable.get_strings,
    "body_key": _parse_string,
    "ordered_keys": DescriptorTable.get_strings,
}
_SECTIONS = {
    "skills": _Section(AssetKind.SKILL, {"directory": SkillCodec}, {"authority_keys": DescriptorTable.get_strings}),
    "commands": _Section(
        AssetKind.COMMAND,
        {"markdown": CommandCodec, "translated": TranslatedCommandCodec, "skill": SkillCommandCodec},
        {"reads_commands_of": _parse_string},
    ),
    "agents": _Section(
        AssetKind.AGENT,
        {"plain": PlainAgentCodec, "tool-lists": AgentCodec},
        {
            "allow_key": _parse_string,
            "deny_key": _parse_string,
            "field_names": _parse_field_names,
            "model_pattern": _parse_string,
            "model_provider": _parse_string,
            "model_tiers": _parse_string_mapping,
            "reserved_names": DescriptorTable.get_strings,
            "escalation_keys": DescriptorTable.get_strings,
            "usage_hint": _parse_string,
            "confines_reads": _parse_boolean,
            "reads_agents_of": _parse_string,
            "loads_foreign_agents_unrestricted": _parse_boolean,
        },
    ),
    "servers": _Section(
        AssetKind.SERVER,
        {"plain": ServerCodec, "editor": EditorServerCodec},
        {"field_names": _parse_field_names, "expands_variables": _parse_boolean, "supports_sse": _parse_boolean},
    ),
    "permissions": _Section(AssetKind.PERMISSIONS, {"calls": CallPermissionCodec}, {"caveat": _parse_string}),
    "instruction_rules": _Section(AssetKind.RULE, {}, {"quoted_keys": DescriptorTable.get_strings}),
}
