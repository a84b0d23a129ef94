"""Scores how likely two blocks are to be variants or contradictions of each other. A score never merges them."""

import re
from collections.abc import Sequence
from functools import lru_cache

from .block_kind import STRUCTURAL_KINDS, BlockKind
from .blocks import Block
from .spans import parse_region_marker

# These patterns are slow to compile and most checks never use them, so they are not compiled on import.
_WORD = r"[\u2e80-\u30ff\u3400-\u9fff]|\w+(?:['\u2019]t)?"
_NEGATION = (
    r"(?i)\b(?:never|not|no|don['\u2019]?ts?|\w+n['\u2019]t|cannot|avoid\w*|forbid\w*|prohibited|disallowed|banned"
    r"|bad|wrong|incorrect|anti-?patterns?|nicht|nie|niemals|kein\w*|vermeide\w*|jamais|pas|[eé]vit\w+|nunca"
    r"|n[aã]o|не|нельзя|никогда|избега\w+)\b|[❌🚫⛔]|不|禁止|避免|勿|ない|避け|금지|않|마세요"
)
_MODAL_WORDS = frozenset(
    "always do does must should use prefer please ever can may you immer toujours ne siempre".split()
)
# An entry of a glossary or of a list of commands.
_DEFINITION = (
    r"(?P<term>\*\*.+?\*\*:?|`[^`]+`|\[.+?\]\(.+?\)|[^:`]{1,30}(?=:\s))"
    r"\s*(?:[:\uff1a\u2013\u2014\u2192-]|(?<=:\*\*))\s*(?P<description>.+)"
)

_PROSE_KINDS = (BlockKind.PARAGRAPH, BlockKind.ITEM)

# The minimum scores, out of 100, at which two blocks conflict.
SAME_SECTION_CUTOFF = 78
ANY_SECTION_CUTOFF = 88
_CANDIDATE_CUTOFF = 55
_WORD_SEQUENCE_CUTOFF = 75
_CONTRADICTION_SCORE = 99
_MAX_SCORE = 100
_MIN_WORD_COUNT = 3


def split_words(text: str) -> list[str]:
    """Return the case-folded words of `text`. Each Chinese or Japanese character is a word."""
    return re.findall(_WORD, text.casefold())


@lru_cache(maxsize=16384)
def is_negative(text: str) -> bool:
    """Return whether `text` contains a negation, such as "never" or "avoid"."""
    return bool(re.search(_NEGATION, text))


def score_conflict(first: Block, second: Block, is_same_section: bool) -> float:
    """Return the similarity of two different blocks from 0 to 100, or 0 if they do not conflict.

    `is_same_section` says that the blocks are in the same section, which lowers the cutoff.
    """
    if not _are_comparable(first, second):
        return 0
    if first.kind == BlockKind.REGION:
        first_marker = parse_region_marker(first.text.splitlines()[0])
        second_marker = parse_region_marker(second.text.splitlines()[0])
        return _MAX_SCORE if first_marker == second_marker else 0
    if first.kind in _PROSE_KINDS:
        return _score_prose(first.key, second.key, is_same_section)
    if first.kind == BlockKind.CODE:
        # The fence lines would make any two short commands similar.
        score = _compute_ratio(_strip_fences(first.key), _strip_fences(second.key))
        return _apply_cutoff(score, is_same_section)
    return _apply_cutoff(_compute_ratio(first.key, second.key), is_same_section)


def find_similar_indexes(
    block: Block, keys: Sequence[str], cutoff: int = _CANDIDATE_CUTOFF, limit: int = 4
) -> list[int]:
    """Return the indexes of the `limit` keys most similar to `block` that score at least `cutoff`."""
    from rapidfuzz import fuzz, process

    matches = process.extract(block.key, keys, scorer=fuzz.ratio, score_cutoff=cutoff, limit=limit)
    return [index for _key, _score, index in matches]


def _are_comparable(first: Block, second: Block) -> bool:
    if first.key == second.key or first.kind in STRUCTURAL_KINDS:
        return False
    if first.is_lead_in != second.is_lead_in or (first.is_lead_in and not first.is_long):
        return False
    return first.kind == second.kind or (first.kind in _PROSE_KINDS and second.kind in _PROSE_KINDS)


def _score_prose(first: str, second: str, is_same_section: bool) -> float:
    if _is_contradiction(first, second):
        return _CONTRADICTION_SCORE
    score = _compute_ratio(first, second)
    first_definition = re.fullmatch(_DEFINITION, first)
    second_definition = re.fullmatch(_DEFINITION, second)
    if first_definition and second_definition:
        if split_words(first_definition["term"]) != split_words(second_definition["term"]):
            # Entries for different terms conflict only if their descriptions are equal.
            is_equal = split_words(first_definition["description"]) == split_words(second_definition["description"])
            return score if is_equal and score >= SAME_SECTION_CUTOFF else 0
        if is_same_section and score >= _CANDIDATE_CUTOFF:
            return max(score, SAME_SECTION_CUTOFF)
    if is_same_section and _have_similar_words(first, second):
        return max(score, SAME_SECTION_CUTOFF)
    return _apply_cutoff(score, is_same_section)


def _is_contradiction(first: str, second: str) -> bool:
    if is_negative(first) == is_negative(second):
        return False
    subject = _extract_subject(first)
    return bool(subject) and _compute_ratio(subject, _extract_subject(second)) >= ANY_SECTION_CUTOFF


@lru_cache(maxsize=16384)
def _extract_subject(text: str) -> str:
    """Return the words of `text` without negations and modal words."""
    return " ".join(word for word in split_words(re.sub(_NEGATION, " ", text)) if word not in _MODAL_WORDS)


def _have_similar_words(first: str, second: str) -> bool:
    first_words = split_words(first)
    second_words = split_words(second)
    if min(len(first_words), len(second_words)) < _MIN_WORD_COUNT:
        return False
    return _compute_ratio(first_words, second_words) >= _WORD_SEQUENCE_CUTOFF


def _strip_fences(key: str) -> str:
    return re.sub(r"^```.*\n|\n```$", "", key)


def _compute_ratio(first: Sequence[str], second: Sequence[str]) -> float:
    from rapidfuzz import fuzz

    return fuzz.ratio(first, second)


def _apply_cutoff(score: float, is_same_section: bool) -> float:
    cutoff = SAME_SECTION_CUTOFF if is_same_section else ANY_SECTION_CUTOFF
    return score if score >= cutoff else 0
