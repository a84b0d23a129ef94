"""How a harness treats an agent's files and settings. Its permissions are in `projected_permissions`."""

from collections.abc import Iterator
from typing import NamedTuple

from ..brain.models.agent import Agent
from ..brain.models.facts import MEMORY_FILE, USER_FILE
from ..core.filesystem.tree import join_path
from ..core.formats.mappings import KeyPath, flatten_mapping, get_mapping, get_nested
from ..harnesses.codecs.agents import AgentCodec
from ..harnesses.codecs.verdicts import FieldStatus
from ..harnesses.registry import get_title
from ..harnesses.repository import Repository

STORED_IN_PROFILE = "it is in the profile"
NO_AGENT_SETTING = "it has no such setting for one agent"

_MODEL_KEY_PATHS = {
    "model": ("model", "id"),
    "model.fallbacks": ("model", "fallbacks"),
    "model.tier": ("model", "tier"),
}
# Each of these is reported as a whole instead of key by key.
_COMPOUND_SETTINGS = (("lifecycle", "on_start"), ("lifecycle", "on_end"), ("tools", "skills"), ("tools", "bindings"))
_SETTINGS_IN_BRIEF = (("context", "files"), ("context", "variables"))
_DELEGATION_ALLOWLIST = ("runtime", "subagents", "allow")
_COMMON_HARNESS_SETTINGS = {"name", "description", "model"}


class ProjectedField(NamedTuple):
    """One row of the projection report."""

    field: str
    status: FieldStatus
    reason: str

    def to_json(self) -> dict[str, str]:
        return {"field": self.field, "status": self.status.value, "reason": self.reason}


def project_files(repository: Repository, agent: Agent, codec: AgentCodec, is_run: bool) -> Iterator[ProjectedField]:
    """Yield a row for the role of `agent`, and for its memory, skills and routines if it has any."""
    reads_directory = codec.reads_agent_directory and repository.workspace.is_home
    yield ProjectedField("role", FieldStatus.DELIVERED, _describe_role_delivery(agent, codec, is_run))

    memory_directories = _list_directories_with_memory(repository, agent)
    # An adapter is committed, so it can include the shared memory but not the private one.
    is_memory_in_adapter = memory_directories == [agent.directory] and not codec.is_reference
    if memory_directories and (is_run or reads_directory or is_memory_in_adapter):
        yield ProjectedField("memory", FieldStatus.DELIVERED, "as background data")
    elif memory_directories:
        reason = "the agent is told which files to read; `samebrain run` delivers them"
        yield ProjectedField("memory", FieldStatus.PROSE_ONLY, reason)

    if repository.tree.list_directory(join_path(agent.directory, "skills")):
        if reads_directory:
            yield ProjectedField("skills", FieldStatus.DELIVERED, "it reads their directory")
        else:
            yield ProjectedField("skills", FieldStatus.PROSE_ONLY, "the agent is told where they are")

    if repository.tree.exists(join_path(agent.directory, "routines.yaml")):
        if reads_directory and codec.has_scheduler and codec.harness in agent.origins:
            yield ProjectedField("routines", FieldStatus.DELIVERED, "they stay in its scheduler")
        else:
            yield ProjectedField("routines", FieldStatus.DROPPED, "only `samebrain export hermes` includes them")


def project_settings(agent: Agent, codec: AgentCodec) -> Iterator[ProjectedField]:
    """Yield a row for each setting of `agent` that is not a permission."""
    yield from _project_model(agent, codec)
    for key_path in _list_other_settings(agent):
        yield _project_setting(key_path, codec)
    if agent.servers and codec.takes_servers:
        yield ProjectedField("tools.mcp_servers", FieldStatus.DELIVERED, "they are in the agent's settings")
    elif agent.servers:
        reason = "it has no servers for one agent; move them to mcp.yaml"
        yield ProjectedField("tools.mcp_servers", FieldStatus.DROPPED, reason)
    for harness in get_mapping(agent.config, "harnesses"):
        names = set(map(str, agent.get_harness_settings(harness)))
        if harness != codec.harness and names - _COMMON_HARNESS_SETTINGS:
            reason = f"only {get_title(harness)} has {', '.join(sorted(names))}"
            yield ProjectedField(f"harnesses.{harness}", FieldStatus.DROPPED, reason)


def _describe_role_delivery(agent: Agent, codec: AgentCodec, is_run: bool) -> str:
    if is_run:
        return "when `samebrain run` starts it"
    mechanism = "by reference" if codec.is_reference else "as a tracked copy"
    return f"{mechanism}; {codec.usage_hint.format(name=codec.get_native_name(agent))}"


def _list_directories_with_memory(repository: Repository, agent: Agent) -> list[str]:
    directories = []
    for directory in agent.list_directories(repository.workspace):
        paths = [join_path(directory, name) for name in (MEMORY_FILE, USER_FILE)]
        if any(repository.tree.read_text_or_empty(path).strip() for path in paths):
            directories.append(directory)
    return directories


def _project_model(agent: Agent, codec: AgentCodec) -> Iterator[ProjectedField]:
    model, chosen_field = codec.choose_model(agent)
    for field, key_path in _MODEL_KEY_PATHS.items():
        if not get_nested(agent.spec, *key_path):
            continue
        if codec.stores_full_config or (model and field == chosen_field):
            yield ProjectedField(field, FieldStatus.DELIVERED, f"it runs on {model}" if model else STORED_IN_PROFILE)
            continue
        reason = f"it runs on {model}" if model else "it uses its own default model"
        if field != "model.tier":
            reason = f"this names no model of its own; {reason}"
        yield ProjectedField(field, FieldStatus.DROPPED, reason)


def _list_other_settings(agent: Agent) -> list[KeyPath]:
    sections = {name: get_mapping(agent.spec, name) for name in ("runtime", "context", "memory")}
    sections["model"] = {"parameters": get_mapping(agent.spec, "model", "parameters")}
    key_paths = [key_path for key_path in flatten_mapping(sections) if key_path != _DELEGATION_ALLOWLIST]
    return key_paths + [key_path for key_path in _COMPOUND_SETTINGS if get_nested(agent.spec, *key_path)]


def _project_setting(key_path: KeyPath, codec: AgentCodec) -> ProjectedField:
    field = ".".join(key_path)
    if key_path in codec.field_names:
        return ProjectedField(field, FieldStatus.DELIVERED, f"as {codec.field_names[key_path]}")
    if codec.stores_full_config:
        return ProjectedField(field, FieldStatus.DELIVERED, STORED_IN_PROFILE)
    if key_path[:2] in _SETTINGS_IN_BRIEF:
        return ProjectedField(field, FieldStatus.PROSE_ONLY, "the agent is told of them")
    return ProjectedField(field, FieldStatus.DROPPED, NO_AGENT_SETTING)
