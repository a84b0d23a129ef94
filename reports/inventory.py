"""The result of `scan`: the files and settings that each harness has, and how much of them is duplicated."""

from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from ..brain.config import Config, read_config
from ..brain.diagnostic import Diagnostic, DiagnosticKind
from ..brain.lock import EMPTY_LOCK, read_lock
from ..brain.models.asset_kind import AssetKind
from ..brain.workspace import Workspace
from ..core.errors import FileReadError
from ..core.filesystem.tree import Tree
from ..core.formats.mappings import compute_field_digests
from ..core.markdown.blocks import filter_content_blocks, split_blocks
from ..core.markdown.references import is_only_imports
from ..harnesses.asset_discovery import find_executable_extensions, find_untracked_assets
from ..harnesses.discovery import InstructionFile, discover_instruction_files
from ..harnesses.memory_sources import find_memory_sources
from ..harnesses.profiles import Profile, ProfileLayout, SkillOrigin
from ..harnesses.registry import ALL_HARNESSES, HARNESSES, get_title
from ..harnesses.repository import Repository
from ..harnesses.spec import get_scope


class ItemKind(StrEnum):
    """The values are printed by `scan`, also in JSON."""

    INSTRUCTIONS = "instructions"
    RULE = "rule"
    AGENT = "agent"
    PERSONA = "persona"
    SKILL = "skill"
    COMMAND = "command"
    SERVER = "server"
    PERMISSIONS = "permissions"
    MEMORY = "memory"


class ItemMechanism(StrEnum):
    """How an item relates to a brain. The values are printed by `scan`, in JSON as `form`."""

    OWN_COPY = "own copy"  # content that only the harness has
    NATIVE = "native"  # the brain's own file, which the harness reads directly
    LINK = "link"
    INCLUDE = "include"
    CONFIG = "config"  # a reference in a settings file
    COPY = "copy"
    READ_ONLY = "kept"  # its edits are imported, but it is never written


_LISTED_ASSET_KINDS = (
    AssetKind.RULE,
    AssetKind.AGENT,
    AssetKind.SKILL,
    AssetKind.COMMAND,
    AssetKind.SERVER,
    AssetKind.PERMISSIONS,
)


class InventoryItem(NamedTuple):
    harness: str
    path: str
    kind: ItemKind
    mechanism: ItemMechanism
    size: int  # in bytes; 0 for an entry in a settings file
    duplicate_size: int = 0  # the bytes that an earlier item also has
    name: str | None = None


class Inventory(NamedTuple):
    has_brain: bool
    items: list[InventoryItem]
    skipped: list[Diagnostic]

    @property
    def duplicate_size(self) -> int:
        return sum(item.duplicate_size for item in self.items)


def build_inventory(workspace: Workspace) -> Inventory:
    """List what the harnesses have in `workspace`, which need not have a brain or a valid lock."""
    tree = workspace.open_tree()
    config = read_config(tree, workspace)
    try:
        lock = read_lock(tree, workspace)
    except FileReadError:
        lock = EMPTY_LOCK
    repository = Repository(workspace, tree, config or Config(""), lock)
    results = [
        *_scan_instruction_files(repository),
        *_scan_profiles(repository),
        *_scan_asset_adapters(repository),
        *_scan_untracked_assets(repository),
        *_scan_extensions(repository),
        *_scan_memory_sources(repository),
    ]
    items = [result for result in results if isinstance(result, InventoryItem)]
    skipped = [result for result in results if isinstance(result, Diagnostic)]
    return Inventory(config is not None, sorted(items, key=_get_sort_key), skipped)


def serialize_inventory(workspace: Workspace, inventory: Inventory) -> dict[str, Any]:
    """Return the output of `scan --json`."""
    items = [
        {
            "harness": item.harness,
            "path": workspace.format_path(item.path),
            "kind": item.kind.value,
            "form": item.mechanism.value,
            "size": item.size,
            "duplicate_size": item.duplicate_size,
            "name": item.name or "",
        }
        for item in inventory.items
    ]
    skipped = [
        {"path": workspace.format_path(diagnostic.path), "reason": diagnostic.message}
        for diagnostic in inventory.skipped
    ]
    return {
        "has_brain": inventory.has_brain,
        "items": items,
        "skipped": skipped,
        "duplicate_size": inventory.duplicate_size,
    }


def _get_sort_key(item: InventoryItem) -> tuple[bool, int, int]:
    """Instruction files come first, from the root down. Ties are ordered by harness."""
    is_instructions = item.kind == ItemKind.INSTRUCTIONS
    depth = item.path.count("/") if is_instructions else 0
    return not is_instructions, depth, list(ALL_HARNESSES).index(item.harness)


def _get_untracked_mechanism(tree: Tree, path: str) -> ItemMechanism:
    return ItemMechanism.LINK if tree.is_symlink(path) else ItemMechanism.OWN_COPY


def _measure_text(tree: Tree, path: str) -> int:
    return len(tree.read_text_or_empty(path).encode())


def _measure_asset(tree: Tree, path: str, key: tuple[str, ...]) -> int:
    if key:
        return 0
    file_paths = tree.walk_files(path) if tree.is_directory(path) else [path]
    entries = [tree.read_entry(tree.resolve_path(file_path)) for file_path in file_paths]
    return sum(len(entry.data) for entry in entries if entry is not None)


def _scan_instruction_files(repository: Repository) -> Iterator[InventoryItem | Diagnostic]:
    discovery = discover_instruction_files(
        repository.tree, repository.workspace, repository.harness_directories, repository.config, repository.lock
    )
    yield from discovery.skipped
    block_keys_by_directory: defaultdict[str, set[str]] = defaultdict(set)
    for file in discovery.files:
        if not repository.can_read(file.path):
            yield Diagnostic(DiagnosticKind.SKIPPED, file.path, "is a link that leaves the repository")
            continue
        try:
            yield _describe_instruction_file(repository, file, block_keys_by_directory[file.directory])
        except FileReadError as error:
            yield Diagnostic(DiagnosticKind.SKIPPED, file.path, error.cause, error.line)


def _describe_instruction_file(repository: Repository, file: InstructionFile, seen_keys: set[str]) -> InventoryItem:
    """`seen_keys` holds the block keys of the earlier files in the same directory, and is extended."""
    text = repository.tree.read_text(file.path)
    kind = ItemKind.RULE if file.is_rule else ItemKind.INSTRUCTIONS
    size = len(text.encode())
    known_mechanism = _find_known_mechanism(repository, file)
    if known_mechanism is not None:
        return InventoryItem(file.harness, file.path, kind, known_mechanism, size)
    blocks = split_blocks(text).blocks
    duplicate_size = sum(len((block.gap + block.text).encode()) for block in blocks if block.key in seen_keys)
    seen_keys.update(block.key for block in blocks)
    if blocks and all(is_only_imports(block.text) for block in filter_content_blocks(blocks)):
        return InventoryItem(file.harness, file.path, kind, ItemMechanism.INCLUDE, size)
    return InventoryItem(file.harness, file.path, kind, ItemMechanism.OWN_COPY, size, duplicate_size)


def _find_known_mechanism(repository: Repository, file: InstructionFile) -> ItemMechanism | None:
    """Return the mechanism of `file` if it follows from the file type or the lock, without reading the content."""
    lock = repository.lock
    if repository.tree.is_symlink(file.path):
        return ItemMechanism.LINK
    record = lock.adapters.get(file.path)
    if record is not None:
        # A regular file where the lock records a symlink has replaced the adapter.
        return ItemMechanism.OWN_COPY if record.link else ItemMechanism(record.mechanism)
    if file.directory and file.directory not in lock.packages:
        return None
    scope = get_scope(repository.workspace, file.directory, lock.instructions_path)
    return ItemMechanism.NATIVE if file.path == scope.instructions_path else None


def _scan_profiles(repository: Repository) -> Iterator[InventoryItem]:
    if not repository.workspace.is_home:
        return
    for harness in HARNESSES.values():
        layout = harness.profiles
        if layout is None:
            continue
        for profile in layout.list_profiles(repository.tree, repository.harness_directories[harness.name]):
            yield from _scan_profile(repository.tree, layout, profile)


def _scan_profile(tree: Tree, layout: ProfileLayout, profile: Profile) -> Iterator[InventoryItem]:
    kinds_by_path = {layout.persona_file: ItemKind.PERSONA}
    kinds_by_path |= {memory_file.path: ItemKind.MEMORY for memory_file in layout.memory_files}
    for relative_path, kind in kinds_by_path.items():
        path = profile.get_path(tree, relative_path)
        if layout.is_stock_persona(tree.read_text_or_empty(path)):
            continue
        name = profile.name if kind == ItemKind.PERSONA else None
        mechanism = _get_untracked_mechanism(tree, path)
        yield InventoryItem(layout.harness, path, kind, mechanism, _measure_text(tree, path), name=name)
    for skill in layout.list_skills(tree, profile):
        if skill.origin in (SkillOrigin.OWN, SkillOrigin.EDITED):
            size = _measure_text(tree, f"{skill.directory}/SKILL.md")
            yield InventoryItem(layout.harness, skill.directory, ItemKind.SKILL, ItemMechanism.OWN_COPY, size)


def _scan_asset_adapters(repository: Repository) -> Iterator[InventoryItem]:
    for record in repository.lock.assets.values():
        if record.kind in _LISTED_ASSET_KINDS:
            mechanism = ItemMechanism(record.mechanism)
            size = _measure_asset(repository.tree, record.path, record.key)
            yield InventoryItem(record.harness, record.path, ItemKind(record.kind), mechanism, size, name=record.name)


def _scan_untracked_assets(repository: Repository) -> Iterator[InventoryItem | Diagnostic]:
    seen_digests = set()
    for asset in find_untracked_assets(repository):
        document = asset.document
        if isinstance(document, FileReadError):
            yield Diagnostic(DiagnosticKind.SKIPPED, document.path, document.cause, document.line)
            continue
        location = asset.location
        mechanism = _get_untracked_mechanism(repository.tree, location.path)
        size = _measure_asset(repository.tree, location.path, location.key)
        duplicate_size = 0
        if mechanism == ItemMechanism.OWN_COPY:
            digests = compute_field_digests(asset.codec.normalize_document(document, location))
            if digests in seen_digests:
                duplicate_size = size
            seen_digests.add(digests)
        kind = ItemKind(asset.codec.kind)
        yield InventoryItem(asset.codec.harness, location.path, kind, mechanism, size, duplicate_size, location.name)


def _scan_extensions(repository: Repository) -> Iterator[Diagnostic]:
    for harness, path, key in find_executable_extensions(repository):
        message = f"is code that is tied to {get_title(harness)}"
        yield Diagnostic(DiagnosticKind.SKIPPED, path, f"{key}: {message}" if key else message)


def _scan_memory_sources(repository: Repository) -> Iterator[InventoryItem]:
    for source in find_memory_sources(repository):
        size = _measure_text(repository.tree, source.path)
        yield InventoryItem(source.harness, source.path, ItemKind.MEMORY, ItemMechanism.OWN_COPY, size)
