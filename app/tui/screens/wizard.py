"""The layout that the steps of a workflow share."""

from typing import TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Footer, Static

Result = TypeVar("Result")


def create_banner(heading: str, hint: str) -> Static:
    """Return the two-line banner at the top of a step."""
    return Static(Text.assemble((heading, "bold"), "\n", hint), classes="banner")


class WizardScreen(Screen[Result | None]):
    """A banner above `content`. The result is None if the user cancels."""

    def __init__(self, content: Widget, heading: str, hint: str) -> None:
        super().__init__()
        self._content = content
        self._banner = create_banner(heading, hint)

    def compose(self) -> ComposeResult:
        yield self._banner
        yield self._content
        yield Footer(compact=True, show_command_palette=False)
