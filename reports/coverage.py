"""The coverage matrix: whether each harness refers to each asset, copies it, or has its own version."""

from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from ..brain.adapter_record import AdapterRecord
from ..brain.models.asset_kind import AssetKind
from ..brain.workspace import Workspace
from ..core.filesystem.tree import get_parent
from ..harnesses.codecs.registry import get_codecs
from ..harnesses.registry import ALL_HARNESSES
from ..harnesses.repository import Repository, open_repository
from ..harnesses.spec import LoadedFile, Scope
from .inventory import Inventory, InventoryItem, ItemKind, ItemMechanism, build_inventory

# A category with more assets than this is collapsed into one row.
_MAX_ROWS_PER_CATEGORY = 6
# The root and one package are enough to show how a harness loads each.
_SAMPLED_SCOPE_COUNT = 2
_PROFILE_KINDS = (AssetKind.PROFILE_FILE, AssetKind.REVIEWED_MEMORY, AssetKind.ROUTINES)
_NAMED_KINDS = (AssetKind.RULE, AssetKind.AGENT, AssetKind.COMMAND, AssetKind.SERVER, AssetKind.PERMISSIONS)


class CoverageState(StrEnum):
    REFERENCE = "reference"  # the harness reads the brain
    COPY = "copy"  # the harness reads a copy that `sync` updates
    OWN = "own"  # the asset is not in a brain


class CoverageCell(NamedTuple):
    state: CoverageState
    paths: frozenset[str]


class CoverageMatrix(NamedTuple):
    inventory: Inventory
    harnesses: list[str]  # the columns
    rows: dict[str, dict[str, CoverageCell]]  # by row label, then by harness
    saved_bytes: int = 0  # the size of the copies that symlinks replace


class _Category(StrEnum):
    """The groups of rows, in display order. Each value of `ItemKind` is one."""

    INSTRUCTIONS = "instructions"
    PACKAGES = "packages"
    RULE = "rule"
    AGENT = "agent"
    PERSONA = "persona"
    SKILL = "skill"
    COMMAND = "command"
    SERVER = "server"
    PERMISSIONS = "permissions"
    MEMORY = "memory"


class _Delivery(NamedTuple):
    """One path through which one harness gets one asset."""

    category: _Category
    name: str | None
    harness: str
    state: CoverageState
    path: str


def build_coverage_matrix(workspace: Workspace) -> CoverageMatrix:
    """Return the coverage matrix of `workspace`, which need not have a brain."""
    inventory = build_inventory(workspace)
    if not inventory.has_brain:
        deliveries = [_create_item_delivery(workspace, item) for item in inventory.items]
        return CoverageMatrix(inventory, _list_columns(deliveries, set()), _build_rows(deliveries))
    repository = open_repository(workspace)
    deliveries = list(_iter_instruction_deliveries(repository))
    for record in repository.lock.list_records():
        deliveries += _iter_adapter_deliveries(repository, record)
    managed_paths = {delivery.path for delivery in deliveries}
    for item in inventory.items:
        if item.mechanism == ItemMechanism.OWN_COPY and item.path not in managed_paths:
            deliveries.append(_create_item_delivery(workspace, item))
    columns = _list_columns(deliveries, set(repository.config.harnesses))
    saved_bytes = sum(item.size for item in inventory.items if item.mechanism == ItemMechanism.LINK)
    return CoverageMatrix(inventory, columns, _build_rows(deliveries), saved_bytes)


def _list_columns(deliveries: list[_Delivery], enabled_harnesses: set[str]) -> list[str]:
    names = enabled_harnesses | {delivery.harness for delivery in deliveries}
    return [name for name in ALL_HARNESSES if name in names]


def _build_rows(deliveries: list[_Delivery]) -> dict[str, dict[str, CoverageCell]]:
    """A cell has the state of its first delivery and the paths of all."""
    states: dict[tuple[str, str], CoverageState] = {}
    paths: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for category in _Category:
        members = [delivery for delivery in deliveries if delivery.category == category]
        asset_count = len({delivery.name for delivery in members})
        for delivery in sorted(members, key=lambda delivery: delivery.name or ""):
            cell_key = (_format_row_label(delivery, asset_count), delivery.harness)
            states.setdefault(cell_key, delivery.state)
            paths[cell_key].add(delivery.path)
    rows: dict[str, dict[str, CoverageCell]] = {}
    for (label, harness), state in states.items():
        rows.setdefault(label, {})[harness] = CoverageCell(state, frozenset(paths[label, harness]))
    return rows


def _format_row_label(delivery: _Delivery, asset_count: int) -> str:
    if asset_count > _MAX_ROWS_PER_CATEGORY:
        return f"{asset_count} {delivery.category}s"
    if delivery.name:
        return f"{delivery.category} {delivery.name}"
    return delivery.category.value


def _get_scope_category(directory: str) -> _Category:
    return _Category.PACKAGES if directory else _Category.INSTRUCTIONS


def _create_item_delivery(workspace: Workspace, item: InventoryItem) -> _Delivery:
    category = _Category(item.kind)
    is_in_package = not workspace.is_home and "/" in item.path and not item.path.startswith(".")
    if item.kind == ItemKind.INSTRUCTIONS and is_in_package:
        category = _Category.PACKAGES
    state = CoverageState.OWN if item.mechanism == ItemMechanism.OWN_COPY else CoverageState.REFERENCE
    return _Delivery(category, item.name or None, item.harness, state, item.path)


def _iter_instruction_deliveries(repository: Repository) -> Iterator[_Delivery]:
    """Simulate each enabled harness, because one can get the instructions without an adapter of its own."""
    scopes = list(repository.scopes.values())[:_SAMPLED_SCOPE_COUNT]
    for harness in repository.harnesses:
        for scope in scopes:
            for loaded_file in repository.load_instructions(harness, scope.directory):
                state = _classify_loaded_file(repository, scope, loaded_file)
                if state is not None:
                    yield _Delivery(_get_scope_category(scope.directory), None, harness.name, state, loaded_file.path)


def _classify_loaded_file(repository: Repository, scope: Scope, loaded_file: LoadedFile) -> CoverageState | None:
    """Return how `loaded_file` delivers the instructions of `scope`, or None if it does not."""
    record = repository.lock.get_record(loaded_file.path)
    if record is not None and scope.instructions_path in record.copies:
        return CoverageState.COPY
    source_paths = [loaded_file.real_path]
    if record is not None:
        source_paths += [repository.tree.resolve_path(source) for source in record.sources]
    return CoverageState.REFERENCE if scope.instructions_path in source_paths else None


def _iter_adapter_deliveries(repository: Repository, record: AdapterRecord) -> Iterator[_Delivery]:
    state = _classify_adapter_record(repository, record)
    if record.kind == AssetKind.SKILL:
        for harness in _list_skill_readers(repository, get_parent(record.path)):
            yield _Delivery(_Category.SKILL, record.name, harness, state, record.path)
    elif record.kind in (AssetKind.INSTRUCTIONS, AssetKind.ALIAS):
        yield _Delivery(_get_scope_category(record.directory), None, record.harness, state, record.path)
    elif record.kind in _PROFILE_KINDS:
        yield _Delivery(_Category.AGENT, _get_profile_agent_name(record), record.harness, state, record.path)
    elif record.is_memory:
        yield _Delivery(_Category.MEMORY, None, record.harness, state, record.path)
    elif record.kind in _NAMED_KINDS:
        yield _Delivery(_Category(record.kind), record.name or None, record.harness, state, record.path)


def _classify_adapter_record(repository: Repository, record: AdapterRecord) -> CoverageState:
    if record.kind in _PROFILE_KINDS:
        # All files of a profile get the same state, although some of them are always copies.
        return CoverageState.REFERENCE if repository.config.links else CoverageState.COPY
    if record.is_memory and not record.copies:
        return CoverageState.REFERENCE
    if record.kind == AssetKind.AGENT and _has_profiles(record.harness):
        return CoverageState.REFERENCE
    is_copy = record.mechanism in (ItemMechanism.COPY, ItemMechanism.READ_ONLY)
    return CoverageState.COPY if is_copy else CoverageState.REFERENCE


def _has_profiles(harness: str) -> bool:
    return harness in ALL_HARNESSES and ALL_HARNESSES[harness].profiles is not None


def _get_profile_agent_name(record: AdapterRecord) -> str:
    """The source of a profile file is `agents/NAME/...` in the brain."""
    _, _, path_in_agents = record.sources[0].partition("agents/")
    return path_in_agents.split("/")[0]


def _list_skill_readers(repository: Repository, skills_directory: str) -> list[str]:
    """Return the enabled harnesses that load skills from `skills_directory`."""
    real_directory = repository.resolve_directory(skills_directory)
    readers = []
    for harness in repository.config.harnesses:
        codec = get_codecs(harness).skills
        if codec is None:
            continue
        directories = repository.resolve_search_paths(harness, codec.directories)
        if any(repository.resolve_directory(directory) == real_directory for directory in directories):
            readers.append(harness)
    return readers
