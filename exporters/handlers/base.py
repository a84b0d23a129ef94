"""The protocol through which adapters of every asset kind are compared, written and removed."""

from collections.abc import Sequence
from typing import Protocol

from ...brain.adapter_record import AdapterRecord
from ...brain.recorded_state import AdapterContent
from ...core.filesystem.overlay_tree import OverlayTree
from ...core.markdown.blocks import Block
from ...harnesses.repository import Repository
from ..desired_adapter import DesiredAdapter


class AdapterHandler(Protocol):
    """Handles adapters that are files or settings entries. Symlinks are alike for all kinds; see `dispatch`."""

    def render_content(self, repository: Repository, desired: DesiredAdapter) -> AdapterContent:
        """Return the content that the adapter should have."""
        ...

    def read_content(
        self, repository: Repository, record: AdapterRecord, desired: DesiredAdapter | None
    ) -> AdapterContent | None:
        """Return the content at the location of `record`, or None if there is none. Raises `FileReadError`."""
        ...

    def find_excess_permissions(self, repository: Repository, desired: DesiredAdapter) -> list[str]:
        """Return what the existing adapter allows and `desired` does not."""
        return []

    def write_adapter(
        self, repository: Repository, overlay: OverlayTree, desired: DesiredAdapter, retained_blocks: Sequence[Block]
    ) -> None:
        """Write `desired` to `overlay`, which is the tree of `repository`. `retained_blocks` stay in the file."""
        ...

    def remove_adapter(
        self, repository: Repository, overlay: OverlayTree, record: AdapterRecord, base: AdapterContent | None
    ) -> None:
        """Remove the adapter of `record`, whose recorded content is `base`."""
        ...
