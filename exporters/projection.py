"""The projection of an agent into a harness: how the harness treats each field of the agent's configuration."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from ..brain.models.agent import Agent
from ..core.errors import DecisionRequiredError
from ..harnesses.codecs.agents import AgentCodec
from ..harnesses.codecs.base import UnsupportedAssetError
from ..harnesses.codecs.registry import get_codecs
from ..harnesses.codecs.verdicts import FieldStatus
from ..harnesses.repository import Repository
from .projected_fields import ProjectedField, project_files, project_settings
from .projected_permissions import find_delegation_escalations, find_unenforced_prohibitions, project_permissions

_NO_NAMED_AGENTS = "it has no named agents here"


class ProjectionLevel(StrEnum):
    """The values are printed by `report`, also in JSON."""

    NATIVE = "native"  # the agent came from this harness, or the harness stores its whole configuration
    PROJECTED = "projected"  # translated, and every permission holds
    DEGRADED = "degraded"  # at least one permission does not hold
    UNSUPPORTED = "unsupported"


class Projection(NamedTuple):
    agent: str
    harness: str
    level: ProjectionLevel
    fields: list[ProjectedField]
    losses: list[ProjectedField]  # the permissions in `fields` that do not hold
    # Even if the harness is not enabled, it loads another harness's adapter with fewer restrictions.
    uses_foreign_adapter: bool = False


def create_unsupported_projection(agent: Agent, harness: str, reason: str) -> Projection:
    """Return the projection for a harness that cannot run `agent` at all."""
    fields = [ProjectedField("role", FieldStatus.DROPPED, reason)]
    return Projection(agent.name, harness, ProjectionLevel.UNSUPPORTED, fields, losses=[])


def find_permission_losses(agent: Agent, codec: AgentCodec, is_run: bool = False) -> list[ProjectedField]:
    """Return the restrictions of `agent` that do not hold in the harness of `codec`."""
    fields = project_permissions(agent, codec, is_run)
    return [field for field in fields if field.status in (FieldStatus.PROSE_ONLY, FieldStatus.DROPPED)]


def project_agent(
    repository: Repository, agent: Agent, harness: str, agents: Mapping[str, Agent], is_run: bool = False
) -> Projection:
    """Project `agent` into `harness`. `agents` are the possible targets of delegation.

    The result describes the `run` command line if `is_run` is true or if the harness can have no adapter for `agent`.
    """
    codecs = get_codecs(harness)
    codec = codecs.agents
    if codec is None:
        return create_unsupported_projection(agent, harness, _NO_NAMED_AGENTS)
    if not _can_have_adapter(repository, agent, codec):
        if codecs.build_launch_command is None:
            return create_unsupported_projection(agent, harness, _NO_NAMED_AGENTS)
        is_run = True
    fields = [
        *project_files(repository, agent, codec, is_run),
        *project_permissions(agent, codec, is_run),
        *project_settings(agent, codec),
        *(ProjectedField(field, FieldStatus(status), reason) for field, status, reason in codec.list_gaps(agent)),
        *find_unenforced_prohibitions(repository, agent),
        *find_delegation_escalations(agent, agents),
    ]
    losses = find_permission_losses(agent, codec, is_run)
    if losses:
        level = ProjectionLevel.DEGRADED
    elif not is_run and (harness in agent.origins or codec.stores_full_config):
        level = ProjectionLevel.NATIVE
    else:
        level = ProjectionLevel.PROJECTED
    return Projection(agent.name, harness, level, fields, losses, codec.loads_foreign_agents_unrestricted)


def require_no_permission_losses(losses: list[ProjectedField], agent: Agent, harness_title: str) -> None:
    """Raise `DecisionRequiredError` for the first of `losses`, if there is one."""
    if losses:
        loss = losses[0]
        raise DecisionRequiredError(
            f"in {harness_title}, {agent.name}'s {loss.field} would not be enforced: {loss.reason}. "
            "Pass --allow-degraded to continue anyway"
        )


def _can_have_adapter(repository: Repository, agent: Agent, codec: AgentCodec) -> bool:
    try:
        codec.get_agent_location(repository, agent, is_private=False)
    except UnsupportedAssetError:
        return False
    return True
