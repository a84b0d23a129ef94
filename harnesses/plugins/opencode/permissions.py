"""OpenCode's permission rules. The last matching entry wins, so the order matters and denials come last."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from ....brain.models.permissions import DECISIONS, PermissionRule, get_tool_family
from ....core.errors import FileReadError
from ....core.filesystem.overlay_tree import OverlayTree
from ....core.formats.mappings import get_mapping, set_nested
from ....core.formats.parsing import read_settings_file
from ...codecs.base import UnsupportedAssetError
from ...codecs.permissions import (
    UNSUPPORTED_RULE,
    ImportableRule,
    PermissionCodec,
    PermissionEntry,
    expand_directory_glob,
)
from ...codecs.tool_names import ToolNames
from ...repository import Repository

PERMISSION_KEY = "permission"
# OpenCode replaces `{file:PATH}` and `{env:NAME}` in the text of its settings, before it parses them.
SUBSTITUTION = re.compile(r"\{(?:file|env):")
# Any other name with an underscore is SERVER_TOOL.
_BUILT_IN_NAMES_WITH_UNDERSCORE = ("external_directory", "doom_loop")


class OpenCodeEntry(NamedTuple):
    tool: str
    pattern: str
    decision: str

    @property
    def strictness(self) -> int:
        return DECISIONS.index(self.decision)

    def has_same_key(self, other: "OpenCodeEntry") -> bool:
        return self.tool == other.tool and self.pattern == other.pattern

    def covers(self, other: "OpenCodeEntry") -> bool:
        """Return whether this entry matches every call that `other` matches."""
        covers_pattern = self.pattern == other.pattern or fnmatchcase(other.pattern, self.pattern)
        return covers_pattern and fnmatchcase(other.tool, self.tool)


def parse_entries(permission: Any) -> list[OpenCodeEntry]:
    """Flatten the value of `permission`, in which a decision alone stands for the key `*`."""
    values_by_tool = {"*": permission} if isinstance(permission, str) else get_mapping(permission)
    entries = []
    for tool, value in values_by_tool.items():
        decisions = value if isinstance(value, dict) else {"*": value}
        entries += [OpenCodeEntry(str(tool), str(pattern), str(decision)) for pattern, decision in decisions.items()]
    return entries


def validate_entries(entries: Iterable[OpenCodeEntry], path: str) -> None:
    """Raise `FileReadError` for an unknown decision. Skipping a misspelled denial would allow the tool elsewhere."""
    for entry in entries:
        if entry.decision not in DECISIONS:
            message = f"the permission for {entry.tool} is {entry.decision!r}, but should be allow, ask or deny"
            raise FileReadError(path, message)


def format_entries(entries: Iterable[PermissionEntry]) -> dict[str, Any]:
    """Return the value of `permission` for `entries`."""
    decisions_by_tool: dict[str, dict[str, str]] = {}
    for tool, pattern, decision in entries:
        decisions = decisions_by_tool.setdefault(tool, {})
        decisions.pop(pattern, None)  # a repeated pattern takes the later position
        decisions[pattern] = decision
    return {
        tool: decisions["*"] if list(decisions) == ["*"] else decisions for tool, decisions in decisions_by_tool.items()
    }


class OpenCodePermissionCodec(PermissionCodec):
    tools: ToolNames

    def read_entries(self, repository: Repository, path: str) -> list[PermissionEntry]:
        entries = parse_entries(read_settings_file(repository.tree, path).get(PERMISSION_KEY))
        validate_entries(entries, path)
        return list(entries)

    def write_entries(self, overlay: OverlayTree, path: str, entries: Sequence[PermissionEntry]) -> None:
        settings = read_settings_file(overlay, path) or self.initial_settings
        settings = set_nested(settings, (PERMISSION_KEY,), format_entries(entries) or None)
        self.save_settings(overlay, overlay.resolve_path(path), settings)

    def decode_entry(self, entry: PermissionEntry, is_home: bool) -> list[PermissionRule]:
        name, pattern, decision = entry
        tool = self._decode_tool_name(name)
        if pattern != "*":
            target = _decode_path(pattern) if tool in ("read", "edit") else pattern
            return [PermissionRule(decision, tool, target)]
        if name == "edit":
            return [PermissionRule(decision, "edit"), PermissionRule(decision, "write")]
        return [PermissionRule(decision, tool)]

    def encode_rule(self, rule: PermissionRule, is_home: bool) -> list[PermissionEntry]:
        tool = "edit" if rule.tool == "write" else rule.tool
        if get_tool_family(tool) == "mcp":
            names = [tool.partition("/")[2].replace("/", "_")]
        else:
            names = self.tools.encode_name(tool)
        if not names:
            raise UnsupportedAssetError(UNSUPPORTED_RULE)
        return [OpenCodeEntry(names[0], pattern, rule.decision) for pattern in _encode_target(tool, rule.target)]

    def list_importable_rules(
        self, entries: Sequence[PermissionEntry], path: str, is_home: bool
    ) -> Iterator[ImportableRule]:
        typed_entries = _convert_entries(entries)
        for importable in super().list_importable_rules(entries, path, is_home):
            entry = OpenCodeEntry._make(importable.entry)
            if _is_overridden(entry, typed_entries):
                continue
            # In other harnesses a denial takes precedence over its exceptions, and would deny the whole tool.
            if entry.pattern == "*" and _has_exception(entry, typed_entries):
                yield importable._replace(is_shared=False)
            else:
                yield importable

    def find_missing_entries(
        self, rule: PermissionRule, entries: Sequence[PermissionEntry], is_home: bool
    ) -> list[PermissionEntry]:
        typed_entries = _convert_entries(entries)
        effective_entries = [entry for entry in typed_entries if not _is_overridden(entry, typed_entries)]
        if any(rule in self.decode_entry(entry, is_home) for entry in effective_entries):
            return []
        return [
            entry
            for entry in _convert_entries(self.encode_rule(rule, is_home))
            if not any(
                entry.has_same_key(other) and other.strictness >= entry.strictness for other in effective_entries
            )
        ]

    def insert_entries(
        self, entries: Sequence[PermissionEntry], new_entries: Sequence[PermissionEntry]
    ) -> list[PermissionEntry]:
        additions = sorted(_convert_entries(new_entries), key=lambda entry: (entry.strictness, entry.pattern != "*"))
        merged = [entry for entry in _convert_entries(entries) if not any(map(entry.has_same_key, additions))]
        for entry in additions:
            merged.insert(_find_insertion_index(merged, entry), entry)
        # An entry for all tools would override the entries before it.
        merged.sort(key=lambda entry: entry.tool != "*")
        return list(merged)

    def _decode_tool_name(self, name: str) -> str:
        server, separator, server_tool = name.partition("_")
        if separator and name not in _BUILT_IN_NAMES_WITH_UNDERSCORE:
            return f"mcp/{server}/{server_tool}"
        return self.tools.decode_name(name)


def _convert_entries(entries: Iterable[PermissionEntry]) -> list[OpenCodeEntry]:
    return [OpenCodeEntry._make(entry) for entry in entries]


def _list_later_looser_entries(entry: OpenCodeEntry, entries: list[OpenCodeEntry]) -> list[OpenCodeEntry]:
    return [other for other in entries[entries.index(entry) + 1 :] if other.strictness < entry.strictness]


def _is_overridden(entry: OpenCodeEntry, entries: list[OpenCodeEntry]) -> bool:
    return any(other.covers(entry) for other in _list_later_looser_entries(entry, entries))


def _has_exception(entry: OpenCodeEntry, entries: list[OpenCodeEntry]) -> bool:
    return any(entry.covers(other) for other in _list_later_looser_entries(entry, entries))


def _find_insertion_index(entries: list[OpenCodeEntry], new_entry: OpenCodeEntry) -> int:
    """Return an index after every looser entry that would override `new_entry`, and then before any stricter one."""
    insertion_index = len(entries)
    for index, entry in reversed(list(enumerate(entries))):
        if entry.strictness < new_entry.strictness and entry.covers(new_entry):
            break
        if entry.tool == new_entry.tool and entry.strictness > new_entry.strictness:
            insertion_index = index
    return insertion_index


def _decode_path(pattern: str) -> str:
    """Return the brain's glob for `pattern`, in which `*` also matches slashes."""
    glob = re.sub(r"/\*+$", "/**", pattern)
    if not glob.startswith("*"):
        return glob
    remainder = glob.lstrip("*")
    return "**" + remainder if remainder.startswith("/") else "**/*" + remainder


def _encode_target(tool: str, target: str) -> list[str]:
    """Return the patterns that together match `target`."""
    if not target:
        return ["*"]
    is_path = tool in ("read", "edit")
    supports_target = is_path or tool in ("shell", "delegate", "skill") or ":" in tool
    if not supports_target:
        raise UnsupportedAssetError(UNSUPPORTED_RULE)
    if SUBSTITUTION.search(target) or (is_path and target.startswith(("/", "~"))):
        raise UnsupportedAssetError("its patterns cannot represent this target")
    if not is_path:
        return [target]
    patterns = []
    for glob in expand_directory_glob(target):
        pattern = re.sub(r"\*+", "*", glob)
        patterns.append(pattern)
        if target.startswith("**/"):
            patterns.append(pattern.removeprefix("*/"))  # the same name in the root directory
    return patterns
