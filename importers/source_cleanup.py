"""Prepares instruction files for merging: drops boilerplate, and rewrites imports for their new location."""

from collections.abc import Collection

from ..brain.diagnostic import DiagnosticKind
from ..core.filesystem.tree import get_basename, get_parent, is_within
from ..core.markdown.block_kind import BlockKind
from ..core.markdown.blocks import Block, replace_block_text
from ..core.markdown.references import Reference, find_references, rebase_references, replace_references
from ..core.merge.outline import Node
from ..harnesses.spec import Scope
from .boilerplate import get_boilerplate_reason, get_specific_words, is_pointer, mentions_harness
from .builder import PlanBuilder
from .instruction_sources import Source


class _ImportRewriter:
    """Rewrites the `@path` imports of `source` so that they resolve from the scope's directory."""

    def __init__(self, builder: PlanBuilder, scope: Scope, source: Source, sibling_paths: Collection[str]) -> None:
        self.tree = builder.original
        self.user_home = builder.workspace.user_home
        self.scope = scope
        self.sibling_real_paths = {self.tree.resolve_path(path) for path in sibling_paths}
        if builder.workspace.is_home:
            self.source_directory = get_parent(source.origins[0].path)
            self.old_base_directory = scope.directory
        else:
            self.source_directory = self._find_source_directory(source)
            self.old_base_directory = self.source_directory

    def _find_source_directory(self, source: Source) -> str:
        """Claude Code resolves imports from the real file's directory, and Gemini CLI from the symlink's."""
        real_directory = get_parent(source.real_path)
        text = "".join(block.text for block in source.document.blocks if "@" in block.text)
        for reference in find_references(text):
            if self.tree.is_file(self.tree.join_relative(real_directory, reference.raw_path)):
                return real_directory
        return get_parent(source.origins[0].path)

    def rewrite_block(self, block: Block) -> str:
        """Return the text of `block`, without its imports of siblings, which would now load the same text twice."""
        if "@" not in block.text or block.kind in (BlockKind.CODE, BlockKind.FRONT_MATTER):
            return block.text
        lines = [line for line in block.text.splitlines(keepends=True) if not self._is_sibling_import_line(line)]
        text = replace_references("".join(lines), self._format_sibling_as_text)
        return rebase_references(self.tree, text, self.old_base_directory, self.scope.directory)

    def _is_sibling(self, reference: Reference) -> bool:
        if reference.raw_path.startswith("~/"):
            path = self.tree.join_relative(self.user_home, reference.raw_path.removeprefix("~/"))
        else:
            path = self.tree.join_relative(self.source_directory, reference.raw_path)
        real_path = self.tree.resolve_path(path)
        return (
            real_path in self.sibling_real_paths
            or real_path == self.scope.instructions_path
            or is_within(real_path, f"{self.scope.brain_directory}/only")
        )

    def _format_sibling_as_text(self, reference: Reference) -> str | None:
        return reference.raw_path if self._is_sibling(reference) else None

    def _is_sibling_import_line(self, line: str) -> bool:
        references = find_references(line)
        if len(references) != 1 or not self._is_sibling(references[0]):
            return False
        return not replace_references(line, lambda _: "").strip(" \t\r\n-*.")


def clean_source_blocks(
    builder: PlanBuilder, scope: Scope, source: Source, sibling_paths: Collection[str]
) -> list[Block]:
    """Return the blocks of `source` to merge. `sibling_paths` are the scope's other files that the brain imports."""
    path = source.origins[0].path
    rewriter = _ImportRewriter(builder, scope, source, sibling_paths)
    sibling_names = {get_basename(sibling_path).lower() for sibling_path in sibling_paths}
    first_heading = next((block for block in source.document.blocks if block.kind == BlockKind.HEADING), None)
    blocks = []
    for block in source.document.blocks:
        text = rewriter.rewrite_block(block)
        if reason := get_boilerplate_reason(block, is_title=block is first_heading and block.level == 1):
            builder.drop_block(path, block, reason)
        elif not text.strip() or is_pointer(block, sibling_names):
            builder.drop_block(path, block, "it only points to text that this tool now loads directly")
        elif text != block.text:
            builder.allow_removal(block.text)
            message = "an @import is rewritten, so that its file still loads, and only once"
            builder.add_diagnostic(DiagnosticKind.INFO, path, message, block.line)
            blocks.append(replace_block_text(block, text))
        else:
            blocks.append(block)
    return blocks


def keep_one_title(builder: PlanBuilder, roots: list[Node], is_first_fixed: bool) -> None:
    """Remove all titles of `roots` but one, which is that of the first root if `is_first_fixed` and it has one.

    A title that says more than the kept one becomes the heading of the text that follows it.
    """
    titles = [node for root in roots for node in root.children if node.is_title]
    if len({title.block.key for title in titles}) < 2:
        return
    if is_first_fixed and titles[0].parent is roots[0]:
        kept_title = titles[0]
    else:
        first_words = get_specific_words(titles[0].block.key)
        candidates = [title for title in titles if get_specific_words(title.block.key) >= first_words]
        kept_title = min(candidates, key=_rank_title)
    for title in titles:
        if title.block.key != kept_title.block.key and not _demote_title(title, kept_title):
            reason = f'a per-tool title; the text is titled "{kept_title.block.key}"'
            builder.drop_block(title.origins[0].path, title.block, reason)
            title.detach()


def _rank_title(title: Node) -> tuple[bool, bool, int]:
    text = title.block.key
    return not get_specific_words(text), mentions_harness(text), len(text)


def _demote_title(title: Node, kept_title: Node) -> bool:
    """Turn `title` into a section if both it and the text below it are new. Returns whether it did."""
    root = title.section
    start = root.children.index(title) + 1
    introduction = [node for node in root.children[start:] if not node.is_section]
    kept_keys = {node.block.key for node in kept_title.section.children}
    if not introduction or any(node.block.key in kept_keys for node in introduction):
        return False
    if get_specific_words(title.block.key) <= get_specific_words(kept_title.block.key):
        return False
    title.is_title = False
    title.block = title.block._replace(text=f"## {title.block.key}\n", level=2)
    del root.children[start : start + len(introduction)]
    title.set_children(introduction)
    return True


def keep_one_front_matter(roots: list[Node]) -> None:
    """Turn front matter that differs from the first into a code block, since only a file's start can have any."""
    nodes = [
        root.children[0] for root in roots if root.children and root.children[0].block.kind == BlockKind.FRONT_MATTER
    ]
    for node in nodes[1:]:
        if node.block.key != nodes[0].block.key:
            code = f"```yaml\n{node.block.text.rstrip()}\n```\n"
            node.block = replace_block_text(node.block._replace(kind=BlockKind.CODE), code)
