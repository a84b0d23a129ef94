"""The proof recipe for Copilot."""

from ...proof_recipe import MOCK_URL, ProofRecipe, ToolCall


class CopilotRecipe(ProofRecipe):
    command = ("copilot",)
    prompt_options = ("-p",)
    isolation_options = ("--disable-builtin-mcps",)
    approval_options = ("--allow-all-tools",)
    agent_option = "--agent"
    external_directory_option = "--add-dir={directory}"
    variables = {
        "COPILOT_PROVIDER_BASE_URL": f"{MOCK_URL}/v1",
        "COPILOT_MODEL": "mock",
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
    }
    # Copilot accepts permission rules only as options.
    deny_touch_options = ("--deny-tool=shell(touch)",)

    def create_write_call(self, path: str, content: str) -> ToolCall:
        return ToolCall("create", {"path": path, "file_text": content})

    def create_read_call(self, path: str) -> ToolCall:
        return ToolCall("view", {"path": path})

    def create_shell_call(self, command: str) -> ToolCall:
        return ToolCall("bash", {"command": command, "description": "proof"})


RECIPE = CopilotRecipe()
