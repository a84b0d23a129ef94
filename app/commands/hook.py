"""`samebrain hook`."""

from argparse import Namespace

from ...planner.operations.git_hook import InstallHookOperation, UninstallHookOperation
from ..review import run_operation
from ..workspaces import open_selected_workspace


def run_command(arguments: Namespace) -> int:
    """Install or uninstall the git pre-commit hook."""
    operation = InstallHookOperation() if arguments.action == "install" else UninstallHookOperation()
    return run_operation(open_selected_workspace(arguments), operation, arguments)
