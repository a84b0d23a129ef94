"""Writes the adapters that the brain requires and removes the obsolete ones, as far as the plan's selection allows."""

from collections import defaultdict
from typing import NamedTuple

from ..brain.adapter_record import AdapterRecord
from ..brain.diagnostic import DiagnosticKind
from ..brain.models.asset_kind import AssetKind
from ..brain.recorded_state import AdapterContent
from ..core.errors import FileReadError
from ..core.filesystem.tree import is_within
from ..core.markdown.block_kind import BlockKind
from ..core.markdown.blocks import split_blocks
from ..drift.comparison import KEY_KINDS, AdapterStatus, is_truncated
from ..drift.state import AdapterState
from ..exporters.desired_adapter import DesiredAdapter, DesiredState, ExportOptions
from ..exporters.desired_state import compute_desired_state
from ..exporters.handlers.dispatch import get_handler, read_observed_content, render_desired_content, write_adapter
from ..harnesses.asset_discovery import get_codec
from ..harnesses.codecs.base import get_location
from ..harnesses.codecs.registry import get_codecs
from ..harnesses.ownership import can_write, is_managed_externally
from ..harnesses.registry import get_title
from ..harnesses.rendering import format_include_lines
from .builders import InspectedPlanBuilder
from .privacy import ignore_private_adapters
from .profile_setup import finish_profiles
from .size_limits import raise_size_limits

_MAX_LISTED_NAMES = 5


class ExportResult(NamedTuple):
    desired_state: DesiredState
    records: dict[str, AdapterRecord]  # by adapter id: all that the resulting lock has
    agreed_contents: dict[str, AdapterContent]  # by adapter id: of those that now match the brain


def export_adapters(builder: InspectedPlanBuilder) -> ExportResult:
    """Bring the adapters in line with the brain as the plan leaves it. This never writes the brain's own assets."""
    recorded_contents = {
        adapter_id: content
        for adapter_id, status in builder.inspection.statuses.items()
        if (content := _get_recorded_content(status))
    }
    options = ExportOptions(keep_layout=not may_change_layout(builder), recorded_contents=recorded_contents)
    desired_state = compute_desired_state(builder.get_repository(), options)
    exporter = _AdapterExporter(builder, desired_state)
    for desired in desired_state.adapters.values():
        exporter.export_adapter(desired)
    obsolete_records = [record for record in builder.lock.list_records() if record.id not in desired_state.adapters]
    for record in obsolete_records:
        exporter.remove_adapter(record)
    settings_paths = {record.path for record in obsolete_records if record.key}
    if removed_paths := {path for path in settings_paths if not builder.overlay.exists(path)}:
        # A settings file that has lost its last shared entry is gone, so it can now be created for private ones.
        exporter.export_added_adapters(compute_desired_state(builder.get_repository(), options), removed_paths)
    result = exporter.result
    builder.plan.adapters = {path: record for path, record in result.records.items() if record.is_file_adapter}
    builder.plan.assets = {key: record for key, record in result.records.items() if not record.is_file_adapter}
    finish_profiles(builder)
    raise_size_limits(builder)
    ignore_private_adapters(builder)
    if builder.selection.is_complete and (builder.is_first or builder.overlay.list_changes()):
        _report_skipped_exports(builder, desired_state)
    return result


def may_change_layout(builder: InspectedPlanBuilder) -> bool:
    """A plan for single findings or for one edit keeps each instruction adapter's mechanism where it can."""
    has_new_files = any(not record.sources for record in builder.lock.adapters.values() if not record.is_read_only)
    has_new_harnesses = builder.config.harnesses != builder.repository.config.harnesses
    return builder.selection.is_complete or has_new_files or has_new_harnesses


def _get_recorded_content(status: AdapterStatus) -> AdapterContent | None:
    return status.desired_content if status.state == AdapterState.IN_SYNC and not status.base else status.base


class _AdapterExporter:
    def __init__(self, builder: InspectedPlanBuilder, desired_state: DesiredState) -> None:
        self.builder = builder
        self.repository = desired_state.repository
        self.statuses = dict(builder.inspection.statuses)
        self.obsolete_ids = {key for key, status in self.statuses.items() if status.state == AdapterState.OBSOLETE}
        self.result = ExportResult(desired_state, {}, {})

    def export_adapter(self, desired: DesiredAdapter) -> None:
        record = desired.record
        try:
            if record.is_read_only:
                self._keep_read_only(record)
                return
            content = None if record.link else render_desired_content(self.repository, desired)
            if self._may_overwrite(record, desired, content):
                self._write(desired, content)
                return
        except FileReadError as error:
            self._skip(record, error.cause, error.path, error.line)
        self._keep_recorded(record.id)

    def export_added_adapters(self, later_state: DesiredState, paths: set[str]) -> None:
        """Export the adapters in the files `paths` that `later_state` has and the first desired state lacked."""
        adapters = self.result.desired_state.adapters
        for adapter_id, desired in later_state.adapters.items():
            if desired.record.path in paths and adapter_id not in adapters and adapter_id not in self.result.records:
                adapters[adapter_id] = desired
                self.statuses.pop(adapter_id, None)
                self.export_adapter(desired)

    def remove_adapter(self, record: AdapterRecord) -> None:
        builder = self.builder
        status = self.statuses.get(record.id)
        is_missing = status is not None and status.state == AdapterState.IN_SYNC and status.observed.content is None
        if is_missing or not builder.overlay.exists(record.path) or builder.config.is_ignored(record.path):
            return
        if not record.is_file_adapter and not get_codec(record).is_removable:
            return
        try:
            if not record.is_read_only and self._may_overwrite(record, None, None):
                self._exempt_from_validation(record, status)
                base = _get_recorded_content(status) if status else None
                get_handler(record).remove_adapter(self.repository, builder.overlay, record, base)
                self._warn_of_emptied_profile(record)
                return
        except FileReadError as error:
            self._skip(record, error.cause, error.path, error.line)
        self._keep_recorded(record.id)

    def _warn_of_emptied_profile(self, record: AdapterRecord) -> None:
        if record.kind == AssetKind.PROFILE_FILE and not self.builder.is_enabled(record.harness):
            command = self.builder.workspace.format_command("eject")
            message = (
                f"loses its persona and memory, which stay in the brain. To keep copies there, run {command} first"
            )
            self.builder.add_diagnostic(DiagnosticKind.WARNING, record.directory, message)

    def _may_overwrite(
        self, record: AdapterRecord, desired: DesiredAdapter | None, content: AdapterContent | None
    ) -> bool:
        """Return whether the plan may replace what is at the location of `record`, without losing anything."""
        builder = self.builder
        is_skipped = record.id in builder.imports.skip_reasons or record.path in builder.imports.skip_reasons
        if is_skipped or builder.config.is_ignored(record.path):
            return False
        if record.id in builder.selection.accepted_ids:
            # An obsolete adapter that was accepted is an ordinary one again if this plan brings its asset back.
            return desired is not None and record.id in self.obsolete_ids
        if not self._is_writable(record):
            if builder.is_first or not record.is_file_adapter:
                self._skip(record, "is not written, since its directory belongs to another repository or program")
            return False
        if record.id in builder.imports.imported_ids or record.id in builder.selection.discarded_ids:
            return True
        if status := self.statuses.get(record.id):
            return self._may_overwrite_classified(status, desired, content)
        return desired is None or self._is_location_available(desired)

    def _may_overwrite_classified(
        self, status: AdapterStatus, desired: DesiredAdapter | None, content: AdapterContent | None
    ) -> bool:
        if status.state == AdapterState.IN_SYNC:
            return True
        if not self.builder.is_selected(status.record.id):
            # An unselected finding stays, but an adapter without edits follows a change that this plan makes.
            return status.state == AdapterState.STALE and self._has_new_content(status, desired, content)
        if status.observed.error:
            raise status.observed.error
        if status.has_edits and status.record.kind not in KEY_KINDS:
            self._skip(status.record, "has changes that could not be imported, so it is not overwritten")
            return False
        return True

    def _has_new_content(
        self, status: AdapterStatus, desired: DesiredAdapter | None, content: AdapterContent | None
    ) -> bool:
        if desired is None or status.desired is None:
            return desired is not status.desired
        if content is None:
            return desired.record.link != status.desired.record.link
        return not content.matches(status.desired_content)

    def _is_writable(self, record: AdapterRecord) -> bool:
        builder = self.builder
        original = builder.repository
        if not can_write(original, record.path):
            return False
        if record.key and not can_write(original, original.tree.resolve_path(record.path)):
            return False
        is_known = builder.lock.get_record(record.id) is not None or record.id in builder.imports.imported_ids
        return is_known or builder.request.take_over or not is_managed_externally(original, record.path)

    def _is_location_available(self, desired: DesiredAdapter) -> bool:
        """Return whether the location of a new adapter is empty, or already holds what would be written."""
        record = desired.record
        brain = self.builder.workspace.brain
        if record.id in self.builder.selection.excluded_ids:
            return False
        if record.kind in KEY_KINDS or is_within(self.builder.original.resolve_path(record.path), brain):
            return True
        content = render_desired_content(self.repository, desired)
        if is_truncated(self.repository, record, content):
            self.builder.overlay.remove_path(record.path)
        observed = read_observed_content(self.repository, record, desired)
        if observed is None or observed.matches(content):
            return True
        self._skip(record, "is not written, since something that samebrain did not write is there")
        return False

    def _write(self, desired: DesiredAdapter, content: AdapterContent | None) -> None:
        builder = self.builder
        record = desired.record
        status = self.statuses.get(record.id)
        current_content = status.desired_content if status and status.state == AdapterState.IN_SYNC else None
        if content is None or not content.matches(current_content) or builder.is_imported_asset(record.id):
            self._exempt_from_validation(record, status)
            if status and self._has_unusable_file(status):
                builder.overlay.remove_path(record.path)
            builder.ensure_private_gitignore(record.path)
            write_adapter(self.repository, builder.overlay, desired, builder.imports.retained_blocks.get(record.id, ()))
        if status and status.state == AdapterState.WIDENED and record.kind != AssetKind.PERMISSIONS:
            permissions = ", ".join(status.observed.excess_permissions[:_MAX_LISTED_NAMES])
            message = f"allowed {permissions}; the brain's limit is restored. To grant that, edit the brain"
            builder.add_diagnostic(DiagnosticKind.WARNING, record.path, message)
        self.result.records[record.id] = record
        if content:
            self.result.agreed_contents[record.id] = content

    def _has_unusable_file(self, status: AdapterStatus) -> bool:
        """Such a file is removed before the write, which would otherwise try to preserve its formatting."""
        if status.state == AdapterState.MISSING:
            return not status.record.key and self.builder.original.is_file(status.record.path)
        return status.is_symlink_as_text or status.observed.error is not None

    def _exempt_from_validation(self, record: AdapterRecord, status: AdapterStatus | None) -> None:
        """Exempt from the load validation the text that `record` delivered from the brain's earlier state."""
        exemptions = self.builder.exemptions
        is_discarded = record.id in self.builder.selection.discarded_ids
        if not record.is_markdown or is_discarded or (status and status.is_symlink_as_text):
            exemptions.changed_paths.add(record.path)
        elif status and (content := _get_recorded_content(status)):
            exemptions.outdated_contents[record.path] = content
        if status and record.is_markdown:
            self.builder.allow_removal(*format_include_lines(self.builder.original, status.record))
        if status and status.blocks and (status.blocks.duplicates or status.blocks.secret_blocks):
            blocks = split_blocks(self.builder.original.read_text(record.path)).blocks
            self.builder.allow_block_removal(*(block for block in blocks if block.kind == BlockKind.HEADING))

    def _keep_read_only(self, record: AdapterRecord) -> None:
        self.result.records[record.id] = record
        status = self.statuses.get(record.id)
        is_unrecorded = status is not None and status.state == AdapterState.IN_SYNC and status.base is None
        if self.builder.is_imported_asset(record.id) or is_unrecorded:
            content = read_observed_content(self.builder.repository, record, None)
            if content:
                self.result.agreed_contents[record.id] = content

    def _keep_recorded(self, adapter_id: str) -> None:
        record = self.builder.lock.get_record(adapter_id)
        was_recorded = self.builder.repository.lock.get_record(adapter_id) is not None
        if record and (was_recorded or record.is_read_only) and not self.builder.config.is_ignored(record.path):
            self.result.records[adapter_id] = record

    def _skip(self, record: AdapterRecord, cause: str, path: str | None = None, line: int | None = None) -> None:
        if record.is_file_adapter:
            self.builder.skip_path(record.path, cause, line)
        else:
            self.builder.skip_asset(get_location(record), cause, path, line)


def _report_skipped_exports(builder: InspectedPlanBuilder, desired_state: DesiredState) -> None:
    names_by_cause: defaultdict[tuple[AssetKind, str, str], list[str]] = defaultdict(list)
    for skipped in desired_state.skipped:
        names_by_cause[skipped.kind, skipped.harness, skipped.reason].append(skipped.name)
    for (kind, harness, reason), names in names_by_cause.items():
        listed = ", ".join(names[:_MAX_LISTED_NAMES])
        if len(names) > _MAX_LISTED_NAMES:
            listed += f" and {len(names) - _MAX_LISTED_NAMES} more"
        noun = "rule" if kind == AssetKind.PERMISSIONS else kind
        title = get_title(harness)
        builder.add_diagnostic(DiagnosticKind.SKIPPED, "", f"{title} does not get the {noun} {listed}: {reason}")
        codec = get_codecs(harness).agents if kind == AssetKind.AGENT else None
        if codec and codec.reads_agents_of and builder.is_enabled(codec.reads_agents_of):
            message = (
                f"{title} still finds {listed} among {get_title(codec.reads_agents_of)}'s agents, with fewer limits"
            )
            builder.add_diagnostic(DiagnosticKind.WARNING, "", message)
