"""The Textual app. It owns the workspaces and their watchers, and runs one workflow at a time."""

import os
import threading
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from textual import work
from textual.app import App, SuspendNotSupported, SystemCommand
from textual.message import Message
from textual.screen import Screen

from ...brain.workspace import Workspace
from ...core.errors import UsageError
from ...drift.findings import Finding
from ...planner.pipeline import Operation
from ..editor import run_editor
from ..render.text import escape_text
from ..workspaces import has_brain
from .keymap import KEYMAP, HasKeyGroups, KeyGroup, build_bindings, format_keys
from .screens.dialogs import HelpDialog
from .screens.main import MainScreen

if TYPE_CHECKING:
    from ...drift.watcher import Watcher
    from .workflow import Workflow

_MESSAGE_TIMEOUT_SECONDS = 4
_ERROR_TIMEOUT_SECONDS = 12
_ACTIONS_THAT_NEED_A_BRAIN = ("sync", "reconfigure", "toggle_git_hook", "eject")


class FindingsChanged(Message):
    """A watcher has new findings for `workspace`."""

    def __init__(self, workspace: Workspace, findings: list[Finding]) -> None:
        super().__init__()
        self.workspace = workspace
        self.findings = findings


def _list_key_groups(screen: Screen[Any]) -> list[KeyGroup]:
    if isinstance(screen, HasKeyGroups):
        return [*screen.get_key_groups(), KeyGroup.GLOBAL]
    return [KeyGroup.GLOBAL]


class SamebrainApp(App[None]):
    """The terminal UI for `workspaces`, which starts on the first. It implements `AppServices`."""

    TITLE = "samebrain"
    CSS_PATH = "style.tcss"
    BINDINGS = build_bindings(KeyGroup.GLOBAL)
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]

    def __init__(self, workspaces: list[Workspace]) -> None:
        super().__init__()
        self.workspaces = workspaces
        self.workspace = workspaces[0]
        self.findings: dict[Workspace, list[Finding]] = {}
        self.main_screen = MainScreen()
        self.is_workflow_running = False
        self._drift_watchers: list[Watcher] = []

    def get_default_screen(self) -> MainScreen:
        return self.main_screen

    # Watchers

    def on_mount(self) -> None:
        for workspace in self.workspaces:
            thread = threading.Thread(target=self._run_watcher, args=(workspace,), daemon=True)
            self.call_after_refresh(thread.start)

    def on_unmount(self) -> None:
        for watcher in self._drift_watchers:
            watcher.stop()

    def _run_watcher(self, workspace: Workspace) -> None:
        from ...drift.watcher import Watcher

        def post_findings(findings: list[Finding]) -> None:
            self.post_message(FindingsChanged(workspace, findings))

        watcher = Watcher(workspace, post_findings, self.show_message)
        self._drift_watchers.append(watcher)
        try:
            watcher.run()
        except (UsageError, OSError) as error:
            self.show_error(f"Watching has stopped: {error}")

    def on_findings_changed(self, message: FindingsChanged) -> None:
        self.findings[message.workspace] = message.findings if has_brain(message.workspace) else []
        if self.main_screen.page.shows_findings:
            self.main_screen.reload_page()

    # Services

    def show_message(self, message: str) -> None:
        self.notify(escape_text(message), timeout=_MESSAGE_TIMEOUT_SECONDS, markup=False)

    def show_error(self, message: str) -> None:
        self.notify(escape_text(message), severity="error", timeout=_ERROR_TIMEOUT_SECONDS, markup=False)

    def show_activity(self, activity: str | None) -> None:
        self.main_screen.update_status(activity)

    def open_in_editor(self, path: str) -> None:
        """Suspend the app while the user edits the tree path `path`."""
        try:
            with self.suspend():
                run_editor(os.path.join(self.workspace.root, path))
        except (UsageError, SuspendNotSupported) as error:
            self.show_error(str(error))
        self.main_screen.reload_page()

    def run_operation(self, operation: Operation[Any]) -> None:
        """Plan `operation`, show the plan for review, and apply it."""
        self._start_workflow(lambda workflow: workflow.run_operation(operation))

    # Workflows

    @work
    async def _start_workflow(self, run_steps: "Callable[[Workflow], Awaitable[None]]") -> None:
        from .workflow import Workflow

        if self.is_workflow_running:
            return
        self.is_workflow_running = True
        self.clear_notifications()
        try:
            await run_steps(Workflow(self))
        except (UsageError, OSError) as error:
            self.show_error(str(error))
        except Exception as error:
            # The transaction has rolled back any partial write, so the app can continue.
            self.show_error(f"Internal error: {error!r}. Nothing was written.")
        finally:
            self.is_workflow_running = False
            self.main_screen.reload_page()

    def action_migrate(self) -> None:
        self._start_workflow(lambda workflow: workflow.run_migration())

    def action_reconfigure(self) -> None:
        self.action_migrate()

    def action_sync(self) -> None:
        self._start_workflow(lambda workflow: workflow.run_sync())

    def action_undo(self) -> None:
        self._start_workflow(lambda workflow: workflow.run_undo())

    def action_eject(self) -> None:
        self._start_workflow(lambda workflow: workflow.run_eject())

    def action_toggle_git_hook(self) -> None:
        self._start_workflow(lambda workflow: workflow.toggle_git_hook())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "migrate":
            return not has_brain(self.workspace)
        if action in _ACTIONS_THAT_NEED_A_BRAIN:
            return has_brain(self.workspace)
        return True

    # Help and theme

    def action_show_help(self) -> None:
        self.push_screen(HelpDialog(_list_key_groups(self.screen)))

    def action_toggle_theme(self) -> None:
        self.theme = "textual-light" if self.current_theme.dark else "textual-dark"

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for group in _list_key_groups(screen):
            for key_action in KEYMAP[group]:
                key = key_action.keys.split(",")[0]
                if key in screen.active_bindings:
                    help_text = f"Key: {format_keys(key_action.keys)}"
                    yield SystemCommand(key_action.description, help_text, partial(self.simulate_key, key))
