"""`samebrain diff`."""

from argparse import Namespace

from ...planner.operations.sync import SyncOperation
from ..options import build_sync_request, parse_targets
from ..render.plan_json import serialize_plan
from ..render.summary import format_plan_totals
from ..render.text import print_json
from ..review import build_resolved_plan, print_plan, require_applicable
from ..workspaces import open_selected_workspace


def run_command(arguments: Namespace) -> int:
    """Print the plan that `sync` would apply with the same arguments."""
    workspace = open_selected_workspace(arguments)
    operation = SyncOperation("sync", build_sync_request(arguments), parse_targets(workspace, arguments))
    plan = build_resolved_plan(workspace, operation)
    if arguments.json:
        print_json(serialize_plan(workspace, plan))
        return 1 if plan.errors or plan.open_conflicts else 0
    print_plan(workspace, plan)
    require_applicable(plan)
    if plan.changes:
        print(f"{workspace.format_command('sync')} would mean: {format_plan_totals(plan)}.")
    else:
        print("Nothing to change.")
    return 0
