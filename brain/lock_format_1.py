"""Reads the lock of format 1, which also held digests of each adapter's last content."""

from typing import Any

from ..core.formats.mappings import FlatFields, compute_field_digests
from .assemble import BRIEF_FILE
from .models.asset_kind import AssetKind
from .recorded_state import ALLOW_RULE, FILE_DIGEST, PERMISSION_ENTRY, AdapterContent

_RENAMED_KEYS = {"role": "kind", "folder": "directory", "screened": "filtered", "kept": "read_only"}
_BYTE_KINDS = (AssetKind.PROFILE_FILE, AssetKind.REVIEWED_MEMORY, AssetKind.ROUTINES)


def convert_document(document: dict[str, Any]) -> dict[str, Any]:
    """Return the format 1 lock `document` with the keys of format 2."""
    records = [*document["adapters"].values(), *document["assets"].values()]
    return {
        "format": document["format"],
        "text": document["text"],
        # Without a symlink among the adapters, the setting that they were written under is unknown.
        "links": True if any("link" in record for record in records) else None,
        "harnesses": sorted({record["harness"] for record in records} - {""}),
        "packages": list(document["packages"].keys()),
        "ignored": document["elsewhere"],
        "adapters": {path: _convert_file_record(path, record) for path, record in document["adapters"].items()},
        "assets": {key: _convert_asset_record(key, record) for key, record in document["assets"].items()},
        "baseline": document["known"],
    }


def read_recorded_contents(document: dict[str, Any]) -> dict[str, AdapterContent]:
    """Return the recorded content of each adapter in the format 1 lock `document`, by adapter id."""
    records = document["adapters"] | document["assets"]
    return {adapter_id: _read_content(record) for adapter_id, record in records.items()}


def _convert_record(record: dict[str, Any]) -> dict[str, Any]:
    return {_RENAMED_KEYS.get(key, key): value for key, value in record.items() if key not in ("base", "seen")}


def _convert_file_record(path: str, record: dict[str, Any]) -> dict[str, Any]:
    is_memory = record.get("role") in _BYTE_KINDS and path.rpartition("/")[0].endswith("/memories")
    return _convert_record(record) | {"memory": is_memory}


def _convert_asset_record(adapter_id: str, record: dict[str, Any]) -> dict[str, Any]:
    converted = _convert_record(record)
    kind = converted.get("kind")
    if kind in (AssetKind.GENERATED, AssetKind.LIST_ITEM) and not adapter_id.endswith(BRIEF_FILE):
        converted["memory"] = converted.pop("name", None) == "memory"
    # Format 1 did not record an asset's origin. Treating it as imported causes the fewest deletions.
    converted["imported"] = kind in (AssetKind.SKILL, AssetKind.PERMISSIONS)
    return converted


def _read_content(record: dict[str, Any]) -> AdapterContent:
    base_digests = record.get("base", "").split()
    field_digests = record.get("seen", "").split()
    if record.get("role") in _BYTE_KINDS:
        file_fields: FlatFields = {FILE_DIGEST: record.get("base", "")}
        return AdapterContent(stored_field_digests=frozenset(compute_field_digests(file_fields).split()))
    if record.get("role") == AssetKind.PERMISSIONS:
        keys = [(PERMISSION_ENTRY, digest) for digest in field_digests]
        keys += [(ALLOW_RULE, digest) for digest in base_digests]
        return AdapterContent(stored_fields=dict.fromkeys(keys, True))
    return AdapterContent(stored_field_digests=frozenset(field_digests), stored_block_digests=tuple(base_digests))
