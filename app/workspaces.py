"""Opens the workspace that the command-line arguments select."""

import os
from argparse import Namespace

from ..brain.workspace import Workspace, open_workspace
from ..core.environment import Environment


def open_process_workspace(directory: str, is_home: bool = False, brain: str | None = None) -> Workspace:
    """Open a workspace with the environment variables of this process."""
    return open_workspace(Environment(os.environ), directory, is_home, brain)


def open_selected_workspace(arguments: Namespace) -> Workspace:
    """Open the workspace for `-C`, `--home` and `--brain`."""
    return open_process_workspace(arguments.directory, arguments.home, arguments.brain)


def open_with_home(workspace: Workspace) -> list[Workspace]:
    """Return `workspace`, followed by the user's home workspace if `workspace` is a project."""
    if workspace.is_home:
        return [workspace]
    return [workspace, open_workspace(workspace.environment, is_home=True)]


def is_user_home(directory: str) -> bool:
    """Return whether `directory` resolves to the user's home directory."""
    return os.path.realpath(directory) == os.path.realpath(os.path.expanduser("~"))


def has_brain(workspace: Workspace) -> bool:
    """Return whether `workspace` has a brain.toml."""
    return os.path.lexists(os.path.join(workspace.root, workspace.get_brain_path("brain.toml")))
