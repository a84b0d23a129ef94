"""Hermes profiles as agents.

A document's fields are those of config.yaml, with profile.yaml under `profile` and distribution.yaml under
`distribution`.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ....brain import assemble
from ....brain.models.agent import PERSONA_FILE, Agent
from ....brain.models.permissions import PermissionRule
from ....core.filesystem.overlay_tree import OverlayTree
from ....core.filesystem.tree import Tree, get_parent, join_path
from ....core.formats.mappings import (
    KeyPath,
    deep_merge,
    filter_mappings,
    get_mapping,
    get_nested,
    remove_empty_values,
    set_nested,
    to_string_list,
)
from ....core.formats.parsing import read_settings_file
from ....core.secret_extraction import SecretExtractor
from ...codecs.agent_prompts import AgentPrompt
from ...codecs.agents import AgentCodec, AgentSources, ModelChoice
from ...codecs.base import Location, NativeDocument, UnsupportedAssetError
from ...codecs.permissions import read_harness_rules
from ...codecs.servers import read_servers
from ...codecs.verdicts import FieldStatus, Verdict
from ...repository import Repository
from .permissions import (
    decode_restrictions,
    disable_toolsets,
    format_command_glob,
    is_command_denial,
    list_allowed_toolsets,
    restrict_toolsets,
)
from .profile import PROFILE_LAYOUT
from .servers import HermesServerCodec

# The settings that are stored under `harnesses.hermes` in agent.yaml. All other unmapped settings stay in the profile.
_IMPORTED_SETTINGS = (
    "model.base_url model.context_length model.api_key "
    "agent.personalities agent.system_prompt agent.environment_hint agent.disabled_toolsets "
    "skills.disabled skills.platform_disabled approvals.mode approvals.cron_mode "
    "personalities prefill_messages_file timezone memory platform_toolsets command_allowlist"
).split()
_SERVER_CODEC = HermesServerCodec("hermes")


class HermesAgentCodec(AgentCodec):
    per_harness_keys = (
        ("profile", "description"),
        ("model", "default"),
        ("model", "provider"),
        ("fallback_providers",),
    )
    shared_rule_note = "it is in each profile's approvals.deny"
    has_own_importer = True
    is_removable = False  # a profile also holds logins and chats
    merges_into_file = True
    takes_servers = True
    is_reference = True
    has_profiles = True
    has_scheduler = True
    reads_agent_directory = True
    includes_shared_assets = True  # profiles inherit nothing

    def list_locations(self, repository: Repository) -> Iterator[Location]:
        yield from ()

    def get_agent_location(self, repository: Repository, agent: Agent, is_private: bool) -> Location:
        if not repository.workspace.is_home:
            raise UnsupportedAssetError("it has agents only at user level", is_silent=True)
        return Location(self._get_profile_path(repository, agent, PROFILE_LAYOUT.config_file), agent.name)

    def read_document(self, repository: Repository, location: Location) -> NativeDocument | None:
        tree = repository.tree
        if not tree.is_directory(get_parent(location.path)):
            return None
        config = read_settings_file(tree, _find_file(tree, location, PROFILE_LAYOUT.config_file))
        profile = read_settings_file(tree, _find_file(tree, location, PROFILE_LAYOUT.description_file))
        distribution = read_settings_file(tree, _find_file(tree, location, PROFILE_LAYOUT.distribution_file))
        return NativeDocument(config | {"profile": profile, "distribution": distribution})

    def write_document(self, overlay: OverlayTree, location: Location, document: NativeDocument | None) -> None:
        if document is None:
            return
        for file_name, settings in _split_into_files(document).items():
            path = _find_file(overlay, location, file_name)
            if settings != read_settings_file(overlay, path):
                self.save_settings(overlay, overlay.resolve_path(path), settings)

    def get_standalone_files(self, agent: Agent, document: NativeDocument) -> dict[str, dict[str, Any]]:
        return _split_into_files(document)

    def decode_permissions(self, fields: dict[str, Any]) -> dict[str, Any]:
        return decode_restrictions(fields)

    def decode_document(
        self, document: NativeDocument, location: Location, extractor: SecretExtractor
    ) -> dict[str, Any]:
        fields = document.fields
        spec = {"model": extractor.extract_secrets(_decode_model(fields))} | self.decode_servers(fields, extractor)
        restrictions = extractor.extract_secrets(self.decode_permissions(fields))
        config = {
            "metadata": extractor.extract_secrets(_decode_metadata(fields)),
            "spec": deep_merge(spec, restrictions),
            "harnesses": {self.harness: extractor.extract_secrets(_decode_settings(fields))},
        }
        return remove_empty_values(config)

    def decode_servers(self, fields: dict[str, Any], extractor: SecretExtractor) -> dict[str, Any]:
        servers = [
            {"name": str(name)} | _SERVER_CODEC.decode_server(server_fields, str(name), extractor)
            for name, server_fields in get_mapping(fields, "mcp_servers").items()
            if isinstance(server_fields, dict)
        ]
        return {"tools": {"mcp_servers": sorted(servers, key=lambda server: server["name"])}}

    def is_generated_field(self, agent: Agent, key_path: KeyPath) -> bool:
        return key_path[-1] == "environment_hint" and self.harness not in agent.origins

    def choose_model(self, agent: Agent) -> ModelChoice:
        model = get_nested(agent.spec, "model", "id")
        return ModelChoice(str(model), "model") if model and self.is_first_origin(agent) else ModelChoice()

    def adapt_prompt(
        self, repository: Repository, agent: Agent, location: Location, prompt: AgentPrompt
    ) -> AgentPrompt:
        """A profile links only SOUL.md, so the other persona files become part of the brief."""
        tree = repository.tree
        soul_path = join_path(agent.directory, PERSONA_FILE)
        paths = [path for path in agent.list_persona_files(tree, repository.workspace) if path != soul_path]
        texts = [assemble.normalize_text(tree.read_text(path)) for path in paths]
        return prompt._replace(brief="\n\n".join([*texts, prompt.brief]))

    def get_sources(self, repository: Repository, agent: Agent, location: Location) -> AgentSources:
        return AgentSources("its settings are keys in the profile", copies=(agent.directory,))

    def encode_agent(self, agent: Agent, prompt: AgentPrompt, repository: Repository) -> NativeDocument:
        model = get_mapping(agent.spec, "model") if self.is_first_origin(agent) else {}
        metadata = get_mapping(agent.config, "metadata")
        fields = {
            "model": {"provider": model.get("provider"), "default": model.get("id")},
            "fallback_providers": [
                {"provider": fallback.get("provider"), "model": fallback.get("id")}
                for fallback in filter_mappings(model.get("fallbacks"))
            ],
            "agent": {"environment_hint": None if self.harness in agent.origins else prompt.brief},
            "mcp_servers": _encode_all_servers(repository, agent),
            "profile": {"description": metadata.get("description")},
        }
        if repository.tree.exists(self._get_profile_path(repository, agent, PROFILE_LAYOUT.distribution_file)):
            fields["distribution"] = {"author": metadata.get("authors"), "license": metadata.get("license")}
        fields = deep_merge(fields, agent.get_harness_settings(self.harness))
        return NativeDocument(remove_empty_values(self._add_restrictions(fields, agent, repository)))

    def inline_references(
        self, repository: Repository, location: Location, document: NativeDocument
    ) -> NativeDocument | None:
        return document

    def rate_denial(self, agent: Agent, group: str, is_run: bool) -> Verdict | None:
        permissions = agent.permissions
        has_file_toolset = "file" in list_allowed_toolsets(permissions)
        is_fully_enforced = group not in ("tools", "edit") or not has_file_toolset or permissions.permits_group("edit")
        if is_fully_enforced:
            return Verdict(FieldStatus.ENFORCED, "their toolsets are disabled")
        if is_run:
            return Verdict(FieldStatus.ENFORCED, "its file tools can write only to an empty directory")
        reason = "its `file` toolset reads and writes, and cannot be split; `samebrain run` enforces it"
        return Verdict(FieldStatus.PROSE_ONLY, reason)

    def rate_restriction(self, rule: PermissionRule, is_run: bool) -> Verdict:
        if is_command_denial(rule) and not is_run:
            reason = "it is in approvals.deny, which covers the terminal but not code execution"
            return Verdict(FieldStatus.ENFORCED, reason)
        if rule.decision == "ask":
            return Verdict(FieldStatus.PROSE_ONLY, "it asks only about commands that it deems dangerous")
        return Verdict(FieldStatus.PROSE_ONLY, "only a profile has rules, and only for commands")

    def enforces_shared_rule(self, rule: PermissionRule) -> bool:
        return is_command_denial(rule)

    def _get_profile_path(self, repository: Repository, agent: Agent, file_name: str) -> str:
        root = repository.harness_directories[self.harness]
        return join_path(PROFILE_LAYOUT.get_profile_directory(repository.tree, root, agent.name, agent.slug), file_name)

    def _add_restrictions(self, fields: dict[str, Any], agent: Agent, repository: Repository) -> dict[str, Any]:
        permissions = self.get_effective_permissions(agent)
        is_generated = self.harness not in agent.origins
        fields = restrict_toolsets(fields, permissions, is_generated)
        if agent.writeback == "off":
            fields = disable_toolsets(fields, ["memory"])
        # The rules of an imported profile are Hermes's own globs already.
        globs = [
            format_command_glob(rule) if is_generated else rule.target
            for rule in filter(is_command_denial, permissions.rules)
        ]
        shared_rules = read_harness_rules(repository, self.harness)
        globs += [format_command_glob(rule) for rule in shared_rules if is_command_denial(rule)]
        return deep_merge(fields, {"approvals": {"deny": list(dict.fromkeys(globs))}})


def _find_file(tree: Tree, location: Location, file_name: str) -> str:
    """Return the path of `file_name` in the profile of `location`, in its letter case on disk."""
    return tree.match_case(join_path(get_parent(location.path), file_name))


def _split_into_files(document: NativeDocument) -> dict[str, dict[str, Any]]:
    """Return the settings of each writable file. distribution.yaml is only read."""
    config = {key: value for key, value in document.fields.items() if key not in ("profile", "distribution")}
    return {
        PROFILE_LAYOUT.config_file: config,
        PROFILE_LAYOUT.description_file: get_mapping(document.fields, "profile"),
    }


def _decode_model(fields: dict[str, Any]) -> dict[str, Any]:
    model = fields.get("model")
    if not isinstance(model, str):
        model = get_nested(model, "default") or get_nested(model, "model")
    fallbacks = [
        remove_empty_values({"provider": fallback.get("provider"), "id": fallback.get("model")})
        for fallback in filter_mappings(fields.get("fallback_providers"))
    ]
    return {"provider": get_nested(fields, "model", "provider"), "id": model, "fallbacks": fallbacks}


def _decode_metadata(fields: dict[str, Any]) -> dict[str, Any]:
    distribution = get_mapping(fields, "distribution")
    return {
        "description": get_nested(fields, "profile", "description") or distribution.get("description"),
        "authors": to_string_list(distribution.get("author")),
        "license": distribution.get("license"),
    }


def _decode_settings(fields: dict[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for name in _IMPORTED_SETTINGS:
        key_path = tuple(name.split("."))
        settings = set_nested(settings, key_path, get_nested(fields, *key_path))
    profile = get_mapping(fields, "profile")
    settings["profile"] = {key: profile[key] for key in profile if key not in ("description", "description_auto")}
    return remove_empty_values(settings)


def _encode_all_servers(repository: Repository, agent: Agent) -> dict[str, Any]:
    """Return the agent's own servers and, at user level, the shared servers that it may use."""
    servers = {
        server["name"]: _SERVER_CODEC.encode_server(server, is_installed=True).fields for server in agent.servers
    }
    if not repository.workspace.is_home:
        return servers
    for name, (_, server) in read_servers(repository).items():
        if name not in servers and agent.permissions.permits_tool(f"mcp/{name}/*"):
            with suppress(UnsupportedAssetError):
                servers[name] = _SERVER_CODEC.encode_server(server).fields
    return servers
