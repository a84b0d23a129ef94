"""Modal dialogs. Each returns None if the user cancels."""

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen
from textual.widgets import Footer, Input, OptionList, TextArea

from ..keymap import KEYMAP, KeyGroup, format_keys
from ..widgets.line_view import LineView

_CANCEL_BINDING = Binding("escape", "dismiss", "Cancel")


class InputDialog(ModalScreen[str | None]):
    """Asks for one line of text."""

    BINDINGS = [_CANCEL_BINDING]

    def __init__(self, prompt: str, initial_value: str = "") -> None:
        super().__init__()
        self._input = Input(initial_value)
        self._input.border_title = prompt

    def compose(self) -> ComposeResult:
        yield self._input
        yield Footer()

    def on_input_submitted(self) -> None:
        self.dismiss(self._input.value)


class ChoiceDialog(ModalScreen[str | None]):
    """Asks for one of `choices`."""

    BINDINGS = [_CANCEL_BINDING]

    def __init__(self, prompt: str, choices: list[str]) -> None:
        super().__init__()
        self._choices = choices
        self._option_list = OptionList(*choices)
        self._option_list.border_title = prompt

    def compose(self) -> ComposeResult:
        yield self._option_list
        yield Footer()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._choices[event.option_index])


class EditorDialog(ModalScreen[str | None]):
    """Lets the user edit a multi-line text."""

    BINDINGS = [Binding("ctrl+s", "save", "Use this text"), _CANCEL_BINDING]

    def __init__(self, initial_text: str) -> None:
        super().__init__()
        self._text_area = TextArea(initial_text)
        self._text_area.border_title = "Write the text to keep"

    def compose(self) -> ComposeResult:
        yield self._text_area
        yield Footer()

    def action_save(self) -> None:
        self.dismiss(self._text_area.text)


class HelpDialog(ModalScreen[None]):
    """Lists the keys of `key_groups`."""

    BINDINGS = [
        Binding("escape,question_mark,q", "dismiss", "Close"),
        Binding("j,down", "scroll_keys(3)", "More"),
        Binding("k,up", "scroll_keys(-3)", show=False),
    ]

    def __init__(self, key_groups: list[KeyGroup]) -> None:
        super().__init__()
        self._key_groups = key_groups
        self._line_view = LineView()
        self._line_view.border_title = "Keys"

    def compose(self) -> ComposeResult:
        yield self._line_view
        yield Footer()

    def on_mount(self) -> None:
        lines = []
        for group in self._key_groups:
            lines.append(Text(group.value, "bold"))
            for key_action in KEYMAP[group]:
                keys = Text(f"  {format_keys(key_action.keys):<16}", "bold cyan")
                lines.append(Text.assemble(keys, key_action.description))
            lines.append(Text())
        lines.append(Text("Ctrl+P opens the command palette.", "dim"))
        self._line_view.set_lines(lines)

    def action_scroll_keys(self, row_count: int) -> None:
        self._line_view.scroll_relative(y=row_count, animate=False)
