"""The base of the views that render only their visible rows, so that a long diff or list opens immediately."""

from functools import lru_cache

from rich.console import Console
from rich.style import Style
from rich.text import Span, Text
from textual.scroll_view import ScrollView
from textual.strip import Strip


@lru_cache(maxsize=4096)
def _render_strip(
    plain_text: str, text_style: Style | str, spans: tuple[Span, ...], width: int, base_style: Style, console: Console
) -> Strip:
    # `Text.render` ignores the style of the text itself, so both styles become spans.
    length = len(plain_text)
    text = Text(plain_text, spans=[Span(0, length, base_style), Span(0, length, text_style), *spans])
    return Strip(text.render(console)).crop_extend(0, width, base_style)


class StripView(ScrollView):
    """A scroll view whose rows are rich `Text` objects."""

    def render_strip(self, text: Text, width: int) -> Strip:
        """Render `text` in the style of this widget, cropped or padded to `width` cells."""
        return _render_strip(text.plain, text.style, tuple(text.spans), width, self.rich_style, self.app.console)
