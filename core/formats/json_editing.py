"""Edits one member of a JSON, JSONC or JSON5 text, and preserves every other character.

Offsets are found in `code`, which is the text with its comments and trailing commas replaced by spaces.
"""

import json
import re
from typing import Any, NamedTuple

from ..text import get_newline
from .parsing import JSON_STRING, strip_json_comments

_TOKEN = re.compile(rf"{JSON_STRING}|[][{{}}]|[^][{{}}\s,:]+")
_SEPARATORS = re.compile(r"[\s,:]*")
_DEFAULT_INDENT = "  "


class RawJsonString(str):
    """A string with its own JSON encoding, for harnesses that expand placeholders before they parse a file."""

    encoded_text: str


class _Member(NamedTuple):
    key: str | int  # an object key or an array index
    start: int
    value_start: int
    end: int


class _Container(NamedTuple):
    """An object or array, with the offsets of its brackets."""

    opening: int
    closing: int
    members: list[_Member]

    def find_member(self, key: str | int) -> _Member | None:
        """Return the member `key`. Of duplicate keys, the last one applies."""
        return next((member for member in reversed(self.members) if member.key == key), None)


def dump_json(value: Any, indent_unit: str = _DEFAULT_INDENT, indent: str = "") -> str:
    """Serialize `value` for a line that is indented by `indent`, adding `indent_unit` for each nesting level."""
    if isinstance(value, RawJsonString):
        return value.encoded_text
    if not isinstance(value, dict | list) or not value:
        return json.dumps(value, ensure_ascii=False)
    member_indent = indent + indent_unit
    members = value.items() if isinstance(value, dict) else enumerate(value)
    body = ",\n".join(member_indent + _dump_member(key, item, indent_unit, member_indent) for key, item in members)
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    return f"{opening}\n{body}\n{indent}{closing}"


def _dump_member(key: str | int, value: Any, indent_unit: str, indent: str) -> str:
    value_text = dump_json(value, indent_unit, indent)
    return f"{dump_json(key)}: {value_text}" if isinstance(key, str) else value_text


def set_json_member(text: str, key_path: tuple[str | int, ...], value: Any) -> str:
    """Set the member at `key_path`, or remove it if `value` is None.

    Its parent must exist. An index past the end of an array appends.
    """
    code = strip_json_comments(text)
    *parent_keys, key = key_path
    container = _parse_container(code, _skip_separators(code, 0))
    for parent_key in parent_keys:
        parent = container.find_member(parent_key)
        if parent is None:
            raise KeyError(parent_key)
        container = _parse_container(code, parent.value_start)
    member = container.find_member(key)
    if member is None:
        return _append_member(text, container, key, value)
    if value is None:
        return _remove_member(text, code, container, member)
    value_text = dump_json(value, _get_indent_unit(text), _get_line_indent(text, member.start))
    return text[: member.value_start] + value_text.replace("\n", get_newline(text)) + text[member.end :]


def _skip_separators(code: str, offset: int) -> int:
    match = _SEPARATORS.match(code, offset)
    return match.end() if match else offset


def _find_value_end(code: str, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(code, start):
        if token[0] in ("[", "{"):
            depth += 1
        elif token[0] in ("]", "}"):
            depth -= 1
        if depth == 0:
            return token.end()
    return len(code)


def _parse_container(code: str, opening: int) -> _Container:
    members: list[_Member] = []
    offset = _skip_separators(code, opening + 1)
    while code[offset] not in "]}":
        if code[opening] == "{":
            key_end = _find_value_end(code, offset)
            key = _parse_key(code[offset:key_end])
            value_start = _skip_separators(code, key_end)
        else:
            key = len(members)
            value_start = offset
        end = _find_value_end(code, value_start)
        members.append(_Member(key, offset, value_start, end))
        offset = _skip_separators(code, end)
    return _Container(opening, offset, members)


def _parse_key(token: str) -> str:
    """Parse an object key. JSON5 also allows single quotes and no quotes."""
    return json.loads(token) if token.startswith('"') else token.strip("'")


def _get_indent_unit(text: str) -> str:
    match = re.search(r'(?m)^([ \t]+)"', text)
    return match[1] if match else _DEFAULT_INDENT


def _get_line_indent(text: str, offset: int) -> str:
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    return line.removesuffix(line.lstrip(" \t"))


def _remove_member(text: str, code: str, container: _Container, member: _Member) -> str:
    """Remove `member` with one comma, and its line if that becomes blank."""
    before = text[: member.start]
    after = text[member.end :]
    # A trailing comma is present only in `text`.
    following_comma = re.match(r"\s*,", code[member.end :]) or re.match(r"[ \t]*,", after)
    if following_comma:
        after = _remove_character(after, following_comma.end() - 1)
    elif len(container.members) > 1:
        before = _remove_character(before, code.index(",", container.members[-2].end))
    after = after.lstrip(" \t")
    if before.rstrip(" \t").endswith("\n") and after.startswith(("\r\n", "\n")):
        return before.rstrip(" \t") + after.partition("\n")[2]
    return before + after


def _remove_character(text: str, offset: int) -> str:
    return text[:offset] + text[offset + 1 :]


def _append_member(text: str, container: _Container, key: str | int, value: Any) -> str:
    members = container.members
    newline = get_newline(text)
    indent_unit = _get_indent_unit(text)
    container_indent = _get_line_indent(text, container.opening)
    indent = _get_line_indent(text, members[-1].start) if members else container_indent + indent_unit
    member_text = _dump_member(key, value, indent_unit, indent).replace("\n", newline)
    last_end = members[-1].end if members else container.opening + 1
    before = text[:last_end]
    if members and "\n" not in text[container.opening : members[0].start]:
        return before + ", " + re.sub(r"\r?\n[ \t]*", " ", member_text) + text[last_end:]
    if text[last_end:].lstrip(" \t").startswith(","):
        member_text += ","  # the file uses trailing commas
    elif members:
        before += ","
    # A comment after the last member belongs to that member, so the new one follows the comment.
    insertion_offset = len(text[: container.closing].rstrip())
    if "\n" not in text[insertion_offset : container.closing]:
        member_text += newline + container_indent
    return before + text[last_end:insertion_offset] + newline + indent + member_text + text[insertion_offset:]
