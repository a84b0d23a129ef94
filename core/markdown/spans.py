"""Finds the line range of each block in a Markdown document, using markdown-it."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from .block_kind import BlockKind

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_COMMENT_LINE = re.compile(r"<!--(.*?)-->\s*")
_KINDS_BY_TOKEN_TYPE = {
    "paragraph_open": BlockKind.PARAGRAPH,
    "fence": BlockKind.CODE,
    "code_block": BlockKind.CODE,
    "table_open": BlockKind.TABLE,
    "hr": BlockKind.BREAK,
}


class Span(NamedTuple):
    """A block that occupies `lines[start:end]`."""

    kind: BlockKind
    level: int
    start: int
    end: int


class RegionMarker(NamedTuple):
    """A comment that can delimit a region which another program manages."""

    name: str
    is_closing: bool


def parse_region_marker(line: str) -> RegionMarker | None:
    """Parse a line such as `<!-- name: start -->`. Return None if `line` is not a single comment."""
    match = _COMMENT_LINE.fullmatch(line)
    if match is None:
        return None
    comment = match[1]
    # Attributes, such as a version or a hash, appear only in the opening marker.
    marker_text = re.split(r"[({]|\s\w+:\S+\s\w+:", comment)[0]
    words = re.findall(r"\w+", marker_text.lower().replace("_", " "))
    name = " ".join(word for word in words if word not in ("start", "begin", "end", "stop"))
    return RegionMarker(name, is_closing="end" in words or "stop" in words or comment.lstrip().startswith("/"))


def find_spans(lines: list[str], front_matter_line_count: int) -> list[Span]:
    """Return the spans of the blocks in `lines`, in document order. Link definitions have no span."""
    masked_lines = ["\n"] * front_matter_line_count
    masked_lines += [line.rstrip("\r\n") + "\n" for line in lines[front_matter_line_count:]]
    tokens = _get_parser().parse("".join(masked_lines))
    regions = _find_regions(masked_lines, tokens)
    if regions:
        # A placeholder comment ends any list that precedes the region.
        for region in regions:
            masked_lines[region.start : region.end] = ["\n"] * (region.end - region.start - 1) + ["<!---->\n"]
        tokens = _get_parser().parse("".join(masked_lines))
    region_ends = {region.end for region in regions}
    spans = [
        span
        for span in _convert_tokens(tokens, 0, len(tokens), 0)
        if not (span.end in region_ends and span.kind == BlockKind.COMMENT)
    ]
    spans += regions
    if front_matter_line_count:
        spans.append(Span(BlockKind.FRONT_MATTER, 0, 0, front_matter_line_count))
    return sorted(spans, key=lambda span: span.start)


@cache
def _get_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])


def _find_regions(lines: list[str], tokens: list["Token"]) -> list[Span]:
    """Return the outermost regions between matching markers outside fenced code."""
    fenced_lines = {index for token in tokens if token.type == "fence" and token.map for index in range(*token.map)}
    open_markers: dict[str, int] = {}
    regions: list[Span] = []
    for index, line in enumerate(lines):
        if not line.startswith("<!--") or index in fenced_lines:
            continue
        marker = parse_region_marker(line)
        if marker is None:
            continue
        if not marker.is_closing:
            open_markers.setdefault(marker.name, index)
        elif marker.name in open_markers:
            start = open_markers[marker.name]
            regions = [region for region in regions if region.start < start]
            regions.append(Span(BlockKind.REGION, 0, start, index + 1))
            open_markers = {name: line_index for name, line_index in open_markers.items() if line_index < start}
    return regions


def _find_block_tokens(tokens: list["Token"], start: int, end: int, level: int) -> list[int]:
    """Return the indexes of the tokens in `tokens[start:end]` that open a block at the nesting `level`."""
    return [index for index in range(start, end) if tokens[index].level == level and tokens[index].map]


def _convert_tokens(tokens: list["Token"], start: int, end: int, level: int) -> Iterator[Span]:
    """Yield the spans of the blocks in `tokens[start:end]` at the nesting `level`."""
    indexes = _find_block_tokens(tokens, start, end, level)
    for index, next_index in zip(indexes, [*indexes[1:], end], strict=False):
        token = tokens[index]
        if token.type.endswith("list_open"):
            yield from _convert_tokens(tokens, index + 1, next_index, level + 1)
        elif token.type == "list_item_open":
            yield from _convert_list_item(tokens, index, next_index)
        else:
            yield _convert_token(token)


def _convert_list_item(tokens: list["Token"], start: int, end: int) -> Iterator[Span]:
    """Yield the span of the item at `tokens[start]`, then those of its sub-items."""
    level = tokens[start].level
    start_line, end_line = tokens[start].map or (0, 0)
    item_depth = level // 2 + 1
    child_indexes = _find_block_tokens(tokens, start + 1, end, level + 1)
    list_indexes = [index for index in child_indexes if tokens[index].type.endswith("list_open")]
    # Sub-items are separate blocks only if none of the item's own content follows them.
    if list_indexes and child_indexes[-len(list_indexes) :] == list_indexes:
        sublist_line, _ = tokens[list_indexes[0]].map or (0, 0)
        if sublist_line > start_line:
            yield Span(BlockKind.ITEM, item_depth, start_line, sublist_line)
            yield from _convert_tokens(tokens, list_indexes[0], end, level + 1)
            return
    yield Span(BlockKind.ITEM, item_depth, start_line, end_line)


def _convert_token(token: "Token") -> Span:
    start_line, end_line = token.map or (0, 0)
    if token.type == "heading_open":
        return Span(BlockKind.HEADING, int(token.tag.removeprefix("h")), start_line, end_line)
    if token.type == "html_block":
        html = token.content.strip()
        if html.startswith("<!--") and html.endswith("-->"):
            return Span(BlockKind.COMMENT, 0, start_line, end_line)
    return Span(_KINDS_BY_TOKEN_TYPE.get(token.type) or BlockKind.PARAGRAPH, 0, start_line, end_line)
