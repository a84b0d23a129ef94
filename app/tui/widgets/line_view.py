"""A scrolling view of wrapped lines, in one column or two."""

from collections.abc import Iterable
from itertools import zip_longest
from typing import NamedTuple

from rich.cells import cell_len, chop_cells
from rich.text import Text
from textual.geometry import Size
from textual.strip import Strip

from .strips import StripView

# A pair is shown in two columns.
Line = Text | tuple[Text, Text]

_MIN_WIDTH = 20
# Each maps a pattern, for a line that starts with a diff marker, to its style.
_MARKDOWN_HIGHLIGHTS = {r"^[-+ ] ?#{1,6} .*": "bold", r"`[^`]+`": "italic", r"\*\*[^*]+\*\*": "bold"}
_SETTINGS_HIGHLIGHTS = {r"""^[-+ ] [-\s]*["']?[\w.$-]+["']?(?=\s*[:=])""": "bold", r"^[-+ ] \s*(?:#|//).*": "italic"}


class _Fragment(NamedTuple):
    """The characters from `start` to `end` of `line`, which fill one screen row after `indent` spaces."""

    line: Text
    start: int
    end: int
    indent: int = 0


# One fragment for each column. A column is None in the rows after its line has ended.
_ScreenRow = tuple[_Fragment | None, ...]


def _find_row_end(text: str, start: int, indent: int, width: int) -> int:
    """Return the index after the last character that fits, preferably a space in the second half of the row."""
    candidate = text[start : start + width - indent]
    if not candidate.isascii():
        candidate = chop_cells(candidate, width - indent)[0]
    end = start + len(candidate)
    if end == len(text):
        return end
    space_index = text.rfind(" ", start + width // 2, end + 1)
    return end if space_index == -1 else space_index + 1


def _wrap_line(line: Text, width: int) -> list[_Fragment]:
    text = line.plain
    # No character takes more than two cells, so a short line needs no measuring.
    if len(text) * 2 <= width or cell_len(text) <= width:
        return [_Fragment(line, 0, len(text))]
    leading_spaces = len(text) - len(text.lstrip(" "))
    hanging_indent = min(leading_spaces + 2, width // 3)
    fragments: list[_Fragment] = []
    start = 0
    while start < len(text):
        indent = hanging_indent if fragments else 0
        end = _find_row_end(text, start, indent, width)
        fragments.append(_Fragment(line, start, end, indent))
        start = end
    return fragments


def _get_highlights(path: str | None) -> dict[str, str]:
    if path is None:
        return {}
    return _MARKDOWN_HIGHLIGHTS if path.endswith((".md", ".mdc")) else _SETTINGS_HIGHLIGHTS


class LineView(StripView, can_focus=False):
    """Shows styled lines, wrapped to its width."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[Line] = []
        self._highlights: dict[str, str] = {}
        self._screen_rows: list[_ScreenRow] = []
        self._first_row_indexes: list[int] = []
        self._wrap_width = 0

    @property
    def _available_width(self) -> int:
        return max(self.scrollable_content_region.width, _MIN_WIDTH)

    @property
    def _column_width(self) -> int:
        return self._wrap_width // 2 - 1

    def set_lines(self, lines: Iterable[Line], diff_path: str | None = None, keep_scroll: bool = False) -> None:
        """Replace the content. For a diff, the suffix of `diff_path` selects the syntax highlighting."""
        self._lines = list(lines)
        self._highlights = _get_highlights(diff_path)
        self._wrap_lines()
        if not keep_scroll:
            self.scroll_to(y=0, animate=False, immediate=True)

    def replace_line(self, index: int, line: Text) -> None:
        """Replace the line at `index`, which must take one screen row, without wrapping the others again."""
        self._lines[index] = line
        self._screen_rows[self._first_row_indexes[index]] = (_Fragment(line, 0, len(line)),)
        self.refresh()

    def scroll_to_line(self, index: int) -> None:
        self.scroll_to(y=self._first_row_indexes[index], animate=False)

    def on_resize(self) -> None:
        if self._wrap_width != self._available_width:
            self._wrap_lines()

    def _wrap_lines(self) -> None:
        self._wrap_width = self._available_width
        self._screen_rows = []
        self._first_row_indexes = []
        for line in self._lines:
            self._first_row_indexes.append(len(self._screen_rows))
            if isinstance(line, Text):
                self._screen_rows.extend((fragment,) for fragment in _wrap_line(line, self._wrap_width))
            else:
                columns = [_wrap_line(column, self._column_width) for column in line]
                self._screen_rows.extend(zip_longest(*columns))
        self.virtual_size = Size(self._wrap_width, len(self._screen_rows))
        self.refresh()

    def _render_fragment(self, fragment: _Fragment | None) -> Text:
        if fragment is None:
            return Text()
        is_whole_line = fragment.end - fragment.start == len(fragment.line)
        text = fragment.line.copy() if is_whole_line else fragment.line[fragment.start : fragment.end]
        for pattern, style in self._highlights.items():
            text.highlight_regex(pattern, style)
        return Text(" " * fragment.indent) + text

    def render_line(self, y: int) -> Strip:
        index = y + self.scroll_offset.y
        width = self.size.width
        if index >= len(self._screen_rows):
            return self.render_strip(Text(), width)
        columns = [self._render_fragment(fragment) for fragment in self._screen_rows[index]]
        if len(columns) == 1:
            return self.render_strip(columns[0], width)
        left, right = columns
        left_strip = self.render_strip(left, self._column_width)
        right_strip = self.render_strip(Text.assemble(("│", "dim"), right), width - self._column_width)
        return Strip.join([left_strip, right_strip])
