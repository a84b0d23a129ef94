"""The proof recipe for Gemini CLI."""

import hashlib
from collections.abc import Sequence

from ...proof_recipe import MOCK_URL, ProofRecipe, SettingsByFile, ToolCall


class GeminiRecipe(ProofRecipe):
    command = ("gemini",)
    prompt_options = ("-p",)
    isolation_options = ("--allowed-mcp-server-names=none",)
    approval_options = ("--approval-mode=yolo",)
    external_directory_option = "--include-directories={directory}"
    variables = {
        "GOOGLE_GEMINI_BASE_URL": MOCK_URL,
        "GEMINI_API_KEY": "dummy",
        "GEMINI_MODEL": "gemini-2.5-flash",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }
    settings = {
        "settings.json": {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "hooksConfig": {"enabled": False},
        }
    }
    startup_cost = 2
    trust_requirement = "everything"
    finds_agents_from_subdirectory = False
    reads_git_ignored_files = False

    def create_write_call(self, path: str, content: str) -> ToolCall:
        return ToolCall("write_file", {"file_path": path, "content": content})

    def create_read_call(self, path: str) -> ToolCall:
        return ToolCall("read_file", {"file_path": path})

    def create_shell_call(self, command: str) -> ToolCall:
        return ToolCall("run_shell_command", {"command": command})

    def create_delegation_calls(self, agent_name: str, tool_calls: Sequence[ToolCall]) -> list[ToolCall]:
        return [
            ToolCall("invoke_agent", {"agent_name": agent_name, "prompt": "Go on."}),
            *tool_calls,
            ToolCall("complete_task", {"result": "done"}),
        ]

    def build_agent_trust_settings(self, project_directory: str, agent_name: str, content: bytes) -> SettingsByFile:
        # Gemini CLI hides an agent until the digest of its file has been acknowledged.
        return {"acknowledgments/agents.json": {project_directory: {agent_name: hashlib.sha256(content).hexdigest()}}}


RECIPE = GeminiRecipe()
