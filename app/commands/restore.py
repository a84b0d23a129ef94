"""`samebrain restore`."""

from argparse import Namespace

from ...planner.operations.fix import RestoreOperation
from ..options import parse_targets
from ..review import run_operation
from ..workspaces import open_selected_workspace


def run_command(arguments: Namespace) -> int:
    """Discard the changes that the selected findings report."""
    workspace = open_selected_workspace(arguments)
    return run_operation(workspace, RestoreOperation(parse_targets(workspace, arguments)), arguments)
