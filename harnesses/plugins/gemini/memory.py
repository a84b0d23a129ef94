"""Locates Gemini CLI's private memory for a project."""

import re
from collections.abc import Iterator

from ....core.filesystem.tree import is_within, join_path
from ....core.formats.parsing import read_setting
from ...capabilities import MemorySource
from ...memory_sources import find_note_sources
from ...repository import Repository


def find_project_sources(repository: Repository) -> Iterator[MemorySource]:
    """Yield the notes for each directory of the project that Gemini CLI was started in."""
    tree = repository.tree
    harness_directory = repository.harness_directories["gemini"]
    project_ids = read_setting(tree, join_path(harness_directory, "projects.json"), "projects")
    if not isinstance(project_ids, dict):
        return
    for start_directory, project_id in project_ids.items():
        if not isinstance(project_id, str) or not re.fullmatch(r"[\w-]+", project_id):
            continue
        directory = f"{harness_directory}/tmp/{project_id}/memory"
        is_in_project = is_within(tree.get_tree_path(start_directory), "")
        if is_in_project and not is_within(directory, repository.workspace.brain):
            yield from find_note_sources(repository, "gemini", directory)
