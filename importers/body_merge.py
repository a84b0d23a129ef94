"""Merges the Markdown body of a copy into the brain's version of a skill, command or rule."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from ..core.markdown.blocks import LIST_MARKER, Block, Document, join_blocks, split_blocks
from ..core.merge.conflicts import BRAIN, Conflict, Origin, Side
from ..core.merge.document_merge import DocumentMerge
from ..core.merge.outline import build_outline
from ..core.merge.styling import collect_list_signatures, renumber_changed_lists, set_list_marker
from ..core.merge.three_way import merge_edits
from .conflicts import BRAIN_SIDE, COPY_SIDE, resolve_block_conflict
from .item import FileMerge
from .provenance import get_block_origins, get_body_origins, join_adjacent_origins, locate_blocks


def merge_body(merge: FileMerge, brain_body: str, copy_body: str, base_body: str | None) -> str:
    """Return `brain_body` with the edits that turned `base_body` into `copy_body`.

    A block that the copy has only reformatted keeps the brain's bytes. If `base_body` is None and the bodies differ,
    they are one conflict.
    """
    if base_body is not None:
        return _merge_three_ways(merge, brain_body, copy_body, base_body)
    if _list_keys(split_blocks(brain_body).blocks) == _list_keys(split_blocks(copy_body).blocks):
        return brain_body
    return _resolve_body_conflict(merge, brain_body, copy_body)


def _list_keys(blocks: Sequence[Block]) -> list[str]:
    return [block.key for block in blocks]


def _subtract_blocks(blocks: Sequence[Block], other_blocks: Sequence[Block]) -> list[Block]:
    other_keys = set(_list_keys(other_blocks))
    return [block for block in blocks if block.key not in other_keys]


def _create_body_conflict(merge: FileMerge, brain_body: str, copy_body: str) -> Conflict:
    """Date each side by the blocks that only it has, or by its whole file if it has only deleted or moved blocks."""
    builder = merge.builder
    brain_blocks = split_blocks(brain_body).blocks
    copy_blocks = split_blocks(copy_body).blocks
    if distinct_blocks := _subtract_blocks(brain_blocks, copy_blocks):
        brain_origins = get_block_origins(builder, merge.brain_path, distinct_blocks)
    else:
        brain_origins = get_body_origins(builder, merge.brain_path, brain_blocks)
    copy_origins = locate_blocks(builder, merge.copy.origin, _subtract_blocks(copy_blocks, brain_blocks))
    copy_side = Side(copy_body, join_adjacent_origins(copy_origins or [merge.copy.origin]))
    return Conflict(merge.brain_path, "", (Side(brain_body, brain_origins), copy_side))


def _resolve_body_conflict(merge: FileMerge, brain_body: str, copy_body: str) -> str:
    choice = merge.builder.resolve_conflict(_create_body_conflict(merge, brain_body, copy_body))
    if choice.side is None and choice.text is None:
        return _combine_bodies(merge, brain_body, copy_body)
    merge.builder.allow_removal(brain_body, copy_body)
    if choice.side == BRAIN_SIDE:
        return brain_body
    if choice.side == COPY_SIDE and merge.is_adapter:
        return _merge_three_ways(merge, brain_body, copy_body, base_body=brain_body)
    return copy_body if choice.text is None else choice.text


def _combine_bodies(merge: FileMerge, brain_body: str, copy_body: str) -> str:
    """Return a body that has the blocks of both."""
    brain_document = split_blocks(brain_body)
    document_merge = DocumentMerge(build_outline(brain_document.blocks, [Origin(merge.brain_path, BRAIN)]))
    document_merge.add_document(
        build_outline(split_blocks(copy_body).blocks, [merge.copy.origin]), find_conflicts=False
    )
    document_merge.renumber_lists()
    return join_blocks((node.block for node in document_merge.root.walk_descendants()), brain_document)


def _merge_three_ways(merge: FileMerge, brain_body: str, copy_body: str, base_body: str) -> str:
    brain = split_blocks(brain_body)
    copy = split_blocks(copy_body)
    base_blocks = split_blocks(base_body).blocks
    resolve = partial(resolve_block_conflict, merge.builder, merge.brain_path, merge.copy.origin)
    blocks = merge_edits([block.digest for block in base_blocks], brain.blocks, copy.blocks, resolve)
    blocks = _choose_formatting(blocks, brain.blocks, copy.blocks, base_blocks)
    if tuple(blocks) == brain.blocks:
        return brain_body
    merge.builder.allow_block_removal(*_subtract_blocks(brain.blocks, blocks))
    blocks = _renumber_blocks(blocks, brain.blocks, copy.blocks)
    if not brain.blocks or _has_same_formatting(blocks, brain, copy):
        return copy_body
    text = join_blocks(blocks, brain)
    if blocks and blocks[0].position != brain.blocks[0].position:
        # Keep the blank line that follows the front matter.
        return brain.blocks[0].gap + text
    return text


def _get_structure(block: Block) -> tuple[str, str, int, bool]:
    """Return the block's content and role. Two blocks for which this is equal differ only in formatting."""
    return block.key, block.kind, block.level, block.is_ordered


def _choose_formatting(
    blocks: list[Block], brain_blocks: Sequence[Block], copy_blocks: Sequence[Block], base_blocks: Sequence[Block]
) -> list[Block]:
    """Use the brain's bytes for a block that the copy moved, and the copy's for one whose level or kind it changed."""
    brain_blocks_by_structure = {_get_structure(block): block for block in brain_blocks}
    copy_blocks_by_key = {block.key: block for block in copy_blocks}
    removed_structures = set(map(_get_structure, base_blocks)) - set(map(_get_structure, copy_blocks))
    brain_block_set = set(brain_blocks)
    chosen_blocks = []
    for block in blocks:
        if block not in brain_block_set:
            chosen_blocks.append(brain_blocks_by_structure.get(_get_structure(block), block))
        elif _get_structure(block) in removed_structures:
            chosen_blocks.append(copy_blocks_by_key.get(block.key, block))
        else:
            chosen_blocks.append(block)
    return chosen_blocks


def _renumber_blocks(blocks: list[Block], brain_blocks: Sequence[Block], copy_blocks: Sequence[Block]) -> list[Block]:
    """Renumber the ordered lists whose items have changed. An item after a deleted one takes the copy's number."""
    kept_blocks = set(blocks)
    successors = {block for previous, block in pairwise(brain_blocks) if previous not in kept_blocks}
    copy_markers = {block.key: LIST_MARKER.match(block.text) for block in copy_blocks if block.is_ordered}
    root = build_outline(blocks, ())
    for node in root.walk_descendants():
        marker = LIST_MARKER.match(node.block.text)
        copy_marker = copy_markers.get(node.block.key)
        if node.block in successors and node.block.is_ordered and marker and copy_marker:
            indent = marker[1]
            number = copy_marker[2][:-1]
            delimiter = marker[2][-1]
            set_list_marker(node, indent + number + delimiter)
    renumber_changed_lists(root, collect_list_signatures(build_outline(brain_blocks, ())))
    return [node.block for node in root.walk_descendants()]


def _has_same_formatting(blocks: list[Block], brain: Document, copy: Document) -> bool:
    """Return whether `copy` consists of `blocks`, with the brain's blank lines between the brain's blocks."""
    if [block.text for block in blocks] != [block.text for block in copy.blocks] or brain.tail != copy.tail:
        return False
    brain_neighbors = set(pairwise([None, *brain.blocks]))
    return all(
        block.gap == copy_block.gap
        for (previous, block), copy_block in zip(pairwise([None, *blocks]), copy.blocks, strict=True)
        if block is not None and (previous, block) in brain_neighbors
    )
