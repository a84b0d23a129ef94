"""Finds the recorded content of an adapter, which is the base for deciding which side has changed.

The local state is the base for as long as git has not replaced the files since it was written. After git has, and in a
fresh clone, the base can also be the last commit in which the adapter matched the brain.
"""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from ..brain.adapter_record import AdapterRecord
from ..brain.config import read_config
from ..brain.local_state import LocalState, StateEntry, read_local_state
from ..brain.lock import read_lock
from ..brain.recorded_state import AdapterContent
from ..core import git
from ..core.errors import UsageError
from ..core.filesystem.index_tree import IndexTree
from ..core.filesystem.tree import is_within
from ..core.hashing import compute_digest
from ..harnesses.repository import Repository

MAX_SEARCHED_COMMITS = 50
_COMMIT_ACTIONS = (b"commit:", b"commit (amend):", b"commit (initial):")

# Returns, for the repository of one commit, a function from an adapter id to its content if it is in sync there.
AgreedContentReader = Callable[[Repository], Callable[[str], AdapterContent | None]]


class _ReflogEntry(NamedTuple):
    old_commit: bytes
    new_commit: bytes
    is_commit: bool

    @property
    def is_move(self) -> bool:
        """Whether git replaced files, as a checkout, reset or merge does."""
        return not self.is_commit and self.old_commit != self.new_commit


class BaseFinder:
    def __init__(
        self, repository: Repository, read_agreed_contents: AgreedContentReader, local_state: LocalState | None = None
    ) -> None:
        """`local_state` replaces the stored state, for a tree whose plan has not been applied yet."""
        self._repository = repository
        self._read_agreed_contents = read_agreed_contents
        self._local_state = local_state
        self._moved_paths_by_position: dict[str | None, set[str] | None] = {}
        self._commit_repositories: dict[str, Repository | None] = {}
        self._agreed_content_readers: dict[str, Callable[[str], AdapterContent | None]] = {}

    @property
    def local_state(self) -> LocalState:
        if self._local_state is None:
            self._local_state = read_local_state(self._repository.tree, self._repository.workspace)
        return self._local_state

    @cached_property
    def reflog_position(self) -> str | None:
        """Identifies the last entry in the reflog of HEAD."""
        return compute_digest(self._reflog[-1]) if self._reflog else None

    def find_base(
        self, record: AdapterRecord, desired: AdapterContent | None, observed: AdapterContent
    ) -> AdapterContent | None:
        """Return the content that the adapter of `record` last agreed on with the brain, if that is known."""
        if content := self._repository.lock.format_1_contents.get(record.id):
            return content
        local_entry = self.local_state.get(record.id)
        candidates = [local_entry.content] if local_entry else []
        if not self._is_tracked(record):
            return local_entry.content if local_entry else None
        was_moved = local_entry is not None and self._was_moved_by_git(record, local_entry)
        if local_entry is None or was_moved or self._may_have_been_restored(record):
            if committed_content := self._search_history(record.id):
                candidates.insert(0, committed_content)
            elif was_moved or (local_entry and self._was_reset_to_head(record, local_entry, observed)):
                return None  # the local state describes other files than these
        # Both candidates were agreed once. The common ancestor is the one that needs fewer edits to explain both sides.
        return min(
            candidates,
            key=lambda base: base.count_differences(observed) + base.count_differences(desired),
            default=None,
        )

    def _is_tracked(self, record: AdapterRecord) -> bool:
        workspace = self._repository.workspace
        return workspace.in_git and is_within(workspace.brain, "") and not record.is_git_ignored

    def _was_moved_by_git(self, record: AdapterRecord, local_entry: StateEntry) -> bool:
        """Return whether a checkout, reset or merge has changed the adapter or its sources since `local_entry`."""
        position = local_entry.reflog_position
        if position not in self._moved_paths_by_position:
            self._moved_paths_by_position[position] = self._list_moved_paths(position)
        moved_paths = self._moved_paths_by_position[position]
        own_paths = (record.path, *record.sources)
        return moved_paths is None or any(is_within(path, own_path) for path in moved_paths for own_path in own_paths)

    def _list_moved_paths(self, position: str | None) -> set[str] | None:
        """Return what the moves of HEAD after the reflog entry `position` changed, or None if that is unknown."""
        entries = self._list_reflog_entries_after(position)
        if entries is None:
            return None
        moves = {entry.new_commit + b" " + entry.old_commit + b"\n" for entry in entries if entry.is_move}
        if not moves:
            return set()
        arguments = ("diff-tree", "--stdin", "-r", "-z", "--name-only", "--no-commit-id", "--no-renames")
        with suppress(UsageError):
            output = self._repository.tree.query_git(*arguments, stdin=b"".join(sorted(moves)))
            return set(git.split_paths(output))
        return None

    def _list_reflog_entries_after(self, position: str | None) -> list[_ReflogEntry] | None:
        """Return None if the entry `position` has expired. A `position` of None is the start of the reflog."""
        entries = []
        for line in reversed(self._reflog):
            if compute_digest(line) == position:
                return entries
            old_commit, new_commit, _ = line.split(b" ", 2)
            _, _, message = line.partition(b"\t")
            entries.append(_ReflogEntry(old_commit, new_commit, message.startswith(_COMMIT_ACTIONS)))
        return entries if position is None else None

    def _was_reset_to_head(self, record: AdapterRecord, local_entry: StateEntry, observed: AdapterContent) -> bool:
        """Return whether an adapter that is as in HEAD was put back to that commit, which predates `local_entry`."""
        head_repository = self._open_commit(self._head) if self._head else None
        if self._repository.is_staged or head_repository is None or not head_repository.lock.get_record(record.id):
            return False
        if any(entry.is_commit for entry in self._list_reflog_entries_after(local_entry.reflog_position) or []):
            return False
        has_modified_source = any(is_within(path, source) for path in self._modified_paths for source in record.sources)
        return not has_modified_source or not observed.matches(local_entry.content)

    def _may_have_been_restored(self, record: AdapterRecord) -> bool:
        """`git restore` and `git stash` do not move HEAD, but they leave the adapter as it is in HEAD."""
        return self._repository.is_staged or not any(is_within(path, record.path) for path in self._modified_paths)

    @cached_property
    def _reflog(self) -> list[bytes]:
        workspace = self._repository.workspace
        if not workspace.in_git:
            return []
        git_directory, _ = git.get_git_directories(workspace.root)
        data = self._repository.tree.read_untracked(os.path.join(git_directory, "logs", "HEAD")) or b""
        return [line for line in data.splitlines() if line.count(b" ") >= 2]

    @cached_property
    def _head(self) -> str:
        return self._repository.tree.query_git("rev-parse", "--verify", "--quiet", "HEAD").decode().strip()

    @cached_property
    def _modified_paths(self) -> list[str]:
        if not self._head:
            return []
        arguments = ("--no-optional-locks", "diff", "--no-renames", "--name-only", "-z", "HEAD", "--")
        return git.split_paths(self._repository.tree.query_git(*arguments))

    @cached_property
    def _older_commits(self) -> list[str]:
        """The latest commits that changed the brain or an adapter."""
        repository = self._repository
        paths = {repository.workspace.brain}
        for record in repository.lock.list_records():
            if record.has_recorded_content and not record.is_git_ignored:
                paths.update(path for path in (record.path, *record.sources) if is_within(path, ""))
        request = "\n".join([self._head, "--", *sorted(path for path in paths if "\n" not in path), ""])
        arguments = ("--literal-pathspecs", "rev-list", f"--max-count={MAX_SEARCHED_COMMITS}", "--stdin")
        return repository.tree.query_git(*arguments, stdin=os.fsencode(request)).decode().split()

    def _search_history(self, adapter_id: str) -> AdapterContent | None:
        if not self._head or self._open_commit(self._head) is None:
            return None
        if content := self._read_agreed_content(self._head, adapter_id):
            return content
        for commit in self._older_commits:
            repository = self._open_commit(commit)
            if repository and repository.lock.get_record(adapter_id) is None:
                break
            if content := self._read_agreed_content(commit, adapter_id):
                break
        return content

    def _read_agreed_content(self, commit: str, adapter_id: str) -> AdapterContent | None:
        repository = self._open_commit(commit)
        if repository is None or repository.lock.get_record(adapter_id) is None:
            return None
        format_1_contents: Mapping[str, AdapterContent] = repository.lock.format_1_contents
        if adapter_id in format_1_contents:
            return format_1_contents[adapter_id]
        with suppress(UsageError):
            if commit not in self._agreed_content_readers:
                self._agreed_content_readers[commit] = self._read_agreed_contents(repository)
            return self._agreed_content_readers[commit](adapter_id)
        return None

    def _open_commit(self, commit: str) -> Repository | None:
        """Return the repository as of `commit`, or None if it had no usable brain then."""
        if commit not in self._commit_repositories:
            workspace = self._repository.workspace
            self._commit_repositories[commit] = None
            with suppress(UsageError):
                tree = IndexTree(workspace.root, commit, workspace.environment)
                if config := read_config(tree, workspace):
                    lock = read_lock(tree, workspace)
                    self._commit_repositories[commit] = Repository(workspace, tree, config, lock, is_staged=True)
        return self._commit_repositories[commit]
