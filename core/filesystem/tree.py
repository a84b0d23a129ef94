"""The interface through which all files are read.

A tree path is a POSIX path relative to the root, which is "". A path outside the root starts with "..".
A real path is a tree path none of whose parent directories is a symlink.
"""

import os
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from ..errors import FileReadError
from ..text import decode_lenient, decode_text

MAX_FILE_BYTES = 32 * 2**20
MAX_SYMLINK_DEPTH = 40


class EntryKind(StrEnum):
    """The values are stored in the undo journal."""

    FILE = "file"
    SYMLINK = "link"
    DIRECTORY = "folder"
    UNREADABLE = "unreadable"


# Enum member lookup is slow on Python 3.11, and these are compared once for each path.
_FILE = EntryKind.FILE
_SYMLINK = EntryKind.SYMLINK
_DIRECTORY = EntryKind.DIRECTORY


class IgnoreRule(NamedTuple):
    """A pattern in one of git's ignore files."""

    ignore_file: str
    line: int
    pattern: str

    @property
    def is_directory_only(self) -> bool:
        return self.pattern.endswith("/")

    def __str__(self) -> str:
        return f"{self.ignore_file}:{self.line} ({self.pattern})"


class FilePatterns(NamedTuple):
    """Selects files at any depth of a tree."""

    suffixes: tuple[str, ...]  # in lower case; they match in any letter case
    directories: tuple[str, ...]  # each ends in a slash, and matches every file below it
    unignored_names: tuple[str, ...] = ()  # file names that are listed even where git ignores them

    def matches(self, path: str) -> bool:
        return path.lower().endswith(self.suffixes) or any(directory in path for directory in self.directories)


class Entry(NamedTuple):
    """A file, symlink or directory."""

    kind: EntryKind
    data: bytes = b""  # the file content, the symlink target, or the reason why the entry is unreadable
    mode: int = 0


def join_path(directory: str, name: str) -> str:
    """Join two tree paths, either of which may be empty."""
    return f"{directory}/{name}" if directory and name else directory or name


def get_parent(path: str) -> str:
    return path.rpartition("/")[0]


def get_basename(path: str) -> str:
    return path.rpartition("/")[2]


def is_within(path: str, directory: str) -> bool:
    """Return whether `path` is `directory` or one of its descendants."""
    if not directory:
        return path != ".." and not path.startswith("../")
    return path == directory or path.startswith(directory + "/")


def list_ancestors(directory: str) -> list[str]:
    """Return every directory from the root down to `directory`, both included."""
    parts = directory.split("/") if directory else []
    return ["/".join(parts[:depth]) for depth in range(len(parts) + 1)]


class Tree(ABC):
    """A read-only directory tree. The abstract methods take real paths; this class resolves symlinks."""

    def __init__(self, root: str, in_git: bool = False) -> None:
        self.root = root
        self.in_git = in_git
        # These caches matter in a monorepo, where every package repeats the lookups of its parent directories.
        self.parsed_documents: dict[str, Any] = {}
        self._resolved_paths: dict[str, str] = {"": ""}
        self._resolved_parents: dict[str, str] = {}
        self._case_indexes: dict[str, dict[str, str]] = {}

    @abstractmethod
    def get_kind(self, path: str) -> EntryKind | None:
        """Return the kind of the entry at the real path `path`, or None if there is none."""

    @abstractmethod
    def read_entry(self, path: str) -> Entry | None:
        """Return the entry at the real path `path`, or None if there is none."""

    @abstractmethod
    def list_children(self, directory: str) -> list[str]:
        """Return the sorted entry names in the real path `directory`."""

    def find_files(self, patterns: FilePatterns) -> list[str]:
        """Return the files at any depth that match `patterns`."""
        return []

    def find_ignored(self, paths: Iterable[str]) -> dict[str, IgnoreRule]:
        """Map each of `paths` that git ignores to the rule that matches it."""
        return {}

    def query_git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """Return the output of a read-only git command, or no bytes outside a repository."""
        return b""

    def read_committed(self, path: str) -> bytes:
        """Return the content of `path` at HEAD, or no bytes if it is not committed."""
        return b""

    def read_untracked(self, absolute_path: str) -> bytes | None:
        """Read a file from disk, whatever this tree represents. Return None if it is missing or unreadable."""
        try:
            with open(absolute_path, "rb", buffering=0) as file:
                return file.read()
        except OSError:
            return None

    def get_absolute_path(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.root, path))

    def get_tree_path(self, absolute_path: str) -> str:
        path = os.path.relpath(absolute_path, self.root).replace(os.sep, "/")
        return "" if path == "." else path

    def get_relative_path(self, directory: str, path: str) -> str:
        """Return `path` relative to `directory`, as a symlink or an import there refers to it."""
        if get_parent(path) == directory:
            return get_basename(path)
        return os.path.relpath(self.get_absolute_path(path), self.get_absolute_path(directory)).replace(os.sep, "/")

    def join_relative(self, directory: str, raw_path: str) -> str:
        """Return the tree path that `raw_path` refers to from `directory`, without resolving symlinks."""
        if "/" not in raw_path and raw_path.strip(".") and not directory.startswith((".", "/")):
            return join_path(directory, raw_path)
        path = posixpath.normpath(posixpath.join(directory, raw_path))
        may_leave_root = path in (".", "..") or path.startswith(("../", "/"))
        return self.get_tree_path(self.get_absolute_path(path)) if may_leave_root else path

    def resolve_path(self, path: str, depth: int = 0) -> str:
        """Resolve all symlinks in `path`, which need not exist. A symlink loop resolves to one of its members."""
        real_path = self._resolved_paths.get(path)
        if real_path is not None:
            return real_path
        real_path = self.resolve_parent(path, depth)
        if depth < MAX_SYMLINK_DEPTH and self.get_kind(real_path) == _SYMLINK:
            target = self.join_relative(get_parent(real_path), self.read_symlink(real_path))
            real_path = self.resolve_path(target, depth + 1)
        self._resolved_paths[path] = real_path
        return real_path

    def resolve_parent(self, path: str, depth: int = 0) -> str:
        """Resolve the symlinks in all but the last component of `path`."""
        real_path = self._resolved_parents.get(path)
        if real_path is not None:
            return real_path
        directory, _, name = path.rpartition("/")
        if name == "..":
            return path
        real_path = join_path(self.resolve_path(directory, depth), name)
        if real_path.startswith("../"):
            real_path = self.join_relative("", real_path)
        self._resolved_parents[path] = real_path
        return real_path

    def read_symlink(self, path: str) -> str:
        """Return the target of the symlink at the real path `path`."""
        entry = self.read_entry(path)
        return os.fsdecode(entry.data) if entry else ""

    def read_entry_nofollow(self, path: str) -> Entry | None:
        """Return the entry at `path` without following a symlink in its last component."""
        return self.read_entry(self.resolve_parent(path))

    def is_in_repository(self, real_path: str) -> bool:
        """Return whether `real_path` is below the root and outside every submodule."""
        if not is_within(real_path, ""):
            return False
        subdirectories = list_ancestors(get_parent(real_path))[1:]
        return not any(self.get_kind(f"{directory}/.git") for directory in subdirectories)

    def is_symlink(self, path: str) -> bool:
        return self.get_kind(self.resolve_parent(path)) == _SYMLINK

    def exists(self, path: str) -> bool:
        """Return whether `path` has an entry. A dangling symlink exists."""
        return self.get_kind(self.resolve_parent(path)) is not None

    def is_file(self, path: str) -> bool:
        return self.get_kind(self._resolved_paths.get(path) or self.resolve_path(path)) == _FILE

    def is_directory(self, path: str) -> bool:
        return self.get_kind(self.resolve_path(path)) == _DIRECTORY

    def list_directory(self, directory: str) -> list[str]:
        """Return the sorted entry names in `directory`, or none if it is not a directory."""
        return self.list_children(self.resolve_path(directory)) if self.is_directory(directory) else []

    def match_case(self, path: str) -> str:
        """Return `path` with its basename in the letter case of an existing entry. An exact match is preferred."""
        if self.exists(path):
            return path
        directory, _, name = path.rpartition("/")
        real_directory = self.resolve_path(directory)
        if real_directory not in self._case_indexes:
            children = reversed(self.list_directory(real_directory))
            self._case_indexes[real_directory] = {child.lower(): child for child in children}
        return join_path(directory, self._case_indexes[real_directory].get(name.lower(), name))

    def walk_files(self, directory: str) -> Iterator[str]:
        """Yield the files and symlinks below `directory` in sorted order, without following those symlinks."""
        for name in self.list_directory(directory):
            path = join_path(directory, name)
            if self.get_kind(self.resolve_parent(path)) == _DIRECTORY:
                yield from self.walk_files(path)
            else:
                yield path

    def read_file(self, path: str) -> Entry:
        """Return the regular file that `path` resolves to. Raises `FileReadError` if there is none."""
        entry = self.read_entry(self.resolve_path(path))
        if entry is None:
            if self.is_symlink(path):
                target = self.read_symlink(self.resolve_parent(path))
                raise FileReadError(path, f"is a link to {target!r}, which does not exist")
            raise FileReadError(path, "does not exist")
        if entry.kind == _FILE:
            return entry
        if entry.kind == _SYMLINK:
            raise FileReadError(path, "is a symlink that loops")
        if entry.kind == _DIRECTORY:
            raise FileReadError(path, "is a directory, not a file")
        raise FileReadError(path, decode_lenient(entry.data))

    def read_text(self, path: str) -> str:
        """Return the content of `path`. Raises `FileReadError` if it is not a UTF-8 text file."""
        return decode_text(self.read_file(path).data, path)

    def read_text_or_empty(self, path: str) -> str:
        """Return the content of `path`, or an empty string if it is not a UTF-8 text file."""
        real_path = self.resolve_path(path)
        entry = self.read_entry(real_path) if self.get_kind(real_path) == _FILE else None
        if entry is None or entry.kind != _FILE:
            return ""
        try:
            return decode_text(entry.data, path)
        except FileReadError:
            return ""
