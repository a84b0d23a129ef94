"""The proof recipe for OpenCode."""

from ...proof_recipe import MOCK_URL, ProofRecipe, ToolCall


class OpenCodeRecipe(ProofRecipe):
    command = ("opencode", "run")
    prompt_options = ("--",)
    isolation_options = ("--pure", "--title=proof")
    mock_options = ("--model", "mock/mock")
    agent_option = "--agent"
    external_directory_option = "--auto"
    variables = {
        "npm_config_offline": "true",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
    }
    settings = {
        "opencode.json": {
            "model": "mock/mock",
            "enabled_providers": ["mock"],
            "provider": {
                "mock": {
                    "npm": "@ai-sdk/openai-compatible",
                    "options": {"baseURL": f"{MOCK_URL}/v1", "apiKey": "dummy"},
                    "models": {"mock": {}},
                }
            },
        }
    }
    startup_cost = 3

    def create_write_call(self, path: str, content: str) -> ToolCall:
        return ToolCall("write", {"filePath": path, "content": content})

    def create_read_call(self, path: str) -> ToolCall:
        return ToolCall("read", {"filePath": path})

    def create_shell_call(self, command: str) -> ToolCall:
        return ToolCall("bash", {"command": command, "description": "proof"})


RECIPE = OpenCodeRecipe()
