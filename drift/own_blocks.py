"""Separates the blocks of a Markdown adapter from the pasted brain text and the credentials in its file."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..brain.adapter_record import AdapterRecord
from ..brain.recorded_state import BODY, AdapterContent
from ..core.markdown.blocks import Block, filter_content_blocks, replace_block_text, split_blocks
from ..core.secrets import find_secrets
from ..harnesses.codecs.comparison import canonicalize_block, compute_markdown_digest
from ..harnesses.repository import Repository
from .duplicate_search import Duplicate, find_duplicates


class AdapterBlocks(NamedTuple):
    own_blocks: tuple[Block, ...] = ()  # what is compared with the brain, and imported if it differs
    added_blocks: tuple[Block, ...] = ()  # those of `own_blocks` that the base lacks
    duplicates: tuple[Duplicate, ...] = ()  # brain text that was pasted in; each is a finding of its own
    secret_blocks: tuple[Block, ...] = ()  # new blocks with a credential, which stay in the file


def separate_blocks(
    repository: Repository,
    record: AdapterRecord,
    text: str,
    base: AdapterContent | None,
    desired: AdapterContent | None,
) -> AdapterBlocks:
    """Classify the blocks of `text`, the adapter's content without its references to the brain."""
    base_digests = (base or desired or AdapterContent()).block_digests
    generated_texts = [content.texts.get(BODY, "") for content in (desired, base) if content]
    # A formatter can also change the block structure, such as by wrapping the markers of a region.
    for generated_text in generated_texts:
        if compute_markdown_digest(generated_text) == compute_markdown_digest(text):
            return AdapterBlocks(split_blocks(generated_text).blocks)
    all_blocks = _undo_formatting(split_blocks(text).blocks, generated_texts)
    new_blocks = _find_added_blocks(all_blocks, base_digests)
    secret_blocks = [block for block in new_blocks if find_secrets(block.text)]
    duplicates = _find_pastes(repository, record, text, set(new_blocks) - set(secret_blocks))
    remainders = {duplicate.block: duplicate.remainder for duplicate in duplicates}
    own_blocks = []
    for block in all_blocks:
        if remainders.get(block):
            own_blocks.append(replace_block_text(block, remainders[block]))
        elif block not in remainders and block not in secret_blocks:
            own_blocks.append(block)
    added_blocks = _find_added_blocks(own_blocks, base_digests)
    if (duplicates or secret_blocks) and not filter_content_blocks(added_blocks):
        # New headings that only introduce such blocks are no edit of their own.
        own_blocks = [block for block in own_blocks if block not in added_blocks]
        added_blocks = []
    return AdapterBlocks(tuple(own_blocks), tuple(added_blocks), tuple(duplicates), tuple(secret_blocks))


def _undo_formatting(blocks: Sequence[Block], generated_texts: list[str]) -> list[Block]:
    """Replace each of `blocks` that is a reformatted block of `generated_texts` with that block."""
    generated_blocks = [block for text in generated_texts for block in split_blocks(text).blocks]
    generated_keys = {block.key for block in generated_blocks}
    present_keys = {block.key for block in blocks}
    originals = {canonicalize_block(block): block for block in generated_blocks if block.key not in present_keys}
    restored_blocks = []
    for block in blocks:
        original = None if block.key in generated_keys else originals.get(canonicalize_block(block))
        restored_blocks.append(block._replace(text=original.text, key=original.key) if original else block)
    return restored_blocks


def _find_added_blocks(blocks: Sequence[Block], base_digests: Sequence[str]) -> list[Block]:
    unmatched_counts = Counter(base_digests)
    added_blocks = []
    for block in blocks:
        unmatched_counts[block.digest] -= 1
        if unmatched_counts[block.digest] < 0:
            added_blocks.append(block)
    return added_blocks


def _find_pastes(repository: Repository, record: AdapterRecord, text: str, new_blocks: set[Block]) -> list[Duplicate]:
    if not new_blocks:
        return []
    present_digests = {block.digest for block in split_blocks(text).blocks}
    original_paths = repository.list_delivered_paths(record.directory, record.harness)
    pastes = []
    for duplicate in find_duplicates(repository.tree, text, original_paths):
        # A block that has replaced its original in a copy was edited, not pasted.
        has_replaced_original = (
            duplicate.original_path in record.copies and duplicate.original.digest not in present_digests
        )
        is_current_brain_text = duplicate.original_path in record.copies and _is_single_copy(text, duplicate)
        if duplicate.block in new_blocks and not has_replaced_original and not is_current_brain_text:
            pastes.append(duplicate)
    return pastes


def _is_single_copy(text: str, duplicate: Duplicate) -> bool:
    """Return whether the block is new on both sides, and so is the adapter's one proper copy of it."""
    original_digest = duplicate.original.digest
    digests = [block.digest for block in split_blocks(text).blocks]
    return duplicate.block.digest == original_digest and digests.count(original_digest) == 1
