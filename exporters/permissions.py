"""Derives each harness's permission entries from the brain's rules. Other entries in its files are preserved."""

from collections import defaultdict

from ..brain.models.asset_kind import AssetKind
from ..brain.models.permissions import Decision, PermissionRule
from ..brain.recorded_state import PERMISSION_ENTRY
from ..core.errors import FileReadError
from ..core.filesystem.tree import is_within
from ..harnesses.codecs.base import Location, NativeDocument, UnsupportedAssetError
from ..harnesses.codecs.generated import ListItemCodec
from ..harnesses.codecs.permissions import (
    PERMISSIONS_KEY,
    BrainPermissionRule,
    PermissionCodec,
    PermissionEntry,
    compute_entry_digest,
    read_permission_rules,
)
from ..harnesses.codecs.registry import get_codecs
from ..harnesses.registry import HARNESSES
from .desired_adapter import DesiredAdapter, DesiredState, PermissionUpdate


def add_permission_adapters(state: DesiredState) -> None:
    repository = state.repository
    brain_rules = read_permission_rules(repository)
    if not brain_rules:
        return
    recorded_harnesses = {record.harness for record in state.find_records(AssetKind.PERMISSIONS, "")}
    for harness in HARNESSES:
        is_enabled = harness in repository.config.harnesses
        codec = get_codecs(harness).permissions if is_enabled or harness in recorded_harnesses else None
        if codec is None:
            continue
        try:
            exporter = _PermissionExporter(state, codec, [rule for rule in brain_rules if rule.applies_to(harness)])
            if is_enabled:
                exporter.export_rules()
            else:
                exporter.keep_imported_entries()
        except FileReadError as error:
            state.skip_export(codec, "every rule", UnsupportedAssetError(str(error)))


class _PermissionExporter:
    """Distributes the rules for one harness over its settings files."""

    def __init__(self, state: DesiredState, codec: PermissionCodec, brain_rules: list[BrainPermissionRule]) -> None:
        self.state = state
        self.repository = state.repository
        self.codec = codec
        self.brain_rules = brain_rules
        self.rules = [brain_rule.rule for brain_rule in brain_rules]
        self.is_home = self.repository.workspace.is_home
        self.entries_by_path = {path: self._read_remaining_entries(path) for path in codec.list_paths(self.repository)}
        self.private_paths = {path for path in self.entries_by_path if self.repository.is_private(path)}
        self.missing_rules: defaultdict[str, list[PermissionRule]] = defaultdict(list)

    def export_rules(self) -> None:
        all_entries = [entry for entries in self.entries_by_path.values() for entry in entries]
        present_rules = self._decode_entries(all_entries)
        for brain_rule in self.brain_rules:
            # Another syntax for an allow rule could allow more than the entry that the harness has.
            if brain_rule.rule.decision == Decision.ALLOW and brain_rule.rule in present_rules:
                continue
            try:
                self._insert_rule(brain_rule)
            except UnsupportedAssetError as error:
                self.state.skip_export(self.codec, str(brain_rule.rule), error)
        for path in self.entries_by_path:
            if self._add_adapter(path):
                self._add_required_settings(path)

    def keep_imported_entries(self) -> None:
        """A removed harness keeps the rules in the files that they came from, since deleting them would widen it."""
        for record in self.state.find_records(AssetKind.PERMISSIONS, "", self.codec.harness):
            is_users_file = record.is_imported and not self.codec.is_generated_file(record.path)
            if is_users_file and record.path in self.entries_by_path and self._add_adapter(record.path):
                self._add_required_settings(record.path)

    def _read_remaining_entries(self, path: str) -> list[PermissionEntry]:
        """Return the entries of `path`, less those that were written for a rule that the brain no longer has."""
        entries = self.codec.read_entries(self.repository, path)
        recorded = self.state.options.recorded_contents.get(Location(path, "", PERMISSIONS_KEY).id)
        if recorded is None:
            return entries
        managed_entries = set(self.codec.filter_entries_for_rules(entries, self.rules, self.is_home))
        return [
            entry
            for entry in entries
            if entry in managed_entries or (PERMISSION_ENTRY, compute_entry_digest(entry)) not in recorded.fields
        ]

    def _decode_entries(self, entries: list[PermissionEntry]) -> set[PermissionRule]:
        return {rule for entry in entries for rule in self.codec.decode_entry(entry, self.is_home)}

    def _insert_rule(self, brain_rule: BrainPermissionRule) -> None:
        workspace = self.repository.workspace
        is_private = workspace.in_git and is_within(brain_rule.path, workspace.private_directory)
        path = self.codec.choose_settings_file(self.repository, is_private)
        if path is None:
            return
        has_shared_rules = path in self.missing_rules and path not in self.private_paths
        if is_private and (has_shared_rules or not self.state.can_hold_private_entries(path)):
            raise UnsupportedAssetError(f"it is private, and {self.repository.format_path(path)} is committed")
        # An entry in a private file does not deliver a shared rule to other clones.
        effective_entries = [
            entry
            for other_path, entries in self.entries_by_path.items()
            if is_private or other_path == path or other_path not in self.private_paths
            for entry in entries
        ]
        new_entries = self.codec.find_missing_entries(brain_rule.rule, effective_entries, self.is_home)
        if new_entries:
            self.entries_by_path[path] = self.codec.insert_entries(self.entries_by_path.get(path, []), new_entries)
            self.missing_rules[path].append(brain_rule.rule)
            if is_private:
                self.private_paths.add(path)

    def _add_adapter(self, path: str) -> bool:
        """Return whether `path` has entries for the brain's rules, and so is an adapter."""
        entries = self.entries_by_path[path]
        managed_entries = self.codec.filter_entries_for_rules(entries, self.rules, self.is_home)
        if not managed_entries:
            return False
        missing_rules = self.missing_rules.get(path, [])
        granted_rules = self._decode_entries(entries).union(missing_rules)
        allow_rules = [rule for rule in self.rules if rule.decision == Decision.ALLOW and rule in granted_rules]
        location = Location(path, "", PERMISSIONS_KEY)
        record = self.state.create_record(self.codec, location, "the tool enforces only its own rules")
        self.state.adapters[location.id] = DesiredAdapter(
            record._replace(is_git_ignored=path in self.private_paths or self.repository.is_private(path)),
            permissions=PermissionUpdate(entries, managed_entries, allow_rules, missing_rules),
            is_private=path in self.private_paths and not self._has_shared_rules(entries),
        )
        return True

    def _has_shared_rules(self, entries: list[PermissionEntry]) -> bool:
        private_directory = self.repository.workspace.private_directory
        shared_rules = [rule.rule for rule in self.brain_rules if not is_within(rule.path, private_directory)]
        return bool(self.codec.filter_entries_for_rules(entries, shared_rules, self.is_home))

    def _add_required_settings(self, path: str) -> None:
        harness = self.codec.harness
        is_private = self.state.adapters[Location(path, "", PERMISSIONS_KEY).id].is_private
        for settings_path, key in self.codec.list_required_settings(self.repository, path):
            self.state.add_asset(
                ListItemCodec(harness, get_codecs(harness).initial_settings),
                Location(settings_path, "permissions", key),
                NativeDocument({"value": key[-1]}),
                "without it the tool ignores the policy",
                is_private,
            )
