"""Finds the blocks of a text that repeat brain text: exactly, rewrapped or with outdated wording."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ..core.filesystem.tree import Tree
from ..core.markdown.blocks import LINE, Block, BlockKind, compute_key_digest, normalize_whitespace, split_blocks
from ..core.markdown.similarity import (
    ANY_SECTION_CUTOFF,
    SAME_SECTION_CUTOFF,
    find_similar_indexes,
    score_conflict,
    split_words,
)
from ..core.merge.outline import build_outline

# In the lock's baseline, these precede the digest of a duplicate block.
EXACT_PREFIX = "="
INEXACT_PREFIX = "~"
_BLOCK_BOUNDARY = re.compile(r"\n\s*\n(?:[-*+] )?|\n *[-*+] ")
_HEADING_LINE = re.compile(r"#{1,6} .*")
_LONG_PASSAGE_LENGTH = 120  # a block of this many characters is recognizable at a lower similarity score
_MAX_PASTED_LINES = 20  # how much of a paragraph's end is tested for being a paste
_MIN_SHARED_PAIR_RATIO = 0.25  # well below what two blocks share at the lowest similarity cutoff

_BrainTexts = tuple[tuple[str, str], ...]  # the path and text of each brain file


class Duplicate(NamedTuple):
    block: Block
    original: Block
    original_path: str
    remainder: str = ""  # the start of `block`, if the paste was appended directly to other text

    @property
    def is_exact(self) -> bool:
        return bool(self.remainder) or self.block.key == self.original.key

    @property
    def baseline_key(self) -> str:
        return (EXACT_PREFIX if self.is_exact else INEXACT_PREFIX) + self.block.digest


class _Original(NamedTuple):
    block: Block
    path: str
    is_negative: bool


def find_duplicates(
    tree: Tree, text: str, original_paths: tuple[str, ...], baseline: frozenset[str] = frozenset()
) -> tuple[Duplicate, ...]:
    """Return the blocks of `text` that repeat a block of one of the brain files `original_paths`.

    The result is empty, and `text` is not parsed, if it could only have the inexact duplicates that `baseline` lists.
    """
    if not text:
        return ()
    brain_texts = tuple((path, tree.read_text_or_empty(path)) for path in original_paths)
    candidate_text = _remove_baseline_blocks(text, baseline, brain_texts) if baseline else text
    if not candidate_text or not _may_contain_duplicate(candidate_text, brain_texts):
        return ()
    return _find_duplicates(text, brain_texts)


def _remove_baseline_blocks(text: str, baseline: frozenset[str], brain_texts: _BrainTexts) -> str:
    """Split `text` at blank lines and bullets instead of parsing it. A block that is split wrongly is kept."""
    brain_text = _join_normalized_texts(brain_texts)
    remaining_keys = []
    for block_text in _BLOCK_BOUNDARY.split(text.strip()):
        key = normalize_whitespace(block_text)
        is_known = INEXACT_PREFIX + compute_key_digest(key) in baseline and key not in brain_text
        if not is_known and not _HEADING_LINE.fullmatch(block_text):
            remaining_keys.append(key)
    return " ".join(remaining_keys)


@lru_cache(maxsize=1024)
def _join_normalized_texts(brain_texts: _BrainTexts) -> str:
    return " ".join(normalize_whitespace(text) for _, text in brain_texts)


@lru_cache(maxsize=16384)
def _find_duplicates(text: str, brain_texts: _BrainTexts) -> tuple[Duplicate, ...]:
    originals = _index_originals(brain_texts)
    keys = list(originals)
    duplicates = []
    for node in build_outline(split_blocks(text).blocks, ()).walk_descendants():
        block = node.block
        if not block.is_long or block.kind == BlockKind.COMMENT:
            continue
        if original := originals.get(block.key):
            if original.is_negative == node.is_negative:
                duplicates.append(Duplicate(block, original.block, original.path))
            continue
        duplicate = _find_appended_paste(block, originals) or _find_outdated_copy(block, originals, keys)
        if duplicate:
            duplicates.append(duplicate)
    return tuple(duplicates)


@lru_cache(maxsize=1024)
def _index_originals(brain_texts: _BrainTexts) -> dict[str, _Original]:
    """Map the key of each long block to its first occurrence."""
    originals = {}
    for path, text in reversed(brain_texts):
        for node in build_outline(split_blocks(text).blocks, ()).walk_descendants():
            if node.block.is_long:
                originals[node.block.key] = _Original(node.block, path, node.is_negative)
    return originals


def _may_contain_duplicate(text: str, brain_texts: _BrainTexts) -> bool:
    """Compare pairs of adjacent words, so that most files of a monorepo need not be parsed as Markdown."""
    text_pairs = _collect_word_pairs(text)
    return any(
        len(pairs & text_pairs) >= _MIN_SHARED_PAIR_RATIO * len(pairs) for pairs in _index_word_pairs(brain_texts)
    )


@lru_cache(maxsize=1024)
def _index_word_pairs(brain_texts: _BrainTexts) -> list[set[tuple[str, str]]]:
    return [_collect_word_pairs(key) for key in _index_originals(brain_texts)]


def _collect_word_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(split_words(text)))


def _find_appended_paste(block: Block, originals: dict[str, _Original]) -> Duplicate | None:
    """`echo ... >> FILE` leaves no blank line, so the paste continues the last paragraph."""
    if block.kind not in (BlockKind.PARAGRAPH, BlockKind.ITEM):
        return None
    lines = LINE.findall(block.text)
    for index in range(max(len(lines) - _MAX_PASTED_LINES, 1), len(lines)):
        words = "".join(lines[index:]).split()
        if original := originals.get(" ".join(words)):
            return Duplicate(block, original.block, original.path, remainder="".join(lines[:index]))
    return None


def _find_outdated_copy(block: Block, originals: dict[str, _Original], keys: list[str]) -> Duplicate | None:
    cutoff = SAME_SECTION_CUTOFF if len(block.key) >= _LONG_PASSAGE_LENGTH else ANY_SECTION_CUTOFF
    for index in find_similar_indexes(block, keys, cutoff, limit=1):
        original = originals[keys[index]]
        if score_conflict(block, original.block, is_same_section=True):
            return Duplicate(block, original.block, original.path)
    return None
