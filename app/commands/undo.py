"""`samebrain undo`."""

from argparse import Namespace

from ...brain import journal, transaction
from ...planner.operations.undo import UndoOperation
from ..review import build_resolved_plan, recover_interrupted_plans, review_and_apply_plan
from ..workspaces import open_selected_workspace


def run_command(arguments: Namespace) -> int:
    """Revert the most recent plan."""
    workspace = open_selected_workspace(arguments)
    if journal.list_interrupted_records(workspace):
        # The rollback of the interrupted plan is the requested undo, so the plan before it stays applied.
        recover_interrupted_plans(workspace, arguments)
        return 0
    record = transaction.find_last_applied(workspace)
    if record is None:
        print("Nothing to undo.")
        return 0
    plan = build_resolved_plan(workspace, UndoOperation(record))
    return review_and_apply_plan(workspace, plan, arguments, undone_record=record)
