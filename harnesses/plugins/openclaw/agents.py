"""OpenClaw's agents. OpenClaw rejects symlinked files, so an agent's workspace is its directory in the brain."""

from collections.abc import Iterator
from typing import Any

from ....brain.models.agent import Agent, sanitize_agent_name
from ....brain.models.permissions import PermissionSet
from ....core.environment import Environment
from ....core.filesystem.overlay_tree import OverlayTree
from ....core.filesystem.tree import Tree, get_parent
from ....core.formats.mappings import deep_merge, get_nested, remove_empty_values, set_nested, to_string_list
from ....core.formats.parsing import read_setting, read_settings_file
from ....core.secret_extraction import SecretExtractor
from ...codecs.agent_prompts import AgentPrompt
from ...codecs.agents import AgentSources, RequiredSetting
from ...codecs.base import Location, NativeDocument, UnsupportedAssetError
from ...codecs.generated import ListItemCodec, SettingCodec
from ...codecs.verdicts import NO_AGENT_SETTING, FieldGap, FieldStatus, Verdict
from ...codecs.workspaces import AgentWorkspace, WorkspaceAgentCodec, is_workspace
from ...repository import Repository
from .config import ENTRIES_KEY, read_agent_entries, set_agent_entry

_TOOL_GROUPS = {
    "group:fs": ["read", "write", "edit"],
    "group:runtime": ["exec"],
    "group:web": ["web_search", "web_fetch"],
}
# The other keys of an entry stay in openclaw.json.
_IMPORTED_KEYS = ("model", "tools", "sandbox", "skills", "subagents", "identity")


class OpenClawAgentCodec(WorkspaceAgentCodec):
    prompt_files = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "MEMORY.md")
    per_harness_keys = ()
    ask_verdict = NO_AGENT_SETTING
    is_reference = True
    has_default_agent = True
    reads_agent_directory = True

    def list_workspaces(
        self, tree: Tree, config_path: str, user_home: str, environment: Environment
    ) -> Iterator[AgentWorkspace]:
        base_path = read_setting(tree, config_path, "agents", "defaults", "workspace")
        base_path = base_path or environment.get("OPENCLAW_WORKSPACE_DIR")

        def resolve_workspace(raw_path: str) -> str:
            if raw_path.startswith("~/"):
                return tree.join_relative(user_home, raw_path.removeprefix("~/"))
            return tree.join_relative(get_parent(config_path), raw_path)

        for index, (agent_id, entry) in enumerate(read_agent_entries(tree, config_path).items()):
            raw_paths = _list_workspace_paths(agent_id, entry, base_path, is_first=index == 0)
            candidates = [resolve_workspace(raw_path) for raw_path in raw_paths]
            directory = next((path for path in candidates if is_workspace(tree, path)), candidates[-1])
            if entry or is_workspace(tree, directory):
                location = Location(config_path, sanitize_agent_name(agent_id), (*ENTRIES_KEY, agent_id))
                yield AgentWorkspace(location, NativeDocument(entry), tree.resolve_path(directory))

    def get_agent_location(self, repository: Repository, agent: Agent, is_private: bool) -> Location:
        if not repository.workspace.is_home:
            raise UnsupportedAssetError("it has agents only at user level", is_silent=True)
        return Location(self.get_config_path(repository), agent.name, (*ENTRIES_KEY, agent.slug))

    def read_document(self, repository: Repository, location: Location) -> NativeDocument | None:
        entry = read_agent_entries(repository.tree, location.path).get(location.key[-1])
        return None if entry is None else NativeDocument(entry)

    def write_document(self, overlay: OverlayTree, location: Location, document: NativeDocument | None) -> None:
        entry = None if document is None else document.fields
        config = set_agent_entry(read_settings_file(overlay, location.path), location.key[-1], entry)
        self.save_settings(overlay, overlay.resolve_path(location.path), config)

    def decode_document(
        self, document: NativeDocument, location: Location, extractor: SecretExtractor
    ) -> dict[str, Any]:
        entry = document.fields
        settings = {key: entry[key] for key in _IMPORTED_KEYS if key in entry}
        settings = set_nested(settings, ("tools", "allow"), None)
        settings = set_nested(settings, ("tools", "deny"), None)
        config = {
            "spec": self.decode_tool_lists(_list_tool_names(entry, "allow") or None, _list_tool_names(entry, "deny")),
            "harnesses": {self.harness: extractor.extract_secrets(settings)},
            "files": entry.get("workspace"),
        }
        return remove_empty_values(config)

    def encode_permissions(self, permissions: PermissionSet) -> dict[str, Any]:
        if permissions.allow is None:
            return {"tools": {"deny": self.tools.list_denied_names(permissions)}}
        # OpenClaw reads an empty list as all tools.
        return {"tools": {"allow": self.tools.list_allowed_names(permissions) or ["session_status"]}}

    def encode_agent(self, agent: Agent, prompt: AgentPrompt, repository: Repository) -> NativeDocument:
        entry = {"workspace": repository.format_path(agent.directory)} | agent.get_harness_settings(self.harness)
        entry = deep_merge(entry, self.encode_permissions(self.get_effective_permissions(agent)))
        return NativeDocument(remove_empty_values(entry))

    def get_sources(self, repository: Repository, agent: Agent, location: Location) -> AgentSources:
        return AgentSources("its workspace is the agent's directory", includes=(agent.directory,))

    def list_required_settings(self, repository: Repository, location: Location) -> list[RequiredSetting]:
        settings = [
            RequiredSetting(
                SettingCodec(self.harness, {}),
                Location(location.path, self.harness, ("agents", "defaults", "skipBootstrap")),
                NativeDocument({"value": True}),
                "without it the tool writes its templates into the brain",
            )
        ]
        skills_directory = repository.workspace.get_brain_path("skills")
        if repository.tree.list_directory(skills_directory):
            item = repository.format_path(skills_directory)
            item_location = Location(location.path, self.harness, ("skills", "load", "extraDirs", item))
            codec = ListItemCodec(self.harness, {})
            settings.append(
                RequiredSetting(codec, item_location, NativeDocument({"value": item}), "it skips linked skills")
            )
        return settings

    def inline_references(
        self, repository: Repository, location: Location, document: NativeDocument
    ) -> NativeDocument | None:
        return document

    def rate_denial(self, agent: Agent, group: str, is_run: bool) -> Verdict | None:
        return Verdict(FieldStatus.ENFORCED, "the agent's tool policy leaves them out")

    def list_gaps(self, agent: Agent) -> Iterator[FieldGap]:
        loaded_names = {name.lower() for name in self.prompt_files}
        for name in to_string_list(agent.config.get("read_order")):
            if name.lower() not in loaded_names:
                yield FieldGap(name, FieldStatus.DROPPED, "OpenClaw loads only five files, by their names")


def _list_workspace_paths(agent_id: str, entry: dict[str, Any], base_path: Any, is_first: bool) -> list[str]:
    """Return the candidates for an agent's workspace, most specific first. The first agent may use the base path."""
    configured_path = entry.get("workspace")
    if configured_path and isinstance(configured_path, str):
        return [configured_path]
    if base_path and isinstance(base_path, str):
        paths = [f"{base_path}/{agent_id}", base_path]
    else:
        paths = [f"workspace-{agent_id}", "workspace"]
    return paths if is_first else paths[:1]


def _list_tool_names(entry: dict[str, Any], key: str) -> list[str]:
    """Return the list `tools.KEY` with its tool groups expanded."""
    items = to_string_list(get_nested(entry, "tools", key))
    return [name for item in items for name in _TOOL_GROUPS.get(item, [item])]
