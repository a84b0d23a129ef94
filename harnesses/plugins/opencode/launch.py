"""Starts OpenCode as an agent."""

import re

from ....core.formats.json_editing import dump_json
from ...codecs.agent_prompts import AgentPrompt
from ...codecs.agents import AgentCodec
from ...codecs.launch import LaunchCommand, LaunchRequest
from ...codecs.registry import get_codecs


def build_launch_command(request: LaunchRequest) -> LaunchCommand:
    codec = get_codecs("opencode").require_codec(AgentCodec)
    name = codec.get_native_name(request.agent)
    prompt_path = f"{request.directory}/agent.md"
    document = codec.encode_agent(request.agent, AgentPrompt("", files=(prompt_path,)), request.repository)
    # With the mode "subagent", OpenCode would silently start its default agent instead.
    settings = {"agent": {name: document.fields | {"mode": "all", "prompt": document.body}}}
    variables = {"OPENCODE_CONFIG_CONTENT": re.sub(r"\n *", " ", dump_json(settings))}
    files = {prompt_path: request.system_prompt}
    if request.prompt is None:
        return LaunchCommand(["opencode", "--agent", name], [], variables, files)
    return LaunchCommand(["opencode", "run", "--agent", name], ["--", request.prompt], variables, files)
