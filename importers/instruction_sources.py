"""Reads one scope's instruction files, and extracts what each holds that the brain may lack."""

from collections.abc import Sequence
from typing import NamedTuple

from ..brain.adapter_record import AdapterRecord
from ..brain.diagnostic import DiagnosticKind
from ..brain.models.asset_kind import AssetKind
from ..core.errors import FileReadError
from ..core.filesystem.tree import EntryKind, get_basename, get_parent, is_within
from ..core.markdown.block_kind import BlockKind
from ..core.markdown.blocks import Block, Document, split_blocks
from ..core.merge.conflicts import Origin
from ..core.secrets import find_secrets
from ..core.text import decode_lenient
from ..harnesses.discovery import InstructionFile
from ..harnesses.ownership import can_write, is_managed_externally, is_written_for_people
from ..harnesses.registry import get_spec
from ..harnesses.rendering import is_only_file, remove_references
from ..harnesses.spec import USER_HOME_KEY, Scope
from .builder import PlanBuilder
from .preferences import rank_harness
from .three_way import merge_adapter_edits

_MAX_LINK_TEXT_BYTES = 256
_BELOW_ALL_HEADINGS = 7


class Source(NamedTuple):
    """The blocks of one real file that are to be merged into a scope's instructions."""

    real_path: str
    origins: list[Origin]  # every name under which a harness reads it
    document: Document
    is_private: bool = False
    destination: str | None = None  # the only/ file for the blocks that it alone has
    mode: int | None = None


def split_secret_blocks(builder: PlanBuilder, path: str, blocks: Sequence[Block]) -> tuple[list[Block], list[Block]]:
    """Return the blocks of `path` that may be imported, and those with a credential that git does not have yet."""
    importable_blocks = []
    secret_blocks = []
    for block in blocks:
        if _has_uncommitted_secret(builder, path, block):
            secret_blocks.append(block)
        else:
            importable_blocks.append(block)
    return importable_blocks, secret_blocks


def read_sources(builder: PlanBuilder, scope: Scope, current_path: str, files: list[InstructionFile]) -> list[Source]:
    """Return a source for each real file among `files`. `current_path` is the scope's text so far, or empty."""
    files_by_real_path: dict[str, list[InstructionFile]] = {}
    for file in sorted(files, key=lambda file: rank_harness(builder.request.prefer, file.harness)):
        if real_path := _resolve_importable_file(builder, file, current_path):
            files_by_real_path.setdefault(real_path, []).append(file)
    sources = []
    for real_path, names in files_by_real_path.items():
        try:
            text = builder.original.read_text(real_path if builder.original.is_file(real_path) else names[0].path)
        except FileReadError as error:
            for file in names:
                builder.skip_path(file.path, error.cause, error.line)
            continue
        if source := _read_source(builder, scope, real_path, names, text):
            sources.append(source)
    return sources


def record_imported_file(builder: PlanBuilder, file: InstructionFile, has_secret: bool = False) -> None:
    """Put `file` in the lock, so that the export replaces it with an adapter or removes it."""
    record = builder.lock.adapters.get(file.path)
    if record is None or record.is_read_only:
        is_alias = file.name in get_spec(file.harness).alias_files
        kind = AssetKind.ALIAS if is_alias else AssetKind.INSTRUCTIONS
        record = AdapterRecord(file.path, file.harness, kind, file.directory)
    builder.record_imported_asset(record._replace(has_secret=has_secret or record.has_secret))


def _has_uncommitted_secret(builder: PlanBuilder, path: str, block: Block) -> bool:
    for secret in find_secrets(block.text):
        value = block.text[secret.start : secret.end]
        is_brain_in_repository = is_within(builder.workspace.brain, "")
        is_committed = is_brain_in_repository and value.encode() in builder.original.read_committed(path)
        if not is_committed:
            message = f"holds {secret.description}; that block is held back and stays only in this file"
            builder.add_diagnostic(DiagnosticKind.SKIPPED, path, message, block.line + secret.line - 1)
            return True
        builder.allow_secret(value)
    return False


def _resolve_importable_file(builder: PlanBuilder, file: InstructionFile, current_path: str) -> str | None:
    """Return the real path of `file`, or None if it is skipped or is only a reference to the brain."""
    tree = builder.original
    workspace = builder.workspace
    path = file.path
    record = builder.repository.lock.adapters.get(path)
    real_path = follow_damaged_symlink(builder, path)
    # Under --home, a symlink to a file elsewhere means that a dotfile manager has taken the adapter over.
    is_own_symlink = record and not record.is_read_only and tree.is_symlink(path)
    is_taken_over = is_own_symlink and workspace.is_home and tree.is_file(path)
    is_adapter_symlink = is_own_symlink and not is_taken_over
    resolves_to_brain = real_path == current_path or (real_path != path and is_within(real_path, workspace.brain))
    if not can_write(builder.repository, path):
        builder.skip_path(path, "lies in a directory that is outside this repository, so it is not read or written")
    elif is_adapter_symlink or resolves_to_brain:
        record_imported_file(builder, file)
        if record:
            builder.exemptions.changed_paths.add(path)
        elif not tree.is_symlink(path):
            builder.allow_removal(tree.read_text_or_empty(path))
    elif not workspace.can_import(real_path):
        builder.skip_path(path, "is a link that leaves the repository, so it is not read or replaced")
    elif get_basename(path) == get_spec(file.harness).override_file and not record and tree.find_ignored([path]):
        title = get_spec(file.harness).title
        builder.skip_path(path, f"is a personal file that git ignores; while it exists, {title} reads it instead")
    else:
        return real_path
    return None


def follow_damaged_symlink(builder: PlanBuilder, path: str) -> str:
    """Resolve `path`, also if it is a symlink with whitespace in its target or one that was checked out as text."""
    tree = builder.original
    real_path = tree.resolve_path(path)
    entry = tree.read_entry_nofollow(path)
    if (
        entry is None
        or entry.kind not in (EntryKind.SYMLINK, EntryKind.FILE)
        or len(entry.data) >= _MAX_LINK_TEXT_BYTES
    ):
        return real_path
    raw_target = decode_lenient(entry.data).strip()
    if not raw_target.endswith(".md"):
        return real_path
    link_directory = get_parent(tree.resolve_parent(path))
    target = tree.resolve_path(tree.join_relative(link_directory, raw_target))
    if target == real_path or not tree.is_file(target) or not builder.workspace.can_import(target):
        return real_path
    if entry.kind == EntryKind.SYMLINK:
        message = f"is a link to {raw_target} with stray whitespace in its target; it is repaired"
        builder.add_diagnostic(DiagnosticKind.INFO, path, message)
    return target


def _read_source(
    builder: PlanBuilder, scope: Scope, real_path: str, names: list[InstructionFile], text: str
) -> Source | None:
    """`names` are the instruction files that resolve to `real_path`, whose content is `text`."""
    tree = builder.original
    regular_file = next((file for file in names if tree.resolve_parent(file.path) == real_path), None)
    main_file = regular_file or names[0]
    record = builder.repository.lock.adapters.get(main_file.path)
    document = _parse_own_text(builder, record, text)
    blocks = list(document.blocks)
    secret_blocks = []
    if real_path != scope.instructions_path:
        blocks, secret_blocks = split_secret_blocks(builder, real_path, blocks)
    if not _claim_files(builder, real_path, names, main_file, secret_blocks):
        return None
    if regular_file is None and not builder.workspace.is_home and not is_written_for_people(real_path):
        builder.record_imported_asset(AdapterRecord(real_path, main_file.harness, AssetKind.ALIAS, scope.directory))
    named_paths = {tree.resolve_path(builder.workspace.get_tree_path(source)) for source in builder.request.sources}
    is_private = bool(tree.find_ignored([real_path])) and real_path not in named_paths
    if record:
        blocks = _merge_recorded_blocks(builder, scope, record, blocks, is_private)
    if not blocks:
        return None
    origins = [Origin(file.path, file.harness) for file in sorted(names, key=lambda file: file is not main_file)]
    destination = record.link if record and is_only_file(record.link) else None
    document = document._replace(blocks=tuple(blocks))
    return Source(real_path, origins, document, is_private, destination, tree.read_file(real_path).mode)


def _parse_own_text(builder: PlanBuilder, record: AdapterRecord | None, text: str) -> Document:
    """Return `text` without the references, pastes and credentials that are not an edit of the adapter `record`."""
    if record is None:
        return split_blocks(text)
    if record.includes or record.link:
        # A reference and the user's text may share a block, which then occurs in neither the brain nor the adapter.
        builder.allow_block_removal(
            *(block for block in split_blocks(text).blocks if block.line <= len(record.sources))
        )
    document = split_blocks(remove_references(builder.original, record, text))
    edit = builder.selection.edits.get(record.id)
    return document if edit is None or edit.blocks is None else document._replace(blocks=edit.blocks)


def _claim_files(
    builder: PlanBuilder,
    real_path: str,
    names: list[InstructionFile],
    main_file: InstructionFile,
    secret_blocks: list[Block],
) -> bool:
    """Record `names` as imported, or as read-only if a dotfile manager owns them. Return False if they are skipped."""
    tree = builder.original
    own_directories = [path for name, path in builder.harness_directories.items() if name != USER_HOME_KEY]
    if not builder.request.take_over and is_managed_externally(builder.repository, main_file.path, own_directories):
        for file in names:
            _record_read_only_file(builder, file, real_path)
        return True
    if secret_blocks and (len(names) > 1 or tree.resolve_parent(main_file.path) != real_path):
        for file in names:
            builder.skip_path(file.path, "shares a file that holds a credential, so it is left as it is")
        return False
    for file in names:
        record_imported_file(builder, file, has_secret=bool(secret_blocks))
        if not tree.is_symlink(file.path) and tree.resolve_parent(file.path) != real_path:
            builder.allow_removal(tree.read_text(file.path))  # a symlink that was checked out as text
    if secret_blocks:
        builder.imports.retained_blocks.setdefault(main_file.path, []).extend(secret_blocks)
    return True


def _record_read_only_file(builder: PlanBuilder, file: InstructionFile, real_path: str) -> None:
    if file.path not in builder.repository.lock.adapters:
        owner = builder.workspace.format_path(get_parent(real_path))
        message = f"belongs to {owner}, so it is imported but not replaced; --take-over does that"
        builder.add_diagnostic(DiagnosticKind.SKIPPED, file.path, message)
    builder.record_imported_asset(AdapterRecord(file.path, file.harness, is_read_only=True))


def _merge_recorded_blocks(
    builder: PlanBuilder, scope: Scope, record: AdapterRecord, blocks: list[Block], is_private: bool
) -> list[Block]:
    """Merge the edits of the adapter `record` three ways, and return the blocks left for the ordinary merge."""
    base = builder.get_base(record.id)
    if record.is_read_only and not builder.is_edited(record.id):
        return []  # it is only being taken over
    # Text from a file that git ignores must not be merged into a committed brain file.
    if record.copies and (not is_private or is_within(record.copies[0], builder.workspace.private_directory)):
        return merge_adapter_edits(builder, scope, record, base.block_digests if base else None, blocks)
    if base is None:
        return _list_new_blocks(blocks, set(_list_source_digests(builder, record)))
    return _list_new_blocks(blocks, set(base.block_digests))


def _list_source_digests(builder: PlanBuilder, record: AdapterRecord) -> list[str]:
    texts = (builder.original.read_text_or_empty(source) for source in record.copies)
    return [block.digest for text in texts for block in split_blocks(text).blocks]


def _list_new_blocks(blocks: list[Block], base_digests: set[str]) -> list[Block]:
    """Return the blocks that the base lacks, each with its ancestor headings."""
    new_blocks = []
    level = 0
    for block in reversed(blocks):
        is_heading = block.kind == BlockKind.HEADING
        if block.digest not in base_digests or (is_heading and block.level < level):
            new_blocks.append(block)
            level = block.level if is_heading else _BELOW_ALL_HEADINGS
    return new_blocks[::-1]
