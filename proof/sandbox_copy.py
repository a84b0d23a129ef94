"""A temporary copy of the files that harnesses load, without hooks, credentials or symlinks to the originals.

The copy mirrors absolute paths below one directory, so relative symlinks and imports work unchanged.
"""

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..brain.config import read_config
from ..brain.lock import read_lock
from ..brain.models.asset_kind import AssetKind
from ..core.environment import Environment
from ..core.errors import FileReadError
from ..core.filesystem.tree import EntryKind, get_basename, join_path, list_ancestors
from ..core.formats.editing import edit_settings_text
from ..core.formats.mappings import deep_merge
from ..core.formats.parsing import parse_settings
from ..harnesses.codecs.registry import get_codecs
from ..harnesses.discovery import get_instruction_patterns
from ..harnesses.profiles import is_credential_file
from ..harnesses.registry import HARNESSES, list_user_paths
from ..harnesses.repository import Repository
from .content_filter import read_filtered_content
from .programs import get_search_path

# A harness would start the servers and schedule the routines.
_EXCLUDED_ADAPTER_KINDS = (AssetKind.SERVER, AssetKind.ROUTINES)


class SandboxCopy:
    """Copies `source` into the empty `directory`, for harnesses that start in any of `start_directories`."""

    def __init__(self, source: Repository, directory: str, start_directories: list[str]) -> None:
        self.source = source
        self.directory = os.path.realpath(directory)
        self.temporary_directory = os.path.join(self.directory, "tmp")
        self._root = self.get_absolute_path("")
        if source.workspace.is_home:
            self.user_home = self._root
            self.project_directory = os.path.join(self.directory, "project")
        else:
            self.user_home = os.path.join(self.directory, "home")
            self.project_directory = self._root
        self._copied_paths: set[str] = set()

        os.makedirs(self.temporary_directory, exist_ok=True)
        os.makedirs(self.user_home, exist_ok=True)
        for start_directory in start_directories:
            os.makedirs(os.path.join(self.project_directory, start_directory), exist_ok=True)
        for path in _iter_source_paths(source, start_directories):
            self._copy_path(path)
        if source.workspace.in_git or source.workspace.is_home:
            self._initialize_git_repository()

    def get_absolute_path(self, path: str) -> str:
        """Return the absolute path in the copy that corresponds to the tree path `path` of `source`."""
        _drive, source_path = os.path.splitdrive(self.source.tree.get_absolute_path(path))
        return os.path.join(self.directory, "copy", source_path.lstrip(os.sep))

    def get_harness_directory(self, harness: str) -> str:
        """Return the absolute path of the configuration directory of `harness` in the copy."""
        if self.source.workspace.is_home:
            return self.get_absolute_path(self.source.harness_directories[harness])
        return os.path.join(self.user_home, HARNESSES[harness].user_directory)

    def open_repository(self) -> Repository:
        """Open the copy in its current state."""
        source_workspace = self.source.workspace
        state_directory = os.path.join(self.project_directory, ".git/samebrain")
        workspace = source_workspace._replace(
            environment=Environment({"HOME": self.user_home, "PATH": get_search_path(source_workspace.environment)}),
            root=self._root,
            user_home="" if source_workspace.is_home else os.path.relpath(self.user_home, self._root),
            state_directory=state_directory,
            checkout_state_directory=state_directory,
        )
        tree = workspace.open_tree()
        config = read_config(tree, workspace) or self.source.config
        return Repository(workspace, tree, config, read_lock(tree, workspace))

    def _initialize_git_repository(self) -> None:
        workspace = self.source.workspace
        variables = {"PATH": get_search_path(workspace.environment)}
        subprocess.run(["git", "init", "-q", "--template="], cwd=self.project_directory, env=variables, check=True)
        exclude_patterns = ""
        if workspace.in_git:
            exclude_path = workspace.get_tree_path(os.path.join(workspace.state_directory, "../info/exclude"))
            exclude_patterns = self.source.tree.read_text_or_empty(exclude_path)
        _write_file(os.path.join(self.project_directory, ".git/info/exclude"), exclude_patterns.encode())

    def _copy_path(self, path: str) -> None:
        tree = self.source.tree
        for ancestor in list_ancestors(path)[1:]:
            self._copy_symlink(tree.resolve_parent(ancestor))
        real_path = tree.resolve_path(path)
        if real_path in self._copied_paths or not self.source.can_read(path) or _is_excluded(real_path):
            return
        self._copied_paths.add(real_path)
        if tree.is_directory(real_path):
            for name in tree.list_directory(real_path):
                self._copy_path(join_path(path, name))
        elif tree.is_file(real_path):
            with suppress(FileReadError):
                _write_file(self.get_absolute_path(real_path), read_filtered_content(self.source, path, real_path))

    def _copy_symlink(self, path: str) -> None:
        """If `path` is a symlink, recreate it with a target in the copy, so that no write reaches the original."""
        tree = self.source.tree
        link_path = self.get_absolute_path(path)
        if tree.get_kind(path) != EntryKind.SYMLINK or os.path.lexists(link_path):
            return
        link_directory = os.path.dirname(link_path)
        os.makedirs(link_directory, exist_ok=True)
        target_path = self.get_absolute_path(tree.resolve_path(path))
        os.symlink(os.path.relpath(target_path, link_directory), link_path)


def merge_settings_file(absolute_path: str, values: dict[str, Any]) -> None:
    """Merge `values` into the settings file at `absolute_path`, which is created if it is missing."""
    try:
        text = Path(absolute_path).read_text(encoding="utf-8")
    except FileNotFoundError:
        text = ""
    settings = deep_merge(parse_settings(text, absolute_path), values)
    _write_file(absolute_path, edit_settings_text("", absolute_path, settings).encode())


def _write_file(absolute_path: str, content: bytes) -> None:
    os.makedirs(os.path.dirname(absolute_path), exist_ok=True)
    Path(absolute_path).write_bytes(content)


def _is_excluded(real_path: str) -> bool:
    return get_basename(real_path) == ".git" or is_credential_file(real_path)


def _iter_source_paths(repository: Repository, start_directories: list[str]) -> Iterator[str]:
    """Yield every file or directory that some harness may load. A path can occur more than once."""
    yield from _iter_brain_and_adapter_paths(repository)
    if not repository.workspace.is_home:
        yield from _iter_project_instruction_paths(repository, start_directories)
    for harness in HARNESSES.values():
        yield from _iter_asset_paths(repository, harness.name)
        if repository.workspace.is_home:
            yield from list_user_paths(harness, repository.harness_directories)
        for directory in start_directories:
            for loaded_file in repository.load_instructions(harness, directory):
                yield loaded_file.path


def _iter_brain_and_adapter_paths(repository: Repository) -> Iterator[str]:
    for name in repository.tree.list_directory(repository.workspace.brain):
        if name != ".git":
            yield repository.workspace.get_brain_path(name)
    for scope in repository.scopes.values():
        yield scope.instructions_path
    for record in repository.lock.list_records():
        if record.kind not in _EXCLUDED_ADAPTER_KINDS:
            yield record.path


def _iter_project_instruction_paths(repository: Repository, start_directories: list[str]) -> Iterator[str]:
    yield from repository.tree.find_files(get_instruction_patterns())
    for start_directory in start_directories:
        for directory in list_ancestors(start_directory):
            for name in repository.tree.list_directory(directory):
                if name.lower().endswith(".md") or name in (".gitignore", ".cursorrules"):
                    yield join_path(directory, name)


def _iter_asset_paths(repository: Repository, harness: str) -> Iterator[str]:
    codecs = get_codecs(harness)
    for codec in (codecs.skills, codecs.commands, codecs.agents, codecs.permissions, codecs.instruction_rules):
        if codec is not None:
            yield from repository.resolve_search_paths(harness, codec.directories)
            yield from repository.resolve_search_paths(harness, codec.files)
    if codecs.permissions is not None:
        yield from codecs.permissions.list_paths(repository)
    yield from repository.resolve_search_paths(harness, codecs.settings_files)
