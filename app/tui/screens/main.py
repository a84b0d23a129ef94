"""The main screen: a tab for each page, and the name of the current workspace."""

from typing import Any

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widgets import ContentSwitcher, Footer, Static, Tab, Tabs

from ..keymap import PAGE_NAMES, KeyGroup, build_bindings
from ..pages.agents import AgentsPage
from ..pages.base import Page
from ..pages.context import ContextPage
from ..pages.drift import DriftPage
from ..pages.history import HistoryPage
from ..pages.memory import MemoryPage
from ..pages.overview import OverviewPage, format_workspace_name
from ..services import get_services

_PAGE_CLASSES = (OverviewPage, DriftPage, ContextPage, AgentsPage, MemoryPage, HistoryPage)
_TAB_ID_PREFIX = "tab-"
_MAX_STATUS_LENGTH = 14


class MainScreen(Screen[None]):
    """Shows `page`. A page is mounted when it is first selected."""

    BINDINGS = build_bindings(KeyGroup.MAIN)

    def __init__(self) -> None:
        super().__init__()
        self._pages: dict[str, Page[Any]] = {
            name: page_class(name) for name, page_class in zip(PAGE_NAMES, _PAGE_CLASSES, strict=True)
        }
        self._page_name = PAGE_NAMES[0]
        tabs = [Tab(f"{number} {name.title()}", id=_TAB_ID_PREFIX + name) for number, name in enumerate(PAGE_NAMES, 1)]
        self._tabs = Tabs(*tabs)
        self._tabs.can_focus = False
        self._status = Static(id="status")
        self._switcher = ContentSwitcher(self.page, initial=self._page_name)

    @property
    def page(self) -> Page[Any]:
        return self._pages[self._page_name]

    def get_key_groups(self) -> list[KeyGroup]:
        return [*self.page.key_groups, KeyGroup.MAIN, KeyGroup.LISTS]

    def compose(self) -> ComposeResult:
        yield Horizontal(self._tabs, self._status, id="top")
        yield self._switcher
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.update_status()

    def update_status(self, activity: str | None = None) -> None:
        """Show `activity` beside the tabs, or the name of the workspace if it is None."""
        workspace_name = format_workspace_name(get_services(self).workspace).removeprefix("Project ")
        self._status.update(Text(activity or workspace_name[:_MAX_STATUS_LENGTH]))

    def reload_page(self) -> None:
        self.page.reload_rows()
        self.refresh_bindings()

    async def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        self._page_name = str(event.tab.id).removeprefix(_TAB_ID_PREFIX)
        if not self.page.is_mounted:
            await self._switcher.mount(self.page)
        self._switcher.current = self._page_name
        self.page.row_list.focus()
        self.call_after_refresh(self.reload_page)

    def action_show_page(self, name: str) -> None:
        self._tabs.active = _TAB_ID_PREFIX + name

    def action_cycle_page(self, offset: int) -> None:
        index = (PAGE_NAMES.index(self._page_name) + offset) % len(PAGE_NAMES)
        self.action_show_page(PAGE_NAMES[index])

    def action_switch_workspace(self) -> None:
        services = get_services(self)
        index = (services.workspaces.index(services.workspace) + 1) % len(services.workspaces)
        services.workspace = services.workspaces[index]
        for page in self._pages.values():
            page.clear_rows()
        self.update_status()
        self.reload_page()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "switch_workspace":
            return len(get_services(self).workspaces) > 1
        return True
