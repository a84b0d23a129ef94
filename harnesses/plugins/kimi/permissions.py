"""Kimi Code's permission rules."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

from ....brain.models.permissions import PermissionRule
from ....core.filesystem.overlay_tree import OverlayTree
from ....core.formats.mappings import filter_mappings, get_nested, set_nested
from ....core.formats.parsing import read_settings_file
from ...codecs.base import UnsupportedAssetError
from ...codecs.call_permissions import CallPermissionCodec, is_prefix_pattern
from ...codecs.permissions import FILE_TOOLS, UNSUPPORTED_RULE, PermissionEntry
from ...repository import Repository

# Kimi's `*` does not match a slash.
_ANY_TEXT_GLOB = "{*,*/**}"
_ANY_TEXT_GLOB_PATTERN = re.compile(r"\{\*,\*/\*\*[^}]*\}")
_GLOB_METACHARACTER = re.compile(r"[\\(){}\[\]?!+@|]")


class KimiPermissionCodec(CallPermissionCodec):
    """`table` is one list of tables, each with `decision` and `pattern`."""

    def read_entries(self, repository: Repository, path: str) -> list[PermissionEntry]:
        rows = filter_mappings(get_nested(read_settings_file(repository.tree, path), *self.table))
        return [_parse_entry(row) for row in rows]

    def write_entries(self, overlay: OverlayTree, path: str, entries: Sequence[PermissionEntry]) -> None:
        settings = read_settings_file(overlay, path)
        old_rows = filter_mappings(get_nested(settings, *self.table))
        rows_by_entry = {_parse_entry(row): row for row in old_rows}
        rows = [
            rows_by_entry.get((decision, pattern)) or {"decision": decision, "pattern": pattern}
            for decision, pattern in entries
        ]
        self.save_settings(overlay, overlay.resolve_path(path), set_nested(settings, self.table, rows or None))

    def get_equivalence_key(self, entry: PermissionEntry, is_home: bool) -> Hashable:
        """`*` and `_ANY_TEXT_GLOB` decode to the same rule, but match different commands."""
        return entry

    def decode_entry(self, entry: PermissionEntry, is_home: bool) -> list[PermissionRule]:
        decision, pattern = entry
        return super().decode_entry((decision, _ANY_TEXT_GLOB_PATTERN.sub("*", pattern)), is_home)

    def encode_command(self, command: str) -> list[str]:
        escaped_command = _GLOB_METACHARACTER.sub(r"\\\g<0>", command)
        globs = [escaped_command.replace("*", _ANY_TEXT_GLOB)]
        if is_prefix_pattern(command):
            globs.append(escaped_command.removesuffix(" *"))
        return globs

    def encode_rule(self, rule: PermissionRule, is_home: bool) -> list[PermissionEntry]:
        if rule.target and rule.tool not in ("shell", *FILE_TOOLS):
            raise UnsupportedAssetError(UNSUPPORTED_RULE)
        entries = super().encode_rule(rule, is_home)
        # An Edit rule does not cover Write.
        write_entries = [
            (decision, "Write" + pattern.removeprefix("Edit"))
            for decision, pattern in entries
            if pattern.startswith("Edit")
        ]
        return entries + write_entries


def _parse_entry(row: dict[str, Any]) -> PermissionEntry:
    return str(row.get("decision")), str(row.get("pattern"))
