"""Merges one scope's instruction files into its shared text and its only/ files."""

from typing import NamedTuple

from ..brain.diagnostic import DiagnosticKind
from ..core.filesystem.tree import get_basename, get_parent, is_within
from ..core.markdown.block_kind import BlockKind
from ..core.markdown.blocks import Block, Document, split_blocks
from ..core.markdown.references import rebase_references
from ..core.merge.document_merge import DocumentMerge
from ..core.merge.outline import Node, build_outline
from ..harnesses.discovery import InstructionFile
from ..harnesses.spec import AGENTS_FILE, Scope
from .block_router import BlockRouter
from .builder import PlanBuilder
from .conflicts import merge_blocks_into, resolve_merge_conflicts
from .harness_limits import enforce_harness_limits
from .instruction_sources import Source
from .provenance import build_brain_outline
from .source_cleanup import clean_source_blocks, keep_one_front_matter, keep_one_title

# An AGENTS.md of this size is close to being truncated, so its blocks must keep their order.
_LARGE_FILE_BYTES = 30_000


class ScopeFiles(NamedTuple):
    scope: Scope
    current_path: str  # where the brain has the scope's text so far; empty if it has none
    files: list[InstructionFile]
    subdirectories: list[str]  # the scopes below it


class _SeparateSource(NamedTuple):
    """A source whose own blocks go to only/ files instead of the shared text."""

    source: Source
    root: Node
    destinations: set[str]


def import_instructions(builder: PlanBuilder, scope_files: ScopeFiles, sources: list[Source]) -> None:
    """Merge `sources` into the scope's text, and move that text if the scope has a new instruction file."""
    scope = scope_files.scope
    current_path = scope_files.current_path
    overlay = builder.overlay
    is_moving = bool(current_path) and current_path != scope.instructions_path
    sources = sorted(sources, key=lambda source: _get_merge_rank(scope, source))
    for source in sources:
        for origin in source.origins:
            builder.enable_harness(origin.harness)
    is_already_in_place = not current_path and [source.real_path for source in sources] == [scope.instructions_path]
    if sources and not is_already_in_place:
        _merge_sources(builder, scope_files, sources)
    elif is_moving:
        entry = overlay.read_file(current_path)
        builder.write_brain_file(scope.instructions_path, entry.data, entry.mode)
    if is_moving:
        overlay.remove_path(current_path)
    if sources or is_moving:
        # The file may have been an adapter or an imported file. From now on it is the source.
        builder.forget_record(scope.instructions_path)
        builder.record_imported_path(scope.instructions_path)


def _get_merge_rank(scope: Scope, source: Source) -> tuple[bool, bool, int]:
    """The first source gives the outline: the text that stays in place or is nearly truncated, else the longest."""
    size = sum(len(block.text.encode()) for block in source.document.blocks)
    is_large = source.origins[0].path == scope.get_path(AGENTS_FILE) and size > _LARGE_FILE_BYTES
    has_fixed_order = source.real_path == scope.instructions_path or is_large
    return source.is_private or bool(source.destination), not has_fixed_order, -size


def _merge_sources(builder: PlanBuilder, scope_files: ScopeFiles, sources: list[Source]) -> None:
    scope = scope_files.scope
    current_path = scope_files.current_path
    subdirectories = scope_files.subdirectories
    current_document = split_blocks(builder.overlay.read_text(current_path)) if current_path else None
    shared_roots, separate_sources = _build_outlines(builder, scope_files, sources)
    if current_document:
        shared_roots.insert(0, build_brain_outline(builder, current_path, current_document.blocks))
    roots = [*shared_roots, *(separate.root for separate in separate_sources)]
    keep_one_title(builder, shared_roots, is_first_fixed=current_document is not None)
    keep_one_front_matter(roots)
    merge = DocumentMerge(shared_roots[0] if shared_roots else build_outline((), []))
    for root in shared_roots[1:]:
        merge.add_document(root)
    resolve_merge_conflicts(builder, merge, scope.instructions_path)
    router = BlockRouter(builder, scope, merge.root, current_document or _read_template(builder, sources[0]))
    for separate in separate_sources:
        _add_separate_source(merge, router, separate)
    builder.allow_block_removal(*(heading.block for heading in merge.renamed_headings))
    if not builder.workspace.is_home and len(roots) + len(subdirectories) > 1:
        enforce_harness_limits(router, subdirectories)
    merge.renumber_lists()
    path = scope.instructions_path
    is_new_file = builder.overlay.is_symlink(path) or (not current_path and not builder.overlay.is_file(path))
    builder.write_brain_file(path, router.render_shared_text(), sources[0].mode if is_new_file else None)
    for only_path in sorted({path for destinations in router.routes.values() for path in destinations}):
        _write_only_file(builder, scope, router, only_path)


def _build_outlines(
    builder: PlanBuilder, scope_files: ScopeFiles, sources: list[Source]
) -> tuple[list[Node], list[_SeparateSource]]:
    """Return the outlines of the sources that join the shared text, and the other sources."""
    scope = scope_files.scope
    sibling_paths = {file.path for file in scope_files.files if file.path in builder.lock.adapters}
    sibling_paths -= {path for path in sibling_paths if builder.lock.adapters[path].is_read_only}
    if scope_files.current_path:
        sibling_paths.add(scope_files.current_path)
    shared_roots = []
    separate_sources = []
    for source in sources:
        other_paths = sibling_paths - {origin.path for origin in source.origins}
        blocks = clean_source_blocks(builder, scope, source, other_paths)
        root = build_outline(_remove_blocks_in_only_files(builder, scope, source, blocks), source.origins)
        if destinations := _list_destinations(builder, scope, source):
            separate_sources.append(_SeparateSource(source, root, destinations))
        else:
            shared_roots.append(root)
    return shared_roots, separate_sources


def _list_destinations(builder: PlanBuilder, scope: Scope, source: Source) -> set[str]:
    """Return the only/ files for the blocks that `source` alone has; none if they go to the shared text."""
    if source.is_private and not builder.get_repository().is_private_scope(scope):
        return {builder.workspace.get_private_path(scope.get_only_path(origin.harness)) for origin in source.origins}
    return {source.destination} if source.destination else set()


def _remove_blocks_in_only_files(
    builder: PlanBuilder, scope: Scope, source: Source, blocks: list[Block]
) -> list[Block]:
    known_keys = set()
    for origin in source.origins:
        for path in scope.list_only_files(builder.overlay, builder.workspace, origin.harness):
            only_blocks = split_blocks(builder.overlay.read_text(path)).blocks
            known_keys.update(block.key for block in only_blocks if block.kind != BlockKind.HEADING)
    return [block for block in blocks if block.key not in known_keys]


def _read_template(builder: PlanBuilder, source: Source) -> Document:
    """Return the document whose BOM, line endings and spacing a new shared text gets."""
    return split_blocks(builder.original.read_text_or_empty(source.real_path))._replace(tail=source.document.tail)


def _add_separate_source(merge: DocumentMerge, router: BlockRouter, separate: _SeparateSource) -> None:
    """No conflict is raised, since personal text may well contradict the team's."""
    own_nodes = set(separate.root.walk_descendants())
    merge.add_document(separate.root, find_conflicts=False)
    source_path = separate.source.origins[0].path
    for node in merge.root.walk_descendants():
        is_unshared = node in own_nodes or node in router.routes
        if is_unshared and any(origin.path == source_path for origin in node.origins):
            router.routes.setdefault(node, set()).update(separate.destinations)


def _write_only_file(builder: PlanBuilder, scope: Scope, router: BlockRouter, path: str) -> None:
    origin = next(node.origins[0] for node, destinations in router.routes.items() if path in destinations)
    blocks = []
    for block in router.extract_blocks(path):
        if "@" in block.text and block.kind != BlockKind.CODE:
            builder.allow_block_removal(block)
            block = block._replace(
                text=rebase_references(builder.overlay, block.text, scope.directory, get_parent(path))
            )
        blocks.append(block)
    merge_blocks_into(builder, path, blocks, origin, router.template)
    if is_within(path, builder.workspace.private_directory):
        message = f"git ignores it, so its own text goes to {builder.workspace.format_path(path)}"
        builder.add_diagnostic(DiagnosticKind.INFO, origin.path, message)
    builder.enable_harness(get_basename(path).removesuffix(".md"))
