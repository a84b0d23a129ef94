"""The file changes of a plan as styled lines, for the command line and the TUI. No secret is ever shown."""

from collections.abc import Iterator

from rich.text import Text

from ...brain.lock import AdapterRecord
from ...brain.plan import Plan
from ...brain.workspace import Workspace
from ...core.errors import FileReadError
from ...core.filesystem.overlay_tree import Change
from ...core.filesystem.tree import Entry, EntryKind
from ...core.markdown.blocks import normalize_whitespace
from ...core.text import decode_lenient
from ...reports.changes import (
    find_moved_files,
    get_redacted_text,
    is_harness_settings_file,
    iter_changed_settings,
    sort_file_changes,
)
from ...reports.plan_summary import BlockDestination, list_block_destinations
from .hunks import ADDED_STYLE, REMOVED_STYLE, render_line_diff
from .text import escape_text, format_count, format_location, truncate_text

_EXCERPT_LENGTH = 30


def _format_symlink_target(entry: Entry) -> str:
    return escape_text(decode_lenient(entry.data)).replace("\n", "\\n")


def _describe_change(change: Change, adapter: AdapterRecord | None) -> str:
    if change.after is None:
        return "is removed"
    if change.after.kind == EntryKind.SYMLINK:
        target = _format_symlink_target(change.after)
        return f"becomes a link to {target}" if change.before else f"is a new link to {target}"
    if change.before is None:
        return f"is a new {adapter.mechanism}" if adapter else "is a new file"
    if change.before.kind == EntryKind.SYMLINK:
        return f"was a link to {_format_symlink_target(change.before)} and becomes a file"
    if adapter and adapter.includes and not change.before.data.startswith(b"@"):
        return "becomes an include"
    return "changes"


def render_change_heading(workspace: Workspace, plan: Plan, change: Change) -> Text:
    """Return the path of `change`, what happens to the file, and why the adapter has its mechanism."""
    adapter = plan.adapters.get(change.path) or plan.assets.get(change.path)
    if adapter and adapter.is_read_only:
        adapter = None
    description = _describe_change(change, adapter)
    if adapter and adapter.reason:
        description += f": {adapter.reason}"
    return Text.assemble((format_location(workspace, change.path), "bold"), " ", description)


def _render_destination(workspace: Workspace, destination: BlockDestination) -> Text:
    if destination.location:
        return Text(f"→ {format_location(workspace, destination.location.path, destination.location.line)}", "green")
    if destination.drop_reason:
        return Text(f"→ dropped: {escape_text(destination.drop_reason)}", "yellow")
    return Text("→ in the brain", "green")


def render_block_destinations(workspace: Workspace, plan: Plan, change: Change) -> Iterator[Text]:
    """Yield where each block goes, if `change` turns a file into a reference."""
    destinations = list_block_destinations(workspace, plan, change)
    if not destinations:
        return
    yield Text("Its text has moved. This is where each block went:", "bold")
    for destination in destinations:
        excerpt = truncate_text(escape_text(normalize_whitespace(destination.block.text)), _EXCERPT_LENGTH)
        padded_excerpt = excerpt.ljust(_EXCERPT_LENGTH + 1)
        yield Text.assemble((f"  {padded_excerpt} ", "dim"), _render_destination(workspace, destination))
    yield Text()


def _render_settings_diff(change: Change) -> list[Text]:
    """Settings are shown key by key, because the context lines of a line diff may contain secrets."""
    try:
        settings = list(iter_changed_settings(change))
    except FileReadError:
        return [Text("  (settings that cannot be parsed, so they are not shown)", "dim")]
    lines = []
    for setting in settings:
        assignment = escape_text(f"{setting.key}: {setting.value!r}")
        if setting.is_added:
            lines.append(Text(f"+ {assignment}", ADDED_STYLE))
        else:
            lines.append(Text(f"- {assignment}", REMOVED_STYLE))
    return lines or [Text("  (no setting changes)", "dim")]


def _describe_metadata_file(workspace: Workspace, path: str, text: str) -> str | None:
    if path.endswith("adapters.lock"):
        line_count = text.count("\n")
        return f"the record of what was written where: {format_count(line_count, 'line')}"
    if path == workspace.get_brain_path("assemble.py"):
        return "samebrain's script that rebuilds an agent with Python alone"
    if path.endswith(("/inbox.json", "memory/facts.jsonl")):
        return "the record of where each fact came from and what was decided"
    return None


def render_change_summary(workspace: Workspace, change: Change, moved_to: str | None = None) -> list[Text]:
    """Return the lines that replace the line diff of `change`, or an empty list if it needs a line diff.

    `moved_to` is the path of the file that receives the identical content.
    """
    if moved_to:
        return [Text(f"  Its content is now in {format_location(workspace, moved_to)}, byte for byte.", "dim")]
    old_text = get_redacted_text(change.before)
    new_text = get_redacted_text(change.after)
    if old_text is None or new_text is None:
        return [Text("  (a binary file)", "dim")]
    description = _describe_metadata_file(workspace, change.path, new_text)
    if description:
        return [Text(f"  ({description})", "dim")]
    if not (old_text and new_text):
        return []
    if is_harness_settings_file(workspace, change.path):
        return _render_settings_diff(change)
    if old_text == new_text and change.before and change.after and change.before.mode != change.after.mode:
        return [Text(f"  mode {change.before.mode:o} becomes {change.after.mode:o}", "dim")]
    return []


def render_change_body(workspace: Workspace, change: Change, moved_to: str | None = None) -> list[Text]:
    """Return the summary of `change` if it has one, and else its line diff."""
    summary = render_change_summary(workspace, change, moved_to)
    if summary:
        return summary
    return list(render_line_diff(get_redacted_text(change.before) or "", get_redacted_text(change.after) or ""))


def render_plan_changes(workspace: Workspace, plan: Plan) -> Iterator[Text]:
    """Yield the heading and the body of every file change in `plan`."""
    moved_files = find_moved_files(plan)
    for change in sort_file_changes(workspace, plan):
        yield render_change_heading(workspace, plan, change)
        body = render_change_body(workspace, change, moved_files.get(change.path))
        if body:
            yield from body
            yield Text()
