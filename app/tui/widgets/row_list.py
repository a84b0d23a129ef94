"""A scrolling list of one-line labels with a cursor."""

from collections.abc import Sequence

from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip

from .strips import StripView


class RowList(StripView, can_focus=True, inherit_bindings=False):
    """Shows `labels` and highlights the one at `cursor_index`."""

    COMPONENT_CLASSES = {"row-list--cursor"}

    class CursorMoved(Message):
        """The cursor or the labels changed."""

    def __init__(self) -> None:
        super().__init__()
        self.labels: Sequence[Text] = ()
        self.cursor_index = 0

    def set_labels(self, labels: Sequence[Text]) -> None:
        self.labels = labels
        self.virtual_size = Size(1, len(labels))
        self.move_cursor_to(self.cursor_index)

    def move_cursor_to(self, index: int) -> None:
        """Move the cursor to `index`, clamped to the list, and scroll it into view."""
        self.cursor_index = max(min(index, len(self.labels) - 1), 0)
        self.scroll_to_region(Region(0, self.cursor_index, 1, 1), animate=False, immediate=True)
        self.refresh()
        self.post_message(self.CursorMoved())

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None:
            self.move_cursor_to(offset.y + self.scroll_offset.y)

    def render_line(self, y: int) -> Strip:
        index = y + self.scroll_offset.y
        if index >= len(self.labels):
            return self.render_strip(Text(), self.size.width)
        has_cursor = index == self.cursor_index
        label = Text("▸" if has_cursor else " ") + self.labels[index]
        label.truncate(self.scrollable_content_region.width, overflow="ellipsis", pad=True)
        if has_cursor:
            label.stylize_before(self.get_component_rich_style("row-list--cursor"))
        return self.render_strip(label, self.size.width)
