"""The user's choice of a destination for each block of a migration's merged text."""

from collections.abc import Mapping
from typing import NamedTuple

from ..brain.plan import Plan
from ..core.filesystem.tree import get_basename
from ..core.markdown.block_kind import BlockKind
from ..core.markdown.blocks import Block, split_blocks
from ..core.secrets import redact_secrets
from ..harnesses.registry import HARNESSES
from ..harnesses.rendering import is_only_file
from ..importers.block_overrides import SHARED
from ..importers.request import SyncRequest

# Maps a block's path and line to SHARED, PRIVATE, DROP or a harness name, as `SyncRequest.routes` does.
Routes = dict[tuple[str, int], str]


class MergedBlock(NamedTuple):
    """A block, with its secrets redacted, and the brain file that has it."""

    path: str
    block: Block

    @property
    def route_key(self) -> tuple[str, int]:
        return self.path, self.block.line

    @property
    def default_destination(self) -> str:
        return get_basename(self.path).removesuffix(".md") if is_only_file(self.path) else SHARED


def _is_nested_in(child: MergedBlock, parent: MergedBlock) -> bool:
    if child.path != parent.path:
        return False
    is_deeper = child.block.level > parent.block.level
    if parent.block.kind == BlockKind.HEADING:
        return child.block.kind != BlockKind.HEADING or is_deeper
    return parent.block.kind == child.block.kind == BlockKind.ITEM and is_deeper


class BlockRouting:
    """The blocks of `Plan.merged_texts`, and the `routes` that differ from their default destinations."""

    def __init__(self, merged_texts: Mapping[str, str]) -> None:
        self.blocks = [
            MergedBlock(path, block)
            for path, text in merged_texts.items()
            for block in split_blocks(redact_secrets(text)).blocks
        ]
        self.routes: Routes = {}

    def get_destination(self, index: int) -> str:
        """Return where the block at `index` goes."""
        merged_block = self.blocks[index]
        return self.routes.get(merged_block.route_key, merged_block.default_destination)

    def get_section(self, index: int) -> range:
        """Return `index` and the indexes of the blocks under that heading or list item."""
        end = index + 1
        while end < len(self.blocks) and _is_nested_in(self.blocks[end], self.blocks[index]):
            end += 1
        return range(index, end)

    def route_section(self, index: int, destination: str) -> None:
        """Send the block at `index`, with its nested blocks, to `destination`."""
        for section_index in self.get_section(index):
            merged_block = self.blocks[section_index]
            if destination == merged_block.default_destination:
                self.routes.pop(merged_block.route_key, None)
            else:
                self.routes[merged_block.route_key] = destination


def list_destination_harnesses(plan: Plan, request: SyncRequest) -> list[str]:
    """Return the names of the harnesses in `plan` that have an instruction file of their own."""
    names = {adapter.harness for adapter in plan.adapters.values()} | set(request.to)
    return [name for name, harness in HARNESSES.items() if name in names and harness.files]
