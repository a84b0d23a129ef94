"""Every key of the TUI. The footer, the help and the command palette are all derived from `KEYMAP`."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol, runtime_checkable

from textual.binding import Binding, BindingType

PAGE_NAMES = ("overview", "drift", "context", "agents", "memory", "history")


class KeyGroup(StrEnum):
    """The values are the headings in the help."""

    GLOBAL = "Everywhere"
    MAIN = "Main"
    LISTS = "Lists"
    DRIFT = "Drift"
    CONTEXT = "Context"
    AGENTS = "Agents"
    MEMORY = "Memory"
    HISTORY = "History"
    SETUP = "Setup"
    CONFLICT = "Conflict"
    MERGED_TEXT = "Merged text"
    REVIEW = "Review"


class KeyAction(NamedTuple):
    """Comma-separated Textual key names, and the Textual action that they run."""

    keys: str
    action: str
    description: str
    footer_label: str | None = None


@runtime_checkable
class HasKeyGroups(Protocol):
    """A screen that lists its keys in the help and the command palette."""

    def get_key_groups(self) -> Sequence[KeyGroup]: ...


KEYMAP: dict[KeyGroup, list[KeyAction]] = {
    KeyGroup.GLOBAL: [
        KeyAction("question_mark", "show_help", "Show the keys", "Help"),
        KeyAction("q", "quit", "Quit", "Quit"),
        KeyAction("t", "toggle_theme", "Switch between the light and the dark theme"),
    ],
    KeyGroup.MAIN: [
        KeyAction("m", "app.migrate", "Import everything into a brain", "Migrate"),
        KeyAction("s", "app.sync", "Import all edits and update the adapters", "Sync"),
        KeyAction("h", "switch_workspace", "Switch between the project and your home", "Project/home"),
        KeyAction("u", "app.undo", "Undo the last plan"),
        KeyAction("M", "app.reconfigure", "Sync with other sources, tools or layout"),
        KeyAction("G", "app.toggle_git_hook", "Install or remove the git pre-commit hook"),
        KeyAction("E", "app.eject", "Eject: make every adapter a standalone file"),
        *(
            KeyAction(str(number), f"show_page('{name}')", f"Go to {name.title()}")
            for number, name in enumerate(PAGE_NAMES, 1)
        ),
        KeyAction("right,right_square_bracket", "cycle_page(1)", "Next page"),
        KeyAction("left,left_square_bracket", "cycle_page(-1)", "Previous page"),
    ],
    KeyGroup.LISTS: [
        KeyAction("j,down", "move_cursor(1)", "Down"),
        KeyAction("k,up", "move_cursor(-1)", "Up"),
        KeyAction("pagedown,ctrl+d", "scroll_details(1)", "Scroll the details down"),
        KeyAction("pageup,ctrl+u", "scroll_details(-1)", "Scroll the details up"),
        KeyAction("slash", "filter_rows", "Filter the list", "Filter"),
        KeyAction("o", "open_file", "Open the file in $EDITOR"),
    ],
    KeyGroup.DRIFT: [
        KeyAction("a", "sync_finding", "Sync this finding alone, keeping its edits", "Sync one"),
        KeyAction("r", "restore_finding", "Discard the change that this finding reports", "Restore"),
        KeyAction("i", "accept_finding", "Accept this finding in brain.toml", "Accept"),
    ],
    KeyGroup.CONTEXT: [
        KeyAction("d", "choose_directory", "Choose the directory that the tool starts in", "Directory"),
    ],
    KeyGroup.AGENTS: [
        KeyAction("p", "prove_agent", "Test it against the real tools, offline", "Prove"),
        KeyAction("r", "run_agent", "Start a tool as this agent", "Run"),
        KeyAction("x", "export_agent", "Write it as a standalone profile", "Export"),
    ],
    KeyGroup.MEMORY: [
        KeyAction("a", "approve_fact", "Approve this fact; it stays private", "Approve"),
        KeyAction("e", "edit_fact", "Edit this fact, then approve it", "Edit"),
        KeyAction("r", "reject_fact", "Reject this fact, or remove an approved one", "Reject"),
        KeyAction("p", "toggle_pin", "Pin or unpin it; a pinned fact is never pruned", "Pin"),
        KeyAction("S", "share_fact", "Approve this fact and make it committable"),
        KeyAction("A", "approve_all", "Approve all facts that are not flagged"),
        KeyAction("n", "add_fact", "Add a fact"),
        KeyAction("P", "prune_facts", "Prune by the retention policy"),
        KeyAction("D", "apply_delta", "Apply an OAP state delta"),
    ],
    KeyGroup.HISTORY: [
        KeyAction("u", "app.undo", "Undo the last plan", "Undo"),
    ],
    KeyGroup.SETUP: [
        KeyAction("space", "toggle_row", "Select or deselect this row", "Toggle"),
        KeyAction("enter", "submit", "Build the plan; nothing is written yet", "Plan"),
        KeyAction("f", "add_source", "Import a file, profile directory or archive too", "Add source"),
        KeyAction("escape", "dismiss", "Cancel", "Cancel"),
    ],
    KeyGroup.CONFLICT: [
        KeyAction("1", "keep_side(0)", "Keep side 1", "First"),
        KeyAction("2", "keep_side(1)", "Keep side 2", "Second"),
        KeyAction("3", "keep_side(2)", "Keep side 3", "Third"),
        KeyAction("4", "keep_side(3)", "Keep side 4"),
        KeyAction("5", "keep_side(4)", "Keep side 5"),
        KeyAction("b", "keep_all", "Keep all sides", "Both"),
        KeyAction("e", "edit_text", "Write the text to keep", "Edit"),
        KeyAction("r", "toggle_remaining", "Apply your next choice to all remaining conflicts", "The rest"),
        KeyAction("p,left", "show_previous", "Back to the previous conflict", "Back"),
        KeyAction("escape", "dismiss", "Cancel", "Cancel"),
    ],
    KeyGroup.MERGED_TEXT: [
        KeyAction("enter", "submit", "Continue to the diffs", "Review"),
        KeyAction("s", "route_to_shared", "Give this block or section to every tool", "Shared"),
        KeyAction("l", "route_to_next_harness", "Give it to one tool only; again for the next tool", "One tool"),
        KeyAction("p", "route_to_private", "Keep it out of git, as private memory", "Private"),
        KeyAction("d", "drop_section", "Drop it", "Drop"),
        KeyAction("escape", "dismiss", "Cancel", "Cancel"),
    ],
    KeyGroup.REVIEW: [
        KeyAction("a", "apply_plan", "Apply the plan", "Apply"),
        KeyAction("escape", "dismiss", "Cancel; nothing is written", "Cancel"),
        KeyAction("v", "toggle_split", "Switch between the unified and the split view", "Split"),
        KeyAction("f", "toggle_fold", "Show or fold the unchanged lines", "Fold"),
        KeyAction("n", "cycle_hunk(1)", "Next hunk", "Next hunk"),
        KeyAction("N", "cycle_hunk(-1)", "Previous hunk"),
        KeyAction("space", "toggle_hunk", "Exclude or include this change to the brain's text", "Exclude"),
    ],
}
_KEY_SYMBOLS = {"question_mark": "?", "slash": "/", "right_square_bracket": "]", "left_square_bracket": "["}


def format_keys(keys: str) -> str:
    """Format the comma-separated Textual key names `keys` for display."""
    return " ".join(_KEY_SYMBOLS.get(key, key) for key in keys.split(","))


def build_bindings(group: KeyGroup) -> list[BindingType]:
    """Return the Textual bindings for the keys of `group`."""
    return [
        Binding(
            key_action.keys,
            key_action.action,
            key_action.footer_label or key_action.description,
            show=key_action.footer_label is not None,
            tooltip=key_action.description,
        )
        for key_action in KEYMAP[group]
    ]
