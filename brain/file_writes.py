"""Writes changes to disk, each file atomically. Only `transaction` calls this module."""

import errno
import os
from contextlib import suppress

from ..core.filesystem.overlay_tree import Change
from ..core.filesystem.tree import Entry, EntryKind

TEMPORARY_SUFFIX = ".samebrain-new"


def write_changes(root: str, changes: list[Change]) -> None:
    """Make each path below `root` hold its `after` entry."""
    for change in sorted(filter(_needs_removal, changes), key=lambda change: change.path, reverse=True):
        _remove_entry(os.path.normpath(os.path.join(root, change.path)), change)
    # Symlinks go last, so that a harness that starts meanwhile finds their targets.
    for change in sorted(changes, key=lambda change: (_is_kind(change.after, EntryKind.SYMLINK), change.path)):
        if change.after:
            write_entry(os.path.normpath(os.path.join(root, change.path)), change.after)


def write_entry(absolute_path: str, entry: Entry) -> None:
    if entry.kind == EntryKind.DIRECTORY:
        os.makedirs(absolute_path, exist_ok=True)
        os.chmod(absolute_path, entry.mode)
        return
    os.makedirs(os.path.dirname(absolute_path), exist_ok=True)
    temporary_path = absolute_path + TEMPORARY_SUFFIX
    remove_file(temporary_path)
    if entry.kind == EntryKind.SYMLINK:
        os.symlink(os.fsdecode(entry.data), temporary_path)
    else:
        with open(temporary_path, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(entry.data)
            file.flush()
            os.fsync(file.fileno())
        os.chmod(temporary_path, entry.mode)
    os.replace(temporary_path, absolute_path)


def remove_file(absolute_path: str) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        os.unlink(absolute_path)


def _is_kind(entry: Entry | None, kind: EntryKind) -> bool:
    return entry is not None and entry.kind == kind


def _needs_removal(change: Change) -> bool:
    """A rename replaces a file or a symlink, but neither replaces a directory nor is replaced by one."""
    if change.before is None or change.after is None:
        return change.before is not None
    return _is_kind(change.before, EntryKind.DIRECTORY) != _is_kind(change.after, EntryKind.DIRECTORY)


def _remove_entry(absolute_path: str, change: Change) -> None:
    if not _is_kind(change.before, EntryKind.DIRECTORY):
        remove_file(absolute_path)
        return
    try:
        os.rmdir(absolute_path)
    except OSError as error:
        # A directory that has gained files since the plan was made stays.
        if change.after or error.errno not in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOENT):
            raise
