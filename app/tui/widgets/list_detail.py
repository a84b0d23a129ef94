"""A filterable list beside the details of its selected row."""

from collections.abc import Iterable
from typing import Generic, NamedTuple, TypeVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.widgets import Input

from ....core.errors import UsageError
from ...render.console import split_into_lines
from ..keymap import KeyGroup, build_bindings
from ..services import AppServices, get_services
from .line_view import Line, LineView
from .row_list import RowList

Value = TypeVar("Value")
_PAGE_OVERLAP_LINES = 2


class Row(NamedTuple, Generic[Value]):
    """One list entry. `path` is the tree path that the editor opens for it."""

    label: Text
    value: Value
    path: str | None = None


class ListDetailView(Vertical, Generic[Value]):
    """A subclass calls `set_rows` and implements `render_details`."""

    BINDINGS = build_bindings(KeyGroup.LISTS)
    list_title = ""
    detail_title = ""
    empty_message = ""

    def __init__(self, widget_id: str | None = None) -> None:
        super().__init__(id=widget_id)
        self.rows: list[Row[Value]] = []
        self._visible_rows: list[Row[Value]] = []
        self.row_list = RowList()
        self.row_list.border_title = self.list_title
        self.detail_view = LineView()
        self.detail_view.border_title = self.detail_title
        self._filter_input = Input(placeholder="Filter", compact=True)

    @property
    def services(self) -> AppServices:
        return get_services(self)

    @property
    def selected_row(self) -> Row[Value] | None:
        index = self.row_list.cursor_index
        return self._visible_rows[index] if index < len(self._visible_rows) else None

    @property
    def selected_value(self) -> Value | None:
        row = self.selected_row
        return None if row is None else row.value

    def compose(self) -> ComposeResult:
        yield Container(self.row_list, self.detail_view, classes="panes")
        yield self._filter_input

    def render_details(self, value: Value) -> Iterable[Line]:
        """Return the lines of the detail pane for the row with `value`."""
        raise NotImplementedError

    def set_rows(self, rows: list[Row[Value]]) -> None:
        """Replace the rows, and show those whose label contains the filter text."""
        self.rows = rows
        filter_text = self._filter_input.value.casefold()
        self._visible_rows = [row for row in rows if filter_text in row.label.plain.casefold()]
        self.row_list.set_labels([row.label for row in self._visible_rows])

    def clear_rows(self) -> None:
        """Remove all rows without rendering the detail pane again. It also works before the view is mounted."""
        self.rows = []
        self._visible_rows = []
        self.row_list.labels = ()

    def update_details(self, keep_scroll: bool = False) -> None:
        """Render the detail pane again."""
        row = self.selected_row
        if row is None:
            self.detail_view.set_lines(split_into_lines("Nothing matches." if self.rows else self.empty_message))
            return
        try:
            self.detail_view.set_lines(self.render_details(row.value), keep_scroll=keep_scroll)
        except (UsageError, OSError) as error:
            self.detail_view.set_lines(split_into_lines(str(error), "red"))

    def on_row_list_cursor_moved(self) -> None:
        self.update_details()

    def on_input_changed(self) -> None:
        self.set_rows(self.rows)

    def on_input_submitted(self) -> None:
        self._leave_filter()

    def on_key(self, event: events.Key) -> None:
        if event.key == "escape" and self._filter_input.display:
            event.stop()
            self._filter_input.value = ""
            self._leave_filter()

    def _leave_filter(self) -> None:
        self._filter_input.display = bool(self._filter_input.value)
        self.row_list.focus()

    def action_filter_rows(self) -> None:
        self._filter_input.display = True
        self._filter_input.focus()

    def action_move_cursor(self, row_count: int) -> None:
        self.row_list.move_cursor_to(self.row_list.cursor_index + row_count)

    def action_scroll_details(self, page_count: int) -> None:
        page_height = self.detail_view.size.height - _PAGE_OVERLAP_LINES
        self.detail_view.scroll_relative(y=page_count * page_height, animate=False)

    def action_open_file(self) -> None:
        row = self.selected_row
        if row and row.path:
            self.services.open_in_editor(row.path)
