"""Splits Markdown into blocks, and joins blocks back into identical text."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..formats.front_matter import find_front_matter
from ..hashing import compute_digest
from ..text import get_bom, remove_bom
from .block_kind import STRUCTURAL_KINDS, BlockKind
from .spans import Span, find_spans

# A block of this size has the same meaning in any section. A shorter one depends on its heading.
LONG_BLOCK_BYTES = 40
_DIGEST_SIZE = 4
_MAX_LABEL_CHARACTERS = 80

LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
LIST_MARKER = re.compile(r"(?P<indent>[ \t]*)(?P<marker>[-*+]|\d{1,9}[.)])([ \t]*)")
_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})")
_HEADING_SYNTAX = re.compile(r"^\s*#+|\s#+\s*$|[\r\n]\s*[=-]+\s*$")
_CJK_CHARACTER = r"[\u2e80-\u30ff\u3400-\u9fff\uff00-\uffef]"

# Enum member lookup is slow on Python 3.11, and these are compared several times for each block.
_HEADING = BlockKind.HEADING
_PARAGRAPH = BlockKind.PARAGRAPH
_ITEM = BlockKind.ITEM
_CODE = BlockKind.CODE
_TABLE = BlockKind.TABLE
_BREAK = BlockKind.BREAK
_FRONT_MATTER = BlockKind.FRONT_MATTER


class BlockPosition(NamedTuple):
    """Identifies a block by the document that it was parsed from and its index there."""

    document_id: int
    block_index: int

    def follows(self, other: "BlockPosition") -> bool:
        return self.document_id == other.document_id and self.block_index == other.block_index + 1


_NO_POSITION = BlockPosition(0, -2)  # neither the first block of a document nor adjacent to one


class Block(NamedTuple):
    """A heading, paragraph, list item or other unit of a Markdown document."""

    kind: BlockKind
    text: str
    key: str  # equal for blocks that differ only in formatting
    level: int = 0  # a heading's level, or an item's depth from 1
    line: int = 0
    gap: str = ""  # the preceding blank lines
    position: BlockPosition = _NO_POSITION

    @property
    def digest(self) -> str:
        return compute_key_digest(self.key)

    @property
    def is_long(self) -> bool:
        # Measured in bytes, because a Chinese character carries about as much information as three letters.
        return self.kind not in (_HEADING, _FRONT_MATTER) and len(self.key.encode()) >= LONG_BLOCK_BYTES

    @property
    def is_ordered(self) -> bool:
        """Whether this is an item of a numbered list."""
        return self.kind == _ITEM and self.text.lstrip()[:1].isdigit()

    @property
    def is_lead_in(self) -> bool:
        """Whether this is a paragraph that introduces the following blocks, such as "Run:" or "**Avoid**"."""
        if self.kind != _PARAGRAPH:
            return False
        is_bold_label = self.key.startswith("**") and self.key.endswith("**") and len(self.key) < _MAX_LABEL_CHARACTERS
        return is_bold_label or self.key.rstrip("*_ ").endswith((":", "\uff1a"))


class Document(NamedTuple):
    """The blocks of a text, and the formatting that is needed to reproduce it."""

    blocks: tuple[Block, ...]
    bom: str = ""
    tail: str = ""  # the blank lines after the last block
    newline: str = "\n"


def normalize_whitespace(text: str) -> str:
    """Collapse whitespace and remove line wrapping. Chinese and Japanese text is unwrapped without a space."""
    text = " ".join(text.split())
    if text.isascii():
        return text
    return re.sub(f"(?<={_CJK_CHARACTER}) (?={_CJK_CHARACTER})", "", unicodedata.normalize("NFC", text))


def _compute_key(kind: BlockKind, text: str) -> str:
    """Return `text` without formatting. Digests of the result are stored, so its format must not change."""
    if kind == _HEADING:
        return normalize_whitespace(_HEADING_SYNTAX.sub("", text))
    if kind == _BREAK:
        return "---"
    if kind == _TABLE:
        return normalize_whitespace(re.sub(r"\s*\|\s*", "|", re.sub(r":?-{2,}:?", "-", text)))
    if kind == _ITEM and (marker := LIST_MARKER.match(text)):
        text = " " * marker.end() + text[marker.end() :]
    if kind == _CODE or (kind == _ITEM and "```" in text):
        # Indentation is significant in code.
        lines = [_FENCE.sub("```", line) if _FENCE.match(line) else line for line in text.splitlines()]
        return textwrap.dedent("\n".join(line.rstrip() for line in lines if line.strip()))
    if text.lstrip().startswith(">"):
        return "> " + normalize_whitespace(re.sub(r"(?m)^[ \t]*>", "", text))
    return normalize_whitespace(text)


def compute_key_digest(key: str) -> str:
    """Return the digest of a block with `key`. Locks store it, so it must not change between releases."""
    return compute_digest(key, _DIGEST_SIZE)


def replace_block_text(block: Block, text: str) -> Block:
    """Return a copy of `block` with `text` and the corresponding key."""
    return block._replace(text=text, key=_compute_key(block.kind, text))


@lru_cache(maxsize=16384)
def split_blocks(text: str) -> Document:
    """Parse `text` losslessly: `join_blocks(document.blocks, document)` equals `text`."""
    body = remove_bom(text)
    lines = LINE.findall(body)
    front_matter = find_front_matter(text, strict=True)
    front_matter_line_count = len(LINE.findall(text[: front_matter.body_offset])) if front_matter else 0
    spans = find_spans(lines, front_matter_line_count) if lines else []
    blocks: list[Block] = []
    previous_end = 0
    for kind, level, start, end in _cover_lines(lines, spans):
        block_text = "".join(lines[start:end])
        gap = "".join(lines[previous_end:start])
        position = BlockPosition(hash(text), len(blocks))
        blocks.append(Block(kind, block_text, _compute_key(kind, block_text), level, start + 1, gap, position))
        previous_end = end
    is_mostly_crlf = 2 * body.count("\r\n") > body.count("\n")
    newline = "\r\n" if is_mostly_crlf else "\n"
    return Document(tuple(blocks), get_bom(text), "".join(lines[previous_end:]), newline)


def _cover_lines(lines: list[str], spans: list[Span]) -> Iterator[Span]:
    """Yield disjoint spans that cover every non-blank line, and neither start nor end with a blank line."""
    previous_end = 0
    next_starts = [span.start for span in spans[1:]] + [len(lines)]
    for span, next_start in zip(spans, next_starts, strict=False):
        for line_span in _create_line_spans(lines, previous_end, span.start):
            yield line_span
            previous_end = line_span.end
        if trimmed_span := _trim_span(lines, span, next_start):
            yield trimmed_span
            previous_end = trimmed_span.end
    yield from _create_line_spans(lines, previous_end, len(lines))


def _create_line_spans(lines: list[str], start: int, end: int) -> list[Span]:
    """markdown-it has no token for a link definition, so each non-blank line between two spans is a paragraph."""
    return [Span(_PARAGRAPH, 0, index, index + 1) for index in range(start, end) if lines[index].strip()]


def _trim_span(lines: list[str], span: Span, max_end: int) -> Span | None:
    """Return `span` limited to `max_end` and without surrounding blank lines, or None if that is empty."""
    start = span.start
    end = min(span.end, max_end)
    while start < end and not lines[start].strip():
        start += 1
    while end > start and not lines[end - 1].strip():
        end -= 1
    return Span(span.kind, span.level, start, end) if start < end else None


def render_blocks(blocks: Sequence[Block], template: Document) -> Iterator[str]:
    """Yield the text of each block with its preceding gap, in the newline style of `template`."""
    template_id = template.blocks[0].position.document_id if template.blocks else None
    previous: Block | None = None
    item_gap = ""  # the gap between the items of the current list, which a new item copies
    for block in blocks:
        if previous is None:
            starts_template = block.position.document_id == template_id and block.position.block_index == 0
            gap = block.gap if starts_template else ""
        elif block.position.follows(previous.position):
            gap = block.gap
            item_gap = gap if block.kind == previous.kind == _ITEM and block.level <= previous.level else ""
        else:
            gap = _create_gap(previous, block, item_gap, template.newline)
        if template_id in (None, block.position.document_id):
            yield gap + block.text
        else:
            yield re.sub(r"\r\n|\r|\n", template.newline, gap + block.text)
        previous = block


def _create_gap(previous: Block, block: Block, item_gap: str, newline: str) -> str:
    """Return the separator for two blocks that were not adjacent in their document."""
    are_items = block.kind == previous.kind == _ITEM
    is_same_list = are_items and (block.level != previous.level or block.is_ordered == previous.is_ordered)
    gap = item_gap if is_same_list else newline
    if not previous.text.endswith(("\n", "\r")):
        gap = newline + gap
    if fence := _find_unclosed_fence(previous):
        gap = gap.removesuffix(newline) + fence + newline * 2
    return gap


def _find_unclosed_fence(block: Block) -> str | None:
    opening = _FENCE.match(block.text) if block.kind == _CODE else None
    if opening is None:
        return None
    fence = opening[1]
    lines = block.text.strip().splitlines()
    is_closed = len(lines) > 1 and lines[-1].strip().startswith(fence)
    return None if is_closed else fence


def join_blocks(blocks: Iterable[Block], template: Document) -> str:
    """Join `blocks`, which may come from any documents, with the newlines, BOM and tail of `template`."""
    blocks = list(blocks)
    if not blocks:
        return "" if template.blocks else template.bom + template.tail
    text = "".join(render_blocks(blocks, template))
    if template.blocks and blocks[-1].position == template.blocks[-1].position:
        text += template.tail
    # Gemini CLI misses an import that directly follows a byte order mark.
    if text.startswith("@") and blocks[0] not in template.blocks[:1]:
        return text
    return template.bom + text


def remove_blocks(text: str, blocks: Iterable[Block]) -> str:
    """Return `text` without `blocks`, and without the headings and lead-ins that become empty as a result."""
    positions = {block.position for block in blocks}
    if not positions:
        return text
    document = split_blocks(text)
    remaining_blocks: list[Block] = []  # in reverse order
    is_next_removed = False
    for block in reversed(document.blocks):
        next_remaining = remaining_blocks[-1] if remaining_blocks else None
        is_emptied = is_next_removed and _is_empty_container(block, next_remaining)
        is_removable = block.position in positions and not _has_sub_item(block, next_remaining)
        if is_emptied or is_removable:
            is_next_removed = True
        else:
            remaining_blocks.append(block)
            is_next_removed = block.position in positions
    return join_blocks(reversed(remaining_blocks), document)


def _is_empty_container(block: Block, next_block: Block | None) -> bool:
    """Return whether `block` is a heading or lead-in that has no content when `next_block` follows it."""
    if block.kind == _HEADING:
        return next_block is None or (next_block.kind == _HEADING and next_block.level <= block.level)
    return block.is_lead_in and (next_block is None or next_block.kind != _ITEM)


def _has_sub_item(block: Block, next_block: Block | None) -> bool:
    return next_block is not None and block.kind == next_block.kind == _ITEM and next_block.level > block.level


def filter_content_blocks(blocks: Iterable[Block]) -> list[Block]:
    """Return `blocks` without headings, thematic breaks and front matter."""
    return [block for block in blocks if block.kind not in STRUCTURAL_KINDS]
