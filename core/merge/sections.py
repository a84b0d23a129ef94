"""Matches the sections of two documents."""

import re
from collections import Counter, defaultdict

from ..markdown.block_kind import BlockKind
from ..markdown.blocks import Block
from ..markdown.similarity import is_negative, split_words
from .outline import Node

_MAX_RENAME_CANDIDATES = 3
_STEM_LENGTH = 4
_MIN_SHARED_BLOCKS = 3


def match_sections(our_root: Node, their_root: Node) -> dict[Node, Node]:
    """Map each of their sections to the equivalent one of ours, found by heading or else by content."""
    matches = {their_root: our_root}
    matched_sections: set[Node] = set()
    _match_by_heading(their_root, matches, matched_sections)
    sections_by_key: defaultdict[str, list[Node]] = defaultdict(list)
    for section in our_root.walk_descendants():
        if section.is_section and section not in matched_sections:
            for key in _get_content_blocks(section):
                sections_by_key[key].append(section)
    for section in their_root.walk_descendants():
        if not section.is_section or section in matches:
            continue
        if match := _find_renamed_section(section, sections_by_key, matched_sections):
            matches[section] = match
            matched_sections.add(match)
            _match_by_heading(section, matches, matched_sections)
    return matches


def _normalize_heading(node: Node) -> tuple[str, ...]:
    """Return the words of a heading, without numbering, emoji, punctuation and letter case."""
    text = re.sub(r"^\W*\d+(?:\.\d+)*[.)]\s+", "", node.block.key)
    text = text.replace("&", " and ").replace("++", "pp").replace("#", "sharp")
    return tuple(split_words(text)) or (node.block.key,)


def _match_by_heading(their_section: Node, matches: dict[Node, Node], matched_sections: set[Node]) -> None:
    """Recursively add to `matches` the subsections of the matched `their_section` that have equal headings."""
    candidates_by_heading: defaultdict[tuple[str, ...], list[Node]] = defaultdict(list)
    for child in matches[their_section].children:
        if child.is_heading and child not in matched_sections:
            candidates_by_heading[_normalize_heading(child)].append(child)
    for child in their_section.children:
        if not child.is_heading or child in matches:
            continue
        candidates = candidates_by_heading[_normalize_heading(child)]
        if match := next((node for node in candidates if node.is_title == child.is_title), None):
            candidates.remove(match)
            matches[child] = match
            matched_sections.add(match)
            _match_by_heading(child, matches, matched_sections)


def _get_content_blocks(section: Node) -> dict[str, Block]:
    """Return the section's own blocks by key or, if it has none, the headings of its subsections."""
    children = [node for node in section.children if node.block.kind != BlockKind.BREAK]
    content = [node for node in children if not node.is_heading]
    return {node.block.key: node.block for node in content or children}


def _find_renamed_section(
    their_section: Node, sections_by_key: defaultdict[str, list[Node]], matched_sections: set[Node]
) -> Node | None:
    shared_block_counts = Counter(
        section
        for key in _get_content_blocks(their_section)
        for section in sections_by_key[key]
        if section not in matched_sections
    )
    for section, _count in shared_block_counts.most_common(_MAX_RENAME_CANDIDATES):
        if _is_renamed(their_section, section):
            return section
    return None


def _is_renamed(theirs: Node, ours: Node) -> bool:
    """Return whether two sections with different headings share enough content to be one section."""
    if is_negative(theirs.block.key) != is_negative(ours.block.key):
        return False
    their_blocks = _get_content_blocks(theirs)
    our_blocks = _get_content_blocks(ours)
    shared_keys = their_blocks.keys() & our_blocks.keys()
    shared_count = len(shared_keys)
    shares_long_block = any(their_blocks[key].is_long for key in shared_keys)
    if not _have_related_headings(theirs, ours):
        shares_two_thirds = 3 * shared_count >= 2 * max(len(their_blocks), len(our_blocks))
        return shares_two_thirds and (shares_long_block or shared_count >= _MIN_SHARED_BLOCKS)
    if _normalize_heading(theirs.section) == _normalize_heading(ours.section):
        return True
    # One short line is not enough to match "Testing" under "Frontend" with "Testing" under "Backend".
    shares_half = 2 * shared_count >= min(len(their_blocks), len(our_blocks))
    return shares_half and (shares_long_block or shared_count > 1)


def _have_related_headings(theirs: Node, ours: Node) -> bool:
    """Return whether the word stems of one heading are a subset of those of the other."""
    their_stems = {word[:_STEM_LENGTH] for word in _normalize_heading(theirs)}
    our_stems = {word[:_STEM_LENGTH] for word in _normalize_heading(ours)}
    return their_stems <= our_stems or our_stems <= their_stems
