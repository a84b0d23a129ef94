"""Adapters that are whole files: Markdown that is merged by block, and files that are compared whole."""

from collections.abc import Sequence

from ...brain.adapter_record import AdapterRecord
from ...brain.recorded_state import BODY, AdapterContent
from ...core.filesystem.overlay_tree import OverlayTree
from ...core.filesystem.tree import EntryKind
from ...core.hashing import compute_content_digest
from ...core.markdown.blocks import Block
from ...harnesses.codecs.comparison import create_file_content
from ...harnesses.rendering import find_present_includes, remove_references, render_adapter, render_copied_text
from ...harnesses.repository import Repository
from ..desired_adapter import DesiredAdapter
from .base import AdapterHandler


class _FileHandler(AdapterHandler):
    def remove_adapter(
        self, repository: Repository, overlay: OverlayTree, record: AdapterRecord, base: AdapterContent | None
    ) -> None:
        overlay.remove_path(record.path, prune_to=None if repository.workspace.is_home else record.directory)

    def _write_data(self, overlay: OverlayTree, record: AdapterRecord, data: bytes) -> None:
        """A file that differs only in its line endings is not rewritten. A new one gets the mode of its source."""
        entry = overlay.read_entry_nofollow(record.path)
        if entry is None or entry.kind != EntryKind.FILE:
            overlay.write_file(record.path, data, overlay.read_file(record.copies[0]).mode if record.copies else None)
        elif compute_content_digest(entry.data) != compute_content_digest(data):
            overlay.write_file(record.path, data)


class MarkdownHandler(_FileHandler):
    """Include lines followed by copies of brain files."""

    def render_content(self, repository: Repository, desired: DesiredAdapter) -> AdapterContent:
        text = render_copied_text(repository.tree, desired.record)
        return AdapterContent(includes=frozenset(desired.record.includes), document=text, texts={BODY: text})

    def read_content(
        self, repository: Repository, record: AdapterRecord, desired: DesiredAdapter | None
    ) -> AdapterContent | None:
        tree = repository.tree
        if not tree.exists(record.path):
            return None
        text = tree.read_text(record.path)
        if desired and not desired.record.link:
            if text == render_adapter(tree, desired.record):
                return self.render_content(repository, desired)
            record = record._replace(includes=(*record.includes, *desired.record.includes))
        includes = find_present_includes(tree, record, text)
        return AdapterContent(includes=frozenset(includes), texts={BODY: remove_references(tree, record, text)})

    def write_adapter(
        self, repository: Repository, overlay: OverlayTree, desired: DesiredAdapter, retained_blocks: Sequence[Block]
    ) -> None:
        self._write_data(overlay, desired.record, render_adapter(overlay, desired.record, retained_blocks).encode())


class BinaryHandler(_FileHandler):
    """A copy of one brain file."""

    def render_content(self, repository: Repository, desired: DesiredAdapter) -> AdapterContent:
        return create_file_content(desired.record.path, repository.tree.read_file(desired.record.copies[0]).data)

    def read_content(
        self, repository: Repository, record: AdapterRecord, desired: DesiredAdapter | None
    ) -> AdapterContent | None:
        if not repository.tree.exists(record.path):
            return None
        return create_file_content(record.path, repository.tree.read_file(record.path).data)

    def write_adapter(
        self, repository: Repository, overlay: OverlayTree, desired: DesiredAdapter, retained_blocks: Sequence[Block]
    ) -> None:
        self._write_data(overlay, desired.record, overlay.read_file(desired.record.copies[0]).data)
