"""Chooses the directories that the watcher subscribes to."""

import os
from typing import NamedTuple

from ..brain.workspace import Workspace
from ..core import git
from ..core.filesystem.tree import EntryKind, get_parent, join_path, list_ancestors
from ..core.filesystem.working_tree import DEPENDENCY_DIRECTORIES, RecordingTree


class WatchTarget(NamedTuple):
    directory: str
    is_recursive: bool


def list_project_targets(workspace: Workspace) -> set[WatchTarget]:
    """Return the fewest targets that cover the whole project and none of its ignored directories."""
    tree = workspace.open_tree()
    ignored_directories = _list_ignored_directories(tree)
    # A directory that contains an ignored one cannot be watched recursively.
    split_directories = {""}
    for ignored_directory in ignored_directories:
        for ancestor in list_ancestors(get_parent(ignored_directory)):
            if ignored_directories.isdisjoint(list_ancestors(ancestor)):
                split_directories.add(ancestor)
    targets = {WatchTarget(directory, is_recursive=False) for directory in split_directories}
    for directory in split_directories:
        for name in tree.list_children(directory):
            path = join_path(directory, name)
            is_excluded = path in ignored_directories or path in split_directories
            if not is_excluded and tree.get_kind(path) == EntryKind.DIRECTORY:
                targets.add(WatchTarget(path, is_recursive=True))
    return targets


def list_read_targets(tree: RecordingTree, project_targets: set[WatchTarget]) -> set[WatchTarget]:
    """Return a target for each directory that `tree` has read and that no recursive project target covers."""
    recursive_directories = {target.directory for target in project_targets if target.is_recursive}
    targets = set()
    for directory in {*tree.listings, *map(get_parent, tree.kinds)}:
        is_directory = tree.kinds.get(directory, EntryKind.DIRECTORY) == EntryKind.DIRECTORY
        if is_directory and recursive_directories.isdisjoint(list_ancestors(directory)):
            targets.add(WatchTarget(directory, is_recursive=False))
    return targets


def _list_ignored_directories(tree: RecordingTree) -> set[str]:
    if tree.in_git:
        listing = tree.query_git("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        return {".git", *(path.removesuffix("/") for path in git.split_paths(listing) if path.endswith("/"))}
    directories = set()
    for directory, names, _ in os.walk(tree.root):
        for name in DEPENDENCY_DIRECTORIES.intersection(names):
            directories.add(tree.get_tree_path(os.path.join(directory, name)))
            names.remove(name)
    return directories
