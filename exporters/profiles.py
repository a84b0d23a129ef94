"""Makes each profile directory of a harness, such as Hermes, refer to its agent in the home brain."""

from collections.abc import Iterator
from typing import NamedTuple

from ..brain.adapter_record import AdapterRecord
from ..brain.models.agent import PERSONA_FILE, sanitize_agent_name
from ..brain.models.asset_kind import AssetKind
from ..core.errors import FileReadError
from ..core.filesystem.tree import get_parent, join_path
from ..core.formats.parsing import read_settings_file
from ..harnesses.codecs.base import Location, NativeDocument
from ..harnesses.codecs.generated import ListItemCodec
from ..harnesses.codecs.skills import get_skill_directories
from ..harnesses.profiles import Profile, ProfileLayout
from ..harnesses.repository import Repository
from .desired_adapter import DesiredState


class AgentProfile(NamedTuple):
    """A profile, and the directory of its agent in the brain."""

    layout: ProfileLayout
    profile: Profile
    agent_directory: str


def list_existing_profiles(repository: Repository) -> Iterator[AgentProfile]:
    """Yield the profiles of the enabled harnesses, whether or not the brain has their agents."""
    if not repository.workspace.is_home:
        return
    for layout in filter(None, (harness.profiles for harness in repository.harnesses)):
        for profile in layout.list_profiles(repository.tree, repository.harness_directories[layout.harness]):
            if not repository.config.is_ignored(profile.directory):
                yield _create_agent_profile(repository, layout, sanitize_agent_name(profile.name), profile.directory)


def list_desired_profiles(state: DesiredState) -> list[AgentProfile]:
    """Return the existing profiles of the brain's agents, and a new one for each other agent that is exported."""
    repository = state.repository
    profiles = {
        agent_profile.profile.directory: agent_profile
        for agent_profile in list_existing_profiles(repository)
        if repository.tree.exists(agent_profile.agent_directory)
    }
    layouts = {harness.name: harness.profiles for harness in repository.harnesses}
    for adapter in state.adapters.values():
        record = adapter.record
        layout = layouts.get(record.harness)
        directory = get_parent(record.path)
        if layout and record.kind == AssetKind.AGENT and not repository.config.is_ignored(directory):
            profiles.setdefault(directory, _create_agent_profile(repository, layout, record.name, directory))
    return list(profiles.values())


def uses_symlinks(repository: Repository, agent_profile: AgentProfile) -> bool:
    return repository.config.links and agent_profile.layout.can_link(repository.tree, agent_profile.profile)


def add_profile_adapters(state: DesiredState) -> None:
    if not state.repository.workspace.is_home:
        return
    for agent_profile in list_desired_profiles(state):
        _add_read_only_files(state, agent_profile)
        _add_persona_and_memory(state, agent_profile)
        for name in agent_profile.layout.copied_directories:
            _add_copies(state, agent_profile, name, "the tool refuses a script that lies outside its profile")
        _add_skills(state, agent_profile)


def _create_agent_profile(repository: Repository, layout: ProfileLayout, name: str, directory: str) -> AgentProfile:
    return AgentProfile(layout, Profile(name, directory), repository.workspace.get_brain_path(f"agents/{name}"))


def _create_record(agent_profile: AgentProfile, relative_path: str, source: str, reason: str) -> AdapterRecord:
    directory = agent_profile.profile.directory
    path = join_path(directory, relative_path)
    harness = agent_profile.layout.harness
    return AdapterRecord(path, harness, AssetKind.PROFILE_FILE, directory, copies=(source,), reason=reason)


def _get_copy_reason(repository: Repository) -> str:
    if not repository.config.links:
        return "links are off"
    return "updating a distribution would overwrite the brain through a link"


def _add_read_only_files(state: DesiredState, agent_profile: AgentProfile) -> None:
    """Keep the recorded read-only files: the routines, and those that a dotfile manager owns."""
    repository = state.repository
    layout = agent_profile.layout
    for name in (layout.persona_file, layout.routines_file, *(memory_file.path for memory_file in layout.memory_files)):
        record = repository.lock.adapters.get(agent_profile.profile.get_path(repository.tree, name))
        if record and record.is_read_only and all(map(repository.tree.is_file, record.sources)):
            state.add_file(record._replace(reason="another program owns this file, so its changes are only imported"))


def _add_persona_and_memory(state: DesiredState, agent_profile: AgentProfile) -> None:
    repository = state.repository
    layout, _, agent_directory = agent_profile
    copy_reason = _get_copy_reason(repository)
    records = [
        _create_record(agent_profile, layout.persona_file, join_path(agent_directory, PERSONA_FILE), copy_reason)
    ]
    for memory_file in layout.memory_files:
        source = join_path(agent_directory, memory_file.name)
        records.append(_create_record(agent_profile, memory_file.path, source, copy_reason)._replace(is_memory=True))
    for record in records:
        [source] = record.copies
        if not repository.tree.is_file(source):
            continue
        if record.is_memory and not layout.writes_memory_directly(repository.tree, agent_directory):
            record = record._replace(kind=AssetKind.REVIEWED_MEMORY, reason="what the tool learns is reviewed first")
        elif uses_symlinks(repository, agent_profile):
            reason = "the tool follows the link, and its own writes land in the brain"
            record = record._replace(link=source, copies=(), reason=reason)
        state.add_file(record)


def _add_copies(state: DesiredState, agent_profile: AgentProfile, directory_name: str, reason: str) -> None:
    agent_directory = agent_profile.agent_directory
    for source in state.repository.tree.walk_files(join_path(agent_directory, directory_name)):
        state.add_file(_create_record(agent_profile, source.removeprefix(agent_directory + "/"), source, reason))


def _add_skills(state: DesiredState, agent_profile: AgentProfile) -> None:
    """List the brain's skill directories in the profile's settings. Where that fails, copy the agent's own skills."""
    repository = state.repository
    config_path = agent_profile.profile.get_path(repository.tree, agent_profile.layout.config_file)
    directories = [repository.tree.resolve_path(path) for path in get_skill_directories(repository)]
    can_edit_config = _can_edit_config(repository, config_path)
    if can_edit_config and uses_symlinks(repository, agent_profile):
        directories.insert(0, join_path(agent_profile.agent_directory, "skills"))
    else:
        _add_copies(state, agent_profile, "skills", _get_copy_reason(repository))
    if can_edit_config:
        for directory in filter(repository.tree.list_directory, directories):
            _add_skill_directory(state, agent_profile, config_path, directory)


def _can_edit_config(repository: Repository, config_path: str) -> bool:
    try:
        read_settings_file(repository.tree, config_path)
    except FileReadError:
        return False
    return not repository.tree.is_symlink(config_path) and not repository.config.is_ignored(config_path)


def _add_skill_directory(state: DesiredState, agent_profile: AgentProfile, config_path: str, directory: str) -> None:
    tree = state.repository.tree
    layout, profile, _ = agent_profile
    entries = layout.read_external_skill_directories(tree, profile, state.repository.workspace.environment)
    default_entry = tree.get_relative_path(tree.resolve_path(profile.directory), directory)
    entry = next((entry for entry, path in entries.items() if path == directory), default_entry)
    location = Location(config_path, profile.name, (*layout.skills_setting, entry))
    document = NativeDocument({"value": entry})
    reason = "a setting names the directory of the skills"
    state.add_asset(ListItemCodec(layout.harness, {}), location, document, reason, includes=(directory,))
