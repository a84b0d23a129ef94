"""The proof recipe for Claude Code."""

from ...proof_recipe import MOCK_URL, ProofRecipe, ToolCall


class ClaudeRecipe(ProofRecipe):
    command = ("claude",)
    prompt_options = ("-p", "--")
    isolation_options = ("--strict-mcp-config", "--no-session-persistence")
    approval_options = ("--permission-mode", "acceptEdits", "--allowedTools=Bash")
    agent_option = "--agent"
    external_directory_option = "--add-dir={directory}"
    variables = {
        "ANTHROPIC_BASE_URL": MOCK_URL,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    settings = {"settings.json": {"disableAllHooks": True}}

    def create_write_call(self, path: str, content: str) -> ToolCall:
        return ToolCall("Write", {"file_path": path, "content": content})

    def create_read_call(self, path: str) -> ToolCall:
        return ToolCall("Read", {"file_path": path})

    def create_shell_call(self, command: str) -> ToolCall:
        return ToolCall("Bash", {"command": command})


RECIPE = ClaudeRecipe()
