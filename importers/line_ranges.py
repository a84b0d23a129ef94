"""Finds the lines on which a file defines a key, so that git can date that key and not the whole file."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from ..core.formats.mappings import KeyPath
from ..core.formats.parsing import strip_json_comments

if TYPE_CHECKING:
    import yaml

_TOML_KEY_PART = r"""(?:"[^"]*"|'[^']*'|[\w-]+)"""
_TOML_KEY = rf"{_TOML_KEY_PART}(?:\s*\.\s*{_TOML_KEY_PART})*"
_TOML_HEADER = re.compile(rf"\s*\[\[?\s*({_TOML_KEY})\s*\]\]?\s*(?:#.*)?$")
_TOML_ASSIGNMENT = re.compile(rf"\s*({_TOML_KEY})\s*=")


class LineRange(NamedTuple):
    first_line: int  # counted from 1
    line_count: int


def count_lines(text: str) -> int:
    return text.rstrip("\r\n").count("\n") + 1


def find_text_lines(text: str, fragment: str) -> LineRange | None:
    """Return the lines of the first occurrence of `fragment` in `text`."""
    offset = text.find(fragment)
    if offset < 0:
        return None
    return LineRange(text.count("\n", 0, offset) + 1, count_lines(fragment))


def find_key_lines(text: str, path: str, key_path: KeyPath) -> LineRange | None:
    """Return the lines of `key_path` in a JSON, TOML or YAML file, or in the front matter of a Markdown file."""
    if not key_path:
        return None
    suffix = path.rpartition(".")[2].lower()
    if suffix in ("md", "mdc"):
        return _find_front_matter_lines(text, key_path[0])
    if suffix == "toml":
        return _find_toml_lines(text, key_path)
    if suffix.startswith("json"):
        # Without comments and tabs JSON is YAML, whose parser reports positions.
        return _find_yaml_lines(strip_json_comments(text).replace("\t", " "), key_path)
    return _find_yaml_lines(text, key_path)


def _find_front_matter_lines(text: str, key: str) -> LineRange | None:
    # Harnesses accept front matter that is not valid YAML, so the YAML parser cannot be used.
    match = re.search(rf"""(?m)^["']?{re.escape(str(key))}["']?[ \t]*:.*(?:\n(?:[ \t]|- ).*)*""", text)
    if match is None:
        return None
    return LineRange(text.count("\n", 0, match.start()) + 1, count_lines(match[0]))


def _split_toml_key(dotted_key: str) -> KeyPath:
    return tuple(part.strip("\"'") for part in re.findall(_TOML_KEY_PART, dotted_key))


def _iter_toml_lines(text: str, key_path: KeyPath) -> Iterator[int]:
    """Yield the number of each line that defines `key_path`, a key below it, or an inline table that contains it."""
    table: KeyPath = ()
    is_match = False
    for line_number, line in enumerate(text.split("\n"), 1):
        if header := _TOML_HEADER.match(line):
            table = _split_toml_key(header[1])
            is_match = table[: len(key_path)] == key_path
        elif assignment := _TOML_ASSIGNMENT.match(line):
            assigned_key = table + _split_toml_key(assignment[1])
            is_match = assigned_key[: len(key_path)] == key_path[: len(assigned_key)]
        if is_match and line.strip() and not line.lstrip().startswith("#"):
            yield line_number


def _find_toml_lines(text: str, key_path: KeyPath) -> LineRange | None:
    line_numbers = list(_iter_toml_lines(text, key_path))
    if not line_numbers:
        return None
    return LineRange(line_numbers[0], line_numbers[-1] - line_numbers[0] + 1)


@lru_cache(maxsize=8)
def _compose_yaml(text: str) -> "yaml.Node | None":
    import yaml

    try:
        return yaml.compose(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except yaml.YAMLError:
        return None


def _find_yaml_lines(text: str, key_path: KeyPath) -> LineRange | None:
    import yaml

    node = _compose_yaml(text)
    first_index = 0
    for key in key_path:
        if not isinstance(node, yaml.MappingNode):
            return None
        members = {key_node.value: (key_node, value) for key_node, value in node.value if key_node.id == "scalar"}
        if str(key) not in members:
            return None
        key_node, node = members[str(key)]
        first_index = key_node.start_mark.line
    if node is None:
        return None
    return LineRange(first_index + 1, max(_get_last_line_index(node) - first_index, 0) + 1)


def _get_last_line_index(node: "yaml.Node") -> int:
    """Return the index of the last line of the last scalar in `node`.

    A closing bracket is left out, because its line gains a comma whenever another entry is appended.
    """
    import yaml

    if isinstance(node, yaml.MappingNode) and node.value:
        return _get_last_line_index(node.value[-1][1])
    if isinstance(node, yaml.SequenceNode) and node.value:
        return _get_last_line_index(node.value[-1])
    if node.end_mark.column == 0:
        # A block scalar ends at the start of the next line.
        return node.end_mark.line - 1
    return node.end_mark.line
