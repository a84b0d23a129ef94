"""Compares what each harness loads before and after a plan: nothing may be lost, and nothing newly sent twice."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ...brain.diagnostic import DiagnosticKind
from ...core.filesystem.tree import get_basename, is_within
from ...core.markdown.block_kind import BlockKind
from ...core.markdown.blocks import Block, split_blocks
from ...core.markdown.references import find_references
from ...harnesses.registry import HARNESSES, load_instructions
from ...harnesses.spec import HarnessSpec, LoadedFile
from ...importers.builder import PlanBuilder
from .statements import collect_sent_keys, find_missing_statements, find_repeated_statements, list_statements

# Stands for a subdirectory with no files of its own: some harnesses load less when they start there.
_EMPTY_SUBDIRECTORY = "\0"
_MAX_LISTED_PAIRS = 3


class _Occurrence(NamedTuple):
    """Where a loss or a repetition was first seen."""

    start_directory: str
    block_count: int
    line: int | None = None


def validate_loading(builder: PlanBuilder) -> None:
    """A loss for an enabled harness is an error. Other losses, and text that is sent twice, are warnings."""
    if not _may_affect_loading(builder):
        return
    exemptions = builder.exemptions
    exempt_keys = exemptions.removed_block_keys | collect_sent_keys(exemptions.removed_texts)
    start_directories = [""]
    if not builder.workspace.is_home:
        recorded_directories = (record.directory for record in builder.lock.adapters.values())
        start_directories = [*sorted({"", *builder.lock.packages, *recorded_directories}), _EMPTY_SUBDIRECTORY]
    for harness in HARNESSES.values():
        comparison = _LoadComparison(builder, harness, exempt_keys)
        for directory in start_directories:
            comparison.compare(directory)
        comparison.report_losses()
        comparison.report_repetitions()


def _may_affect_loading(builder: PlanBuilder) -> bool:
    """Return False if every file that could be loaded is changed on purpose, as by an undo."""
    workspace = builder.workspace
    state_directory = workspace.get_tree_path(workspace.state_directory)
    for change in builder.plan.file_changes:
        is_bookkeeping = is_within(change.path, workspace.brain) and not change.path.lower().endswith(".md")
        is_exempt = is_within(change.path, state_directory) or change.path in builder.exemptions.changed_paths
        if not is_bookkeeping and not is_exempt:
            return True
    return builder.selection.is_complete and bool(builder.plan.changes)


class _LoadComparison:
    def __init__(self, builder: PlanBuilder, harness: HarnessSpec, exempt_keys: set[str]) -> None:
        self.builder = builder
        self.harness = harness
        self.exempt_keys = exempt_keys
        self.is_enabled = builder.is_enabled(harness.name)
        self.lost_blocks: dict[str, dict[str, tuple[Block, str]]] = {}  # by path and key, with the start directory
        self.repetitions: dict[tuple[str, str], _Occurrence] = {}  # by pair of paths

    def compare(self, start_directory: str) -> None:
        builder = self.builder
        old_files, new_files = (
            load_instructions(self.harness, tree, builder.workspace, builder.harness_directories, start_directory)
            for tree in (builder.original, builder.overlay)
        )
        if [file.text for file in old_files] == [file.text for file in new_files]:
            return
        for file in old_files:
            for block in self._find_lost_blocks(file, new_files):
                self.lost_blocks.setdefault(file.path, {}).setdefault(block.key, (block, start_directory))
        if self.is_enabled and (repeated := find_repeated_statements(new_files)):
            new_keys = sorted(repeated.keys() - find_repeated_statements(old_files).keys())
            for paths, block_count in Counter(repeated[key] for key in new_keys).items():
                self.repetitions.setdefault(paths, _Occurrence(start_directory, block_count))

    def report_losses(self) -> None:
        for path, blocks in self.lost_blocks.items():
            first_block, start_directory = next(iter(blocks.values()))
            occurrence = _Occurrence(start_directory, len(blocks), first_block.line)
            message = (
                f"{self.harness.title} would no longer get {_format_count(occurrence)} of it{_format_start(occurrence)}"
            )
            if self.is_enabled:
                location = f"{self.builder.workspace.format_path(path)}:{occurrence.line}"
                remedy = "Move that text manually, or add the file to `ignore` in brain.toml"
                self.builder.add_error(f"{location}: {message}. {remedy}")
            else:
                message += "; it is not among the tools in use"
                self.builder.add_diagnostic(DiagnosticKind.WARNING, path, message, occurrence.line)

    def report_repetitions(self) -> None:
        title = self.harness.title
        for (first_path, second_path), occurrence in list(self.repetitions.items())[:_MAX_LISTED_PAIRS]:
            message = (
                f"{title} will get {_format_count(occurrence)} of it twice{_format_start(occurrence)}, "
                f"also from {self.builder.workspace.format_path(first_path)}"
            )
            self.builder.add_diagnostic(DiagnosticKind.WARNING, second_path, message)
        unlisted_count = len(self.repetitions) - _MAX_LISTED_PAIRS
        if unlisted_count > 0:
            message = f"{title} will get text twice from {unlisted_count} more pairs of files"
            self.builder.add_diagnostic(DiagnosticKind.WARNING, "", message)

    def _find_lost_blocks(self, file: LoadedFile, new_files: list[LoadedFile]) -> Iterator[Block]:
        changed_paths = self.builder.exemptions.changed_paths
        new_texts = tuple(new_file.text for new_file in new_files)
        if file.text in new_texts or file.path in changed_paths or file.real_path in changed_paths:
            return
        missing_blocks = find_missing_statements(file.text, new_texts)
        # If no import names the file any more, it is the import's own line that has to be accounted for.
        if not missing_blocks or (file.is_imported and not self._is_still_imported(file, new_files)):
            return
        outdated_keys = self._collect_outdated_keys(file.path)
        for block in missing_blocks:
            # Some harnesses send a rule's header as text, but it holds settings: a changed one is no lost instruction.
            is_changed_header = block.kind == BlockKind.FRONT_MATTER and _has_header(file.path, new_files)
            if block.key not in self.exempt_keys and block.key not in outdated_keys and not is_changed_header:
                yield block

    def _is_still_imported(self, file: LoadedFile, new_files: list[LoadedFile]) -> bool:
        texts = (self.builder.overlay.read_text_or_empty(new_file.path) for new_file in new_files)
        name = get_basename(file.path)
        return any(reference.raw_path.endswith(name) for text in texts for reference in find_references(text))

    def _collect_outdated_keys(self, path: str) -> set[str]:
        content = self.builder.exemptions.outdated_contents.get(path)
        if content is None:
            return set()
        digests = set(content.block_digests)
        blocks = split_blocks(self.builder.original.read_text_or_empty(path)).blocks
        return collect_sent_keys(block.text for block in blocks if block.digest in digests)


def _has_header(path: str, files: list[LoadedFile]) -> bool:
    texts = (file.text for file in files if file.path == path)
    return any(block.kind == BlockKind.FRONT_MATTER for text in texts for block in list_statements(text))


def _format_count(occurrence: _Occurrence) -> str:
    return "1 block" if occurrence.block_count == 1 else f"{occurrence.block_count} blocks"


def _format_start(occurrence: _Occurrence) -> str:
    if occurrence.start_directory == _EMPTY_SUBDIRECTORY:
        return " when started in a subdirectory"
    return f" when started in {occurrence.start_directory}/" if occurrence.start_directory else ""
