"""The recorded content of each adapter: the base of its next three-way merge.

It is specific to one checkout on one machine, so it is stored outside the working tree and never committed.
"""

import json
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..core.errors import UsageError
from ..core.filesystem.tree import Tree
from .config import FORMAT_VERSION
from .recorded_state import AdapterContent
from .workspace import Workspace


class StateEntry(NamedTuple):
    """The content of an adapter when it was last in sync with the brain."""

    content: AdapterContent
    reflog_position: str | None = None  # identifies the last entry in the reflog of HEAD at that time


LocalState = Mapping[str, StateEntry]  # by adapter id


def get_state_file(workspace: Workspace) -> str:
    """Return the absolute path of the state file of `workspace`."""
    return os.path.join(workspace.checkout_state_directory, "adapters.json")


def read_local_state(tree: Tree, workspace: Workspace) -> LocalState:
    """Return the state of `workspace`. A missing or damaged file gives an empty state, which the next plan rebuilds."""
    state_file = get_state_file(workspace)
    try:
        document = json.loads(tree.read_untracked(state_file) or b"")
        if document["format"] > FORMAT_VERSION:
            raise UsageError(f"{state_file}: has format {document['format']}; upgrade samebrain")
        return {adapter_id: _parse_entry(values) for adapter_id, values in document["adapters"].items()}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def serialize_local_state(state: LocalState) -> bytes:
    """Return the content of the state file for `state`."""
    adapters = {adapter_id: _serialize_entry(state[adapter_id]) for adapter_id in sorted(state)}
    return json.dumps({"format": FORMAT_VERSION, "adapters": adapters}).encode()


def _parse_entry(values: dict[str, Any]) -> StateEntry:
    texts = dict(values.get("texts", {}))
    if not all(isinstance(text, str) for text in texts.values()):
        raise TypeError("texts must be strings")
    content = AdapterContent(
        stored_fields={tuple(key_path): value for key_path, value in values.get("fields", [])},
        texts=texts,
        stored_field_digests=frozenset(values.get("field_digests", [])),
        stored_block_digests=tuple(values.get("block_digests", [])),
    )
    return StateEntry(content, values.get("reflog"))


def _serialize_entry(entry: StateEntry) -> dict[str, Any]:
    content = entry.content
    values = {
        "fields": list(content.fields.items()),
        "texts": dict(content.texts),
        "field_digests": sorted(content.stored_field_digests),
        "block_digests": list(content.stored_block_digests),
        "reflog": entry.reflog_position,
    }
    return {key: value for key, value in values.items() if value}
