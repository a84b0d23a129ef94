"""Reports faults in the brain itself: a pending layout change, missing instructions and unfinished merges."""

import re
from collections.abc import Iterator, Mapping

from ...brain.config import Config, get_config_path
from ...brain.lock import Lock
from ...core.errors import FileReadError
from ...core.markdown.blocks import split_blocks
from ...harnesses.repository import Repository
from ..comparison import AdapterStatus
from ..findings import Finding, FindingKind, Fix

_CONFLICT_START = "<<<<<<< "
_CONFLICT_MARKERS = re.compile(r"(?ms)^<{7} .*?^={7}\r?$.*?^>{7} ")


def get_effective_config(config: Config, lock: Lock) -> Config:
    """Return `config` with the layout that the adapters have, which only a sync changes."""
    links = config.links if lock.links is None else lock.links
    return config._replace(links=links, instructions=lock.instructions_path or config.instructions)


def check_layout(repository: Repository) -> Iterator[Finding]:
    if get_effective_config(repository.config, repository.lock) != repository.config:
        path = get_config_path(repository.workspace)
        description = "asks for another layout than the adapters have"
        yield Finding(FindingKind.STALE, path, description, fixes=(Fix.UPDATE,), adapter_ids=(path,), is_global=True)


def check_instruction_files(repository: Repository, statuses: Mapping[str, AdapterStatus]) -> Iterator[Finding]:
    path = repository.lock.instructions_path
    if path and "" not in repository.scopes and path not in repository.lock.ignored_paths:
        yield _create_missing_instructions_finding(repository, path, statuses)
    for scope in repository.scopes.values():
        try:
            repository.tree.read_text(scope.instructions_path)
        except FileReadError as error:
            yield Finding(FindingKind.UNLOADED, scope.instructions_path, error.cause, line=error.line)


def check_merge_markers(repository: Repository) -> Iterator[Finding]:
    """An unfinished git merge in the brain would be handed to every harness."""
    brain_paths = repository.workspace.list_brain_files(repository.tree)
    paths = {path for path in brain_paths if path.endswith(".md") and ".generated." not in path}
    paths.update(scope.instructions_path for scope in repository.scopes.values())
    for path in sorted(paths):
        if line := _find_conflict_line(repository.tree.read_text_or_empty(path)):
            yield Finding(
                FindingKind.BROKEN,
                path,
                "holds git's merge markers",
                line=line,
                advice="Finish the merge",
                subject="merge markers",
                blocks_plans=True,
            )


def _create_missing_instructions_finding(
    repository: Repository, path: str, statuses: Mapping[str, AdapterStatus]
) -> Finding:
    from ...brain.history import read_committed_brain_file

    description = "is the shared text, and is missing"
    if repository.is_staged:
        return Finding(FindingKind.BROKEN, path, description, advice="Stage it too", is_global=True)
    # This finding also covers the root adapters that have no source without `path`.
    root_ids = [
        adapter_id
        for adapter_id, status in statuses.items()
        if status.record.is_markdown and not status.record.directory and not status.desired and not status.has_edits
    ]
    if read_committed_brain_file(repository.workspace, path):
        fixes = (Fix.UPDATE,)
        advice = "Its last commit can be restored"
    else:
        fixes = ()
        advice = "It was never committed, so put it back or create it empty"
    return Finding(
        FindingKind.BROKEN, path, description, fixes=fixes, advice=advice, adapter_ids=(path, *root_ids), is_global=True
    )


def _find_conflict_line(text: str) -> int | None:
    """Markers inside a code block are an example, not a conflict."""
    if _CONFLICT_START not in text or not _CONFLICT_MARKERS.search(text):
        return None
    for block in split_blocks(text).blocks:
        offset = f"\n{block.text}".find(f"\n{_CONFLICT_START}")
        if offset >= 0 and not re.search("```|~~~", block.text[:offset]):
            return block.line + block.text.count("\n", 0, offset)
    return None
