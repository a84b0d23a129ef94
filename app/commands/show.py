"""`samebrain show`."""

import os
from argparse import Namespace

from ...brain.workspace import Workspace
from ...core.errors import UsageError
from ...core.filesystem.tree import is_within
from ...core.secrets import redact_secrets
from ...harnesses.registry import get_harnesses
from ...reports.context import list_loaded_adapters, load_full_context, serialize_context
from ..render.context import print_context
from ..render.text import escape_text, print_json
from ..workspaces import open_selected_workspace


def _get_start_directory(workspace: Workspace, arguments: Namespace) -> str:
    if workspace.is_home:
        return ""
    absolute_path = os.path.realpath(os.path.join(arguments.directory, arguments.cwd or "."))
    directory = workspace.get_tree_path(absolute_path)
    if not os.path.isdir(absolute_path) or not is_within(directory, ""):
        raise UsageError(f"--cwd {arguments.cwd}: is not a directory in this project")
    return directory


def _show_harness(workspace: Workspace, arguments: Namespace) -> None:
    [harness] = get_harnesses([arguments.harness.lower()], "show")
    start_directory = _get_start_directory(workspace, arguments)
    context = load_full_context(workspace, harness, start_directory)
    adapters = list_loaded_adapters(workspace, context)
    if arguments.json:
        print_json(serialize_context(workspace, context, adapters))
    else:
        print_context(workspace, context, adapters)


def _show_agent(workspace: Workspace, arguments: Namespace) -> None:
    from ...brain.models.agent import find_agent
    from ...exporters.brief import assemble_prompt, render_handoff
    from ...harnesses.repository import open_repository

    repository = open_repository(workspace)
    agent = find_agent(repository.tree, workspace, arguments.agent)
    render_text = render_handoff if arguments.handoff else assemble_prompt
    text = redact_secrets(render_text(repository, agent))
    if arguments.json:
        print_json({"agent": agent.name, "text": text})
    else:
        print(escape_text(text), end="")


def run_command(arguments: Namespace) -> int:
    """Print what a harness loads, or the assembled prompt of an agent."""
    workspace = open_selected_workspace(arguments)
    if bool(arguments.agent) == bool(arguments.harness):
        raise UsageError("show needs either a harness or --agent NAME")
    if arguments.agent:
        _show_agent(workspace, arguments)
    else:
        _show_harness(workspace, arguments)
    return 0
