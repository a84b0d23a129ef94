"""The result of `report`: how each harness treats each agent and the shared assets."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..brain.models.agent import Agent
from ..brain.models.asset_kind import AssetKind
from ..exporters.agents import load_agents
from ..exporters.projected_fields import ProjectedField
from ..exporters.projected_permissions import format_permission_list
from ..exporters.projection import Projection, ProjectionLevel, create_unsupported_projection, project_agent
from ..harnesses.codecs.agents import AgentCodec
from ..harnesses.codecs.base import Location
from ..harnesses.codecs.registry import get_codecs
from ..harnesses.codecs.verdicts import FieldStatus
from ..harnesses.registry import HARNESSES, UNSUPPORTED, get_title
from ..harnesses.repository import Repository
from .launch import find_agent_adapter
from .shared_assets import project_shared_assets


class ProjectionReport(NamedTuple):
    projections: list[Projection]
    exported: set[tuple[str, str]]  # the agent name and harness of each agent adapter
    shared: dict[str, list[ProjectedField]]  # by harness: the assets that belong to no single agent

    def is_exported(self, projection: Projection) -> bool:
        """Return whether the harness of `projection` has an adapter for its agent."""
        return (projection.agent, projection.harness) in self.exported


def build_projection_report(
    repository: Repository, agent_names: Sequence[str], harness_names: Sequence[str]
) -> ProjectionReport:
    """Project the named agents into the named harnesses. An empty sequence selects all.

    The shared assets are included only if `agent_names` is empty, and only for enabled harnesses.
    """
    agents = load_agents(repository)
    projections = [
        _project_agent(repository, agents[agent_name], harness, agents)
        for agent_name in agent_names or agents
        for harness in harness_names or (*HARNESSES, *UNSUPPORTED)
    ]
    records = repository.lock.assets.values()
    exported = {(record.name, record.harness) for record in records if record.kind == AssetKind.AGENT}
    if agent_names:
        return ProjectionReport(projections, exported, shared={})
    enabled_names = repository.config.harnesses
    harnesses = [HARNESSES[name] for name in harness_names or enabled_names if name in enabled_names]
    shared = project_shared_assets(repository, [harness for harness in harnesses if harness.reads_instructions])
    return ProjectionReport(projections, exported, shared)


def serialize_projection_report(
    report: ProjectionReport, proof_statuses: Mapping[tuple[str | None, str], str]
) -> dict[str, Any]:
    """Return the output of `report --json`. `proof_statuses` is keyed by agent name (None if shared) and harness."""
    projections = [
        {
            "agent": projection.agent,
            "harness": projection.harness,
            "level": projection.level.value,
            "fields": [field.to_json() for field in projection.fields],
            "exported": report.is_exported(projection),
            "proof": proof_statuses.get((projection.agent, projection.harness)),
        }
        for projection in report.projections
    ]
    shared = [
        {
            "harness": harness,
            "fields": [field.to_json() for field in fields],
            "proof": proof_statuses.get((None, harness)),
        }
        for harness, fields in report.shared.items()
    ]
    return {"projections": projections, "shared": shared}


def _project_agent(repository: Repository, agent: Agent, harness: str, agents: Mapping[str, Agent]) -> Projection:
    if harness in UNSUPPORTED:
        return create_unsupported_projection(agent, harness, UNSUPPORTED[harness])
    projection = project_agent(repository, agent, harness, agents)
    codec = get_codecs(harness).agents
    if codec is None:
        return projection
    foreign_path = _find_foreign_adapter_path(repository, agent, codec)
    if foreign_path is None:
        return projection
    excess = _find_excess_permissions(repository, agent, codec, foreign_path)
    if not excess:
        return projection
    return _degrade_projection(projection, foreign_path, excess)


def _find_foreign_adapter_path(repository: Repository, agent: Agent, codec: AgentCodec) -> str | None:
    """Return the adapter of another harness that the harness of `codec` loads because it has none of its own."""
    if codec.reads_agents_of is None or repository.workspace.is_home:
        return None
    if find_agent_adapter(repository, agent, codec.harness) is not None:
        return None
    adapter = find_agent_adapter(repository, agent, codec.reads_agents_of)
    return adapter.path if adapter else None


def _find_excess_permissions(repository: Repository, agent: Agent, codec: AgentCodec, path: str) -> list[str]:
    """Return what the adapter at `path`, as `codec` interprets it, allows beyond the permissions of `agent`."""
    document = codec.read_document(repository, Location(path, agent.name))
    if document is None:
        return []
    loaded_agent = agent._replace(config={"spec": codec.decode_permissions(dict(document.fields))})
    return loaded_agent.permissions.find_excess_permissions(agent.permissions)


def _degrade_projection(projection: Projection, foreign_path: str, excess: list[str]) -> Projection:
    reason = (
        f"{get_title(projection.harness)} loads {foreign_path} by itself and then allows "
        f"{format_permission_list(excess)}; `samebrain sync --to {projection.harness}` gives it its own adapter"
    )
    if all("mcp/" in tool for tool in excess):
        loss = ProjectedField("tools.mcp", FieldStatus.PROSE_ONLY, reason)
        other_fields = projection.fields
    else:
        loss = ProjectedField("tools", FieldStatus.PROSE_ONLY, reason)
        other_fields = [field for field in projection.fields if field.status != FieldStatus.ENFORCED]
    return projection._replace(
        level=ProjectionLevel.DEGRADED, fields=[loss, *other_fields], losses=[loss], uses_foreign_adapter=True
    )
