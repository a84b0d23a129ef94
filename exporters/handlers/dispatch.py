"""Selects the handler for an adapter, and handles the symlinks that every kind can have."""

from collections.abc import Sequence

from ...brain.adapter_record import AdapterRecord
from ...brain.models.asset_kind import AssetKind
from ...brain.recorded_state import AdapterContent
from ...core.filesystem.overlay_tree import OverlayTree
from ...core.filesystem.tree import EntryKind, get_parent, is_within
from ...core.markdown.blocks import Block
from ...harnesses.repository import Repository
from ..desired_adapter import DesiredAdapter
from .base import AdapterHandler
from .documents import DocumentHandler
from .files import BinaryHandler, MarkdownHandler
from .permissions import PermissionHandler
from .routines import RoutineHandler

_MARKDOWN_HANDLER = MarkdownHandler()
_BINARY_HANDLER = BinaryHandler()
_DOCUMENT_HANDLER = DocumentHandler()
_HANDLERS_BY_KIND: dict[AssetKind, AdapterHandler] = {
    AssetKind.PROFILE_FILE: _BINARY_HANDLER,
    AssetKind.REVIEWED_MEMORY: _BINARY_HANDLER,
    AssetKind.ROUTINES: RoutineHandler(),
    AssetKind.PERMISSIONS: PermissionHandler(),
}


def get_handler(record: AdapterRecord) -> AdapterHandler:
    if record.is_markdown:
        return _MARKDOWN_HANDLER
    return _HANDLERS_BY_KIND.get(record.kind, _DOCUMENT_HANDLER)


def render_desired_content(repository: Repository, desired: DesiredAdapter) -> AdapterContent:
    if desired.record.link:
        return AdapterContent(link=repository.tree.resolve_path(desired.record.link))
    return get_handler(desired.record).render_content(repository, desired)


def read_observed_content(
    repository: Repository, record: AdapterRecord, desired: DesiredAdapter | None
) -> AdapterContent | None:
    """Return what is at the location of `record`, or None if nothing is. Raises `FileReadError`."""
    tree = repository.tree
    if not record.key and not record.is_read_only and tree.is_symlink(record.path):
        target = tree.resolve_path(record.path)
        # A codec reads through a symlink that the user made, as the harness does.
        if record.link or record.is_file_adapter or is_within(target, repository.workspace.brain):
            return AdapterContent(link=target)
    return get_handler(record).read_content(repository, record, desired)


def write_adapter(
    repository: Repository, overlay: OverlayTree, desired: DesiredAdapter, retained_blocks: Sequence[Block] = ()
) -> None:
    """Write `desired` to `overlay`, which is the tree of `repository`."""
    record = desired.record
    if record.link:
        _write_symlink(overlay, record)
    else:
        get_handler(record).write_adapter(repository, overlay, desired, retained_blocks)


def _write_symlink(overlay: OverlayTree, record: AdapterRecord) -> None:
    """A symlink through another adapter, or with an absolute target, is rewritten: it would break when either moves."""
    path = overlay.resolve_parent(record.path)
    kind = overlay.get_kind(path)
    if kind == EntryKind.SYMLINK:
        expected_target = overlay.get_relative_path(get_parent(path), record.link)
        if overlay.read_symlink(path) == expected_target:
            return
    if kind == EntryKind.DIRECTORY:
        if path == overlay.resolve_path(record.link):
            return
        overlay.remove_path(path)
    overlay.create_symlink(record.path, record.link)
