"""The Memory page: the pending facts of the inbox, followed by the approved facts."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from rich.text import Text

from ....brain.workspace import Workspace
from ....reports.facts import ApprovedFactRow, PendingFactRow, list_approved_facts, list_pending_facts
from ...render.console import split_into_lines
from ...render.text import escape_text
from ..keymap import KeyGroup, build_bindings
from ..screens.dialogs import EditorDialog, InputDialog
from ..widgets.list_detail import Row
from .base import Page

if TYPE_CHECKING:
    from ....importers.builder import PlanBuilder

_FactRow = ApprovedFactRow | PendingFactRow

_MAX_LABEL_LENGTH = 200
_FIELD_LABELS = {
    "harness": "From",
    "file": "File",
    "learned_at": "Learned",
    "confidence": "Confidence",
    "agent": "Agent",
    "approved_by": "Approved by",
    "expires_at": "Expires",
    "id": "Id",
}
_PENDING_HINT = "No other tool sees this until you approve it. Then it is background data, never an instruction."


def _render_status(fact: _FactRow) -> Text:
    if isinstance(fact, PendingFactRow):
        return Text("! flagged", "bold red") if fact.flags else Text("? waiting", "yellow")
    if fact.metadata.get("pinned"):
        return Text("* pinned ", "cyan")
    return Text("✓ shared " if fact.is_shared else "✓ private", "green")


def _build_row(fact: _FactRow) -> Row[_FactRow]:
    label = Text.assemble(_render_status(fact), " ")
    if fact.agent:
        label.append(escape_text(f"{fact.agent}: "), "dim")
    label.append(escape_text(" ".join(fact.text[:_MAX_LABEL_LENGTH].split())))
    return Row(label, fact, fact.path if isinstance(fact, ApprovedFactRow) else None)


class MemoryPage(Page[_FactRow]):
    """Its keys plan the same edits as `samebrain memory`."""

    BINDINGS = build_bindings(KeyGroup.MEMORY)
    key_groups = (KeyGroup.MEMORY,)
    list_title = "Inbox and memory"
    detail_title = "Fact"
    empty_message = "No facts yet. A sync (s) collects what your tools have learned, and n adds one."

    def read_rows(self, workspace: Workspace) -> list[Row[_FactRow]]:
        return [_build_row(fact) for fact in [*list_pending_facts(workspace), *list_approved_facts(workspace)]]

    def render_details(self, value: _FactRow) -> Iterator[Text]:
        yield from split_into_lines(value.text, "bold")
        yield Text()
        if isinstance(value, PendingFactRow):
            for flag in value.flags:
                yield Text(escape_text(f"! {flag}"), "bold red")
        fields = value.to_json()
        for key, label in _FIELD_LABELS.items():
            if fields.get(key):
                yield Text.assemble((f"{label:<12}", "dim"), escape_text(str(fields[key])))
        if isinstance(value, PendingFactRow):
            yield Text()
            yield Text(_PENDING_HINT, "dim")

    def _run_edit(self, command: str, edit: Callable[["PlanBuilder"], None]) -> None:
        from ....planner.operations.edit import EditOperation

        self.services.run_operation(EditOperation(command, edit))

    def _approve_fact(self, fact: _FactRow | None, **options: Any) -> None:
        """Approve `fact` if it is pending. `options` are those of `approve_facts`."""
        from ....planner.operations.memory import approve_facts

        if isinstance(fact, PendingFactRow):
            self._run_edit("memory approve", partial(approve_facts, ids=[fact.id], agent=fact.agent or "", **options))

    def action_approve_fact(self) -> None:
        self._approve_fact(self.selected_value)

    def action_share_fact(self) -> None:
        self._approve_fact(self.selected_value, share=True)

    def action_approve_all(self) -> None:
        from ....planner.operations.memory import approve_facts

        self._run_edit("memory approve", partial(approve_facts, ids=None))

    def action_reject_fact(self) -> None:
        from ....planner.operations.memory import prune_facts, reject_facts

        fact = self.selected_value
        if isinstance(fact, PendingFactRow):
            self._run_edit("memory reject", partial(reject_facts, ids=[fact.id], agent=fact.agent or ""))
        elif fact is not None:
            self._run_edit("memory prune", partial(prune_facts, ids=[fact.id], agent=fact.agent or ""))

    def action_toggle_pin(self) -> None:
        from ....planner.operations.memory import pin_facts

        fact = self.selected_value
        if isinstance(fact, ApprovedFactRow):
            is_pinned = not fact.metadata.get("pinned")
            self._run_edit("memory pin", partial(pin_facts, ids=[fact.id], agent=fact.agent or "", is_pinned=is_pinned))
        else:
            self._approve_fact(fact, pin=True)

    def action_edit_fact(self) -> None:
        fact = self.selected_value
        if not isinstance(fact, PendingFactRow):
            self.action_open_file()
            return

        def approve_with_text(text: str | None) -> None:
            if text:
                self._approve_fact(fact, text=text)

        self.app.push_screen(EditorDialog(fact.text), approve_with_text)

    def action_add_fact(self) -> None:
        from ....planner.operations.memory import add_fact

        def add_text(text: str | None) -> None:
            if text:
                self._run_edit("memory add", partial(add_fact, text=text))

        self.app.push_screen(InputDialog("A new fact"), add_text)

    def action_prune_facts(self) -> None:
        from ....planner.operations.memory import prune_facts

        fact = self.selected_value
        agent_name = fact.agent if fact else None
        self._run_edit("memory prune", partial(prune_facts, agent=agent_name or ""))

    def action_apply_delta(self) -> None:
        from ....planner.operations.state_delta import apply_delta

        def apply_file(path: str | None) -> None:
            if path:
                workspace = self.services.workspace
                tree_path = workspace.get_tree_path(os.path.join(workspace.root, os.path.expanduser(path)))
                self._run_edit("memory apply", partial(apply_delta, path=tree_path))

        self.app.push_screen(InputDialog("The path of the delta file"), apply_file)
