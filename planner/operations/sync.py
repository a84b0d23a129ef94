"""`migrate` and `sync`: import what the harnesses hold, and bring the adapters in line with the brain."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...brain.config import get_config_path
from ...brain.diagnostic import DiagnosticKind
from ...brain.models.asset_kind import AssetKind
from ...brain.plan import Plan
from ...brain.workspace import Workspace
from ...core.errors import UsageError
from ...core.merge.conflicts import Choice
from ...drift.selection import resolve_targets, select_all, select_findings
from ...exporters.desired_state import compute_desired_state
from ...harnesses.spec import get_scope, list_markdown_files
from ...importers.block_overrides import apply_block_routes, apply_text_overrides
from ...importers.builder import PlanBuilder
from ...importers.changes import import_changes
from ...importers.instruction_sources import Source
from ...importers.memory import extract_memory_sections, propose_unseen_facts
from ...importers.preferences import validate_preference
from ...importers.request import SyncRequest
from ..adapter_export import may_change_layout
from ..builders import InspectedPlanBuilder, apply_request, inspect_workspace
from ..deduplication import remove_duplicates
from ..profile_setup import prepare_profiles
from ..support_files import update_assemble_script, update_layout_support_files, update_memory_pointer


@dataclass(frozen=True)
class SyncOperation:
    command: str  # "migrate", which may create the brain, or "sync"
    request: SyncRequest = SyncRequest()
    targets: tuple[str, ...] = ()  # finding ids or tree paths; empty selects every finding

    def create_builder(self, workspace: Workspace, answers: Mapping[str, Choice]) -> InspectedPlanBuilder:
        validate_preference(self.request.prefer)
        plan = Plan(self.command)
        inspection = inspect_workspace(workspace, plan, may_create=self.command == "migrate", may_rebuild=True)
        if self.targets:
            self._reject_options_for_whole_brain()
            findings = resolve_targets(inspection, self.targets)
            selection = select_findings(inspection, findings)
        else:
            findings = inspection.findings
            selection = select_all(inspection)
        builder = InspectedPlanBuilder(inspection, plan, selection, findings, self.request, answers)
        if selection.includes(get_config_path(workspace)):
            apply_request(builder)
        return builder

    def update_files(self, builder: InspectedPlanBuilder) -> None:
        import_changes(builder, _import_named_sources(builder))
        _require_imports(builder)
        root_scope = get_scope(builder.workspace, "", builder.lock.instructions_path)
        if builder.selection.is_complete or builder.is_imported_asset(root_scope.instructions_path):
            extract_memory_sections(builder, root_scope)
        remove_duplicates(builder)
        _record_merged_texts(builder)
        apply_block_routes(builder, root_scope)
        apply_text_overrides(builder)
        # A reviewed memory file is about to be rewritten, so its facts must reach the inbox first.
        edited_kinds = {edit.record.kind for edit in builder.selection.edits.values()}
        if self.command == "sync" or AssetKind.REVIEWED_MEMORY in edited_kinds:
            propose_unseen_facts(builder)
        update_memory_pointer(builder)
        if self.request.allow_degraded:
            _allow_degraded_exports(builder)
        prepare_profiles(builder)
        if may_change_layout(builder):
            update_layout_support_files(builder)
        update_assemble_script(builder)

    def _reject_options_for_whole_brain(self) -> None:
        request = self.request
        options = {
            "--from": request.sources or request.pasted,
            "--to": request.to,
            "--no-links": request.links is not None,
            "--instructions": request.instructions,
            "--share-allow": request.share_allow,
            "--allow-degraded": request.allow_degraded,
        }
        for option, is_given in options.items():
            if is_given:
                raise UsageError(f"{option} applies to the whole brain, so it cannot be combined with a target")


def _import_named_sources(builder: PlanBuilder) -> list[Source]:
    """Import the agents that `--from` names, and return the texts that join the shared instructions."""
    sources = []
    if builder.request.sources or builder.request.pasted is not None:
        from ...importers.sources.detection import import_named_sources

        sources += import_named_sources(builder)
    if builder.is_first:
        from ...importers.sources.generators import read_generator_instructions

        sources += read_generator_instructions(builder)
    return sources


def _require_imports(builder: PlanBuilder) -> None:
    """A first migration that could read nothing is bad input, not an empty success."""
    request = builder.request
    if not builder.is_first or builder.imports.imported_ids or request.sources or request.pasted:
        return
    skipped_paths = {adapter_id.partition("#")[0] for adapter_id in builder.imports.skip_reasons}
    lines = []
    for diagnostic in builder.plan.diagnostics:
        if diagnostic.kind == DiagnosticKind.SKIPPED and diagnostic.path in skipped_paths:
            line = f":{diagnostic.line}" if diagnostic.line else ""
            lines.append(f"{builder.workspace.format_path(diagnostic.path)}{line}: {diagnostic.message}")
    if lines:
        raise UsageError("\n".join([*lines, "Nothing else was found to import."]))
    if builder.workspace.is_home and not request.to:
        raise UsageError("found no user-level instructions and no agent; --to starts an empty brain")


def _record_merged_texts(builder: PlanBuilder) -> None:
    """The terminal UI shows these before the user's routes and overrides are applied."""
    only_paths = list_markdown_files(builder.overlay, builder.workspace.get_brain_path("only"))
    paths = filter(None, [builder.lock.instructions_path, *only_paths])
    builder.plan.merged_texts = {path: builder.overlay.read_text_or_empty(path) for path in paths}


def _allow_degraded_exports(builder: PlanBuilder) -> None:
    """The permission is stored by name, so it does not cover an agent that is added later."""
    skipped_exports = compute_desired_state(builder.get_repository()).skipped
    names = {f"{skipped.name}:{skipped.harness}" for skipped in skipped_exports if skipped.can_degrade}
    builder.config = builder.config._replace(allow_degraded=tuple(sorted(names.union(builder.config.allow_degraded))))
