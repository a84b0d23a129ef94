"""Locates Grok Build's memory for a project."""

import os
import re
from collections.abc import Iterator

from ....core.filesystem.tree import Tree, join_path
from ...capabilities import MemorySource
from ...memory_sources import get_main_work_tree
from ...repository import Repository

_PROJECT_DIGEST_LENGTH = 8
_ORIGIN_PATH = r'(?m)^\[remote "origin"\][^[]*?^\s*url\s*=\s*(?:\w+://[^/]*/|[^:\s]*:)(\S+?)(?:\.git)?/?\s*$'


def _compute_project_digest(tree: Tree, main_work_tree: str) -> str:
    """Return the digest of the origin's OWNER/NAME, or of `main_work_tree` if the project has no origin."""
    from blake3 import blake3

    git_config = tree.read_text_or_empty(tree.get_tree_path(f"{main_work_tree}/.git/config"))
    origin = re.search(_ORIGIN_PATH, git_config)
    project_id = origin[1] if origin else main_work_tree
    return blake3(os.fsencode(project_id)).hexdigest()[:_PROJECT_DIGEST_LENGTH]


def find_project_sources(repository: Repository) -> Iterator[MemorySource]:
    """Yield the MEMORY.md of each memory directory whose name ends in the project's digest."""
    tree = repository.tree
    memory_directory = join_path(repository.harness_directories["grok"], "memory")
    names = [
        name for name in tree.list_directory(memory_directory) if tree.is_file(f"{memory_directory}/{name}/MEMORY.md")
    ]
    if not names:
        return
    digest = _compute_project_digest(tree, get_main_work_tree(repository.workspace))
    for name in names:
        if name.endswith(f"-{digest}"):
            yield MemorySource(f"{memory_directory}/{name}/MEMORY.md", "grok")
