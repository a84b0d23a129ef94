"""Adjusts the heading levels, list markers and numbering of merged blocks."""

from collections.abc import Container, Iterator
from itertools import groupby

from ..markdown.block_kind import BlockKind
from ..markdown.blocks import LINE, LIST_MARKER, BlockPosition, replace_block_text
from .outline import Node

ListSignature = tuple[BlockPosition, ...]  # changes when a list gains, loses or reorders items

_TAB_SIZE = 4
_MAX_HEADING_LEVEL = 6


def restyle_new_children(parent: Node, new_nodes: Container[Node]) -> None:
    """Give the `new_nodes` among the children of `parent` the heading level or list marker of their siblings."""
    sections = [node for node in parent.children if node.is_section]
    sibling_level = next((node.block.level for node in sections if node not in new_nodes), None)
    for node in sections:
        if node in new_nodes:
            _set_heading_level(node, sibling_level or max(node.block.level, parent.block.level + 1))
        else:
            sibling_level = node.block.level
    for items in _group_list_items(parent):
        template = next((node for node in items if node not in new_nodes), None)
        for node in items:
            if node in new_nodes:
                _restyle_item(node, template, parent)


def _group_list_items(parent: Node) -> Iterator[list[Node]]:
    """Yield the items of each list among the children of `parent`."""
    groups = groupby(parent.children, key=lambda node: (node.block.kind, node.block.is_ordered))
    return (list(nodes) for (kind, _is_ordered), nodes in groups if kind == BlockKind.ITEM)


def _walk_lists(root: Node) -> Iterator[list[Node]]:
    for node in root.list_subtree():
        if node.children:
            yield from _group_list_items(node)


def _set_heading_level(section: Node, level: int) -> None:
    """Set the level of `section`, and shift its subsections by the same amount."""
    offset = level - section.block.level
    if offset == 0:
        return
    for node in section.list_subtree():
        if node.is_heading:
            new_level = min(max(node.block.level + offset, 1), _MAX_HEADING_LEVEL)
            node.block = node.block._replace(text=f"{'#' * new_level} {node.block.key}\n", level=new_level)


def _restyle_item(node: Node, template: Node | None, parent: Node) -> None:
    """Copy the indent and marker style of the item `template` or, without one, indent `node` below `parent`."""
    match = LIST_MARKER.match(node.block.text)
    if match is None:
        return
    if template and (template_match := LIST_MARKER.match(template.block.text)):
        # The last character is the bullet, or the delimiter after the number.
        set_list_marker(node, template_match["indent"] + match["marker"][:-1] + template_match["marker"][-1])
    elif parent.block.kind == BlockKind.ITEM and (parent_match := LIST_MARKER.match(parent.block.text)):
        set_list_marker(node, " " * _get_width(parent_match[0]) + match["marker"])


def set_list_marker(node: Node, prefix: str) -> None:
    """Replace the indent and marker of an item with `prefix`, and re-indent its other lines and sub-items."""
    match = LIST_MARKER.match(node.block.text)
    if match is None:
        return
    old_prefix = match["indent"] + match["marker"]
    if prefix == old_prefix:
        return
    offset = _get_width(prefix) - _get_width(old_prefix)
    first_line, *other_lines = LINE.findall(node.block.text)
    text = prefix + first_line.removeprefix(old_prefix) + _shift_lines(other_lines, offset)
    node.block = replace_block_text(node.block, text)
    for child in node.walk_descendants():
        child.block = replace_block_text(child.block, _shift_lines(LINE.findall(child.block.text), offset))


def _get_width(text: str) -> int:
    return len(text.expandtabs(_TAB_SIZE))


def _shift_lines(lines: list[str], offset: int) -> str:
    """Join `lines`, with the indent of each indented line changed by `offset` columns."""
    shifted_lines = []
    for line in lines:
        content = line.lstrip(" \t")
        indent = line.removesuffix(content)
        if indent and offset:
            indent = " " * max(_get_width(indent) + offset, 1)
        shifted_lines.append(indent + content)
    return "".join(shifted_lines)


def _get_list_signature(items: list[Node]) -> ListSignature:
    return tuple(node.block.position for node in items)


def collect_list_signatures(root: Node) -> set[ListSignature]:
    """Return the signature of each list below `root`, to pass to `renumber_changed_lists` after an edit."""
    return set(map(_get_list_signature, _walk_lists(root)))


def renumber_changed_lists(root: Node, original_signatures: set[ListSignature]) -> None:
    """Renumber the ordered lists below `root` whose signatures are not in `original_signatures`."""
    for items in _walk_lists(root):
        if items[0].block.is_ordered and _get_list_signature(items) not in original_signatures:
            _renumber_list(items)


def _renumber_list(items: list[Node]) -> None:
    matches = [match for node in items if (match := LIST_MARKER.match(node.block.text))]
    numbers = [int(match["marker"][:-1]) for match in matches]
    document_ids = {node.block.position.document_id for node in items}
    # A document that gives several items the same number, as in "1. 1. 1.", keeps that style.
    if len(set(numbers)) <= 1 and len(document_ids) < len(items):
        return
    for number, (node, match) in enumerate(zip(items, matches, strict=True), start=min(numbers)):
        set_list_marker(node, f"{match['indent']}{number}{match['marker'][-1]}")
