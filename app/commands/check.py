"""`samebrain check`. It runs on every commit, so it imports as little as possible."""

from argparse import Namespace

from ...brain.workspace import Workspace
from ...core.errors import UsageError
from ...core.filesystem.working_tree import RecordingTree
from ...drift.cache import run_cached_check
from ...drift.findings import has_failures
from ..progress import show_spinner
from ..render.findings import print_findings
from ..render.text import print_to_stderr
from ..workspaces import is_user_home, open_selected_workspace


def _open_tree(workspace: Workspace, is_staged: bool) -> RecordingTree:
    if not is_staged:
        return workspace.open_tree()
    if not workspace.in_git:
        raise UsageError("--staged needs a project that is a git repository")
    from ...core.filesystem.index_tree import IndexTree

    return IndexTree(workspace.root, environment=workspace.environment)


def run_command(arguments: Namespace) -> int:
    """Print the findings for the working tree, or for the git index with `--staged`."""
    if arguments.staged and not arguments.home and is_user_home(arguments.directory):
        # A global git hook also runs in a dotfiles repository, which is not a project.
        return 0
    workspace = open_selected_workspace(arguments)
    tree = _open_tree(workspace, arguments.staged)
    with show_spinner("Checking…"):
        result = run_cached_check(workspace, tree, arguments.staged)
    if result.notice:
        print_to_stderr(f"samebrain: {result.notice}")
    print_findings(workspace, result.findings, "json" if arguments.json else arguments.format)
    return 1 if has_failures(result.findings, arguments.strict) else 0
