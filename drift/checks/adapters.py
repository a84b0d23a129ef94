"""Reports the state of each adapter as a finding."""

from collections.abc import Callable, Iterator

from ...brain.adapter_record import AdapterRecord
from ...brain.config import FORMAT_VERSION
from ...brain.models.asset_kind import AssetKind
from ...brain.recorded_state import BODY, AdapterContent
from ...core.hashing import compute_digest
from ...core.markdown.blocks import filter_content_blocks
from ...core.text import BOM
from ...exporters.desired_adapter import DesiredState
from ...harnesses.asset_discovery import compute_location_digest, get_codec
from ...harnesses.codecs.base import get_location
from ...harnesses.ownership import can_write, is_managed_externally
from ...harnesses.registry import SHARED_HARNESS, get_title
from ...harnesses.rendering import format_include_lines
from ...harnesses.repository import Repository
from ..comparison import AdapterStatus
from ..findings import Finding, FindingKind, Fix, Severity
from ..state import AdapterState
from .lines import find_line

_CONTENT_DIGEST_BYTES = 4
_MAX_LISTED_PERMISSIONS = 6
_NAMED_KINDS = (AssetKind.SKILL, AssetKind.COMMAND, AssetKind.AGENT, AssetKind.SERVER)
_MEMORY_FIELD = ("memory",)  # the generated memory region of an agent's file


def check_adapter(state: DesiredState, status: AdapterStatus) -> Iterator[Finding]:
    """Yield the finding for `status`, if its state is drift."""
    if status.state == AdapterState.IN_SYNC or _is_exempt(state, status):
        return
    yield _FINDING_FACTORIES[status.state](state, status)


def _is_exempt(state: DesiredState, status: AdapterStatus) -> bool:
    repository = state.repository
    record = status.record
    if record.is_read_only:
        return status.state == AdapterState.MISSING
    if not status.is_recorded and _depends_on_ignored_file(state, record):
        return True
    if record.kind == AssetKind.REVIEWED_MEMORY and status.has_edits:
        return True  # its new facts are reported as memory
    if status.state == AdapterState.OBSOLETE and not record.is_file_adapter and not get_codec(record).is_removable:
        return True
    return is_pending_upgrade(repository, status)


def is_pending_upgrade(repository: Repository, status: AdapterStatus) -> bool:
    """Return whether format 1 did not track this difference. A brain that was clean stays so until it is upgraded."""
    if repository.lock.format_version == FORMAT_VERSION or status.observed.excess_permissions:
        return False
    if status.record.kind == AssetKind.PERMISSIONS:
        return status.state != AdapterState.STALE
    return status.record.kind in (AssetKind.LIST_ITEM, AssetKind.PROFILE_FILE) and not status.is_recorded


def _depends_on_ignored_file(state: DesiredState, record: AdapterRecord) -> bool:
    """Only the clone that ignores an adapter is expected to have it. Its layout also decides that of its siblings."""
    foreign_paths = state.repository.foreign_ignored_paths
    if record.path in foreign_paths:
        return True
    if record.kind != AssetKind.INSTRUCTIONS:
        return False
    ignored_records = [state.adapters[path].record for path in foreign_paths if path in state.adapters]
    return any(
        (other.kind, other.harness, other.directory) == (record.kind, record.harness, record.directory)
        for other in ignored_records
    )


def create_adapter_finding(
    repository: Repository,
    status: AdapterStatus,
    kind: FindingKind,
    description: str,
    *fixes: Fix,
    advice: str | None = None,
    content_digest: str | None = None,
) -> Finding:
    record = status.record
    subject = ".".join(record.key)
    return Finding(
        kind,
        record.path,
        f"{_format_entry_name(record)} {description}".lstrip(),
        harness=record.harness or None,
        line=find_line(repository.tree, record.path, record.key[-1]) if record.key else 1,
        severity=Severity.WARNING if _is_about_memory(status) or _is_narrowed(status) else Severity.ERROR,
        fixes=fixes,
        advice=advice,
        subject=subject,
        adapter_ids=(record.id,),
        baseline_key=None if record.is_file_adapter else compute_location_digest(get_location(record)),
        content_digest=content_digest,
    )


def _format_entry_name(record: AdapterRecord) -> str:
    """Return the subject of a description if the adapter is one entry of its file, and else an empty string."""
    if record.kind == AssetKind.LIST_ITEM:
        return f'the item "{record.key[-1]}" of {".".join(record.key[:-1])}'
    if record.kind == AssetKind.PERMISSIONS:
        return "its list of permission rules"
    return ".".join(record.key)


def _is_narrowed(status: AdapterStatus) -> bool:
    """A harness that has lost an allow rule asks more often, which does not fail a check."""
    return status.record.kind == AssetKind.PERMISSIONS and status.state == AdapterState.EDITED


def _is_about_memory(status: AdapterStatus) -> bool:
    """Memory changes all the time and is never an instruction, so its delivery does not fail a check."""
    if status.record.is_memory:
        if status.record.is_file_adapter:
            return status.state in (AdapterState.EDITED, AdapterState.DIVERGED)
        was_deleted = status.is_recorded and status.observed.content is None
        return status.state != AdapterState.OBSOLETE and not was_deleted
    if status.desired_content is None or status.observed.content is None:
        return False
    desired_fields = status.desired_content.fields
    observed_fields = status.observed.content.fields
    changed_keys = {
        key for key in desired_fields | observed_fields if desired_fields.get(key) != observed_fields.get(key)
    }
    return status.record.kind == AssetKind.AGENT and changed_keys == {_MEMORY_FIELD}


def compute_content_key(content: AdapterContent | None) -> str:
    """Return the digest by which an `[[accept]]` rule identifies `content`."""
    content = content or AdapterContent()
    parts = [content.link or "", *sorted(content.includes), *sorted(content.field_digests), *content.block_digests]
    return compute_digest("\0".join(parts), _CONTENT_DIGEST_BYTES)


def _format_sources(repository: Repository, record: AdapterRecord) -> str:
    return " and ".join(map(repository.format_path, record.sources)) or "the brain"


def _create_missing_finding(state: DesiredState, status: AdapterStatus) -> Finding:
    repository = state.repository
    record = status.record
    if status.observed.excess_permissions:
        finding = _create_widened_finding(state, status)
    elif status.is_recorded:
        description = "is empty" if not record.key and repository.tree.exists(record.path) else "is missing"
        finding = create_adapter_finding(repository, status, FindingKind.BROKEN, description, Fix.UPDATE)
    else:
        asset = (
            f"the {record.kind} {record.name}" if record.kind in _NAMED_KINDS else _format_sources(repository, record)
        )
        reader = "the tools that read it" if record.harness in ("", SHARED_HARNESS) else get_title(record.harness)
        description = f"is not written yet, so {asset} does not reach {reader}"
        finding = create_adapter_finding(repository, status, FindingKind.UNLOADED, description, Fix.UPDATE)
    if _can_write_missing_adapter(repository, status):
        return finding
    return finding.remove_sync_fixes("Its directory belongs to another repository or to a dotfile manager")


def _can_write_missing_adapter(repository: Repository, status: AdapterStatus) -> bool:
    path = status.record.path
    if not can_write(repository, path):
        return False
    return status.is_recorded or not is_managed_externally(repository, path)


def _create_stale_finding(state: DesiredState, status: AdapterStatus) -> Finding:
    record = status.desired.record if status.desired else status.record
    description = f"is behind {_format_sources(state.repository, record)}"
    return create_adapter_finding(state.repository, status, FindingKind.STALE, description, Fix.UPDATE)


def _create_obsolete_finding(state: DesiredState, status: AdapterStatus) -> Finding:
    repository = state.repository
    record = status.record
    missing_sources = [source for source in record.sources if not repository.tree.exists(source)]
    # A copy still works without its source, unless that is only absent from the commit.
    if missing_sources and (record.link or record.includes or repository.is_staged):
        condition = "not staged" if repository.is_staged else "missing"
        description = f"refers to {repository.format_path(missing_sources[0])}, which is {condition}"
        advice = "Stage that too" if repository.is_staged else None
        return create_adapter_finding(repository, status, FindingKind.BROKEN, description, Fix.REMOVE, advice=advice)
    for skipped in state.skipped:
        if (skipped.kind, skipped.name, skipped.harness) == (AssetKind.AGENT, record.name, record.harness):
            description = f"has less than the brain's limits: {skipped.reason}"
            return create_adapter_finding(repository, status, FindingKind.WIDENED, description, Fix.REMOVE)
    return create_adapter_finding(
        repository, status, FindingKind.STALE, "is no longer required by the brain", Fix.REMOVE
    )


def _create_replaced_finding(state: DesiredState, status: AdapterStatus) -> Finding:
    repository = state.repository
    record = status.record
    sources = _format_sources(repository, record)
    if status.is_symlink_as_text:
        description = "is a link that was checked out as text, so its tool loads nothing"
        no_links_command = repository.workspace.format_command("sync --no-links")
        advice = f"Turn on git's core.symlinks first, or use {no_links_command}"
        return create_adapter_finding(repository, status, FindingKind.REPLACED, description, Fix.UPDATE, advice=advice)
    content = status.observed.content
    kind = FindingKind.REPLACED
    fixes = (Fix.UPDATE,)
    if not content or not content.link:
        description = f"was a link to {sources} and is now a copy"
        fixes = (Fix.IMPORT, Fix.RESTORE)
    elif record.link:
        target = repository.tree.read_symlink(repository.tree.resolve_parent(record.path))
        description = f"points to {target!r} instead of {sources}"
        kind = FindingKind.BROKEN
    else:
        description = "has become a link, but should be a file of its own"
    content_digest = compute_content_key(content)
    return create_adapter_finding(repository, status, kind, description, *fixes, content_digest=content_digest)


def _create_widened_finding(state: DesiredState, status: AdapterStatus) -> Finding:
    permissions = status.observed.excess_permissions
    listed = "; ".join(permissions[:_MAX_LISTED_PERMISSIONS])
    if len(permissions) > _MAX_LISTED_PERMISSIONS:
        listed += "; and more"
    if status.record.kind == AssetKind.PERMISSIONS:
        description = f"lacks the brain's rule: {listed}"
    else:
        description = f"allows {listed}, which the brain denies"
    body_digest = _get_body_digest(status.observed.content)
    if status.base and status.base.fields and body_digest != _get_body_digest(status.base):
        description += ", and its text was edited"
    fixes = (Fix.UPDATE, Fix.RESTORE) if status.has_edits else (Fix.UPDATE,)
    content_digest = compute_digest("\0".join([*permissions, body_digest]), _CONTENT_DIGEST_BYTES)
    return create_adapter_finding(
        state.repository, status, FindingKind.WIDENED, description, *fixes, content_digest=content_digest
    )


def _get_body_digest(content: AdapterContent | None) -> str:
    return content.fields.get((BODY,), "") if content else ""


def _create_edited_finding(state: DesiredState, status: AdapterStatus) -> Finding:
    repository = state.repository
    record = status.record
    if lost_line := _find_lost_include_line(repository, status):
        description = f"has lost the line {lost_line}"
        if repository.tree.read_text(record.path).startswith(BOM + lost_line):
            description = f"starts with a byte order mark, which hides {lost_line} from its tool"
        return create_adapter_finding(repository, status, FindingKind.BROKEN, description, Fix.UPDATE)
    if record.is_read_only:
        description = "has changes that the brain lacks"
        finding = create_adapter_finding(repository, status, FindingKind.UNTRACKED, description, Fix.IMPORT)
    else:
        kind = FindingKind.UNTRACKED if record.is_memory and record.is_file_adapter else FindingKind.EDITED
        is_importable = record.kind not in (AssetKind.SETTING, AssetKind.LIST_ITEM)
        fixes = (Fix.IMPORT, Fix.RESTORE) if is_importable else (Fix.UPDATE,)
        finding = create_adapter_finding(repository, status, kind, _describe_edit(repository, status), *fixes)
    return finding._replace(
        line=_find_edited_line(status) or finding.line, content_digest=compute_content_key(status.observed.content)
    )


def _describe_edit(repository: Repository, status: AdapterStatus) -> str:
    if status.base is None:
        return f"differs from {_format_sources(repository, status.record)}, and no earlier version shows which changed"
    if status.record.kind == AssetKind.GENERATED:
        return "is generated, and was edited here; an import sends the new text to the memory inbox"
    if status.record.kind == AssetKind.PERMISSIONS:
        return "has lost an allow rule that the brain has"
    return "was edited here, not in the brain"


def _find_lost_include_line(repository: Repository, status: AdapterStatus) -> str | None:
    """Return a missing include line, if such lines are the only edit."""
    observed = status.observed.content
    if not status.record.is_markdown or observed is None or status.base is None:
        return None
    if observed.block_digests != status.base.block_digests:
        return None
    include_lines = format_include_lines(repository.tree, status.record)
    return next((line for line, path in include_lines.items() if path not in observed.includes), None)


def _find_edited_line(status: AdapterStatus) -> int | None:
    if status.blocks is None:
        return None
    own_blocks = status.blocks.own_blocks
    base_digests = status.base.block_digests if status.base else ()
    shifted_blocks = [block for block, digest in zip(own_blocks, base_digests, strict=False) if block.digest != digest]
    added_blocks = status.blocks.added_blocks
    candidates = [*filter_content_blocks(added_blocks), *added_blocks, *shifted_blocks, *own_blocks[-1:]]
    return candidates[0].line if candidates else None


def _create_untracked_finding(state: DesiredState, status: AdapterStatus) -> Finding:
    description = f"differs from {_format_sources(state.repository, status.record)}, and samebrain did not write it"
    return create_adapter_finding(state.repository, status, FindingKind.UNTRACKED, description, Fix.IMPORT)


def _create_unreadable_finding(state: DesiredState, status: AdapterStatus) -> Finding:
    record = status.record
    error = status.observed.error
    kind = FindingKind.REPLACED if record.link else FindingKind.EDITED
    finding = create_adapter_finding(state.repository, status, kind, error.cause if error else "cannot be read")
    is_restorable = record.is_file_adapter and status.is_recorded and not record.is_read_only
    fixes = (Fix.RESTORE,) if is_restorable else ()
    if record.key and error:
        # The whole settings file is unreadable, which is one finding for all of its entries.
        finding = finding._replace(kind=FindingKind.UNTRACKED, description=error.cause, subject="")
    return finding._replace(line=error.line if error else None, fixes=fixes, content_digest="unreadable")


_FINDING_FACTORIES: dict[AdapterState, Callable[[DesiredState, AdapterStatus], Finding]] = {
    AdapterState.MISSING: _create_missing_finding,
    AdapterState.STALE: _create_stale_finding,
    AdapterState.OBSOLETE: _create_obsolete_finding,
    AdapterState.REPLACED: _create_replaced_finding,
    AdapterState.WIDENED: _create_widened_finding,
    AdapterState.EDITED: _create_edited_finding,
    AdapterState.DIVERGED: _create_edited_finding,
    AdapterState.UNTRACKED: _create_untracked_finding,
    AdapterState.UNREADABLE: _create_unreadable_finding,
}
