"""Conversion of a decoded asset to flat fields that do not depend on its formatting."""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

from ...brain.recorded_state import FILE_DIGEST, AdapterContent
from ...core.errors import FileReadError
from ...core.formats.front_matter import parse_front_matter
from ...core.formats.mappings import FlatFields, flatten_mapping
from ...core.hashing import compute_content_digest, compute_digest
from ...core.markdown.block_kind import BlockKind
from ...core.markdown.blocks import LIST_MARKER, Block, normalize_whitespace, split_blocks
from ...core.text import decode_or_none

_MARKDOWN_KEY_PATHS = (("body",), ("brief",), ("memory",))
_MAX_NESTING_DEPTH = 8
_MARKDOWN_DIGEST_SIZE = 8
_CODE_SPAN = re.compile(r"(`[^`]+`)")
_BACKSLASH_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_EMPHASIS_UNDERSCORE = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
_YAML_COMMENT = re.compile(r"(?m)(?<!\S)#[^\r\n]*")
_QUOTE_PREFIX = re.compile(r"(?m)^[ \t]*> ?")


def normalize_fields(asset: dict[str, Any]) -> FlatFields:
    """Flatten `asset`, with each Markdown text replaced by its block digests.

    A format 1 lock stores digests of the result, so the result must not change between releases.
    """
    return _flatten_asset(asset, _join_block_digests)


def canonicalize_fields(asset: dict[str, Any]) -> FlatFields:
    """Flatten `asset`, ignoring everything that a Markdown or YAML formatter changes."""
    fields = _flatten_asset(asset, compute_markdown_digest)
    description = asset.get("fields", {}).get("description")
    if isinstance(description, str) and description:
        fields["fields", "description"] = json.dumps(normalize_whitespace(description))
    return fields


@lru_cache(maxsize=4096)
def compute_markdown_digest(text: str) -> str:
    """Return a digest of `text` that ignores wrapping, bullets, emphasis style and escapes. Blank text has none."""
    parts = list(_canonicalize_markdown(text, 0))
    return compute_digest("\0".join(parts), _MARKDOWN_DIGEST_SIZE) if parts else ""


def canonicalize_block(block: Block) -> tuple[str, ...]:
    """Return a value that is equal for blocks that differ only in what a formatter changes."""
    return (block.kind, str(block.level), *_canonicalize_block(block, 0))


def create_file_content(path: str, data: bytes) -> AdapterContent:
    """Return the comparable form of a file that is copied whole. Only Markdown has formatting to ignore."""
    get_exact_fields = partial(_compute_file_fields, data, is_markdown=False)
    get_fields = partial(_compute_file_fields, data, is_markdown=path.lower().endswith(".md"))
    return AdapterContent(document=data, get_fields=get_fields, get_format_1_fields=get_exact_fields)


def _compute_file_fields(data: bytes, is_markdown: bool) -> FlatFields:
    text = decode_or_none(data) if is_markdown else None
    return {FILE_DIGEST: compute_content_digest(data) if text is None else compute_markdown_digest(text)}


def _flatten_asset(asset: dict[str, Any], digest_markdown: Callable[[str], str]) -> FlatFields:
    fields: FlatFields = {}
    for key_path, value in flatten_mapping(asset).items():
        if value == "":
            continue
        if key_path not in _MARKDOWN_KEY_PATHS:
            fields[key_path] = json.dumps(value, default=str, sort_keys=True)
        elif digest := digest_markdown(value):
            fields[key_path] = digest
    return fields


def _join_block_digests(text: str) -> str:
    return " ".join(block.digest for block in split_blocks(text).blocks)


def _canonicalize_markdown(text: str, depth: int) -> Iterator[str]:
    for block in split_blocks(text).blocks:
        if depth < _MAX_NESTING_DEPTH:
            yield from _canonicalize_block(block, depth)
        else:
            yield block.key


def _canonicalize_block(block: Block, depth: int) -> Iterator[str]:
    if block.kind == BlockKind.FRONT_MATTER:
        yield _canonicalize_front_matter(block.text)
    elif block.kind == BlockKind.REGION:
        opening, *lines, closing = block.text.splitlines(keepends=True)
        yield _canonicalize_comment(opening)
        yield from _canonicalize_markdown("".join(lines), depth + 1)
        yield _canonicalize_comment(closing)
    elif block.kind == BlockKind.COMMENT:
        yield _canonicalize_comment(block.text)
    elif block.kind == BlockKind.CODE:
        # A formatter may turn an indented code block into a fenced one.
        yield block.key.removeprefix("```\n").removesuffix("\n```")
    elif block.kind == BlockKind.TABLE:
        yield _canonicalize_table(block.text)
    elif block.kind == BlockKind.ITEM and ("```" in block.text or ">" in block.text):
        yield from _canonicalize_markdown(_remove_list_marker(block.text), depth + 1)
    elif block.kind == BlockKind.PARAGRAPH and block.key.startswith(">"):
        yield ">"
        yield from _canonicalize_markdown(_QUOTE_PREFIX.sub("", block.text), depth + 1)
    else:
        yield _canonicalize_inline(block.key)


def _canonicalize_front_matter(text: str) -> str:
    try:
        fields, _ = parse_front_matter(text, "")
    except FileReadError:
        return text
    if not fields:
        return text
    field_texts = sorted(repr(item) for item in flatten_mapping(fields).items())
    return json.dumps([field_texts, _YAML_COMMENT.findall(text)])


def _canonicalize_comment(text: str) -> str:
    return normalize_whitespace(text.replace("<!--", "<!-- ").replace("-->", " -->"))


def _canonicalize_table(text: str) -> str:
    rows = text.strip().split("\n")
    del rows[1:2]  # the delimiter row
    cells = [cell.strip() for row in rows for cell in row.strip().strip("|").split("|")]
    return _canonicalize_inline("|".join(cells))


def _canonicalize_inline(text: str) -> str:
    """Remove backslash escapes and write emphasis with asterisks, except in code spans."""
    parts = _CODE_SPAN.split(text)
    for index in range(0, len(parts), 2):
        unescaped = _BACKSLASH_ESCAPE.sub(r"\1", parts[index])
        parts[index] = _EMPHASIS_UNDERSCORE.sub("*", unescaped)
    return "".join(parts)


def _remove_list_marker(item_text: str) -> str:
    """Return the content of a list item without its marker and its indentation."""
    marker = LIST_MARKER.match(item_text)
    if marker is None:
        return item_text
    first_line, newline, other_lines = item_text[marker.end() :].partition("\n")
    return first_line + newline + re.sub(rf"(?m)^ {{1,{marker.end()}}}", "", other_lines)
