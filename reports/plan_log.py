"""The plans that the journal of a workspace records."""

from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from ..brain import journal
from ..brain.plan import Plan
from ..brain.workspace import Workspace


class PlanStatus(StrEnum):
    """The values appear in JSON."""

    APPLIED = "applied"
    UNDONE = "undone"
    INTERRUPTED = "interrupted"


class LoggedPlan(NamedTuple):
    """One journal record. `plan` has the command and the changes, and nothing else."""

    number: int
    created_at: datetime
    status: PlanStatus
    plan: Plan


class PlanLog(NamedTuple):
    """The readable records, newest first, and the paths of the unreadable ones."""

    entries: list[LoggedPlan]
    damaged_files: list[str]


def _get_status(record: journal.JournalRecord) -> PlanStatus:
    if record.status in (PlanStatus.APPLIED, PlanStatus.UNDONE):
        return PlanStatus(record.status)
    return PlanStatus.INTERRUPTED


def read_plan_log(workspace: Workspace, max_count: int | None = None) -> PlanLog:
    """Read the newest `max_count` journal records, or all of them."""
    log = PlanLog(entries=[], damaged_files=[])
    newest_first = list(reversed(journal.list_records(workspace)))
    for record in newest_first[:max_count]:
        contents = record.try_read_contents()
        if contents is None:
            log.damaged_files.append(record.file)
            continue
        plan = Plan(contents.command, contents.changes)
        log.entries.append(
            LoggedPlan(record.number, datetime.fromisoformat(contents.applied_at), _get_status(record), plan)
        )
    return log


def serialize_logged_plan(workspace: Workspace, entry: LoggedPlan) -> dict[str, Any]:
    """Return the JSON object for `entry` in `log --json`."""
    return {
        "number": entry.number,
        "command": entry.plan.command,
        "at": entry.created_at.isoformat(timespec="seconds"),
        "status": entry.status,
        "paths": [workspace.format_path(change.path) for change in entry.plan.file_changes],
    }
