"""Gathers the three states of every adapter, and classifies each."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from ..brain.adapter_record import AdapterRecord
from ..brain.models.asset_kind import AssetKind
from ..brain.recorded_state import BODY, AdapterContent
from ..core.errors import FileReadError
from ..core.filesystem.tree import EntryKind, is_within
from ..exporters.desired_adapter import DesiredAdapter, DesiredState
from ..exporters.desired_state import compute_desired_state
from ..exporters.handlers.dispatch import get_handler, read_observed_content, render_desired_content
from ..harnesses.rendering import is_symlink_checked_out_as_text
from ..harnesses.repository import Repository
from .history import BaseFinder
from .own_blocks import AdapterBlocks, separate_blocks
from .state import AdapterState, ObservedAdapter, RecordedAdapter, classify_adapter

_EDITED_STATES = (
    AdapterState.EDITED,
    AdapterState.DIVERGED,
    AdapterState.REPLACED,
    AdapterState.WIDENED,
    AdapterState.UNTRACKED,
)
# samebrain owns only single keys of these kinds, so it may take one over without a record.
KEY_KINDS = (AssetKind.SETTING, AssetKind.LIST_ITEM, AssetKind.PERMISSIONS)

_FindBase = Callable[[AdapterRecord, AdapterContent | None, AdapterContent], AdapterContent | None]


class AdapterStatus(NamedTuple):
    """The result of the comparison for one adapter."""

    record: AdapterRecord  # from the lock, or else the desired one
    state: AdapterState
    is_recorded: bool
    desired: DesiredAdapter | None
    desired_content: AdapterContent | None
    observed: ObservedAdapter
    base: AdapterContent | None = None  # looked up only if the desired and observed contents differ
    blocks: AdapterBlocks | None = None  # of a Markdown file that differs from the desired content
    is_symlink_as_text: bool = False

    @property
    def has_edits(self) -> bool:
        """Whether the location may hold something that the brain lacks, which a write would discard."""
        if self.state not in _EDITED_STATES or self.is_symlink_as_text:
            return False
        return self.observed.content is not None and not self.observed.content.matches(self.base)


def compare_adapters(desired_state: DesiredState, base_finder: BaseFinder) -> dict[str, AdapterStatus]:
    """Return the status of each adapter that is desired or recorded, by adapter id."""
    repository = desired_state.repository
    records = {adapter_id: adapter.record for adapter_id, adapter in desired_state.adapters.items()}
    records.update(repository.lock.adapters)
    records.update(repository.lock.assets)
    return {
        adapter_id: _compare_adapter(repository, record, desired_state.adapters.get(adapter_id), base_finder.find_base)
        for adapter_id, record in records.items()
    }


def read_agreed_contents(repository: Repository) -> Callable[[str], AdapterContent | None]:
    """Return a function from an adapter id to its content, if that adapter is in sync in `repository`."""
    desired_adapters = compute_desired_state(repository).adapters

    def read_agreed_content(adapter_id: str) -> AdapterContent | None:
        record = repository.lock.get_record(adapter_id)
        if record is None or record.link or adapter_id not in desired_adapters:
            return None
        status = _compare_adapter(repository, record, desired_adapters[adapter_id], lambda _, desired, __: desired)
        return status.desired_content if status.state == AdapterState.IN_SYNC else None

    return read_agreed_content


def _compare_adapter(
    repository: Repository, record: AdapterRecord, desired: DesiredAdapter | None, find_base: _FindBase
) -> AdapterStatus:
    is_recorded = repository.lock.get_record(record.id) is not None
    desired_content = render_desired_content(repository, desired) if desired else None
    is_symlink_as_text = is_recorded and is_symlink_checked_out_as_text(repository.tree, record)
    observed = ObservedAdapter(AdapterContent())
    if not is_symlink_as_text:
        observed = _observe_adapter(repository, record, desired, desired_content)
    recorded = None
    blocks = None
    if observed.content and _needs_recorded_state(record, observed, desired_content):
        recorded = _find_recorded_state(repository, record, is_recorded, desired_content, observed.content, find_base)
        base = recorded.content if recorded else None
        if record.is_read_only and base:
            # The brain never writes this file, so only a change since its last import matters.
            desired_content = base
        observed, blocks = _remove_unmanaged_parts(repository, record, observed, base, desired_content)
    state = classify_adapter(desired_content, recorded, observed)
    base = recorded.content if recorded else None
    return AdapterStatus(
        record, state, is_recorded, desired, desired_content, observed, base, blocks, is_symlink_as_text
    )


def _needs_recorded_state(record: AdapterRecord, observed: ObservedAdapter, desired: AdapterContent | None) -> bool:
    if record.is_read_only or observed.excess_permissions:
        return True
    return observed.content is not None and not observed.content.matches(desired)


def _observe_adapter(
    repository: Repository,
    record: AdapterRecord,
    desired: DesiredAdapter | None,
    desired_content: AdapterContent | None,
) -> ObservedAdapter:
    try:
        if desired and is_truncated(repository, record, desired_content):
            return ObservedAdapter()
        content = read_observed_content(repository, record, desired)
        if content is None or content.link or desired is None or record.is_read_only:
            return ObservedAdapter(content)
        # An entry can be present and yet be overridden by a later one, so permissions are always examined.
        if content.matches(desired_content) and desired.permissions is None:
            return ObservedAdapter(content)
        excess_permissions = get_handler(desired.record).find_excess_permissions(repository, desired)
        return ObservedAdapter(content, excess_permissions=tuple(excess_permissions))
    except FileReadError as error:
        return ObservedAdapter(error=error)


def is_truncated(repository: Repository, record: AdapterRecord, desired: AdapterContent | None) -> bool:
    """A crash leaves empty files, so one counts as missing and not as a request to empty the brain's asset."""
    tree = repository.tree
    if record.key or record.is_read_only or record.is_memory or desired is None:
        return False
    expects_content = desired.link or desired.includes or any(text.strip() for text in desired.texts.values())
    if not expects_content:
        return False
    entry = tree.read_entry_nofollow(record.path)
    return entry is not None and entry.kind == EntryKind.FILE and not entry.data.strip()


def _find_recorded_state(
    repository: Repository,
    record: AdapterRecord,
    is_recorded: bool,
    desired: AdapterContent | None,
    observed: AdapterContent,
    find_base: _FindBase,
) -> RecordedAdapter | None:
    brain = repository.workspace.brain
    if not is_recorded:
        if observed.link and is_within(observed.link, brain):
            return RecordedAdapter(observed.link, observed)
        if record.kind in KEY_KINDS or is_within(record.path, brain):
            return RecordedAdapter(content=AdapterContent())
        return None
    if record.link and not record.is_read_only:
        target = repository.tree.resolve_path(record.link)
        return RecordedAdapter(target, AdapterContent(link=target))
    if record.kind == AssetKind.LIST_ITEM:
        return RecordedAdapter(content=observed)  # the item is its own key, so it cannot have been edited
    base = find_base(record, desired, observed) if record.has_recorded_content else AdapterContent()
    if base and record.is_markdown:
        base = replace(base, includes=frozenset(record.includes))
    return RecordedAdapter(content=base)


def _remove_unmanaged_parts(
    repository: Repository,
    record: AdapterRecord,
    observed: ObservedAdapter,
    base: AdapterContent | None,
    desired: AdapterContent | None,
) -> tuple[ObservedAdapter, AdapterBlocks | None]:
    """Return `observed` without what shares the adapter's file and is reported separately, or not at all."""
    content = observed.content
    if content is None or content.link or record.link:
        return observed, None
    if record.kind == AssetKind.PERMISSIONS:
        return observed._replace(content=_filter_permission_entries(content, base, desired)), None
    if not record.is_markdown:
        return observed, None
    blocks = separate_blocks(repository, record, content.texts[BODY], base, desired)
    if record.is_read_only and not blocks.added_blocks:
        # A deletion in another program's file is no instruction to delete from the brain.
        return observed._replace(content=desired), blocks
    own_digests = tuple(block.digest for block in blocks.own_blocks)
    own_content = AdapterContent(includes=content.includes, stored_block_digests=own_digests)
    return observed._replace(content=own_content), blocks


def _filter_permission_entries(
    content: AdapterContent, base: AdapterContent | None, desired: AdapterContent | None
) -> AdapterContent | None:
    managed_keys = {key for other in (base, desired) if other for key in other.fields}
    fields = {key: value for key, value in content.fields.items() if key in managed_keys}
    # A file that has lost all of its recorded entries was edited. One that never had any is merely not written yet.
    if fields or (desired and base and base.fields):
        return AdapterContent(stored_fields=fields)
    return None
