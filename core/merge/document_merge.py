"""Merges Markdown documents that have no common base, block by block."""

from .matching import match_conflicting_blocks, match_equal_blocks, match_moved_blocks
from .outline import Node
from .placement import insert_unmatched_nodes
from .sections import match_sections
from .styling import collect_list_signatures, renumber_changed_lists


class DocumentMerge:
    """Merges outlines into `root`. Equal blocks are kept once; similar ones are all kept and listed in `conflicts`."""

    def __init__(self, root: Node) -> None:
        self.root = root
        self.conflicts: list[list[Node]] = []
        self.renamed_headings: list[Node] = []  # headings whose content is now under another heading
        self.saved_bytes = 0  # the total size of the duplicates that were dropped
        self._original_lists = collect_list_signatures(root)

    def add_document(self, other: Node, find_conflicts: bool = True) -> None:
        """Move the new blocks of the outline `other` into `root`. With `find_conflicts`, also record conflicts."""
        self._original_lists |= collect_list_signatures(other)
        matches = match_sections(self.root, other)
        self.renamed_headings += [
            node for node, match in matches.items() if node.parent and node.block.key != match.block.key
        ]
        matches |= match_equal_blocks(matches)
        moved = match_moved_blocks(self.root, other, matches)
        duplicates = matches | moved
        for node, match in duplicates.items():
            match.origins += node.origins
            self.saved_bytes += len(node.block.text.encode())
        conflicts = match_conflicting_blocks(self.root, other, duplicates) if find_conflicts else {}
        self.renamed_headings += insert_unmatched_nodes(other, matches, set(moved), conflicts)
        for their_node, our_node in conflicts.items():
            self._record_conflict(our_node, their_node)

    def _record_conflict(self, our_node: Node, their_node: Node) -> None:
        for conflict in self.conflicts:
            if our_node in conflict:
                conflict.append(their_node)
                return
        self.conflicts.append([our_node, their_node])

    def renumber_lists(self) -> None:
        """Renumber the ordered lists that the merge changed."""
        renumber_changed_lists(self.root, self._original_lists)
