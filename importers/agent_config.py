"""Merges the settings of a harness's agent into agent.yaml. No merge gives the agent more permissions."""

from typing import Any

from ..brain.diagnostic import DiagnosticKind
from ..brain.models.agent import Agent
from ..brain.models.permission_merge import apply_new_restrictions, intersect_permissions
from ..brain.models.permissions import PermissionSet
from ..core.formats.mappings import FieldEdit, KeyPath, deep_merge, filter_mappings, get_mapping, get_nested, set_nested
from ..core.secret_extraction import SecretExtractor
from ..harnesses.codecs.agents import AgentCodec, AgentPrompt
from ..harnesses.codecs.base import NativeDocument
from ..harnesses.codecs.servers import read_servers
from .conflicts import COPY_SIDE
from .field_merge import choose_field_side, merge_field, report_rejected_permission
from .item import FileMerge, ImportItem, ImportSkippedError

AgentConfig = dict[str, Any]

TEXT_KEYS = ("body", "brief", "memory", "files")  # the keys of a decoded agent that are not settings
_SERVERS_KEY = ("spec", "tools", "mcp_servers")
_DESCRIPTION_KEY = ("metadata", "description")
_PERMISSIONS_KEY = ("limits",)  # all permissions, as one normalised field
_WORKING_TOOL_GROUPS = ("read", "search", "list", "edit", "shell", "network", "mcp")
_MAX_LISTED_PERMISSIONS = 8


def _can_work(spec: Any) -> bool:
    permissions = PermissionSet(spec)
    return any(permissions.permits_group(group) for group in _WORKING_TOOL_GROUPS)


class AgentConfigMerge:
    """The merge of `merge.copy.fields`, the decoded settings of `item`, into an existing agent."""

    def __init__(self, item: ImportItem, codec: AgentCodec, merge: FileMerge) -> None:
        self.item = item
        self.codec = codec
        self.merge = merge
        self.copy_config = merge.copy.fields

    def join_copy(self, agent: Agent, is_generated: bool) -> AgentConfig:
        """Return the config of `agent` joined with a copy that is not its adapter. The strictest permissions apply."""
        config = deep_merge(set_nested(self.copy_config, ("spec",), None), agent.config)
        config = {key: config[key] for key in (*agent.config, *config)}
        copy_spec = get_mapping(self.copy_config, "spec")
        if get_mapping(agent.spec, "model") and not self.codec.stores_full_config:
            copy_spec = set_nested(copy_spec, ("model",), None)
        if deep_merge(agent.spec, copy_spec) != agent.spec:
            config["spec"] = self._intersect_specs(agent, copy_spec)
            servers = {server["name"]: server for server in (*self._list_own_servers(agent), *agent.servers)}
            config = set_nested(config, _SERVERS_KEY, list(servers.values()) or None)
        permissions = PermissionSet(config.get("spec"))
        self._warn_about_lost_permissions(agent, self.item.location.path, PermissionSet(copy_spec), permissions)
        self._warn_about_lost_permissions(agent, self.merge.brain_path, agent.permissions, permissions)
        if not is_generated:
            config["origins"] = list(dict.fromkeys([*agent.origins, self.codec.harness]))
        return self._pin_fields(agent._replace(config=config), self.codec.per_harness_keys)

    def apply_edits(self, agent: Agent) -> AgentConfig:
        """Return the config of `agent` with the edits to its adapter.

        A restriction that the adapter has gained is imported. One that it has lost is restored by the export.
        """
        brain_document = self._render_agent(agent)
        for edit in self.item.find_edits(brain_document):
            if edit.key_path == _PERMISSIONS_KEY:
                agent = agent._replace(config=self._apply_restrictions(agent, brain_document))
            elif edit.key_path[0] not in TEXT_KEYS and not self.codec.is_generated_field(agent, edit.key_path):
                agent = agent._replace(config=self._apply_edit(agent, edit, brain_document))
        return agent.config

    def _render_agent(self, agent: Agent) -> NativeDocument:
        return self.codec.encode_agent(agent, AgentPrompt(""), self.item.builder.get_repository())

    def _intersect_specs(self, agent: Agent, copy_spec: dict[str, Any]) -> dict[str, Any]:
        spec = intersect_permissions(agent.spec, copy_spec)
        if not _can_work(spec) and (_can_work(agent.spec) or _can_work(copy_spec)):
            raise ImportSkippedError(
                f"it shares no working tool with the other copies of {agent.name}, so joining them would leave that "
                "agent unable to do anything; make their lists of tools overlap"
            )
        return spec

    def _warn_about_lost_permissions(
        self, agent: Agent, path: str, old_permissions: PermissionSet, new_permissions: PermissionSet
    ) -> None:
        if lost_permissions := old_permissions.find_excess_permissions(new_permissions):
            names = ", ".join(lost_permissions[:_MAX_LISTED_PERMISSIONS])
            message = f"{agent.name} gets the strictest limits of its copies, so it loses {names}"
            self.item.builder.add_diagnostic(DiagnosticKind.WARNING, path, message)

    def _list_own_servers(self, agent: Agent) -> list[dict[str, Any]]:
        """Return the copy's servers, without the brain's shared servers if this harness adds them to every agent."""
        servers = filter_mappings(get_nested(self.copy_config, *_SERVERS_KEY))
        if not self.codec.includes_shared_assets:
            return servers
        agent_server_names = {server["name"] for server in agent.servers}
        shared_names = read_servers(self.item.builder.get_repository()).keys() - agent_server_names
        return [server for server in servers if server["name"] not in shared_names]

    def _pin_fields(self, agent: Agent, native_keys: tuple[KeyPath, ...]) -> AgentConfig:
        """Store each of the copy's `native_keys` under its harness, unless the shared value renders the same."""
        for native_key in native_keys:
            config_key = ("harnesses", self.codec.harness, *native_key)
            agent = agent._replace(config=set_nested(agent.config, config_key, None))
            copy_value = get_nested(self.item.document.fields, *native_key)
            if not copy_value:
                continue
            shared_value = get_nested(self._render_agent(agent).fields, *native_key)
            if str(copy_value).split() != str(shared_value).split():
                pinned_value = SecretExtractor().extract_secrets(copy_value)
                agent = agent._replace(config=set_nested(agent.config, config_key, pinned_value))
        return agent.config

    def _apply_restrictions(self, agent: Agent, brain_document: NativeDocument) -> AgentConfig:
        rendered_spec = get_mapping(self.item.decode_document(brain_document), "spec")
        spec = apply_new_restrictions(agent.spec, rendered_spec, get_mapping(self.copy_config, "spec"))
        return set_nested(agent.config, ("spec",), spec or None)

    def _apply_edit(self, agent: Agent, edit: FieldEdit, brain_document: NativeDocument) -> AgentConfig:
        if native_key := self._find_per_harness_key(agent, edit.key_path):
            return self._apply_per_harness_edit(agent, edit.key_path, native_key, brain_document)
        if edit.key_path == _SERVERS_KEY:
            return self._apply_server_edit(agent, edit)
        if self._is_escalation(agent, edit.key_path):
            return agent.config
        return merge_field(self.merge, agent.config, edit)

    def _find_per_harness_key(self, agent: Agent, key_path: KeyPath) -> KeyPath | None:
        """Return the native key of the field `key_path` if this harness keeps its own value for that field."""
        if not self.codec.per_harness_keys:
            return None
        description_key = self.codec.per_harness_keys[0]
        model_key = self.codec.per_harness_keys[-1]
        if key_path == _DESCRIPTION_KEY:
            is_pinned = get_nested(agent.get_harness_settings(self.codec.harness), *description_key)
            return description_key if is_pinned else None
        is_model = key_path[:2] == ("spec", "model") and key_path[2:3] != ("parameters",)
        is_first_origin = agent.origins[:1] == [self.codec.harness]
        return model_key if is_model and not is_first_origin else None

    def _apply_per_harness_edit(
        self, agent: Agent, key_path: KeyPath, native_key: KeyPath, brain_document: NativeDocument
    ) -> AgentConfig:
        if not self.merge.has_unknown_base:
            return self._pin_fields(agent, self.codec.per_harness_keys)
        brain_value = get_nested(self.item.decode_document(brain_document), *key_path)
        choice = choose_field_side(self.merge, key_path, brain_value, get_nested(self.copy_config, *key_path))
        keeps_both = choice.side is None and choice.text is None
        if choice.side == COPY_SIDE or keeps_both:
            return self._pin_fields(agent, (native_key,))
        return agent.config

    def _apply_server_edit(self, agent: Agent, edit: FieldEdit) -> AgentConfig:
        servers = self._list_own_servers(agent)
        if self.merge.has_unknown_base:
            # Each server gives the agent tools, so only those that both sides have are kept.
            common_names = {server["name"] for server in servers} & {server["name"] for server in agent.servers}
            if len(common_names) < len(servers):
                report_rejected_permission(self.merge, ".".join(_SERVERS_KEY))
            servers = [server for server in servers if server["name"] in common_names]
            brain_servers = [server for server in agent.servers if server["name"] in common_names]
            agent = agent._replace(config=set_nested(agent.config, _SERVERS_KEY, brain_servers or None))
        copy = self.merge.copy._replace(fields=set_nested(self.copy_config, _SERVERS_KEY, servers or None))
        return merge_field(self.merge._replace(copy=copy), agent.config, edit)

    def _is_escalation(self, agent: Agent, key_path: KeyPath) -> bool:
        """Return whether the copy sets a field of its harness that could bypass the restrictions of `agent`."""
        return (
            key_path[:2] == ("harnesses", self.codec.harness)
            and key_path[2] in self.codec.escalation_keys
            and agent.permissions.is_limited
            and bool(get_nested(self.copy_config, *key_path))
        )
