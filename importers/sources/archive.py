"""Reads a tar archive of agent profiles into memory. Nothing is extracted to disk."""

import os
import re
import tarfile
import zlib
from collections.abc import Callable

from ...core.errors import UsageError
from ...core.filesystem.overlay_tree import EmptyTree, OverlayTree
from ...core.filesystem.tree import MAX_FILE_BYTES, Entry, EntryKind, Tree

ARCHIVE_SUFFIX = re.compile(r"\.(?:tar(?:\.(?:gz|bz2|xz))?|tgz)$", re.IGNORECASE)
MAX_ARCHIVE_BYTES = 256 * 2**20
MAX_ARCHIVE_MEMBERS = 100_000
_MAX_PROFILE_DEPTH = 3  # as in .hermes/profiles/NAME


def read_archive(archive_path: str, is_readable: Callable[[str], bool]) -> Tree:
    """Return a tree with the members whose path within a profile satisfies `is_readable`.

    Raises `UsageError` if the archive is corrupt, exceeds a limit, or has a member outside its root.
    """
    try:
        with tarfile.open(archive_path, "r|*") as archive:
            return _read_members(archive, archive_path, is_readable)
    except (tarfile.TarError, EOFError, OSError, zlib.error) as error:
        raise UsageError(f"{archive_path}: cannot be read as a tar archive: {error}") from None


def _read_members(archive: tarfile.TarFile, archive_path: str, is_readable: Callable[[str], bool]) -> Tree:
    tree = OverlayTree(EmptyTree(os.sep + "archive"))
    total_bytes = 0
    for index, member in enumerate(archive):
        parts = [part for part in member.name.split("/") if part not in ("", ".")]
        if ".." in parts or member.name.startswith("/"):
            raise UsageError(f"{archive_path}: the member {member.name!r} leads out of the archive, so it is refused")
        if index > MAX_ARCHIVE_MEMBERS:
            raise UsageError(f"{archive_path}: has more than {MAX_ARCHIVE_MEMBERS:,} members")
        if not any(is_readable("/".join(parts[depth:])) for depth in range(_MAX_PROFILE_DEPTH + 1)):
            continue
        path = "/".join(parts)
        if member.issym():
            tree.set_entry(path, Entry(EntryKind.SYMLINK, os.fsencode(member.linkname)))
            continue
        file = archive.extractfile(member) if member.isfile() else None
        if file:
            total_bytes += member.size
            if member.size > MAX_FILE_BYTES or total_bytes > MAX_ARCHIVE_BYTES:
                raise UsageError(f"{archive_path}: {member.name} is past the size limit for a file or an archive")
            tree.write_file(path, file.read(), member.mode & 0o755 | 0o600)
    return tree
