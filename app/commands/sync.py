"""`samebrain migrate` and `samebrain sync`."""

from argparse import Namespace

from ...planner.operations.sync import SyncOperation
from ..options import build_sync_request, parse_targets
from ..review import run_operation
from ..workspaces import open_selected_workspace


def run_command(arguments: Namespace) -> int:
    """Import into the brain and update the adapters, for the given targets or for all findings."""
    workspace = open_selected_workspace(arguments)
    operation = SyncOperation(arguments.command, build_sync_request(arguments), parse_targets(workspace, arguments))
    return run_operation(workspace, operation, arguments)
