"""The agent entries in openclaw.json, which are a mapping `agents.entries` or, in older releases, `agents.list`."""

from typing import Any

from ....core.errors import FileReadError
from ....core.filesystem.tree import Tree
from ....core.formats.mappings import filter_mappings, get_mapping, get_nested, set_nested
from ....core.formats.parsing import read_settings_file

ENTRIES_KEY = ("agents", "entries")
_LIST_KEY = ("agents", "list")


def read_agent_entries(tree: Tree, path: str) -> dict[str, dict[str, Any]]:
    """Map each agent id to its entry. A file without entries has the single agent `main`."""
    config = read_settings_file(tree, path)
    if "$include" in config or "$include" in get_mapping(config, "agents"):
        raise FileReadError(path, "uses $include, which is not followed; import each workspace with --from")
    entries = {agent_id: get_mapping(entry) for agent_id, entry in get_mapping(config, *ENTRIES_KEY).items()}
    return entries or _get_listed_entries(config) or {"main": {}}


def set_agent_entry(config: dict[str, Any], agent_id: str, entry: dict[str, Any] | None) -> dict[str, Any]:
    """Return `config` with `entry` for `agent_id`, or without that agent if `entry` is None."""
    listed_entries = _get_listed_entries(config)
    if not listed_entries:
        return _set_default_agent(set_nested(config, (*ENTRIES_KEY, agent_id), entry))
    if entry is None:
        listed_entries.pop(agent_id, None)
    else:
        listed_entries[agent_id] = {"id": agent_id} | entry
    return _set_default_agent(set_nested(config, _LIST_KEY, list(listed_entries.values())))


def _get_listed_entries(config: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {str(entry.get("id")): entry for entry in filter_mappings(get_nested(config, *_LIST_KEY))}


def _set_default_agent(config: dict[str, Any]) -> dict[str, Any]:
    """With several agents, OpenClaw starts only if one is the default. The first agent was the implicit default."""
    entries = get_mapping(config, *ENTRIES_KEY)
    has_default = any(get_nested(entry, "default") for entry in entries.values())
    if len(entries) < 2 or has_default or get_nested(config, "agents", "ownership"):
        return config
    first_id = next(iter(entries))
    return set_nested(config, (*ENTRIES_KEY, first_id, "default"), True)
