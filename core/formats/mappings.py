"""Access to nested mappings, and comparison of their flattened fields."""

import json
from collections.abc import Container, Iterator, Mapping
from typing import Any, NamedTuple

from ..hashing import compute_digest

KeyPath = tuple[str, ...]
FlatFields = dict[KeyPath, Any]

_FIELD_DIGEST_SIZE = 3
_ALLOWLIST_KEYS = ("allow", "read_roots", "write_roots", "allow_hosts")


class FieldEdit(NamedTuple):
    """A field that was edited in an adapter."""

    key_path: KeyPath
    is_conflict: bool  # whether the brain changed the same field


def get_nested(value: Any, *keys: str) -> Any:
    """Return the value at `keys`, or None if there is none."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def get_mapping(value: Any, *keys: str) -> dict[str, Any]:
    """Return the mapping at `keys`, or an empty one if there is none."""
    value = get_nested(value, *keys)
    return value if isinstance(value, dict) else {}


def filter_mappings(value: Any) -> list[dict[str, Any]]:
    """Return the mappings in `value`, or an empty list if `value` is not a list."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def to_string_list(value: Any) -> list[str]:
    """Return the strings in a setting that may be one string or a list."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str)]


def set_nested(mapping: Any, key_path: KeyPath, value: Any) -> dict[str, Any]:
    """Return a copy of `mapping` with `value` at `key_path`. None removes the key, and parents that become empty."""
    result = dict(mapping) if isinstance(mapping, dict) else {}
    key = key_path[0]
    if len(key_path) > 1:
        if value is None and not isinstance(result.get(key), dict):
            return result
        value = set_nested(result.get(key), key_path[1:], value) or None
    if value is None:
        result.pop(key, None)
    else:
        result[key] = value
    return result


def deep_merge(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Merge mappings recursively. For any other value, `overrides` takes precedence."""
    merged = dict(base)
    for key, value in overrides.items():
        if isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = deep_merge(merged[key], value)
        else:
            merged[key] = value
    return merged


def remove_empty_values(mapping: Mapping[str, Any]) -> dict[str, Any]:
    """Return `mapping` without empty values at any depth. An empty allowlist is kept, because it denies everything."""
    result = {}
    for key, value in mapping.items():
        if isinstance(value, dict):
            value = remove_empty_values(value)
        if value not in (None, "", {}, []) or (value == [] and key in _ALLOWLIST_KEYS):
            result[key] = value
    return result


def flatten_mapping(mapping: Mapping[Any, Any], prefix: KeyPath = ()) -> FlatFields:
    """Map the key path of each leaf to its value. A list is one leaf, and None is omitted."""
    fields: FlatFields = {}
    for key, value in mapping.items():
        if isinstance(value, dict):
            fields |= flatten_mapping(value, (*prefix, key))
        elif value is not None:
            fields[*prefix, key] = value
    return fields


def compute_field_digest(key_path: KeyPath, value: Any) -> str:
    """Return the digest of one field. It is stored, so its format must not change."""
    return compute_digest(json.dumps([key_path, value], default=str), _FIELD_DIGEST_SIZE)


def compute_field_digests(fields: FlatFields) -> str:
    """Return the sorted digests of `fields`, separated by spaces."""
    return " ".join(sorted(compute_field_digest(key_path, value) for key_path, value in fields.items()))


def find_edited_fields(
    base_digests: Container[str], brain_fields: FlatFields, adapter_fields: FlatFields
) -> Iterator[FieldEdit]:
    """Yield the fields that were added, changed or deleted in `adapter_fields` since the last sync.

    `base_digests` contains one digest for each field as last written.
    """

    def matches_base(fields: FlatFields, key_path: KeyPath) -> bool:
        return key_path in fields and compute_field_digest(key_path, fields[key_path]) in base_digests

    for key_path in brain_fields | adapter_fields:
        if brain_fields.get(key_path) == adapter_fields.get(key_path) or matches_base(adapter_fields, key_path):
            continue
        is_brain_unchanged = matches_base(brain_fields, key_path)
        if key_path in adapter_fields or is_brain_unchanged:
            yield FieldEdit(key_path, is_conflict=key_path in brain_fields and not is_brain_unchanged)
