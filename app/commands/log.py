"""`samebrain log`."""

from argparse import Namespace

from ...reports.plan_log import LoggedPlan, read_plan_log, serialize_logged_plan
from ..render.text import escape_text, format_count, print_json, print_to_stderr
from ..workspaces import open_selected_workspace


def _format_entry(entry: LoggedPlan) -> str:
    timestamp = f"{entry.created_at.astimezone():%Y-%m-%d %H:%M}"
    files = format_count(len(entry.plan.file_changes), "file")
    return escape_text(f"{entry.number:>3}  {timestamp}  {entry.plan.command:<15}{entry.status:<12}{files}")


def run_command(arguments: Namespace) -> int:
    """List the plans in the journal, newest first."""
    workspace = open_selected_workspace(arguments)
    log = read_plan_log(workspace)
    for path in log.damaged_files:
        print_to_stderr(f"samebrain: {path}: is damaged, and is omitted")
    if arguments.json:
        print_json({"plans": [serialize_logged_plan(workspace, entry) for entry in log.entries]})
    elif log.entries:
        print("\n".join(map(_format_entry, log.entries)))
    else:
        print("No plan has been applied here.")
    return 0
