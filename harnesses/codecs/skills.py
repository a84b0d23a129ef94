"""The codec for skills, which are directories that every harness reads unchanged."""

import json
import os
import re
from collections.abc import Iterator
from functools import lru_cache

from ...brain.models.asset_kind import AssetKind
from ...core.errors import FileReadError
from ...core.filesystem.overlay_tree import OverlayTree
from ...core.filesystem.tree import Entry, EntryKind, Tree, get_basename, get_parent, is_within, join_path
from ...core.filesystem.working_tree import DEPENDENCY_DIRECTORIES
from ...core.formats.front_matter import parse_front_matter
from ...core.formats.mappings import FlatFields
from ...core.hashing import compute_content_digest, compute_digest
from ...core.text import decode_text, remove_bom
from ..repository import Repository
from .base import Codec, Location, NativeDocument, UnsupportedAssetError
from .comparison import canonicalize_fields

SKILL_MANIFEST = "SKILL.md"
SHARED_SKILLS_DIRECTORY = ".agents/skills"
_IGNORED_NAMES = frozenset({"__pycache__", ".DS_Store"})
# Marks the target of a symlink as a tree path, so that a symlink out of the skill still works when the skill moves.
_TREE_PATH_PREFIX = b"\0"
# The front matter of a skill that was generated from a command.
_COMMAND_MARKER = re.compile(rb"""samebrain["']?:\s+["']?command""")
_MAX_MARKER_OFFSET = 2000
_OWNER_EXECUTE_BIT = 0o100


def find_manifest(tree: Tree, directory: str) -> str | None:
    """Return the path of the SKILL.md in `directory`, in any letter case."""
    for name in tree.list_directory(directory):
        if _is_manifest(name):
            return join_path(directory, name)
    return None


def get_skill_directories(repository: Repository) -> tuple[str, str]:
    """Return the directories of the shared and the private skills.

    Without symlinks, the shared skills are stored in the directory that most harnesses read.
    """
    shared_directory, private_directory = repository.get_asset_paths("skills")
    if not repository.config.links:
        root = repository.workspace.user_home if repository.workspace.is_home else ""
        shared_directory = join_path(root, SHARED_SKILLS_DIRECTORY)
    return shared_directory, private_directory


def find_skills(repository: Repository, parent_directories: tuple[str, ...] | None = None) -> dict[str, str]:
    """Map the name of each skill in `parent_directories`, by default the brain's, to its directory."""
    tree = repository.tree
    directories_by_name: dict[str, str] = {}
    for parent in filter(repository.can_read, parent_directories or get_skill_directories(repository)):
        for name in tree.list_directory(parent):
            directory = join_path(repository.resolve_directory(parent), name)
            is_adapter = directory in repository.lock.assets or _is_symlink_into_brain(repository, directory)
            if not is_adapter and repository.can_read(directory) and find_manifest(tree, directory):
                directories_by_name.setdefault(name, directory)
    return directories_by_name


def _is_symlink_into_brain(repository: Repository, path: str) -> bool:
    brain = repository.workspace.brain
    return not is_within(path, brain) and is_within(repository.tree.resolve_path(path), brain)


def is_executable(entry: Entry) -> bool:
    return entry.kind == EntryKind.FILE and bool(entry.mode & _OWNER_EXECUTE_BIT) and os.name != "nt"


class SkillCodec(Codec):
    """A document's fields map each relative path in the skill to its `Entry`."""

    kind = AssetKind.SKILL
    authority_keys: tuple[str, ...] = ()  # front matter keys that grant permissions or run code in this harness

    def list_locations(self, repository: Repository) -> Iterator[Location]:
        for directory in self.resolve_directories(repository):
            for name in repository.tree.list_directory(directory):
                if not name.startswith("."):
                    yield Location(join_path(directory, name), name)

    def get_asset_name(self, location: Location, document: NativeDocument) -> str | None:
        is_generated = _COMMAND_MARKER.search(document.fields[SKILL_MANIFEST].data, 0, _MAX_MARKER_OFFSET)
        return None if is_generated else location.name

    def get_default_location(self, repository: Repository, name: str, is_private: bool) -> Location:
        directories = self.resolve_directories(repository)
        if not directories:
            raise UnsupportedAssetError("it reads no skills from here")
        return Location(join_path(directories[0], name), name)

    def read_document(self, repository: Repository, location: Location) -> NativeDocument | None:
        tree = repository.tree
        directory = tree.resolve_path(location.path)
        if not find_manifest(tree, directory):
            return None
        for name in tree.list_directory(directory):
            if name in DEPENDENCY_DIRECTORIES and name not in _IGNORED_NAMES:
                raise FileReadError(location.path, f"contains a {name} directory, so it stays where it is")
        entries = {}
        for path in tree.walk_files(directory):
            relative_path = path[len(directory) + 1 :]
            if _IGNORED_NAMES.isdisjoint(relative_path.split("/")):
                name = SKILL_MANIFEST if _is_manifest(relative_path) else relative_path
                entries[name] = _read_entry(repository, directory, path)
        return NativeDocument(entries)

    def write_document(self, overlay: OverlayTree, location: Location, document: NativeDocument | None) -> None:
        directory = location.path
        if document is None:
            overlay.remove_path(directory, prune_to=get_parent(get_parent(directory)))
            return
        if overlay.get_kind(overlay.resolve_parent(directory)) != EntryKind.DIRECTORY:
            overlay.remove_path(directory)
        for path in list(overlay.walk_files(directory)):
            is_ignored = get_basename(get_parent(path)) in _IGNORED_NAMES
            if path[len(directory) + 1 :] not in document.fields and not is_ignored:
                overlay.remove_path(path, prune_to=directory)
        for name, entry in document.fields.items():
            _write_entry(overlay, join_path(directory, name), entry)

    def canonicalize_document(self, document: NativeDocument, location: Location) -> FlatFields:
        return {(name,): _compute_canonical_digest(name, entry) for name, entry in document.fields.items()}

    def normalize_document(self, document: NativeDocument, location: Location) -> FlatFields:
        return {(name,): _compute_entry_digest(entry) for name, entry in document.fields.items()}

    def preserve_formatting(
        self, observed: NativeDocument | None, desired: NativeDocument, location: Location
    ) -> NativeDocument:
        return desired


def _is_manifest(name: str) -> bool:
    return name.lower() == SKILL_MANIFEST.lower()


def _read_entry(repository: Repository, skill_directory: str, path: str) -> Entry:
    tree = repository.tree
    entry = tree.read_entry_nofollow(path)
    if entry is None or entry.kind != EntryKind.SYMLINK:
        return tree.read_file(path)
    target = tree.resolve_path(path)
    if is_within(target, skill_directory):
        return entry
    if not repository.can_read(path):
        raise FileReadError(path, "is a link that leaves the repository, so its skill stays where it is")
    return Entry(EntryKind.SYMLINK, _TREE_PATH_PREFIX + os.fsencode(target))


def _write_entry(overlay: OverlayTree, path: str, entry: Entry) -> None:
    if entry.kind == EntryKind.SYMLINK and entry.data.startswith(_TREE_PATH_PREFIX):
        overlay.create_symlink(path, os.fsdecode(entry.data.removeprefix(_TREE_PATH_PREFIX)))
        return
    old_entry = overlay.read_entry_nofollow(path)
    if old_entry is None or _compute_entry_digest(old_entry) != _compute_entry_digest(entry):
        overlay.set_entry(path, entry)


def _compute_entry_digest(entry: Entry) -> str:
    digest = compute_content_digest(entry.data)
    return digest + "x" if is_executable(entry) else digest


@lru_cache(maxsize=1024)
def _compute_canonical_digest(name: str, entry: Entry) -> str:
    """Digest a Markdown or JSON file by its content. In other files, whitespace and comments may be significant."""
    if entry.kind != EntryKind.FILE or not name.lower().endswith((".md", ".json")):
        return _compute_entry_digest(entry)
    try:
        text = remove_bom(decode_text(entry.data, name))
        if name.lower().endswith(".md"):
            fields, body = parse_front_matter(text, name)
            content = sorted(canonicalize_fields({"fields": fields, "body": body}).items(), key=str)
        else:
            content = json.loads(text)
        return compute_digest(json.dumps([content, is_executable(entry)], default=str, sort_keys=True))
    except (FileReadError, ValueError, RecursionError):
        return _compute_entry_digest(entry)
