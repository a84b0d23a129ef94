"""Each agent with its files and its projections, for the enabled harnesses."""

from typing import NamedTuple

from ..brain.models.agent import Agent
from ..exporters.agents import load_agents
from ..harnesses.repository import Repository
from .projections import ProjectionReport, build_projection_report


class AgentOverview(NamedTuple):
    """One agent, or the shared instructions if `agent` is None."""

    agent: Agent | None
    prompt_path: str
    file_names: list[str]  # relative to the agent's directory
    report: ProjectionReport  # covers all agents


def _list_file_names(repository: Repository, agent: Agent) -> list[str]:
    return [
        path.removeprefix(f"{directory}/")
        for directory in agent.list_directories(repository.workspace)
        for path in repository.tree.walk_files(directory)
    ]


def list_agent_overviews(repository: Repository) -> list[AgentOverview]:
    """Return the overview of the shared instructions, followed by one for each agent."""
    report = build_projection_report(repository, [], list(repository.config.harnesses))
    overviews = [AgentOverview(None, repository.lock.instructions_path, [], report)]
    for agent in load_agents(repository).values():
        prompt_path = f"{agent.directory}/SOUL.md"
        overviews.append(AgentOverview(agent, prompt_path, _list_file_names(repository, agent), report))
    return overviews
