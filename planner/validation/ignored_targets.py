"""Rejects a plan that would commit an adapter but not what it refers to, so that other clones would load nothing."""

from ...brain.config import get_config_path
from ...brain.diagnostic import DiagnosticKind
from ...brain.lock import get_lock_paths
from ...core.filesystem.tree import EntryKind, is_within, list_ancestors
from ...importers.builder import PlanBuilder
from ..privacy import format_ignore_pattern

_PROBE_FILE_NAME = "0"  # matches no usual file pattern, so git ignores it only if it ignores its directory


def validate_ignored_targets(builder: PlanBuilder) -> None:
    """A brain file that a pattern ignores by accident is brought back by the brain's own .gitignore."""
    workspace = builder.workspace
    referrers = _map_required_paths(builder) if workspace.in_git else {}
    external_paths = [path for path in referrers if not is_within(path, "")]
    if external_paths and builder.is_first:
        message = "refers to a brain outside the repository, which other clones will not have"
        builder.add_diagnostic(DiagnosticKind.WARNING, referrers[external_paths[0]], message)
    for path, referrer in referrers.items():
        if is_within(path, workspace.private_directory):
            builder.add_error(f"{referrer} would be committed, but {path} is private; ignore the one or move the other")
            return
    ignore_rules = builder.original.find_ignored(referrers)
    recoverable_paths = _list_recoverable_paths(builder, list(ignore_rules))
    if recoverable_paths:
        _unignore_brain_files(builder, recoverable_paths)
        message = (
            f"would be ignored by {ignore_rules[recoverable_paths[0]]}, so the brain's own .gitignore brings it back"
        )
        builder.add_diagnostic(DiagnosticKind.WARNING, recoverable_paths[0], message)
    if unrecoverable_paths := ignore_rules.keys() - set(recoverable_paths):
        path = min(unrecoverable_paths)
        exception = f"!/{workspace.brain}/" if is_within(path, workspace.brain) else f"!/{path}"
        builder.add_error(
            f"{referrers[path]} would be committed, but {ignore_rules[path]} ignores {path}, so other clones would "
            f"load nothing. Add the line {exception} to .gitignore, or ignore {referrers[path]} too"
        )


def _map_required_paths(builder: PlanBuilder) -> dict[str, str]:
    """Map each path that other clones need to a committed adapter that needs it."""
    workspace = builder.workspace
    records = [record for record in builder.plan.list_records() if not record.is_git_ignored]
    if not records:
        return {}
    first_path = records[0].path
    referrers = {source: record.path for record in records for source in record.sources}
    if is_within(workspace.brain, ""):
        for change in builder.overlay.list_changes():
            is_private = is_within(change.path, workspace.private_directory)
            is_shared = is_within(change.path, workspace.brain) and not is_private
            if is_shared and change.after and change.after.kind != EntryKind.DIRECTORY:
                referrers.setdefault(change.path, first_path)
    shared_lock_path, _ = get_lock_paths(workspace)
    return referrers | {get_config_path(workspace): first_path, shared_lock_path: first_path}


def _list_recoverable_paths(builder: PlanBuilder, ignored_paths: list[str]) -> list[str]:
    """Return the `ignored_paths` in the brain, or none if git ignores the brain directory, which no rule can undo."""
    workspace = builder.workspace
    if not ignored_paths or builder.original.find_ignored([workspace.get_brain_path(_PROBE_FILE_NAME)]):
        return []
    return [path for path in ignored_paths if is_within(path, workspace.brain)]


def _unignore_brain_files(builder: PlanBuilder, paths: list[str]) -> None:
    relative_paths = [path.removeprefix(builder.workspace.brain + "/") for path in paths]
    lines = ["!" + format_ignore_pattern(ancestor) for path in relative_paths for ancestor in list_ancestors(path)[1:]]
    builder.append_lines(builder.workspace.get_brain_path(".gitignore"), lines)
