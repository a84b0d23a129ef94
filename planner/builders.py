"""Opens a brain for planning: repairs what can be repaired, inspects it, and selects the findings to act on."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..brain.config import Config, create_default_config, get_config_path, read_config, resolve_instructions_path
from ..brain.diagnostic import DiagnosticKind
from ..brain.errors import BrainNotFoundError
from ..brain.lock import EMPTY_LOCK, Lock, get_lock_paths, read_lock
from ..brain.plan import Plan
from ..brain.workspace import Workspace
from ..core.errors import FileReadError, UsageError
from ..core.filesystem.overlay_tree import OverlayTree
from ..core.filesystem.tree import Tree
from ..core.merge.conflicts import Choice
from ..drift.comparison import read_agreed_contents
from ..drift.engine import create_lock_finding, inspect_repository
from ..drift.findings import Finding, format_message
from ..drift.history import BaseFinder
from ..drift.inspection import Inspection
from ..drift.relocation import follow_moved_brain
from ..harnesses.discovery import get_instruction_patterns
from ..harnesses.registry import HARNESSES, get_harnesses
from ..harnesses.repository import Repository
from ..harnesses.spec import AGENTS_FILE
from ..importers.builder import PlanBuilder
from ..importers.request import SyncRequest
from ..importers.selection import Selection
from .recovery import restore_private_directory


class InspectedPlanBuilder(PlanBuilder):
    """A plan that starts from the same inspection as `check`, and keeps the adapters in step with the brain."""

    def __init__(
        self,
        inspection: Inspection,
        plan: Plan,
        selection: Selection,
        selected_findings: Sequence[Finding],
        request: SyncRequest | None = None,
        answers: Mapping[str, Choice] | None = None,
    ) -> None:
        repository = inspection.repository
        is_first = not repository.tree.exists(get_config_path(repository.workspace))
        super().__init__(repository, plan, selection, request, answers, is_first)
        if inspection.error:
            raise inspection.error
        self.inspection = inspection
        self.selected_findings = selected_findings
        self._include_restored_files()
        for finding in inspection.findings:
            if finding.blocks_plans:
                self.add_error(format_finding(self.workspace, finding))
        self._retain_unselected_blocks()

    def affects_adapters(self) -> bool:
        """A decision in the memory inbox, which is outside the working tree, changes no adapter."""
        if self.selection.is_complete or self.selected_findings:
            return True
        state_directory = self.workspace.get_tree_path(self.workspace.state_directory)
        return any(not change.path.startswith(state_directory) for change in self.overlay.list_changes())

    def _include_restored_files(self) -> None:
        """The inspected tree is itself an overlay if the private directory had to be restored."""
        if isinstance(self.original, OverlayTree):
            self.overlay = OverlayTree(self.original.base)
            for change in self.original.list_changes():
                self.overlay.set_entry(change.path, change.after)
            message = "was deleted, as `git clean` does; it is restored from samebrain's copy"
            self.add_diagnostic(DiagnosticKind.INFO, self.workspace.private_directory, message)

    def _retain_unselected_blocks(self) -> None:
        """Credentials stay in their adapter, and pastes stay until their own finding is fixed."""
        for path, status in self.inspection.statuses.items():
            if status.blocks is None or status.record.is_read_only:
                continue
            pasted_blocks = [
                duplicate.original if duplicate.remainder else duplicate.block for duplicate in status.blocks.duplicates
            ]
            self.imports.retained_blocks[path] = [*status.blocks.secret_blocks, *pasted_blocks]
            if status.blocks.secret_blocks:
                self.set_record(status.record._replace(has_secret=True))


def create_file_builder(workspace: Workspace, command: str, repository: Repository | None = None) -> PlanBuilder:
    """Return a builder for a plan that writes files directly, and leaves the adapters and the lock to the caller."""
    repository = repository or Repository(
        workspace, workspace.open_tree(), create_default_config(workspace), EMPTY_LOCK
    )
    return PlanBuilder(repository, Plan(command), Selection(is_complete=False))


def inspect_workspace(
    workspace: Workspace, plan: Plan, may_create: bool = False, may_rebuild: bool = False
) -> Inspection:
    """Return the inspection that `plan` starts from.

    With `may_create` there need not be a brain yet, and with `may_rebuild` its lock may be missing or damaged.
    """
    tree: Tree = workspace.open_tree()
    if not workspace.is_home:
        tree.start_listing(get_instruction_patterns())
    config = read_config(tree, workspace)
    if config is None:
        if not may_create:
            raise BrainNotFoundError(workspace)
        config = create_default_config(workspace)
        repository = Repository(workspace, tree, config, _create_empty_lock(tree, config))
        return Inspection(repository, BaseFinder(repository, read_agreed_contents, local_state={}))
    tree = restore_private_directory(tree, workspace)
    try:
        tree.read_file(get_lock_paths(workspace)[0])
        lock = read_lock(tree, workspace)
    except FileReadError as error:
        if not may_rebuild:
            raise UsageError(format_finding(workspace, create_lock_finding(error))) from None
        plan.add_diagnostic(DiagnosticKind.INFO, error.path, f"{error.cause}, so it is rebuilt from the files")
        inspection = inspect_repository(Repository(workspace, tree, config, _create_empty_lock(tree, config)))
        blocking_findings = [finding for finding in inspection.findings if finding.blocks_plans]
        return replace(inspection, findings=[create_lock_finding(error), *blocking_findings])
    return inspect_repository(*follow_moved_brain(Repository(workspace, tree, config, lock)))


def apply_request(builder: PlanBuilder) -> None:
    """Give `builder.config` the layout that brain.toml asks for, and the changes that `builder.request` makes to it."""
    workspace = builder.workspace
    request = builder.request
    config = read_config(builder.original, workspace) or builder.config
    config = follow_moved_brain(replace(builder.repository, config=config))[0].config
    harnesses = {*config.harnesses, *(harness.name for harness in get_harnesses(request.to, "--to"))}
    if builder.is_first and not workspace.is_home:
        harnesses.update(
            name for name, harness in HARNESSES.items() if any(map(builder.original.exists, harness.detection_paths))
        )
    links_requested = config.links if request.links is None else request.links
    links = links_requested and _can_create_symlinks(builder)
    if links_requested and not links:
        builder.add_diagnostic(
            DiagnosticKind.INFO, "", "Links cannot be used here, so the tools get includes and copies"
        )
    builder.config = config._replace(
        harnesses=tuple(name for name in HARNESSES if name in harnesses),
        links=links,
        instructions=_choose_instructions_path(builder, config, links),
        ignore=tuple(dict.fromkeys([*config.ignore, *request.skip])),
    )


def format_finding(workspace: Workspace, finding: Finding) -> str:
    line = f":{finding.line}" if finding.line else ""
    return f"{workspace.format_path(finding.path)}{line}: {format_message(workspace, finding)}"


def _create_empty_lock(tree: Tree, config: Config) -> Lock:
    """Without a lock, instructions that are where `config` says are still the brain's."""
    return Lock(instructions_path=config.instructions if tree.is_file(config.instructions) else "")


def _choose_instructions_path(builder: PlanBuilder, config: Config, links: bool) -> str:
    workspace = builder.workspace
    if builder.request.instructions:
        return resolve_instructions_path(builder.original, workspace, builder.request.instructions, "--instructions")
    is_default = config.instructions == create_default_config(workspace).instructions
    return AGENTS_FILE if is_default and not links and not workspace.is_home else config.instructions


def _can_create_symlinks(builder: PlanBuilder) -> bool:
    if builder.is_first and builder.original.query_git("config", "--type=bool", "core.symlinks").strip() == b"false":
        return False
    try:
        with tempfile.TemporaryDirectory() as directory:
            os.symlink("target", os.path.join(directory, "link"))
    except OSError:
        return False
    return True
