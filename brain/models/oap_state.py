"""Conversion between an agent's memory files and the `state` of an Open Agent Profile."""

from collections.abc import Sequence
from typing import Any

from ...core.filesystem.tree import Tree, get_basename, join_path
from ...core.formats.mappings import filter_mappings
from ...core.formats.parsing import dump_yaml, read_settings_file
from .facts import MEMORY_FILE, STATE_FILE, USER_FILE, Fact, FactStore, create_fact

STATE_LISTS = {"facts": MEMORY_FILE, "preferences": USER_FILE}
_METADATA_KEYS = ("confidence", "source", "learned_at", "last_used_at", "expires_at", "scope", "tags", "pinned")


def _encode_fact(fact: Fact) -> dict[str, Any]:
    metadata = {key: fact.metadata[key] for key in _METADATA_KEYS if key in fact.metadata}
    return {"id": fact.metadata.get("id") or fact.id, "text": fact.text, **metadata}


def get_state_facts(state: dict[str, Any], list_name: str) -> list[Fact]:
    """Return the facts in `state[list_name]`, skipping entries without text."""
    facts = []
    for entry in filter_mappings(state.get(list_name)):
        if text := str(entry.get("text", "")).strip():
            metadata = {key: entry[key] for key in ("id", *_METADATA_KEYS) if key in entry}
            facts.append(create_fact(text, metadata))
    return facts


def read_state(tree: Tree, directories: Sequence[str], agent_name: str) -> dict[str, Any]:
    """Return the memory in `directories` as an OAP `state`. Later directories take precedence."""
    state: dict[str, Any] = {}
    facts: dict[str, Fact] = {}
    for directory in directories:
        state |= read_settings_file(tree, join_path(directory, STATE_FILE))
        facts |= FactStore(tree, directory, agent_name).facts
    for list_name, file_name in STATE_LISTS.items():
        entries = [_encode_fact(fact) for fact in facts.values() if get_basename(fact.path) == file_name]
        if entries:
            state[list_name] = entries
    if not state:
        return {}
    # The OAP reference tools corrupt a profile when they append to a list that is missing.
    empty_lists = {list_name: [] for list_name in (*STATE_LISTS, "glossary", "open_threads")}
    return empty_lists | state


def render_state_files(
    tree: Tree, directories: Sequence[str], agent_name: str, state: dict[str, Any]
) -> dict[str, str]:
    """Return the file contents, by path, that make the memory equal `state`. New facts go to the last directory."""
    stores = [FactStore(tree, directory, agent_name) for directory in directories]
    _replace_facts(stores, state)
    files: dict[str, str] = {}
    for store in stores:
        files |= store.render_changed_files()
    other_state = {key: value for key, value in state.items() if key not in STATE_LISTS and value != []}
    state_path = join_path(directories[-1], STATE_FILE)
    if other_state != read_settings_file(tree, state_path):
        files[state_path] = dump_yaml(other_state)
    return files


def _replace_facts(stores: list[FactStore], state: dict[str, Any]) -> None:
    desired_facts = {
        fact.id: (fact, file_name)
        for list_name, file_name in STATE_LISTS.items()
        for fact in get_state_facts(state, list_name)
    }
    for store in stores:
        store.remove_facts(store.facts.keys() - desired_facts.keys())
    for fact, file_name in desired_facts.values():
        store = next((store for store in stores if fact.id in store.facts), stores[-1])
        store.add_facts([fact], file_name)
        # None removes a key. The profile's own id is stored only if it differs from the computed one.
        metadata = dict.fromkeys(_METADATA_KEYS) | fact.metadata
        if metadata.get("id") in (None, fact.id):
            metadata["id"] = None
        store.update_metadata(fact.id, **metadata)
