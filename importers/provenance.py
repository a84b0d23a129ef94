"""Tracks which harness files have supplied the content that this plan writes into the brain.

Each imported copy is recorded under its brain path. When a later copy conflicts with the brain, the origins of the
brain's side are the recorded copies that have the same block, field or bytes, and the stored brain file if it has them.
Because origins are looked up by content, nothing needs updating when one side of a conflict replaces the other.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ..core.formats.front_matter import parse_front_matter
from ..core.formats.mappings import KeyPath, get_nested
from ..core.formats.parsing import read_settings_file
from ..core.hashing import compute_content_digest
from ..core.markdown.blocks import Block, split_blocks
from ..core.merge.conflicts import BRAIN, Origin
from ..core.merge.outline import Node, build_outline
from ..core.text import decode_lenient
from .builder import PlanBuilder
from .line_ranges import LineRange, count_lines, find_key_lines, find_text_lines


class ImportedCopy(NamedTuple):
    """What one harness file, or one entry of it, says about one brain file."""

    origin: Origin
    data: bytes | None = None  # the whole file, if it has the brain file's syntax; replaces the next two fields
    blocks: tuple[Block, ...] = ()
    fields: dict[str, Any] = {}  # in the brain's syntax
    brain_key: KeyPath = ()  # the entry of the brain file to which `fields` correspond
    find_native_key: Callable[[KeyPath], KeyPath] = tuple  # maps a key of `fields` to its key in `origin.path`

    def list_blocks(self) -> tuple[Block, ...]:
        if self.data is None:
            return self.blocks
        return split_blocks(decode_lenient(self.data)).blocks

    def get_fields(self) -> dict[str, Any]:
        if self.data is None:
            return self.fields
        fields, _ = parse_front_matter(decode_lenient(self.data), self.origin.path)
        return fields


def record_copy(builder: PlanBuilder, brain_path: str, copy: ImportedCopy) -> None:
    """Record that `copy` was merged into `brain_path`."""
    origin = Origin(copy.origin.path, copy.origin.harness, is_imported=True)
    builder.provenance.setdefault(brain_path, []).append(copy._replace(origin=origin))


def record_file(builder: PlanBuilder, brain_path: str, origin: Origin, data: bytes) -> None:
    """Record that the file `origin`, whose content is `data`, was copied or merged into `brain_path`."""
    record_copy(builder, brain_path, ImportedCopy(origin, data))


def _list_copies(builder: PlanBuilder, brain_path: str) -> list[ImportedCopy]:
    return builder.provenance.get(brain_path, [])


def _set_lines(origin: Origin, lines: LineRange | None) -> Origin:
    """Return `origin` with `lines`, or as the whole file if `lines` is None."""
    if lines is None:
        return origin._replace(line=0, line_count=None)
    return origin._replace(line=lines.first_line, line_count=lines.line_count)


def _get_end_line(origin: Origin) -> int:
    """Return the number of the first line after `origin`."""
    return origin.line + (origin.line_count or 1)


def join_adjacent_origins(origins: Iterable[Origin]) -> tuple[Origin, ...]:
    """Join the line ranges of one file that overlap, touch, or are separated by a single line."""
    origins_by_file: defaultdict[Origin, list[Origin]] = defaultdict(list)
    for origin in dict.fromkeys(origins):
        origins_by_file[_set_lines(origin, None)].append(origin)
    joined_origins = []
    for file_origins in origins_by_file.values():
        current, *others = sorted(file_origins, key=lambda origin: origin.line)
        for origin in others:
            if current.line and origin.line <= _get_end_line(current) + 1:
                end_line = max(_get_end_line(current), _get_end_line(origin))
                current = current._replace(line_count=end_line - current.line)
            else:
                joined_origins.append(current)
                current = origin
        joined_origins.append(current)
    return tuple(joined_origins)


def locate_blocks(builder: PlanBuilder, origin: Origin, blocks: Iterable[Block]) -> list[Origin]:
    """Return, for each of `blocks`, `origin` with the lines that the block has in that file.

    `Block.line` is not enough, because it counts from the start of a body or of a translated text.
    """
    text = builder.original.read_text_or_empty(origin.path)
    lines_by_key: defaultdict[str, list[LineRange]] = defaultdict(list)
    for block in split_blocks(text).blocks:
        lines_by_key[block.key].append(LineRange(block.line, count_lines(block.text)))

    def find_lines(block: Block) -> LineRange | None:
        if not text:
            return LineRange(block.line, count_lines(block.text))
        if block.key in lines_by_key:
            return min(lines_by_key[block.key], key=lambda lines: abs(lines.first_line - block.line))
        return find_text_lines(text, block.text.strip())

    return [_set_lines(origin, find_lines(block)) for block in blocks]


def _index_block_origins(builder: PlanBuilder, brain_path: str, blocks: Sequence[Block]) -> dict[str, list[Origin]]:
    """Map the key of each of `blocks` to its lines in the stored brain file and in the imported copies."""
    stored_blocks = split_blocks(builder.original.read_text_or_empty(brain_path)).blocks
    stored_copy = ImportedCopy(Origin(brain_path, BRAIN), blocks=stored_blocks)
    origins_by_key: dict[str, list[Origin]] = {block.key: [] for block in blocks}
    for copy in (stored_copy, *_list_copies(builder, brain_path)):
        copy_keys = {block.key for block in copy.list_blocks()}
        common_blocks = {block.key: block for block in blocks if block.key in copy_keys}
        for key, origin in zip(common_blocks, locate_blocks(builder, copy.origin, common_blocks.values()), strict=True):
            origins_by_key[key].append(origin)
    return origins_by_key


def _get_deletion_origins(builder: PlanBuilder, brain_path: str) -> tuple[Origin, ...]:
    """Return the imported copies that lack a block which this plan has removed from `brain_path`."""
    stored_keys = {block.key for block in split_blocks(builder.original.read_text_or_empty(brain_path)).blocks}
    current_keys = {block.key for block in split_blocks(builder.overlay.read_text_or_empty(brain_path)).blocks}
    removed_keys = stored_keys - current_keys
    return tuple(
        copy.origin
        for copy in _list_copies(builder, brain_path)
        if removed_keys - {block.key for block in copy.list_blocks()}
    )


def get_block_origins(builder: PlanBuilder, brain_path: str, blocks: Sequence[Block]) -> tuple[Origin, ...]:
    """Return the origins of `blocks`, which are in `brain_path`. With no `blocks`, return those of a deletion."""
    if blocks:
        origins_by_key = _index_block_origins(builder, brain_path, blocks)
        origins = join_adjacent_origins(origin for origins in origins_by_key.values() for origin in origins)
    else:
        origins = _get_deletion_origins(builder, brain_path)
    return origins or (Origin(brain_path, BRAIN),)


def get_body_origins(builder: PlanBuilder, brain_path: str, blocks: Sequence[Block]) -> tuple[Origin, ...]:
    """Like `get_block_origins`, but each origin is a whole file."""
    return tuple(dict.fromkeys(_set_lines(origin, None) for origin in get_block_origins(builder, brain_path, blocks)))


def build_brain_outline(builder: PlanBuilder, brain_path: str, blocks: Sequence[Block]) -> Node:
    """Return the outline of `blocks`, which are in `brain_path`, with the origins of each block."""
    root = build_outline(blocks, [Origin(brain_path, BRAIN)])
    if not _list_copies(builder, brain_path):
        return root
    origins_by_key = _index_block_origins(builder, brain_path, blocks)
    for node in root.walk_descendants():
        # A conflict covers an item with its sub-items, so its text determines the line count.
        node.origins = [origin._replace(line_count=None) for origin in origins_by_key[node.block.key]] or node.origins
    return root


def build_copy_outline(builder: PlanBuilder, origin: Origin, blocks: Sequence[Block]) -> Node:
    """Return the outline of `blocks`, with the line that each has in the file `origin`."""
    root = build_outline(blocks, [origin])
    for node, block_origin in zip(root.walk_descendants(), locate_blocks(builder, origin, blocks), strict=True):
        node.origins = [Origin(origin.path, origin.harness, block_origin.line)]
    return root


def locate_field(builder: PlanBuilder, copy: ImportedCopy, key_path: KeyPath) -> Origin:
    """Return `copy.origin` with the lines of the field `key_path`, or of the whole entry if `key_path` is empty."""
    path = copy.origin.path
    lines = find_key_lines(builder.original.read_text_or_empty(path), path, copy.find_native_key(key_path))
    return _set_lines(copy.origin, lines)


def _read_stored_copy(builder: PlanBuilder, brain_path: str, brain_key: KeyPath) -> ImportedCopy:
    if brain_path.lower().endswith(".md"):
        fields, _ = parse_front_matter(builder.original.read_text_or_empty(brain_path), brain_path)
    else:
        fields = read_settings_file(builder.original, brain_path)
    return ImportedCopy(
        Origin(brain_path, BRAIN),
        fields=get_nested(fields, *brain_key) or {},
        brain_key=brain_key,
        find_native_key=lambda key_path: brain_key + key_path,
    )


def get_field_origins(
    builder: PlanBuilder, brain_path: str, brain_key: KeyPath, key_path: KeyPath, is_match: Callable[[Any], bool]
) -> tuple[Origin, ...]:
    """Return the origins of the field `key_path` in the entry `brain_key` of `brain_path`.

    `is_match` tells whether a copy's value is the one that the brain has now.
    """
    copies = (_read_stored_copy(builder, brain_path, brain_key), *_list_copies(builder, brain_path))
    origins = tuple(
        locate_field(builder, copy, key_path)
        for copy in copies
        if copy.brain_key == brain_key and copy.get_fields() and is_match(get_nested(copy.get_fields(), *key_path))
    )
    return origins or (Origin(brain_path, BRAIN),)


def get_file_origins(builder: PlanBuilder, brain_path: str, data: bytes) -> tuple[Origin, ...]:
    """Return the origins of `data`, the content of the whole file `brain_path`."""
    copies = _list_copies(builder, brain_path)
    if stored_entry := builder.original.read_entry_nofollow(brain_path):
        copies = [ImportedCopy(Origin(brain_path, BRAIN), stored_entry.data), *copies]
    digest = compute_content_digest(data)
    origins = tuple(
        copy.origin for copy in copies if copy.data is not None and compute_content_digest(copy.data) == digest
    )
    return origins or (Origin(brain_path, BRAIN),)
