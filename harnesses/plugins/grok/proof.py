"""The proof recipe for Grok Build."""

from ...proof_recipe import MOCK_URL, ProofRecipe, ToolCall


class GrokRecipe(ProofRecipe):
    command = ("grok",)
    prompt_options = ("-p",)
    approval_options = ("--always-approve",)
    agent_option = "--agent"
    variables = {"GROK_FOLDER_TRUST": "0"}
    settings = {
        "config.toml": {
            "cli": {"auto_update": False},
            "features": {"telemetry": False, "remote_fetch": False, "turn_summary": False},
            "models": {"default": "mock"},
            "model": {"mock": {"model": "mock", "base_url": f"{MOCK_URL}/v1", "api_key": "dummy"}},
        }
    }
    trust_requirement = "everything"
    loads_copy_and_source = True

    def create_write_call(self, path: str, content: str) -> ToolCall:
        return ToolCall("write", {"file_path": path, "content": content})

    def create_read_call(self, path: str) -> ToolCall:
        return ToolCall("read_file", {"target_file": path})

    def create_shell_call(self, command: str) -> ToolCall:
        return ToolCall("run_terminal_command", {"command": command, "description": "proof"})


RECIPE = GrokRecipe()
