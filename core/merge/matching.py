"""Matches the blocks of two outlines: equal blocks, moved blocks and conflicting blocks.

Each function maps nodes of their outline to nodes of ours.
"""

from collections import defaultdict
from collections.abc import Container, Iterator
from typing import NamedTuple

from ..markdown.block_kind import STRUCTURAL_KINDS, BlockKind
from ..markdown.blocks import split_blocks
from ..markdown.similarity import find_similar_indexes, score_conflict
from .outline import Node

# Above this many pairs, a block is compared only with those within _WINDOW_RADIUS of its relative position.
_MAX_PAIR_COUNT = 250_000
_WINDOW_RADIUS = 40
# A passage with this many blocks has the same meaning in any section, even if every block is short.
_MIN_SELF_CONTAINED_BLOCKS = 3

_NodeIndex = defaultdict[tuple[str, bool], list[Node]]


class _ConflictCandidate(NamedTuple):
    score: float
    is_same_section: bool
    their_index: int
    our_index: int

    @property
    def sort_key(self) -> tuple[float, bool, int, int]:
        """Orders the best candidate first."""
        return -self.score, not self.is_same_section, self.their_index, self.our_index


def match_equal_blocks(section_matches: dict[Node, Node]) -> dict[Node, Node]:
    """Match the equal blocks within each pair of matched sections."""
    matches: dict[Node, Node] = {}
    for their_section, our_section in section_matches.items():
        matches.update(_match_children(their_section, our_section))
    return matches


def _match_children(their_parent: Node, our_parent: Node) -> Iterator[tuple[Node, Node]]:
    candidates_by_key: defaultdict[tuple[object, ...], list[Node]] = defaultdict(list)
    for child in our_parent.children:
        if not child.is_heading:
            candidates_by_key[_get_contextual_key(child)].append(child)
    for child in their_parent.children:
        if child.is_heading:
            continue
        if candidates := candidates_by_key[_get_contextual_key(child)]:
            match = candidates.pop(0)
            yield child, match
            if child.children:
                yield from _match_children(child, match)


def _get_content_key(node: Node) -> tuple[str, bool]:
    return node.block.key, node.is_negative


def _get_contextual_key(node: Node) -> tuple[object, ...]:
    """The key of a short block includes its lead-in: one bullet after "Do:" and after "Avoid:" is two statements."""
    lead_in_words = None if node.block.is_long else node.lead_in_words
    return _get_content_key(node), lead_in_words


def match_moved_blocks(our_root: Node, their_root: Node, matches: dict[Node, Node]) -> dict[Node, Node]:
    """Match their unmatched passages with equal ones in another section of ours, or inside a managed region."""
    candidates_by_key = _index_unmatched_nodes(our_root, set(matches.values()))
    moved: dict[Node, Node] = {}
    for passage in _split_passages(their_root):
        if any(node in matches for node in passage):
            continue
        for node in _select_movable_nodes(passage, candidates_by_key):
            if candidates := candidates_by_key[_get_content_key(node)]:
                moved[node] = candidates.pop(0)
    return moved


def _index_unmatched_nodes(root: Node, matched_nodes: Container[Node]) -> _NodeIndex:
    nodes_by_key: _NodeIndex = defaultdict(list)
    for node in root.walk_descendants():
        if node.block.kind == BlockKind.REGION:
            _opening_marker, _, content = node.block.text.partition("\n")
            for block in split_blocks(content).blocks:
                nodes_by_key[block.key, node.is_negative].append(Node(block, node.origins))
        if node not in matched_nodes and not node.is_heading:
            nodes_by_key[_get_content_key(node)].append(node)
    return nodes_by_key


def _split_passages(parent: Node) -> Iterator[list[Node]]:
    """Yield groups of siblings that belong together: a lead-in with its blocks, numbered steps, or a single block."""
    passage: list[Node] = []
    for node in parent.children:
        if node.is_heading:
            yield from _split_passages(node)
            continue
        if passage and not _continues_passage(passage, node):
            yield passage
            passage = []
        passage.append(node)
    if passage:
        yield passage


def _continues_passage(passage: list[Node], node: Node) -> bool:
    return node.lead_in is passage[0] or (node.block.is_ordered and passage[-1].block.is_ordered)


def _select_movable_nodes(passage: list[Node], candidates_by_key: _NodeIndex) -> list[Node]:
    """Return the nodes of `passage` that can be dropped as duplicates without changing the meaning of the rest."""

    def is_duplicate(node: Node) -> bool:
        return bool(candidates_by_key[_get_content_key(node)])

    nodes = [node for sibling in passage for node in sibling.list_subtree()]
    is_self_contained = (
        passage[0].block.is_long or passage[-1].block.is_long or len(nodes) >= _MIN_SELF_CONTAINED_BLOCKS
    )
    if is_self_contained and all(map(is_duplicate, nodes)):
        return nodes
    # Single bullets may be dropped, but not a numbered step, and not every bullet of a lead-in.
    bullets = [node for node in passage if node.block.kind == BlockKind.ITEM and not node.block.is_ordered]
    duplicate_bullets = [node for node in bullets if node.block.is_long and is_duplicate(node)]
    if len(duplicate_bullets) == len(bullets):
        return []
    return [node for node in duplicate_bullets if not node.children]


def match_conflicting_blocks(our_root: Node, their_root: Node, matches: dict[Node, Node]) -> dict[Node, Node]:
    """Match the similar blocks that are not in `matches`. Each block is in at most one pair."""
    ours = _list_unmatched_content(our_root, set(matches.values()))
    theirs = _list_unmatched_content(their_root, matches)
    conflicts: dict[Node, Node] = {}
    paired_nodes: set[Node] = set()
    candidates = _find_conflict_candidates(ours, theirs, matches)
    for candidate in sorted(candidates, key=lambda candidate: candidate.sort_key):
        their_node = theirs[candidate.their_index]
        our_node = ours[candidate.our_index]
        if their_node not in paired_nodes and our_node not in paired_nodes:
            conflicts[their_node] = our_node
            paired_nodes |= {their_node, our_node}
    # A conflict between two items includes their sub-items.
    return {
        their_node: our_node
        for their_node, our_node in conflicts.items()
        if paired_nodes.isdisjoint([*their_node.walk_ancestors(), *our_node.walk_ancestors()])
    }


def _list_unmatched_content(root: Node, matched_nodes: Container[Node]) -> list[Node]:
    return [
        node
        for node in root.walk_descendants()
        if node not in matched_nodes and node.block.kind not in STRUCTURAL_KINDS
    ]


def _find_conflict_candidates(
    ours: list[Node], theirs: list[Node], matches: dict[Node, Node]
) -> Iterator[_ConflictCandidate]:
    our_keys = [node.block.key for node in ours]
    for their_index, their_node in enumerate(theirs):
        window_start = 0
        window = our_keys
        if len(ours) * len(theirs) > _MAX_PAIR_COUNT:
            window_start = max(their_index * len(ours) // len(theirs) - _WINDOW_RADIUS, 0)
            window = our_keys[window_start : window_start + 2 * _WINDOW_RADIUS]
        for window_index in find_similar_indexes(their_node.block, window):
            our_index = window_start + window_index
            our_node = ours[our_index]
            if their_node.is_negative != our_node.is_negative:
                continue
            is_same_section = matches.get(their_node.section) is our_node.section
            if score := score_conflict(their_node.block, our_node.block, is_same_section):
                yield _ConflictCandidate(score, is_same_section, their_index, our_index)
