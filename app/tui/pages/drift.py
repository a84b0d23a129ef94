"""The Drift page: live findings, each beside the plan that fixes it alone."""

import asyncio
from collections.abc import Iterator
from enum import Enum
from typing import Any

from rich.text import Text
from textual import work

from ....brain.workspace import Workspace
from ....core.errors import UsageError
from ....drift.findings import KIND_DESCRIPTIONS, Finding, Severity
from ...render.console import split_into_lines
from ...render.findings import format_message_with_id
from ...render.text import format_count, format_location
from ..keymap import KeyGroup, build_bindings
from ..widgets.list_detail import Row
from .base import Page

# A thread cannot be cancelled, so a preview starts only once the cursor has stayed on its finding for this long.
_PREVIEW_DELAY_SECONDS = 0.1
_MAX_PREVIEW_FILES = 5


class _FixCommand(Enum):
    """The values are those of `Fix.command`. The preview shows the first command that a finding offers."""

    SYNC = "sync"
    RESTORE = "restore"
    ACCEPT = "accept"


_COMMAND_LABELS = {_FixCommand.SYNC: "Sync (a)", _FixCommand.RESTORE: "Restore (r)", _FixCommand.ACCEPT: "Accept (i)"}
_UNAVAILABLE_REASONS = {
    _FixCommand.SYNC: "a sync cannot fix this finding",
    _FixCommand.RESTORE: "this finding reports no change that samebrain can discard",
    _FixCommand.ACCEPT: "this finding cannot be accepted",
}


def render_finding_label(workspace: Workspace, finding: Finding) -> Text:
    """Return the severity, kind and location of `finding` on one line."""
    if finding.severity == Severity.ERROR:
        kind = Text(f"✗ {finding.kind:<10}", "bold red")
    else:
        kind = Text(f"! {finding.kind:<10}", "bold yellow")
    return Text.assemble(kind, format_location(workspace, finding.path, finding.line))


def _list_offered_commands(finding: Finding) -> list[_FixCommand]:
    command_names = {fix.command for fix in finding.fixes}
    return [command for command in _FixCommand if command.value in command_names]


def _format_unavailable_message(finding: Finding, command: _FixCommand) -> str:
    message = f"{_COMMAND_LABELS[command]} is not available: {_UNAVAILABLE_REASONS[command]}."
    if finding.advice:
        message += f" {finding.advice}."
    offered_labels = [_COMMAND_LABELS[offered] for offered in _list_offered_commands(finding)]
    if offered_labels:
        message += f" Available: {', '.join(offered_labels)}."
    return message


def _create_operation(finding: Finding, command: _FixCommand) -> Any:
    from ....planner.operations.fix import AcceptOperation, RestoreOperation
    from ....planner.operations.sync import SyncOperation

    targets = (finding.id,)
    if command == _FixCommand.RESTORE:
        return RestoreOperation(targets)
    if command == _FixCommand.ACCEPT:
        return AcceptOperation(targets)
    return SyncOperation("sync", targets=targets)


def _render_preview(workspace: Workspace, finding: Finding, command: _FixCommand) -> list[Text]:
    """Build and render the plan of `command` for `finding`. It is slow, so it must run off the UI thread."""
    from ....planner.pipeline import build_plan
    from ....reports.changes import get_change_action, sort_file_changes
    from ...render.changes import render_change_body

    try:
        plan = build_plan(workspace, _create_operation(finding, command))
    except (UsageError, OSError) as error:
        return [Text(), *split_into_lines(str(error), "red")]
    label = _COMMAND_LABELS[command]
    lines = []
    for error in plan.errors:
        lines += [Text(), *split_into_lines(f"{label} is blocked: {error}", "red")]
    if plan.open_conflicts:
        conflicts = format_count(len(plan.open_conflicts), "conflict")
        lines += [Text(), Text(f"{label} first asks about {conflicts}.", "yellow")]
    changes = sort_file_changes(workspace, plan)
    for change in changes[:_MAX_PREVIEW_FILES]:
        location = Text(format_location(workspace, change.path), "bold")
        lines += [Text(), Text.assemble(f"{label} would {get_change_action(change)} ", location, ":")]
        lines += render_change_body(workspace, change)
    if len(changes) > _MAX_PREVIEW_FILES:
        lines += [Text(), Text(f"and {format_count(len(changes) - _MAX_PREVIEW_FILES, 'more file')}", "dim")]
    return lines


class DriftPage(Page[Finding]):
    """Its keys act on the selected finding alone."""

    BINDINGS = build_bindings(KeyGroup.DRIFT)
    key_groups = (KeyGroup.DRIFT,)
    shows_findings = True
    list_title = "Findings, live"
    detail_title = "What happened"
    empty_message = "No drift. When a tool starts keeping its own copy again, it shows here at once."

    def __init__(self, widget_id: str) -> None:
        super().__init__(widget_id)
        self._previews: dict[Finding, list[Text]] = {}

    def reload_rows(self) -> None:
        self.workers.cancel_group(self, "preview")
        self._previews.clear()
        super().reload_rows()

    def read_rows(self, workspace: Workspace) -> list[Row[Finding]]:
        findings = self.services.findings.get(workspace, [])
        return [Row(render_finding_label(workspace, finding), finding, finding.path) for finding in findings]

    def render_details(self, value: Finding) -> Iterator[Text]:
        workspace = self.services.workspace
        location = format_location(workspace, value.path, value.line)
        yield from split_into_lines(f"{location} {format_message_with_id(workspace, value)}", "bold")
        yield Text(f"{value.severity}: {KIND_DESCRIPTIONS[value.kind]}.", "dim")
        if value in self._previews:
            yield from self._previews[value]
        elif value.fixes:
            yield Text()
            yield Text("Planning…", "dim")

    def on_row_list_cursor_moved(self) -> None:
        self._load_preview()

    @work(group="preview", exclusive=True)
    async def _load_preview(self) -> None:
        finding = self.selected_value
        if finding is None or not finding.fixes or finding in self._previews:
            return
        await asyncio.sleep(_PREVIEW_DELAY_SECONDS)
        command = _list_offered_commands(finding)[0]
        self._previews[finding] = await asyncio.to_thread(_render_preview, self.services.workspace, finding, command)
        self.update_details(keep_scroll=True)

    def _fix_selected_finding(self, command: _FixCommand) -> None:
        finding = self.selected_value
        if finding is None:
            return
        if command in _list_offered_commands(finding):
            self.services.run_operation(_create_operation(finding, command))
        else:
            self.services.show_message(_format_unavailable_message(finding, command))

    def action_sync_finding(self) -> None:
        self._fix_selected_finding(_FixCommand.SYNC)

    def action_restore_finding(self) -> None:
        self._fix_selected_finding(_FixCommand.RESTORE)

    def action_accept_finding(self) -> None:
        self._fix_selected_finding(_FixCommand.ACCEPT)
