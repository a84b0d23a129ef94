"""Errors about the brain as a whole."""

from ..core.errors import UsageError
from .workspace import Workspace


class BrainNotFoundError(UsageError):
    def __init__(self, workspace: Workspace) -> None:
        brain_path = workspace.format_path(workspace.brain)
        super().__init__(f"there is no brain at {brain_path}; {workspace.format_command('migrate')} creates one")
