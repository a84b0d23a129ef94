"""The proof recipe for Kimi Code."""

from ...proof_recipe import MOCK_URL, ProofRecipe, ToolCall


class KimiRecipe(ProofRecipe):
    command = ("kimi",)
    prompt_options = ("-p",)
    agent_option = "--agent"
    variables = {
        "KIMI_MODEL_NAME": "mock",
        "KIMI_MODEL_PROVIDER_TYPE": "openai",
        "KIMI_MODEL_API_KEY": "dummy",
        "KIMI_MODEL_BASE_URL": f"{MOCK_URL}/v1",
        "KIMI_DISABLE_TELEMETRY": "1",
        "KIMI_CODE_NO_AUTO_UPDATE": "1",
        "KIMI_CODE_TRUST_WORKSPACE": "1",
    }
    startup_cost = 1
    trust_requirement = "its rules"

    def create_write_call(self, path: str, content: str) -> ToolCall:
        return ToolCall("Write", {"path": path, "content": content})

    def create_read_call(self, path: str) -> ToolCall:
        return ToolCall("Read", {"path": path})

    def create_shell_call(self, command: str) -> ToolCall:
        return ToolCall("Bash", {"command": command})


RECIPE = KimiRecipe()
