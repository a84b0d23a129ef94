"""Runs every check on a repository."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from ..brain.config import FORMAT_VERSION, get_config_path, read_config
from ..brain.errors import BrainNotFoundError
from ..brain.local_state import LocalState
from ..brain.lock import DamagedLockError, get_lock_paths, read_lock
from ..brain.workspace import Workspace
from ..core.errors import FileReadError
from ..core.filesystem.tree import Tree, is_within
from ..exporters.desired_adapter import DesiredState
from ..exporters.desired_state import compute_desired_state
from ..harnesses.discovery import classify_path, get_instruction_patterns
from ..harnesses.repository import Repository
from .acceptance import is_accepted
from .checks.accepted_edits import check_accepted_edit
from .checks.adapters import check_adapter
from .checks.brain import check_instruction_files, check_layout, check_merge_markers, get_effective_config
from .checks.delivery import DeliveryCheck
from .checks.duplicates import check_duplicates, report_duplicates
from .checks.memory import check_memory_limits, check_memory_sources
from .checks.secrets import check_secrets
from .checks.untracked import check_untracked_assets, check_untracked_files, check_untracked_permissions
from .comparison import AdapterStatus, compare_adapters, read_agreed_contents
from .findings import CheckResult, Finding, FindingKind, Fix, Severity
from .history import BaseFinder
from .inspection import Inspection
from .relocation import follow_moved_brain


def run_check(workspace: Workspace) -> list[Finding]:
    """Return the findings for the working tree of `workspace`, without the cache."""
    return check_tree(workspace, workspace.open_tree()).findings


def check_tree(workspace: Workspace, tree: Tree, is_staged: bool = False) -> CheckResult:
    """Check `tree`, which is git's index if `is_staged`. Raises `BrainNotFoundError`."""
    config = read_config(tree, workspace)
    if config is None:
        findings = list(_check_dangling_references(workspace, tree, is_staged))
        if not is_staged and not findings:
            raise BrainNotFoundError(workspace)
        return CheckResult(findings)
    try:
        shared_lock_path, _ = get_lock_paths(workspace)
        tree.read_file(shared_lock_path)
        lock = read_lock(tree, workspace)
    except FileReadError as error:
        return CheckResult([create_lock_finding(error, is_staged)])
    inspection = inspect_repository(*follow_moved_brain(Repository(workspace, tree, config, lock, is_staged)))
    findings = inspection.findings
    if not is_staged and any(Fix.IMPORT in finding.fixes for finding in findings):
        from .import_preview import withdraw_failing_imports

        findings = withdraw_failing_imports(inspection)
    notice = None
    if lock.format_version < FORMAT_VERSION:
        command = workspace.format_command("sync")
        notice = f"this brain has format {lock.format_version}; {command} upgrades it to format {FORMAT_VERSION}"
    return CheckResult(findings, notice)


def create_lock_finding(error: FileReadError, is_staged: bool = False) -> Finding:
    """Return the finding for a lock that is missing or cannot be used."""
    if is_staged and not isinstance(error, DamagedLockError):
        return Finding(FindingKind.BROKEN, error.path, error.cause, advice="Stage it too", is_global=True)
    return Finding(FindingKind.BROKEN, error.path, error.cause, fixes=(Fix.UPDATE,), is_global=True)


def inspect_repository(repository: Repository, local_state: LocalState | None = None) -> Inspection:
    """Compare every adapter with the brain, and collect the findings.

    `local_state` replaces the stored state, for the tree that a plan would leave.
    """
    findings = [*check_layout(repository), *check_merge_markers(repository)]
    repository = replace(repository, config=get_effective_config(repository.config, repository.lock))
    inspection = Inspection(repository, BaseFinder(repository, read_agreed_contents, local_state))
    try:
        desired_state = compute_desired_state(repository)
        statuses = compare_adapters(desired_state, inspection.base_finder)
    except FileReadError as error:
        inspection = replace(inspection, error=error)
        findings += check_instruction_files(repository, {})
        if all(finding.path != error.path for finding in findings):
            findings.append(Finding(FindingKind.BROKEN, error.path, error.cause, line=error.line))
    else:
        inspection = replace(inspection, desired_state=desired_state, statuses=statuses)
        findings += _check_harness_files(desired_state, statuses)
    findings += check_secrets(repository)
    return _add_findings(inspection, findings)


def _check_dangling_references(workspace: Workspace, tree: Tree, is_staged: bool) -> Iterator[Finding]:
    if workspace.is_home or not is_within(workspace.brain, ""):
        return
    condition = "not staged" if is_staged else "missing"
    advice = "Stage it too" if is_staged else "Restore it from git"
    paths = tree.find_files(get_instruction_patterns())
    for file in filter(None, map(classify_path, paths)):
        if is_within(tree.resolve_path(file.path), workspace.brain):
            description = f"refers to the brain, but {get_config_path(workspace)} is {condition}"
            yield Finding(FindingKind.BROKEN, file.path, description, file.harness, advice=advice)


def _check_harness_files(state: DesiredState, statuses: Mapping[str, AdapterStatus]) -> list[Finding]:
    repository = state.repository
    findings = [
        *check_instruction_files(repository, statuses),
        *DeliveryCheck(state, statuses).run(),
        *check_duplicates(repository),
        *check_memory_sources(repository),
        *check_memory_limits(repository),
        *check_untracked_assets(repository, statuses),
        *check_untracked_permissions(repository, statuses),
        # These come last, since git lists the files in the background.
        *check_untracked_files(repository),
    ]
    if repository.workspace.is_home and any(harness.profiles for harness in repository.harnesses):
        from .checks.profiles import check_profiles

        findings += check_profiles(repository)
    # One cause gives one finding: an adapter that is not edited needs none of its own if another's fix covers it.
    covered_ids = {adapter_id for finding in findings for adapter_id in finding.adapter_ids}
    for adapter_id, status in statuses.items():
        if adapter_id not in covered_ids or (status.is_recorded and status.has_edits):
            findings += _check_status(state, status)
    return findings


def _check_status(state: DesiredState, status: AdapterStatus) -> Iterator[Finding]:
    repository = state.repository
    for finding in check_adapter(state, status):
        yield finding
        if is_accepted(repository.config, finding):
            yield from check_accepted_edit(repository, status)
    if status.blocks:
        yield from report_duplicates(repository, status.record.path, status.record.harness, status.blocks.duplicates)


def _add_findings(inspection: Inspection, findings: Iterable[Finding]) -> Inspection:
    """Apply the baseline and the user's `ignore` and `accept` settings, and sort the findings that remain."""
    repository = inspection.repository
    reported: dict[str, Finding] = {}
    accepted = []
    for finding in findings:
        if repository.config.is_ignored(finding.path):
            continue
        if is_accepted(repository.config, finding):
            accepted.append(finding)
        else:
            finding = _apply_baseline(repository, finding)
            reported.setdefault(finding.id, finding._replace(fixes=(*finding.fixes, Fix.ACCEPT)))
    ordered = sorted(reported.values(), key=_get_sort_key)
    return replace(inspection, findings=ordered, accepted_findings=accepted)


def _apply_baseline(repository: Repository, finding: Finding) -> Finding:
    """A finding that an earlier plan could not fix is a warning, and does not promise that the next one will."""
    if finding.baseline_key not in repository.lock.baseline.get(finding.path, ()):
        return finding
    advice = finding.advice
    if advice is None and Fix.IMPORT in finding.fixes:
        advice = f"{repository.workspace.format_command('diff')} says why it was left"
    return finding.remove_sync_fixes(advice)._replace(severity=Severity.WARNING)


def _get_sort_key(finding: Finding) -> tuple[str, str, int, str, str]:
    return finding.severity, finding.path, finding.line or 0, finding.kind, finding.description
