"""Locating, parsing and editing the front matter of a Markdown file."""

import re
from typing import Any, NamedTuple

from ..errors import FileReadError, LimitExceededError
from ..text import get_newline, normalize_newlines, remove_bom
from .parsing import dump_yaml, parse_yaml

_DELIMITER = "---"
_FRONT_MATTER = re.compile(r"(\ufeff?\s*---[ \t]*\r?\n)((?:.*\n)*?)(---[ \t]*(?:\r?\n|\Z))")
# The delimiter is the first line, and a comment, a key or the closing delimiter follows it.
_STRICT_OPENING = re.compile(r"\ufeff?---[ \t]*\r?\n(?:[ \t]*(?:#|[\w\"'-]+[ \t]*:|---)|\r?\n[\w-]+:)")
_FIELD_START = re.compile(r"""(?m)^(?=["']?[A-Za-z_][\w.-]*["']?[ \t]*:)""")


class FrontMatter(NamedTuple):
    """The parts of a front matter block. `opening + header + closing` equals `text[:body_offset]`."""

    opening: str  # the first delimiter line, with any BOM and whitespace before it
    header: str
    closing: str
    body_offset: int


def find_front_matter(text: str, *, strict: bool = False) -> FrontMatter | None:
    """Locate the front matter at the start of `text`, which may begin with a BOM.

    With `strict`, the delimiter must be the first line and the header must start like YAML, so that a
    document that starts with a thematic break has no front matter.
    """
    if strict and not _STRICT_OPENING.match(text):
        return None
    match = _FRONT_MATTER.match(text)
    if match is None:
        return None
    return FrontMatter(opening=match[1], header=match[2], closing=match[3], body_offset=match.end())


def parse_front_matter(text: str, path: str) -> tuple[dict[str, Any], str]:
    """Return the fields and the body of `text`. Like the harnesses, parse invalid YAML one field at a time."""
    front_matter = find_front_matter(text)
    if front_matter is None:
        return {}, remove_bom(text)
    return _parse_header(front_matter.header, path), text[front_matter.body_offset :]


def set_front_matter(text: str, path: str, fields: dict[str, Any], body: str) -> str:
    """Return `text` with `fields` and `body`. The lines of an unchanged field are preserved."""
    front_matter = find_front_matter(text)
    newline = get_newline(text)
    header = _update_header(front_matter.header if front_matter else "", path, fields, newline)
    if text:
        body = normalize_newlines(body, newline)
    if not header and not body.lstrip().startswith(_DELIMITER):
        return body
    if front_matter is None:
        return _DELIMITER + newline + header + _DELIMITER + newline + body
    return front_matter.opening + header + front_matter.closing.rstrip("\r\n") + newline + body


def _parse_header(header: str, path: str) -> dict[str, Any]:
    fields = _parse_mapping(header, path)
    if fields is not None:
        return fields
    _, *field_texts = _FIELD_START.split(header)
    return {_get_field_name(field_text): _parse_field_value(field_text, path) for field_text in field_texts}


def _parse_mapping(text: str, path: str) -> dict[str, Any] | None:
    """Return `text` as a YAML mapping, or None if it is not one."""
    try:
        value = parse_yaml(text, path)
    except LimitExceededError:
        raise
    except FileReadError:
        return None
    return value if isinstance(value, dict) else None


def _get_field_name(field_text: str) -> str:
    return field_text.partition(":")[0].strip("\"' \t")


def _parse_field_value(field_text: str, path: str) -> Any:
    if mapping := _parse_mapping(field_text.expandtabs(2), path):
        return next(iter(mapping.values()))
    return " ".join(field_text.partition(":")[2].split())


def _update_header(header: str, path: str, fields: dict[str, Any], newline: str) -> str:
    def format_field(name: str) -> str:
        return dump_yaml({name: fields[name]}, one_line=True).replace("\n", newline)

    old_fields = _parse_header(header, path) if header else {}
    preamble, *field_texts = _FIELD_START.split(header)
    if preamble.lstrip().startswith("{"):
        # A flow mapping has no line for each field, so it is rewritten in block style.
        return "".join(map(format_field, fields))
    parts = [preamble]
    for field_text in field_texts:
        name = _get_field_name(field_text)
        if fields.get(name) == old_fields.get(name):
            parts.append(field_text)
        elif name in fields:
            parts.append(format_field(name))
    parts.extend(format_field(name) for name in fields if name not in old_fields)
    return "".join(parts)
