"""Chooses the adapters for named agents."""

from ..brain.assemble import BRIEF_FILE
from ..brain.models.agent import Agent, find_agent_directories, read_agent
from ..brain.models.asset_kind import AssetKind
from ..core.filesystem.tree import is_within, join_path
from ..harnesses.codecs.agents import AgentCodec
from ..harnesses.codecs.base import Location, NativeDocument, UnsupportedAssetError, get_location
from ..harnesses.codecs.generated import GeneratedFileCodec
from ..harnesses.codecs.registry import get_codecs
from ..harnesses.repository import Repository
from .brief import read_agent_prompt, render_brief
from .desired_adapter import DesiredState
from .projection import find_permission_losses

_BRIEF_CODEC = GeneratedFileCodec("")  # the brief is inside the brain, and belongs to no harness


def load_agents(repository: Repository) -> dict[str, Agent]:
    """Return the brain's agents by name."""
    directories = find_agent_directories(repository.tree, repository.workspace)
    return {name: read_agent(repository.tree, repository.workspace, path) for name, path in directories.items()}


def render_agent_document(
    repository: Repository, agent: Agent, codec: AgentCodec, location: Location
) -> NativeDocument:
    """Return `agent` in the syntax of `codec`. Only memory that is as public as the agent goes into it."""
    prompt = read_agent_prompt(repository, agent, [agent.directory])
    return codec.encode_agent(agent, codec.adapt_prompt(repository, agent, location, prompt), repository)


def get_skip_reason(repository: Repository, agent: Agent, codec: AgentCodec) -> str | None:
    """Return the permission loss for which `agent` is not exported with `codec`, if there is one."""
    if codec.harness in agent.origins or f"{agent.name}:{codec.harness}" in repository.config.allow_degraded:
        return None
    losses = find_permission_losses(agent, codec)
    if not losses:
        return None
    return f"{losses[0].field} would not be enforced: {losses[0].reason}. --allow-degraded exports it anyway"


def add_agent_adapters(state: DesiredState) -> None:
    repository = state.repository
    agents = list(load_agents(repository).values())
    if not agents:
        return
    codecs = [codec for harness in repository.config.harnesses if (codec := get_codecs(harness).agents)]
    # Some harnesses make their first agent the default, so the agents imported from them are exported first.
    default_origins = {codec.harness for codec in codecs if codec.has_default_agent}
    for agent in sorted(agents, key=lambda agent: default_origins.isdisjoint(agent.origins)):
        brief_location = Location(join_path(agent.directory, BRIEF_FILE), agent.name)
        brief = NativeDocument({}, render_brief(repository, agent))
        state.add_asset(_BRIEF_CODEC, brief_location, brief, "it is generated from agent.yaml")
        for codec in codecs:
            try:
                for location in _choose_locations(state, agent, codec):
                    _add_adapter(state, agent, codec, location)
            except UnsupportedAssetError as error:
                state.skip_export(codec, agent.name, error)


def _choose_locations(state: DesiredState, agent: Agent, codec: AgentCodec) -> list[Location]:
    """Raises `UnsupportedAssetError` if `agent` must not be exported with `codec`."""
    repository = state.repository
    is_private = is_within(agent.directory, repository.workspace.private_directory)
    default_location = codec.get_agent_location(repository, agent, is_private)
    if reason := get_skip_reason(repository, agent, codec):
        raise UnsupportedAssetError(reason, can_degrade=True)
    if codec.stores_full_config and not agent.list_persona_files(repository.tree, repository.workspace):
        raise UnsupportedAssetError("a profile needs instructions, and the agent has no SOUL.md")
    recorded_locations = [
        get_location(record)
        for record in state.find_records(AssetKind.AGENT, agent.name, codec.harness)
        if record.is_read_only or not codec.should_relocate(get_location(record), default_location)
    ]
    return recorded_locations or [default_location]


def _add_adapter(state: DesiredState, agent: Agent, codec: AgentCodec, location: Location) -> None:
    repository = state.repository
    other = state.adapters.get(location.id)
    if other and other.record.name != agent.name:
        raise UnsupportedAssetError(f"it would have the same name there as the agent {other.record.name}; rename one")
    document = render_agent_document(repository, agent, codec, location)
    sources = codec.get_sources(repository, agent, location)
    is_private = is_within(agent.directory, repository.workspace.private_directory)
    state.add_asset(
        codec, location, document, sources.reason, is_private, includes=sources.includes, copies=sources.copies
    )
    for setting in codec.list_required_settings(repository, location):
        state.add_asset(setting.codec, setting.location, setting.document, setting.reason)
