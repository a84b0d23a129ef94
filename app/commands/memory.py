"""`samebrain memory`. The actions that write are in `memory_edits`, so that listing does not import the planner."""

from argparse import Namespace

from ...brain.workspace import Workspace
from ...reports.facts import ApprovedFactRow, PendingFactRow, list_approved_facts, list_pending_facts
from ..render.text import colorize_text, escape_text, format_count, print_json
from ..workspaces import open_selected_workspace

_FLAG_INDENT = " " * 12


def _format_fact(fact: ApprovedFactRow | PendingFactRow) -> str:
    labels = []
    if fact.agent:
        labels.append(f"agent {fact.agent}")
    if fact.metadata.get("harness"):
        labels.append(str(fact.metadata["harness"]))
    if fact.metadata.get("learned_at"):
        labels.append(str(fact.metadata["learned_at"])[: len("YYYY-MM-DD")])
    if fact.metadata.get("pinned"):
        labels.append("pinned")
    if isinstance(fact, ApprovedFactRow) and fact.is_shared:
        labels.append("shared")
    text = escape_text(" ".join(fact.text.split()))
    label_text = escape_text(", ".join(labels))
    return f"{colorize_text(fact.id, 'bold')}  {text}  {colorize_text(label_text, 'dim')}"


def _print_approved_facts(workspace: Workspace, arguments: Namespace) -> None:
    facts = list_approved_facts(workspace, arguments.agent)
    if arguments.json:
        print_json({"facts": [fact.to_json() for fact in facts]})
        return
    print("\n".join([*map(_format_fact, facts), f"{format_count(len(facts), 'fact')}."]))


def _print_pending_facts(workspace: Workspace, arguments: Namespace) -> None:
    facts = list_pending_facts(workspace, arguments.agent)
    if arguments.json:
        print_json({"facts": [fact.to_json() for fact in facts]})
        return
    for fact in facts:
        print(_format_fact(fact))
        for flag in fact.flags:
            print(_FLAG_INDENT + colorize_text(escape_text(f"! {flag}"), "warning"))
    if facts:
        next_step = f"{workspace.format_command('memory approve ID')} or `reject` decides."
    else:
        next_step = f"{workspace.format_command('sync')} collects what the tools have learned."
    print(f"{format_count(len(facts), 'fact')} waiting. {next_step}")


def run_command(arguments: Namespace) -> int:
    """List the approved or the pending facts, or change them."""
    workspace = open_selected_workspace(arguments)
    if arguments.action == "list":
        _print_approved_facts(workspace, arguments)
        return 0
    if arguments.action == "inbox":
        _print_pending_facts(workspace, arguments)
        return 0
    from .memory_edits import run_edit

    return run_edit(workspace, arguments)
