"""Starts Kimi Code as an agent."""

from ....core.formats.front_matter import set_front_matter
from ...codecs.agent_prompts import AgentPrompt
from ...codecs.agents import AgentCodec
from ...codecs.launch import LaunchCommand, LaunchRequest
from ...codecs.registry import get_codecs


def build_launch_command(request: LaunchRequest) -> LaunchCommand:
    codec = get_codecs("kimi").require_codec(AgentCodec)
    document = codec.encode_agent(request.agent, AgentPrompt(request.system_prompt), request.repository)
    agent_path = f"{request.directory}/agent.md"
    prompt_argv = [] if request.prompt is None else [f"--prompt={request.prompt}"]
    files = {agent_path: set_front_matter("", agent_path, document.fields, document.body)}
    return LaunchCommand(["kimi", "--agent-file", agent_path], prompt_argv, files=files)
