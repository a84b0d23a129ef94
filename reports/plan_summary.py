"""A summary of a plan: the copies that it replaces, and where their blocks go."""

from typing import NamedTuple

from ..brain.diagnostic import DiagnosticKind
from ..brain.lock import AdapterRecord
from ..brain.plan import Plan
from ..brain.workspace import Workspace
from ..core.filesystem.overlay_tree import Change
from ..core.filesystem.tree import EntryKind, is_within
from ..core.markdown.blocks import Block, split_blocks
from .changes import get_redacted_text


class BlockLocation(NamedTuple):
    """A tree path and a line in that file."""

    path: str
    line: int


class BlockDestination(NamedTuple):
    """What happens to one block. With neither `location` nor `drop_reason`, the brain already has it."""

    block: Block
    location: BlockLocation | None
    drop_reason: str | None


def _get_reference_adapter(plan: Plan, path: str) -> AdapterRecord | None:
    adapter = plan.adapters.get(path)
    return adapter if adapter and (adapter.link or adapter.includes) else None


def count_replaced_copies(plan: Plan) -> int:
    """Return the number of regular files that `plan` turns into a symlink or an include."""
    return sum(
        1
        for change in plan.changes
        if change.before and change.before.kind == EntryKind.FILE and _get_reference_adapter(plan, change.path)
    )


def list_adapter_harnesses(plan: Plan) -> set[str]:
    """Return the names of the harnesses that have an adapter after `plan`."""
    return {adapter.harness for adapter in plan.list_records() if adapter.harness}


def _locate_written_blocks(workspace: Workspace, plan: Plan, adapter: AdapterRecord) -> dict[str, BlockLocation]:
    """Map each block key to its location after `plan`. A source of `adapter` takes precedence over other files."""
    changes = [
        change
        for change in plan.file_changes
        if change.path.endswith(".md")
        and change.path != adapter.path
        and (change.path in adapter.sources or is_within(change.path, workspace.brain))
    ]
    locations = {}
    for change in sorted(changes, key=lambda change: change.path in adapter.sources):
        for block in split_blocks(get_redacted_text(change.after) or "").blocks:
            locations[block.key] = BlockLocation(change.path, block.line)
    return locations


def list_block_destinations(workspace: Workspace, plan: Plan, change: Change) -> list[BlockDestination]:
    """Return where each block of a file goes if `change` turns the file into a reference, and else an empty list."""
    adapter = _get_reference_adapter(plan, change.path)
    old_text = get_redacted_text(change.before)
    if adapter is None or not old_text:
        return []
    locations = _locate_written_blocks(workspace, plan, adapter)
    drop_reasons = {
        diagnostic.line: diagnostic.reason or diagnostic.message
        for diagnostic in plan.diagnostics
        if diagnostic.kind == DiagnosticKind.DROPPED and diagnostic.path == change.path
    }
    return [
        BlockDestination(block, locations.get(block.key), drop_reasons.get(block.line))
        for block in split_blocks(old_text).blocks
    ]
