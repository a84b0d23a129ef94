"""Creates conflicts from the differences between the brain and a copy, and applies the user's answers."""

from collections.abc import Sequence

from ..brain.diagnostic import DiagnosticKind
from ..core.filesystem.tree import Entry, get_basename
from ..core.hashing import compute_content_digest
from ..core.markdown.block_kind import BlockKind
from ..core.markdown.blocks import LIST_MARKER, Block, Document, join_blocks, split_blocks
from ..core.merge.conflicts import KEEP_BOTH, Choice, Conflict, Origin, Side
from ..core.merge.document_merge import DocumentMerge
from ..core.merge.outline import Node, build_outline
from ..core.merge.styling import set_list_marker
from ..core.text import decode_or_none
from .builder import PlanBuilder
from .provenance import (
    ImportedCopy,
    build_brain_outline,
    build_copy_outline,
    get_block_origins,
    get_file_origins,
    join_adjacent_origins,
    locate_blocks,
    record_copy,
    record_file,
)

# The indexes of the sides in a conflict between the brain and one copy.
BRAIN_SIDE = 0
COPY_SIDE = 1

_OTHER_SIDE_CHOSEN = "the other side of a conflict was chosen"
_SHORT_DIGEST_LENGTH = 6


def resolve_merge_conflicts(builder: PlanBuilder, merge: DocumentMerge, brain_path: str) -> None:
    """Resolve each conflict of `merge`, whose result goes to `brain_path`, and list the blocks that it drops."""
    for heading in merge.renamed_headings:
        _drop_node(builder, heading, "its section stands under another heading")
    for nodes in merge.conflicts:
        sides = tuple(Side(node.subtree_text, tuple(node.origins)) for node in nodes)
        choice = builder.resolve_conflict(Conflict(brain_path, nodes[0].section.block.key, sides))
        if choice != KEEP_BOTH:
            _apply_choice(builder, nodes, choice)
    merge.renumber_lists()
    builder.add_duplicate_bytes(merge.saved_bytes)


def _drop_node(builder: PlanBuilder, node: Node, reason: str) -> None:
    origin = node.origins[0]
    builder.drop_block(origin.path, node.block._replace(line=origin.line), reason)


def _apply_choice(builder: PlanBuilder, nodes: list[Node], choice: Choice) -> None:
    origins = [origin for node in nodes for origin in node.origins]
    rejected_nodes = list(nodes)
    if choice.side is None:
        _insert_text_before(nodes[0], choice.text or "", origins)
        reason = "it was rewritten to resolve a conflict"
    else:
        rejected_nodes.pop(choice.side).origins = origins
        reason = _OTHER_SIDE_CHOSEN
    for node in rejected_nodes:
        _drop_node(builder, node, reason)
        builder.allow_block_removal(*(child.block for child in node.walk_descendants()))
        node.detach()


def _insert_text_before(node: Node, text: str, origins: list[Origin]) -> None:
    if node.parent is None or not text.strip():
        return
    new_nodes = build_outline(split_blocks(text.strip("\r\n") + "\n").blocks, origins).children
    marker = LIST_MARKER.match(node.block.text)
    for new_node in new_nodes:
        if marker and node.block.kind == new_node.block.kind == BlockKind.ITEM:
            set_list_marker(new_node, marker[1] + marker[2])
    siblings = node.parent.children
    index = siblings.index(node)
    node.parent.set_children([*siblings[:index], *new_nodes, *siblings[index:]])


def merge_blocks_into(
    builder: PlanBuilder, brain_path: str, blocks: Sequence[Block], origin: Origin, template: Document
) -> None:
    """Merge `blocks` from `origin` into the file `brain_path`. A new file gets the line endings of `template`."""
    if builder.overlay.exists(brain_path):
        document = split_blocks(builder.overlay.read_text(brain_path))
    else:
        document = template._replace(blocks=(), bom="")
    merge = DocumentMerge(build_brain_outline(builder, brain_path, document.blocks))
    merge.add_document(build_copy_outline(builder, origin, blocks))
    resolve_merge_conflicts(builder, merge, brain_path)
    text = join_blocks((node.block for node in merge.root.walk_descendants()), document)
    if not document.blocks and not text.endswith("\n"):
        text += "\n"
    builder.write_brain_file(brain_path, text)
    record_copy(builder, brain_path, ImportedCopy(origin, blocks=tuple(blocks)))


def resolve_block_conflict(
    builder: PlanBuilder, brain_path: str, origin: Origin, brain_blocks: list[Block], copy_blocks: list[Block]
) -> list[Block]:
    """Return the blocks to keep where `brain_path` and the copy `origin` differ. Either list is empty if deleted."""
    copy_origins = locate_blocks(builder, origin, copy_blocks)
    sides = (
        Side("".join(block.text for block in brain_blocks), get_block_origins(builder, brain_path, brain_blocks)),
        Side("".join(block.text for block in copy_blocks), join_adjacent_origins(copy_origins or [origin])),
    )
    choice = builder.resolve_conflict(Conflict(brain_path, "", sides))
    if choice.side == BRAIN_SIDE:
        kept_blocks = brain_blocks
    elif choice.side == COPY_SIDE:
        kept_blocks = copy_blocks
    elif choice.text is not None:
        kept_blocks = list(split_blocks(choice.text).blocks)
    else:
        kept_blocks = [*brain_blocks, *copy_blocks]
    for block, block_origin in zip(copy_blocks, copy_origins, strict=True):
        if block not in kept_blocks:
            builder.drop_block(origin.path, block._replace(line=block_origin.line), _OTHER_SIDE_CHOSEN)
    return kept_blocks


def _format_file_side(entry: Entry | None) -> str:
    if entry is None:
        return ""
    text = decode_or_none(entry.data)
    return f"(a binary file of {len(entry.data):,} bytes)" if text is None else text


def choose_file_side(
    builder: PlanBuilder, brain_path: str, origin: Origin, brain_entry: Entry | None, copy_entry: Entry | None
) -> Choice:
    """Ask which version of the whole file `brain_path` to keep. An entry is None if that side lacks the file."""
    brain_origins = get_file_origins(builder, brain_path, brain_entry.data if brain_entry else b"")
    sides = (
        Side(_format_file_side(brain_entry), brain_origins),
        Side(_format_file_side(copy_entry), (Origin(origin.path, origin.harness),)),
    )
    return builder.resolve_conflict(Conflict(brain_path, "", sides))


def resolve_file_conflict(builder: PlanBuilder, brain_path: str, origin: Origin, entry: Entry) -> None:
    """Resolve the conflict between the file `brain_path` and `entry`, a copy that cannot be merged with it."""
    choice = choose_file_side(builder, brain_path, origin, builder.overlay.read_entry_nofollow(brain_path), entry)
    record_file(builder, brain_path, origin, entry.data)
    if choice.text is not None:
        builder.write_brain_file(brain_path, choice.text)
    elif choice.side == COPY_SIDE:
        builder.write_brain_file(brain_path, entry.data)
    elif choice.side is None:
        short_digest = compute_content_digest(entry.data)[:_SHORT_DIGEST_LENGTH]
        sibling_path = f"{brain_path}.{short_digest}.from-{origin.harness}"
        builder.write_brain_file(sibling_path, entry.data, entry.mode)
        message = f"two versions of this file cannot be merged, so the other is kept as {get_basename(sibling_path)}"
        builder.add_diagnostic(DiagnosticKind.INFO, brain_path, message)
