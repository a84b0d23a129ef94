"""The open conflicts of a plan, one at a time, with their sides in columns."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.screen import Screen
from textual.widgets import Footer, Static

from ....brain.workspace import Workspace
from ....core.merge.conflicts import KEEP_BOTH, Choice, Conflict
from ....reports.conflict_sides import find_matching_choice, join_side_texts
from ...render.conflicts import format_conflict_heading, format_side_caption, render_side
from ..keymap import KeyGroup, build_bindings
from .dialogs import EditorDialog
from .wizard import create_banner


class ConflictsScreen(Screen[dict[str, Choice] | None]):
    """The result maps each conflict id to the user's choice, or is None if they cancel."""

    BINDINGS = build_bindings(KeyGroup.CONFLICT)

    def __init__(self, workspace: Workspace, conflicts: list[Conflict]) -> None:
        super().__init__()
        self._workspace = workspace
        self._conflicts = conflicts
        self._answers: dict[str, Choice] = {}
        self._index = 0
        self._applies_to_remaining = False

    @property
    def conflict(self) -> Conflict:
        """The conflict on the screen."""
        return self._conflicts[self._index]

    def get_key_groups(self) -> list[KeyGroup]:
        return [KeyGroup.CONFLICT]

    def compose(self) -> ComposeResult:
        title = f"Conflict {self._index + 1} of {len(self._conflicts)}"
        if self._applies_to_remaining:
            hint = "Your next choice also resolves the rest: the same file wins, or else both stay."
        else:
            hint = "These say nearly the same, or the opposite. Which should every tool get?"
        yield create_banner(format_conflict_heading(self._workspace, self.conflict, title), hint)
        with Horizontal():
            for index, side in enumerate(self.conflict.sides):
                with VerticalScroll(classes="side") as column:
                    column.border_title = str(index + 1)
                    yield Static(Text(format_side_caption(self._workspace, side)), classes="caption")
                    yield Static(render_side(self.conflict, index))
        yield Footer(compact=True, show_command_palette=False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "keep_side":
            return parameters[0] in range(len(self.conflict.sides))
        if action == "show_previous":
            return self._index > 0
        return True

    def _show_conflict(self, index: int) -> None:
        self._index = index
        self.refresh(recompose=True)
        self.refresh_bindings()

    def _answer_remaining(self, choice: Choice) -> None:
        for conflict in self._conflicts[self._index + 1 :]:
            if choice.side is None:
                self._answers[conflict.id] = KEEP_BOTH
            else:
                self._answers[conflict.id] = find_matching_choice(conflict, self.conflict.sides[choice.side])

    def _answer_conflict(self, choice: Choice) -> None:
        self._answers[self.conflict.id] = choice
        if self._applies_to_remaining and choice.text is None:
            self._answer_remaining(choice)
        elif self._index + 1 < len(self._conflicts):
            self._show_conflict(self._index + 1)
            return
        # A repeated key press can arrive after the screen was dismissed.
        if self.is_active:
            self.dismiss(self._answers)

    def action_keep_side(self, index: int) -> None:
        self._answer_conflict(Choice(side=index))

    def action_keep_all(self) -> None:
        self._answer_conflict(KEEP_BOTH)

    def action_toggle_remaining(self) -> None:
        self._applies_to_remaining = not self._applies_to_remaining
        self._show_conflict(self._index)

    def action_show_previous(self) -> None:
        self._show_conflict(self._index - 1)

    def action_edit_text(self) -> None:
        def answer_with_text(text: str | None) -> None:
            if text is not None:
                self._answer_conflict(Choice(text=text))

        self.app.push_screen(EditorDialog(join_side_texts(self.conflict)), answer_with_text)
