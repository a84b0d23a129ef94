"""Finds the skills, commands, agents, servers and rules that harnesses hold and that the lock does not record."""

from collections.abc import Iterator
from typing import NamedTuple

from ..brain.adapter_record import AdapterRecord
from ..core.errors import FileReadError
from ..core.filesystem.tree import get_parent, is_within, join_path
from ..core.formats.parsing import read_setting
from ..core.hashing import compute_digest
from .codecs.base import Codec, Location, NativeDocument
from .codecs.generated import GeneratedFileCodec
from .codecs.registry import get_codecs
from .codecs.skills import SKILL_MANIFEST, get_skill_directories
from .registry import ALL_HARNESSES, HARNESSES
from .repository import Repository

_LOCATION_DIGEST_SIZE = 3


class DiscoveredAsset(NamedTuple):
    codec: Codec
    location: Location
    document: NativeDocument | FileReadError


class ExecutableExtension(NamedTuple):
    """A hook or a plugin: a file, a directory, or the entry `key` of a settings file."""

    harness: str
    path: str
    key: str


def compute_location_digest(location: Location) -> str:
    """Return the key under which the lock's baseline lists the asset at `location`."""
    return "item:" + compute_digest(location.id, _LOCATION_DIGEST_SIZE)


def get_codec(record: AdapterRecord) -> Codec:
    """Return the codec that reads and writes the adapter of `record`."""
    codec = get_codecs(record.harness).get_codec(record.kind) if record.harness in ALL_HARNESSES else None
    return codec or GeneratedFileCodec(record.harness)


def find_untracked_assets(repository: Repository) -> Iterator[DiscoveredAsset]:
    """Yield each asset once, for the first harness that reads its location."""
    visited_ids: set[str] = set()
    for harness in ALL_HARNESSES:
        for codec in get_codecs(harness).list_present_codecs(repository):
            yield from _find_codec_assets(repository, codec, visited_ids)


def find_executable_extensions(repository: Repository) -> Iterator[ExecutableExtension]:
    """Yield each hook or plugin that a harness has configured in `repository`."""
    tree = repository.tree
    for harness in HARNESSES:
        for search_path in repository.resolve_search_paths(harness, get_codecs(harness).extension_paths):
            path, _, key = search_path.partition("#")
            has_content = read_setting(tree, path, key) if key else tree.is_file(path) or tree.list_directory(path)
            if has_content:
                yield ExecutableExtension(harness, path, key)


def _find_codec_assets(repository: Repository, codec: Codec, visited_ids: set[str]) -> Iterator[DiscoveredAsset]:
    try:
        for location in codec.list_locations(repository):
            if location.id in visited_ids or _is_tracked(repository, location):
                continue
            visited_ids.add(location.id)
            if asset := _read_asset(repository, codec, location):
                yield asset
    except FileReadError as error:
        if error.path not in visited_ids and not repository.config.is_ignored(error.path):
            visited_ids.add(error.path)
            yield DiscoveredAsset(codec, Location(error.path, ""), error)


def _is_tracked(repository: Repository, location: Location) -> bool:
    """Return whether `location` is an adapter, is ignored, or is itself a source of the brain."""
    records = repository.lock.assets
    if location.id in records or join_path(location.path, SKILL_MANIFEST) in records:
        return True
    if repository.config.is_ignored(location.path):
        return True
    if not repository.config.links:
        shared_directory, _ = get_skill_directories(repository)
        if get_parent(location.path) == repository.resolve_directory(shared_directory):
            return True
    return is_within(repository.tree.resolve_path(location.path), repository.workspace.brain)


def _read_asset(repository: Repository, codec: Codec, location: Location) -> DiscoveredAsset | None:
    """Return None if the harness does not load `location` as an asset."""
    tree = repository.tree
    try:
        if not repository.can_read(location.path):
            raise FileReadError(location.path, "is a link that leaves the repository, so it is not read or replaced")
        if tree.is_symlink(location.path) and not tree.is_directory(location.path):
            tree.read_file(location.path)  # raises for a dangling or looping symlink
        document = codec.read_document(repository, location)
    except FileReadError as error:
        return DiscoveredAsset(codec, location, error)
    name = codec.get_asset_name(location, document) if document else None
    if document is None or name is None:
        return None
    return DiscoveredAsset(codec, location._replace(name=name), document)
