"""Starts Hermes as an agent."""

from ....brain.models.asset_kind import AssetKind
from ....core.filesystem.tree import get_basename, get_parent
from ...codecs.agents import AgentCodec
from ...codecs.launch import LaunchCommand, LaunchRequest
from ...codecs.registry import get_codecs
from .permissions import list_allowed_toolsets


def build_launch_command(request: LaunchRequest) -> LaunchCommand:
    permissions = get_codecs("hermes").require_codec(AgentCodec).get_effective_permissions(request.agent)
    prompt_argv = [] if request.prompt is None else ["--quiet", f"--query={request.prompt}"]
    variables = {}
    if not permissions.permits_group("edit"):
        variables["HERMES_WRITE_SAFE_ROOT"] = f"{request.directory}/empty"
    if profile_name := _find_profile_name(request):
        return LaunchCommand(["hermes", "-p", profile_name, "chat"], prompt_argv, variables)

    # An agent without a profile runs in the user's profile, which has the login, and must not write its memory.
    variables["HERMES_EPHEMERAL_SYSTEM_PROMPT"] = request.system_prompt
    argv = ["hermes", "chat"]
    if permissions.is_limited:
        argv += ["--toolsets", ",".join(name for name in list_allowed_toolsets(permissions) if name != "memory")]
    return LaunchCommand(argv, prompt_argv, variables)


def _find_profile_name(request: LaunchRequest) -> str | None:
    repository = request.repository
    for record in repository.lock.assets.values():
        if record.harness == "hermes" and record.kind == AssetKind.AGENT and record.name == request.agent.name:
            directory = get_parent(record.path)
            return "default" if directory == repository.harness_directories["hermes"] else get_basename(directory)
    return None
