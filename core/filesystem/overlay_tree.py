"""An in-memory layer of changes over another tree. It represents the state after a plan is applied."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from ..errors import UsageError
from .tree import Entry, EntryKind, FilePatterns, IgnoreRule, Tree, get_basename, get_parent, join_path, list_ancestors

FILE_MODE = 0o644
DIRECTORY_MODE = 0o755
_SETTINGS_SUFFIXES = (".json", ".jsonc", ".toml", ".yaml", ".yml")


class Change(NamedTuple):
    """The entry at `path` before and after a plan. None means that there is no entry."""

    path: str
    before: Entry | None
    after: Entry | None


class EmptyTree(Tree):
    """A tree that contains only its root directory."""

    def get_kind(self, path: str) -> EntryKind | None:
        return None if path else EntryKind.DIRECTORY

    def read_entry(self, path: str) -> Entry | None:
        return None if path else Entry(EntryKind.DIRECTORY)

    def list_children(self, directory: str) -> list[str]:
        return []


class OverlayTree(Tree):
    """A writable tree that never modifies `base`."""

    def __init__(self, base: Tree) -> None:
        super().__init__(base.root, base.in_git)
        self.base = base
        self._overrides: dict[str, Entry | None] = {}  # None marks a deleted entry
        self._override_names: dict[str, set[str]] = {}  # by directory
        self._replaced_symlinks: set[str] = set()

    def _is_below_replaced_symlink(self, path: str) -> bool:
        """For such a path, `base` would return the entry in the former target of the symlink."""
        if not self._replaced_symlinks:
            return False
        return not self._replaced_symlinks.isdisjoint(list_ancestors(get_parent(path)))

    def get_kind(self, path: str) -> EntryKind | None:
        if path in self._overrides:
            entry = self._overrides[path]
            return entry.kind if entry else None
        if self._is_below_replaced_symlink(path):
            return None
        return self.base.get_kind(path)

    def read_entry(self, path: str) -> Entry | None:
        if path in self._overrides:
            return self._overrides[path]
        return self.base.read_entry(path) if self.get_kind(path) else None

    def list_children(self, directory: str) -> list[str]:
        names = set(self._override_names.get(directory, ()))
        if self.base.get_kind(directory) == EntryKind.DIRECTORY:
            names.update(self.base.list_children(directory))
        return sorted(name for name in names if self.get_kind(join_path(directory, name)))

    def find_files(self, patterns: FilePatterns) -> list[str]:
        paths = {*self.base.find_files(patterns), *filter(patterns.matches, self._overrides)}
        return sorted(path for path in paths if self.get_kind(path))

    def find_ignored(self, paths: Iterable[str]) -> dict[str, IgnoreRule]:
        return self.base.find_ignored(paths)

    def query_git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return self.base.query_git(*arguments, stdin=stdin)

    def read_committed(self, path: str) -> bytes:
        return self.base.read_committed(path)

    def read_untracked(self, absolute_path: str) -> bytes | None:
        return self.base.read_untracked(absolute_path)

    def set_entry(self, path: str, entry: Entry | None) -> None:
        """Replace or delete the entry at `path`, never a symlink's target. Missing parents are created."""
        path = self.resolve_parent(path)
        directory = get_parent(path)
        if entry is not None:
            self._create_parent_directory(path)
        if self.get_kind(path) == EntryKind.SYMLINK or (entry is not None and entry.kind == EntryKind.SYMLINK):
            self._resolved_paths = {"": ""}
            self._resolved_parents = {}
            if self.base.get_kind(path) == EntryKind.SYMLINK and self.base.is_directory(path):
                self._replaced_symlinks.add(path)
        self._overrides[path] = entry
        self._override_names.setdefault(directory, set()).add(get_basename(path))
        self._case_indexes.pop(directory, None)
        if path.endswith(_SETTINGS_SUFFIXES):
            self._invalidate_parsed_document(path)

    def _create_parent_directory(self, path: str) -> None:
        directory = get_parent(path)
        kind = self.get_kind(directory)
        if kind is None:
            self.set_entry(directory, Entry(EntryKind.DIRECTORY, mode=DIRECTORY_MODE))
        elif kind != EntryKind.DIRECTORY:
            raise UsageError(f"{directory}: is not a directory, so {path} cannot be created; move it and try again")

    def _invalidate_parsed_document(self, real_path: str) -> None:
        for path in list(self.parsed_documents):
            if path == real_path or self.resolve_path(path) == real_path:
                del self.parsed_documents[path]

    def write_file(self, path: str, content: str | bytes, mode: int | None = None) -> None:
        """Write `content` to `path`. An existing file keeps its mode unless `mode` is given."""
        if mode is None:
            existing = self.read_entry_nofollow(path)
            mode = existing.mode if existing and existing.kind == EntryKind.FILE else FILE_MODE
        data = content.encode() if isinstance(content, str) else content
        self.set_entry(path, Entry(EntryKind.FILE, data, mode))

    def create_symlink(self, path: str, target: str) -> None:
        """Create a relative symlink at `path` to the tree path `target`."""
        relative_target = self.get_relative_path(get_parent(self.resolve_parent(path)), target)
        self.set_entry(path, Entry(EntryKind.SYMLINK, os.fsencode(relative_target)))

    def remove_path(self, path: str, prune_to: str | None = None) -> None:
        """Remove `path` recursively. With `prune_to`, also remove the parents below `prune_to` that become empty."""
        path = self.resolve_parent(path)
        if self.get_kind(path) == EntryKind.DIRECTORY:
            for name in self.list_children(path):
                self.remove_path(join_path(path, name))
        self.set_entry(path, None)
        if prune_to is None:
            return
        directory = get_parent(path)
        if directory not in ("", self.resolve_path(prune_to)) and not self.list_children(directory):
            self.remove_path(directory, prune_to)

    def list_changes(self) -> list[Change]:
        """Return the entries that differ from `base`, sorted by path."""
        changes = []
        for path, after in sorted(self._overrides.items()):
            before = None if self._is_below_replaced_symlink(path) else self.base.read_entry(path)
            if before != after:
                changes.append(Change(path, before, after))
        return changes
