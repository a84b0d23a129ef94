"""Reads the facts that an Open Agent Profile runtime records in a profile's `state`."""

from collections.abc import Iterator

from ....brain.models.asset_kind import AssetKind
from ....brain.models.oap_state import STATE_LISTS, get_state_facts
from ....core.errors import FileReadError
from ....core.filesystem.tree import Tree
from ....core.formats.mappings import get_mapping
from ...capabilities import MemoryFormat, MemorySource, ProposedFact
from ...repository import Repository


def find_sources(repository: Repository) -> Iterator[MemorySource]:
    """Yield each exported profile that exists."""
    for record in repository.lock.assets.values():
        if record.harness == "oap" and record.kind == AssetKind.AGENT and repository.tree.is_file(record.path):
            yield MemorySource(record.path, "oap", record.name, MemoryFormat.STATE)


def read_facts(tree: Tree, source: MemorySource) -> Iterator[ProposedFact]:
    """Yield the facts in the profile at `source.path`, or none if it cannot be parsed."""
    from ...oap_documents import read_document

    try:
        state = get_mapping(read_document(tree, source.path), "state")
    except FileReadError:
        return
    for list_name, file_name in STATE_LISTS.items():
        for fact in get_state_facts(state, list_name):
            metadata = fact.metadata | {"into": file_name}
            yield ProposedFact(fact.text, source.harness, source.path, agent=source.agent, metadata=metadata)
