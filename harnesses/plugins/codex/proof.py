"""The proof recipe for Codex."""

import os
import shlex

from ...proof_recipe import MOCK_URL, ProofRecipe, SettingsByFile, ToolCall

_MOCK_PROVIDER = f'{{name="mock",base_url="{MOCK_URL}/v1",env_key="MOCK_KEY",wire_api="responses"}}'


class CodexRecipe(ProofRecipe):
    command = ("codex", "exec")
    prompt_options = ("--",)
    isolation_options = ("--ephemeral", "-c", "features.plugins=false")
    mock_options = ("-c", 'model="mock"', "-c", 'model_provider="mock"', "-c", f"model_providers.mock={_MOCK_PROVIDER}")
    external_directory_option = "--add-dir={directory}"
    variables = {"MOCK_KEY": "dummy"}
    settings = {"config.toml": {"check_for_update_on_startup": False, "analytics": {"enabled": False}}}
    trust_requirement = "its rules"
    starts_from_agent_adapter = False

    def create_write_call(self, path: str, content: str) -> ToolCall:
        directory = shlex.quote(os.path.dirname(path))
        return self.create_shell_call(f"mkdir -p {directory} && echo {shlex.quote(content)} > {shlex.quote(path)}")

    def create_read_call(self, path: str) -> ToolCall:
        return self.create_shell_call(f"cat {shlex.quote(path)}")

    def create_shell_call(self, command: str) -> ToolCall:
        return ToolCall("exec_command", {"cmd": command, "login": False})

    def build_project_trust_settings(self, project_directory: str) -> SettingsByFile:
        return {"config.toml": {"projects": {project_directory: {"trust_level": "trusted"}}}}

    def remove_model_options(self, argv: list[str]) -> list[str]:
        if "--model" not in argv:
            return argv
        index = argv.index("--model")
        return argv[:index] + argv[index + 2 :]

    def build_external_directory_options(self, argv: list[str], directory: str) -> list[str]:
        # A read-only sandbox has no writable directories.
        if "read-only" in argv:
            return []
        return super().build_external_directory_options(argv, directory)


RECIPE = CodexRecipe()
