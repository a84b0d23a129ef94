"""The tree that git's index or a commit describes."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from .. import git
from ..environment import Environment
from .tree import MAX_FILE_BYTES, Entry, EntryKind, FilePatterns, IgnoreRule, get_parent
from .working_tree import RecordingTree

_SYMLINK_MODE = "120000"
_SUBMODULE_MODE = "160000"
_KINDS_BY_MODE = {_SYMLINK_MODE: EntryKind.SYMLINK, _SUBMODULE_MODE: EntryKind.DIRECTORY}


class _GitObject(NamedTuple):
    mode: str
    object_id: str


class IndexTree(RecordingTree):
    """The staged files of the repository at `root` or, if `commit` is given, the files of that commit."""

    def __init__(self, root: str, commit: str | None = None, environment: Environment | None = None) -> None:
        super().__init__(root, in_git=True, environment=environment)
        # Rows are parsed on demand, since a check reads few of them. All rows have the path in the same column.
        self._rows = self._list_index_rows() if commit is None else self._list_commit_rows(commit)
        path_column = self._rows[0].index("\t") + 1 if self._rows else 0
        self._paths = [row[path_column:] for row in self._rows]
        if not all(map(str.isascii, self._paths)):
            # Git sorts by bytes, and undecodable bytes sort differently as text.
            self._paths.sort()
            self._rows.sort(key=lambda row: row[path_column:])
        self._blobs: dict[str, bytes] = {}

    def _list_index_rows(self) -> list[str]:
        """Return a row `MODE OBJECT STAGE<tab>PATH` for each entry of the index."""
        return git.split_paths(self._run_git("ls-files", "-z", "--stage"))

    def _list_commit_rows(self, commit: str) -> list[str]:
        """Return the entries of `commit` in the format of `_list_index_rows`."""
        rows = []
        for line in git.split_paths(self._run_git("ls-tree", "-r", "-z", commit)):
            attributes, _, path = line.partition("\t")
            mode, _object_type, object_id = attributes.split()
            rows.append(f"{mode} {object_id} 0\t{path}")
        return rows

    def _find_object(self, path: str) -> _GitObject | None:
        index = bisect_left(self._paths, path)
        if index == len(self._paths) or self._paths[index] != path:
            return None
        mode, object_id, _ = self._rows[index].split(" ", 2)
        return _GitObject(mode, object_id)

    def _get_descendant_range(self, directory: str) -> range:
        """Return the indexes of the paths below `directory`."""
        if not directory:
            return range(len(self._paths))
        # "0" is the character that sorts directly after "/".
        return range(bisect_left(self._paths, directory + "/"), bisect_left(self._paths, directory + "0"))

    def get_kind(self, path: str) -> EntryKind | None:
        if path not in self.kinds:
            if git_object := self._find_object(path):
                self.kinds[path] = _KINDS_BY_MODE.get(git_object.mode, EntryKind.FILE)
            elif not path or self._get_descendant_range(path):
                self.kinds[path] = EntryKind.DIRECTORY
            else:
                self.kinds[path] = None
        return self.kinds[path]

    def prefetch_entries(self, paths: Iterable[str]) -> None:
        """Read the blobs of `paths` with a single git process."""
        git_objects = filter(None, map(self._find_object, paths))
        blob_ids = {git_object.object_id for git_object in git_objects if git_object.mode != _SUBMODULE_MODE}
        missing_ids = list(blob_ids - self._blobs.keys())
        if not missing_ids:
            return
        output = self._run_git("cat-file", "--batch", stdin=("\n".join(missing_ids) + "\n").encode())
        offset = 0
        for object_id in missing_ids:
            # A record is `OBJECT TYPE SIZE<LF>CONTENT<LF>` or `OBJECT missing<LF>`.
            content_start = output.index(b"\n", offset) + 1
            size = output[offset:content_start].split()[-1]
            offset = content_start + int(size) + 1 if size.isdigit() else content_start
            self._blobs[object_id] = output[content_start : offset - 1]

    def read_entry(self, path: str) -> Entry | None:
        if path not in self.entries:
            self.entries[path] = self._load_entry(path)
        return self.entries[path]

    def _load_entry(self, path: str) -> Entry | None:
        kind = self.get_kind(path)
        if kind is None:
            return None
        git_object = self._find_object(path)
        if git_object is None or git_object.mode == _SUBMODULE_MODE:
            return Entry(kind)
        if git_object.object_id not in self._blobs:
            self.prefetch_entries([path, *self._list_prefetch_candidates(get_parent(path))])
        data = self._blobs[git_object.object_id]
        if len(data) > MAX_FILE_BYTES:
            return Entry(EntryKind.UNREADABLE, b"is larger than the limit")
        if git_object.mode == _SYMLINK_MODE:
            return Entry(kind, data)
        return Entry(kind, data, int(git_object.mode, 8) & 0o777)

    def _list_prefetch_candidates(self, directory: str) -> list[str]:
        """Return the Markdown files and symlinks of a hidden configuration directory, which are read together."""
        if not directory.startswith("."):
            return []
        top_directory, _, _ = directory.partition("/")
        return [
            self._paths[index]
            for index in self._get_descendant_range(top_directory)
            if self._paths[index].endswith(".md") or self._rows[index].startswith(_SYMLINK_MODE)
        ]

    def _list_names(self, directory: str) -> list[str]:
        prefix_length = len(directory) + 1 if directory else 0
        indexes = self._get_descendant_range(directory)
        return sorted({self._paths[index][prefix_length:].partition("/")[0] for index in indexes})

    def list_children(self, directory: str) -> list[str]:
        if directory not in self.listings:
            self.listings[directory] = self._list_names(directory)
        return self.listings[directory]

    def start_listing(self, patterns: FilePatterns) -> None:
        """List the files now, so that one git process reads them all before they are needed one by one."""
        self.find_files(patterns)

    def find_files(self, patterns: FilePatterns) -> list[str]:
        if patterns not in self.found_files:
            # Testing the last character first is several times faster on a large index.
            last_characters = "".join(suffix[-1] + suffix[-1].upper() for suffix in (*patterns.suffixes, ".md"))
            candidates = (path for path in self._paths if path[-1] in last_characters)
            self.found_files[patterns] = sorted(filter(patterns.matches, candidates))
            self.prefetch_entries(self.found_files[patterns])
        return self.found_files[patterns]

    def find_ignored(self, paths: Iterable[str]) -> dict[str, IgnoreRule]:
        return {}
