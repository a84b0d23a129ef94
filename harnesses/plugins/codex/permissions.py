"""Codex's command rules, which are `prefix_rule` calls in Starlark files."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from ....brain.models.permissions import PermissionRule
from ....core.errors import FileReadError
from ....core.filesystem.overlay_tree import OverlayTree
from ....core.filesystem.tree import get_basename
from ....core.formats.mappings import to_string_list
from ....core.text import remove_bom
from ...codecs.base import UnsupportedAssetError
from ...codecs.permissions import PermissionEntry, PolicyDirectoryCodec
from ...repository import Repository

_NATIVE_DECISIONS = {"allow": "allow", "ask": "prompt", "deny": "forbidden"}
_BRAIN_DECISIONS = {native: decision for decision, native in _NATIVE_DECISIONS.items()}
# Each argument of a pattern can list alternatives, so the number of commands grows exponentially.
_MAX_COMMANDS_PER_ENTRY = 200


class _RuleCall(NamedTuple):
    entry: PermissionEntry
    line_numbers: range


class CodexPermissionCodec(PolicyDirectoryCodec):
    """An entry is the native decision and the pattern as JSON."""

    def is_approval_log(self, path: str) -> bool:
        return get_basename(path) == "default.rules" or super().is_approval_log(path)

    def read_entries(self, repository: Repository, path: str) -> list[PermissionEntry]:
        if not repository.tree.exists(path):
            return []
        return [call.entry for call in _parse_rule_calls(repository.tree.read_text(path), path)]

    def write_entries(self, overlay: OverlayTree, path: str, entries: Sequence[PermissionEntry]) -> None:
        old_text = overlay.read_text_or_empty(path)
        calls = list(_parse_rule_calls(old_text, path))
        removed_lines = {number for call in calls if call.entry not in entries for number in call.line_numbers}
        lines = re.findall(r".*\n|.+", old_text)
        text = "".join(line for number, line in enumerate(lines, 1) if number not in removed_lines)
        if text and not text.endswith("\n"):
            text += "\n"
        old_entries = {call.entry for call in calls}
        text += "".join(_format_rule_call(entry) for entry in entries if entry not in old_entries)
        overlay.write_file(overlay.resolve_path(path), text)

    def decode_entry(self, entry: PermissionEntry, is_home: bool) -> list[PermissionRule]:
        import shlex

        native_decision, pattern = entry
        decision = _BRAIN_DECISIONS.get(native_decision)
        if decision is None:
            return []
        commands = product(*(to_string_list(alternatives) for alternatives in json.loads(pattern)))
        return [
            PermissionRule(decision, "shell", f"{shlex.join(argv)} *")
            for argv in islice(commands, _MAX_COMMANDS_PER_ENTRY)
        ]

    def encode_rule(self, rule: PermissionRule, is_home: bool) -> list[PermissionEntry]:
        import shlex

        if rule.tool != "shell":
            raise UnsupportedAssetError(
                "its only setting for this also replaces each user's own sandbox, which could widen it"
            )
        prefix = rule.target.removesuffix("*").rstrip()
        would_allow_more = rule.decision == "allow" and not rule.target.endswith(" *")
        if not prefix or "*" in prefix or would_allow_more:
            raise UnsupportedAssetError("its rules match only a command's first words")
        try:
            argv = shlex.split(prefix)
        except ValueError:
            raise UnsupportedAssetError("the command has an unclosed quote") from None
        return [(_NATIVE_DECISIONS[rule.decision], json.dumps(argv))]

    def find_missing_entries(
        self, rule: PermissionRule, entries: Sequence[PermissionEntry], is_home: bool
    ) -> list[PermissionEntry]:
        """An entry with alternatives states several rules, so the comparison is by rule."""
        stated_rules = {stated_rule for entry in entries for stated_rule in self.decode_entry(entry, is_home)}
        return [
            entry
            for entry in self.encode_rule(rule, is_home)
            if not stated_rules.issuperset(self.decode_entry(entry, is_home))
        ]


def _parse_rule_calls(text: str, path: str) -> Iterator[_RuleCall]:
    """Yield the top-level calls whose arguments are literals. The file is parsed but never executed."""
    import ast

    try:
        statements = ast.parse(remove_bom(text)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise FileReadError(path, "is not a valid rules file; correct it") from None
    for statement in statements:
        if not isinstance(statement, ast.Expr) or not isinstance(statement.value, ast.Call):
            continue
        call = statement.value
        if not isinstance(call.func, ast.Name) or call.func.id != "prefix_rule":
            continue
        try:
            arguments = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
        except ValueError:
            continue
        if isinstance(arguments.get("pattern"), list):
            entry = (str(arguments.get("decision", "allow")), json.dumps(arguments["pattern"], default=str))
            last_line = statement.end_lineno or statement.lineno
            yield _RuleCall(entry, range(statement.lineno, last_line + 1))


def _format_rule_call(entry: PermissionEntry) -> str:
    native_decision, pattern = entry
    unescaped_pattern = json.dumps(json.loads(pattern), ensure_ascii=False)
    return f'prefix_rule(pattern={unescaped_pattern}, decision="{native_decision}")\n'
