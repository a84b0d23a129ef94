"""Makes git ignore the new files that hold private text. The project's own .gitignore stays as it is."""

import os
import re

from ..core.filesystem.tree import is_within
from ..importers.builder import PlanBuilder


def format_ignore_pattern(path: str) -> str:
    """Return the gitignore pattern that matches exactly `path`."""
    return "/" + re.sub(r"([*?\[\\ ])", r"\\\1", path)


def ignore_private_adapters(builder: PlanBuilder) -> None:
    """Add the private adapters and instruction files that git does not ignore yet to .git/info/exclude."""
    workspace = builder.workspace
    if not workspace.in_git:
        return
    records = [record for record in builder.plan.list_records() if record.is_git_ignored]
    repository = builder.get_repository()
    paths = [record.path for record in records if record.is_file_adapter]
    paths += [scope.instructions_path for scope in repository.scopes.values() if repository.is_private_scope(scope)]
    paths += [record.path for record in records if not record.is_file_adapter]
    paths = [path for path in paths if not is_within(path, workspace.brain)]
    ignore_rules = builder.original.find_ignored(paths)
    link_paths = {record.path for record in records if record.link}
    # A pattern for directories does not match the symlink that replaces one.
    exposed_paths = [
        path
        for path in paths
        if path not in ignore_rules or (path in link_paths and ignore_rules[path].is_directory_only)
    ]
    if not exposed_paths:
        return
    exclude_file = os.path.join(os.path.dirname(workspace.state_directory), "info", "exclude")
    builder.append_lines(workspace.get_tree_path(exclude_file), list(map(format_ignore_pattern, exposed_paths)))
    for path in filter(builder.original.read_committed, exposed_paths):
        builder.add_error(f"{path}: is committed, but the text that it would refer to is private")
