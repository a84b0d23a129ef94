"""Gemini CLI's policy files, and the excluded tools in its settings."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ....brain.models.permissions import PermissionRule, get_tool_family
from ....core.filesystem.overlay_tree import OverlayTree
from ....core.formats.mappings import KeyPath, filter_mappings, get_nested, set_nested, to_string_list
from ....core.formats.parsing import read_settings_file
from ...codecs.base import UnsupportedAssetError
from ...codecs.call_permissions import is_prefix_pattern
from ...codecs.permissions import FILE_TOOLS, UNSUPPORTED_RULE, ImportableRule, PermissionEntry, PolicyDirectoryCodec
from ...codecs.tool_names import ToolNames, split_mcp_tool
from ...repository import Repository

_USER_POLICY_DIRECTORY = "~/.gemini/policies"
_EXCLUSION = "exclude"
_NATIVE_DECISIONS = {"allow": "allow", "ask": "ask_user", "deny": "deny"}
_BRAIN_DECISIONS = {native: decision for decision, native in _NATIVE_DECISIONS.items()}
_PRIORITIES = {"allow": 100, "ask": 800, "deny": 900}
_DECODABLE_KEYS = {"toolName", "commandPrefix", "mcpName", "decision", "priority", "denyMessage"}
_GENERATED_KEY_ORDER = ("toolName", "mcpName", "commandPrefix", "commandRegex", "argsPattern", "decision", "priority")
_ANY_JSON_STRING_TEXT = '[^"]*'


class GeminiPermissionCodec(PolicyDirectoryCodec):
    """An entry is either one `[[rule]]` table as JSON, or "exclude" and a pattern from the settings."""

    tools: ToolNames

    def list_required_settings(self, repository: Repository, path: str) -> list[tuple[str, KeyPath]]:
        if repository.workspace.is_home or not path.endswith(self.suffix):
            return []
        # Setting `policyPaths` disables the user's own policies, unless it lists them too.
        return [
            (settings_path, ("policyPaths", item))
            for settings_path in self.resolve_files(repository)
            for item in (_USER_POLICY_DIRECTORY, path)
        ]

    def read_entries(self, repository: Repository, path: str) -> list[PermissionEntry]:
        settings = read_settings_file(repository.tree, path)
        rows = filter_mappings(settings.get("rule"))
        if self.is_generated_file(path):
            rows = [_restore_key_order(row) for row in rows]
        entries: list[PermissionEntry] = [(json.dumps(row, default=str),) for row in rows]
        for patterns in (get_nested(settings, "tools", "exclude"), settings.get("excludeTools")):
            entries += [(_EXCLUSION, pattern) for pattern in to_string_list(patterns)]
        return entries

    def write_entries(self, overlay: OverlayTree, path: str, entries: Sequence[PermissionEntry]) -> None:
        settings = read_settings_file(overlay, path)
        if path.endswith(self.suffix):
            settings = set_nested(settings, ("rule",), [parse_rule_entry(entry) for entry in entries] or None)
        else:
            key_path = ("excludeTools",) if "excludeTools" in settings else ("tools", "exclude")
            settings = set_nested(settings, key_path, [pattern for _, pattern in entries])
        self.save_settings(overlay, overlay.resolve_path(path), settings)

    def decode_entry(self, entry: PermissionEntry, is_home: bool) -> list[PermissionRule]:
        pattern = _get_excluded_pattern(entry)
        if pattern is None:
            return self._decode_row(parse_rule_entry(entry))
        name, _, command = pattern.removesuffix(")").partition("(")
        return [PermissionRule("deny", self.tools.decode_name(name), f"{command} *" if command else "")]

    def encode_rule(self, rule: PermissionRule, is_home: bool) -> list[PermissionEntry]:
        row = self._encode_matcher(rule)
        row["decision"] = _NATIVE_DECISIONS[rule.decision]
        row["priority"] = _PRIORITIES[rule.decision]
        return [(json.dumps(row),)]

    def list_importable_rules(
        self, entries: Sequence[PermissionEntry], path: str, is_home: bool
    ) -> Iterator[ImportableRule]:
        """A project's policies are inactive by default, so importing an allow rule would activate it."""
        for importable in super().list_importable_rules(entries, path, is_home):
            if is_home or importable.rule.decision != "allow":
                yield importable

    def find_missing_entries(
        self, rule: PermissionRule, entries: Sequence[PermissionEntry], is_home: bool
    ) -> list[PermissionEntry]:
        # An exclusion with an argument has no effect.
        effective_entries = [entry for entry in entries if "(" not in (_get_excluded_pattern(entry) or "")]
        if any(rule in self.decode_entry(entry, is_home) for entry in effective_entries):
            return []
        return super().find_missing_entries(rule, effective_entries, is_home)

    def _decode_row(self, row: dict[str, Any]) -> list[PermissionRule]:
        decision = _BRAIN_DECISIONS.get(str(row.get("decision")))
        if decision is None or row.keys() - _DECODABLE_KEYS:
            return []
        if prefixes := to_string_list(row.get("commandPrefix")):
            return [PermissionRule(decision, "shell", f"{prefix.strip()} *") for prefix in prefixes]
        names = to_string_list(row.get("toolName")) or ["*"]
        if "mcpName" in row:
            return [PermissionRule(decision, f"mcp/{row['mcpName']}/{name}") for name in names]
        return [PermissionRule(decision, self.tools.decode_name(name)) for name in names]

    def _encode_matcher(self, rule: PermissionRule) -> dict[str, Any]:
        """Return the keys of a `[[rule]]` table that select tool calls."""
        if get_tool_family(rule.tool) == "mcp" and not rule.target:
            server, name = split_mcp_tool(rule.tool)
            return {"toolName": name, "mcpName": server}
        names = self.tools.encode_name(rule.tool)
        if rule.tool == "edit":
            names += self.tools.encode_name("write")
        has_unsupported_target = bool(rule.target) and rule.tool not in ("shell", "fetch", *FILE_TOOLS)
        if not names or has_unsupported_target:
            raise UnsupportedAssetError(UNSUPPORTED_RULE)
        if not rule.target:
            return {"toolName": names}
        if rule.tool == "shell":
            return {"toolName": names[0]} | _encode_command(rule.target)
        if rule.decision == "allow":
            raise UnsupportedAssetError("it could only allow more than this rule does")
        return {"toolName": names, "argsPattern": _encode_arguments_pattern(rule)}


def parse_rule_entry(entry: PermissionEntry) -> dict[str, Any]:
    """Return the `[[rule]]` table of `entry`."""
    (row_json,) = entry
    return json.loads(row_json)


def _get_excluded_pattern(entry: PermissionEntry) -> str | None:
    tag, *patterns = entry
    return patterns[0] if tag == _EXCLUSION else None


def _restore_key_order(row: dict[str, Any]) -> dict[str, Any]:
    """Undo the sorting of keys by a formatter, because entries are compared as JSON text."""
    if row.keys() - set(_GENERATED_KEY_ORDER):
        return row
    return {key: row[key] for key in _GENERATED_KEY_ORDER if key in row}


def _encode_command(command: str) -> dict[str, str]:
    if is_prefix_pattern(command):
        return {"commandPrefix": command.removesuffix(" *")}
    return {"commandRegex": _convert_glob_to_regex(command, ".*") + '"'}


def _encode_arguments_pattern(rule: PermissionRule) -> str:
    """Return a regular expression that matches the JSON arguments of a call with `rule.target`."""
    if rule.tool == "fetch":
        return _convert_glob_to_regex(rule.target, _ANY_JSON_STRING_TEXT)
    path_regex = _convert_glob_to_regex(rule.target.removeprefix("**/").lstrip("~/"), _ANY_JSON_STRING_TEXT)
    return f'"file_path":"(?:|[^"]*/){path_regex}["/]'


def _convert_glob_to_regex(glob: str, wildcard_regex: str) -> str:
    """Return a regular expression that matches `glob` inside a JSON string."""
    literals = [json.dumps(literal, ensure_ascii=False)[1:-1] for literal in re.split(r"\*+", glob)]
    return wildcard_regex.join(re.escape(literal).replace("\\ ", " ") for literal in literals)
