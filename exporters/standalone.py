"""Exports an agent as self-contained files that do not refer to the brain."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from ..brain import assemble
from ..brain.models.agent import AGENT_CONFIG_FILE, Agent, create_file_reader
from ..brain.models.facts import SEPARATOR, FactStore
from ..brain.models.oap_state import read_state
from ..core.filesystem.tree import Entry, EntryKind, get_basename, join_path
from ..core.formats.front_matter import set_front_matter
from ..core.formats.mappings import filter_mappings, get_mapping, remove_empty_values
from ..core.formats.parsing import dump_yaml, read_settings_file
from ..core.hashing import compute_digest
from ..harnesses.codecs.agents import AgentCodec, AgentPrompt
from ..harnesses.codecs.registry import get_codecs
from ..harnesses.oap_documents import validate_document
from ..harnesses.profiles import ProfileLayout
from ..harnesses.registry import HARNESSES
from ..harnesses.repository import Repository
from .brief import describe_permissions, read_agent_prompt, render_role_sections, render_section

# By path relative to the output directory.
ExportedFiles = dict[str, Entry]

# Buzz rejects a persona file that has any key it does not know.
_BUZZ_SERVER_KEYS = ("name", "command", "args", "env")
_BUZZ_SETTINGS = (
    "avatar",
    "version",
    "author",
    "runtime",
    "max_context_tokens",
    "subscribe",
    "triggers",
    "thread_replies",
    "broadcast_replies",
)


def build_oap_document(repository: Repository, agent: Agent) -> dict[str, Any]:
    """Return `agent`, with its memory as state, as an OAP AgentProfile that is not yet validated."""
    [document] = _build_oap_documents(repository, agent).values()
    return document


def _build_oap_documents(repository: Repository, agent: Agent) -> dict[str, dict[str, Any]]:
    state = read_state(repository.tree, agent.list_directories(repository.workspace), agent.name)
    persona = read_agent_prompt(repository, agent, []).persona
    # OAP requires instructions that are not blank.
    prompt = AgentPrompt(persona if persona.strip() else agent.description, state=state)
    codec = _get_agent_codec("oap")
    return codec.get_standalone_files(agent, codec.encode_agent(agent, prompt, repository))


def _export_oap_profile(repository: Repository, agent: Agent) -> ExportedFiles:
    files = {}
    for name, document in _build_oap_documents(repository, agent).items():
        validate_document(document, join_path(agent.directory, AGENT_CONFIG_FILE), "AgentProfile")
        files[name] = _create_text_file(dump_yaml(document))
    return files


def _export_hermes_profile(repository: Repository, agent: Agent) -> ExportedFiles:
    tree = repository.tree
    codec = _get_agent_codec("hermes")
    layout = HARNESSES[codec.harness].profiles
    assert layout is not None
    persona = _render_persona(repository, agent, include_permissions=codec.harness not in agent.origins)
    files = {layout.persona_file: _create_text_file(persona)}
    document = codec.encode_agent(agent, AgentPrompt(""), repository)
    for name, settings in codec.get_standalone_files(agent, document).items():
        files[name] = _create_text_file(dump_yaml(settings))
    files |= _export_profile_memory(repository, agent, layout)
    for name in ("skills", *layout.copied_directories):
        files |= _copy_directory(repository, join_path(agent.directory, name), name)
    routines = filter_mappings(read_settings_file(tree, join_path(agent.directory, "routines.yaml")).get("routines"))
    if routines:
        files[layout.routines_file] = _create_json_file({"jobs": [_encode_cron_job(routine) for routine in routines]})
    return files


def _export_profile_memory(repository: Repository, agent: Agent, layout: ProfileLayout) -> ExportedFiles:
    facts = []
    for directory in agent.list_directories(repository.workspace):
        facts += FactStore(repository.tree, directory, agent.name).facts.values()
    files = {}
    for memory_file in layout.memory_files:
        texts = [fact.text for fact in facts if get_basename(fact.path) == memory_file.name]
        if texts:
            files[memory_file.path] = _create_text_file(SEPARATOR.join(texts))
    return files


def _encode_cron_job(routine: dict[str, Any]) -> dict[str, Any]:
    return {
        "id": compute_digest(json.dumps(routine)),
        "name": "routine",
        "prompt": "",
        "enabled": True,
        "deliver": "local",
        **{key: value for key, value in routine.items() if key != "times"},
        "state": "scheduled" if routine.get("enabled", True) else "paused",
        "created_at": datetime.now(UTC).isoformat(),
        "repeat": {"times": routine.get("times"), "completed": 0},
    }


def _export_buzz_pack(repository: Repository, agent: Agent) -> ExportedFiles:
    """A persona pack has no permissions and no memory."""
    reader = create_file_reader(repository.tree, repository.workspace)
    files: ExportedFiles = {}
    skill_directories = []
    for skill in assemble.find_skills(reader, join_path(agent.directory, "skills")):
        skill_directory = f"skills/{get_basename(skill.folder)}"
        skill_directories.append(skill_directory)
        files |= _copy_directory(repository, skill.folder, skill_directory)
    persona_path = f"agents/{agent.slug}.persona.md"
    front_matter = _build_buzz_front_matter(agent, skill_directories)
    persona = _render_persona(repository, agent, include_permissions=True)
    files[persona_path] = _create_text_file(set_front_matter("", persona_path, front_matter, persona))
    manifest = {
        "id": agent.slug,
        "name": front_matter["display_name"],
        "version": "0.1.0",
        "description": agent.description,
        "personas": [persona_path],
    }
    files[".plugin/plugin.json"] = _create_json_file(manifest)
    return files


def _build_buzz_front_matter(agent: Agent, skill_directories: list[str]) -> dict[str, Any]:
    model = get_mapping(agent.spec, "model")
    local_servers = [server for server in agent.servers if "command" in server]
    fields = {
        "name": agent.slug,
        "display_name": get_mapping(agent.config, "metadata").get("display_name") or agent.name,
        "description": agent.description,
        "model": f"{model['provider']}:{model['id']}" if model.get("provider") and model.get("id") else None,
        "temperature": get_mapping(model, "parameters").get("temperature"),
        "skills": [f"./{directory}/" for directory in skill_directories],
        "mcp_servers": [{key: server[key] for key in _BUZZ_SERVER_KEYS if key in server} for server in local_servers],
    }
    settings = {key: value for key, value in agent.get_harness_settings("buzz").items() if key in _BUZZ_SETTINGS}
    return remove_empty_values(fields) | settings


def _export_text(repository: Repository, agent: Agent) -> ExportedFiles:
    persona = _render_persona(repository, agent, include_permissions=True)
    memory = read_agent_prompt(repository, agent, agent.list_directories(repository.workspace)).memory
    return {f"{agent.slug}.md": _create_text_file(f"{persona}\n{memory}".rstrip() + "\n")}


def _get_agent_codec(format_name: str) -> AgentCodec:
    codec = get_codecs(format_name).agents
    assert codec is not None, f"{format_name} has no agent codec"
    return codec


def _render_persona(repository: Repository, agent: Agent, include_permissions: bool) -> str:
    sections = [
        assemble.normalize_text(read_agent_prompt(repository, agent, []).persona),
        *render_role_sections(agent.spec),
    ]
    restrictions = list(describe_permissions(agent.permissions))
    if include_permissions and restrictions:
        sections.append(render_section("Your limits", restrictions))
    return "\n\n".join(section for section in sections if section) + "\n"


def _copy_directory(repository: Repository, source: str, destination: str) -> ExportedFiles:
    """Symlinks that leave the repository are skipped."""
    return {
        destination + path.removeprefix(source): repository.tree.read_file(path)
        for path in repository.tree.walk_files(source)
        if repository.can_read(path)
    }


def _create_text_file(text: str) -> Entry:
    # An export can contain private memory.
    return Entry(EntryKind.FILE, text.encode(), 0o600)


def _create_json_file(value: dict[str, Any]) -> Entry:
    return _create_text_file(json.dumps(value, indent=2, ensure_ascii=False) + "\n")


# The exporter for each format that `export` accepts.
FORMATS: dict[str, Callable[[Repository, Agent], ExportedFiles]] = {
    "oap": _export_oap_profile,
    "hermes": _export_hermes_profile,
    "buzz": _export_buzz_pack,
    "text": _export_text,
}
FORMATS_WITHOUT_PERMISSIONS = ("buzz",)
