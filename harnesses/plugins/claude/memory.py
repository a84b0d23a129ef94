"""Locates Claude Code's auto memory for a project."""

import re
from collections.abc import Iterator

from ....core.filesystem.tree import is_within, join_path
from ....core.formats.parsing import read_setting
from ...capabilities import MemorySource
from ...memory_sources import find_note_sources, get_main_work_tree
from ...repository import Repository

MAX_SLUG_LENGTH = 200
_MAX_UTF16_CODE_UNIT = 0xFFFF


def _compute_project_slug(path: str) -> str:
    """Replace each UTF-16 code unit of `path` that is not alphanumeric with a hyphen, as JavaScript does."""
    return re.sub(r"[^A-Za-z0-9]", lambda match: "--" if ord(match[0]) > _MAX_UTF16_CODE_UNIT else "-", path)


def _list_memory_directories(repository: Repository) -> list[str]:
    tree = repository.tree
    harness_directory = repository.harness_directories["claude"]
    projects_directory = join_path(harness_directory, "projects")
    slug = _compute_project_slug(get_main_work_tree(repository.workspace))
    if len(slug) <= MAX_SLUG_LENGTH:
        names = [slug]
    else:
        # Claude Code truncates a longer slug and appends a hash.
        prefix = slug[:MAX_SLUG_LENGTH] + "-"
        names = [name for name in tree.list_directory(projects_directory) if name.startswith(prefix)]
    directories = [f"{projects_directory}/{name}/memory" for name in names]
    # The project's committed settings are not consulted: a clone must not choose what is read outside it.
    configured_path = read_setting(tree, join_path(harness_directory, "settings.json"), "autoMemoryDirectory")
    if isinstance(configured_path, str) and configured_path.startswith(("/", "~/")):
        directories.append(tree.get_tree_path(repository.workspace.environment.expand_user(configured_path)))
    return directories


def find_project_sources(repository: Repository) -> Iterator[MemorySource]:
    """Yield the notes that Claude Code keeps for the project, unless they are stored in the brain."""
    for directory in _list_memory_directories(repository):
        if not is_within(directory, repository.workspace.brain):
            yield from find_note_sources(repository, "claude", directory)
