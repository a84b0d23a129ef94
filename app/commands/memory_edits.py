"""The actions of `samebrain memory` that change the brain."""

import sys
from argparse import Namespace
from collections.abc import Callable
from datetime import date
from functools import partial
from typing import Any

from ...brain import transaction
from ...brain.models.agent import sanitize_agent_name
from ...brain.models.inbox import Inbox
from ...brain.workspace import Workspace
from ...core.errors import UsageError
from ...importers.builder import PlanBuilder
from ...planner.operations import memory
from ...planner.operations.edit import EditOperation
from ...planner.pipeline import build_plan
from ..editor import edit_text
from ..options import resolve_path_argument
from ..render.text import escape_text, format_diagnostic, format_location, print_json, print_to_stderr

BrainEdit = Callable[[PlanBuilder], None]

# These actions remove nothing, and agents run them without a terminal.
_UNCONFIRMED_ACTIONS = ("add", "pin", "unpin")
_METADATA_SUFFIXES = (".lock", ".json", ".jsonl")


def _parse_fact_metadata(arguments: Namespace) -> dict[str, Any]:
    metadata: dict[str, Any] = {}
    if arguments.pin:
        metadata["pinned"] = True
    if arguments.confidence is not None:
        if not 0 <= arguments.confidence <= 1:
            raise UsageError("--confidence is a number from 0 to 1")
        metadata["confidence"] = arguments.confidence
    if arguments.expires:
        try:
            metadata["expires_at"] = f"{date.fromisoformat(arguments.expires)}T23:59:59Z"
        except ValueError:
            raise UsageError("--expires takes a date such as 2027-03-31") from None
    return metadata


def _build_add_edit(workspace: Workspace, arguments: Namespace) -> BrainEdit:
    if not arguments.operands:
        raise UsageError("memory add needs a text")
    text = sys.stdin.read() if arguments.operands == ["-"] else " ".join(arguments.operands)
    agent_name = arguments.agent or ""
    if arguments.log:
        return partial(memory.add_log_entry, text=text, agent=agent_name)
    metadata = _parse_fact_metadata(arguments)
    return partial(
        memory.add_fact,
        text=text,
        agent=agent_name,
        metadata=metadata,
        share=arguments.share,
        propose=arguments.propose,
    )


def _parse_inbox_selection(arguments: Namespace) -> tuple[list[str] | None, str | None]:
    """Return the id prefixes, or None for `--all`, and the agent name, or None for any agent."""
    has_ids = bool(arguments.operands)
    if has_ids == arguments.all:
        raise UsageError(f"memory {arguments.action} takes either ids or --all")
    agent_name = arguments.agent and sanitize_agent_name(arguments.agent)
    return arguments.operands or None, agent_name


def _edit_pending_fact(workspace: Workspace, ids: list[str] | None, agent_name: str | None) -> str:
    facts = memory.select_pending_facts(Inbox(workspace.open_tree(), workspace), ids, agent_name)
    if len(facts) != 1:
        raise UsageError("--edit takes one id")
    text = edit_text(facts[0]["text"] + "\n")
    if text is None:
        raise UsageError("--edit: the editor exited with an error, so nothing was approved")
    return text


def _build_approve_edit(workspace: Workspace, arguments: Namespace) -> BrainEdit:
    ids, agent_name = _parse_inbox_selection(arguments)
    text = _edit_pending_fact(workspace, ids, agent_name) if arguments.edit else arguments.text
    return partial(
        memory.approve_facts,
        ids=ids,
        agent=agent_name,
        text=text,
        pin=arguments.pin,
        share=arguments.share,
        keep=arguments.keep,
    )


def _build_reject_edit(workspace: Workspace, arguments: Namespace) -> BrainEdit:
    ids, agent_name = _parse_inbox_selection(arguments)
    return partial(memory.reject_facts, ids=ids, agent=agent_name)


def _build_pin_edit(workspace: Workspace, arguments: Namespace) -> BrainEdit:
    if not arguments.operands:
        raise UsageError(f"memory {arguments.action} needs ids")
    is_pinned = arguments.action == "pin"
    return partial(memory.pin_facts, ids=arguments.operands, agent=arguments.agent or "", is_pinned=is_pinned)


def _build_prune_edit(workspace: Workspace, arguments: Namespace) -> BrainEdit:
    options = {"max_facts": arguments.max_facts, "fact_ttl_days": arguments.max_age, "eviction": arguments.eviction}
    policy = {key: value for key, value in options.items() if value is not None}
    return partial(memory.prune_facts, agent=arguments.agent or "", policy=policy, ids=arguments.operands)


def _build_delta_edit(workspace: Workspace, arguments: Namespace) -> BrainEdit:
    from ...planner.operations.state_delta import apply_delta

    if len(arguments.operands) != 1:
        raise UsageError("memory apply needs one file")
    path = workspace.get_tree_path(resolve_path_argument(arguments.directory, arguments.operands[0]))
    return partial(apply_delta, path=path, agent_name=arguments.agent or "")


_EDIT_BUILDERS = {
    "add": _build_add_edit,
    "approve": _build_approve_edit,
    "reject": _build_reject_edit,
    "pin": _build_pin_edit,
    "unpin": _build_pin_edit,
    "prune": _build_prune_edit,
    "apply": _build_delta_edit,
}


def _apply_without_confirmation(workspace: Workspace, operation: EditOperation, as_json: bool) -> None:
    # The plan is built under the lock, so that concurrent writers lose no fact.
    plan, messages = transaction.build_and_apply_plan(workspace, partial(build_plan, workspace, operation))
    if as_json:
        from ..render.plan_json import serialize_plan

        for message in messages:
            print_to_stderr(message)
        print_json(serialize_plan(workspace, plan) | {"applied": bool(plan.changes)})
        return
    for message in messages:
        print(escape_text(message))
    for diagnostic in plan.diagnostics:
        print(format_diagnostic(workspace, diagnostic))
    paths = [change.path for change in plan.file_changes if not change.path.endswith(_METADATA_SUFFIXES)]
    if paths:
        print(f"Changed {', '.join(format_location(workspace, path) for path in paths)}.")
    else:
        print("Done." if plan.changes else "Nothing to change.")


def run_edit(workspace: Workspace, arguments: Namespace) -> int:
    """Plan and apply the memory action in `arguments`, and return the exit status."""
    edit = _EDIT_BUILDERS[arguments.action](workspace, arguments)
    operation = EditOperation(f"memory {arguments.action}", edit)
    if arguments.action in _UNCONFIRMED_ACTIONS and not arguments.dry_run:
        _apply_without_confirmation(workspace, operation, arguments.json)
        return 0
    from ..review import run_operation

    return run_operation(workspace, operation, arguments)
