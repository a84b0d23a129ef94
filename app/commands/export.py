"""`samebrain export`."""

import os
from argparse import Namespace

from ...planner.operations.export import ExportOperation
from ..review import build_resolved_plan, recover_interrupted_plans, review_and_apply_plan
from ..workspaces import open_selected_workspace


def run_command(arguments: Namespace) -> int:
    """Write an agent as a standalone profile in the `--out` directory."""
    workspace = open_selected_workspace(arguments)
    recover_interrupted_plans(workspace, arguments)
    output_directory = os.path.join(os.path.realpath(arguments.directory), os.path.expanduser(arguments.out))
    operation = ExportOperation(arguments.agent, arguments.format, output_directory, arguments.allow_degraded)
    plan = build_resolved_plan(workspace, operation)
    if all(change.before is None for change in plan.file_changes):
        # A plan that only creates files cannot lose data, so it needs no confirmation.
        arguments.yes = True
    return review_and_apply_plan(workspace, plan, arguments)
