"""Divides the blocks of a merged document between the shared instructions and the only/ files."""

from collections.abc import Iterable
from typing import NamedTuple

from ..brain.diagnostic import DiagnosticKind
from ..core.markdown.block_kind import BlockKind
from ..core.markdown.blocks import Block, Document, join_blocks, render_blocks
from ..core.merge.outline import Node
from ..harnesses.registry import DEFAULT_HARNESS, HARNESSES, SHARED_HARNESS
from ..harnesses.spec import LoadedFile, Scope
from .builder import PlanBuilder


class TextLayout(NamedTuple):
    text: str
    spans: dict[Node, range]  # the offsets of each block in `text`


class BlockRouter:
    """The merged outline `root` of one scope, with the destination of each block that is not shared."""

    def __init__(self, builder: PlanBuilder, scope: Scope, root: Node, template: Document) -> None:
        self.builder = builder
        self.scope = scope
        self.root = root
        self.template = template  # provides the line endings
        self.routes: dict[Node, set[str]] = {}  # the only/ files that get a block instead of the shared text
        self._diverted_nodes: dict[str, list[Node]] = {}  # by reason

    def list_shared_nodes(self) -> list[Node]:
        return [node for node in self.root.walk_descendants() if node not in self.routes]

    def render_shared_text(self) -> str:
        return join_blocks((node.block for node in self.list_shared_nodes()), self.template)

    def render_layout(self) -> TextLayout:
        """Return the shared text with the position of each block."""
        nodes = self.list_shared_nodes()
        block_texts = list(render_blocks([node.block for node in nodes], self.template))
        spans = {}
        end = 0
        for node, block_text in zip(nodes, block_texts, strict=True):
            end += len(block_text)
            spans[node] = range(end - len(block_text.lstrip("\r\n")), end)
        return TextLayout("".join(block_texts), spans)

    def route_node(self, node: Node, paths: Iterable[str]) -> None:
        """Send `node` to the files `paths` instead of the shared text. A list item takes its sub-items along."""
        paths = set(paths)
        self.routes.setdefault(node, set()).update(paths)
        if node.block.kind == BlockKind.ITEM:
            for child in node.children:
                self.route_node(child, paths)

    def extract_blocks(self, path: str) -> list[Block]:
        """Return the blocks that are routed to `path`, with their headings and short lead-ins."""
        selected_nodes = set()
        for node, paths in self.routes.items():
            if path not in paths:
                continue
            selected_nodes.update((node, *node.walk_ancestors()))
            if node.lead_in and not node.lead_in.block.is_long:
                selected_nodes.add(node.lead_in)
        return [node.block for node in self.root.walk_descendants() if node in selected_nodes]

    def find_new_nodes(self, loaded_files: list[LoadedFile]) -> set[Node]:
        """Return the shared nodes that are new to a harness which loaded `loaded_files` before this plan."""
        tree = self.builder.original
        loaded_paths = {loaded_file.real_path for loaded_file in loaded_files}

        def was_loaded(node: Node) -> bool:
            return any(origin.is_in_brain or tree.resolve_path(origin.path) in loaded_paths for origin in node.origins)

        return {node for node in self.list_shared_nodes() if not any(map(was_loaded, (node, *node.walk_descendants())))}

    def divert_nodes(
        self, nodes: list[Node], new_nodes: set[Node], reason: str, extra_harnesses: Iterable[str] = ()
    ) -> None:
        """Route `nodes` to the harnesses that had them and to `extra_harnesses`.

        A heading or lead-in in `new_nodes` follows when nothing shared remains below it.
        """
        for node in nodes:
            harnesses = {_get_recipient(origin.harness) for origin in node.origins if origin.harness}
            harnesses.update(extra_harnesses)
            self.route_node(node, map(self.scope.get_only_path, harnesses or [DEFAULT_HARNESS]))
            if node.lead_in in new_nodes:
                introduced_nodes = [sibling for sibling in node.section.children if sibling.lead_in is node.lead_in]
                self._route_if_empty(node.lead_in, introduced_nodes, self.routes[node])
            for ancestor in node.walk_ancestors():
                if ancestor in new_nodes:
                    self._route_if_empty(ancestor, ancestor.children, self.routes[node])
        self._diverted_nodes.setdefault(reason, []).extend(nodes)

    def _route_if_empty(self, node: Node | None, dependent_nodes: list[Node], paths: set[str]) -> None:
        if node and all(dependent_node in self.routes for dependent_node in dependent_nodes):
            self.route_node(node, paths)

    def report_diverted_nodes(self) -> None:
        """Add one warning for each reason that was passed to `divert_nodes`."""
        format_path = self.builder.workspace.format_path
        for reason, nodes in self._diverted_nodes.items():
            origin = min((node.origins[0] for node in nodes), key=lambda origin: (origin.path, origin.line))
            paths = sorted({format_path(path) for node in nodes for path in self.routes[node]})
            byte_count = sum(len(node.subtree_text.encode()) for node in nodes)
            message = f"{byte_count:,} bytes of it go to {' and '.join(paths)}: {reason}"
            self.builder.add_diagnostic(DiagnosticKind.WARNING, origin.path, message, origin.line)


def _get_recipient(harness: str) -> str:
    """Return the harness whose only/ file gets the diverted text of `harness`.

    Text from AGENTS.md goes to the harness that has an override file, which can deliver it in every layout.
    """
    if harness != SHARED_HARNESS:
        return harness
    return next((spec.name for spec in HARNESSES.values() if spec.override_file), harness)
