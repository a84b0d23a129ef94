"""Conflicts as styled text."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ...brain.workspace import Workspace
from ...core.merge.conflicts import Conflict, Side
from ...core.secrets import redact_secrets
from ...reports.conflict_sides import get_side_date
from .console import print_lines
from .hunks import highlight_changed_words
from .text import escape_text, format_location


def format_conflict_heading(workspace: Workspace, conflict: Conflict, title: str) -> str:
    """Return `title`, followed by the file and the section of `conflict`."""
    heading = f"{title}: for {format_location(workspace, conflict.path)}"
    if conflict.section:
        heading += f', under "{escape_text(conflict.section)}"'
    return heading


def format_side_caption(workspace: Workspace, side: Side) -> str:
    """Return the files that `side` comes from, and the date of its last change."""
    locations = dict.fromkeys(format_location(workspace, origin.path, origin.line) for origin in side.origins)
    caption = ", ".join(locations)
    date = get_side_date(workspace, side)
    return f"{caption} ({date.astimezone():%Y-%m-%d})" if date else caption


def _get_display_text(side: Side) -> str:
    return escape_text(redact_secrets(side.text)).rstrip().expandtabs(4)


def render_side(conflict: Conflict, index: int) -> Text:
    """Return the side at `index`, highlighting its differences from the first side, or the first's from the second."""
    text = _get_display_text(conflict.sides[index])
    if not text:
        return Text("(deleted)", "italic")
    other_side = conflict.sides[1 if index == 0 else 0]
    return highlight_changed_words(text, _get_display_text(other_side), "bold reverse")


def print_conflict(workspace: Workspace, conflict: Conflict, title: str) -> None:
    """Print the sides of `conflict`: in columns on a terminal, and else one below the other."""
    print_lines([Text(format_conflict_heading(workspace, conflict, title), "bold yellow")])
    captions = [f"{number}. {format_side_caption(workspace, side)}" for number, side in enumerate(conflict.sides, 1)]
    texts = [render_side(conflict, index) for index in range(len(conflict.sides))]
    console = Console(highlight=False)
    if console.is_terminal:
        table = Table(expand=True)
        for caption in captions:
            table.add_column(Text(caption), ratio=1, overflow="fold")
        table.add_row(*texts)
        console.print(table)
        return
    for caption, text in zip(captions, texts, strict=True):
        print(f"  {caption}")
        for line in text.plain.splitlines():
            print(f"     {line}")
