"""Open Agent Profile 1.0, as Loro, MagAgent and Merced AI read it. A document's body is `spec.role.instructions`."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ....brain.models.agent import Agent
from ....brain.models.oap_state import read_state
from ....brain.models.permissions import TOOL_GROUPS, PermissionRule
from ....core.filesystem.overlay_tree import OverlayTree
from ....core.filesystem.tree import Tree, join_path
from ....core.formats.front_matter import set_front_matter
from ....core.formats.mappings import FlatFields, get_mapping, get_nested, remove_empty_values, set_nested
from ....core.secret_extraction import SecretExtractor
from ...codecs.agent_prompts import AgentPrompt
from ...codecs.agents import AgentCodec, ModelChoice
from ...codecs.base import Location, NativeDocument
from ...codecs.servers import Server, format_variable
from ...codecs.verdicts import FieldStatus, Verdict
from ...oap_documents import (
    INSTRUCTIONS_KEY,
    PROFILE_KIND,
    SUFFIX,
    is_profile,
    read_document,
    resolve_extends,
    validate_document,
)
from ...repository import Repository

_SERVER_KEYS = ("name", "transport", "command", "args", "env", "url", "headers", "tools")
_VALID_NAME = re.compile(r"[a-z0-9](?:[a-z0-9._-]*[a-z0-9])?")
_VALID_ENV_VALUE = re.compile(r"\$\{[A-Z]\w*\}")
_VALID_HEADER_VALUE = re.compile(r"(?:Bearer )?\$\{[A-Z]\w*\}")
_MAX_DESCRIPTION_LENGTH = 500


class OapAgentCodec(AgentCodec):
    per_harness_keys = ()
    takes_servers = True
    stores_full_config = True

    def list_locations(self, repository: Repository) -> Iterator[Location]:
        for directory in repository.resolve_search_paths(self.harness, self.directories):
            for file_name in repository.tree.list_directory(directory):
                path = join_path(directory, file_name)
                if SUFFIX.search(file_name) and repository.can_read(path) and is_profile(repository.tree, path):
                    yield Location(path, SUFFIX.sub("", file_name))

    def get_asset_name(self, location: Location, document: NativeDocument) -> str | None:
        return str(get_nested(document.fields, "metadata", "name"))

    def get_native_name(self, agent: Agent) -> str:
        return agent.name if _VALID_NAME.fullmatch(agent.name) else agent.slug

    def read_document(self, repository: Repository, location: Location) -> NativeDocument | None:
        if not repository.tree.exists(location.path):
            return None
        profile = resolve_extends(repository, location.path, read_document(repository.tree, location.path))
        body = str(get_nested(profile, *INSTRUCTIONS_KEY) or "")
        return NativeDocument(set_nested(profile, INSTRUCTIONS_KEY, None), body)

    def write_document(self, overlay: OverlayTree, location: Location, document: NativeDocument | None) -> None:
        if document is None:
            super().write_document(overlay, location, None)
        elif self.is_markdown(location):
            old_text = overlay.read_text_or_empty(location.path)
            overlay.write_file(location.path, set_front_matter(old_text, location.path, document.fields, document.body))
        else:
            self.save_settings(overlay, location.path, _build_profile(document))

    def validate_source(self, tree: Tree, location: Location) -> None:
        validate_document(read_document(tree, location.path), location.path, PROFILE_KIND)

    def validate_document(self, document: NativeDocument, location: Location) -> None:
        validate_document(_build_profile(document), location.path, PROFILE_KIND)

    def get_standalone_files(self, agent: Agent, document: NativeDocument) -> dict[str, dict[str, Any]]:
        return {self.get_native_name(agent) + self.suffix: _build_profile(document)}

    def decode_document(
        self, document: NativeDocument, location: Location, extractor: SecretExtractor
    ) -> dict[str, Any]:
        metadata = get_mapping(document.fields, "metadata")
        spec = get_mapping(document.fields, "spec")
        if _has_implicit_tool_policy(spec):
            spec = set_nested(spec, ("tools", "allow"), [])
        config = {
            "metadata": {key: value for key, value in metadata.items() if key not in ("name", "trust")},
            "spec": spec,
            "history": document.fields.get("history"),
        }
        return {key: value for key, value in config.items() if value} | {"body": document.body}

    def canonicalize_document(self, document: NativeDocument, location: Location) -> FlatFields:
        fields = super().canonicalize_document(document, location)
        if state := _get_state(document):
            fields[("memory",)] = json.dumps(state, default=str, sort_keys=True)
        return fields

    def normalize_document(self, document: NativeDocument, location: Location) -> FlatFields:
        fields = super().normalize_document(document, location)
        if state := _get_state(document):
            fields[("memory",)] = repr(sorted(state.items()))
        return fields

    def choose_model(self, agent: Agent) -> ModelChoice:
        model = get_nested(agent.spec, "model", "id")
        return ModelChoice(str(model), "model") if model else ModelChoice()

    def adapt_prompt(
        self, repository: Repository, agent: Agent, location: Location, prompt: AgentPrompt
    ) -> AgentPrompt:
        return prompt._replace(state=read_state(repository.tree, [agent.directory], agent.name))

    def encode_agent(self, agent: Agent, prompt: AgentPrompt, repository: Repository) -> NativeDocument:
        fields = {
            "oap": "1.0",
            "kind": PROFILE_KIND,
            "metadata": self._encode_metadata(agent),
            "spec": self._encode_spec(agent),
        }
        if prompt.state:
            fields["state"] = prompt.state
        if history := agent.config.get("history"):
            fields["history"] = history
        return NativeDocument(fields, prompt.persona)

    def inline_references(
        self, repository: Repository, location: Location, document: NativeDocument
    ) -> NativeDocument | None:
        return document

    def rate_denial(self, agent: Agent, group: str, is_run: bool) -> Verdict | None:
        reason = "it is in the profile; the program that runs the profile enforces it, or says that it does not"
        return Verdict(FieldStatus.DELIVERED, reason)

    def rate_restriction(self, rule: PermissionRule, is_run: bool) -> Verdict:
        return Verdict(FieldStatus.DELIVERED, "it is in the profile")

    def _encode_metadata(self, agent: Agent) -> dict[str, Any]:
        description = agent.description
        if len(description) > _MAX_DESCRIPTION_LENGTH:
            description = description[: _MAX_DESCRIPTION_LENGTH - 1] + "…"
        other_fields = set_nested(get_mapping(agent.config, "metadata"), ("name",), None)
        metadata = {"name": self.get_native_name(agent), **other_fields, "description": description}
        if self.harness not in agent.origins:
            metadata.setdefault("revision", 1)
        return metadata

    def _encode_spec(self, agent: Agent) -> dict[str, Any]:
        spec = agent.spec
        if agent.servers:
            servers = [_encode_server(server) for server in agent.servers if server.get("enabled") is not False]
            spec = set_nested(spec, ("tools", "mcp_servers"), servers or None)
        if _has_implicit_tool_policy(spec):
            spec = set_nested(spec, ("tools", "policy"), "denylist" if get_nested(spec, "tools", "deny") else "inherit")
        # YAML 1.1 parses `off` as false.
        if get_nested(spec, "lifecycle", "writeback") is False:
            spec = set_nested(spec, ("lifecycle", "writeback"), "off")
        if self.harness in agent.origins:
            return spec
        # Merced AI ignores tool lists, and enforces only these decisions.
        for group in TOOL_GROUPS:
            if not agent.permissions.permits_group(group):
                spec = set_nested(spec, ("permissions", group), "deny")
        return spec


def _build_profile(document: NativeDocument) -> dict[str, Any]:
    return set_nested(document.fields, INSTRUCTIONS_KEY, document.body)


def _get_state(document: NativeDocument) -> dict[str, Any]:
    return remove_empty_values(get_mapping(document.fields, "state"))


def _has_implicit_tool_policy(spec: dict[str, Any]) -> bool:
    """OAP reads `tools` without a policy as an allowlist, and the brain reads it as unrestricted."""
    tools = get_mapping(spec, "tools")
    return bool(tools) and "policy" not in tools and "allow" not in tools


def _encode_server(server: Server) -> dict[str, Any]:
    """Return `server` with a variable for every value in `env` and `headers`, where OAP allows no literal."""
    fields = {key: server[key] for key in _SERVER_KEYS if key in server}
    fields["transport"] = "http" if server.get("url") else "stdio"
    for name, value in get_mapping(server, "env").items():
        if not _VALID_ENV_VALUE.fullmatch(str(value)):
            fields = set_nested(fields, ("env", name), _create_variable(str(name)))
    for name, value in get_mapping(server, "headers").items():
        if not _VALID_HEADER_VALUE.fullmatch(str(value)):
            fields = set_nested(fields, ("headers", name), _create_variable(f"{server['name']}_{name}"))
    return fields


def _create_variable(label: str) -> str:
    return format_variable(re.sub(r"[^A-Z0-9]+", "_", label.upper()).strip("_"))
