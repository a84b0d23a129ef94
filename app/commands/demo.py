"""`samebrain demo`."""

import os
import shlex
import tempfile
from argparse import Namespace
from pathlib import Path

from ...brain.workspace import Workspace
from ...core.errors import UsageError
from ...core.git import REPOSITORY_VARIABLES
from ...harnesses.registry import DIRECTORY_VARIABLE_NAMES
from ..sample import build_sample
from ..workspaces import open_process_workspace, open_with_home
from .status import show_workspaces


def _list_path_variables() -> list[str]:
    """Return the names of the set environment variables that could point to the user's real files."""
    names = dict.fromkeys([*DIRECTORY_VARIABLE_NAMES, *REPOSITORY_VARIABLES, "XDG_STATE_HOME"])
    return [name for name in names if os.environ.get(name)]


def create_demo(directory: Path) -> list[Workspace]:
    """Build the sample in `directory` and open it. This process and its children then use the sample's home."""
    project_directory = directory / "project"
    home_directory = directory / "home"
    for name in _list_path_variables():
        del os.environ[name]
    os.environ["HOME"] = str(home_directory)
    os.environ["USERPROFILE"] = str(home_directory)
    build_sample(project_directory, home_directory)
    return open_with_home(open_process_workspace(str(project_directory)))


def _format_reopen_command(project: Workspace, home: Workspace, unset_variables: list[str]) -> str:
    argv = ["env"]
    for name in unset_variables:
        argv += ["-u", name]
    return shlex.join([*argv, f"HOME={home.root}", "samebrain", "-C", project.root])


def run_command(arguments: Namespace) -> int:
    """Build the sample and open it."""
    directory = Path(arguments.directory or tempfile.mkdtemp(prefix="samebrain-demo-")).resolve()
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise UsageError(f"{directory}: is not empty; the demo needs a new or empty directory")
    unset_variables = _list_path_variables()
    project, home = create_demo(directory)
    exit_status = show_workspaces([project, home])
    print(f"The demo is in {directory}. To open it again:\n  {_format_reopen_command(project, home, unset_variables)}")
    return exit_status
