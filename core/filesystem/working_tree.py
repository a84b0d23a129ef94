"""The tree on disk. Reads are memoized, so one run sees one state and a later run can detect changes."""

import os
import stat
import subprocess
from collections.abc import Iterable, Iterator

from .. import git
from ..environment import Environment
from .tree import MAX_FILE_BYTES, Entry, EntryKind, FilePatterns, IgnoreRule, Tree, join_path

DEPENDENCY_DIRECTORIES = frozenset({".git", "node_modules", ".venv", "venv", "__pycache__", ".tox", "site-packages"})

# Enum member lookup is slow on Python 3.11, and these are used once for each directory entry.
_FILE = EntryKind.FILE
_SYMLINK = EntryKind.SYMLINK
_DIRECTORY = EntryKind.DIRECTORY


def read_disk_entry(absolute_path: str) -> Entry | None:
    """Return the entry at `absolute_path` without following a symlink, or None if there is none."""
    try:
        status = os.lstat(absolute_path)
        mode = stat.S_IMODE(status.st_mode)
        if stat.S_ISLNK(status.st_mode):
            return Entry(_SYMLINK, os.fsencode(os.readlink(absolute_path)))
        if stat.S_ISDIR(status.st_mode):
            return Entry(_DIRECTORY, mode=mode)
        if not stat.S_ISREG(status.st_mode):
            return Entry(EntryKind.UNREADABLE, b"is not a regular file")
        if status.st_size > MAX_FILE_BYTES:
            return Entry(EntryKind.UNREADABLE, f"is larger than the {MAX_FILE_BYTES >> 20} MiB limit".encode())
        with open(absolute_path, "rb", buffering=0) as file:
            return Entry(_FILE, file.read(), mode)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return Entry(EntryKind.UNREADABLE, f"cannot be read: {error.strerror}".encode())


def _read_entry_kinds(absolute_directory: str) -> dict[str, EntryKind] | None:
    """Map each name in `absolute_directory` to its kind. Return None if permission to list it is denied."""
    kinds = {}
    try:
        with os.scandir(absolute_directory) as children:
            for child in children:
                if child.is_symlink():
                    kinds[child.name] = _SYMLINK
                elif child.is_dir():
                    kinds[child.name] = _DIRECTORY
                else:
                    kinds[child.name] = _FILE
    except PermissionError:
        return None
    except (OSError, ValueError):
        return {}
    return kinds


def _build_listing_arguments(patterns: FilePatterns) -> list[str]:
    arguments = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    # A negated pattern lists ignored files without entering ignored directories.
    arguments += [f"--exclude=!{name}" for name in patterns.unignored_names]
    arguments.append("--")
    arguments += [f":(icase)*{suffix}" for suffix in patterns.suffixes]
    arguments += [f"*{directory}*" for directory in patterns.directories]
    return arguments


class RecordingTree(Tree):
    """A tree that records each read and its result. The check cache replays the reads and compares the results."""

    def __init__(self, root: str, in_git: bool, environment: Environment | None = None) -> None:
        super().__init__(root, in_git)
        self.environment = environment  # for git; None inherits the environment of this process
        self.kinds: dict[str, EntryKind | None] = {}
        self.entries: dict[str, Entry | None] = {}
        self.listings: dict[str, list[str]] = {}
        self.git_outputs: dict[tuple[bytes, tuple[str, ...]], bytes] = {}  # by stdin and arguments
        self.untracked_reads: dict[str, bytes | None] = {}
        self.found_files: dict[FilePatterns, list[str]] = {}
        self._ignore_rules: dict[str, IgnoreRule | None] = {}

    def clear_reads(self) -> None:
        """Discard the recorded reads, except `found_files`."""
        self.kinds = {}
        self.entries = {}
        self.listings = {}
        self.git_outputs = {}
        self.untracked_reads = {}

    def query_git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        key = (stdin, arguments)
        if key not in self.git_outputs:
            self.git_outputs[key] = self._run_git(*arguments, stdin=stdin) if self.in_git else b""
        return self.git_outputs[key]

    def _run_git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return git.run_command(self.root, *arguments, stdin=stdin, environment=self.environment)

    def start_listing(self, patterns: FilePatterns) -> None:
        """Hint that `find_files` is about to be called with `patterns`."""

    def prefetch_entries(self, paths: Iterable[str]) -> None:
        """Hint that the entries at `paths` are about to be read."""

    def read_untracked(self, absolute_path: str) -> bytes | None:
        if absolute_path not in self.untracked_reads:
            self.untracked_reads[absolute_path] = super().read_untracked(absolute_path)
        return self.untracked_reads[absolute_path]

    def read_committed(self, path: str) -> bytes:
        if path.startswith("../") or "\n" in path:
            return b""
        output = self.query_git("cat-file", "--batch", stdin=b"HEAD:" + os.fsencode(path) + b"\n")
        _header, _, content = output.partition(b"\n")
        return content.removesuffix(b"\n")

    def find_ignored(self, paths: Iterable[str]) -> dict[str, IgnoreRule]:
        if not self.in_git:
            return {}
        real_paths = {path: self.resolve_parent(path) for path in paths}
        unchecked_paths = sorted({path for path in real_paths.values() if path not in self._ignore_rules})
        if unchecked_paths:
            rules = self._query_ignore_rules(filter(self.is_in_repository, unchecked_paths))
            for path in unchecked_paths:
                self._ignore_rules[path] = rules.get(path)
        return {path: rule for path, real_path in real_paths.items() if (rule := self._ignore_rules[real_path])}

    def _query_ignore_rules(self, real_paths: Iterable[str]) -> dict[str, IgnoreRule]:
        # Without --no-index, git scans the whole index for each path. Tracked files are removed afterwards instead.
        stdin = b"".join(b"./" + os.fsencode(path) + b"\0" for path in real_paths)
        output = self.query_git("check-ignore", "-z", "--verbose", "--no-index", "--stdin", stdin=stdin)
        fields = git.split_paths(output)
        rules = {}
        for start in range(0, len(fields), 4):
            ignore_file, line_number, pattern, path = fields[start : start + 4]
            if not pattern.startswith("!"):
                rules[path.removeprefix("./")] = IgnoreRule(ignore_file, int(line_number), pattern)
        if rules:
            output = self.query_git("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
            for tracked_path in git.split_paths(output):
                rules.pop(tracked_path, None)
        return rules


class WorkingTree(RecordingTree):
    """The files on disk below `root`. `found_files` seeds the results of `find_files`."""

    def __init__(
        self,
        root: str,
        in_git: bool = False,
        found_files: dict[FilePatterns, list[str]] | None = None,
        environment: Environment | None = None,
    ) -> None:
        super().__init__(root, in_git, environment)
        self.found_files = dict(found_files or {})
        self._root_prefix = os.path.join(root, "")
        self._directory_scans: dict[str, dict[str, EntryKind] | None] = {}
        self._listing_processes: dict[FilePatterns, subprocess.Popen[bytes]] = {}

    def start_listing(self, patterns: FilePatterns) -> None:
        """Start git's walk of the working tree in the background."""
        if self.in_git and patterns not in self.found_files and patterns not in self._listing_processes:
            arguments = _build_listing_arguments(patterns)
            self._listing_processes[patterns] = git.start_command(self.root, *arguments, environment=self.environment)

    def find_files(self, patterns: FilePatterns) -> list[str]:
        if patterns not in self.found_files:
            self.start_listing(patterns)
            process = self._listing_processes.pop(patterns, None)
            paths = git.split_paths(git.finish_command(process)) if process else self._walk_project_files("")
            self.found_files[patterns] = sorted(set(filter(patterns.matches, paths)))
        return self.found_files[patterns]

    def _walk_project_files(self, directory: str) -> Iterator[str]:
        """Yield the files below `directory`, except those of dependencies and nested repositories."""
        kinds = self._scan_directory(directory) or {}
        if directory and ".git" in kinds:
            return
        for name, kind in kinds.items():
            if kind != _DIRECTORY:
                yield join_path(directory, name)
            elif name not in DEPENDENCY_DIRECTORIES:
                yield from self._walk_project_files(join_path(directory, name))

    def _scan_directory(self, directory: str) -> dict[str, EntryKind] | None:
        """One scan replaces many `lstat` calls, and is case-sensitive on every file system."""
        if directory not in self._directory_scans:
            self._directory_scans[directory] = _read_entry_kinds(self._root_prefix + directory)
        return self._directory_scans[directory]

    def get_kind(self, path: str) -> EntryKind | None:
        if path not in self.kinds:
            directory, _, name = path.rpartition("/")
            if name in ("", ".."):
                self.kinds[path] = _DIRECTORY
            elif (sibling_kinds := self._scan_directory(directory)) is not None:
                self.kinds[path] = sibling_kinds.get(name)
            else:
                entry = read_disk_entry(self._root_prefix + path)
                self.kinds[path] = entry.kind if entry else None
        return self.kinds[path]

    def read_entry(self, path: str) -> Entry | None:
        if path not in self.entries:
            self.entries[path] = read_disk_entry(self._root_prefix + path) if self.get_kind(path) else None
        return self.entries[path]

    def list_children(self, directory: str) -> list[str]:
        if directory not in self.listings:
            self.listings[directory] = sorted(self._scan_directory(directory) or ())
        return self.listings[directory]
