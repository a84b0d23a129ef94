"""Starts Grok Build as an agent."""

from ....core.formats.front_matter import set_front_matter
from ...codecs.agent_prompts import AgentPrompt
from ...codecs.agents import AgentCodec
from ...codecs.launch import LaunchCommand, LaunchRequest
from ...codecs.permissions import PermissionCodec
from ...codecs.registry import get_codecs


def build_launch_command(request: LaunchRequest) -> LaunchCommand:
    codecs = get_codecs("grok")
    agent_path = f"{request.directory}/agent.md"
    prompt = AgentPrompt(request.system_prompt)
    document = codecs.require_codec(AgentCodec).encode_agent(request.agent, prompt, request.repository)
    deny_rules = [rule for rule in request.agent.permissions.rules if rule.decision == "deny"]
    entries = codecs.require_codec(PermissionCodec).encode_supported_rules(deny_rules, is_home=False)
    argv = ["grok", "--agent", agent_path, *(f"--deny={pattern}" for _, pattern in entries)]
    prompt_argv = [] if request.prompt is None else [f"--single={request.prompt}"]
    files = {agent_path: set_front_matter("", agent_path, document.fields, document.body)}
    return LaunchCommand(argv, prompt_argv, files=files)
