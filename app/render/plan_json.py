"""A plan as JSON, for `diff`, `migrate`, `sync`, `restore` and `accept`."""

from typing import Any

from ...brain.diagnostic import Diagnostic
from ...brain.plan import Plan
from ...brain.workspace import Workspace
from ...core.filesystem.overlay_tree import Change
from ...core.merge.conflicts import Conflict, Side
from ...core.secrets import redact_secrets
from ...reports.changes import get_change_action
from ...reports.conflict_sides import get_origin_date
from .changes import render_change_body


def _serialize_change(workspace: Workspace, change: Change) -> dict[str, Any]:
    return {
        "path": workspace.format_path(change.path),
        "action": get_change_action(change),
        "diff": [line.plain for line in render_change_body(workspace, change)],
    }


def _serialize_origins(workspace: Workspace, side: Side) -> list[dict[str, Any]]:
    origins = []
    for origin in side.origins:
        date = get_origin_date(workspace, side, origin)
        origins.append(
            {
                "harness": origin.harness or None,
                "path": workspace.format_path(origin.path),
                "line": origin.line or None,
                "date": date.isoformat(timespec="seconds") if date else None,
            }
        )
    return origins


def _serialize_conflict(workspace: Workspace, conflict: Conflict) -> dict[str, Any]:
    return {
        "id": conflict.id,
        "kind": "disagreement",
        "path": workspace.format_path(conflict.path),
        "sides": [redact_secrets(side.text) for side in conflict.sides],
        "origins": [_serialize_origins(workspace, side) for side in conflict.sides],
    }


def _serialize_diagnostic(workspace: Workspace, diagnostic: Diagnostic) -> dict[str, Any]:
    return {
        "kind": diagnostic.kind,
        "path": workspace.format_path(diagnostic.path),
        "message": diagnostic.message,
        "line": diagnostic.line,
    }


def serialize_plan(workspace: Workspace, plan: Plan) -> dict[str, Any]:
    """Return the JSON object for `plan`, with "applied" false. Call it before applying: it reads file dates."""
    return {
        "changes": [_serialize_change(workspace, change) for change in plan.file_changes],
        "conflicts": [_serialize_conflict(workspace, conflict) for conflict in plan.open_conflicts],
        "notes": [_serialize_diagnostic(workspace, diagnostic) for diagnostic in plan.diagnostics],
        "blockers": list(plan.errors),
        "remaining_errors": list(plan.remaining_errors),
        "applied": False,
    }
