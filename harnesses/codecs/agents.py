"""The codec for named agents that have front matter with lists of tools. Plugins override the parts that differ."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...brain import assemble
from ...brain.models.agent import Agent, sanitize_agent_name
from ...brain.models.asset_kind import AssetKind
from ...brain.models.permissions import PermissionRule, PermissionSet, get_tool_family
from ...core.filesystem.tree import get_basename, get_parent, join_path
from ...core.formats.mappings import (
    KeyPath,
    deep_merge,
    filter_mappings,
    get_mapping,
    get_nested,
    remove_empty_values,
    set_nested,
)
from ...core.markdown.blocks import split_blocks
from ...core.secret_extraction import SecretExtractor
from ..repository import Repository
from .agent_prompts import AgentPrompt, remove_brief, split_regions
from .base import Codec, Location, NativeDocument
from .tool_names import ToolNames, parse_tool_list
from .verdicts import FieldGap, FieldStatus, Verdict

_PERMISSION_KEY_PATHS = (("tools", "allow"), ("tools", "deny"), ("tools", "policy"), ("permissions",))


class AgentSources(NamedTuple):
    """How an agent's adapter depends on the brain. The fields are those of `AdapterRecord`."""

    reason: str
    includes: tuple[str, ...] = ()
    copies: tuple[str, ...] = ()
    base: str = ""


class RequiredSetting(NamedTuple):
    """A setting that a harness needs in addition to an adapter."""

    codec: Codec
    location: Location
    document: NativeDocument
    reason: str


class ModelChoice(NamedTuple):
    """The model that an agent gets, and the field of agent.yaml that names it. Both are None for the default."""

    model: str | None = None
    field: str | None = None


class AgentCodec(Codec):
    kind = AssetKind.AGENT
    tools: ToolNames
    allow_key = "tools"
    deny_key: str | None = None
    field_names: dict[KeyPath, str] = {}  # the native key for each further field of `spec`
    model_pattern: str | None = None  # matches the start of the model names that the harness can run
    model_provider: str | None = None
    model_tiers: dict[str, str] = {}  # the model for each value of `model.tier`
    reserved_names: tuple[str, ...] = ()  # the built-in agents
    escalation_keys: tuple[str, ...] = ()  # native fields that can bypass a restriction
    per_harness_keys: tuple[KeyPath, ...] = (("description",), ("model",))  # may differ between harnesses
    usage_hint = "it finds the agent as {name}"
    ask_verdict = Verdict(FieldStatus.DELIVERED, "it asks by default; the user's own allow rules and modes still apply")
    shared_rule_note = ""  # how it enforces the rules that `enforces_shared_rule` accepts

    confines_reads = False  # its file tools ask before they leave the project
    takes_servers = False  # an agent can have its own MCP servers
    is_reference = False  # the adapter refers to the persona instead of copying it
    has_sandbox = False  # restrictions also apply to shell commands
    stores_full_config = False  # the adapter has every field of agent.yaml
    has_profiles = False  # each agent has a user-level profile directory
    has_default_agent = False  # the agent that is exported first becomes the default
    has_scheduler = False  # it runs the routines of an agent that originates there
    reads_agent_directory = False  # at user level it reads the agent's memory and skills in the brain
    includes_shared_assets = False  # at user level each agent also gets the shared servers, skills and rules
    reads_agents_of: str | None = None  # another harness whose agent files it also loads
    loads_foreign_agents_unrestricted = False  # it loads other harnesses' agent files and ignores their restrictions

    def get_asset_name(self, location: Location, document: NativeDocument) -> str | None:
        if not document.body.strip() or not document.fields.get("description"):
            return None
        return str(document.fields.get("name") or get_basename(location.name))

    def get_native_name(self, agent: Agent) -> str:
        """Return the name of `agent` in the harness. The name of a built-in agent gets a prefix."""
        if name := agent.get_harness_settings(self.harness).get("name"):
            return str(name)
        if agent.slug in self.reserved_names and self.harness not in agent.origins:
            return f"brain-{agent.slug}"
        return agent.slug

    def is_first_origin(self, agent: Agent) -> bool:
        """Return whether `agent` was first imported from this harness."""
        return agent.origins[:1] == [self.harness]

    def get_agent_location(self, repository: Repository, agent: Agent, is_private: bool) -> Location:
        """Return the location of a new adapter for `agent`."""
        file_name = sanitize_agent_name(self.get_native_name(agent)) or agent.slug
        return self.get_default_location(repository, file_name, is_private)._replace(name=agent.name)

    def should_relocate(self, location: Location, default_location: Location) -> bool:
        """Return whether an agent that was found at `location` moves to `default_location`."""
        return False

    def get_rejection_reason(self, document: NativeDocument) -> str | None:
        """Return why the harness refuses to load `document`, or None. Its restrictions then never applied."""
        return None

    def is_generated_field(self, agent: Agent, key_path: KeyPath) -> bool:
        """Return whether the decoded field `key_path` is generated, and so must not be imported."""
        return False

    def decode_document(
        self, document: NativeDocument, location: Location, extractor: SecretExtractor
    ) -> dict[str, Any]:
        fields = dict(document.fields)
        if fields.get("name") == location.name:
            del fields["name"]
        metadata = {"description": fields.pop("description", None)}
        spec = deep_merge(self.decode_permissions(fields), {"model": self.decode_model(fields)})
        for key_path, native_key in self.field_names.items():
            spec = set_nested(spec, key_path, fields.pop(native_key, None))
        spec = deep_merge(spec, self.decode_servers(fields, extractor))
        config = {"metadata": metadata, "spec": spec, "harnesses": {self.harness: extractor.extract_secrets(fields)}}
        return remove_empty_values(config) | split_regions(document.body)

    def decode_permissions(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Remove the restrictions from `fields` and return them as part of a `spec`."""
        allowed_names = parse_tool_list(fields.pop(self.allow_key, None))
        denied_names = parse_tool_list(fields.pop(self.deny_key, None)) if self.deny_key else None
        return self.decode_tool_lists(allowed_names, denied_names or [])

    def decode_tool_lists(self, allowed_names: list[str] | None, denied_names: list[str]) -> dict[str, Any]:
        """Return two lists of native tool names as part of a `spec`. `allowed_names` is None if there is no list."""
        tools: dict[str, Any] = {}
        if allowed_names is not None and "*" not in allowed_names:
            tools = {"policy": "allowlist", "allow": [self.tools.decode_name(name) for name in allowed_names]}
        elif denied_names:
            tools = {"policy": "denylist"}
        return {"tools": tools | {"deny": [self.tools.decode_name(name) for name in denied_names]}}

    def decode_model(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Remove a model of the harness's provider from `fields` and return it as `spec.model`."""
        model = fields.get("model")
        if not isinstance(model, str) or not self._supports_model(model):
            return {}
        return {"provider": self.model_provider, "id": fields.pop("model")}

    def decode_servers(self, fields: dict[str, Any], extractor: SecretExtractor) -> dict[str, Any]:
        """Remove the agent's own servers from `fields` and return them as part of a `spec`."""
        return {}

    def decode_for_comparison(self, document: NativeDocument, location: Location) -> dict[str, Any]:
        """Compare the effective permissions, under the key `limits`, instead of their notation."""
        config = super().decode_for_comparison(document, location)
        limits = _canonicalize_permissions(PermissionSet(config.get("spec")))
        for key_path in _PERMISSION_KEY_PATHS:
            config = set_nested(config, ("spec", *key_path), None)
        if description := get_nested(config, "metadata", "description"):
            config = set_nested(config, ("metadata", "description"), " ".join(str(description).split()))
        return config | {"limits": limits}

    def find_added_permissions(
        self, observed: NativeDocument, desired: NativeDocument, location: Location
    ) -> list[str]:
        observed_config = self.decode_document(observed, location, SecretExtractor())
        desired_config = self.decode_document(desired, location, SecretExtractor())
        desired_permissions = PermissionSet(desired_config.get("spec"))
        added = PermissionSet(observed_config.get("spec")).find_excess_permissions(desired_permissions)
        if not desired_permissions.is_limited:
            return added
        for key in self.escalation_keys:
            key_path = ("harnesses", self.harness, key)
            if _has_new_value(get_nested(observed_config, *key_path), get_nested(desired_config, *key_path)):
                added.append(f"more through `{key}`")
        return added

    def encode_agent(self, agent: Agent, prompt: AgentPrompt, repository: Repository) -> NativeDocument:
        """Return the native document for `agent`."""
        fields = {
            "name": self.get_native_name(agent),
            "description": agent.description,
            "model": self.choose_model(agent).model,
        }
        for key_path, native_key in self.field_names.items():
            fields[native_key] = get_nested(agent.spec, *key_path)
        fields = deep_merge(fields | self.encode_servers(agent), agent.get_harness_settings(self.harness))
        permissions = self.get_effective_permissions(agent)
        if permissions.is_limited:
            fields |= self.encode_permissions(permissions)
        return NativeDocument(remove_empty_values(fields), prompt.render_body())

    def encode_permissions(self, permissions: PermissionSet) -> dict[str, Any]:
        """Return the native fields that restrict an agent to `permissions`."""
        if permissions.allow is None and self.deny_key:
            return {self.deny_key: ", ".join(self.tools.list_denied_names(permissions))}
        # Some harnesses read an empty list as all tools.
        names = self.tools.list_allowed_names(permissions) or self.tools.encode_name("todo")[:1]
        return {self.allow_key: ", ".join(names)}

    def encode_servers(self, agent: Agent) -> dict[str, Any]:
        """Return the native fields for the agent's own servers."""
        return {}

    def get_effective_permissions(self, agent: Agent) -> PermissionSet:
        """Return the permissions of `agent`, without the tools that would bypass them in this harness."""
        permissions = agent.permissions
        if self.harness in agent.origins:
            return permissions
        if permissions.write_roots == []:
            permissions.deny.append("shell")
        if permissions.is_limited and permissions.allow is None and permissions.callees is None:
            permissions.deny.append("delegate")
        return permissions

    def choose_model(self, agent: Agent) -> ModelChoice:
        """Choose the agent's model, else the first fallback that the harness can run, else its tier's model."""
        model = get_mapping(agent.spec, "model")
        if model.get("id") and (self.is_first_origin(agent) or self._supports_model(str(model["id"]))):
            return ModelChoice(str(model["id"]), "model")
        for fallback in filter_mappings(model.get("fallbacks")):
            if fallback.get("id") and self._supports_model(str(fallback["id"])):
                return ModelChoice(str(fallback["id"]), "model.fallbacks")
        if tier_model := self.model_tiers.get(str(model.get("tier"))):
            return ModelChoice(tier_model, "model.tier")
        return ModelChoice()

    def adapt_prompt(
        self, repository: Repository, agent: Agent, location: Location, prompt: AgentPrompt
    ) -> AgentPrompt:
        """Return `prompt` with the parts that `encode_agent` needs for an adapter at `location`."""
        if not self._uses_file_references(location):
            return prompt
        tree = repository.tree
        references = []
        for path in (
            *agent.list_persona_files(tree, repository.workspace),
            join_path(agent.directory, assemble.BRIEF_FILE),
        ):
            relative_path = tree.get_relative_path(get_parent(location.path), path)
            references.append(relative_path if relative_path.startswith("../") else f"./{relative_path}")
        return prompt._replace(files=tuple(references))

    def get_sources(self, repository: Repository, agent: Agent, location: Location) -> AgentSources:
        """Return the brain files that the adapter at `location` includes or copies."""
        tree = repository.tree
        paths = agent.list_persona_files(tree, repository.workspace)
        if self._uses_file_references(location):
            return AgentSources("a setting names the agent's files", includes=paths)
        digests = [block.digest for path in paths for block in split_blocks(tree.read_text(path)).blocks]
        return AgentSources("the tool expands no references in an agent", copies=paths, base=" ".join(digests))

    def list_required_settings(self, repository: Repository, location: Location) -> list[RequiredSetting]:
        """Return the settings that the adapter at `location` depends on."""
        return []

    def get_standalone_files(self, agent: Agent, document: NativeDocument) -> dict[str, dict[str, Any]]:
        """Return the values of each YAML file of `samebrain export`. Only the export formats implement this."""
        raise NotImplementedError

    def inline_references(
        self, repository: Repository, location: Location, document: NativeDocument
    ) -> NativeDocument | None:
        return document._replace(body=remove_brief(document.body))

    def rate_denial(self, agent: Agent, group: str, is_run: bool) -> Verdict | None:
        """Rate the denial of the tool group `group`, or of the tool list if it is "tools". None omits the field.

        `is_run` is true for a session that `samebrain run` starts.
        """
        return Verdict(FieldStatus.ENFORCED, "its list of tools leaves them out")

    def rate_restriction(self, rule: PermissionRule, is_run: bool) -> Verdict:
        """Rate one of an agent's ask or deny rules."""
        if rule.decision == "ask" and not rule.target:
            return self.ask_verdict
        return Verdict(FieldStatus.PROSE_ONLY, "an agent file can deny only whole tools")

    def enforces_shared_rule(self, rule: PermissionRule) -> bool:
        """Return whether each user-level agent's adapter enforces `rule` from permissions.yaml."""
        return False

    def list_gaps(self, agent: Agent) -> Iterator[FieldGap]:
        """Yield further fields of `agent` that this harness drops."""
        yield from ()

    def _uses_file_references(self, location: Location) -> bool:
        """Return whether the adapter at `location` is a settings entry that refers to the agent's files."""
        return self.is_reference and bool(location.key)

    def _supports_model(self, model: str) -> bool:
        return self.model_pattern is not None and re.match(self.model_pattern, model) is not None


def _canonicalize_permissions(permissions: PermissionSet) -> list[Any]:
    """Return a value that is equal for permission sets that allow the same."""
    denied_tools = sorted(
        tool
        for tool in permissions.deny
        if tool == get_tool_family(tool) or get_tool_family(tool) not in permissions.deny
    )
    allowed_tools = None
    if permissions.allow is not None:
        allowed_tools = sorted({tool for tool in permissions.allow if permissions.permits_tool(tool)})
        if not any("*" in tool for tool in allowed_tools):
            denied_tools = []
    bounds = [permissions.read_roots, permissions.write_roots, permissions.hosts, permissions.callees]
    return [allowed_tools, denied_tools, sorted(permissions.rules), bounds]


def _has_new_value(observed_value: Any, desired_value: Any) -> bool:
    if isinstance(observed_value, list):
        return any(item not in (desired_value or ()) for item in observed_value)
    return bool(observed_value) and observed_value != desired_value
