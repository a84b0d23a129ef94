"""Imports plain rule files. Each stays a file of its own, with the front matter that scopes it to paths."""

from ..brain.adapter_record import AdapterRecord
from ..brain.models.asset_kind import AssetKind
from ..core.errors import FileReadError
from ..core.filesystem.tree import is_within
from ..core.markdown.blocks import Document, filter_content_blocks, split_blocks
from ..core.merge.conflicts import Origin
from ..harnesses.discovery import InstructionFile
from ..harnesses.spec import Scope
from .builder import PlanBuilder
from .conflicts import merge_blocks_into
from .instruction_sources import split_secret_blocks
from .provenance import record_file
from .three_way import merge_adapter_edits


def import_rule(builder: PlanBuilder, scope: Scope, file: InstructionFile) -> None:
    tree = builder.original
    record = builder.repository.lock.adapters.get(file.path)
    real_path = tree.resolve_path(file.path)
    if tree.is_symlink(file.path) and (record or is_within(real_path, builder.workspace.brain)):
        builder.record_imported_asset(record or _create_record(scope, file, real_path))
    elif real_path != file.path:
        builder.skip_path(file.path, "is reached through a link, so it is a reference already and is left as it is")
    elif document := _read_rule(builder, file.path):
        brain_path = record.sources[0] if record else _choose_brain_path(builder, scope, file)
        _merge_rule(builder, file, record, brain_path, document)
        builder.record_imported_asset(record or _create_record(scope, file, brain_path))


def _create_record(scope: Scope, file: InstructionFile, brain_path: str) -> AdapterRecord:
    return AdapterRecord(file.path, file.harness, AssetKind.RULE, scope.directory, copies=(brain_path,))


def _read_rule(builder: PlanBuilder, path: str) -> Document | None:
    """Return the blocks to import, or None if the file is skipped."""
    try:
        document = split_blocks(builder.original.read_text(path))
    except FileReadError as error:
        builder.skip_path(path, error.cause, error.line)
        return None
    edit = builder.selection.edits.get(path)
    if edit and edit.blocks is not None:
        document = document._replace(blocks=edit.blocks)
    _, secret_blocks = split_secret_blocks(builder, path, document.blocks)
    if secret_blocks:
        builder.imports.skip_reasons[path] = "it holds a credential"
        return None
    return document


def _choose_brain_path(builder: PlanBuilder, scope: Scope, file: InstructionFile) -> str:
    shared_path = f"{scope.brain_directory}/rules/{file.name}"
    if builder.original.find_ignored([file.path]):
        return builder.workspace.get_private_path(shared_path)
    return shared_path


def _merge_rule(
    builder: PlanBuilder, file: InstructionFile, record: AdapterRecord | None, brain_path: str, document: Document
) -> None:
    entry = builder.original.read_file(file.path)
    origin = Origin(file.path, file.harness)
    blocks = list(document.blocks)
    if record and record.copies:
        base = builder.get_base(record.id)
        blocks = merge_adapter_edits(builder, None, record, base.block_digests if base else None, blocks)
    else:
        record_file(builder, brain_path, origin, entry.data)
    if not builder.overlay.exists(brain_path) and (blocks or not record):
        builder.write_brain_file(brain_path, entry.data, entry.mode)
    elif filter_content_blocks(blocks):
        merge_blocks_into(builder, brain_path, blocks, origin, document)
