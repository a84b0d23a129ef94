"""`samebrain` with no command."""

from argparse import Namespace

from ...brain.workspace import Workspace
from ..progress import show_spinner
from ..terminal import is_interactive
from ..workspaces import is_user_home, open_selected_workspace, open_with_home


def _print_status(workspace: Workspace) -> None:
    from ...drift.engine import run_check
    from ...reports.inventory import build_inventory
    from ..render.findings import print_findings
    from ..render.inventory import print_inventory

    with show_spinner("Scanning…"):
        inventory = build_inventory(workspace)
    print_inventory(workspace, inventory)
    if inventory.has_brain:
        print_findings(workspace, run_check(workspace), "text")


def show_workspaces(workspaces: list[Workspace]) -> int:
    """Open the TUI on `workspaces`, or print the status of the first if there is no terminal."""
    if not is_interactive():
        _print_status(workspaces[0])
        return 0
    from ..tui.application import SamebrainApp

    app = SamebrainApp(workspaces)
    app.run()
    return app.return_code or 0


def run_command(arguments: Namespace) -> int:
    """Show the selected workspace and the home. In the home directory, `--home` is implied."""
    if is_user_home(arguments.directory):
        arguments.home = True
    return show_workspaces(open_with_home(open_selected_workspace(arguments)))
