"""Records a plan's outcome in brain.toml, the lock and the local state."""

from collections.abc import Mapping

from ..brain.config import FORMAT_VERSION, get_config_path, read_config, render_config
from ..brain.diagnostic import DiagnosticKind
from ..brain.local_state import LocalState, StateEntry, get_state_file, serialize_local_state
from ..brain.lock import Lock, get_lock_paths, serialize_lock
from ..core.filesystem.tree import EntryKind, is_within, join_path
from ..core.text import normalize_newlines
from ..drift.checks.secrets import RETAINED_SECRET_KEY
from ..drift.duplicate_search import EXACT_PREFIX, INEXACT_PREFIX
from ..drift.engine import inspect_repository
from ..drift.findings import SYNC_FIXES, Finding, FindingKind, Severity
from ..harnesses.registry import HARNESSES
from ..harnesses.repository import Repository
from ..harnesses.spec import AGENTS_FILE
from .adapter_export import ExportResult
from .builders import InspectedPlanBuilder, format_finding

_DUPLICATE_KEY_PREFIXES = (EXACT_PREFIX, INEXACT_PREFIX)

_Baseline = dict[str, set[str]]


def update_lock(builder: InspectedPlanBuilder, result: ExportResult) -> None:
    _write_config(builder)
    local_state = _create_local_state(builder, result)
    lock = _create_lock(builder, result)
    baseline = _create_baseline(builder)
    if builder.selection.is_complete or builder.selected_findings:
        repository = Repository(
            builder.workspace, builder.overlay, builder.config, _set_baseline(builder, lock, baseline)
        )
        _review_remaining_findings(builder, inspect_repository(repository, local_state).findings, baseline)
    _write_lock(builder, _set_baseline(builder, lock, baseline))
    data = serialize_local_state(local_state)
    if data != builder.original.read_untracked(get_state_file(builder.workspace)):
        builder.plan.local_state = data
    _record_inputs(builder)


def _write_config(builder: InspectedPlanBuilder) -> None:
    path = get_config_path(builder.workspace)
    config = builder.config
    stored_config = read_config(builder.overlay, builder.workspace)
    if stored_config and not builder.selection.includes(path):
        # A change of layout that the user has asked for there stays pending.
        config = config._replace(links=stored_config.links, instructions=stored_config.instructions)
    builder.overlay.write_file(path, render_config(builder.overlay.read_text_or_empty(path), config))
    old_version = builder.repository.lock.format_version
    if old_version < FORMAT_VERSION:
        message = f"is upgraded from format {old_version} to {FORMAT_VERSION}, which earlier releases cannot open"
        builder.add_diagnostic(DiagnosticKind.INFO, builder.workspace.brain, message)


def _create_local_state(builder: InspectedPlanBuilder, result: ExportResult) -> LocalState:
    """An adapter that the plan leaves alone keeps its recorded content, and so the base of its next merge."""
    base_finder = builder.inspection.base_finder
    format_1_contents = builder.repository.lock.format_1_contents
    local_state = {}
    for adapter_id, record in result.records.items():
        content = result.agreed_contents.get(adapter_id) or format_1_contents.get(adapter_id)
        if not record.has_recorded_content:
            continue
        if content:
            local_state[adapter_id] = StateEntry(content, base_finder.reflog_position)
        elif adapter_id in base_finder.local_state:
            local_state[adapter_id] = base_finder.local_state[adapter_id]
    return local_state


def _create_lock(builder: InspectedPlanBuilder, result: ExportResult) -> Lock:
    known_harnesses = {*builder.lock.harnesses, *builder.config.harnesses}
    return builder.lock._replace(
        links=builder.config.links,
        harnesses=tuple(name for name in HARNESSES if name in known_harnesses),
        adapters=builder.plan.adapters,
        assets=builder.plan.assets,
        ignored_paths=_list_ignored_paths(builder, result),
    )


def _list_ignored_paths(builder: InspectedPlanBuilder, result: ExportResult) -> tuple[str, ...]:
    """Return the git-ignored paths that other clones must not report as missing. Private assets are omitted."""
    lock = builder.lock
    is_text_absent = bool(lock.instructions_path) and not builder.overlay.is_file(lock.instructions_path)
    paths = set(lock.ignored_paths) if is_text_absent or not builder.selection.is_complete else set()
    private_directory = builder.workspace.private_directory
    if lock.instructions_path in lock.ignored_paths or is_within(lock.instructions_path, private_directory):
        paths.add(lock.instructions_path)
    paths.update(path for path, record in builder.plan.adapters.items() if record.is_git_ignored)
    for adapter in result.desired_state.adapters.values():
        record = adapter.record
        is_private = adapter.is_private or is_within(record.path, private_directory)
        if record.is_git_ignored and not is_private:
            paths.add(record.path)
    return tuple(sorted(paths))


def _create_baseline(builder: InspectedPlanBuilder) -> _Baseline:
    """A complete plan has retried all but the duplicates, so their other old entries must be confirmed again."""
    baseline = {path: set(keys) for path, keys in builder.imports.baseline.items()}
    for path, keys in builder.lock.baseline.items():
        if not builder.selection.is_complete:
            baseline.setdefault(path, set()).update(keys)
        elif builder.overlay.exists(path):
            baseline.setdefault(path, set()).update(key for key in keys if key.startswith(_DUPLICATE_KEY_PREFIXES))
    return baseline


def _set_baseline(builder: InspectedPlanBuilder, lock: Lock, baseline: Mapping[str, set[str]]) -> Lock:
    workspace = builder.workspace
    private_packages = lock.private_paths.intersection(lock.packages)
    private_paths = {*private_packages, *(join_path(directory, AGENTS_FILE) for directory in private_packages)}
    private_paths.update(builder.original.find_ignored(baseline))
    for path in baseline:
        is_outside_project = not workspace.is_home and not is_within(path, "")
        if is_within(path, workspace.private_directory) or is_outside_project:
            private_paths.add(path)
    frozen_baseline = {path: frozenset(keys) for path, keys in baseline.items()}
    return lock._replace(baseline=frozen_baseline, private_paths=frozenset(private_paths))


def _review_remaining_findings(builder: InspectedPlanBuilder, findings: list[Finding], baseline: _Baseline) -> None:
    """Add to `baseline` what the plan skipped or could not avoid. A selected error that it did not fix stays one."""
    earlier_error_ids = {finding.id for finding in builder.inspection.findings if finding.severity == Severity.ERROR}
    selected_ids = {finding.id for finding in builder.selected_findings}
    for finding in findings:
        is_unloaded = finding.kind == FindingKind.UNLOADED
        if finding.severity == Severity.WARNING:
            if is_unloaded and builder.is_first:
                builder.add_diagnostic(DiagnosticKind.WARNING, finding.path, finding.description, finding.line)
        elif old_keys := _find_old_baseline_keys(builder, finding):
            baseline.setdefault(finding.path, set()).update(old_keys)
        elif key := _choose_new_baseline_key(builder, finding, finding.id in earlier_error_ids):
            baseline.setdefault(finding.path, set()).add(key)
            if is_unloaded:
                builder.add_diagnostic(DiagnosticKind.WARNING, finding.path, finding.description, finding.line)
        elif finding.id in selected_ids or finding.id not in earlier_error_ids:
            builder.plan.remaining_errors.append(format_finding(builder.workspace, finding))


def _find_old_baseline_keys(builder: InspectedPlanBuilder, finding: Finding) -> frozenset[str]:
    keys = {finding.baseline_key, RETAINED_SECRET_KEY if finding.kind == FindingKind.SECRET else None}
    return builder.lock.baseline.get(finding.path, frozenset()).intersection(keys)


def _choose_new_baseline_key(builder: InspectedPlanBuilder, finding: Finding, was_error: bool) -> str | None:
    """Return the key under which the plan may leave `finding` as a warning, if it may."""
    if finding.kind in (FindingKind.SECRET, FindingKind.WIDENED) and not builder.is_first:
        return None
    if finding.kind == FindingKind.SECRET and finding.baseline_key not in builder.exemptions.secret_digests:
        return RETAINED_SECRET_KEY
    is_skipped = any(name in builder.imports.skip_reasons for name in (finding.path, *finding.adapter_ids))
    is_left_for_sync = not builder.selection.is_complete and any(fix in SYNC_FIXES for fix in finding.fixes)
    is_unavoidable = not was_error and not is_left_for_sync and finding.kind != FindingKind.UNTRACKED
    if is_skipped or is_unavoidable or builder.is_first:
        return finding.baseline_key
    return None


def _write_lock(builder: InspectedPlanBuilder, lock: Lock) -> None:
    texts = serialize_lock(lock, builder.workspace)
    for path in get_lock_paths(builder.workspace):
        if path not in texts:
            if builder.overlay.exists(path):
                builder.overlay.remove_path(path)
        elif texts[path] != normalize_newlines(builder.overlay.read_text_or_empty(path)):
            builder.write_brain_file(path, texts[path])


def _record_inputs(builder: InspectedPlanBuilder) -> None:
    """The plan is outdated if a file that it imported, or that its adapters are made from, changes."""
    tree = builder.overlay.base
    paths = {adapter_id.partition("#")[0] for adapter_id in builder.imports.imported_ids}
    paths.update(scope.instructions_path for scope in builder.get_repository().scopes.values())
    for path in paths:
        if tree.resolve_parent(path) == path and tree.get_kind(path) in (EntryKind.FILE, EntryKind.SYMLINK):
            builder.plan.inputs[path] = tree.read_entry(path)
