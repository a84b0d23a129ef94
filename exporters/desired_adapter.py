"""The adapters that the brain requires, and the assets that a harness cannot receive."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..brain.adapter_record import AdapterRecord
from ..brain.models.asset_kind import AssetKind
from ..brain.models.permissions import PermissionRule
from ..brain.recorded_state import AdapterContent
from ..harnesses.codecs.base import Codec, Location, NativeDocument, UnsupportedAssetError
from ..harnesses.codecs.permissions import PermissionEntry
from ..harnesses.repository import Repository


class PermissionUpdate(NamedTuple):
    """The permission entries that one settings file should have."""

    entries: list[PermissionEntry]  # all of them, including those that the brain does not manage
    managed_entries: list[PermissionEntry]
    allow_rules: list[PermissionRule]  # the brain's allow rules that `entries` grant
    missing_rules: list[PermissionRule]  # the brain's rules that the file lacks now


class DesiredAdapter(NamedTuple):
    record: AdapterRecord
    document: NativeDocument | None = None  # for an adapter that a codec writes
    permissions: PermissionUpdate | None = None
    is_private: bool = False  # what it delivers must stay out of commits


class SkippedExport(NamedTuple):
    kind: AssetKind
    name: str
    harness: str
    reason: str
    can_degrade: bool = False  # --allow-degraded would export it


class ExportOptions(NamedTuple):
    # Whether instruction adapters keep their recorded mechanism for as long as they deliver the right files. The
    # best mechanism can depend on one machine's ignore rules, so another choice is not drift.
    keep_layout: bool = True
    # By adapter id. A permission entry that is recorded here and no longer stands for a rule of the brain is removed.
    recorded_contents: Mapping[str, AdapterContent] = {}


class DesiredState:
    """Collects what the exporter of each asset kind asks for."""

    def __init__(self, repository: Repository, options: ExportOptions) -> None:
        self.repository = repository
        self.options = options
        self.adapters: dict[str, DesiredAdapter] = {}  # by adapter id
        self.skipped: list[SkippedExport] = []
        self.outdated_layouts: set[str] = set()  # the scopes whose layout a complete sync would change
        self._asset_records: defaultdict[tuple[AssetKind, str], list[AdapterRecord]] = defaultdict(list)
        for record in repository.lock.assets.values():
            self._asset_records[record.kind, record.name].append(record)

    def find_records(self, kind: AssetKind, name: str, harness: str | None = None) -> list[AdapterRecord]:
        """Return the recorded locations of an asset. It stays in them, so that no user's layout is rearranged."""
        return [record for record in self._asset_records[kind, name] if harness in (None, record.harness)]

    def add_file(self, record: AdapterRecord) -> None:
        """Add an instruction, rule or profile file, unless another harness has asked for that path."""
        self.adapters.setdefault(record.id, DesiredAdapter(record))

    def add_asset(
        self,
        codec: Codec,
        location: Location,
        document: NativeDocument | None,
        reason: str,
        is_private: bool = False,
        **record_fields: Any,
    ) -> None:
        """Add an adapter that `codec` writes. `document` is None for a symlink."""
        record = self.create_record(codec, location, reason)._replace(**record_fields)
        other = self.adapters.get(record.id)
        # A setting that shared and private assets both need is shared.
        if other is None or (other.is_private and not is_private and other.document == document):
            self.adapters[record.id] = DesiredAdapter(record, document, is_private=is_private)

    def create_record(self, codec: Codec, location: Location, reason: str) -> AdapterRecord:
        """Return a record for `location` with the flags that only an import can determine taken from the lock."""
        record = AdapterRecord(
            location.path, codec.harness, codec.kind, name=location.name, key=location.key, reason=reason
        )
        recorded = self.repository.lock.assets.get(location.id)
        if recorded is None:
            return record
        return record._replace(is_read_only=recorded.is_read_only, is_imported=recorded.is_imported)

    def skip_export(self, codec: Codec, name: str, error: UnsupportedAssetError) -> None:
        if not error.is_silent:
            self.skipped.append(SkippedExport(codec.kind, name, codec.harness, error.reason, error.can_degrade))

    def can_hold_private_entries(self, path: str) -> bool:
        """Return whether git ignores the settings file `path`, or the plan can create it and make git ignore it."""
        repository = self.repository
        if not repository.workspace.in_git or repository.is_private(path):
            return True
        has_shared_entries = any(
            adapter.record.path == path and not adapter.is_private for adapter in self.adapters.values()
        )
        return not repository.tree.exists(path) and not has_shared_entries and not repository.tree.read_committed(path)
