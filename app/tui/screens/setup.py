"""The first step of a migration: the harnesses, the options and the sources."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from rich.text import Text

from ....brain.workspace import Workspace
from ....core.secrets import redact_secrets
from ....harnesses.registry import HARNESSES, get_title
from ....importers.request import SyncRequest
from ....planner.migration_choices import MigrationChoices, MigrationOption
from ...render.console import split_into_lines
from ...render.text import escape_text, format_location, format_size
from ..keymap import KeyGroup, build_bindings
from ..widgets.list_detail import ListDetailView, Row
from .dialogs import InputDialog
from .wizard import WizardScreen

_OPTION_LABELS = {
    MigrationOption.NO_LINKS: "Work without symlinks",
    MigrationOption.SHARED_LAYOUT: "Keep the text in AGENTS.md",
    MigrationOption.ALLOW_DEGRADED: "Allow degraded agents",
    MigrationOption.SHARE_ALLOW: "Share allow rules",
    MigrationOption.TAKE_OVER: "Take over dotfiles",
}
_OPTION_DESCRIPTIONS = {
    MigrationOption.NO_LINKS: (
        "For teammates on Windows. The text stays in a real AGENTS.md, and tools get includes and tracked copies."
    ),
    MigrationOption.SHARED_LAYOUT: (
        "Suits a team: open branches still merge into it. Otherwise the text moves into the brain."
    ),
    MigrationOption.ALLOW_DEGRADED: "Export an agent even to a tool that cannot enforce its limits.",
    MigrationOption.SHARE_ALLOW: "Deny rules always reach every tool. This lets allow rules do so too.",
    MigrationOption.TAKE_OVER: "Also replace the files that a dotfile manager owns.",
}


class _Checkbox(NamedTuple):
    toggle: Callable[[], None]
    description: str
    preview_path: str | None = None


def _render_label(is_selected: bool, title: str, annotation: str = "") -> Text:
    marker = Text("[x] ", "green") if is_selected else Text("[ ] ", "dim")
    return Text.assemble(marker, title, (f"  {annotation}", "dim"))


class _ChoiceView(ListDetailView[_Checkbox | None]):
    """The value of a heading row is None."""

    list_title = "Choices"

    def __init__(self, workspace: Workspace, choices: MigrationChoices) -> None:
        super().__init__()
        self._workspace = workspace
        self._choices = choices

    def on_mount(self) -> None:
        self.row_list.cursor_index = 1
        self.update_rows()

    def _build_harness_row(self, name: str) -> Row[_Checkbox | None]:
        annotation = "found" if name in self._choices.detected_harnesses else ""
        label = _render_label(name in self._choices.selected_harnesses, get_title(name), annotation)
        description = (
            f"{get_title(name)} gets adapters that lead to the brain. A tool whose files are imported always does."
        )
        return Row(label, _Checkbox(partial(self._choices.toggle_harness, name), description))

    def _build_option_row(self, option: MigrationOption) -> Row[_Checkbox | None]:
        label = _render_label(option in self._choices.selected_options, _OPTION_LABELS[option])
        return Row(label, _Checkbox(partial(self._choices.toggle_option, option), _OPTION_DESCRIPTIONS[option]))

    def _build_discovered_file_row(self, path: str) -> Row[_Checkbox | None]:
        size = self._choices.discovered_files[path].size
        annotation = format_size(size) if size else ""
        label = _render_label(path in self._choices.selected_paths, format_location(self._workspace, path), annotation)
        description = "If you deselect it, it stays unchanged and is added to `ignore` in brain.toml."
        return Row(label, _Checkbox(partial(self._choices.toggle_path, path), description, path), path)

    def _build_added_source_row(self, path: str) -> Row[_Checkbox | None]:
        label = _render_label(path in self._choices.selected_paths, escape_text(path))
        return Row(label, _Checkbox(partial(self._choices.toggle_path, path), "It is imported, as with --from."))

    def update_rows(self) -> None:
        """Build the rows from the current selection."""
        self.set_rows(
            [
                Row(Text("Tools", "bold"), None),
                *map(self._build_harness_row, HARNESSES),
                Row(Text("Layout and limits", "bold"), None),
                *map(self._build_option_row, self._choices.options),
                Row(Text("Sources", "bold"), None),
                *map(self._build_discovered_file_row, self._choices.discovered_files),
                *map(self._build_added_source_row, self._choices.added_sources),
            ]
        )

    def _render_preview(self, path: str) -> list[Text]:
        tree = self._workspace.open_tree()
        if not path.endswith(".md") or not self._workspace.can_import(tree.resolve_path(path)):
            return []
        return split_into_lines(redact_secrets(tree.read_text_or_empty(path)))

    def render_details(self, value: _Checkbox | None) -> Iterable[Text]:
        if value is None:
            return []
        if value.preview_path is None:
            return [Text(value.description)]
        return [Text(value.description, "dim"), Text(), *self._render_preview(value.preview_path)]


class SetupScreen(WizardScreen[SyncRequest]):
    """The result is the request for the user's selection."""

    BINDINGS = build_bindings(KeyGroup.SETUP)

    def __init__(self, workspace: Workspace, choices: MigrationChoices) -> None:
        self._workspace = workspace
        self._choices = choices
        self._choice_view = _ChoiceView(workspace, choices)
        hint = "The defaults suit most people. Enter builds a plan; nothing is written yet."
        super().__init__(self._choice_view, "What goes into the brain, and which tools get it?", hint)

    def get_key_groups(self) -> list[KeyGroup]:
        return [KeyGroup.SETUP, KeyGroup.LISTS]

    def action_toggle_row(self) -> None:
        checkbox = self._choice_view.selected_value
        if checkbox:
            checkbox.toggle()
            self._choice_view.update_rows()

    def action_add_source(self) -> None:
        def add_source(path: str | None) -> None:
            if path:
                self._choices.add_source(os.path.join(self._workspace.root, os.path.expanduser(path)))
                self._choice_view.update_rows()

        self.app.push_screen(InputDialog("A file, profile directory or archive"), add_source)

    def action_submit(self) -> None:
        self.dismiss(self._choices.build_request())
