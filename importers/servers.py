"""Imports MCP servers entry by entry, so that a later import never removes an earlier one."""

from typing import Any

from ..brain.diagnostic import DiagnosticKind
from ..core.formats.mappings import FieldEdit, KeyPath, get_mapping, remove_empty_values, set_nested, to_string_list
from ..core.formats.parsing import dump_yaml, parse_yaml, read_settings_file
from ..core.merge.conflicts import Choice, Conflict, Side
from ..core.secret_extraction import SecretExtractor
from ..harnesses.codecs.servers import SERVERS_FILE, Server, ServerCodec, read_servers
from .conflicts import COPY_SIDE
from .field_merge import merge_field, report_rejected_permission
from .item import FileMerge, ImportItem, ImportSkippedError
from .provenance import ImportedCopy, get_field_origins, locate_field, record_copy


def import_server(item: ImportItem, codec: ServerCodec) -> None:
    """Add the server `item` to the brain's mcp.yaml, or merge it with the server of the same name."""
    builder = item.builder
    name = item.location.name
    extractor = SecretExtractor()
    copy_server = codec.decode_document(item.document, item.location, extractor)
    item.require_no_new_secrets(dump_yaml(copy_server))
    if not (copy_server.get("command") or copy_server.get("url")):
        raise ImportSkippedError(f"the server {name} has neither a command nor a url")
    copy = ImportedCopy(
        item.origin, fields=copy_server, brain_key=("servers", name), find_native_key=item.find_native_key
    )
    brain_servers = read_servers(builder.get_repository())
    if name in brain_servers:
        brain_path, brain_server = brain_servers[name]
        server = _merge_server(item, codec, brain_path, brain_server, copy)
        if server == brain_server:
            return
    else:
        brain_path = item.get_brain_path(SERVERS_FILE)
        server = copy_server
        record_copy(builder, brain_path, copy)
    settings = read_settings_file(builder.overlay, brain_path)
    builder.write_settings(brain_path, set_nested(settings, ("servers", name), server))
    if extractor.variables:
        variable_names = ", ".join(extractor.variables)
        message = f"the secrets of {name} stay there; other tools need these variables set: {variable_names}"
        builder.add_diagnostic(DiagnosticKind.INFO, item.location.path, message)


def _merge_server(
    item: ImportItem, codec: ServerCodec, brain_path: str, brain_server: Server, copy: ImportedCopy
) -> Server:
    """Merge `copy` into the variant of `brain_server` that its harness gets: its entry in `only`, or the shared one."""
    edits = item.find_edits(codec.encode_server(brain_server, True))
    if edits:
        item.require_same_privacy(brain_path)
    only_key: KeyPath = ("only", codec.harness)
    variant_key = only_key if get_mapping(brain_server, *only_key) else ()
    variant = get_mapping(brain_server, *variant_key)
    merge = item.create_merge(brain_path, copy._replace(brain_key=copy.brain_key + variant_key))
    field_edits = [edit for edit in edits if edit.key_path[0] != "tools"]
    if len(field_edits) < len(edits):
        variant = set_nested(variant, ("tools",), _intersect_tool_filters(variant, copy.fields) or None)

    recorded_copy = merge.copy
    if item.recorded:
        for edit in field_edits:
            variant = _merge_server_field(merge, variant, edit)
    elif field_edits or _lacks_fields(item, codec, variant):
        # Two definitions are never merged by field: another harness's option or variable would change what this starts.
        copy_server = set_nested(copy.fields, ("tools",), variant.get("tools"))
        choice = _choose_server_side(merge, item.location.name, variant, copy_server)
        if choice.text is not None:
            variant = get_mapping(parse_yaml(choice.text, brain_path))
        elif choice.side == COPY_SIDE:
            variant = set_nested(copy_server, ("only",), variant.get("only"))
        elif choice.side is None:
            return set_nested(brain_server if variant_key else variant, only_key, copy_server)
    else:
        # The copy agrees with the brain, although its syntax may omit some fields.
        recorded_copy = merge.copy._replace(fields=variant)
    record_copy(item.builder, brain_path, recorded_copy)
    return set_nested(brain_server, variant_key, variant) if variant_key else variant


def _merge_server_field(merge: FileMerge, server: Server, edit: FieldEdit) -> Server:
    if not merge.has_unknown_base or edit.key_path != ("enabled",):
        return merge_field(merge, server, edit)
    if server.get("enabled") is False:
        report_rejected_permission(merge, "enabled")
    return server | {"enabled": False}


def _intersect_tool_filters(server: Server, other_server: Server) -> dict[str, Any]:
    """Return the tool filter that allows only what the filters of both servers allow."""
    filters = [get_mapping(server, "tools"), get_mapping(other_server, "tools")]
    allowlists = [to_string_list(tool_filter["allow"]) for tool_filter in filters if "allow" in tool_filter]
    allowed_tools = None
    if allowlists:
        allowed_tools = [tool for tool in allowlists[0] if tool in allowlists[-1]]
    denied_tools = [tool for tool_filter in filters for tool in to_string_list(tool_filter.get("deny"))]
    return remove_empty_values({"allow": allowed_tools, "deny": list(dict.fromkeys(denied_tools))})


def _lacks_fields(item: ImportItem, codec: ServerCodec, server: Server) -> bool:
    """Return whether `server` has a field, other than its tool filter, that `item` could have but does not."""
    brain_fields = codec.normalize_document(codec.encode_server(server, True), item.location)
    copy_fields = codec.normalize_document(item.document, item.location)
    return any(key_path[0] != "tools" and key_path not in copy_fields for key_path in brain_fields)


def _get_definition(server: Server) -> Server:
    return {key: value for key, value in server.items() if key not in ("tools", "only")}


def _choose_server_side(merge: FileMerge, name: str, brain_server: Server, copy_server: Server) -> Choice:
    def is_brain_definition(server: Server) -> bool:
        return _get_definition(server) == _get_definition(brain_server)

    builder = merge.builder
    brain_origins = get_field_origins(builder, merge.brain_path, merge.copy.brain_key, (), is_brain_definition)
    sides = (
        Side(dump_yaml(set_nested(brain_server, ("only",), None)), brain_origins),
        Side(dump_yaml(copy_server), (locate_field(builder, merge.copy, ()),)),
    )
    return builder.resolve_conflict(Conflict(merge.brain_path, name, sides))
