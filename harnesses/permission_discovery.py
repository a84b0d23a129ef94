"""Finds the permission rules that a harness has and the brain lacks."""

from collections.abc import Iterator
from typing import NamedTuple

from ..brain.models.asset_kind import AssetKind
from ..brain.models.permissions import Decision, PermissionRule
from ..brain.recorded_state import PERMISSION_ENTRY, AdapterContent
from ..core.secrets import find_secrets
from .codecs.base import Location
from .codecs.permissions import PERMISSIONS_KEY, PermissionCodec, compute_entry_digest, read_harness_rules
from .codecs.registry import get_codecs
from .registry import HARNESSES
from .repository import Repository


class UntrackedRule(NamedTuple):
    id: str  # of the entry that states it, in the form of an adapter id
    rule: PermissionRule
    is_shared: bool  # it may be exported to other harnesses


def list_present_permission_codecs(repository: Repository) -> list[PermissionCodec]:
    """Return the permission codecs that have a file in `repository`. Only their plugins are imported."""
    present = [codecs for codecs in map(get_codecs, HARNESSES) if codecs.has_assets(repository, AssetKind.PERMISSIONS)]
    return [codecs.permissions for codecs in present if codecs.permissions]


def find_untracked_rules(
    repository: Repository, codec: PermissionCodec, path: str, base: AdapterContent | None
) -> Iterator[UntrackedRule]:
    """Yield the rules in the settings file `path` that neither the brain nor the recorded content `base` has."""
    is_home = repository.workspace.is_home
    entries = codec.read_entries(repository, path)
    if not entries:
        return
    rules = read_harness_rules(repository, codec.harness)
    managed_entries = set(codec.filter_entries_for_rules(entries, rules, is_home))
    if managed_entries.issuperset(entries):
        return
    # Saved approvals are a personal log rather than policy.
    is_personal = repository.is_private(path) or codec.is_approval_log(path)
    for entry, rule, is_shared in codec.list_importable_rules(entries, path, is_home):
        digest = compute_entry_digest(entry)
        if entry in managed_entries or (base and (PERMISSION_ENTRY, digest) in base.fields):
            continue
        is_saved_approval = is_personal and rule.decision == Decision.ALLOW
        if is_saved_approval or find_secrets(" ".join(entry)):
            continue
        location = Location(path, "", (*PERMISSIONS_KEY, digest))
        yield UntrackedRule(location.id, rule, is_shared)
