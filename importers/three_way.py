"""Merges the edits in a copied adapter into the brain files from which it was rendered."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from ..brain.adapter_record import AdapterRecord
from ..core.filesystem.tree import get_parent
from ..core.markdown.block_kind import BlockKind
from ..core.markdown.blocks import Block, Document, join_blocks, split_blocks
from ..core.markdown.references import rebase_references
from ..core.markdown.similarity import score_conflict
from ..core.merge.conflicts import Origin
from ..core.merge.three_way import is_overwritten, merge_edits
from ..harnesses.rendering import is_only_file, read_source_text
from ..harnesses.spec import Scope
from .builder import PlanBuilder
from .conflicts import resolve_block_conflict
from .provenance import ImportedCopy, record_copy

ConflictResolver = Callable[[list[Block], list[Block]], list[Block]]


class _BrainSources:
    """The brain files that an adapter concatenates, as one list of blocks."""

    def __init__(self, builder: PlanBuilder, record: AdapterRecord) -> None:
        self.builder = builder
        self.record = record
        self.documents: dict[str, Document] = {
            path: split_blocks(read_source_text(builder.overlay, record, path)) for path in record.copies
        }
        self.blocks = [block for document in self.documents.values() for block in document.blocks]
        self._paths = {block.position: path for path, document in self.documents.items() for block in document.blocks}

    def has_block(self, block: Block) -> bool:
        return block.position in self._paths

    def resolve_conflict(self, brain_blocks: list[Block], adapter_blocks: list[Block]) -> list[Block]:
        brain_path = self._paths[brain_blocks[0].position] if brain_blocks else self.record.copies[0]
        origin = Origin(self.record.path, self.record.harness)
        return resolve_block_conflict(self.builder, brain_path, origin, brain_blocks, adapter_blocks)

    def write_blocks(self, merged_blocks: list[Block], unplaced_blocks: list[Block]) -> None:
        """Write each merged block to its own file, to that of the block it replaces, or to that of its predecessor."""
        kept_blocks = set(merged_blocks)
        replaced_blocks = [block for block in self.blocks if block not in kept_blocks]
        reason = f"it was changed or deleted in {self.builder.workspace.format_path(self.record.path)}"
        for block in replaced_blocks:
            self.builder.drop_block(self._paths[block.position], block, reason)
        blocks_by_path: dict[str, list[Block]] = {path: [] for path in self.documents}
        path = self.record.copies[0]
        for block in merged_blocks:
            path = self._find_path(block, replaced_blocks) or path
            if block not in unplaced_blocks:
                blocks_by_path[path].append(block)
        for path, blocks in blocks_by_path.items():
            self._write_file(path, blocks)

    def _find_path(self, block: Block, replaced_blocks: list[Block]) -> str | None:
        if self.has_block(block):
            return self._paths[block.position]
        for replaced_block in replaced_blocks:
            if score_conflict(replaced_block, block, True):
                return self._paths[replaced_block.position]
        return None

    def _write_file(self, path: str, blocks: list[Block]) -> None:
        document = self.documents[path]
        if tuple(blocks) == document.blocks:
            return
        text = join_blocks(blocks, document)
        if is_only_file(path):
            text = rebase_references(self.builder.overlay, text, get_parent(self.record.path), get_parent(path))
        self.builder.write_brain_file(path, text)


def merge_adapter_edits(
    builder: PlanBuilder,
    scope: Scope | None,
    record: AdapterRecord,
    base_block_digests: Sequence[str] | None,
    blocks: Sequence[Block],
) -> list[Block]:
    """Merge `blocks`, the present content of the adapter `record`, into the brain files `record.copies`.

    With `base_block_digests` None no base is known, and each difference is a conflict. Returns the blocks whose
    position in the brain is uncertain, which the caller merges like those of a new file.
    """
    base_digests = list(base_block_digests or ())
    has_base = base_block_digests is not None
    if has_base and [block.digest for block in blocks] == base_digests:
        return []
    written_digests = set(base_digests)
    existing_paths = [path for path in record.copies if builder.overlay.is_file(path)]
    if not existing_paths:
        return [block for block in blocks if block.digest not in written_digests]
    if len(existing_paths) < len(record.copies) or is_overwritten(base_digests, blocks):
        return [block for block in blocks if block.digest not in written_digests or block.kind == BlockKind.HEADING]

    sources = _BrainSources(builder, record)
    if has_base:
        merged_blocks = merge_edits(base_digests, sources.blocks, blocks, sources.resolve_conflict)
    else:
        merged_blocks = _merge_without_base(sources.blocks, blocks, sources.resolve_conflict, record.is_filtered)
    unplaced_blocks = _find_unplaced_blocks(scope, sources, merged_blocks, base_digests)
    sources.write_blocks(merged_blocks, unplaced_blocks)
    edited_blocks = tuple(block for block in blocks if block.digest not in written_digests)
    for path in record.copies:
        record_copy(builder, path, ImportedCopy(Origin(record.path, record.harness), blocks=edited_blocks))
    return unplaced_blocks


def _merge_without_base(
    brain_blocks: Sequence[Block], adapter_blocks: Sequence[Block], resolve: ConflictResolver, is_filtered: bool
) -> list[Block]:
    """Call `resolve` for each run of blocks that differs. A filtered adapter omits blocks on purpose."""
    brain_digests = [block.digest for block in brain_blocks]
    adapter_digests = [block.digest for block in adapter_blocks]
    matcher = SequenceMatcher(None, brain_digests, adapter_digests, autojunk=False)
    merged_blocks: list[Block] = []
    for operation, brain_start, brain_end, adapter_start, adapter_end in matcher.get_opcodes():
        brain_run = list(brain_blocks[brain_start:brain_end])
        if operation == "equal" or (operation == "delete" and is_filtered):
            merged_blocks += brain_run
        else:
            merged_blocks += resolve(brain_run, list(adapter_blocks[adapter_start:adapter_end]))
    return merged_blocks


def _find_unplaced_blocks(
    scope: Scope | None, sources: _BrainSources, merged_blocks: list[Block], base_digests: list[str]
) -> list[Block]:
    """Return the pasted duplicates of brain blocks, and the text that was appended to the adapter.

    Appended text follows the harness's own only/ file in the adapter, but is meant for all harnesses.
    """
    if scope is None:
        return []
    brain_blocks = [block for block in merged_blocks if sources.has_block(block)]
    brain_keys = {block.key for block in brain_blocks}
    unplaced_blocks = [
        block for block in merged_blocks if not sources.has_block(block) and block.is_long and block.key in brain_keys
    ]
    ends_with_only_file = sources.record.copies[-1] != scope.instructions_path
    if ends_with_only_file and brain_blocks and base_digests and brain_blocks[-1].digest == base_digests[-1]:
        appended_blocks = merged_blocks[merged_blocks.index(brain_blocks[-1]) + 1 :]
        unplaced_blocks += [block for block in appended_blocks if block not in unplaced_blocks]
    return unplaced_blocks
