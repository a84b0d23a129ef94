"""The codec for lists of `Tool(argument)` patterns under allow, ask and deny, as in Claude Code."""

import re
from collections.abc import Hashable, Sequence

from ...brain.models.permissions import DECISIONS, PermissionRule, get_tool_family
from ...core.filesystem.overlay_tree import OverlayTree
from ...core.formats.mappings import get_mapping, get_nested, set_nested, to_string_list
from ...core.formats.parsing import read_settings_file
from ..repository import Repository
from .base import UnsupportedAssetError
from .permissions import FILE_TOOLS, UNSUPPORTED_RULE, PermissionCodec, PermissionEntry, expand_directory_glob
from .tool_names import ToolNames

_CALL = re.compile(r"(?s)(?P<name>[^()\s]+)(?:\((?P<argument>.*)\))?")


class CallPermissionCodec(PermissionCodec):
    """An entry is a decision and a pattern."""

    tools: ToolNames
    table = ("permissions",)

    def read_entries(self, repository: Repository, path: str) -> list[PermissionEntry]:
        table = get_mapping(read_settings_file(repository.tree, path), *self.table)
        return [(decision, pattern) for decision in DECISIONS for pattern in to_string_list(table.get(decision))]

    def write_entries(self, overlay: OverlayTree, path: str, entries: Sequence[PermissionEntry]) -> None:
        settings = read_settings_file(overlay, path)
        for decision in DECISIONS:
            patterns = [pattern for entry_decision, pattern in entries if entry_decision == decision]
            if patterns != to_string_list(get_nested(settings, *self.table, decision)):
                settings = set_nested(settings, (*self.table, decision), patterns)
        self.save_settings(overlay, overlay.resolve_path(path), settings)

    def get_equivalence_key(self, entry: PermissionEntry, is_home: bool) -> Hashable:
        """`Edit(path)` and `Write(path)` decode to the same rule, but neither replaces the other."""
        _, pattern = entry
        return pattern.partition("(")[0], super().get_equivalence_key(entry, is_home)

    def decode_path(self, path: str, is_home: bool) -> str:
        """Return the brain's glob for the native `path`."""
        glob = path.removeprefix("./")
        return glob + "**" if path.endswith("/") else glob

    def encode_path(self, glob: str, is_home: bool) -> list[str]:
        """Return the native arguments that together match the brain's `glob`."""
        return expand_directory_glob(glob)

    def encode_command(self, command: str) -> list[str]:
        """Return the native arguments that together match the brain's `command` pattern."""
        return [command]

    def decode_entry(self, entry: PermissionEntry, is_home: bool) -> list[PermissionRule]:
        decision, pattern = entry
        call = _CALL.fullmatch(pattern.strip())
        if call is None:
            return []
        tool = self.tools.decode_name(call["name"])
        target = call["argument"]
        if not target or target in ("*", "**"):
            return [PermissionRule(decision, tool)]
        if get_tool_family(tool) in FILE_TOOLS:
            tool = _get_path_tool(get_tool_family(tool))
            target = self.decode_path(target, is_home)
        elif tool == "shell":
            target = re.sub(r":\*$", " *", target)
        elif tool == "fetch":
            target = target.removeprefix("domain:")
        return [PermissionRule(decision, tool, target)]

    def encode_rule(self, rule: PermissionRule, is_home: bool) -> list[PermissionEntry]:
        names = self.tools.encode_name(rule.tool)[:1]
        if not names or rule.target.startswith("action:"):
            raise UnsupportedAssetError(UNSUPPORTED_RULE)
        if not rule.target:
            return [(rule.decision, name) for name in names]
        if rule.tool in FILE_TOOLS:
            names = self.tools.encode_name(_get_path_tool(rule.tool))[:1]
            arguments = self.encode_path(rule.target, is_home)
        elif rule.tool == "shell":
            arguments = self.encode_command(rule.target)
        elif rule.tool == "fetch":
            arguments = [f"domain:{rule.target}"]
        else:
            arguments = [rule.target]
        return [(rule.decision, f"{name}({argument})") for name in names for argument in arguments]


def is_prefix_pattern(command: str) -> bool:
    """Return whether the only wildcard in `command` is a final ` *`."""
    return command.endswith(" *") and "*" not in command.removesuffix(" *")


def _get_path_tool(file_tool: str) -> str:
    """A path rule for `edit` also covers `write`."""
    return "read" if file_tool == "read" else "edit"
