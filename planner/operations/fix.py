"""`restore` and `accept`: the two answers to a finding besides `sync`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...brain.config import get_config_path, serialize_accept_rule
from ...brain.diagnostic import DiagnosticKind
from ...brain.plan import Plan
from ...brain.workspace import Workspace
from ...core.errors import UsageError
from ...core.formats.mappings import filter_mappings
from ...core.formats.parsing import read_settings_file
from ...core.merge.conflicts import Choice
from ...drift.acceptance import create_accept_rule
from ...drift.engine import inspect_repository
from ...drift.findings import Finding, FindingKind, Fix
from ...drift.inspection import Inspection
from ...drift.selection import resolve_targets, select_findings
from ...harnesses.repository import open_repository
from ...importers.builder import PlanBuilder
from ..builders import InspectedPlanBuilder, create_file_builder, format_finding, inspect_workspace
from ..deduplication import remove_duplicates


@dataclass(frozen=True)
class RestoreOperation:
    """Overwrites the adapters of the selected findings with what the brain says."""

    targets: tuple[str, ...]

    def create_builder(self, workspace: Workspace, answers: Mapping[str, Choice]) -> InspectedPlanBuilder:
        plan = Plan("restore")
        inspection = inspect_workspace(workspace, plan)
        findings = [finding for target in self.targets for finding in _resolve_restorable(inspection, target)]
        selection = select_findings(inspection, findings, discard_edits=True)
        return InspectedPlanBuilder(inspection, plan, selection, findings, answers=answers)

    def update_files(self, builder: InspectedPlanBuilder) -> None:
        remove_duplicates(builder, keep_brain_text=True)
        for finding in builder.selected_findings:
            if Fix.RESTORE in finding.fixes:
                message = f"loses the change of finding {finding.id}; undo brings it back"
                builder.add_diagnostic(DiagnosticKind.WARNING, finding.path, message)


@dataclass(frozen=True)
class AcceptOperation:
    """Adds an `[[accept]]` rule for each selected finding."""

    targets: tuple[str, ...]

    def create_builder(self, workspace: Workspace, answers: Mapping[str, Choice]) -> PlanBuilder:
        return create_file_builder(workspace, "accept", open_repository(workspace))

    def update_files(self, builder: PlanBuilder) -> None:
        findings = resolve_targets(inspect_repository(builder.repository), self.targets)
        _warn_of_private_names(builder, findings)
        path = get_config_path(builder.workspace)
        document = read_settings_file(builder.overlay, path)
        # A rule for an earlier state of the same finding has lapsed, and is replaced.
        finding_ids = {finding.id for finding in findings}
        rules = [rule for rule in filter_mappings(document.get("accept")) if rule.get("id") not in finding_ids]
        rules += [serialize_accept_rule(create_accept_rule(finding)) for finding in findings]
        builder.write_settings(path, document | {"accept": rules})


def _resolve_restorable(inspection: Inspection, target: str) -> list[Finding]:
    """Return the findings of `target` that writing an adapter fixes. Raises `UsageError` if it has none."""
    findings = resolve_targets(inspection, [target])
    restorable = [finding for finding in findings if _is_restorable(inspection, finding)]
    if not restorable:
        finding = format_finding(inspection.repository.workspace, findings[0])
        raise UsageError(f"there is nothing to restore for this finding: {finding}")
    return restorable


def _is_restorable(inspection: Inspection, finding: Finding) -> bool:
    if Fix.RESTORE in finding.fixes or (finding.kind == FindingKind.DUPLICATE and Fix.REMOVE in finding.fixes):
        return True
    is_about_adapter = bool(finding.adapter_ids) and finding.adapter_ids[0] in inspection.statuses
    return is_about_adapter and not finding.is_global and (Fix.UPDATE in finding.fixes or Fix.REMOVE in finding.fixes)


def _warn_of_private_names(builder: PlanBuilder, findings: Sequence[Finding]) -> None:
    for finding in findings:
        if builder.workspace.in_git and builder.repository.is_private(finding.path):
            message = "is private, and brain.toml, which is committed, will have its name"
            builder.add_diagnostic(DiagnosticKind.WARNING, finding.path, message)
