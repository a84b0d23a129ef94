"""Reports that an adapter whose edit is accepted has fallen behind the brain."""

from collections.abc import Iterator

from ...brain.adapter_record import AdapterRecord
from ...brain.config import FORMAT_VERSION
from ...core.filesystem.tree import Tree
from ...core.hashing import compute_digest
from ...core.markdown.blocks import split_blocks
from ...harnesses.repository import Repository
from ..comparison import AdapterStatus
from ..findings import Finding, FindingKind, Fix
from ..state import AdapterState
from .adapters import compute_content_key, create_adapter_finding


def check_accepted_edit(repository: Repository, status: AdapterStatus) -> Iterator[Finding]:
    """Accepting an edit does not hide a change in the brain, which the adapter no longer follows."""
    if repository.lock.format_version < FORMAT_VERSION or status.desired is None:
        return
    if content_digest := _find_unapplied_change(repository, status):
        description = "is behind the brain, and is not refreshed because its edit is accepted"
        yield create_adapter_finding(
            repository, status, FindingKind.STALE, description, Fix.RESTORE, content_digest=content_digest
        )


def _find_unapplied_change(repository: Repository, status: AdapterStatus) -> str | None:
    """Return a digest of the change that the adapter lacks, or None if there is none."""
    if status.state == AdapterState.REPLACED and status.record.link and status.has_edits:
        missing_keys = _list_missing_block_keys(repository.tree, status.record)
        return compute_digest("\0".join(missing_keys), size=4) if missing_keys else None
    is_edited = status.state in (AdapterState.DIVERGED, AdapterState.WIDENED)
    if is_edited and status.base and not status.base.matches(status.desired_content):
        return compute_content_key(status.desired_content)
    return None


def _list_missing_block_keys(tree: Tree, record: AdapterRecord) -> list[str]:
    """Return the blocks of a symlink's former target that the file or directory in its place lacks."""
    missing_keys = []
    for source in (record.link, *tree.walk_files(record.link)):
        copy_text = tree.read_text_or_empty(record.path + source.removeprefix(record.link))
        copy_keys = {block.key for block in split_blocks(copy_text).blocks}
        source_blocks = split_blocks(tree.read_text_or_empty(source)).blocks
        missing_keys += [block.key for block in source_blocks if block.key not in copy_keys]
    return missing_keys
