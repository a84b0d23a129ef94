"""What the app provides to its screens and widgets, so that they need not import it."""

from typing import Any, Protocol, cast

from textual.dom import DOMNode

from ...brain.workspace import Workspace
from ...drift.findings import Finding
from ...planner.pipeline import Operation


class AppServices(Protocol):
    """The part of `SamebrainApp` that screens and widgets use."""

    workspaces: list[Workspace]
    workspace: Workspace  # the one that the pages show
    findings: dict[Workspace, list[Finding]]  # a workspace is absent until its first check has finished

    def show_message(self, message: str) -> None: ...

    def show_error(self, message: str) -> None: ...

    def show_activity(self, activity: str | None) -> None: ...

    def open_in_editor(self, path: str) -> None: ...

    def run_operation(self, operation: Operation[Any]) -> None: ...


def get_services(node: DOMNode) -> AppServices:
    """Return the services of the app that `node` belongs to."""
    return cast(AppServices, node.app)
