"""The Overview page: for each workspace, its status, the next step, and each item against each harness."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.text import Text

from ....brain.workspace import Workspace
from ....core.errors import UsageError
from ....drift.findings import Severity, has_failures
from ...render.console import split_into_lines
from ...render.findings import format_finding_counts
from ...render.text import escape_text, format_diagnostic, format_location, format_size
from ..widgets.list_detail import Row
from .base import Page
from .drift import render_finding_label

if TYPE_CHECKING:
    from ....reports.coverage import CoverageMatrix

_Matrices = dict[Workspace, "CoverageMatrix | UsageError"]

_MAX_NOTE_LINES = 8
# The border, the padding and the scrollbar of the detail pane.
_FRAME_WIDTH = 6


def format_workspace_name(workspace: Workspace) -> str:
    """Return "Home", or "Project" and the name of its directory."""
    if workspace.is_home:
        return "Home"
    directory_name = os.path.basename(workspace.root)
    return "Project" if directory_name == "project" else escape_text(f"Project {directory_name}")


def _render_key_hint(key: str, hint: str, style: str = "") -> Text:
    return Text.assemble(" Press ", (f" {key} ", "bold reverse"), f" {hint}", style=style)


class OverviewPage(Page[_Matrices]):
    """It has one row and hides its list, so the detail pane fills the page."""

    needs_brain = False
    shows_findings = True

    def read_rows(self, workspace: Workspace) -> list[Row[_Matrices]]:
        from ....reports.coverage import build_coverage_matrix

        matrices: _Matrices = {}
        for listed_workspace in sorted(self.services.workspaces, key=lambda other: other != workspace):
            try:
                matrices[listed_workspace] = build_coverage_matrix(listed_workspace)
            except UsageError as error:
                matrices[listed_workspace] = error
        return [Row(Text(), matrices)]

    def render_details(self, value: _Matrices) -> Iterator[Text]:
        from ...render.coverage import render_coverage_legend

        for workspace, matrix in value.items():
            heading_style = "bold reverse" if workspace == self.services.workspace else "bold"
            heading = Text(f" {format_workspace_name(workspace)} ", heading_style)
            if isinstance(matrix, UsageError):
                yield heading
                yield from split_into_lines(str(matrix), "red")
                yield Text()
            else:
                yield Text.assemble(heading, " ", self._format_status(workspace, matrix))
                yield self._render_next_step(workspace, matrix)
                yield Text()
                yield from self._render_matrix(workspace, matrix)
                yield from self._render_notes(workspace, matrix)
        yield render_coverage_legend()

    def _format_status(self, workspace: Workspace, matrix: "CoverageMatrix") -> str:
        from ...render.inventory import format_inventory_totals

        if not matrix.inventory.has_brain:
            return format_inventory_totals(matrix.inventory)
        findings = self.services.findings.get(workspace)
        status = "Checking…" if findings is None else format_finding_counts(findings)
        if matrix.saved_bytes:
            status += f" References replace {format_size(matrix.saved_bytes)} of copies."
        return status

    def _render_next_step(self, workspace: Workspace, matrix: "CoverageMatrix") -> Text:
        if workspace != self.services.workspace:
            return _render_key_hint("h", "to work here.", "dim")
        if not matrix.inventory.has_brain:
            return _render_key_hint("m", "to plan a migration. You see every change first, and can undo it.")
        findings = self.services.findings.get(workspace, [])
        if has_failures(findings):
            return _render_key_hint("s", "to plan a sync. It keeps every edit; 2 shows each finding.")
        if findings:
            return _render_key_hint("2", "to read each warning and what fixes it.")
        brain_path = format_location(workspace, workspace.brain)
        return _render_key_hint("4", f"to prove it on your real tools. Edit {brain_path}/ from now on.")

    def _render_matrix(self, workspace: Workspace, matrix: "CoverageMatrix") -> Iterator[Text]:
        from ...render.coverage import render_coverage_matrix

        if not matrix.rows:
            return
        findings = self.services.findings.get(workspace, [])
        drifted_paths = {finding.path for finding in findings if finding.severity == Severity.ERROR}
        yield from render_coverage_matrix(matrix, drifted_paths, self.app.size.width - _FRAME_WIDTH)
        yield Text()

    def _render_notes(self, workspace: Workspace, matrix: "CoverageMatrix") -> Iterator[Text]:
        """Yield the findings, or the skipped files if there is no brain yet."""
        if matrix.inventory.has_brain:
            findings = self.services.findings.get(workspace, [])
            lines = [Text.assemble(" ", render_finding_label(workspace, finding)) for finding in findings]
        else:
            skipped = matrix.inventory.skipped
            lines = [Text(f" Skipped: {format_diagnostic(workspace, diagnostic)}", "dim") for diagnostic in skipped]
        yield from lines[:_MAX_NOTE_LINES]
        if len(lines) > _MAX_NOTE_LINES:
            yield Text(f" and {len(lines) - _MAX_NOTE_LINES} more", "dim")
        if lines:
            yield Text()

    def on_resize(self) -> None:
        if self.is_loaded:
            self.update_details()

    def action_move_cursor(self, row_count: int) -> None:
        self.detail_view.scroll_relative(y=row_count, animate=False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "filter_rows"
