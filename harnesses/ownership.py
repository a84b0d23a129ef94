"""Decides whether a file may be written, or belongs to another program, repository or audience."""

import re
from collections.abc import Iterable

from ..core import git
from ..core.filesystem.tree import EntryKind, get_basename, get_parent, is_within, list_ancestors
from .repository import Repository

_HUMAN_DOCUMENT = re.compile(r"readme|contributing|changelog|development|hacking", re.IGNORECASE)


def is_written_for_people(path: str) -> bool:
    return bool(_HUMAN_DOCUMENT.match(get_basename(path)))


def can_write(repository: Repository, path: str) -> bool:
    """Return whether `path` is in this repository, and each of its existing ancestors is a directory."""
    tree = repository.tree
    real_path = tree.resolve_parent(path)
    ancestor_kinds = (tree.get_kind(directory) for directory in list_ancestors(get_parent(real_path)))
    if any(kind not in (None, EntryKind.DIRECTORY) for kind in ancestor_kinds):
        return False
    workspace = repository.workspace
    return workspace.is_home or (workspace.can_import(real_path) and tree.is_in_repository(real_path))


def is_managed_externally(repository: Repository, path: str, own_directories: Iterable[str] = ()) -> bool:
    """Return whether a dotfile manager owns the user-level file `path`.

    That is so if it is a symlink that leaves `own_directories`, or is below a symlink into another git work tree.
    """
    tree = repository.tree
    if not repository.workspace.is_home:
        return False
    real_path = tree.resolve_path(path)
    if real_path == path or is_within(real_path, repository.workspace.brain):
        return False
    if tree.is_symlink(path):
        is_own_target = any(is_within(real_path, tree.resolve_path(directory)) for directory in own_directories)
        if not is_own_target:
            return True
    if tree.resolve_parent(path) == path:
        return False
    target_directory = tree.get_absolute_path(get_parent(real_path))
    return git.find_work_tree(target_directory) not in (None, tree.root)
