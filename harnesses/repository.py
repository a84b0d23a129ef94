"""A tree with its brain opened."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ..brain.config import Config, get_config_path, read_config
from ..brain.errors import BrainNotFoundError
from ..brain.lock import Lock, read_lock
from ..brain.workspace import Workspace
from ..core.filesystem.tree import Tree, is_within, join_path, list_ancestors
from .registry import HARNESSES, find_harness_directories, get_harnesses, load_instructions
from .spec import HarnessDirectories, HarnessSpec, LoadedFile, Scope, get_scope


class SearchPaths(NamedTuple):
    """Paths in a project, and paths in the harness's directory or from `~/`. A new asset goes to the first."""

    project: tuple[str, ...] = ()
    user: tuple[str, ...] = ()


@dataclass(frozen=True)
class Repository:
    """Everything that a check, a report or a plan reads."""

    workspace: Workspace
    tree: Tree
    config: Config
    lock: Lock
    is_staged: bool = False  # `tree` is git's index
    _loaded_files: dict[tuple[str, str], list[LoadedFile]] = field(default_factory=dict, init=False, compare=False)

    @cached_property
    def harness_directories(self) -> HarnessDirectories:
        return find_harness_directories(self.workspace)

    @cached_property
    def harnesses(self) -> list[HarnessSpec]:
        """The harnesses that `config` enables."""
        return get_harnesses(self.config.harnesses, self.format_path(get_config_path(self.workspace)))

    @cached_property
    def scopes(self) -> dict[str, Scope]:
        """The root and the packages whose instruction file exists, by directory."""
        scopes = {}
        for directory in ("", *self.lock.packages):
            scope = get_scope(self.workspace, directory, self.lock.instructions_path)
            if scope.instructions_path and self.tree.is_file(scope.instructions_path):
                scopes[directory] = scope
        return scopes

    def list_instruction_paths(self, directory: str) -> tuple[str, ...]:
        """Return the shared instruction files that apply in `directory`, from the root down."""
        ancestors = list_ancestors(directory)
        return tuple(self.scopes[ancestor].instructions_path for ancestor in ancestors if ancestor in self.scopes)

    def list_delivered_paths(self, directory: str, harness: str) -> tuple[str, ...]:
        """Return the brain's instruction files that `harness` should receive in `directory`."""
        scope = self.scopes.get(directory)
        only_files = scope.list_only_files(self.tree, self.workspace, harness) if scope else ()
        return (*self.list_instruction_paths(directory), *only_files)

    def is_removed(self, harness: str) -> bool:
        """Return whether the user has taken `harness` out of brain.toml, so that its files must not enable it again."""
        return harness in HARNESSES and harness in self.lock.harnesses and harness not in self.config.harnesses

    def is_private_scope(self, scope: Scope) -> bool:
        """Return whether git ignores the instruction file of `scope`, and so must ignore its adapters."""
        if scope.directory:
            return scope.directory in self.lock.private_paths
        path = scope.instructions_path
        return path in self.lock.ignored_paths or is_within(path, self.workspace.private_directory)

    def load_instructions(self, harness: HarnessSpec, directory: str) -> list[LoadedFile]:
        """Return the files that `harness` loads when it starts in `directory`."""
        cache_key = (harness.name, directory)
        if cache_key not in self._loaded_files:
            self._loaded_files[cache_key] = load_instructions(
                harness, self.tree, self.workspace, self.harness_directories, directory
            )
        return self._loaded_files[cache_key]

    def resolve_search_paths(self, harness: str, search_paths: SearchPaths) -> list[str]:
        """Return the tree paths that `search_paths` names for `harness` in this workspace."""
        if not self.workspace.is_home:
            return [path for path in search_paths.project if self.can_read(path)]
        paths = []
        for name in search_paths.user:
            if name.startswith("~/"):
                paths.append(join_path(self.workspace.user_home, name.removeprefix("~/")))
            else:
                paths.append(join_path(self.harness_directories[harness], name))
        return paths

    def can_read(self, path: str) -> bool:
        """Return whether `path`, with symlinks resolved, is in a location that may be imported."""
        return self.workspace.can_import(self.tree.resolve_path(path))

    def resolve_directory(self, directory: str) -> str:
        """Resolve `directory`, which two harnesses may share through a symlink.

        Under `--home`, a symlink that leaves the harnesses' directories is kept: it identifies a dotfile manager.
        """
        real_path = self.tree.resolve_path(directory)
        if not self.workspace.is_home or "/.agents/" in f"/{real_path}/":
            return real_path
        if any(is_within(real_path, path) for name, path in self.harness_directories.items() if name):
            return real_path
        return directory

    def get_asset_paths(self, name: str) -> tuple[str, str]:
        """Return the shared and the private path of the brain entry `name`."""
        return join_path(self.workspace.brain, name), join_path(self.workspace.private_directory, name)

    @cached_property
    def foreign_ignored_paths(self) -> set[str]:
        """The adapters that git ignores, and that were written in another clone but not in this one."""
        return set(self.lock.ignored_paths) - {record.path for record in self.lock.list_records()}

    @cached_property
    def _git_ignored_adapter_paths(self) -> set[str]:
        """Git ignores a new private adapter only after the plan that creates it is applied."""
        if not self.workspace.in_git:
            return set()
        return {record.path for record in self.lock.assets.values() if record.is_git_ignored}

    def is_private(self, path: str) -> bool:
        """Return whether the content of `path` must stay out of commits."""
        if is_within(path, self.workspace.private_directory) or path in self._git_ignored_adapter_paths:
            return True
        return bool(self.tree.find_ignored([path]))

    def format_path(self, path: str) -> str:
        return self.workspace.format_path(path)


def open_repository(workspace: Workspace) -> Repository:
    """Open the working tree of `workspace`. Raises `BrainNotFoundError` if it has no brain."""
    tree = workspace.open_tree()
    config = read_config(tree, workspace)
    if config is None:
        raise BrainNotFoundError(workspace)
    return Repository(workspace, tree, config, read_lock(tree, workspace))
