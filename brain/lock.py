"""adapters.lock: where each adapter is. It is committed, so it holds no content, time or absolute path."""

import json
from collections.abc import Container, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from ..core.errors import FileReadError, UsageError
from ..core.filesystem.tree import Tree
from . import lock_format_1
from .adapter_record import AdapterRecord
from .config import FORMAT_VERSION
from .models.asset_kind import AssetKind
from .recorded_state import AdapterContent
from .workspace import Workspace

LOCK_FILE = "adapters.lock"
# Each key of a stored record, with its field in AdapterRecord.
_RECORD_FIELDS = {
    "path": "path",
    "harness": "harness",
    "kind": "kind",
    "directory": "directory",
    "name": "name",
    "key": "key",
    "link": "link",
    "includes": "includes",
    "copies": "copies",
    "filtered": "is_filtered",
    "read_only": "is_read_only",
    "imported": "is_imported",
    "memory": "is_memory",
    "secret": "has_secret",
}


class DamagedLockError(FileReadError):
    """The lock cannot be used. `sync` rebuilds it."""


class Lock(NamedTuple):
    """The shared lock and the private lock, combined."""

    instructions_path: str = ""  # where the shared instructions were when the adapters were written
    links: bool | None = None  # the `links` setting at that time, if it is known
    harnesses: tuple[str, ...] = ()  # every harness that has been enabled, including those removed since
    packages: tuple[str, ...] = ()
    adapters: Mapping[str, AdapterRecord] = {}  # by path: instruction, rule and profile files
    assets: Mapping[str, AdapterRecord] = {}  # by id: the adapters that a codec reads and writes
    baseline: Mapping[str, frozenset[str]] = {}  # by path: keys of the findings that a plan left unfixed
    ignored_paths: tuple[str, ...] = ()  # adapters and instruction files that other clones lack, as git ignores them
    private_paths: frozenset[str] = frozenset()  # the packages and baseline paths that the private lock holds
    format_version: int = FORMAT_VERSION
    format_1_contents: Mapping[str, AdapterContent] = {}  # by adapter id

    def get_record(self, adapter_id: str) -> AdapterRecord | None:
        return self.adapters.get(adapter_id) or self.assets.get(adapter_id)

    def list_records(self) -> list[AdapterRecord]:
        return [*self.adapters.values(), *self.assets.values()]


EMPTY_LOCK = Lock()


def get_lock_paths(workspace: Workspace) -> tuple[str, str]:
    """Return the paths of the shared lock and of the private lock."""
    shared_path = workspace.get_brain_path(LOCK_FILE)
    return shared_path, workspace.get_private_path(shared_path)


def read_lock(tree: Tree, workspace: Workspace) -> Lock:
    """Return the lock of `workspace`, which is empty if it has none. Raises `FileReadError`."""
    shared_path, private_path = get_lock_paths(workspace)
    shared = _read_lock_file(tree, workspace, shared_path, is_private=False)
    private = _read_lock_file(tree, workspace, private_path, is_private=True)
    return shared._replace(
        packages=tuple(sorted({*shared.packages, *private.packages})),
        adapters={**shared.adapters, **private.adapters},
        assets={**shared.assets, **private.assets},
        baseline={**shared.baseline, **private.baseline},
        private_paths=frozenset({*private.packages, *private.baseline}),
        format_1_contents={**shared.format_1_contents, **private.format_1_contents},
    )


def serialize_lock(lock: Lock, workspace: Workspace) -> dict[str, str]:
    """Return the text of the shared lock, and of the private lock if it has entries, by path."""
    shared_path, private_path = get_lock_paths(workspace)
    header = {"format": FORMAT_VERSION, "text": lock.instructions_path}
    shared_values = {"links": lock.links, "harnesses": list(lock.harnesses)}
    shared_sections = {"ignored": list(lock.ignored_paths)} | _serialize_sections(lock, is_private=False)
    texts = {shared_path: _format_document(header | shared_values, shared_sections)}
    private_sections = _serialize_sections(lock, is_private=True)
    if any(private_sections.values()):
        texts[private_path] = _format_document(header, private_sections)
    return texts


def _read_lock_file(tree: Tree, workspace: Workspace, path: str, is_private: bool) -> Lock:
    if not tree.exists(path):
        return EMPTY_LOCK
    return _parse_lock(tree.read_file(path).data, workspace, path, is_private)


@lru_cache(maxsize=8)
def _parse_lock(data: bytes, workspace: Workspace, path: str, is_private: bool) -> Lock:
    try:
        document = json.loads(data)
        if document["format"] > FORMAT_VERSION:
            raise UsageError(f"{workspace.format_path(path)}: has format {document['format']}; upgrade samebrain")
        if document["format"] == 1:
            lock = _parse_document(lock_format_1.convert_document(document), is_private)
            lock = lock._replace(format_1_contents=lock_format_1.read_recorded_contents(document))
        else:
            lock = _parse_document(document, is_private)
        unsafe_paths = sorted(name for name in set(_list_paths(lock)) if not _is_safe_path(workspace, name))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise DamagedLockError(path, "is damaged") from None
    if unsafe_paths:
        raise DamagedLockError(path, f"names {unsafe_paths[0]!r}, which is outside the repository")
    return lock


def _parse_document(document: dict[str, Any], is_private: bool) -> Lock:
    links = document.get("links")
    return Lock(
        instructions_path=document["text"],
        links=links if isinstance(links, bool) else None,
        harnesses=tuple(map(str, document.get("harnesses", ()))),
        packages=tuple(document["packages"]),
        adapters={path: _parse_record(path, values, is_private) for path, values in document["adapters"].items()},
        assets={key: _parse_record(key, values, is_private) for key, values in document["assets"].items()},
        baseline={path: frozenset(keys.split()) for path, keys in document["baseline"].items()},
        ignored_paths=tuple(map(str, document.get("ignored", ()))),
        format_version=document["format"],
    )


def _parse_record(adapter_id: str, values: dict[str, Any], is_private: bool) -> AdapterRecord:
    fields: dict[str, Any] = {"path": adapter_id, "is_git_ignored": is_private}
    for key, value in values.items():
        field_name = _RECORD_FIELDS[key]
        if key == "kind":
            value = AssetKind(value)
        elif isinstance(value, list):
            value = tuple(map(str, value))
        if type(value) is not type(AdapterRecord._field_defaults.get(field_name, "")):
            raise TypeError(f"{adapter_id}: {key} has the wrong type")
        fields[field_name] = value
    return AdapterRecord(**fields)


def _list_paths(lock: Lock) -> Iterator[str]:
    yield lock.instructions_path
    yield from lock.packages
    for record in lock.list_records():
        yield record.path
        yield record.directory
        yield from record.sources


def _is_safe_path(workspace: Workspace, path: str) -> bool:
    """A lock can come with an untrusted clone, so its paths must be normalized and inside the repository."""
    has_inner_parent_component = "/../" in path.lstrip("./") + "/"
    is_normalized = not path.startswith("/") and not has_inner_parent_component and "\\" not in path
    return is_normalized and workspace.can_import(path)


def _serialize_sections(lock: Lock, is_private: bool) -> dict[str, Any]:
    baseline = {
        path: " ".join(sorted(keys))
        for path, keys in lock.baseline.items()
        if keys and _is_in_lock(path, lock.private_paths, is_private)
    }
    return {
        "packages": [path for path in lock.packages if _is_in_lock(path, lock.private_paths, is_private)],
        "adapters": _serialize_records(lock.adapters, is_private),
        "assets": _serialize_records(lock.assets, is_private),
        "baseline": baseline,
    }


def _is_in_lock(path: str, private_paths: Container[str], is_private_lock: bool) -> bool:
    return (path in private_paths) == is_private_lock


def _serialize_records(records: Mapping[str, AdapterRecord], is_private: bool) -> dict[str, Any]:
    return {key: _serialize_record(record) for key, record in records.items() if record.is_git_ignored == is_private}


def _serialize_record(record: AdapterRecord) -> dict[str, Any]:
    """Omit each field that has its default value."""
    defaults = AdapterRecord._field_defaults | {"path": record.id}
    return {
        key: getattr(record, field_name)
        for key, field_name in _RECORD_FIELDS.items()
        if getattr(record, field_name) != defaults.get(field_name)
    }


def _format_document(header: dict[str, Any], sections: dict[str, Any]) -> str:
    """Return JSON with one sorted entry on each line, which keeps diffs and merges small."""
    members = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in header.items()]
    for name, section in sections.items():
        if isinstance(section, dict):
            lines = [f"{json.dumps(key)}: {json.dumps(section[key])}" for key in sorted(section)]
            opening, closing = "{}"
        else:
            lines = [json.dumps(item) for item in sorted(section)]
            opening, closing = "[]"
        body = "\n  " + ",\n  ".join(lines) + "\n " if lines else ""
        members.append(f" {json.dumps(name)}: {opening}{body}{closing}")
    return "{\n" + ",\n".join(members) + "\n}\n"
