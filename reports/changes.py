"""Queries about the file changes of a plan. No result contains a secret."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from ..brain.plan import Plan
from ..brain.workspace import Workspace
from ..core.filesystem.overlay_tree import Change, EmptyTree, OverlayTree
from ..core.filesystem.tree import Entry, EntryKind, get_basename, is_within
from ..core.formats.parsing import read_settings_file
from ..core.secret_extraction import SecretExtractor
from ..core.secrets import redact_secrets
from ..core.text import decode_or_none

_SETTINGS_SUFFIXES = (".yaml", ".yml", ".toml", ".json", ".jsonc")
_METADATA_FILE_NAMES = ("brain.toml", "adapters.lock", ".gitignore", "assemble.py", "facts.jsonl", "inbox.json")


class ChangeAction(StrEnum):
    """The values appear in JSON."""

    CREATE = "create"
    EDIT = "edit"
    LINK = "link"
    REMOVE = "remove"


class SettingValue(NamedTuple):
    """The value of a changed setting on one side of the change."""

    key: str
    value: Any
    is_added: bool


def get_change_action(change: Change) -> ChangeAction:
    """Classify `change` by its entries before and after."""
    if change.after is None:
        return ChangeAction.REMOVE
    if change.after.kind == EntryKind.SYMLINK:
        return ChangeAction.LINK
    return ChangeAction.CREATE if change.before is None else ChangeAction.EDIT


def get_file_data(entry: Entry | None) -> bytes:
    """Return the content of `entry`, which is empty unless it is a regular file."""
    return entry.data if entry and entry.kind == EntryKind.FILE else b""


def get_redacted_text(entry: Entry | None) -> str | None:
    """Return the content of `entry` as text with its secrets redacted, or None if it is binary."""
    text = decode_or_none(get_file_data(entry))
    return None if text is None else redact_secrets(text)


def is_harness_settings_file(workspace: Workspace, path: str) -> bool:
    """Return whether `path` is a JSON, TOML or YAML file outside the brain."""
    return path.endswith(_SETTINGS_SUFFIXES) and not is_within(path, workspace.brain)


def is_editable_source(workspace: Workspace, plan: Plan, change: Change) -> bool:
    """Return whether the user may exclude hunks from `change`.

    Only an existing Markdown file of the brain qualifies, in `migrate` or `sync`. The adapters are derived from those.
    """
    if plan.command not in ("migrate", "sync") or change.before is None or change.after is None:
        return False
    if not change.path.endswith(".md") or change.path.endswith(".generated.md"):
        return False
    return is_within(change.path, workspace.brain) or change.path in plan.merged_texts


def _parse_settings_without_secrets(path: str, entry: Entry | None) -> Any:
    file_name = get_basename(path)
    tree = OverlayTree(EmptyTree("/"))
    tree.write_file(file_name, get_file_data(entry))
    return SecretExtractor().extract_secrets(read_settings_file(tree, file_name))


def iter_changed_settings(change: Change) -> Iterator[SettingValue]:
    """Yield the old and the new value of each changed key. Raises `FileReadError` if a side cannot be parsed."""
    from deepdiff import DeepDiff
    from deepdiff.helper import notpresent

    old_settings = _parse_settings_without_secrets(change.path, change.before)
    new_settings = _parse_settings_without_secrets(change.path, change.after)
    for differences in DeepDiff(old_settings, new_settings, view="tree", threshold_to_diff_deeper=0).values():
        for difference in differences:
            key = ".".join(map(str, difference.path(output_format="list")))
            if difference.t1 is not notpresent:
                yield SettingValue(key, difference.t1, is_added=False)
            if difference.t2 is not notpresent:
                yield SettingValue(key, difference.t2, is_added=True)


def find_moved_files(plan: Plan) -> dict[str, str]:
    """Map each file that is removed or becomes a symlink to the written file that has identical content."""
    written_paths: dict[bytes, str] = {}
    for change in plan.changes:
        written_paths.setdefault(get_file_data(change.after), change.path)
    destinations = {}
    for change in plan.changes:
        data = get_file_data(change.before)
        if data and data in written_paths and get_change_action(change) in (ChangeAction.REMOVE, ChangeAction.LINK):
            destinations[change.path] = written_paths[data]
    return destinations


def sort_file_changes(workspace: Workspace, plan: Plan) -> list[Change]:
    """Return the file changes in review order: the brain's content, then the adapters, then metadata files."""

    def get_sort_key(change: Change) -> tuple[bool, bool, int]:
        is_metadata = get_basename(change.path) in _METADATA_FILE_NAMES
        is_outside_brain = not is_within(change.path, workspace.brain)
        return is_metadata, is_outside_brain, change.path.count("/")

    return sorted(plan.file_changes, key=get_sort_key)
