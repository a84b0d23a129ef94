"""Starts Copilot as an agent."""

from ...codecs.agents import AgentCodec
from ...codecs.launch import LaunchCommand, LaunchRequest
from ...codecs.registry import get_codecs


def build_launch_command(request: LaunchRequest) -> LaunchCommand:
    """Start the exported agent, because Copilot loads agents only from its own directories."""
    name = get_codecs("copilot").require_codec(AgentCodec).get_native_name(request.agent)
    prompt_argv = [] if request.prompt is None else [f"--prompt={request.prompt}"]
    return LaunchCommand(["copilot", "--agent", name], prompt_argv)
