"""Keeps merged blocks out of the shared instructions if they would make a harness lose text that it loads now."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from ..core.filesystem.tree import get_basename, get_parent, is_within, list_ancestors
from ..core.markdown.block_kind import BlockKind
from ..core.markdown.blocks import filter_content_blocks, split_blocks
from ..core.markdown.references import find_imported_files, is_only_imports
from ..core.merge.outline import Node
from ..harnesses.capabilities import ContentFilter, FilterMatch, ImportScanner, SizeLimit
from ..harnesses.registry import HARNESSES, SHARED_HARNESS
from ..harnesses.spec import AGENTS_FILE, HarnessSpec
from .block_router import BlockRouter, TextLayout


class _Section(NamedTuple):
    """The blocks under one heading that can be diverted together."""

    byte_count: int
    line_count: int
    nodes: list[Node]


def enforce_harness_limits(router: BlockRouter, subdirectories: Sequence[str]) -> None:
    """Route the blocks that cannot be shared to only/ files. `subdirectories` are the packages below the scope."""
    _avoid_duplicate_imports(router)
    for harness in HARNESSES.values():
        if harness.import_scanner:
            _enforce_import_scanner(router, harness, harness.import_scanner)
        if harness.content_filter:
            _enforce_content_filter(router, harness, harness.content_filter)
    # Sizes come last, because the steps above make the shared text smaller.
    for harness in HARNESSES.values():
        if harness.size_limit and harness.size_limit.is_cumulative:
            _enforce_size_limit(router, harness, harness.size_limit, subdirectories)
    router.report_diverted_nodes()


def _list_harnesses_with_own_adapter(router: BlockRouter) -> list[str]:
    """Return the enabled harnesses that do not read AGENTS.md, and so can still get text that it omits."""
    return [
        harness.name
        for harness in HARNESSES.values()
        if harness.reads_instructions and not harness.reads_shared_file and router.builder.is_enabled(harness.name)
    ]


def _avoid_duplicate_imports(router: BlockRouter) -> None:
    """Handle each document that one instruction file imports and another has pasted in."""
    builder = router.builder
    tree = builder.original
    for node in router.list_shared_nodes():
        if "@" not in node.block.text or node.block.kind == BlockKind.CODE:
            continue
        imported_paths = find_imported_files(tree, node.block.text, router.scope.directory)
        for path in imported_paths:
            if builder.workspace.can_import(tree.resolve_path(path)):
                _avoid_duplicate_import(router, node, path, is_only_import=len(imported_paths) == 1)


def _avoid_duplicate_import(router: BlockRouter, import_node: Node, path: str, is_only_import: bool) -> None:
    scope = router.scope
    imported_blocks = split_blocks(router.builder.original.read_text_or_empty(path)).blocks
    imported_keys = {block.key for block in filter_content_blocks(imported_blocks)}
    importing_paths = {origin.path for origin in import_node.origins}
    pasted_nodes = [
        node
        for node in router.list_shared_nodes()
        if node.block.key in imported_keys and importing_paths.isdisjoint(origin.path for origin in node.origins)
    ]
    is_fully_pasted = bool(imported_keys) and imported_keys == {node.block.key for node in pasted_nodes}
    is_new = not any(origin.is_in_brain for origin in import_node.origins)
    if is_fully_pasted and is_new and is_only_import and is_only_imports(import_node.block.text):
        reason = f"the shared text now holds all of {path}"
        router.builder.drop_block(import_node.origins[0].path, import_node.block, reason)
        import_node.detach()
    elif is_within(scope.instructions_path, scope.brain_directory):
        # The readers of AGENTS.md follow no imports, so they alone need the pasted text.
        owners = {SHARED_HARNESS, *(harness.name for harness in HARNESSES.values() if harness.override_file)}
        for node in pasted_nodes:
            harnesses = {origin.harness for origin in node.origins}
            is_in_brain = any(origin.is_in_brain for origin in node.origins)
            if node.block.is_long and harnesses <= owners and not is_in_brain:
                router.route_node(node, map(scope.get_only_path, harnesses))


def _enforce_import_scanner(router: BlockRouter, harness: HarnessSpec, scanner: ImportScanner) -> None:
    """Divert each new block whose unpaired backtick would turn code that `harness` loads now into imports."""
    if not scanner.find_imports(router.render_shared_text()):
        return
    tree = router.builder.original
    loaded_files = harness.load_project_files(tree, router.scope.directory)
    if not loaded_files:
        return
    new_nodes = router.find_new_nodes(loaded_files)
    old_imports = {
        match[0] for file in loaded_files for match in scanner.find_imports(tree.read_text_or_empty(file.path))
    }
    reason = f"its unpaired backtick would make {harness.title} garble other text"
    while node := _find_unpaired_backtick(router.render_layout(), scanner, new_nodes, old_imports):
        router.divert_nodes([node], new_nodes, reason)


def _find_unpaired_backtick(
    layout: TextLayout, scanner: ImportScanner, new_nodes: set[Node], old_imports: set[str]
) -> Node | None:
    """Return the first of `new_nodes` that leaves a code span open before an old block gains an import."""
    old_spans = [span for node, span in layout.spans.items() if node not in new_nodes]
    import_offsets = [
        match.start()
        for match in scanner.find_imports(layout.text)
        if match[0] not in old_imports and any(match.start() in span for span in old_spans)
    ]
    if not import_offsets:
        return None
    code_spans = scanner.find_code_spans(layout.text)
    for node, span in layout.spans.items():
        if node not in new_nodes or span.start >= import_offsets[0]:
            continue
        if any(code_span.start in span and code_span.stop > span.stop for code_span in code_spans):
            return node
    return None


def _enforce_content_filter(router: BlockRouter, harness: HarnessSpec, content_filter: ContentFilter) -> None:
    """Divert the new blocks for which `harness` would reject the whole shared text."""
    loaded_files = harness.load_project_files(router.builder.original, router.scope.directory)
    if not loaded_files or not loaded_files[0].text:
        return
    # A harness that loads its own file gets a filtered copy there, so the shared text can keep the blocks.
    loads_own_file = get_basename(loaded_files[0].path) in harness.files
    if loads_own_file or not content_filter.scan(router.render_shared_text()):
        return
    new_nodes = router.find_new_nodes(loaded_files)
    while True:
        layout = router.render_layout()
        match = content_filter.scan(layout.text)
        if match is None:
            return
        rejected_nodes = [node for node in _find_matched_nodes(layout, match) if node in new_nodes]
        if not rejected_nodes:
            return
        nodes = [member for node in rejected_nodes for member in (node, *node.walk_descendants())]
        reason = f"{harness.title}'s scanner would reject the whole shared text for it (rule {match.rule})"
        router.divert_nodes(nodes, new_nodes, reason, _list_harnesses_with_own_adapter(router))


def _find_matched_nodes(layout: TextLayout, match: FilterMatch) -> list[Node]:
    line_offsets = [0, *accumulate(len(line) + 1 for line in layout.text.split("\n"))]
    start = line_offsets[match.first_line - 1]
    end = line_offsets[match.last_line]
    return [node for node, span in layout.spans.items() if span.start < end and span.stop > start]


def _enforce_size_limit(
    router: BlockRouter, harness: HarnessSpec, size_limit: SizeLimit, subdirectories: Sequence[str]
) -> None:
    """Divert new sections until what `harness` loads now, here and in `subdirectories`, fits in `size_limit`."""
    tree = router.builder.original
    directory = router.scope.directory
    loaded_files = [file for file in harness.load_project_files(tree, directory) if get_parent(file.path) == directory]
    new_nodes = router.find_new_nodes(loaded_files)
    if not new_nodes:
        return
    bytes_below = max((_count_bytes_below(router, harness, name) for name in subdirectories), default=0)
    if not loaded_files and not bytes_below:
        return
    limit = size_limit.get_limit(tree)
    available_bytes = limit - bytes_below - _count_bytes_above(router)
    reason = f"sharing them would push what {harness.title} reads now past its limit of {limit:,} bytes"
    sections = _list_new_sections(router.root, new_nodes)
    # The sections with the longest lines are diverted first, so that the harness misses as few lines as possible.
    sections.sort(key=lambda section: section.byte_count / section.line_count)
    while sections:
        excess_bytes = len(router.render_shared_text().encode()) - available_bytes
        if excess_bytes <= 0:
            return
        for section in _pop_sections(sections, excess_bytes):
            router.divert_nodes(section.nodes, new_nodes, reason, _list_harnesses_with_own_adapter(router))


def _count_bytes_below(router: BlockRouter, harness: HarnessSpec, subdirectory: str) -> int:
    """Return the size of the files below the scope that `harness` loads when it starts in `subdirectory`."""
    ancestors = list_ancestors(router.scope.directory)
    loaded_files = harness.load_project_files(router.builder.original, subdirectory)
    return sum(len(file.text.encode()) for file in loaded_files if get_parent(file.path) not in ancestors)


def _count_bytes_above(router: BlockRouter) -> int:
    """Return the size of the instructions of the scopes above. Their adapters are not written yet."""
    builder = router.builder
    byte_count = 0
    for directory in list_ancestors(router.scope.directory)[:-1]:
        path = f"{directory}/{AGENTS_FILE}" if directory else builder.config.instructions
        byte_count += len(builder.overlay.read_text_or_empty(path).encode())
    return byte_count


def _list_new_sections(root: Node, new_nodes: set[Node]) -> list[_Section]:
    sections = []
    for heading in (root, *(node for node in root.walk_descendants() if node.is_section)):
        nodes = [node for node in heading.children if node in new_nodes and not node.is_section]
        if heading in new_nodes and not heading.children:
            nodes = [heading]
        if nodes:
            text = "".join(node.subtree_text for node in nodes)
            line_count = sum(1 for line in text.splitlines() if line.strip())
            sections.append(_Section(len(text.encode()), line_count, nodes))
    return sections


def _pop_sections(sections: list[_Section], excess_bytes: int) -> list[_Section]:
    """Remove sections of at least `excess_bytes` in total from the end of `sections`, with as few lines as possible."""
    popped_sections = []
    while excess_bytes > 0 and sections:
        index = len(sections) - 1
        if sections[index].byte_count >= excess_bytes:
            sufficient_indexes = [i for i, section in enumerate(sections) if section.byte_count >= excess_bytes]
            index = min(reversed(sufficient_indexes), key=lambda i: sections[i].line_count)
        popped_sections.append(sections.pop(index))
        excess_bytes -= popped_sections[-1].byte_count
    # A large section that was removed late can make an earlier one unnecessary.
    for section in reversed(popped_sections.copy()):
        if excess_bytes + section.byte_count <= 0:
            excess_bytes += section.byte_count
            popped_sections.remove(section)
            sections.append(section)
    return popped_sections
