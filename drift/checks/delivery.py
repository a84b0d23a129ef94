"""Reports brain text that a harness would not load: shadowed by another file, truncated or blocked."""

from collections.abc import Iterator, Mapping

from ...brain.models.asset_kind import AssetKind
from ...core.filesystem.tree import get_parent, is_within, list_ancestors
from ...core.markdown.references import find_imported_files
from ...exporters.desired_adapter import DesiredState
from ...harnesses.discovery import classify_path
from ...harnesses.ownership import can_write
from ...harnesses.registry import SHARED_HARNESS
from ...harnesses.repository import Repository
from ...harnesses.spec import HarnessSpec, LoadedFile, ProblemKind, Scope
from ..comparison import AdapterStatus
from ..findings import Finding, FindingKind, Fix, Severity
from ..state import AdapterState

_DAMAGED_STATES = (AdapterState.MISSING, AdapterState.REPLACED, AdapterState.OBSOLETE, AdapterState.UNREADABLE)


def get_truncation_key(harness: HarnessSpec) -> str:
    """Return the baseline key of a file that `harness` truncates, blocks or garbles."""
    return f"cut:{harness.name}"


def can_raise_size_limit(repository: Repository, harness: HarnessSpec) -> bool:
    config_path = harness.size_limit.config_path if harness.size_limit else None
    if config_path is None or repository.workspace.is_home:
        return False
    return can_write(repository, config_path) and not repository.tree.is_symlink(config_path)


class DeliveryCheck:
    def __init__(self, state: DesiredState, statuses: Mapping[str, AdapterStatus]) -> None:
        self._repository = state.repository
        self._outdated_layouts = state.outdated_layouts
        changed_statuses = [
            status
            for status in statuses.values()
            if status.state != AdapterState.IN_SYNC
            and status.record.is_markdown
            and status.record.kind != AssetKind.RULE
        ]
        self._pending_records = [status.record for status in changed_statuses if _has_new_layout(status)]
        # A damaged adapter has its own finding, so undelivered text in its scope is not reported again.
        self._damaged_directories = {status.record.directory for status in changed_statuses if _is_damaged(status)}
        lock = self._repository.lock
        absent_files = filter(None, (classify_path(path) for path in lock.ignored_paths if path not in lock.adapters))
        self._adapters_of_other_clones = {(file.directory, file.harness) for file in absent_files}
        self._truncated_scopes: set[tuple[str, str]] = set()

    def run(self) -> Iterator[Finding]:
        is_home = self._repository.workspace.is_home
        harnesses = [
            harness
            for harness in self._repository.harnesses
            if harness.reads_instructions and (harness.user_files or not is_home)
        ]
        for scope in self._repository.scopes.values():
            for harness in harnesses:
                files = self._repository.load_instructions(harness, scope.directory)
                for file in files:
                    if file.problem and scope.instructions_path in self._list_source_paths(file):
                        yield from self._check_load_problem(scope, harness, file)
                if self._expects_delivery(scope, harness, files):
                    yield from self._check_delivery(scope, harness, files)

    def _list_source_paths(self, file: LoadedFile) -> tuple[str, ...]:
        lock = self._repository.lock
        record = lock.get_record(file.path) or lock.adapters.get(file.real_path)
        return (file.real_path, file.path, *(record.copies if record else ()))

    def _add_layout_fix(self, finding: Finding, scope: Scope, harness: HarnessSpec) -> Finding:
        """Offer `sync` only if it would change the adapters through which `harness` loads `scope`."""
        adapter_ids = tuple(
            record.id
            for record in self._pending_records
            if is_within(record.directory, scope.directory)
            if record.harness == harness.name or record.harness in harness.reads_files_of
        )
        if not adapter_ids and scope.directory not in self._outdated_layouts:
            return finding
        return finding._replace(fixes=(Fix.UPDATE,), adapter_ids=adapter_ids, is_global=True)

    def _check_load_problem(self, scope: Scope, harness: HarnessSpec, file: LoadedFile) -> Iterator[Finding]:
        finding = Finding(
            FindingKind.UNLOADED,
            file.real_path,
            f"does not reach {harness.title} whole: {file.problem}",
            harness=harness.name,
            line=file.line,
            subject=get_truncation_key(harness),
            baseline_key=get_truncation_key(harness),
        )
        if file.problem_kind == ProblemKind.BLOCKED:
            yield self._add_layout_fix(finding._replace(advice="Reword that line"), scope, harness)
        elif file.problem_kind == ProblemKind.TRUNCATED and harness.size_limit and harness.size_limit.is_cumulative:
            yield from self._check_truncation(finding._replace(advice="Shorten it, or raise the limit"), scope, harness)
        else:
            # A garbled word, or a limit that depends on the model, is no reason to stop a commit.
            yield finding._replace(severity=Severity.WARNING)

    def _check_truncation(self, finding: Finding, scope: Scope, harness: HarnessSpec) -> Iterator[Finding]:
        """A limit that is reached in one scope is exceeded in all below it, so only the first is reported."""
        self._truncated_scopes.add((scope.directory, harness.name))
        parent_directories = list_ancestors(scope.directory)[:-1]
        if any((directory, harness.name) in self._truncated_scopes for directory in parent_directories):
            return
        if harness.size_limit and harness.size_limit.config_path and can_raise_size_limit(self._repository, harness):
            finding = finding._replace(fixes=(Fix.UPDATE,), adapter_ids=(harness.size_limit.config_path,))
        yield finding

    def _expects_delivery(self, scope: Scope, harness: HarnessSpec, files: list[LoadedFile]) -> bool:
        if scope.directory in self._damaged_directories:
            return False
        if any((scope.directory, owner) in self._adapters_of_other_clones for owner in (harness.name, SHARED_HARNESS)):
            return False
        if harness.loads_single_file and files and get_parent(files[0].path) != scope.directory:
            return False  # the parent directory's file is checked in its own scope
        records = filter(None, (self._repository.lock.adapters.get(file.path) for file in files))
        return not any(record.is_read_only and record.harness == harness.name for record in records)

    def _check_delivery(self, scope: Scope, harness: HarnessSpec, files: list[LoadedFile]) -> Iterator[Finding]:
        repository = self._repository
        delivered_paths = {path for file in files for path in self._list_source_paths(file)}
        for path in self._list_expected_paths(scope, harness, delivered_paths):
            if path in delivered_paths or repository.tree.resolve_path(path) in delivered_paths:
                continue
            shadowing_path = self._find_shadowing_path(scope, files) if path == scope.instructions_path else None
            if shadowing_path:
                yield self._create_shadowing_finding(scope, harness, shadowing_path)
            else:
                key = f"unreached:{harness.name}"
                description = f"does not reach {harness.title}"
                finding = Finding(
                    FindingKind.UNLOADED, path, description, harness.name, 1, subject=key, baseline_key=key
                )
                yield self._add_layout_fix(finding, scope, harness)

    def _list_expected_paths(self, scope: Scope, harness: HarnessSpec, delivered_paths: set[str]) -> list[str]:
        tree = self._repository.tree
        workspace = self._repository.workspace
        text = tree.read_text_or_empty(scope.instructions_path)
        paths = [scope.instructions_path] if text.strip() else []
        paths += scope.list_only_files(tree, workspace, harness.name)
        is_project_root = not scope.directory and not workspace.is_home
        if harness.requires_root_imports and is_project_root and scope.instructions_path in delivered_paths:
            imported_paths = map(tree.resolve_path, find_imported_files(tree, text, ""))
            paths += [path for path in imported_paths if is_within(path, "") and tree.read_text_or_empty(path).strip()]
        return paths

    def _find_shadowing_path(self, scope: Scope, files: list[LoadedFile]) -> str | None:
        repository = self._repository
        instruction_paths = repository.list_instruction_paths(scope.directory)
        for file in files:
            if file.is_imported or file.path in repository.lock.adapters or file.real_path in instruction_paths:
                continue
            instruction_file = classify_path(file.path)
            if repository.workspace.is_home or (instruction_file and not instruction_file.is_rule):
                return file.path
        return None

    def _create_shadowing_finding(self, scope: Scope, harness: HarnessSpec, path: str) -> Finding:
        key = f"shadow:{harness.name}"
        return Finding(
            FindingKind.UNLOADED,
            path,
            f"is read by {harness.title} instead of {self._repository.format_path(scope.instructions_path)}",
            harness=harness.name,
            line=1,
            fixes=(Fix.IMPORT,),
            subject=key,
            adapter_ids=(path,),
            baseline_key=key,
        )


def _has_new_layout(status: AdapterStatus) -> bool:
    """Return whether the adapter is intact or new, and a sync would give it other sources."""
    if status.desired is None:
        return False
    if not status.is_recorded:
        return status.state == AdapterState.MISSING
    desired = status.desired.record
    is_different = desired.sources != status.record.sources or desired.is_filtered != status.record.is_filtered
    return status.state == AdapterState.STALE and is_different


def _is_damaged(status: AdapterStatus) -> bool:
    if not status.is_recorded or status.record.is_read_only:
        return False
    content = status.observed.content
    has_lost_include = content is not None and not content.includes.issuperset(status.record.includes)
    return status.state in _DAMAGED_STATES or has_lost_include
