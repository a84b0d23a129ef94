"""Three-way merge of block sequences. The base is given as block digests."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from ..markdown.blocks import Block
from ..markdown.similarity import score_conflict

# Takes the source's and the copy's blocks for one position, and returns the blocks to keep.
ConflictResolver = Callable[[list[Block], list[Block]], list[Block]]

_AUTOJUNK_BLOCK_COUNT = 2000
_MAX_MINOR_REMOVAL_COUNT = 2


class _BlockDiff(NamedTuple):
    replacements: list[list[Block]]  # for each base block, its new version; empty if it was deleted
    insertions: list[list[Block]]  # the blocks inserted before each base block, and at the end


def _diff_blocks(base_digests: Sequence[str], blocks: Sequence[Block]) -> _BlockDiff:
    diff = _BlockDiff(replacements=[[] for _ in base_digests], insertions=[[] for _ in range(len(base_digests) + 1)])
    digests = [block.digest for block in blocks]
    matcher = SequenceMatcher(None, base_digests, digests, autojunk=len(base_digests) > _AUTOJUNK_BLOCK_COUNT)
    for _tag, base_start, base_end, new_start, new_end in matcher.get_opcodes():
        paired_count = min(base_end - base_start, new_end - new_start)
        for offset in range(paired_count):
            diff.replacements[base_start + offset].append(blocks[new_start + offset])
        diff.insertions[base_end].extend(blocks[new_start + paired_count : new_end])
    return diff


def is_overwritten(base_digests: Sequence[str], blocks: Sequence[Block]) -> bool:
    """Return whether `blocks` retain so little of the base that the file was replaced, for example by `/init`.

    The missing blocks of such a file must not be deleted from the brain.
    """
    if not base_digests:
        return False
    if not blocks:
        return True
    retained_count = len(set(base_digests) & {block.digest for block in blocks})
    removed_count = len(set(base_digests)) - retained_count
    added_count = len(blocks) - retained_count
    is_mostly_removal = removed_count > max(retained_count, added_count)
    retains_under_one_third = removed_count > 2 * retained_count
    return is_mostly_removal or (retains_under_one_third and removed_count > _MAX_MINOR_REMOVAL_COUNT)


def merge_edits(
    base_digests: Sequence[str], source: Sequence[Block], copy: Sequence[Block], resolve_conflict: ConflictResolver
) -> list[Block]:
    """Apply the edits in `copy` to `source`. `resolve_conflict` is called where both changed the same position."""
    source_diff = _diff_blocks(base_digests, source)
    copy_diff = _diff_blocks(base_digests, copy)
    source_additions = {block.digest for block in source} - set(base_digests)

    def merge_insertions_at(index: int) -> list[Block]:
        # A long block that both sides added is kept once, even if they added it at different positions.
        copy_blocks = [
            block for block in copy_diff.insertions[index] if not (block.digest in source_additions and block.is_long)
        ]
        return _merge_insertions(source_diff.insertions[index], copy_blocks, resolve_conflict)

    merged: list[Block] = []
    for index, base_digest in enumerate(base_digests):
        merged += merge_insertions_at(index)
        source_blocks = source_diff.replacements[index]
        copy_blocks = copy_diff.replacements[index]
        source_digests = [block.digest for block in source_blocks]
        copy_digests = [block.digest for block in copy_blocks]
        if copy_digests in ([base_digest], source_digests):
            merged += source_blocks
        elif source_digests == [base_digest]:
            merged += copy_blocks
        else:
            merged += resolve_conflict(source_blocks, copy_blocks)
    return merged + merge_insertions_at(len(base_digests))


def _merge_insertions(
    source_blocks: list[Block], copy_blocks: list[Block], resolve_conflict: ConflictResolver
) -> list[Block]:
    source_digests = {block.digest for block in source_blocks}
    unmatched_blocks = [block for block in copy_blocks if block.digest not in source_digests]
    merged = []
    for block in source_blocks:
        candidates = (other for other in unmatched_blocks if score_conflict(block, other, is_same_section=True))
        conflicting_block = next(candidates, None)
        if conflicting_block is None:
            merged.append(block)
        else:
            unmatched_blocks.remove(conflicting_block)
            merged += resolve_conflict([block], [conflicting_block])
    return merged + unmatched_blocks
