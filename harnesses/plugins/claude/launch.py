"""Starts Claude Code as an agent."""

import json
from typing import Any

from ...codecs.agent_prompts import AgentPrompt
from ...codecs.agents import AgentCodec
from ...codecs.launch import LaunchCommand, LaunchRequest
from ...codecs.permissions import PermissionCodec, read_harness_rules
from ...codecs.registry import get_codecs


def build_launch_command(request: LaunchRequest) -> LaunchCommand:
    codec = get_codecs("claude").require_codec(AgentCodec)
    name = codec.get_native_name(request.agent)
    agents_path = f"{request.directory}/agents.json"
    argv = ["claude", "--agents", agents_path, "--agent", name]
    files = {agents_path: json.dumps({name: _build_definition(request, codec)}, indent=1)}
    if permissions := _build_permissions(request):
        settings_path = f"{request.directory}/settings.json"
        argv += ["--settings", settings_path]
        files[settings_path] = json.dumps({"permissions": permissions})
    if request.log_directory:
        argv.append(f"--add-dir={request.log_directory}")
    prompt_argv = [] if request.prompt is None else ["-p", "--", request.prompt]
    return LaunchCommand(argv, prompt_argv, files=files)


def _build_definition(request: LaunchRequest, codec: AgentCodec) -> dict[str, Any]:
    document = codec.encode_agent(request.agent, AgentPrompt(""), request.repository)
    definition = document.fields | {"prompt": request.system_prompt}
    definition.pop("name", None)
    for key in ("tools", "disallowedTools"):
        if key in definition:
            definition[key] = definition[key].split(", ")
    return definition


def _build_permissions(request: LaunchRequest) -> dict[str, list[str]]:
    """Return the patterns by decision. They include the shared rules, which a start in a subdirectory would miss."""
    rules = []
    for rule in (*request.agent.permissions.rules, *read_harness_rules(request.repository, "claude")):
        if rule.decision == "allow":
            continue
        is_path_rule = rule.tool in ("read", "edit") and bool(rule.target)
        if is_path_rule and not rule.target.startswith(("/", "~")):
            rule = rule._replace(target=f"{request.repository.workspace.root}/{rule.target}")
        rules.append(rule)
    codec = get_codecs("claude").require_codec(PermissionCodec)
    patterns_by_decision: dict[str, list[str]] = {}
    for decision, pattern in codec.encode_supported_rules(rules, is_home=True):
        patterns_by_decision.setdefault(decision, []).append(pattern)
    return patterns_by_decision
