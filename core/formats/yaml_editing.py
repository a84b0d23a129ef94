"""Edits one key or list item of a YAML text, and preserves every other character, including comments."""

import json
import re
import textwrap
from typing import Any, NamedTuple

import yaml

from ..text import get_newline
from .parsing import dump_yaml


class _Member(NamedTuple):
    """An entry of a mapping or an item of a sequence."""

    value_node: Any
    start: int
    line_start: int
    key_end: int
    end: int


def set_yaml_value(text: str, key_path: tuple[Any, ...], value: Any) -> str:
    """Set the member at `key_path`, or remove it if `value` is None.

    Its parent must exist. An index past the end of a sequence appends.
    """
    collection: Any = yaml.compose(text)
    if not isinstance(collection, yaml.MappingNode):
        newline = get_newline(text)
        return _terminate_line(text, newline) + dump_yaml({key_path[0]: value}).replace("\n", newline)
    *parent_keys, key = key_path
    for parent_key in parent_keys:
        parent = _find_member(collection, parent_key)
        if parent is None:
            raise KeyError(parent_key)
        collection = parent.value_node
    member = _find_member(collection, key)
    if member is None:
        return _append_member(text, collection, key, value)
    if value is None:
        return _remove_member(text, collection, member)
    return _replace_member(text, collection, member, key, value)


def _find_member(collection: Any, key: Any) -> _Member | None:
    """Return the member `key` of `collection`. Of duplicate keys, the last one applies."""
    if isinstance(collection, yaml.SequenceNode):
        if key >= len(collection.value):
            return None
        key_node = value_node = collection.value[key]
        min_end = key_node.end_mark.index
    else:
        entries = {key_node.value: (key_node, value_node) for key_node, value_node in collection.value}
        if str(key) not in entries:
            return None
        key_node, value_node = entries[str(key)]
        min_end = key_node.end_mark.index + len(":")
    return _Member(
        value_node,
        start=key_node.start_mark.index,
        line_start=key_node.start_mark.index - key_node.start_mark.column,
        key_end=key_node.end_mark.index,
        end=max(_find_node_end(value_node), min_end),
    )


def _get_last_value_node(collection: Any) -> yaml.Node:
    if isinstance(collection, yaml.SequenceNode):
        return collection.value[-1]
    _key_node, value_node = collection.value[-1]
    return value_node


def _find_node_end(node: yaml.Node) -> int:
    """Return the end offset of `node`. The end mark of a block collection would include the comments after it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style and node.value:
        return _find_node_end(_get_last_value_node(node))
    return node.end_mark.index


def _find_line_end(text: str, offset: int) -> int:
    """Return `offset` if a line starts there, and otherwise the start of the next line."""
    if text.endswith("\n", 0, offset):
        return offset
    newline_offset = text.find("\n", offset)
    return len(text) if newline_offset == -1 else newline_offset + 1


def _terminate_line(text: str, newline: str) -> str:
    return text if text.endswith("\n") else text + newline


def _dump_flow(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _dump_block_member(text: str, collection: Any, key: Any, value: Any) -> str:
    """Serialize a member of the block `collection`, with the indent of its first member."""
    if isinstance(collection, yaml.SequenceNode):
        first_offset = text.rfind("-", 0, collection.value[0].start_mark.index)
        member_text = dump_yaml([value])
    else:
        first_key_node, _value_node = collection.value[0]
        first_offset = first_key_node.start_mark.index
        member_text = dump_yaml({key: value})
    column = first_offset - text.rfind("\n", 0, first_offset) - 1
    return textwrap.indent(member_text, " " * column).replace("\n", get_newline(text))


def _append_member(text: str, collection: Any, key: Any, value: Any) -> str:
    if not collection.flow_style:
        offset = _find_line_end(text, _find_node_end(collection))
        member_text = _dump_block_member(text, collection, key, value)
        return _terminate_line(text[:offset], get_newline(text)) + member_text + text[offset:]
    member_text = _dump_flow(value)
    if isinstance(collection, yaml.MappingNode):
        member_text = f"{_dump_flow(key)}: {member_text}"
    if collection.value:
        offset = _find_node_end(_get_last_value_node(collection))
        return text[:offset] + ", " + member_text + text[offset:]
    offset = collection.start_mark.index + 1
    return text[:offset] + member_text + text[offset:]


def _remove_member(text: str, collection: Any, member: _Member) -> str:
    if not collection.flow_style:
        return text[: member.line_start] + text[_find_line_end(text, member.end) :]
    before = text[: member.start]
    after = text[member.end :]
    if following_comma := re.match(r"\s*,\s*", after):
        return before + after[following_comma.end() :]
    return re.sub(r",\s*$", "", before) + after


def _replace_member(text: str, collection: Any, member: _Member, key: Any, value: Any) -> str:
    is_flow_style = collection.flow_style or getattr(member.value_node, "flow_style", False)
    is_first_on_line = not text[member.line_start : member.start].strip()
    if isinstance(value, dict | list) and not is_flow_style and is_first_on_line:
        member_text = _dump_block_member(text, collection, key, value)
        return text[: member.line_start] + member_text + text[_find_line_end(text, member.end) :]
    value_text = _dump_flow(value)
    if text.endswith("\n", member.start, member.end):
        value_text += get_newline(text)  # a block scalar includes its final newline
    return f"{text[: member.key_end]}: {value_text}{text[member.end :]}"
