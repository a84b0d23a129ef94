"""`samebrain accept`."""

from argparse import Namespace

from ...planner.operations.fix import AcceptOperation
from ..options import parse_targets
from ..review import run_operation
from ..workspaces import open_selected_workspace


def run_command(arguments: Namespace) -> int:
    """Add an `[[accept]]` rule to brain.toml for each selected finding."""
    workspace = open_selected_workspace(arguments)
    return run_operation(workspace, AcceptOperation(parse_targets(workspace, arguments)), arguments)
