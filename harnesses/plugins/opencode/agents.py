"""OpenCode's agents, which are entries in its settings or Markdown files."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ....brain.models.agent import Agent
from ....brain.models.permissions import ANY_SERVER, TOOLS, PermissionRule, PermissionSet
from ....core.errors import FileReadError
from ....core.filesystem.tree import get_basename, get_parent, is_within
from ....core.formats.json_editing import RawJsonString
from ....core.formats.mappings import get_mapping
from ....core.secret_extraction import SecretExtractor
from ...codecs.agent_prompts import AgentPrompt
from ...codecs.agents import AgentCodec, ModelChoice
from ...codecs.base import Location, NativeDocument, UnsupportedAssetError
from ...codecs.permissions import PermissionCodec
from ...codecs.registry import get_codecs
from ...codecs.verdicts import FieldGap, FieldStatus, Verdict
from ...repository import Repository
from .permissions import PERMISSION_KEY, SUBSTITUTION, OpenCodeEntry, format_entries, parse_entries, validate_entries

_FILE_REFERENCE = re.compile(r"\{file:(?P<path>[^}]+)\}")
# The key under `harnesses.opencode` for the entries that override an earlier denial.
_EXCEPTIONS_KEY = "exceptions"
_ALL_TOOLS = "opencode:*"


class OpenCodeAgentCodec(AgentCodec):
    escalation_keys = (_EXCEPTIONS_KEY,)
    is_reference = True

    @property
    def _permission_codec(self) -> PermissionCodec:
        return get_codecs(self.harness).require_codec(PermissionCodec)

    def get_asset_name(self, location: Location, document: NativeDocument) -> str | None:
        return get_basename(location.name) if document.body.strip() else None

    def get_default_location(self, repository: Repository, name: str, is_private: bool) -> Location:
        """A private agent gets its own file, which git can ignore."""
        directories = self.resolve_directories(repository) if is_private else []
        if directories:
            return Location(f"{directories[0]}/{name}{self.suffix}", name)
        return super().get_default_location(repository, name, is_private)

    def should_relocate(self, location: Location, default_location: Location) -> bool:
        """Only a settings entry can refer to the brain."""
        return bool(default_location.key) and not location.key

    def read_document(self, repository: Repository, location: Location) -> NativeDocument | None:
        """Return the agent with each `{file:PATH}` outside the brain replaced by the text of that file."""
        document = super().read_document(repository, location)
        if document is None:
            return None
        validate_entries(parse_entries(document.fields.get(PERMISSION_KEY)), location.path)
        if not location.key:
            return document
        body = _FILE_REFERENCE.sub(lambda match: _expand_user_reference(repository, location, match), document.body)
        return document._replace(body=body)

    def decode_document(
        self, document: NativeDocument, location: Location, extractor: SecretExtractor
    ) -> dict[str, Any]:
        paths = _FILE_REFERENCE.findall(document.body) if location.key else []
        if not paths:
            return super().decode_document(document, location, extractor)
        body = _FILE_REFERENCE.sub("", document.body).strip("\n") + "\n"
        return super().decode_document(document._replace(body=body), location, extractor) | {"files": paths}

    def decode_permissions(self, fields: dict[str, Any]) -> dict[str, Any]:
        entries = _parse_tool_switches(fields.pop("tools", None)) + parse_entries(fields.pop(PERMISSION_KEY, None))
        effective = list(self._permission_codec.list_importable_rules(entries, "", is_home=False))
        denials = [OpenCodeEntry._make(item.entry) for item in effective if item.rule.decision == "deny"]
        exceptions = [entry for entry in entries if _is_exception(entry, denials, entries)]
        fields[_EXCEPTIONS_KEY] = [list(entry) for entry in exceptions]

        excepted_tools = {item.rule.tool for item in effective if item.entry in exceptions and not item.rule.target}
        denied_tools = []
        rules = []
        for item in effective:
            rule = item.rule
            if rule.decision == "deny" and not rule.target:
                denied_tools += [*TOOLS, ANY_SERVER] if rule.tool == _ALL_TOOLS else [rule.tool]
            elif rule.decision != "allow":
                rules.append(rule.to_mapping())
        denied_tools = [tool for tool in dict.fromkeys(denied_tools) if tool not in excepted_tools]
        tools = {"policy": "denylist", "deny": denied_tools} if denied_tools else {}
        return {"tools": tools, "permissions": {"rules": rules}}

    def encode_permissions(self, permissions: PermissionSet) -> dict[str, Any]:
        """Return only ask and deny entries, because an allow entry would override the project's rules."""
        # One permission covers `edit` and `write`. It follows `write`, because editing adds nothing to writing.
        denied_tools = [tool for tool in TOOLS if tool != "edit" and not permissions.permits_tool(tool)]
        denied_tools += permissions.deny
        if permissions.allow is not None:
            denied_tools.append(ANY_SERVER)
        rules = permissions.rules + [PermissionRule("deny", tool) for tool in denied_tools]
        entries = self._permission_codec.encode_supported_rules(rules, is_home=False)
        ordered_entries = self._permission_codec.insert_entries([], list(dict.fromkeys(entries)))
        return {PERMISSION_KEY: format_entries(ordered_entries)}

    def choose_model(self, agent: Agent) -> ModelChoice:
        """Model names depend on the user's providers, so they stay under `harnesses.opencode`."""
        return ModelChoice()

    def encode_agent(self, agent: Agent, prompt: AgentPrompt, repository: Repository) -> NativeDocument:
        fields, body = super().encode_agent(agent, prompt, repository)
        # OpenCode sends unknown fields to the model's provider.
        if "name" not in agent.get_harness_settings(self.harness):
            fields.pop("name", None)
        if exceptions := fields.pop(_EXCEPTIONS_KEY, None):
            fields[PERMISSION_KEY] = format_entries([*parse_entries(fields.get(PERMISSION_KEY)), *exceptions])
        if not prompt.files:
            return NativeDocument(fields, body)
        references = "\n\n".join(f"{{file:{path}}}" for path in prompt.files)
        return NativeDocument(_escape_substitutions(fields), references)

    def inline_references(
        self, repository: Repository, location: Location, document: NativeDocument
    ) -> NativeDocument | None:
        if not location.key:
            return super().inline_references(repository, location, document)

        def read_reference(match: re.Match[str]) -> str:
            if match["path"].endswith(".generated.md"):
                return ""
            return repository.tree.read_text(_resolve_reference(repository, location, match["path"]))

        body = _FILE_REFERENCE.sub(read_reference, document.body).strip()
        return document._replace(body=_escape_substitutions(body))

    def rate_denial(self, agent: Agent, group: str, is_run: bool) -> Verdict | None:
        return Verdict(FieldStatus.ENFORCED, "the agent's permissions deny them")

    def rate_restriction(self, rule: PermissionRule, is_run: bool) -> Verdict:
        try:
            self._permission_codec.encode_rule(rule, is_home=False)
        except UnsupportedAssetError as error:
            return Verdict(FieldStatus.PROSE_ONLY, error.reason)
        return Verdict(FieldStatus.ENFORCED, "it is one of the agent's permissions")

    def list_gaps(self, agent: Agent) -> Iterator[FieldGap]:
        if agent.permissions.permits_group("edit") and not agent.permissions.permits_tool("write"):
            reason = "one permission covers edit and write, so it gets neither; allow write too"
            yield FieldGap("tools.edit", FieldStatus.DROPPED, reason)


def _parse_tool_switches(switches: Any) -> list[OpenCodeEntry]:
    """Convert the older `tools` mapping of booleans to permission entries."""
    entries = []
    for name, is_enabled in get_mapping(switches).items():
        tool = "edit" if name in ("write", "patch") else name
        entries.append(OpenCodeEntry(tool, "*", "allow" if is_enabled else "deny"))
    return entries


def _is_exception(entry: OpenCodeEntry, denials: list[OpenCodeEntry], entries: list[OpenCodeEntry]) -> bool:
    """Return whether `entry` overrides one of `denials` that precedes it in `entries`."""
    if entry.decision == "deny":
        return False
    earlier_entries = entries[: entries.index(entry)]
    return any(denial.covers(entry) for denial in denials if denial in earlier_entries)


def _escape_substitutions(value: Any) -> Any:
    """Write each `{` as a JSON escape in strings that contain a substitution, so that OpenCode does not expand it."""
    if isinstance(value, dict):
        return {key: _escape_substitutions(item) for key, item in value.items()}
    if not isinstance(value, str) or not SUBSTITUTION.search(value):
        return value
    escaped = RawJsonString(value)
    escaped.encoded_text = json.dumps(value, ensure_ascii=False).replace("{", "\\u007b")
    return escaped


def _resolve_reference(repository: Repository, location: Location, raw_path: str) -> str:
    tree = repository.tree
    base_directory = repository.workspace.user_home if raw_path.startswith("~/") else get_parent(location.path)
    return tree.resolve_path(tree.join_relative(base_directory, raw_path.removeprefix("~/")))


def _expand_user_reference(repository: Repository, location: Location, reference: re.Match[str]) -> str:
    """Return the text of the referenced file, or the reference itself if the file is in the brain."""
    tree = repository.tree
    path = _resolve_reference(repository, location, reference["path"])
    # The lock has the brain's previous location, if it was moved.
    record = repository.lock.assets.get(location.id)
    is_recorded = record is not None and get_parent(path) in map(get_parent, record.includes)
    if is_recorded or is_within(path, repository.workspace.brain):
        return reference[0]
    if not repository.can_read(path) or tree.find_ignored([path]).keys() - {location.path}:
        message = f"the prompt of {location.name} is a private file, so the agent stays as it is"
        raise FileReadError(location.path, message)
    return tree.read_text(path)
