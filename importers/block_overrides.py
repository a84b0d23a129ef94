"""Applies the user's overrides to the merged instructions: where a block goes, and which changes are kept."""

from collections import defaultdict
from typing import NamedTuple

from ..brain.models.facts import create_fact
from ..core.markdown.block_kind import BlockKind
from ..core.markdown.blocks import Block, Document, filter_content_blocks, remove_blocks, split_blocks
from ..core.merge.conflicts import BRAIN, Origin
from ..core.merge.outline import build_outline
from ..harnesses.spec import Scope
from .builder import PlanBuilder
from .conflicts import merge_blocks_into
from .memory import Memory

# The destinations of a block, other than the name of a harness.
SHARED = "shared"
PRIVATE = "private"
DROP = "drop"


class _BlockMove(NamedTuple):
    source_path: str
    source_document: Document
    destination: str
    blocks: list[Block]


def apply_block_routes(builder: PlanBuilder, scope: Scope) -> None:
    """Move each block in `builder.request.routes` to its destination."""
    # Routes name blocks by line, so all are removed before any destination file is changed.
    moves = []
    for path in dict.fromkeys(path for path, _ in builder.request.routes):
        moves += _remove_routed_blocks(builder, scope, path)
    for move in moves:
        _apply_move(builder, scope, move)


def _remove_routed_blocks(builder: PlanBuilder, scope: Scope, path: str) -> list[_BlockMove]:
    text = builder.overlay.read_text_or_empty(path)
    document = split_blocks(text)
    blocks_by_destination: defaultdict[str, list[Block]] = defaultdict(list)
    for block in document.blocks:
        if destination := builder.request.routes.get((path, block.line)):
            blocks_by_destination[destination].append(block)
    remaining_text = remove_blocks(text, [block for blocks in blocks_by_destination.values() for block in blocks])
    if remaining_text.strip() or path == scope.instructions_path:
        builder.write_brain_file(path, remaining_text)
    else:
        builder.overlay.remove_path(path, prune_to=builder.workspace.brain)
    # A heading or lead-in is removed with the last block below it.
    builder.allow_removal(
        *(block.text for block in document.blocks if block.kind == BlockKind.HEADING or block.is_lead_in)
    )
    return [_BlockMove(path, document, destination, blocks) for destination, blocks in blocks_by_destination.items()]


def _apply_move(builder: PlanBuilder, scope: Scope, move: _BlockMove) -> None:
    content_blocks = filter_content_blocks(move.blocks)
    reason = "you dropped it" if move.destination == DROP else f"you sent it to {move.destination}"
    for block in content_blocks:
        builder.drop_block(move.source_path, block, reason)
    if move.destination == PRIVATE:
        _add_private_facts(builder, content_blocks)
    elif move.destination != DROP:
        path = scope.instructions_path if move.destination == SHARED else scope.get_only_path(move.destination)
        blocks = _add_ancestors(move.source_document, move.blocks)
        merge_blocks_into(builder, path, blocks, Origin(move.source_path, BRAIN), move.source_document)


def _add_private_facts(builder: PlanBuilder, blocks: list[Block]) -> None:
    memory = Memory(builder.get_repository(), "")
    texts = [block.key if block.kind == BlockKind.ITEM else block.text.strip() for block in blocks]
    memory.private_store.add_facts(create_fact(text, {}) for text in texts)
    memory.save(builder)


def _add_ancestors(document: Document, blocks: list[Block]) -> list[Block]:
    """Return `blocks` with the headings and parent items that they have in `document`."""
    nodes = list(build_outline(document.blocks, ()).walk_descendants())
    selected_nodes = set()
    for node in nodes:
        if node.block in blocks:
            selected_nodes.update((node, *node.walk_ancestors()))
    return [node.block for node in nodes if node in selected_nodes]


def apply_text_overrides(builder: PlanBuilder) -> None:
    """Replace each brain file in `builder.request.texts` with the text that the user has kept of it."""
    for path, text in builder.request.texts.items():
        kept_keys = {block.key for block in split_blocks(text).blocks}
        for block in split_blocks(builder.overlay.read_text_or_empty(path)).blocks:
            if block.key not in kept_keys:
                builder.drop_block(path, block, "you left that change out")
        builder.write_brain_file(path, text)
