"""Runs an installed harness in a sandbox, in its own network namespace, against the mock model."""

import os

from samebrain.core.environment import Environment
from samebrain.harnesses.proof_recipe import load_proof_recipes, substitute_url
from samebrain.harnesses.registry import HARNESSES
from samebrain.proof.sandbox import DEFAULT_TIMEOUT_SECONDS, format_mock_url
from samebrain.proof.sandbox import Sandbox as ProcessSandbox
from samebrain.proof.sandbox_copy import merge_settings_file

MOCK_PORT = 8099
MOCK_URL = format_mock_url(MOCK_PORT)
RECIPES = load_proof_recipes()


def run_program(argv, project, home, variables=None, tool_calls=(), timeout=DEFAULT_TIMEOUT_SECONDS):
    """Run `argv` in `project`, and return the text of each request to the mock model.

    The mock model replies with `tool_calls`, one for each request.
    """
    variables = {"HOME": str(home.root), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"} | (variables or {})
    process_sandbox = ProcessSandbox(Environment(os.environ), timeout, port=MOCK_PORT)
    result = process_sandbox.run(argv, str(project.root), variables, tool_calls)
    assert result.requests, result.output
    return result.requests


def write_mock_settings(harness, home):
    """Point the user-level settings of `harness` at the mock model."""
    recipe = RECIPES[harness]
    harness_directory = home / HARNESSES[harness].user_directory
    harness_directory.mkdir(parents=True, exist_ok=True)
    for directory in recipe.list_config_directories(str(harness_directory)):
        for name, settings in substitute_url(recipe.settings, MOCK_URL).items():
            merge_settings_file(os.path.join(directory, name), settings)


def run_harness(harness, project, home, tool_calls=(), argv=None):
    """Like `run_program`, with the settings and variables of `harness`. `argv` defaults to a one-prompt session."""
    recipe = RECIPES[harness]
    write_mock_settings(harness, home)
    if argv is None:
        options = [*recipe.isolation_options, *recipe.approval_options, *recipe.mock_options, *recipe.prompt_options]
        argv = substitute_url([*recipe.command, *options, "go"], MOCK_URL)
    return run_program(argv, project, home, substitute_url(recipe.variables, MOCK_URL), tool_calls)
