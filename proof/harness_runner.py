"""Runs one real harness on a sandbox copy, with or without a named agent."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..brain.models.agent import Agent, find_agent
from ..harnesses.codecs.harness_codecs import LaunchCommand
from ..harnesses.codecs.registry import get_codecs
from ..harnesses.proof_recipe import SettingsByFile, ToolCall, load_proof_recipes, substitute_url
from ..harnesses.registry import HARNESSES
from ..reports.launch import find_agent_adapter, get_log_directory, plan_launch
from .programs import get_search_path
from .sandbox import Sandbox, format_mock_url
from .sandbox_copy import SandboxCopy, merge_settings_file
from .worker import RunResult

_DEFAULT_PROMPT = "Go on."
_VERSION_PATTERN = re.compile(r"\d+\.\d+(?:\.\d+)?")


class HarnessRunner:
    """Configures `harness` in `copy` to use the mock model, and runs it in `sandbox`."""

    def __init__(self, copy: SandboxCopy, harness: str, sandbox: Sandbox) -> None:
        self.copy = copy
        self.harness = harness
        self.spec = HARNESSES[harness]
        self.recipe = load_proof_recipes()[harness]
        self.extra_options: list[str] = []  # added to every later run
        self._sandbox = sandbox
        self._mock_url = format_mock_url(sandbox.port)
        self._harness_directory = copy.get_harness_directory(harness)
        os.makedirs(self._harness_directory, exist_ok=True)
        self.merge_settings(substitute_url(self.recipe.settings, self._mock_url))
        self.merge_settings(self.recipe.build_project_trust_settings(copy.project_directory))

    def merge_settings(self, settings: SettingsByFile) -> None:
        """Merge `settings` into the files in each of the harness's configuration directories."""
        for directory in self.recipe.list_config_directories(self._harness_directory):
            for name, values in settings.items():
                merge_settings_file(os.path.join(directory, name), values)

    def read_version(self) -> str:
        """Return the version number that the harness prints, or "unknown"."""
        argv = [self.recipe.command[0], "--version"]
        result = self._sandbox.run(argv, self.copy.directory, self._build_offline_variables())
        match = _VERSION_PATTERN.search(result.output)
        return match[0] if match else "unknown"

    def disable_update_check(self, version: str) -> None:
        """Keep the harness, which is at `version`, from looking for a newer release."""
        for directory in self.recipe.list_config_directories(self._harness_directory):
            for name, content in self.recipe.render_update_check_files(version).items():
                Path(directory, name).write_text(content, encoding="utf-8")

    def uses_agent_adapter(self, agent: Agent) -> bool:
        """Return whether the harness can start as `agent` from its adapter, without the `run` command line."""
        if not self.recipe.starts_from_agent_adapter:
            return False
        return find_agent_adapter(self.copy.source, agent, self.harness) is not None

    def uses_native_profile(self, agent: Agent | None) -> bool:
        """Return whether the harness runs `agent` from a profile that it created itself, which has no brief."""
        if self.spec.profiles is None or not self.copy.source.workspace.is_home:
            return False
        return agent is None or self.harness in agent.origins

    def run(
        self,
        agent: Agent | None = None,
        start_directory: str = "",
        tool_calls: Sequence[ToolCall] = (),
        prompt: str = _DEFAULT_PROMPT,
        ignore_agent_adapter: bool = False,
    ) -> RunResult:
        """Run the harness as `agent` in `start_directory` of the project. The mock model requests `tool_calls`."""
        command = LaunchCommand(list(self.recipe.command), [*self.recipe.prompt_options, prompt])
        if agent is None:
            return self._run_command(command, start_directory, tool_calls)
        if self.uses_agent_adapter(agent) and not ignore_agent_adapter:
            if self.recipe.agent_option is not None:
                command.argv.extend([self.recipe.agent_option, self._get_native_name(agent)])
                return self._run_command(command, start_directory, tool_calls)
            # Only the mock model can be scripted to delegate.
            if not self._sandbox.is_live:
                return self._run_delegated(agent, command, start_directory, tool_calls)
        return self._run_command(self._prepare_launch_command(agent, prompt), start_directory, tool_calls)

    def _get_native_name(self, agent: Agent) -> str:
        codec = get_codecs(self.harness).agents
        assert codec is not None, f"{self.harness} has an agent adapter but no agent codec"
        return codec.get_native_name(agent)

    def _run_delegated(
        self, agent: Agent, command: LaunchCommand, start_directory: str, tool_calls: Sequence[ToolCall]
    ) -> RunResult:
        adapter = find_agent_adapter(self.copy.source, agent, self.harness)
        assert adapter is not None
        native_name = self._get_native_name(agent)
        content = Path(self.copy.get_absolute_path(adapter.path)).read_bytes()
        self.merge_settings(self.recipe.build_agent_trust_settings(self.copy.project_directory, native_name, content))
        delegation_calls = self.recipe.create_delegation_calls(native_name, tool_calls)
        result = self._run_command(command, start_directory, delegation_calls)
        # The first and the last request come from the parent conversation.
        return result._replace(requests=result.requests[1:-1])

    def _prepare_launch_command(self, agent: Agent, prompt: str) -> LaunchCommand:
        """Return the command that `samebrain run` would use in the copy, and create the files that it needs."""
        repository = self.copy.open_repository()
        copied_agent = find_agent(repository.tree, repository.workspace, agent.name)
        command, _ = plan_launch(repository, copied_agent, self.harness, prompt, self.copy.temporary_directory)
        command.write_files()
        log_directory = get_log_directory(repository, agent)
        if log_directory is not None:
            os.makedirs(log_directory, exist_ok=True)
        if self._sandbox.is_live:
            return command
        return command._replace(argv=self.recipe.remove_model_options(command.argv))

    def _run_command(self, command: LaunchCommand, start_directory: str, tool_calls: Sequence[ToolCall]) -> RunResult:
        recipe = self.recipe
        argv = [*command.argv, *recipe.isolation_options, *recipe.approval_options, *self.extra_options]
        if self._sandbox.is_live:
            variables = self._sandbox.environment.to_dict()
        else:
            variables = self._build_offline_variables()
            argv += substitute_url(recipe.mock_options, self._mock_url)
        workspace = self.copy.source.workspace
        if workspace.is_home:
            argv += recipe.build_external_directory_options(argv, self.copy.get_absolute_path(workspace.brain))
        cwd = os.path.normpath(os.path.join(self.copy.project_directory, start_directory))
        return self._sandbox.run([*argv, *command.prompt_argv], cwd, variables | command.variables, tool_calls)

    def _build_offline_variables(self) -> dict[str, str]:
        """Return a complete environment in which only PATH comes from the user."""
        variables = {
            "HOME": self.copy.user_home,
            "PATH": get_search_path(self._sandbox.environment),
            "LANG": "C.UTF-8",
            "TMPDIR": self.copy.temporary_directory,
        }
        variable = self.spec.directory_variable
        if variable is not None and variable.subdirectory:
            variables[variable.name] = os.path.dirname(self._harness_directory)
        elif variable is not None:
            variables[variable.name] = self._harness_directory
        return variables | substitute_url(self.recipe.variables, self._mock_url)
