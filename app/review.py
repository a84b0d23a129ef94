"""Runs an operation on the command line: resolve conflicts, show the plan, confirm, apply."""

from argparse import Namespace
from typing import Any

from rich.text import Text

from ..brain import transaction
from ..brain.journal import JournalRecord
from ..brain.plan import Plan
from ..brain.workspace import Workspace
from ..core.errors import DecisionRequiredError
from ..core.merge.conflicts import KEEP_BOTH, Choice
from ..planner.pipeline import Operation, build_plan
from .progress import show_spinner
from .prompts import ask_confirmation, ask_conflict_choice
from .render.changes import render_plan_changes
from .render.conflicts import print_conflict
from .render.console import print_lines
from .render.plan_json import serialize_plan
from .render.summary import format_plan_totals, list_migration_steps, render_diagnostics
from .render.text import escape_text, format_count, print_json, print_to_stderr
from .terminal import is_interactive


def recover_interrupted_plans(workspace: Workspace, arguments: Namespace) -> None:
    """Roll back any plan that a killed process left half applied, unless this is a dry run."""
    if arguments.dry_run:
        return
    for message in transaction.recover_interrupted(workspace):
        if arguments.json:
            print_to_stderr(message)
        else:
            print(escape_text(message))


def build_resolved_plan(workspace: Workspace, operation: Operation[Any], can_prompt: bool = False) -> Plan:
    """Build the plan for `operation`. With `can_prompt`, ask about each open conflict until none is left."""
    answers: dict[str, Choice] = {}
    while True:
        with show_spinner("Planning…"):
            plan = build_plan(workspace, operation, answers)
        conflicts = plan.open_conflicts
        if not can_prompt or not conflicts:
            return plan
        for number, conflict in enumerate(conflicts, 1):
            print_conflict(workspace, conflict, f"Conflict {number} of {len(conflicts)}")
            answers[conflict.id] = ask_conflict_choice(conflict)


def print_plan(workspace: Workspace, plan: Plan) -> None:
    """Print the diffs, unresolved conflicts and diagnostics of `plan`."""
    print_lines(render_plan_changes(workspace, plan))
    for conflict, choice in plan.conflicts:
        if choice is None:
            print_conflict(workspace, conflict, "Open conflict")
        elif choice == KEEP_BOTH:
            print_conflict(workspace, conflict, "Conflict, both sides kept unless one is listed as dropped")
    print_lines(render_diagnostics(workspace, plan))


def require_applicable(plan: Plan) -> None:
    """Raise `DecisionRequiredError` if `plan` has errors or open conflicts."""
    if plan.errors:
        raise DecisionRequiredError(f"nothing was written. {plan.errors[0]}")
    if plan.open_conflicts:
        raise DecisionRequiredError(
            f"{format_count(len(plan.open_conflicts), 'conflict')} to resolve, so nothing was written. "
            "Run it in a terminal to choose, or pass --prefer with a tool's name, agents, brain, newest or both"
        )


def _confirm_plan(plan: Plan) -> None:
    if not is_interactive():
        raise DecisionRequiredError(
            "nothing was written, since there is no terminal to ask in; pass --yes to apply this plan"
        )
    if not ask_confirmation(f"Apply this to {format_count(len(plan.file_changes), 'file')}?"):
        raise DecisionRequiredError("nothing was written")


def _get_exit_status(plan: Plan, is_dry_run: bool) -> int:
    if is_dry_run and plan.changes:
        return 0
    return 1 if plan.remaining_errors else 0


def _apply_plan(workspace: Workspace, plan: Plan, undone_record: JournalRecord | None) -> list[str]:
    """Write `plan`, and return the messages and next steps to print."""
    if undone_record:
        return transaction.undo_plan(workspace, undone_record)
    messages = transaction.apply_plan(workspace, plan)
    if plan.command == "migrate":
        messages = messages + list_migration_steps(workspace, plan)
    return [*messages, f"{workspace.format_command('undo')} reverts this."]


def review_and_apply_plan(
    workspace: Workspace, plan: Plan, arguments: Namespace, undone_record: JournalRecord | None = None
) -> int:
    """Print `plan`, ask for confirmation, apply it, and return the exit status.

    For an undo, `undone_record` is the journal record that `plan` reverts.
    """
    print_plan(workspace, plan)
    require_applicable(plan)
    if not plan.changes:
        # Applying an empty plan refreshes the local state.
        messages = [] if arguments.dry_run else transaction.apply_plan(workspace, plan)
        print_lines(Text(escape_text(line)) for line in [*messages, "Nothing to change."])
    elif arguments.dry_run:
        print(f"Dry run, nothing was written. It would be: {format_plan_totals(plan)}.")
    else:
        if not arguments.yes:
            _confirm_plan(plan)
        with show_spinner("Writing…"):
            messages = _apply_plan(workspace, plan, undone_record)
        print_lines([Text(f"Done: {format_plan_totals(plan)}.", "bold green")])
        print_lines(Text("  " + escape_text(line)) for line in messages)
    return _get_exit_status(plan, arguments.dry_run)


def _apply_without_prompt(workspace: Workspace, plan: Plan, is_confirmed: bool) -> None:
    if plan.changes and not is_confirmed:
        raise DecisionRequiredError("nothing was written, since --json never prompts; pass --yes to apply this plan")
    for message in transaction.apply_plan(workspace, plan):
        print_to_stderr(message)


def _run_with_json_output(workspace: Workspace, operation: Operation[Any], arguments: Namespace) -> int:
    """Standard output receives exactly one JSON object whenever the exit status is 0 or 1."""
    document = serialize_plan(workspace, Plan(arguments.command))
    try:
        recover_interrupted_plans(workspace, arguments)
        plan = build_resolved_plan(workspace, operation)
    except DecisionRequiredError as error:
        print_json(document | {"blockers": [str(error)]})
        raise
    document = serialize_plan(workspace, plan)
    try:
        require_applicable(plan)
        if not arguments.dry_run:
            _apply_without_prompt(workspace, plan, arguments.yes)
            document["applied"] = bool(plan.changes)
    except DecisionRequiredError:
        print_json(document)
        raise
    print_json(document)
    return _get_exit_status(plan, arguments.dry_run)


def run_operation(workspace: Workspace, operation: Operation[Any], arguments: Namespace) -> int:
    """Plan and apply `operation` according to `--yes`, `--dry-run` and `--json`. Returns the exit status."""
    if arguments.json:
        return _run_with_json_output(workspace, operation, arguments)
    recover_interrupted_plans(workspace, arguments)
    plan = build_resolved_plan(workspace, operation, can_prompt=is_interactive() and not arguments.dry_run)
    return review_and_apply_plan(workspace, plan, arguments)
