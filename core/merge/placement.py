"""Inserts the unmatched blocks of one outline into another, in order and without splitting a list."""

from collections import defaultdict
from collections.abc import Container
from itertools import pairwise

from ..markdown.block_kind import BlockKind
from ..markdown.blocks import Block
from .outline import Node
from .styling import (
    restyle_new_children,
)


def insert_unmatched_nodes(
    their_root: Node, matches: dict[Node, Node], moved_nodes: set[Node], conflicts: dict[Node, Node]
) -> list[Node]:
    """Move the nodes that only `their_root` has into our outline, and return the headings left without content.

    `matches` and `conflicts` map their nodes to ours. `moved_nodes` are those that we have in another section.
    """
    empty_headings: list[Node] = []
    duplicates = matches.keys() | moved_nodes
    counterparts = conflicts | matches
    # Pruning changes their outline, so the children that serve as anchors are copied first.
    children_by_parent = {node: list(node.children) for node in their_root.list_subtree() if node in matches}
    for their_parent, their_children in children_by_parent.items():
        new_nodes = {child for child in their_children if _prune_duplicates(child, duplicates, empty_headings)}
        if new_nodes:
            _insert_children(matches[their_parent], their_children, new_nodes, counterparts)
    return empty_headings


def _prune_duplicates(node: Node, duplicates: Container[Node], empty_headings: list[Node]) -> bool:
    """Remove `duplicates` from the descendants of `node`, and return whether `node` still needs to be inserted."""
    if node in duplicates:
        return False
    had_content = _has_content(node)
    node.children = [child for child in node.children if _prune_duplicates(child, duplicates, empty_headings)]
    if node.is_section and had_content and not _has_content(node):
        empty_headings.append(node)
        return False
    return True


def _has_content(node: Node) -> bool:
    return any(child.block.kind != BlockKind.BREAK for child in node.children)


def _insert_children(
    parent: Node, their_children: list[Node], new_nodes: set[Node], counterparts: dict[Node, Node]
) -> None:
    insertions = _InsertionPlanner(parent.children, their_children, counterparts).plan_insertions(new_nodes)
    children = []
    for index, node in enumerate(parent.children):
        children += insertions[index]
        children.append(node)
    children += insertions[len(parent.children)]
    repeated_breaks = {
        node
        for previous, node in pairwise(children)
        if node in new_nodes and previous.block.kind == node.block.kind == BlockKind.BREAK
    }
    parent.set_children([node for node in children if node not in repeated_breaks])
    restyle_new_children(parent, new_nodes)


def _is_same_list(first: Block, second: Block) -> bool:
    return first.kind == second.kind == BlockKind.ITEM and first.is_ordered == second.is_ordered


def _continues_list(previous: Node, node: Node) -> bool:
    if node.lead_in is previous and node.block.kind == BlockKind.ITEM:
        return True
    return _is_same_list(previous.block, node.block)


class _InsertionPlanner:
    """Chooses an index in `ours` for each new node in `theirs`. Both are the children of one section or item.

    An anchor is a node of theirs that has a counterpart in ours. New nodes keep their order relative to anchors.
    """

    def __init__(self, ours: list[Node], theirs: list[Node], counterparts: dict[Node, Node]) -> None:
        self._ours = ours
        self._theirs = theirs
        our_indexes = {node: index for index, node in enumerate(ours)}
        self._anchors = {
            node: our_indexes[counterparts[node]] for node in theirs if counterparts.get(node) in our_indexes
        }
        self._anchor_indexes = set(self._anchors.values())
        self._first_section_index = next((index for index, node in enumerate(ours) if node.is_section), len(ours))

    def plan_insertions(self, new_nodes: Container[Node]) -> defaultdict[int, list[Node]]:
        """Map each index in ours to the `new_nodes` to insert before it."""
        insertions: defaultdict[int, list[Node]] = defaultdict(list)
        index = 0
        previous: Node | None = None
        for their_index, node in enumerate(self._theirs):
            if node in self._anchors:
                index = self._anchors[node] + 1
            elif node in new_nodes:
                index = self._choose_index(their_index, previous, index)
            else:
                continue
            if node in new_nodes:
                insertions[index].append(node)
            previous = node
        return insertions

    def _choose_index(self, their_index: int, previous: Node | None, start: int) -> int:
        """Return the index for a new node, given the node before it and the index `start` that follows that one."""
        node = self._theirs[their_index]
        if node.block.kind == BlockKind.FRONT_MATTER:
            return 0
        if node.is_title and not any(other.is_title for other in self._ours):
            has_front_matter = bool(self._ours) and self._ours[0].block.kind == BlockKind.FRONT_MATTER
            return max(start, 1) if has_front_matter else start
        if previous in self._anchors and _continues_list(previous, node):
            return self._skip_our_items(node, start)
        if previous is None or previous in self._anchors or node.is_section != previous.is_section:
            return self._find_next_boundary(their_index, start)
        return start

    def _skip_our_items(self, node: Node, index: int) -> int:
        """Return the index after the items that only we have in the list that `node` joins."""
        while index < len(self._ours):
            if index in self._anchor_indexes or not _is_same_list(self._ours[index].block, node.block):
                break
            index += 1
        return index

    def _find_next_boundary(self, their_index: int, start: int) -> int:
        """Return an index after the nodes that only we have, before the next anchor, and outside our lists."""
        if self._theirs[their_index].is_section:
            return self._find_next_anchor(max(start, self._first_section_index), len(self._ours))
        anchor_index = self._find_next_anchor(min(start, self._first_section_index), self._first_section_index)
        if self._starts_anchored_list(their_index):
            return anchor_index
        index = anchor_index
        while index > start and self._is_inside_list(index):
            index -= 1
        if not self._is_inside_list(index):
            return index
        index = anchor_index
        while self._is_inside_list(index):
            index += 1
        return index

    def _find_next_anchor(self, start: int, end: int) -> int:
        for index in range(start, end):
            if index in self._anchor_indexes and not self._ours[index].is_title:
                return index
        return end

    def _starts_anchored_list(self, their_index: int) -> bool:
        """Return whether a later item in the same list is an anchor."""
        for index in range(their_index + 1, len(self._theirs)):
            if not _is_same_list(self._theirs[index - 1].block, self._theirs[index].block):
                return False
            if self._theirs[index] in self._anchors:
                return True
        return False

    def _is_inside_list(self, index: int) -> bool:
        """Return whether an insertion at `index` would split a list, or separate a block from its lead-in."""
        if not 0 < index < self._first_section_index:
            return False
        previous = self._ours[index - 1]
        node = self._ours[index]
        return _is_same_list(previous.block, node.block) or node.lead_in is previous
