"""`samebrain scan`."""

from argparse import Namespace

from ...reports.inventory import build_inventory, serialize_inventory
from ..progress import show_spinner
from ..render.inventory import print_inventory
from ..render.text import print_json
from ..workspaces import open_selected_workspace


def run_command(arguments: Namespace) -> int:
    """List the files of each harness and how much of them is duplicated."""
    workspace = open_selected_workspace(arguments)
    with show_spinner("Scanning…"):
        inventory = build_inventory(workspace)
    if arguments.json:
        print_json(serialize_inventory(workspace, inventory))
    else:
        print_inventory(workspace, inventory)
    return 0
