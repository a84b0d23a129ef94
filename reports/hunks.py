"""Line and word differences between two texts."""

import re
from collections.abc import Container, Sequence
from difflib import Match, SequenceMatcher
from typing import NamedTuple

from ..core.markdown.blocks import LINE

# A CJK character counts as one word, because those scripts have no spaces.
_TOKEN = re.compile(r"[\u2e80-\u9fff]|\w+|\s+|.")
_MAX_LINE_PAIRS = 10**9
_MAX_TOKEN_PAIRS = 4_000_000


class Segment(NamedTuple):
    """Consecutive lines that are either all unchanged or all replaced."""

    is_changed: bool
    old_lines: list[str]
    new_lines: list[str]


class Hunk(NamedTuple):
    """Nearby changes with their context. The ranges hold zero-based line indexes."""

    old_range: range
    new_range: range
    segments: list[Segment]


class WordRun(NamedTuple):
    """Consecutive words that the other text either has or lacks."""

    text: str
    is_changed: bool


class _FastMatcher(SequenceMatcher[str]):
    """Matches with rapidfuzz, because difflib slows down with each hunk."""

    def __init__(self, old_items: Sequence[str], new_items: Sequence[str]) -> None:
        self._old_items = old_items
        self._new_items = new_items
        super().__init__(None, old_items, new_items)

    def get_matching_blocks(self) -> list[Match]:
        from rapidfuzz.distance import Indel

        # rapidfuzz allocates one bit for every pair of items.
        if len(self._old_items) * len(self._new_items) > _MAX_LINE_PAIRS:
            return super().get_matching_blocks()
        blocks = Indel.editops(self._old_items, self._new_items).as_matching_blocks()
        return [Match(block.a, block.b, block.size) for block in blocks]


def compare_words(text: str, other_text: str) -> list[WordRun]:
    """Split `text` into runs of words, and mark those that `other_text` lacks. Very long texts are not compared."""
    tokens = _TOKEN.findall(text)
    other_tokens = _TOKEN.findall(other_text)
    if len(tokens) * len(other_tokens) > _MAX_TOKEN_PAIRS:
        return [WordRun(text, is_changed=False)]
    runs = []
    for tag, start, end, _, _ in _FastMatcher(tokens, other_tokens).get_opcodes():
        words = "".join(tokens[start:end])
        runs.append(WordRun(words, is_changed=tag != "equal" and bool(words.strip())))
    return runs


def compute_hunks(old_text: str, new_text: str, context_lines: int = 2) -> list[Hunk]:
    """Return the hunks that turn `old_text` into `new_text`. Line endings are ignored."""
    old_lines = LINE.findall(old_text)
    new_lines = LINE.findall(new_text)
    matcher = _FastMatcher([line.rstrip("\r\n") for line in old_lines], [line.rstrip("\r\n") for line in new_lines])
    hunks = []
    for opcodes in matcher.get_grouped_opcodes(context_lines):
        segments = [
            Segment(tag != "equal", old_lines[old_start:old_end], new_lines[new_start:new_end])
            for tag, old_start, old_end, new_start, new_end in opcodes
        ]
        _, old_start, _, new_start, _ = opcodes[0]
        _, _, old_end, _, new_end = opcodes[-1]
        hunks.append(Hunk(range(old_start, old_end), range(new_start, new_end), segments))
    return hunks


def revert_hunks(old_text: str, new_text: str, hunk_indexes: Container[int]) -> str:
    """Return `new_text` with the hunks at `hunk_indexes` replaced by their lines from `old_text`."""
    old_lines = LINE.findall(old_text)
    lines = LINE.findall(new_text)
    # The last hunk goes first, so that the ranges of the others stay valid.
    for index, hunk in reversed(list(enumerate(compute_hunks(old_text, new_text)))):
        if index in hunk_indexes:
            lines[hunk.new_range.start : hunk.new_range.stop] = old_lines[hunk.old_range.start : hunk.old_range.stop]
    return "".join(lines)
