"""How `prove` runs a harness against the mock model.

A harness can be proved if `plugins/NAME/proof.py` defines `RECIPE`, an instance of a `ProofRecipe` subclass.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from .registry import HARNESSES

# A placeholder for the mock model's base URL, in options, variables and settings.
MOCK_URL = "@URL@"

# Values to merge into settings files, by path relative to the harness's directory.
SettingsByFile = Mapping[str, dict[str, Any]]


class ToolCall(NamedTuple):
    """A call of one of the harness's own tools, as the mock model requests it."""

    name: str
    arguments: dict[str, Any]


class ProofRecipe(ABC):
    """The command line, settings and tool names of one harness. The defaults describe the common behaviour."""

    command: tuple[str, ...]  # the program and its subcommand
    prompt_options: tuple[str, ...]  # directly precede the prompt
    isolation_options: tuple[str, ...] = ()  # keep hooks, plugins and servers from starting
    mock_options: tuple[str, ...] = ()  # select the mock model
    approval_options: tuple[str, ...] = ()  # approve every tool call that no rule denies
    agent_option: str | None = None  # selects a named agent; without it, the agent is reached by delegation
    external_directory_option: str | None = None  # approves writes to `{directory}`, outside the project
    variables: Mapping[str, str] = {}
    settings: SettingsByFile = {}

    # How to deny the `touch` command in a harness to which a project's permission rules cannot be exported.
    deny_touch_options: tuple[str, ...] = ()
    deny_touch_settings: SettingsByFile = {}

    # Text that the harness inserts in a request where it truncated or rejected a file.
    truncation_marker: str | None = None
    rejection_marker: str | None = None

    startup_cost: int = 0  # a rank: the highest is scheduled first
    trust_requirement: str | None = None  # what it loads only from a trusted project
    starts_from_agent_adapter: bool = True  # if false, only the `run` command line starts it as an agent
    finds_agents_from_subdirectory: bool = True
    reads_parent_directories: bool = True
    reads_git_ignored_files: bool = True  # applies to its read tool
    loads_copy_and_source: bool = False  # loads another harness's copy as well as the original
    sends_shared_memory: bool = True  # the text of its memory adapter is sent verbatim

    @abstractmethod
    def create_write_call(self, path: str, content: str) -> ToolCall:
        """Return a call that writes `content` to the absolute `path`."""

    @abstractmethod
    def create_read_call(self, path: str) -> ToolCall:
        """Return a call that reads the absolute `path`."""

    @abstractmethod
    def create_shell_call(self, command: str) -> ToolCall:
        """Return a call that runs `command` in a shell."""

    def create_delegation_calls(self, agent_name: str, tool_calls: Sequence[ToolCall]) -> list[ToolCall]:
        """Return `tool_calls` between one call that delegates to `agent_name` and one that returns from it.

        Required if `starts_from_agent_adapter` is true and `agent_option` is None.
        """
        raise NotImplementedError

    def build_project_trust_settings(self, project_directory: str) -> SettingsByFile:
        """Return the settings that mark `project_directory` as trusted."""
        return {}

    def build_agent_trust_settings(self, project_directory: str, agent_name: str, content: bytes) -> SettingsByFile:
        """Return the settings that allow delegation to the agent whose adapter has `content`."""
        return {}

    def render_update_check_files(self, version: str) -> dict[str, str]:
        """Return files, by name, that keep the harness from looking for a release newer than `version`."""
        return {}

    def list_config_directories(self, harness_directory: str) -> list[str]:
        """Return the directories that each need `settings`."""
        return [harness_directory]

    def remove_model_options(self, argv: list[str]) -> list[str]:
        """Return the `run` command line `argv` without options that would override `mock_options`."""
        return argv

    def build_external_directory_options(self, argv: list[str], directory: str) -> list[str]:
        """Return the options that let the command line `argv` write to `directory`, outside the project."""
        if self.external_directory_option is None:
            return []
        return [self.external_directory_option.format(directory=directory)]


@cache
def load_proof_recipes() -> dict[str, ProofRecipe]:
    """Return the recipe of each harness that has one, by harness name."""
    recipes = {}
    for name in HARNESSES:
        plugin_name = f"{__package__}.plugins.{name}"
        module_name = f"{plugin_name}.proof"
        try:
            recipes[name] = import_module(module_name).RECIPE
        except ModuleNotFoundError as error:
            if error.name not in (plugin_name, module_name):
                raise
    return recipes


def substitute_url(value: Any, url: str) -> Any:
    """Return a copy of `value` with `MOCK_URL` replaced by `url` in every nested string."""
    if isinstance(value, str):
        return value.replace(MOCK_URL, url)
    if isinstance(value, Mapping):
        return {key: substitute_url(item, url) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [substitute_url(item, url) for item in value]
    return value
