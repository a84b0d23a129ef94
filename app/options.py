"""Converts parsed arguments to the planner's types."""

import os
import re
import sys
from argparse import Namespace

from ..brain.workspace import Workspace
from ..core.errors import UsageError
from ..importers.request import SyncRequest

_FINDING_ID = re.compile(r"[0-9a-fA-F]{8}")
_STANDARD_INPUT = "-"


def parse_harness_names(values: list[str]) -> list[str]:
    """Split the comma-separated `values` of a repeated option into lowercase names."""
    names = [name.strip().lower() for value in values for name in value.split(",")]
    return [name for name in names if name]


def resolve_path_argument(directory: str, path: str) -> str:
    """Return `path` as an absolute path, without resolving symlinks.

    As in git, a relative `path` starts at the `-C` `directory`. The working directory is the fallback for a path
    that exists only there.
    """
    path = os.path.expanduser(path)
    path_in_directory = os.path.join(directory, path)
    if os.path.lexists(path) and not os.path.lexists(path_in_directory):
        return os.path.abspath(path)
    return os.path.abspath(path_in_directory)


def parse_targets(workspace: Workspace, arguments: Namespace) -> tuple[str, ...]:
    """Convert each TARGET argument to a finding id or a tree path."""
    targets = []
    for target in arguments.targets:
        if not target:
            raise UsageError("a target is empty; give a finding's id or a path")
        absolute_path = resolve_path_argument(arguments.directory, target)
        if _FINDING_ID.fullmatch(target) and not os.path.lexists(absolute_path):
            targets.append(target)
        else:
            targets.append(workspace.get_tree_path(absolute_path))
    return tuple(targets)


def build_sync_request(arguments: Namespace) -> SyncRequest:
    """Return the options of `migrate`, `sync` or `diff`. `--from -` reads standard input."""
    pasted_text = None
    if _STANDARD_INPUT in arguments.sources:
        pasted_text = sys.stdin.read().removeprefix("\ufeff")
    source_paths = [source for source in arguments.sources if source != _STANDARD_INPUT]
    return SyncRequest(
        sources=tuple(resolve_path_argument(arguments.directory, path) for path in source_paths),
        to=tuple(parse_harness_names(arguments.to)),
        prefer=arguments.prefer,
        links=arguments.links,
        instructions=arguments.instructions,
        take_over=arguments.take_over,
        allow_degraded=arguments.allow_degraded,
        share_allow=arguments.share_allow,
        pasted=pasted_text,
        name=arguments.name,
    )
