"""Starts Codex as an agent."""

from typing import Any

from ....core.filesystem.tree import join_path
from ....core.formats.mappings import get_mapping
from ....core.formats.parsing import read_setting
from ...codecs.agents import AgentCodec
from ...codecs.launch import LaunchCommand, LaunchRequest
from ...codecs.registry import get_codecs
from .agents import needs_shell


def build_launch_command(request: LaunchRequest) -> LaunchCommand:
    import tomlkit

    agent = request.agent
    codec = get_codecs("codex").require_codec(AgentCodec)
    argv = ["codex"] if request.prompt is None else ["codex", "exec"]
    model = agent.get_harness_settings("codex").get("model") or codec.choose_model(agent).model
    if model:
        argv += ["--model", model]
    if request.log_directory:
        argv.append(f"--add-dir={request.log_directory}")
    if not agent.permissions.can_write:
        argv += ["--sandbox", "read-only"]
    overrides = _build_overrides(request) | _build_server_overrides(request)
    for key, value in overrides.items():
        argv += ["-c", f"{key}={tomlkit.item(value).as_string()}"]
    prompt_argv = [] if request.prompt is None else ["--", request.prompt]
    return LaunchCommand(argv, prompt_argv)


def _build_overrides(request: LaunchRequest) -> dict[str, Any]:
    permissions = request.agent.permissions
    overrides: dict[str, Any] = {"developer_instructions": request.system_prompt}
    if not permissions.permits_group("network"):
        overrides["web_search"] = "disabled"
        overrides["sandbox_workspace_write.network_access"] = False
    if not needs_shell(permissions):
        overrides["features.shell_tool"] = False
    if not permissions.can_write:
        overrides["approval_policy"] = "never"
    return overrides


def _build_server_overrides(request: LaunchRequest) -> dict[str, Any]:
    """Disable each server that the agent may not use in full, because servers run outside the sandbox."""
    repository = request.repository
    permissions = request.agent.permissions
    settings_files = get_codecs("codex").settings_files
    user_paths = [join_path(repository.harness_directories["codex"], name) for name in settings_files.user]
    overrides: dict[str, Any] = {}
    for path in (*user_paths, *settings_files.project):
        for name, server in get_mapping(read_setting(repository.tree, path), "mcp_servers").items():
            has_denied_tool = any(tool.startswith(f"mcp/{name}/") for tool in permissions.deny)
            if permissions.permits_tool(f"mcp/{name}/*") and not has_denied_tool:
                continue
            # Codex does not start if an entry has no transport, so the override repeats a placeholder.
            if "url" in get_mapping(server):
                overrides[f"mcp_servers.{name}.url"] = "http://localhost"
            else:
                overrides[f"mcp_servers.{name}.command"] = "-"
            overrides[f"mcp_servers.{name}.enabled"] = False
    return overrides
