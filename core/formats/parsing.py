"""Parsers for TOML, JSON and YAML. An error names the file and line, and never quotes content, which may be secret."""

import json
import re
from functools import cache
from typing import Any

from ..errors import FileReadError, LimitExceededError
from ..filesystem.tree import Tree
from ..text import remove_bom
from .mappings import get_nested

MAX_DEPTH = 64
MAX_YAML_ALIASES = 200
MAX_YAML_VALUES = 200_000

YAML_SUFFIXES = (".yaml", ".yml")
_YAML_LINE_WIDTH = 120
_UNLIMITED_LINE_WIDTH = 2**30
_JSON5_SUFFIXES = (".json5", "openclaw.json")

JSON_STRING = r""""(?:[^"\\\n]|\\[\s\S])*"|'(?:[^'\\\n]|\\[\s\S])*\'"""
_STRING_OR_COMMENT = rf"({JSON_STRING})|//[^\n]*|/\*[\s\S]*?\*/"
_STRING_OR_TRAILING_COMMA = rf"({JSON_STRING})|,(?=\s*[\]}}])"


def _create_depth_error(path: str) -> LimitExceededError:
    return LimitExceededError(path, f"is nested more than {MAX_DEPTH} levels deep")


def _validate_depth(document: Any, path: str) -> None:
    values = [document]
    for _ in range(MAX_DEPTH):
        children = []
        for value in values:
            if isinstance(value, dict):
                children.extend(value.values())
            elif isinstance(value, list):
                children.extend(value)
        if not children:
            return
        values = children
    raise _create_depth_error(path)


def _parse_toml(text: str, path: str) -> dict[str, Any]:
    import tomllib

    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise FileReadError(path, f"is not valid TOML: {error}; correct it") from None
    except RecursionError:
        raise _create_depth_error(path) from None
    _validate_depth(document, path)
    return document


def strip_json_comments(text: str) -> str:
    """Replace comments and trailing commas with spaces, so that every other character keeps its offset."""
    for pattern in (_STRING_OR_COMMENT, _STRING_OR_TRAILING_COMMA):
        text = re.sub(pattern, lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)
    return text


def parse_json(text: str, path: str) -> Any:
    """Parse JSON with comments and trailing commas, or JSON5 if `path` has that format. Blank text is `{}`."""
    try:
        if path.endswith(_JSON5_SUFFIXES) and text.strip():
            import json5

            document = json5.loads(text)
        else:
            strict_json = strip_json_comments(text).strip(" ").rstrip()
            document = json.loads(strict_json or "{}")
    except json.JSONDecodeError as error:
        raise FileReadError(path, f"is not valid JSON: {error.msg}; correct it", error.lineno) from None
    except ValueError as error:
        # json5 reports the line number only in its message.
        match = re.search(r":(\d+) ", str(error))
        raise FileReadError(path, "is not valid JSON5; correct it", int(match[1]) if match else None) from None
    except RecursionError:
        raise _create_depth_error(path) from None
    _validate_depth(document, path)
    return document


@cache
def _get_yaml_loader_class() -> Any:
    import yaml

    class LimitedLoader(yaml.SafeLoader):
        """Checks the limits while composing nodes, before aliases can expand to a huge value."""

        def __init__(self, text: str, path: str) -> None:
            super().__init__(text)
            self._path = path
            self._depth = 0
            self._alias_count = 0
            self._value_count = 0
            self._value_counts_by_node_id: dict[int, int] = {}

        def compose_node(self, parent: Any, index: Any) -> Any:
            if self._depth == MAX_DEPTH:
                raise _create_depth_error(self._path)
            is_alias = self.check_event(yaml.AliasEvent)
            initial_value_count = self._value_count
            self._depth += 1
            node = super().compose_node(parent, index)
            self._depth -= 1
            if is_alias:
                self._alias_count += 1
                # An alias inside its own anchor has no count yet, and would expand without end.
                self._value_count += self._value_counts_by_node_id.get(id(node), MAX_YAML_VALUES)
            else:
                self._value_count += 1
            self._value_counts_by_node_id.setdefault(id(node), self._value_count - initial_value_count)
            if self._alias_count > MAX_YAML_ALIASES:
                raise LimitExceededError(self._path, f"uses more than {MAX_YAML_ALIASES} YAML aliases")
            if self._value_count > MAX_YAML_VALUES:
                raise LimitExceededError(self._path, f"expands to more than {MAX_YAML_VALUES:,} values")
            return node

    # Timestamps are loaded as strings, so that they are written back unchanged.
    LimitedLoader.add_constructor("tag:yaml.org,2002:timestamp", yaml.SafeLoader.construct_yaml_str)
    return LimitedLoader


def parse_yaml(text: str, path: str) -> Any:
    """Parse one YAML document. Raises `LimitExceededError` if it exceeds the depth, alias or value limit."""
    import yaml

    try:
        document = _get_yaml_loader_class()(text, path).get_single_data()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        cause = re.sub(r"'[^']{4,}'", "a value", error.problem or "")
        raise FileReadError(path, f"is not valid YAML: {cause}; correct it", line) from None
    except (yaml.YAMLError, ValueError, RecursionError):
        raise FileReadError(path, "is not valid YAML; correct it") from None
    _validate_depth(document, path)
    return document


def dump_yaml(value: Any, one_line: bool = False) -> str:
    """Serialize `value`. `one_line` keeps each string on one line, for harnesses that read front matter by line."""
    import yaml

    class Dumper(yaml.SafeDumper):
        def ignore_aliases(self, data: Any) -> bool:
            return True

    multiline_style = '"' if one_line else "|"

    def represent_string(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
        return dumper.represent_scalar("tag:yaml.org,2002:str", str(text), multiline_style if "\n" in text else None)

    Dumper.add_representer(str, represent_string)
    Dumper.add_multi_representer(str, represent_string)
    width = _UNLIMITED_LINE_WIDTH if one_line else _YAML_LINE_WIDTH
    return yaml.dump(value, Dumper=Dumper, sort_keys=False, allow_unicode=True, width=width)


def parse_settings(text: str, path: str) -> dict[str, Any]:
    """Parse a mapping in the format that the extension of `path` names. The default is JSON."""
    text = remove_bom(text)
    if path.endswith(".toml"):
        document = _parse_toml(text, path)
    elif path.endswith(YAML_SUFFIXES):
        document = parse_yaml(text, path)
    else:
        document = parse_json(text, path)
    if document is not None and not isinstance(document, dict):
        raise FileReadError(path, "must contain a mapping of keys to values; correct it")
    return document or {}


def read_settings_file(tree: Tree, path: str) -> dict[str, Any]:
    """Return the mapping in `path`, which is empty if the file is missing. It is cached and must not be modified."""
    if not tree.exists(path):
        return {}
    if path not in tree.parsed_documents:
        tree.parsed_documents[path] = parse_settings(tree.read_text(path), path)
    return tree.parsed_documents[path]


def read_setting(tree: Tree, path: str, *keys: str) -> Any:
    """Return the value at `keys` in the settings file `path`, or None if the file is missing or malformed."""
    try:
        return get_nested(read_settings_file(tree, path), *keys)
    except FileReadError:
        return None
