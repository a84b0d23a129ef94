"""The files of a plan, each beside its diff."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from itertools import zip_longest
from typing import NamedTuple

from rich.text import Text

from ....brain.plan import Plan
from ....brain.workspace import Workspace
from ....core.filesystem.overlay_tree import Change
from ....core.text import decode_text
from ....reports.changes import (
    ChangeAction,
    find_moved_files,
    get_change_action,
    get_file_data,
    get_redacted_text,
    is_editable_source,
    sort_file_changes,
)
from ....reports.hunks import Hunk, compute_hunks, revert_hunks
from ...render.changes import render_block_destinations, render_change_heading, render_change_summary
from ...render.hunks import render_segment, render_segment_sides
from ...render.summary import render_diagnostics
from ...render.text import format_count, format_location
from .line_view import Line
from .list_detail import ListDetailView, Row

_ACTION_STYLES = {
    ChangeAction.CREATE: "green",
    ChangeAction.EDIT: "yellow",
    ChangeAction.LINK: "cyan",
    ChangeAction.REMOVE: "red",
}


class _HunkHeader(NamedTuple):
    line_index: int  # in the detail view
    label: str


def _format_hunk_label(hunk: Hunk, unchanged_count: int) -> str:
    label = f"line {hunk.new_range.start + 1}"
    if unchanged_count:
        label += f", after {format_count(unchanged_count, 'unchanged line')}"
    return label


def _render_hunk(hunk: Hunk, is_split: bool) -> list[Line]:
    lines: list[Line] = []
    for segment in hunk.segments:
        if is_split:
            lines.extend(zip_longest(*render_segment_sides(segment), fillvalue=Text()))
        else:
            lines.extend(render_segment(segment))
    return lines


class PlanView(ListDetailView[Change | None]):
    """The first row, whose value is None, is the summary."""

    list_title = "Files"

    def __init__(self, workspace: Workspace, plan: Plan) -> None:
        super().__init__()
        self.is_split = False
        self.is_folded = True
        self._workspace = workspace
        self._plan = plan
        self._moved_files = find_moved_files(plan)
        self._excluded_hunks: defaultdict[Change, set[int]] = defaultdict(set)
        self._hunk_headers: list[_HunkHeader] = []
        self._hunk_index = 0
        self._key_states = (False, False)

    @property
    def has_several_hunks(self) -> bool:
        return len(self._hunk_headers) > 1

    @property
    def can_exclude_hunk(self) -> bool:
        return bool(self._hunk_headers) and self._is_editable(self.selected_value)

    def _is_editable(self, change: Change | None) -> bool:
        # The unfolded view has one hunk for the whole file, so its indexes differ from those of `revert_hunks`.
        return change is not None and self.is_folded and is_editable_source(self._workspace, self._plan, change)

    def on_mount(self) -> None:
        rows: list[Row[Change | None]] = [Row(Text("Summary", "bold"), None)]
        for change in sort_file_changes(self._workspace, self._plan):
            action = get_change_action(change)
            label = Text.assemble(
                (f"{action:<7}", _ACTION_STYLES[action]), format_location(self._workspace, change.path)
            )
            rows.append(Row(label, change))
        has_summary = self._plan.diagnostics or self._plan.errors or self._plan.remaining_errors
        self.row_list.cursor_index = 0 if has_summary else 1
        self.set_rows(rows)

    def _render_hunk_header(self, index: int) -> Text:
        prefix = "▸ " if index == self._hunk_index else "  "
        change = self.selected_value
        if change and self._is_editable(change):
            prefix += "[ ] excluded " if index in self._excluded_hunks[change] else "[x] "
        return Text.assemble((prefix, "bold cyan"), (self._hunk_headers[index].label, "cyan"))

    def _append_hunks(self, change: Change, lines: list[Line]) -> None:
        """Append the line diff of `change` to `lines`, and record the index of each hunk header."""
        old_text = get_redacted_text(change.before) or ""
        new_text = get_redacted_text(change.after) or ""
        has_both_sides = bool(old_text and new_text)
        if self.is_folded:
            hunks = compute_hunks(old_text, new_text)
        else:
            hunks = compute_hunks(old_text, new_text, context_lines=sys.maxsize)
        previous_end = 0
        for index, hunk in enumerate(hunks):
            if has_both_sides:
                label = _format_hunk_label(hunk, unchanged_count=hunk.new_range.start - previous_end)
                self._hunk_headers.append(_HunkHeader(len(lines), label))
                lines.append(self._render_hunk_header(index))
            lines.extend(_render_hunk(hunk, self.is_split and has_both_sides))
            previous_end = hunk.new_range.stop

    def render_details(self, value: Change | None) -> Iterable[Line]:
        if value is None:
            hint = Text("Move down the list to see each file's diff. Undo reverts all of it exactly.")
            return [hint, Text(), *render_diagnostics(self._workspace, self._plan)]
        lines: list[Line] = [render_change_heading(self._workspace, self._plan, value), Text()]
        lines.extend(render_block_destinations(self._workspace, self._plan, value))
        summary = render_change_summary(self._workspace, value, self._moved_files.get(value.path))
        if summary:
            lines.extend(summary)
        else:
            self._append_hunks(value, lines)
        return lines

    def update_details(self, keep_scroll: bool = False) -> None:
        self._hunk_headers = []
        self._hunk_index = 0
        change = self.selected_value
        self.detail_view.set_lines(self.render_details(change), change.path if change else None, keep_scroll)
        # Redrawing the footer takes longer than drawing the diff, so it happens only if a key's state changed.
        key_states = (self.has_several_hunks, self.can_exclude_hunk)
        if key_states != self._key_states:
            self._key_states = key_states
            self.refresh_bindings()

    def move_hunk_cursor(self, offset: int) -> None:
        """Select the hunk that is `offset` hunks away, wrapping around at the ends."""
        previous_index = self._hunk_index
        self._hunk_index = (previous_index + offset) % len(self._hunk_headers)
        for index in (previous_index, self._hunk_index):
            self.detail_view.replace_line(self._hunk_headers[index].line_index, self._render_hunk_header(index))
        self.detail_view.scroll_to_line(self._hunk_headers[self._hunk_index].line_index)

    def toggle_hunk(self) -> None:
        """Exclude the selected hunk from the plan, or include it again."""
        change = self.selected_value
        if change:
            self._excluded_hunks[change] ^= {self._hunk_index}
            self.move_hunk_cursor(0)

    def get_text_overrides(self) -> dict[str, str]:
        """Map each file that has excluded hunks to its text without them."""
        overrides = {}
        for change, hunk_indexes in self._excluded_hunks.items():
            if hunk_indexes:
                old_text = decode_text(get_file_data(change.before), change.path)
                new_text = decode_text(get_file_data(change.after), change.path)
                overrides[change.path] = revert_hunks(old_text, new_text, hunk_indexes)
        return overrides
