"""The base class of the pages."""

from rich.text import Text
from textual import work
from textual.worker import get_current_worker

from ....brain.workspace import Workspace
from ....core.errors import UsageError
from ...workspaces import has_brain
from ..keymap import KeyGroup
from ..widgets.list_detail import ListDetailView, Row, Value


class Page(ListDetailView[Value]):
    """A list that reads its rows in a worker thread, whenever the workspace may have changed."""

    key_groups: tuple[KeyGroup, ...] = ()
    needs_brain = True
    shows_findings = False
    is_loaded = False

    def read_rows(self, workspace: Workspace) -> list[Row[Value]]:
        """Return the rows for `workspace`. It runs in a worker thread, so it must not touch widgets."""
        raise NotImplementedError

    def reload_rows(self) -> None:
        self.is_loaded = False
        if not self.rows:
            self.detail_view.set_lines([Text("Reading…", "dim")])
        self._load_rows(self.services.workspace)

    @work(thread=True, exclusive=True)
    def _load_rows(self, workspace: Workspace) -> None:
        rows: list[Row[Value]] = []
        empty_message = type(self).empty_message
        if self.needs_brain and not has_brain(workspace):
            empty_message = "There is no brain here yet. Press m to plan a migration."
        else:
            try:
                rows = self.read_rows(workspace)
            except (UsageError, OSError) as error:
                empty_message = str(error)
        if not get_current_worker().is_cancelled:
            self.call_later(self._finish_loading, rows, empty_message)

    def _finish_loading(self, rows: list[Row[Value]], empty_message: str) -> None:
        self.empty_message = empty_message
        self.is_loaded = True
        self.set_rows(rows)
