"""The History page: the plans that were applied, and the commits that changed the brain."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING

from rich.text import Text

from ....brain.workspace import Workspace
from ...render.console import split_into_lines
from ...render.text import escape_text
from ..keymap import KeyGroup, build_bindings
from ..widgets.list_detail import Row
from .base import Page

if TYPE_CHECKING:
    from ....brain.history import Commit
    from ....brain.plan import Plan

_MAX_PLANS = 100
_MAX_DIFF_LINES = 3000
_DIFF_MARKER_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def _render_label(date: datetime, kind: str, subject: str, kind_style: str = "dim") -> Text:
    return Text.assemble(
        (f"{date.astimezone():%m-%d %H:%M} ", "dim"), (f"{kind:<6} ", kind_style), escape_text(subject)
    )


def _render_diff(workspace: Workspace, entry: "Commit | Plan") -> Iterator[Text]:
    from ....brain.history import Commit, read_commit_diff
    from ...render.changes import render_plan_changes

    if not isinstance(entry, Commit):
        yield from render_plan_changes(workspace, entry)
        return
    for line in split_into_lines(read_commit_diff(workspace, entry.id)):
        yield Text(line.plain, _DIFF_MARKER_STYLES.get(line.plain[:1], ""))


class HistoryPage(Page["Commit | Plan"]):
    """Lists plans and commits together, newest first."""

    BINDINGS = build_bindings(KeyGroup.HISTORY)
    key_groups = (KeyGroup.HISTORY,)
    needs_brain = False
    list_title = "Plans and commits"
    detail_title = "Changes"
    empty_message = "Nothing has been applied here yet."

    def read_rows(self, workspace: Workspace) -> list[Row["Commit | Plan"]]:
        from ....brain.history import list_commits
        from ....reports.plan_log import PlanStatus, read_plan_log

        rows_by_date: defaultdict[datetime, list[Row[Commit | Plan]]] = defaultdict(list)
        for commit in list_commits(workspace):
            rows_by_date[commit.date].append(Row(_render_label(commit.date, "commit", commit.subject), commit))
        for entry in read_plan_log(workspace, _MAX_PLANS).entries:
            if entry.status == PlanStatus.APPLIED:
                label = _render_label(entry.created_at, "plan", entry.plan.command, "cyan")
            else:
                label = _render_label(entry.created_at, entry.status, entry.plan.command)
            rows_by_date[entry.created_at].append(Row(label, entry.plan))
        return [row for date in sorted(rows_by_date, reverse=True) for row in rows_by_date[date]]

    def render_details(self, value: "Commit | Plan") -> Iterator[Text]:
        lines = _render_diff(self.services.workspace, value)
        yield from islice(lines, _MAX_DIFF_LINES)
        if next(lines, None) is not None:
            yield Text(f"Only the first {_MAX_DIFF_LINES:,} lines are shown.", "dim")
