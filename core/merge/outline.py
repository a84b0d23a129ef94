"""A document as a tree: a section contains blocks and subsections, and a list item contains sub-items."""

from collections.abc import Iterable, Iterator, Sequence

from ..markdown.block_kind import BlockKind
from ..markdown.blocks import Block
from ..markdown.similarity import is_negative, split_words
from .conflicts import Origin

_KINDS_WITH_LEAD_IN = (BlockKind.ITEM, BlockKind.CODE, BlockKind.TABLE)


class Node:
    """A block in an outline, with the files that it came from."""

    def __init__(self, block: Block, origins: Iterable[Origin]) -> None:
        self.block = block
        self.origins = [Origin(origin.path, origin.harness, block.line) for origin in origins]
        self.parent: Node | None = None
        self.children: list[Node] = []
        self.lead_in: Node | None = None  # the paragraph that introduces this block
        self.is_title = False
        self.is_negative = False  # whether a heading or lead-in such as "Avoid" or "Never:" negates this block

    @property
    def is_heading(self) -> bool:
        return self.block.kind == BlockKind.HEADING

    @property
    def is_section(self) -> bool:
        return self.is_heading and not self.is_title

    @property
    def section(self) -> "Node":
        """The nearest enclosing heading, or the root."""
        return next(node for node in self.walk_ancestors() if node.is_heading)

    @property
    def lead_in_words(self) -> tuple[str, ...]:
        return tuple(split_words(self.lead_in.block.key)) if self.lead_in else ()

    @property
    def subtree_text(self) -> str:
        """The text of this block and its descendants."""
        return self.block.text + "".join(node.block.gap + node.block.text for node in self.walk_descendants())

    def walk_ancestors(self) -> Iterator["Node"]:
        """Yield the ancestors, from the parent up to the root."""
        node = self.parent
        while node:
            yield node
            node = node.parent

    def walk_descendants(self) -> Iterator["Node"]:
        """Yield the descendants in document order."""
        for child in self.children:
            yield child
            if child.children:
                yield from child.walk_descendants()

    def list_subtree(self) -> list["Node"]:
        """Return this node and its descendants in document order."""
        return [self, *self.walk_descendants()]

    def set_children(self, children: list["Node"]) -> None:
        self.children = children
        for child in children:
            child.parent = self

    def detach(self) -> None:
        """Remove this node from the children of its parent."""
        if self.parent and self in self.parent.children:
            self.parent.children.remove(self)


def build_outline(blocks: Iterable[Block], origins: Sequence[Origin]) -> Node:
    """Return the root of the outline of `blocks`.

    The title has no children, so that the sections of documents with different titles are siblings.
    """
    blocks = list(blocks)
    title = _find_title(blocks)
    root = Node(Block(BlockKind.HEADING, "", ""), origins)
    stack = [root]
    for block in blocks:
        while stack[-1] is not root and not _can_contain(stack[-1].block, block):
            stack.pop()
        parent = stack[-1]
        node = Node(block, origins)
        node.parent = parent
        node.is_title = block is title
        node.lead_in = _find_lead_in(block, parent)
        node.is_negative = _is_negated(node, parent)
        parent.children.append(node)
        if node.is_section or block.kind == BlockKind.ITEM:
            stack.append(node)
    return root


def _find_title(blocks: list[Block]) -> Block | None:
    """Return the first heading if it is the only one of level 1."""
    headings = [block for block in blocks if block.kind == BlockKind.HEADING]
    if headings and headings[0].level == 1 and all(heading.level != 1 for heading in headings[1:]):
        return headings[0]
    return None


def _can_contain(parent: Block, block: Block) -> bool:
    if parent.kind == BlockKind.ITEM:
        return block.kind == BlockKind.ITEM and block.level > parent.level
    return block.kind != BlockKind.HEADING or block.level > parent.level


def _find_lead_in(block: Block, parent: Node) -> Node | None:
    """Return the lead-in of `block`, which is about to become the last child of `parent`."""
    if not parent.children or block.kind not in _KINDS_WITH_LEAD_IN:
        return None
    previous = parent.children[-1]
    if previous.block.is_lead_in:
        return previous
    if previous.block.kind == block.kind == BlockKind.ITEM:
        return previous.lead_in
    return None


def _is_negated(node: Node, parent: Node) -> bool:
    if node.is_heading:
        return False
    if node.lead_in and is_negative(node.lead_in.block.key):
        return True
    return parent.is_negative or is_negative(parent.block.key)
