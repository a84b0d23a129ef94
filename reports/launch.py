"""How a harness starts as one of the brain's agents. Nothing is written here."""

from ..brain.adapter_record import AdapterRecord
from ..brain.models.agent import Agent
from ..brain.models.asset_kind import AssetKind
from ..core.errors import UsageError
from ..core.filesystem.tree import join_path
from ..exporters.agents import load_agents
from ..exporters.brief import assemble_prompt
from ..exporters.projection import Projection, project_agent
from ..harnesses.codecs.harness_codecs import LaunchCommand, LaunchRequest
from ..harnesses.codecs.registry import get_codecs
from ..harnesses.registry import get_title
from ..harnesses.repository import Repository


def find_agent_adapter(repository: Repository, agent: Agent, harness: str) -> AdapterRecord | None:
    """Return the lock's record of the adapter that exports `agent` to `harness`, if there is one."""
    for record in repository.lock.assets.values():
        if record.kind == AssetKind.AGENT and record.harness == harness and record.name == agent.name:
            return record
    return None


def get_log_directory(repository: Repository, agent: Agent) -> str | None:
    """Return the absolute path of the agent's daily log if it is outside the project, as in a home brain.

    A harness needs explicit permission to write there.
    """
    if not repository.workspace.is_home or not agent.keeps_log:
        return None
    return repository.tree.get_absolute_path(join_path(agent.directory, "memory"))


def plan_launch(
    repository: Repository, agent: Agent, harness: str, prompt: str | None, temporary_directory: str
) -> tuple[LaunchCommand, Projection]:
    """Return the command that starts `harness` as `agent`, and the projection of `agent` under that command.

    The command's files are located in `temporary_directory`. If `prompt` is None, the session is interactive.
    """
    build_launch_command = get_codecs(harness).build_launch_command
    if build_launch_command is None:
        raise UsageError(f"{get_title(harness)} is not a program that samebrain can start")
    system_prompt = assemble_prompt(repository, agent)
    log_directory = get_log_directory(repository, agent) or ""
    request = LaunchRequest(repository, agent, system_prompt, temporary_directory, prompt, log_directory)
    projection = project_agent(repository, agent, harness, load_agents(repository), is_run=True)
    return build_launch_command(request), projection
