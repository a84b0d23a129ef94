"""Builds the context from which harnesses choose their instruction adapters, from the lock and the tree alone."""

from collections.abc import Callable, Container
from typing import NamedTuple

from ..brain.adapter_record import AdapterRecord
from ..brain.models.asset_kind import AssetKind
from ..core.markdown.blocks import split_blocks
from ..core.secrets import find_secrets
from ..harnesses.ownership import can_write
from ..harnesses.registry import SHARED_HARNESS, get_spec
from ..harnesses.repository import Repository
from ..harnesses.spec import AGENTS_FILE, HarnessSpec, LayoutContext, Scope


class _PathSet(NamedTuple):
    """The set of the paths for which `predicate` is true."""

    predicate: Callable[[str], bool]

    def __contains__(self, path: object) -> bool:
        return isinstance(path, str) and self.predicate(path)


def list_layout_harnesses(repository: Repository) -> list[HarnessSpec]:
    """Return the enabled harnesses. In a project the owner of AGENTS.md is always one of them."""
    if repository.workspace.is_home:
        return repository.harnesses
    return [get_spec(SHARED_HARNESS), *repository.harnesses]


def create_layout_context(
    repository: Repository, scope: Scope, planned_paths: Container[str] = (), query_git: bool = True
) -> LayoutContext:
    """Without `query_git`, only the paths that the lock lists count as ignored by git."""
    tree = repository.tree
    lock = repository.lock
    is_private_scope = repository.is_private_scope(scope)

    def is_ignored(path: str) -> bool:
        return is_private_scope or (bool(tree.find_ignored([path])) if query_git else path in lock.ignored_paths)

    return LayoutContext(
        tree=tree,
        workspace=repository.workspace,
        harness_directories=repository.harness_directories,
        scope=scope,
        allows_symlinks=repository.config.links,
        is_shared_layout=repository.config.instructions == AGENTS_FILE,
        existing_paths=_PathSet(lambda path: path in lock.adapters or (tree.exists(path) and path not in lock.assets)),
        skipped_paths=_PathSet(lambda path: is_unusable(repository, path)),
        secret_paths=_PathSet(lambda path: retains_secret(repository, path)),
        ignored_paths=_PathSet(is_ignored),
        enabled_harnesses=repository.config.harnesses,
        planned_paths=planned_paths,
        records=lock.adapters,
    )


def is_working_package_layout(repository: Repository, scope: Scope, records: list[AdapterRecord]) -> bool:
    """Return whether `records` are plain references through which every harness loads the package `scope`.

    Such a layout would be kept whatever the harnesses choose, so a check of a monorepo need not ask them.
    """
    if not scope.directory or scope.directory not in repository.scopes:
        return False
    if scope.list_brain_directories(repository.tree, repository.workspace):
        return False
    if not all(_is_plain_reference(repository, scope, record) for record in records):
        return False
    for harness in repository.harnesses:
        if not harness.reads_instructions:
            continue
        files = repository.load_instructions(harness, scope.directory)
        if any(file.problem for file in files) or all(file.real_path != scope.instructions_path for file in files):
            return False
    return True


def _is_plain_reference(repository: Repository, scope: Scope, record: AdapterRecord) -> bool:
    config = repository.config
    if record.harness not in config.harnesses or config.is_ignored(record.path):
        return False
    has_flags = record.has_secret or record.is_read_only or record.kind != AssetKind.INSTRUCTIONS
    return not has_flags and not record.copies and record.sources == (scope.instructions_path,)


def is_unusable(repository: Repository, path: str) -> bool:
    """Return whether no instruction adapter may be written at `path`."""
    if repository.config.is_ignored(path):
        return True
    if record := repository.lock.adapters.get(path):
        return record.is_read_only
    return (repository.tree.exists(path) and path not in repository.lock.assets) or not can_write(repository, path)


def retains_secret(repository: Repository, path: str) -> bool:
    """Return whether a credential that an import left in the adapter `path` is still there."""
    record = repository.lock.adapters.get(path)
    if record is None or not record.has_secret or repository.tree.is_symlink(path):
        return False
    return any(find_secrets(block.text) for block in split_blocks(repository.tree.read_text_or_empty(path)).blocks)
