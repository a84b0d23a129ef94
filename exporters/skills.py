"""Chooses the adapters for skills."""

from collections.abc import Container, Iterable
from typing import NamedTuple

from ..brain.adapter_record import AdapterRecord
from ..brain.models.asset_kind import AssetKind
from ..core.filesystem.tree import get_parent, is_within, join_path
from ..harnesses.codecs.base import Location, NativeDocument, get_location
from ..harnesses.codecs.registry import get_codecs
from ..harnesses.codecs.skills import SkillCodec, find_manifest, find_skills
from ..harnesses.registry import SHARED_HARNESS
from ..harnesses.repository import Repository
from .desired_adapter import DesiredState


class _SkillReader(NamedTuple):
    codec: SkillCodec
    directories: list[str]  # resolved


def add_skill_adapters(state: DesiredState) -> None:
    """Give each skill an adapter in one directory of every enabled harness that does not read it already."""
    repository = state.repository
    skills = find_skills(repository)
    if not skills:
        return
    readers = _list_readers(repository, repository.config.harnesses)
    shared_readers = _list_readers(repository, (SHARED_HARNESS,))
    shared_reader = shared_readers[0] if shared_readers else None
    private_directories = _find_private_skills(repository, list(skills.values()))
    ignored_paths = _find_ignored_files(repository, skills.values())
    for name, directory in skills.items():
        is_private = directory in private_directories
        for codec, location in _choose_locations(state, name, directory, readers, shared_reader):
            if shared_reader and get_parent(location.path) in shared_reader.directories:
                codec = shared_reader.codec
            if repository.config.links:
                reason = "the tool follows a symlink to a skill's directory"
                state.add_asset(codec, location, None, reason, is_private, link=directory)
            else:
                document = codec.read_document(repository, location._replace(path=directory))
                if document and not is_private:
                    document = _remove_ignored_files(document, directory, ignored_paths)
                state.add_asset(codec, location, document, "links are off", is_private, copies=(directory,))


def _list_readers(repository: Repository, harnesses: tuple[str, ...]) -> list[_SkillReader]:
    readers = []
    for harness in harnesses:
        codec = get_codecs(harness).skills
        search_paths = repository.resolve_search_paths(harness, codec.directories) if codec else []
        if codec and search_paths:
            readers.append(_SkillReader(codec, [repository.resolve_directory(path) for path in search_paths]))
    return readers


def _find_private_skills(repository: Repository, directories: list[str]) -> set[str]:
    private_directories = {path for path in directories if is_within(path, repository.workspace.private_directory)}
    if repository.config.links:
        return private_directories
    # Without symlinks the skills are outside the brain, where git may ignore some of them.
    manifests = {find_manifest(repository.tree, path) or path: path for path in directories}
    return private_directories | {manifests[path] for path in repository.tree.find_ignored(manifests)}


def _find_ignored_files(repository: Repository, directories: Iterable[str]) -> Container[str]:
    if repository.config.links:
        return ()
    tree = repository.tree
    return tree.find_ignored([path for directory in directories for path in tree.walk_files(directory)])


def _remove_ignored_files(document: NativeDocument, directory: str, ignored_paths: Container[str]) -> NativeDocument:
    """The rule that ignores a file of the skill in `directory` need not match its copy, which could be committed."""
    files = {name: entry for name, entry in document.fields.items() if join_path(directory, name) not in ignored_paths}
    return document._replace(fields=files)


def _choose_locations(
    state: DesiredState, name: str, directory: str, readers: list[_SkillReader], shared_reader: _SkillReader | None
) -> list[tuple[SkillCodec, Location]]:
    repository = state.repository
    locations = []
    for record in state.find_records(AssetKind.SKILL, name):
        reader = _find_reader_of_record(record, readers, shared_reader)
        # Scripts name a skill by its old path, so a symlink stays there. A copy would only be listed twice.
        if reader and (repository.config.links or record.is_read_only):
            locations.append((reader.codec, get_location(record)))
    real_path = repository.tree.resolve_path(directory)
    for reader in readers:
        paths = [real_path, *(location.path for _, location in locations)]
        if not any(get_parent(path) in reader.directories for path in paths):
            locations.append((reader.codec, reader.codec.get_default_location(repository, name, is_private=False)))
    return locations


def _find_reader_of_record(
    record: AdapterRecord, readers: list[_SkillReader], shared_reader: _SkillReader | None
) -> _SkillReader | None:
    """Return the harness for which the location of `record` is kept, or None if it has become obsolete."""
    parent_directory = get_parent(record.path)
    if shared_reader and record.is_imported and parent_directory in shared_reader.directories:
        return shared_reader
    own_readers = [reader for reader in readers if reader.codec.harness == record.harness]
    other_readers = [reader for reader in readers if parent_directory in reader.directories]
    return next(iter(own_readers + other_readers), None)
