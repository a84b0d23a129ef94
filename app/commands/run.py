"""`samebrain run`."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from argparse import Namespace

from ...brain.models.agent import find_agent
from ...core.errors import UsageError
from ...core.secrets import redact_secrets
from ...exporters.projection import Projection, require_no_permission_losses
from ...harnesses.codecs.harness_codecs import LaunchCommand
from ...harnesses.registry import get_harnesses
from ...harnesses.repository import open_repository
from ...reports.launch import get_log_directory, plan_launch
from ..render.text import escape_text
from ..terminal import handle_signal
from ..workspaces import open_selected_workspace

# A shell reports a process that a signal terminated as this offset plus the signal number.
_SIGNAL_EXIT_OFFSET = 128


def _print_launch(launch: LaunchCommand, projection: Projection) -> None:
    from ..render.console import print_lines
    from ..render.projections import render_projection

    print_lines(render_projection(projection))
    assignments = [f"{name}={shlex.quote(value)}" for name, value in launch.variables.items()]
    command_line = " ".join([*assignments, shlex.join([*launch.argv, *launch.prompt_argv])])
    print(escape_text(redact_secrets(command_line)))
    for path, text in launch.files.items():
        print(escape_text(redact_secrets(f"\n--- {path} (generated for the run)\n{text.rstrip()}")))


def _run_harness(executable: str, launch: LaunchCommand, working_directory: str) -> int:
    argv = [executable, *launch.argv[1:], *launch.prompt_argv]
    variables = os.environ | {"PWD": working_directory} | launch.variables
    # The harness handles Ctrl-C itself. A child process would inherit SIG_IGN, but does not inherit a handler.
    with handle_signal(signal.SIGINT, lambda signal_number, frame: None):
        exit_status = subprocess.run(argv, cwd=working_directory, env=variables, check=False).returncode
    # A negative status is the negated number of the signal that terminated the process.
    return exit_status if exit_status >= 0 else _SIGNAL_EXIT_OFFSET - exit_status


def run_command(arguments: Namespace) -> int:
    """Start a harness as an agent, and return the exit status of the harness."""
    workspace = open_selected_workspace(arguments)
    repository = open_repository(workspace)
    [harness] = get_harnesses([arguments.harness.lower()], "--in")
    agent = find_agent(repository.tree, workspace, arguments.agent)
    with tempfile.TemporaryDirectory(prefix="samebrain-run-") as temporary_directory:
        launch, projection = plan_launch(repository, agent, harness.name, arguments.prompt, temporary_directory)
        if arguments.dry_run:
            _print_launch(launch, projection)
        if not arguments.allow_degraded:
            require_no_permission_losses(projection.losses, agent, harness.title)
        if arguments.dry_run:
            return 0
        executable = shutil.which(launch.argv[0])
        if executable is None:
            raise UsageError(f"{launch.argv[0]} is not on PATH; install {harness.title} first")
        launch.write_files()
        log_directory = get_log_directory(repository, agent)
        if log_directory:
            os.makedirs(log_directory, exist_ok=True)
        return _run_harness(executable, launch, os.path.realpath(arguments.directory))
