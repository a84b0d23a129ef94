"""The merged text of a migration, block by block, each with its destination."""

from collections.abc import Iterator

from rich.text import Text

from ....core.markdown.block_kind import BlockKind
from ....core.markdown.blocks import normalize_whitespace
from ....importers.block_overrides import DROP, PRIVATE, SHARED
from ....planner.block_routing import BlockRouting, Routes
from ...render.console import split_into_lines
from ...render.text import escape_text
from ..keymap import KeyGroup, build_bindings
from ..widgets.list_detail import ListDetailView, Row
from .wizard import WizardScreen

_DESTINATION_STYLES = {SHARED: "green", PRIVATE: "magenta", DROP: "red"}
_HARNESS_STYLE = "cyan"
_MAX_LABEL_LENGTH = 300
_PREVIEW_BLOCKS_BEFORE = 3
_PREVIEW_BLOCKS_AFTER = 60
_MIN_HEIGHT_FOR_BLOCKS_BEFORE = 13


class _BlockView(ListDetailView[int]):
    """The value of a row is an index into `BlockRouting.blocks`."""

    list_title = "Blocks"
    detail_title = "The text as it will read"

    def __init__(self, routing: BlockRouting) -> None:
        super().__init__()
        self._routing = routing

    def on_mount(self) -> None:
        self.set_rows([self._build_row(index) for index in range(len(self._routing.blocks))])

    def _get_block_style(self, index: int) -> str:
        if self._routing.get_destination(index) == DROP:
            return "dim strike"
        return "bold" if self._routing.blocks[index].block.kind == BlockKind.HEADING else ""

    def _build_row(self, index: int) -> Row[int]:
        destination = self._routing.get_destination(index)
        excerpt = normalize_whitespace(self._routing.blocks[index].block.text[:_MAX_LABEL_LENGTH])
        label = Text.assemble(
            (f"{destination:<9}", _DESTINATION_STYLES.get(destination, _HARNESS_STYLE)),
            (escape_text(excerpt), self._get_block_style(index)),
        )
        return Row(label, index)

    def _render_block(self, index: int, is_selected: bool) -> Iterator[Text]:
        block = self._routing.blocks[index].block
        gutter = Text("▎" if is_selected else " ", "cyan")
        if block.gap:
            yield gutter
        for line in split_into_lines(block.text.rstrip(), self._get_block_style(index)):
            yield Text.assemble(gutter, line)

    def render_details(self, value: int) -> Iterator[Text]:
        section = self._routing.get_section(value)
        start = value
        if self.detail_view.size.height >= _MIN_HEIGHT_FOR_BLOCKS_BEFORE:
            start = max(value - _PREVIEW_BLOCKS_BEFORE, 0)
        end = min(value + _PREVIEW_BLOCKS_AFTER, len(self._routing.blocks))
        for index in range(start, end):
            if index in section or self._routing.get_destination(index) != DROP:
                yield from self._render_block(index, is_selected=index in section)

    def route_selected_section(self, destination: str) -> None:
        """Send the selected block, with its nested blocks, to `destination`."""
        selected_index = self.selected_value
        if selected_index is None:
            return
        self._routing.route_section(selected_index, destination)
        for index in self._routing.get_section(selected_index):
            self.rows[index] = self._build_row(index)
        self.set_rows(self.rows)


class MergedTextScreen(WizardScreen[Routes]):
    """The result has the routes of the blocks whose destination the user changed."""

    BINDINGS = build_bindings(KeyGroup.MERGED_TEXT)

    def __init__(self, routing: BlockRouting, harness_names: list[str]) -> None:
        self._routing = routing
        self._harness_names = harness_names
        self._block_view = _BlockView(routing)
        hint = "Is something said twice in other words? Drop one. A heading moves its section."
        super().__init__(self._block_view, "This is the merged text", hint)

    def get_key_groups(self) -> list[KeyGroup]:
        return [KeyGroup.MERGED_TEXT, KeyGroup.LISTS]

    def action_route_to_shared(self) -> None:
        self._block_view.route_selected_section(SHARED)

    def action_route_to_private(self) -> None:
        self._block_view.route_selected_section(PRIVATE)

    def action_drop_section(self) -> None:
        self._block_view.route_selected_section(DROP)

    def action_route_to_next_harness(self) -> None:
        selected_index = self._block_view.selected_value
        if selected_index is None or not self._harness_names:
            return
        destination = self._routing.get_destination(selected_index)
        next_index = 0
        if destination in self._harness_names:
            next_index = (self._harness_names.index(destination) + 1) % len(self._harness_names)
        self._block_view.route_selected_section(self._harness_names[next_index])

    def action_submit(self) -> None:
        self.dismiss(self._routing.routes)
