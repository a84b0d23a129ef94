"""Hunks as styled lines."""

from collections.abc import Iterator

from rich.text import Text

from ...reports.hunks import Segment, compare_words, compute_hunks
from .text import escape_text

REMOVED_STYLE = "red"
ADDED_STYLE = "green"
_MAX_WORD_DIFF_LINES = 8


def highlight_changed_words(text: str, other_text: str, style: str) -> Text:
    """Return `text` with `style` on the words that `other_text` lacks."""
    highlighted = Text()
    for run in compare_words(text, other_text):
        highlighted.append(run.text, style if run.is_changed else None)
    return highlighted


def _escape_lines(lines: list[str]) -> list[str]:
    return [escape_text(line.rstrip("\r\n")).expandtabs(4) for line in lines]


def _render_changed_lines(lines: list[str], other_lines: list[str], prefix: str, style: str) -> list[Text]:
    if len(lines) != len(other_lines) or len(lines) > _MAX_WORD_DIFF_LINES:
        return [Text(prefix + line, style) for line in lines]
    return [
        Text.assemble(prefix, highlight_changed_words(line, other_line, "reverse"), style=style)
        for line, other_line in zip(lines, other_lines, strict=True)
    ]


def render_segment_sides(segment: Segment) -> tuple[list[Text], list[Text]]:
    """Return the old and the new lines of `segment`."""
    old_lines = _escape_lines(segment.old_lines)
    if not segment.is_changed:
        context_lines = [Text("  " + line, "dim") for line in old_lines]
        return context_lines, context_lines
    new_lines = _escape_lines(segment.new_lines)
    removed = _render_changed_lines(old_lines, new_lines, "- ", REMOVED_STYLE)
    added = _render_changed_lines(new_lines, old_lines, "+ ", ADDED_STYLE)
    return removed, added


def render_segment(segment: Segment) -> list[Text]:
    """Return the lines of `segment` in unified diff order."""
    old_lines, new_lines = render_segment_sides(segment)
    return old_lines + new_lines if segment.is_changed else old_lines


def render_line_diff(old_text: str, new_text: str) -> Iterator[Text]:
    """Yield a unified diff. It has no hunk headers if one of the texts is empty."""
    for hunk in compute_hunks(old_text, new_text):
        if old_text and new_text:
            yield Text(f"@@ line {hunk.new_range.start + 1} @@", "cyan")
        for segment in hunk.segments:
            yield from render_segment(segment)
