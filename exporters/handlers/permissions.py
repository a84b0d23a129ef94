"""Adapters that are the permission entries in one of a harness's settings files."""

from collections.abc import Iterable, Sequence

from ...brain.adapter_record import AdapterRecord
from ...brain.models.permissions import Decision, PermissionRule
from ...brain.recorded_state import ALLOW_RULE, PERMISSION_ENTRY, AdapterContent
from ...core.errors import FileReadError
from ...core.filesystem.overlay_tree import OverlayTree
from ...core.markdown.blocks import Block
from ...harnesses.asset_discovery import get_codec
from ...harnesses.codecs.permissions import PermissionCodec, PermissionEntry, compute_entry_digest, compute_rule_digest
from ...harnesses.repository import Repository
from ..desired_adapter import DesiredAdapter
from .base import AdapterHandler
from .documents import remove_empty_settings_file


class PermissionHandler(AdapterHandler):
    def render_content(self, repository: Repository, desired: DesiredAdapter) -> AdapterContent:
        if desired.permissions is None:
            return AdapterContent()
        return _create_content(desired.permissions.managed_entries, desired.permissions.allow_rules)

    def read_content(
        self, repository: Repository, record: AdapterRecord, desired: DesiredAdapter | None
    ) -> AdapterContent | None:
        """Return all entries of the file, including those that the brain does not manage."""
        codec = _get_permission_codec(record)
        entries = codec.read_entries(repository, record.path)
        rules = {rule for entry in entries for rule in codec.decode_entry(entry, repository.workspace.is_home)}
        return _create_content(entries, (rule for rule in rules if rule.decision == Decision.ALLOW))

    def find_excess_permissions(self, repository: Repository, desired: DesiredAdapter) -> list[str]:
        missing_rules = desired.permissions.missing_rules if desired.permissions else []
        return [str(rule) for rule in missing_rules if rule.decision != Decision.ALLOW]

    def write_adapter(
        self, repository: Repository, overlay: OverlayTree, desired: DesiredAdapter, retained_blocks: Sequence[Block]
    ) -> None:
        codec = _get_permission_codec(desired.record)
        path = desired.record.path
        if desired.permissions and desired.permissions.entries != codec.read_entries(repository, path):
            codec.write_entries(overlay, path, desired.permissions.entries)

    def remove_adapter(
        self, repository: Repository, overlay: OverlayTree, record: AdapterRecord, base: AdapterContent | None
    ) -> None:
        codec = _get_permission_codec(record)
        recorded_fields = base.fields if base else {}
        entries = codec.read_entries(repository, record.path)
        other_entries = [
            entry for entry in entries if (PERMISSION_ENTRY, compute_entry_digest(entry)) not in recorded_fields
        ]
        if other_entries != entries:
            codec.write_entries(overlay, record.path, other_entries)
            if not other_entries:
                remove_empty_settings_file(overlay, codec, record.path)


def _get_permission_codec(record: AdapterRecord) -> PermissionCodec:
    codec = get_codec(record)
    if not isinstance(codec, PermissionCodec):
        raise FileReadError(record.path, f"is recorded as permissions of {record.harness!r}, which has none")
    return codec


def _create_content(entries: Iterable[PermissionEntry], allow_rules: Iterable[PermissionRule]) -> AdapterContent:
    keys = [(PERMISSION_ENTRY, compute_entry_digest(entry)) for entry in entries]
    keys += [(ALLOW_RULE, compute_rule_digest(rule)) for rule in allow_rules]
    return AdapterContent(stored_fields=dict.fromkeys(sorted(keys), True))
