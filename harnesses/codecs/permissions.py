"""The brain's permission rules, and the base class of the codecs that translate them.

An entry is one rule in a harness's syntax. One rule of the brain may need several entries.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ...brain.models.asset_kind import AssetKind
from ...brain.models.permissions import DECISIONS, PermissionRule, get_tool_family
from ...core.errors import FileReadError
from ...core.filesystem.overlay_tree import OverlayTree
from ...core.filesystem.tree import get_basename
from ...core.formats.mappings import KeyPath, filter_mappings, to_string_list
from ...core.formats.parsing import read_settings_file
from ...core.hashing import compute_digest
from ..repository import Repository
from .base import Codec, UnsupportedAssetError

PERMISSIONS_FILE = "permissions.yaml"
PERMISSIONS_KEY = ("permissions",)
FILE_TOOLS = ("read", "edit", "write")
UNSUPPORTED_RULE = "it has no such rule"
_ENTRY_DIGEST_SIZE = 3
_RULE_KEYS = {"tool", "target", "decision", "harnesses", "reason"}

PermissionEntry = tuple[str, ...]  # each codec defines the elements


class BrainPermissionRule(NamedTuple):
    """A rule in the brain file `path`. It applies to every harness if `harnesses` is empty."""

    rule: PermissionRule
    path: str
    harnesses: tuple[str, ...]

    def applies_to(self, harness: str) -> bool:
        return not self.harnesses or harness in self.harnesses


class ImportableRule(NamedTuple):
    """A rule that `entry` states. `is_shared` is true if it may be exported to other harnesses."""

    entry: PermissionEntry
    rule: PermissionRule
    is_shared: bool


def parse_rule(row: dict[str, Any]) -> PermissionRule:
    """Convert one element of `rules` in permissions.yaml, without validating it."""
    return PermissionRule(str(row.get("decision")), str(row.get("tool") or ""), str(row.get("target") or ""))


def read_permission_rules(repository: Repository) -> list[BrainPermissionRule]:
    """Return the shared rules, then the private ones. Raises `FileReadError` if a file is invalid."""
    brain_rules = []
    for path in filter(repository.can_read, repository.get_asset_paths(PERMISSIONS_FILE)):
        settings = read_settings_file(repository.tree, path)
        rows = settings.get("rules") or []
        if settings.keys() - {"rules"} or filter_mappings(rows) != rows:
            raise FileReadError(path, "should hold one list, `rules`, of entries with a tool and a decision")
        for number, row in enumerate(rows, 1):
            rule = parse_rule(row)
            if rule.decision not in DECISIONS or not rule.tool:
                raise FileReadError(path, f"rule {number} needs a tool, and a decision of allow, ask or deny")
            if unknown_keys := row.keys() - _RULE_KEYS:
                raise FileReadError(path, f"rule {number} has the unknown key {min(map(str, unknown_keys))}")
            brain_rules.append(BrainPermissionRule(rule, path, tuple(to_string_list(row.get("harnesses")))))
    return brain_rules


def read_harness_rules(repository: Repository, harness: str) -> list[PermissionRule]:
    """Return the brain's rules that apply to `harness`."""
    return [brain_rule.rule for brain_rule in read_permission_rules(repository) if brain_rule.applies_to(harness)]


def compute_entry_digest(entry: PermissionEntry) -> str:
    return compute_digest("\0".join(entry), _ENTRY_DIGEST_SIZE)


def compute_rule_digest(rule: PermissionRule) -> str:
    return compute_entry_digest(rule)


def expand_directory_glob(path: str) -> list[str]:
    """Return `path`, and also a glob for its contents if it may be a directory."""
    name = get_basename(path)
    is_file_or_glob = "*" in name or "." in name[1:] or name == ".env"
    return [path] if is_file_or_glob else [path, f"{path}/**"]


class PermissionCodec(Codec):
    kind = AssetKind.PERMISSIONS
    caveat = ""  # the limits of its enforcement, for `report`

    def list_paths(self, repository: Repository) -> list[str]:
        """Return the existing files that can hold entries."""
        return [path for path in self.resolve_files(repository) if repository.tree.exists(path)]

    def is_generated_file(self, path: str) -> bool:
        """Return whether samebrain created the whole file `path`, as opposed to some entries in it."""
        return False

    def is_local_file(self, path: str) -> bool:
        """Return whether `path` is meant for one machine, even if git does not ignore it."""
        return ".local." in path

    def is_approval_log(self, path: str) -> bool:
        """Return whether the allow rules in `path` are one user's saved approvals, and not policy."""
        return self.is_local_file(path)

    def read_entries(self, repository: Repository, path: str) -> list[PermissionEntry]:
        raise NotImplementedError

    def write_entries(self, overlay: OverlayTree, path: str, entries: Sequence[PermissionEntry]) -> None:
        raise NotImplementedError

    def decode_entry(self, entry: PermissionEntry, is_home: bool) -> list[PermissionRule]:
        """Return the rules that `entry` states, or an empty list if it cannot be translated."""
        raise NotImplementedError

    def encode_rule(self, rule: PermissionRule, is_home: bool) -> list[PermissionEntry]:
        """Return the entries for `rule`. Raises `UnsupportedAssetError` if the harness cannot represent it."""
        raise NotImplementedError

    def supports_rule(self, rule: PermissionRule) -> bool:
        """Return whether the harness can represent `rule` in a project."""
        return bool(self.encode_supported_rules([rule], is_home=False))

    def encode_supported_rules(self, rules: Sequence[PermissionRule], is_home: bool) -> list[PermissionEntry]:
        """Return the entries for those of `rules` that the harness can represent."""
        entries = []
        for rule in rules:
            with suppress(UnsupportedAssetError):
                entries += self.encode_rule(rule, is_home)
        return entries

    def list_importable_rules(
        self, entries: Sequence[PermissionEntry], path: str, is_home: bool
    ) -> Iterator[ImportableRule]:
        """Yield the rules that `entries` state. Allow rules and rules for a harness's own tools are not shared."""
        for entry in entries:
            for rule in self.decode_entry(entry, is_home):
                is_harness_tool = ":" in get_tool_family(rule.tool)
                yield ImportableRule(entry, rule, is_shared=rule.decision != "allow" and not is_harness_tool)

    def filter_entries_for_rules(
        self, entries: Sequence[PermissionEntry], rules: Sequence[PermissionRule], is_home: bool
    ) -> list[PermissionEntry]:
        """Return the `entries` that represent one of `rules`."""
        encoded_entries = set(self.encode_supported_rules(rules, is_home))
        rule_set = set(rules)
        return [
            entry
            for entry in entries
            if entry in encoded_entries or not rule_set.isdisjoint(self.decode_entry(entry, is_home))
        ]

    def find_missing_entries(
        self, rule: PermissionRule, entries: Sequence[PermissionEntry], is_home: bool
    ) -> list[PermissionEntry]:
        """Return the entries that must be added to `entries` to enforce `rule`."""
        candidates = [entry for entry in self.encode_rule(rule, is_home) if entry not in entries]
        if not candidates:
            return []
        existing_keys = {self.get_equivalence_key(entry, is_home) for entry in entries}
        return [entry for entry in candidates if self.get_equivalence_key(entry, is_home) not in existing_keys]

    def get_equivalence_key(self, entry: PermissionEntry, is_home: bool) -> Hashable:
        """Return a value that is equal for entries that have the same effect."""
        return tuple(self.decode_entry(entry, is_home)) or entry

    def insert_entries(
        self, entries: Sequence[PermissionEntry], new_entries: Sequence[PermissionEntry]
    ) -> list[PermissionEntry]:
        """Return `entries` with `new_entries` at positions where they take effect."""
        return [*entries, *new_entries]

    def list_required_settings(self, repository: Repository, path: str) -> list[tuple[str, KeyPath]]:
        """Return the settings file and the key of each list item that makes the harness read `path`."""
        return []


class PolicyDirectoryCodec(PermissionCodec):
    """For a harness that reads every file with `suffix` in `directories`. samebrain adds its own files there."""

    def list_paths(self, repository: Repository) -> list[str]:
        paths = []
        for directory in repository.resolve_search_paths(self.harness, self.directories):
            names = repository.tree.list_directory(directory)
            paths += [f"{directory}/{name}" for name in names if name.endswith(self.suffix)]
        return [path for path in paths if repository.can_read(path)] + super().list_paths(repository)

    def choose_settings_file(self, repository: Repository, is_private: bool = False) -> str | None:
        directories = repository.resolve_search_paths(self.harness, self.directories)
        return f"{directories[0]}/{self._get_file_name(is_private)}" if directories else None

    def is_generated_file(self, path: str) -> bool:
        return get_basename(path) in (self._get_file_name(is_private=False), self._get_file_name(is_private=True))

    def _get_file_name(self, is_private: bool) -> str:
        return f"samebrain.local{self.suffix}" if is_private else f"samebrain{self.suffix}"
