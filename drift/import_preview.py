"""Tries the imports that findings offer on an overlay, so that `check` promises none that `sync` would skip."""

from ..brain.plan import Plan
from ..core.errors import UsageError
from ..importers.builder import PlanBuilder
from ..importers.changes import import_changes
from .findings import Finding, Fix
from .inspection import Inspection
from .selection import select_findings


def withdraw_failing_imports(inspection: Inspection) -> list[Finding]:
    """Return the findings of `inspection`. Each whose import would be skipped gives the reason instead of that fix."""
    importable = [finding for finding in inspection.findings if Fix.IMPORT in finding.fixes and finding.adapter_ids]
    builder = PlanBuilder(inspection.repository, Plan("check"), select_findings(inspection, importable))
    try:
        import_changes(builder)
    except UsageError:
        return inspection.findings  # `sync` stops with the same message, which names the remedy
    skip_reasons = builder.imports.skip_reasons
    findings = []
    for finding in inspection.findings:
        reason = skip_reasons.get(finding.adapter_ids[0]) if finding in importable else None
        findings.append(finding.remove_sync_fixes(f"It cannot be imported: {reason}") if reason else finding)
    return findings
