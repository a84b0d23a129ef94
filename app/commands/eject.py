"""`samebrain eject`."""

from argparse import Namespace

from ...planner.operations.eject import EjectOperation
from ..review import run_operation
from ..workspaces import open_selected_workspace


def run_command(arguments: Namespace) -> int:
    """Replace every adapter with a file that works without the brain."""
    return run_operation(open_selected_workspace(arguments), EjectOperation(), arguments)
