"""Imports Buzz persona packs and snapshots."""

from collections.abc import Iterator
from typing import Any

from ...brain.diagnostic import DiagnosticKind
from ...brain.models.agent import PERSONA_FILE
from ...brain.models.facts import create_fact
from ...core.errors import UsageError
from ...core.filesystem.tree import Tree, get_basename, is_within, join_path
from ...core.formats.front_matter import parse_front_matter
from ...core.formats.mappings import filter_mappings, get_mapping, get_nested, to_string_list
from ...core.formats.parsing import read_setting, read_settings_file
from ...core.secrets import redact_secrets
from ...harnesses.profiles import Profile, find_skills, is_credential_file
from ..builder import PlanBuilder
from ..memory import Memory
from .persona import import_persona
from .workspace import WorkspaceImporter

PACK_MANIFEST = ".plugin/plugin.json"
_FORMAT = "buzz"
# The fields that have a counterpart in agent.yaml. All others are stored under `harnesses.buzz`.
_PERSONA_FIELDS = ("name", "display_name", "description", "model", "temperature", "skills", "mcp_servers", "hooks")
_SNAPSHOT_FIELDS = ("name", "systemPrompt", "provider", "model")


def _decode_model(model: Any, provider: Any = None) -> dict[str, Any]:
    """Decode `model`, which has the form `PROVIDER:ID` unless `provider` is given."""
    prefix, separator, model_id = str(model or "").partition(":")
    if separator and not provider:
        return {"provider": prefix, "id": model_id}
    return {"provider": provider, "id": model}


def _iter_snapshots(value: Any) -> Iterator[dict[str, Any]]:
    """Yield the agent snapshots at any depth of `value`."""
    has_prompt = get_nested(value, "definition", "systemPrompt") is not None
    if has_prompt or get_nested(value, "format") == "buzz-agent-snapshot":
        yield value
    elif isinstance(value, dict):
        yield from _iter_snapshots(list(value.values()))
    elif isinstance(value, list):
        for element in value:
            yield from _iter_snapshots(element)


def import_snapshot_file(builder: PlanBuilder, path: str) -> bool:
    """Import the JSON file `path` if it is a snapshot of an agent or a team. Returns whether it is."""
    document = read_settings_file(builder.original, path)
    file_format = str(document.get("format", ""))
    if file_format.endswith("-encrypted"):
        label = builder.workspace.format_path(path)
        raise UsageError(f"{label}: is an encrypted snapshot; export it again without a password")
    if not file_format.startswith("buzz-"):
        return False
    snapshots = list(_iter_snapshots(document))
    for snapshot in snapshots:
        _import_snapshot(builder, path, snapshot)
    return bool(snapshots)


def _import_snapshot(builder: PlanBuilder, path: str, snapshot: dict[str, Any]) -> None:
    definition = get_mapping(snapshot, "definition")
    profile = get_mapping(snapshot, "profile")
    config = {
        "metadata": {"display_name": profile.get("displayName"), "description": profile.get("about")},
        "spec": {"model": _decode_model(definition.get("model"), definition.get("provider"))},
        "harnesses": {_FORMAT: {key: value for key, value in definition.items() if key not in _SNAPSHOT_FIELDS}},
    }
    name = str(definition.get("name") or profile.get("displayName") or "")
    agent_name = import_persona(builder, path, name, {PERSONA_FILE: str(definition.get("systemPrompt") or "")}, config)
    entries = filter_mappings(get_nested(snapshot, "memory", "entries"))
    texts = [str(entry.get("body") or "").strip() for entry in entries]
    memory = Memory(builder.get_repository(), agent_name)
    memory.add_facts(create_fact(redact_secrets(text), {"harness": _FORMAT}) for text in texts if text)
    memory.save(builder)


def import_pack(builder: PlanBuilder, tree: Tree, directory: str, label: str) -> None:
    """Import each persona of the pack in `directory` of `tree`. `label` is the workspace's path of `tree`."""
    _PackImport(builder, tree, directory, label).import_personas()


class _PackImport:
    def __init__(self, builder: PlanBuilder, tree: Tree, directory: str, label: str) -> None:
        self.builder = builder
        self.tree = tree
        self.directory = directory
        self.label = label
        self.manifest = read_settings_file(tree, self._resolve_path(PACK_MANIFEST))
        instructions_path = self._resolve_path(str(self.manifest.get("pack_instructions") or "instructions.md"))
        self.instructions = tree.read_text_or_empty(instructions_path)
        servers_path = self._resolve_path(str(self.manifest.get("mcp_config") or ".mcp.json"))
        servers = get_mapping(read_setting(tree, servers_path), "mcpServers")
        self.servers = [{"name": name} | get_mapping(server) for name, server in servers.items()]

    def _resolve_path(self, raw_path: str) -> str:
        """Return the tree path for `raw_path`. Raises `UsageError` if it leaves the pack or names credentials."""
        path = self.tree.join_relative(self.directory, raw_path)
        real_path = self.tree.resolve_path(path)
        if not is_within(real_path, self.directory) or is_credential_file(real_path):
            pack_label = join_path(self.label, self.directory)
            raise UsageError(f"{pack_label}: {raw_path!r} leads out of the pack, so the pack is refused")
        return path

    def _resolve_skill_paths(self, fields: dict[str, Any]) -> set[str]:
        return set(map(self._resolve_path, to_string_list(fields.get("skills"))))

    def import_personas(self) -> None:
        paths = map(self._resolve_path, to_string_list(self.manifest.get("personas")))
        personas = {path: parse_front_matter(self.tree.read_text(path), path) for path in paths}
        assigned_skill_paths = {path for fields, _ in personas.values() for path in self._resolve_skill_paths(fields)}
        for path, (own_fields, body) in personas.items():
            fields = dict(get_mapping(self.manifest, "defaults"))
            fields.update((key, value) for key, value in own_fields.items() if value is not None)
            agent_name = self._import_persona(path, fields, body)
            # A skill that no persona lists belongs to all of them.
            self._import_skills(agent_name, excluded_paths=assigned_skill_paths - self._resolve_skill_paths(fields))
            if fields.get("hooks"):
                message = "hooks: is code that is tied to Buzz, so it stays where it is"
                self.builder.add_diagnostic(DiagnosticKind.SKIPPED, join_path(self.label, path), message)

    def _import_persona(self, path: str, fields: dict[str, Any], body: str) -> str:
        model = _decode_model(fields.get("model")) | {"parameters": {"temperature": fields.get("temperature")}}
        servers = self.servers + filter_mappings(fields.get("mcp_servers"))
        config = {
            "metadata": {"display_name": fields.get("display_name"), "description": fields.get("description")},
            "spec": {"model": model, "tools": {"mcp_servers": servers}},
            "harnesses": {_FORMAT: {key: value for key, value in fields.items() if key not in _PERSONA_FIELDS}},
        }
        name = str(fields.get("name") or get_basename(path).partition(".")[0])
        texts = {PERSONA_FILE: body, "RULES.md": self.instructions}
        return import_persona(self.builder, join_path(self.label, path), name, texts, config)

    def _import_skills(self, agent_name: str, excluded_paths: set[str]) -> None:
        profile = Profile(agent_name, self.directory)
        importer = WorkspaceImporter(self.builder, self.tree, profile, self.directory, self.label)
        for skill in find_skills(self.tree, profile):
            if skill.directory not in excluded_paths:
                importer.import_skill(skill)
