"""Removes copies of brain text from the files that a harness loads beside it."""

from collections.abc import Iterator

from ..brain.diagnostic import DiagnosticKind
from ..core.filesystem.tree import is_within
from ..core.markdown.blocks import (
    LINE,
    Block,
    filter_content_blocks,
    join_blocks,
    remove_blocks,
    replace_block_text,
    split_blocks,
)
from ..core.merge.conflicts import Conflict, Origin, Side
from ..core.merge.outline import build_outline
from ..drift.acceptance import is_accepted
from ..drift.checks.duplicates import DuplicateScanTarget, create_duplicate_finding, list_scan_targets
from ..drift.comparison import AdapterStatus
from ..drift.duplicate_search import EXACT_PREFIX, Duplicate, find_duplicates
from ..drift.findings import FindingKind
from ..harnesses.capabilities import RuleActivation
from ..harnesses.discovery import classify_path
from ..harnesses.ownership import is_written_for_people
from ..harnesses.registry import DEFAULT_HARNESS
from ..harnesses.spec import get_rule_activation
from ..importers.provenance import get_block_origins
from .builders import InspectedPlanBuilder


def remove_duplicates(builder: InspectedPlanBuilder, keep_brain_text: bool = False) -> None:
    """Remove the selected duplicates, and those that the plan's own imports have caused.

    An outdated copy is a conflict, unless `keep_brain_text` resolves it in favor of the brain.
    """
    remover = _DuplicateRemover(builder, keep_brain_text)
    for status in builder.inspection.statuses.values():
        if status.blocks and status.blocks.duplicates and not status.record.is_read_only:
            remover.remove_from_adapter(status, status.blocks.duplicates)
    targets = {target.path: target for target in _list_untracked_targets(builder)}
    targets.update((target.path, target) for target in list_scan_targets(builder.get_repository()))
    for target in targets.values():
        if not builder.config.is_ignored(target.path):
            remover.remove_from_file(target)


def _list_untracked_targets(builder: InspectedPlanBuilder) -> Iterator[DuplicateScanTarget]:
    """Yield the untracked files that have a selected duplicate and that this plan does not import."""
    for finding in builder.selected_findings:
        path = finding.path
        is_handled = builder.lock.get_record(path) is not None or builder.is_imported_asset(path)
        if finding.kind == FindingKind.DUPLICATE and finding.subject and not is_handled:
            file = None if builder.workspace.is_home else classify_path(path)
            harness = finding.harness or DEFAULT_HARNESS
            original_paths = builder.get_repository().list_delivered_paths(file.directory if file else "", harness)
            yield DuplicateScanTarget(path, harness, tuple(other for other in original_paths if other != path))


class _DuplicateRemover:
    def __init__(self, builder: InspectedPlanBuilder, keep_brain_text: bool) -> None:
        self.builder = builder
        self.keep_brain_text = keep_brain_text
        self.repository = builder.get_repository()
        selected_ids = {finding.id for finding in builder.selected_findings}
        self.unselected_ids = {finding.id for finding in builder.inspection.findings} - selected_ids

    def remove_from_adapter(self, status: AdapterStatus, duplicates: tuple[Duplicate, ...]) -> None:
        builder = self.builder
        path = status.record.path
        target = DuplicateScanTarget(path, status.record.harness, ())
        removals = self._choose_removals(target, self._filter_selected(target, duplicates))
        if not removals:
            return
        self._record_removals(path, removals)
        removed_blocks = {block for duplicate in removals for block in (duplicate.block, duplicate.original)}
        retained_blocks = builder.imports.retained_blocks[path]
        retained_blocks[:] = [block for block in retained_blocks if block not in removed_blocks]
        # A paste can share a block with an include line, so the file's own blocks are not those that were compared.
        text = _remove_lines(builder.original.read_text(path), removals)
        builder.allow_replacement(path, text)
        builder.overlay.write_file(path, text)
        if not status.has_edits and path not in builder.selection.accepted_ids:
            builder.record_imported_path(path)

    def remove_from_file(self, target: DuplicateScanTarget) -> None:
        builder = self.builder
        text = builder.overlay.read_text_or_empty(target.path)
        duplicates = self._filter_selected(target, find_duplicates(builder.overlay, text, target.original_paths))
        if not duplicates:
            return
        if is_written_for_people(target.path):
            if not builder.is_first:
                message = "repeats brain text, but is written for people too, so it is left as it is"
                builder.add_diagnostic(DiagnosticKind.SKIPPED, target.path, message)
            removals = []
        elif builder.is_first:
            removals = self._choose_first_removals(target, text, duplicates)
        else:
            removals = self._choose_removals(target, duplicates)
        for duplicate in duplicates:
            if duplicate not in removals:
                builder.imports.add_to_baseline(target.path, duplicate.baseline_key)
        if removals:
            self._record_removals(target.path, removals)
            self._remove_blocks(target.path, text, removals)

    def _filter_selected(self, target: DuplicateScanTarget, duplicates: tuple[Duplicate, ...]) -> list[Duplicate]:
        baseline = self.builder.lock.baseline.get(target.path, frozenset())
        selected = []
        for duplicate in duplicates:
            finding = create_duplicate_finding(self.repository, target.path, target.harness, duplicate)
            is_in_baseline = EXACT_PREFIX + duplicate.block.digest in baseline or duplicate.baseline_key in baseline
            if is_in_baseline or finding.id in self.unselected_ids or is_accepted(self.builder.config, finding):
                continue
            selected.append(duplicate)
        return selected

    def _choose_removals(self, target: DuplicateScanTarget, duplicates: list[Duplicate]) -> list[Duplicate]:
        removals = []
        for duplicate in duplicates:
            if duplicate.is_exact or self.keep_brain_text or self._resolve_outdated_copy(target, duplicate):
                removals.append(duplicate)
            else:
                self.builder.imports.add_to_baseline(target.path, duplicate.baseline_key)
        return removals

    def _choose_first_removals(
        self, target: DuplicateScanTarget, text: str, duplicates: list[Duplicate]
    ) -> list[Duplicate]:
        """A first import removes duplicates only from brain files that always load; other files may load alone."""
        is_in_brain = is_within(target.path, self.builder.workspace.brain)
        if not is_in_brain or get_rule_activation(text) != RuleActivation.ALWAYS:
            return []
        return [duplicate for duplicate in duplicates if duplicate.is_exact] + self._find_short_duplicates(target, text)

    def _find_short_duplicates(self, target: DuplicateScanTarget, text: str) -> list[Duplicate]:
        """A short block counts as a copy only if most of its file is one, and it has the same context."""
        originals = {
            context: (block, path)
            for path in target.original_paths
            for context, block in _list_blocks_in_context(self.builder.overlay.read_text_or_empty(path))
        }
        blocks = _list_blocks_in_context(text)
        duplicates = [Duplicate(block, *originals[context]) for context, block in blocks if context in originals]
        is_mostly_duplicated = len(duplicates) > len(blocks) / 2
        if not is_mostly_duplicated:
            return []
        return [duplicate for duplicate in duplicates if not duplicate.block.is_long]

    def _resolve_outdated_copy(self, target: DuplicateScanTarget, duplicate: Duplicate) -> bool:
        """Ask which wording to keep. Return whether the copy is to be removed."""
        builder = self.builder
        brain_side = Side(
            duplicate.original.text, get_block_origins(builder, duplicate.original_path, [duplicate.original])
        )
        copy_side = Side(duplicate.block.text, (Origin(target.path, target.harness, duplicate.block.line),))
        conflict = Conflict(duplicate.original_path, "", (brain_side, copy_side))
        choice = builder.resolve_conflict(conflict)
        has_chosen_copy = choice.side is not None and conflict.sides[choice.side] is copy_side
        is_private = not is_within(target.path, "") or self.repository.is_private(target.path)
        if has_chosen_copy and is_private and conflict.id not in builder.answers:
            return False  # only the user's own answer, and not --prefer, moves private text into the shared text
        if has_chosen_copy or choice.text is not None:
            self._replace_original(duplicate, duplicate.block.text if choice.text is None else choice.text)
        return choice.side is not None or choice.text is not None

    def _replace_original(self, duplicate: Duplicate, text: str) -> None:
        path = duplicate.original_path
        document = split_blocks(self.builder.overlay.read_text(path))
        text = text.rstrip("\r\n") + document.newline
        blocks = [
            replace_block_text(block, text) if block.key == duplicate.original.key else block
            for block in document.blocks
        ]
        self.builder.drop_block(path, duplicate.original, "the other side of a conflict was chosen")
        self.builder.write_brain_file(path, join_blocks(blocks, document))

    def _record_removals(self, path: str, duplicates: list[Duplicate]) -> None:
        for duplicate in duplicates:
            original_path = self.builder.workspace.format_path(duplicate.original_path)
            self.builder.drop_block(path, duplicate.block, f"{original_path} has it")
            self.builder.add_duplicate_bytes(len(duplicate.original.text.encode()))

    def _remove_blocks(self, path: str, text: str, duplicates: list[Duplicate]) -> None:
        builder = self.builder
        remainders = {duplicate.block: duplicate.remainder for duplicate in duplicates if duplicate.remainder}
        document = split_blocks(text)
        blocks = [
            replace_block_text(block, remainders[block]) if block in remainders else block for block in document.blocks
        ]
        text = join_blocks(blocks, document)
        indexes = {duplicate.block.position.block_index for duplicate in duplicates if not duplicate.remainder}
        text = remove_blocks(
            text, [block for block in split_blocks(text).blocks if block.position.block_index in indexes]
        )
        builder.allow_replacement(path, text)
        if is_within(path, builder.workspace.brain) and not filter_content_blocks(split_blocks(text).blocks):
            builder.overlay.remove_path(path, prune_to=builder.workspace.brain)
        else:
            builder.write_brain_file(builder.overlay.resolve_path(path), text)


def _remove_lines(text: str, duplicates: list[Duplicate]) -> str:
    """Return `text` without the pasted lines of `duplicates`, and without the blank lines before each."""
    lines = LINE.findall(text)
    for duplicate in sorted(duplicates, key=lambda duplicate: duplicate.block.line, reverse=True):
        first_index = duplicate.block.line - 1
        start = first_index + len(LINE.findall(duplicate.remainder))
        while start > 0 and not lines[start - 1].strip():
            start -= 1
        del lines[start : first_index + len(LINE.findall(duplicate.block.text))]
    return "".join(lines)


def _list_blocks_in_context(text: str) -> list[tuple[tuple[str, ...], Block]]:
    """Return each content block with the keys of its parent, its lead-in and itself."""
    nodes = build_outline(split_blocks(text).blocks, ()).walk_descendants()
    return [
        (tuple(other.block.key for other in (node.parent, node.lead_in, node) if other), node.block)
        for node in nodes
        if filter_content_blocks([node.block]) and not node.block.is_lead_in
    ]
