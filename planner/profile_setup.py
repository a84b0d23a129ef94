"""Prepares the brain before profiles are exported, and removes their imported skills afterwards."""

from ..brain.diagnostic import DiagnosticKind
from ..brain.models.agent import AGENT_CONFIG_FILE, Agent
from ..core.filesystem.tree import is_within, join_path
from ..core.formats.mappings import get_mapping, set_nested
from ..core.formats.parsing import read_setting
from ..core.secret_extraction import SecretExtractor
from ..exporters.agents import get_skip_reason, load_agents
from ..exporters.profiles import AgentProfile, list_existing_profiles, uses_symlinks
from ..harnesses.codecs.registry import get_codecs
from ..harnesses.profiles import Profile, ProfileLayout
from ..harnesses.registry import get_title
from ..importers.builder import PlanBuilder

_INHERITED_MODEL_KEYS = ("provider", "default", "base_url", "context_length")


def prepare_profiles(builder: PlanBuilder) -> None:
    """Complete the brain for the profiles that exist, and for those that the export will create."""
    repository = builder.get_repository()
    if not builder.workspace.is_home:
        return
    agent_profiles = list(list_existing_profiles(repository))
    existing_names = {(agent_profile.layout, agent_profile.profile.name) for agent_profile in agent_profiles}
    for layout in filter(None, (harness.profiles for harness in repository.harnesses)):
        for agent in load_agents(repository).values():
            if (layout, agent.name) in existing_names:
                continue
            if new_profile := _prepare_new_profile(builder, layout, agent):
                agent_profiles.append(new_profile)
    for agent_profile in agent_profiles:
        _create_memory_files(builder, agent_profile)


def finish_profiles(builder: PlanBuilder) -> None:
    repository = builder.get_repository()
    for agent_profile in list_existing_profiles(repository):
        _remove_imported_skills(builder, agent_profile)
        if _gains_first_symlink(builder, agent_profile.profile):
            command = agent_profile.layout.harness
            message = (
                f"is now the thing to back up: `{command} backup` and `{command} profile export` leave out "
                "linked files. With --no-links the profiles keep copies instead"
            )
            builder.add_diagnostic(DiagnosticKind.WARNING, builder.workspace.brain, message)


def _prepare_new_profile(builder: PlanBuilder, layout: ProfileLayout, agent: Agent) -> AgentProfile | None:
    """A new profile starts with the default profile's model. Return None if `agent` is not exported."""
    root = builder.harness_directories[layout.harness]
    directory = layout.get_profile_directory(builder.overlay, root, agent.name, agent.slug)
    codec = get_codecs(layout.harness).agents
    if codec is None or get_skip_reason(builder.get_repository(), agent, codec) or builder.config.is_ignored(directory):
        return None
    if not builder.is_selected(join_path(directory, layout.config_file)):
        return None
    _inherit_default_model(builder, layout, agent)
    message = (
        f"is a new {get_title(layout.harness)} profile, with no keys of its own; "
        f"`{layout.harness} -p {agent.slug} setup` adds them"
    )
    builder.add_diagnostic(DiagnosticKind.INFO, directory, message)
    return AgentProfile(layout, Profile(agent.name, directory), agent.directory)


def _inherit_default_model(builder: PlanBuilder, layout: ProfileLayout, agent: Agent) -> None:
    """Copy the default profile's model to the configuration of `agent`, unless it has its own for that harness."""
    config_path = join_path(builder.harness_directories[layout.harness], layout.config_file)
    default_model = get_mapping(read_setting(builder.overlay, config_path, "model"))
    model = {key: value for key, value in default_model.items() if key in _INHERITED_MODEL_KEYS}
    if not model or layout.harness in agent.origins or agent.get_harness_settings(layout.harness).get("model"):
        return
    model_without_secrets = SecretExtractor().extract_secrets(model)
    config = set_nested(agent.config, ("harnesses", layout.harness, "model"), model_without_secrets)
    builder.write_settings(join_path(agent.directory, AGENT_CONFIG_FILE), config)


def _create_memory_files(builder: PlanBuilder, agent_profile: AgentProfile) -> None:
    """An empty file in the brain lets the harness's first memory be written there, through the symlink."""
    layout, profile, agent_directory = agent_profile
    overlay = builder.overlay
    if not overlay.exists(agent_directory) or not uses_symlinks(builder.get_repository(), agent_profile):
        return
    if not layout.writes_memory_directly(overlay, agent_directory):
        return
    for memory_file in layout.memory_files:
        path = join_path(profile.directory, memory_file.path)
        brain_path = join_path(agent_directory, memory_file.name)
        is_available = builder.is_selected(path) and path not in builder.imports.skip_reasons
        if is_available and not overlay.exists(brain_path):
            builder.write_brain_file(brain_path, "", 0o600)


def _remove_imported_skills(builder: PlanBuilder, agent_profile: AgentProfile) -> None:
    """The harness refuses to open a skill that is both in the profile and in a listed directory."""
    layout, profile, agent_directory = agent_profile
    overlay = builder.overlay
    listed_directories = layout.read_external_skill_directories(overlay, profile, builder.workspace.environment)
    if join_path(agent_directory, "skills") not in listed_directories.values():
        return
    for skill in layout.list_skills(builder.original, profile):
        if builder.is_imported_asset(skill.directory) and overlay.exists(skill.directory):
            overlay.remove_path(skill.directory, prune_to=join_path(profile.directory, "skills"))


def _gains_first_symlink(builder: PlanBuilder, profile: Profile) -> bool:
    had_symlink, has_symlink = (
        any(record.link and is_within(path, profile.directory) for path, record in records.items())
        for records in (builder.repository.lock.adapters, builder.plan.adapters)
    )
    return has_symlink and not had_symlink
