"""Imports commands, and rules that have a harness's own header, in the brain's syntax."""

from typing import Any

from ..brain.recorded_state import BODY
from ..core.formats.front_matter import set_front_matter
from ..core.formats.mappings import FieldEdit
from ..core.markdown.blocks import split_blocks
from ..harnesses.codecs.base import UnsupportedAssetError
from ..harnesses.codecs.commands import CommandCodec, read_markdown_asset
from .body_merge import merge_body
from .field_merge import merge_front_matter_field
from .item import FileMerge, ImportItem, ImportSkippedError, validate_asset_name
from .provenance import ImportedCopy, record_copy


def import_command(item: ImportItem, codec: CommandCodec, asset_paths: dict[str, str]) -> None:
    """Import `item`. `asset_paths` maps the names of the brain's commands or rules to files, and gains this one."""
    builder = item.builder
    name = item.location.name
    validate_asset_name(name, asset_paths, codec.kind)
    item.require_no_new_secrets(builder.original.read_text(item.location.path))
    decoded = item.decode_document(item.document)
    copy = ImportedCopy(
        item.origin,
        blocks=split_blocks(decoded["body"]).blocks,
        fields=decoded["fields"],
        find_native_key=lambda key_path: item.find_native_key(("fields", *key_path)),
    )
    if name in asset_paths:
        _merge_command(item, codec, item.create_merge(asset_paths[name], copy), decoded["body"])
    else:
        asset_paths[name] = item.get_brain_path(f"{codec.brain_directory_name}/{name}.md")
        if codec.is_native:
            builder.write_brain_file(asset_paths[name], builder.original.read_file(item.location.path).data)
        else:
            _write_command(item, codec, asset_paths[name], decoded["fields"], decoded["body"])
    record_copy(builder, asset_paths[name], copy)


def _merge_command(item: ImportItem, codec: CommandCodec, merge: FileMerge, copy_body: str) -> None:
    repository = item.builder.get_repository()
    command = read_markdown_asset(repository, merge.brain_path)
    try:
        edits = item.find_edits(codec.encode_asset(command, repository, item.location))
    except UnsupportedAssetError as error:
        brain_label = repository.format_path(merge.brain_path)
        raise ImportSkippedError(f"differs from {brain_label}, which cannot replace it: {error}") from None
    if not edits:
        return
    item.require_same_privacy(merge.brain_path)
    fields = codec.defaults | command.fields
    body = command.body
    for edit in edits:
        if edit.key_path == ("body",):
            base_body = _decode_base_body(item) if edit.is_conflict else command.body
            body = merge_body(merge, command.body, copy_body, base_body)
        else:
            fields = merge_front_matter_field(merge, fields, FieldEdit(edit.key_path[1:], edit.is_conflict))
    _write_command(item, codec, merge.brain_path, fields, body)


def _decode_base_body(item: ImportItem) -> str | None:
    native_body = item.get_base_text(BODY)
    if native_body is None:
        return None
    return item.decode_document(item.document._replace(body=native_body))["body"]


def _write_command(item: ImportItem, codec: CommandCodec, brain_path: str, fields: dict[str, Any], body: str) -> None:
    explicit_fields = {key: value for key, value in fields.items() if value != codec.defaults.get(key)}
    current_text = item.builder.overlay.read_text_or_empty(brain_path)
    item.builder.write_brain_file(brain_path, set_front_matter(current_text, brain_path, explicit_fields, body))
