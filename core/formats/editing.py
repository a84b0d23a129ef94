"""Minimal edits to JSON, TOML and YAML files, which preserve comments and key order."""

from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from ..errors import FileReadError
from ..text import get_bom, normalize_newlines, remove_bom
from .json_editing import dump_json, set_json_member
from .parsing import YAML_SUFFIXES, dump_yaml, parse_settings

_ItemPath = tuple[Any, ...]  # mapping keys and list indexes


class _Edit(NamedTuple):
    item_path: _ItemPath
    value: Any  # None removes the item


def edit_settings_text(text: str, path: str, settings: dict[str, Any], ordered_keys: Container[str] = ()) -> str:
    """Return `text`, the content of `path`, edited so that it parses as `settings`.

    Below a key in `ordered_keys`, key order is significant and is also updated.
    Raises `FileReadError` if the edit is not possible without reformatting the file.
    """
    body = remove_bom(text)
    edits = list(_diff_values(parse_settings(body, path), settings, (), ordered_keys))
    if not edits:
        return text
    try:
        body = _apply_edits(body, path, edits, settings)
        is_correct = parse_settings(body, path) == settings
    except Exception:
        # Each library raises its own errors for a layout that it cannot edit, and the remedy is the same.
        is_correct = False
    if not is_correct:
        key = ".".join(map(str, edits[0].item_path))
        raise FileReadError(path, f"cannot edit key `{key}` without reformatting the file; edit it manually")
    return get_bom(text) + body


def _diff_values(old: Any, new: Any, item_path: _ItemPath, ordered_keys: Container[str]) -> Iterator[_Edit]:
    """Yield the edits that turn `old` into `new`. A nested mapping that keeps none of its keys is replaced."""
    if isinstance(old, dict) and isinstance(new, dict) and (not item_path or old.keys() & new.keys()):
        yield from _diff_mappings(old, new, item_path, ordered_keys)
    elif isinstance(old, list) and isinstance(new, list) and old != new:
        yield from _diff_lists(old, new, item_path)
    elif old != new:
        yield _Edit(item_path, new)


def _diff_mappings(
    old: dict[Any, Any], new: dict[Any, Any], item_path: _ItemPath, ordered_keys: Container[str]
) -> Iterator[_Edit]:
    retained_keys = [key for key in old if key in new]
    if any(key in ordered_keys for key in item_path):
        # From the first key that is out of order, keys are removed and then appended again.
        prefix_length = _count_common_prefix(retained_keys, list(new))
        for key in retained_keys[prefix_length:]:
            yield _Edit((*item_path, key), None)
        retained_keys = retained_keys[:prefix_length]
    for key, value in new.items():
        if key in retained_keys:
            yield from _diff_values(old[key], value, (*item_path, key), ordered_keys)
        else:
            yield _Edit((*item_path, key), value)
    for key in old:
        if key not in new:
            yield _Edit((*item_path, key), None)


def _count_common_prefix(first: list[Any], second: list[Any]) -> int:
    for index, (first_item, second_item) in enumerate(zip(first, second, strict=False)):
        if first_item != second_item:
            return index
    return min(len(first), len(second))


def _diff_lists(old: list[Any], new: list[Any], item_path: _ItemPath) -> Iterator[_Edit]:
    if len(old) == len(new) and all(map(_have_same_id, old, new)):
        for index, (old_item, new_item) in enumerate(zip(old, new, strict=True)):
            yield from _diff_values(old_item, new_item, (*item_path, index), ())
        return
    retained_items = [item for item in old if item in new]
    if not retained_items or new[: len(retained_items)] != retained_items:
        yield _Edit(item_path, new)
        return
    for index in reversed(range(len(old))):
        if old[index] not in new:
            yield _Edit((*item_path, index), None)
    for index in range(len(retained_items), len(new)):
        yield _Edit((*item_path, index), new[index])


def _have_same_id(first: Any, second: Any) -> bool:
    return isinstance(first, dict) and isinstance(second, dict) and "id" in first and first["id"] == second.get("id")


def _apply_edits(text: str, path: str, edits: list[_Edit], settings: dict[str, Any]) -> str:
    if path.endswith(".toml"):
        return _edit_toml(text, edits)
    if path.endswith(YAML_SUFFIXES):
        return _edit_yaml(text, edits) if text.strip() else dump_yaml(settings)
    return _edit_json(text, edits) if text.strip() else dump_json(settings) + "\n"


def _edit_json(text: str, edits: list[_Edit]) -> str:
    for edit in edits:
        text = set_json_member(text, edit.item_path, edit.value)
    return text


def _edit_yaml(text: str, edits: list[_Edit]) -> str:
    from .yaml_editing import set_yaml_value

    for edit in edits:
        text = set_yaml_value(text, edit.item_path, edit.value)
    return text


def _edit_toml(text: str, edits: list[_Edit]) -> str:
    import tomlkit

    document: Any = tomlkit.parse(text)
    for edit in edits:
        *parent_keys, key = edit.item_path
        container = document
        for parent_key in parent_keys:
            container = container[parent_key]
        if edit.value is None:
            del container[key]
        elif isinstance(key, int):
            container.append(edit.value)
        elif _is_multiline_string(edit.value):
            container[key] = tomlkit.string(edit.value, multiline=True)
        else:
            container[key] = edit.value
    edited_text = tomlkit.dumps(document)
    return normalize_newlines(edited_text, "\r\n") if "\r\n" in text else edited_text


def _is_multiline_string(value: Any) -> bool:
    """A TOML multi-line string does not preserve a CR or a leading newline."""
    return isinstance(value, str) and "\n" in value and "\r" not in value and not value.startswith("\n")
