"""The Context page: what each harness loads in a directory, by origin, against its size limit."""

import os
from collections.abc import Iterator
from itertools import cycle
from typing import TYPE_CHECKING

from rich.text import Text

from ....brain.workspace import Workspace
from ....core.filesystem.tree import is_within
from ...render.console import split_into_lines
from ...render.text import format_location, format_size
from ..keymap import KeyGroup, build_bindings
from ..screens.dialogs import InputDialog
from ..widgets.list_detail import Row
from .base import Page

if TYPE_CHECKING:
    from ....reports.context import ContextFile, HarnessContext

_FILE_COLORS = ("cyan", "magenta", "green", "yellow", "blue")
_BAR_WIDTH = 36


def _build_row(context: "HarnessContext") -> Row["HarnessContext"]:
    label = Text(f"{context.harness.title:<15}{format_size(context.byte_count):>9}")
    if any(file.loaded.problem for file in context.files):
        label.append(" ✂", "bold red")
    return Row(label, context, context.files[0].loaded.real_path if context.files else None)


def _render_size_bar(context: "HarnessContext") -> Text:
    full_size = context.size_limit or context.byte_count or 1
    bar = Text()
    for file, color in zip(context.files, cycle(_FILE_COLORS)):
        if not file.loaded.is_on_demand:
            cell_count = round(_BAR_WIDTH * file.byte_count / full_size)
            bar.append("█" * max(cell_count, 1), color)
    bar.truncate(_BAR_WIDTH)
    bar.append("░" * (_BAR_WIDTH - len(bar)), "dim")
    if context.size_limit:
        bar.append(f" {format_size(context.byte_count)} of {format_size(context.size_limit)}")
    else:
        bar.append(f" {format_size(context.byte_count)}, no limit")
    return bar


def _render_file(workspace: Workspace, file: "ContextFile", color: str) -> Iterator[Text]:
    from ...render.context import format_file_attributes, format_file_path

    path = Text(format_file_path(workspace, file, "→"), f"bold {color}")
    yield Text.assemble(path, (f"  {format_file_attributes(file)}", "dim"))
    text = file.display_text.strip("\r\n")
    if text:
        for line in split_into_lines(text):
            yield Text.assemble(("▎", color), line)
    if file.loaded.problem:
        yield from split_into_lines(f"✂ {file.loaded.problem}", "bold red")


class ContextPage(Page["HarnessContext"]):
    """One row for each harness that reads instructions."""

    BINDINGS = build_bindings(KeyGroup.CONTEXT)
    key_groups = (KeyGroup.CONTEXT,)
    needs_brain = False
    list_title = "Tools"

    def __init__(self, widget_id: str) -> None:
        super().__init__(widget_id)
        self._start_directory = ""

    def read_rows(self, workspace: Workspace) -> list[Row["HarnessContext"]]:
        from ....reports.context import list_workspace_contexts

        return [_build_row(context) for context in list_workspace_contexts(workspace, self._start_directory)]

    def _format_start_directory(self, workspace: Workspace) -> str:
        if workspace.is_home:
            return "any directory"
        return format_location(workspace, self._start_directory) if self._start_directory else "the root"

    def render_details(self, value: "HarnessContext") -> Iterator[Text]:
        workspace = self.services.workspace
        self.detail_view.border_title = Text(f"Loaded from {self._format_start_directory(workspace)}")
        yield _render_size_bar(value)
        if not value.files:
            yield Text()
            yield Text("It loads nothing from here.")
        for file, color in zip(value.files, cycle(_FILE_COLORS)):
            yield Text()
            yield from _render_file(workspace, file, color)

    def _set_start_directory(self, relative_path: str | None) -> None:
        if relative_path is None:
            return
        workspace = self.services.workspace
        absolute_path = os.path.realpath(os.path.join(workspace.root, relative_path))
        directory = workspace.get_tree_path(absolute_path)
        if not os.path.isdir(absolute_path) or not is_within(directory, ""):
            self.services.show_error(f"{relative_path} is not a directory in this project.")
            return
        self._start_directory = directory
        self.reload_rows()

    def action_choose_directory(self) -> None:
        dialog = InputDialog("Start directory, relative to the root", self._start_directory)
        self.app.push_screen(dialog, self._set_start_directory)
