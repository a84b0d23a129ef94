"""The proof recipe for Hermes."""

import json
import os
import time

from ...proof_recipe import MOCK_URL, ProofRecipe, ToolCall


class HermesRecipe(ProofRecipe):
    command = ("hermes", "chat")
    prompt_options = ("--quiet", "--query")
    settings = {
        "config.yaml": {
            "model": {
                "provider": "custom",
                "default": "mock",
                "base_url": f"{MOCK_URL}/v1",
                "api_key": "dummy",
                "context_length": 200_000,
            },
            "model_catalog": {"enabled": False},
            "security": {"tirith_enabled": False, "allow_lazy_installs": False},
            "auxiliary": {"title_generation": {"enabled": False}},
        }
    }
    deny_touch_settings = {"config.yaml": {"approvals": {"deny": ["*touch *"]}}}
    truncation_marker = "[...truncated"
    rejection_marker = "[BLOCKED:"
    startup_cost = 4
    starts_from_agent_adapter = False
    reads_parent_directories = False
    sends_shared_memory = False

    def create_write_call(self, path: str, content: str) -> ToolCall:
        return ToolCall("write_file", {"path": path, "content": content})

    def create_read_call(self, path: str) -> ToolCall:
        return ToolCall("read_file", {"path": path})

    def create_shell_call(self, command: str) -> ToolCall:
        return ToolCall("terminal", {"command": command})

    def render_update_check_files(self, version: str) -> dict[str, str]:
        return {".update_check": json.dumps({"ts": time.time(), "behind": 0, "rev": None, "ver": version})}

    def list_config_directories(self, harness_directory: str) -> list[str]:
        # Each profile has its own config.yaml.
        directories = [harness_directory]
        profiles_directory = os.path.join(harness_directory, "profiles")
        if os.path.isdir(profiles_directory):
            directories += [os.path.join(profiles_directory, name) for name in os.listdir(profiles_directory)]
        return directories


RECIPE = HermesRecipe()
