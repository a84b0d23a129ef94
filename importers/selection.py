"""Which adapters and untracked files one plan acts on."""

from collections.abc import Mapping
from typing import NamedTuple

from ..brain.adapter_record import AdapterRecord
from ..brain.recorded_state import AdapterContent
from ..core.formats.mappings import FlatFields
from ..core.markdown.blocks import Block


class AdapterEdit(NamedTuple):
    """An adapter whose location holds something that the brain lacks."""

    record: AdapterRecord
    blocks: tuple[Block, ...] | None = None  # of a Markdown adapter: without pastes and credentials
    desired_fields: FlatFields = {}
    generated_texts: tuple[str, ...] = ()  # what samebrain wrote there, and what it would write now


class Selection(NamedTuple):
    """An adapter id is a path, or a path and the key of an entry in that file."""

    is_complete: bool = True  # it includes everything that is not excluded
    selected_ids: frozenset[str] = frozenset()
    excluded_ids: frozenset[str] = frozenset()
    accepted_ids: frozenset[str] = frozenset()  # those of `excluded_ids` that must not even be refreshed
    discarded_ids: frozenset[str] = frozenset()  # those of `selected_ids` whose edits are overwritten
    edits: Mapping[str, AdapterEdit] = {}  # by adapter id: the edits to import
    bases: Mapping[str, AdapterContent] = {}  # by adapter id: the recorded content of each adapter that differs

    def includes(self, adapter_id: str) -> bool:
        return adapter_id not in self.excluded_ids and (self.is_complete or adapter_id in self.selected_ids)
