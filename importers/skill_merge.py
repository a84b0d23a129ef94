"""Merges a copy of a skill into the brain's skill of the same name, file by file."""

from typing import Any

from ..core.filesystem.tree import Entry, EntryKind, join_path
from ..core.formats.front_matter import parse_front_matter, set_front_matter
from ..core.formats.mappings import FieldEdit, flatten_mapping
from ..core.hashing import compute_content_digest
from ..core.text import decode_or_none
from ..harnesses.codecs.base import Location, NativeDocument
from ..harnesses.codecs.skills import SKILL_MANIFEST, is_executable
from .body_merge import merge_body
from .conflicts import BRAIN_SIDE, COPY_SIDE, choose_file_side, resolve_file_conflict
from .field_merge import merge_front_matter_field
from .item import FileMerge, ImportItem, ImportSkippedError
from .provenance import ImportedCopy, record_copy


def write_skill(item: ImportItem, brain_directory: str, files: dict[str, Entry]) -> None:
    item.builder.ensure_private_gitignore(brain_directory)
    location = Location(brain_directory, item.location.name)
    item.codec.write_document(item.builder.overlay, location, NativeDocument(files))


def record_skill_files(item: ImportItem, brain_directory: str) -> None:
    """Record the provenance of each file of the skill `item`."""
    for name in item.document.fields:
        record_copy(item.builder, join_path(brain_directory, name), _create_copy(item, name))


def merge_skill(item: ImportItem, brain_directory: str, brain_document: NativeDocument) -> None:
    """Merge `item` into `brain_document`, the skill in `brain_directory`."""
    files: dict[str, Entry | None] = dict(brain_document.fields)
    unmergeable_names = []
    for edit in item.find_edits(brain_document):
        item.require_same_privacy(brain_directory)
        name = edit.key_path[0]
        merge = item.create_merge(join_path(brain_directory, name), _create_copy(item, name))
        brain_entry = files.get(name)
        copy_entry = item.document.fields.get(name)
        if brain_entry is None or copy_entry is None:
            files[name] = _merge_added_or_deleted_file(merge, brain_entry, copy_entry)
        elif merged_entry := _merge_file(item, merge, edit, brain_entry, copy_entry):
            files[name] = merged_entry
        else:
            unmergeable_names.append(name)
    write_skill(item, brain_directory, {name: entry for name, entry in files.items() if entry})
    for name in unmergeable_names:
        origin = _create_copy(item, name).origin
        resolve_file_conflict(item.builder, join_path(brain_directory, name), origin, item.document.fields[name])


def _create_copy(item: ImportItem, name: str) -> ImportedCopy:
    origin = item.origin._replace(path=join_path(item.location.path, name))
    entry = item.document.fields.get(name)
    return ImportedCopy(origin, entry.data if entry else None)


def _merge_added_or_deleted_file(merge: FileMerge, brain_entry: Entry | None, copy_entry: Entry | None) -> Entry | None:
    if not merge.has_unknown_base:
        return copy_entry
    choice = choose_file_side(merge.builder, merge.brain_path, merge.copy.origin, brain_entry, copy_entry)
    if choice.side == BRAIN_SIDE:
        return brain_entry
    if choice.side == COPY_SIDE:
        return copy_entry
    entry = brain_entry or copy_entry
    if entry and choice.text is not None:
        return entry._replace(data=choice.text.encode())
    return entry


def _decode_markdown(name: str, entry: Entry) -> str | None:
    """Return the text of `entry` if it is a regular Markdown file in UTF-8."""
    if entry.kind != EntryKind.FILE or not name.lower().endswith(".md"):
        return None
    return decode_or_none(entry.data)


def _merge_file(
    item: ImportItem, merge: FileMerge, edit: FieldEdit, brain_entry: Entry, copy_entry: Entry
) -> Entry | None:
    """Return the merged file, or None if the two versions cannot be merged and one must be chosen."""
    name = edit.key_path[0]
    if compute_content_digest(brain_entry.data) == compute_content_digest(copy_entry.data):
        return brain_entry if is_executable(brain_entry) else copy_entry
    brain_text = _decode_markdown(name, brain_entry)
    copy_text = _decode_markdown(name, copy_entry)
    if brain_text is None or copy_text is None:
        if edit.is_conflict and name == SKILL_MANIFEST:
            raise ImportSkippedError("differs from the brain's, and one of the two is not a regular file in UTF-8")
        return None if edit.is_conflict else copy_entry
    base_text = item.get_base_text(name) if edit.is_conflict else brain_text
    if base_text is None and name != SKILL_MANIFEST and not merge.is_adapter:
        return None
    return brain_entry._replace(data=_merge_markdown(merge, brain_text, copy_text, base_text).encode())


def _merge_markdown(merge: FileMerge, brain_text: str, copy_text: str, base_text: str | None) -> str:
    """Merge the front matter by key and the body by block."""
    brain_fields, brain_body = parse_front_matter(brain_text, merge.brain_path)
    copy_fields, copy_body = parse_front_matter(copy_text, merge.copy.origin.path)
    merge = merge._replace(copy=merge.copy._replace(fields=copy_fields))
    base_fields: dict[str, Any] = {}
    base_body = None
    if base_text is not None:
        base_fields, base_body = parse_front_matter(base_text, merge.brain_path)
    fields = brain_fields
    for edit in _find_front_matter_edits(brain_fields, copy_fields, base_fields, merge.has_unknown_base):
        fields = merge_front_matter_field(merge, fields, edit)
    body = merge_body(merge, brain_body, copy_body, base_body)
    if fields == brain_fields and body == brain_body:
        return brain_text
    return set_front_matter(brain_text, merge.brain_path, fields, body)


def _normalize_fields(fields: dict[str, Any]) -> dict[tuple[str, ...], str]:
    return {key_path: " ".join(str(value).split()) for key_path, value in flatten_mapping(fields).items()}


def _find_front_matter_edits(
    brain_fields: dict[str, Any], copy_fields: dict[str, Any], base_fields: dict[str, Any], has_unknown_base: bool
) -> list[FieldEdit]:
    brain_values = _normalize_fields(brain_fields)
    copy_values = _normalize_fields(copy_fields)
    base_values = _normalize_fields(base_fields)
    edits = []
    for key_path in copy_values | brain_values:
        copy_value = copy_values.get(key_path)
        if copy_value == brain_values.get(key_path):
            continue
        is_brain_changed = brain_values.get(key_path) != base_values.get(key_path)
        is_copy_changed = copy_value != base_values.get(key_path)
        deletes_brain_edit = copy_value is None and is_brain_changed
        if has_unknown_base:
            edits.append(FieldEdit(key_path, is_conflict=True))
        elif is_copy_changed and not deletes_brain_edit:
            edits.append(FieldEdit(key_path, is_conflict=is_brain_changed))
    return edits
