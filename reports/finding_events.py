"""Turns the successive results of a watcher into events."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from ..brain.workspace import Workspace
from ..drift.findings import Finding

FindingsByWorkspace = Mapping[Workspace, list[Finding]]


class EventKind(StrEnum):
    """The values appear in JSON."""

    FOUND = "found"
    CLEARED = "cleared"


class FindingEvent(NamedTuple):
    """A finding that appeared or disappeared."""

    kind: EventKind
    workspace: Workspace
    finding: Finding


def _index_findings(findings_by_workspace: FindingsByWorkspace, kind: EventKind) -> dict[object, FindingEvent]:
    """The key omits the line number, so a finding that only moved causes no event."""
    return {
        (workspace, finding.id, finding.severity, finding.harness): FindingEvent(kind, workspace, finding)
        for workspace, findings in findings_by_workspace.items()
        for finding in findings
    }


def list_finding_events(previous: FindingsByWorkspace, current: FindingsByWorkspace) -> list[FindingEvent]:
    """Return a CLEARED event for each finding only in `previous`, then a FOUND event for each only in `current`."""
    previous_events = _index_findings(previous, EventKind.CLEARED)
    current_events = _index_findings(current, EventKind.FOUND)
    cleared = [event for key, event in previous_events.items() if key not in current_events]
    found = [event for key, event in current_events.items() if key not in previous_events]
    return cleared + found
