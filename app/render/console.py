"""Creates and prints styled lines."""

import sys
from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from .text import escape_text


def split_into_lines(text: str, style: str = "") -> list[Text]:
    """Escape the untrusted `text` and split it into lines with `style`."""
    return [Text(line, style) for line in escape_text(text).expandtabs(4).split("\n")]


def print_lines(lines: Iterable[Text]) -> None:
    """Print `lines` without wrapping them, and with styles only if the terminal supports colors."""
    console = Console(highlight=False, soft_wrap=True)
    if console.color_system is None:
        sys.stdout.writelines(line.plain + "\n" for line in lines)
    else:
        console.print(Text("\n").join(lines))
