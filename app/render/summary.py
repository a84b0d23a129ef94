"""The totals, diagnostics and next steps of a plan."""

from collections.abc import Iterator

from rich.text import Text

from ...brain.diagnostic import DiagnosticKind
from ...brain.plan import Plan
from ...brain.workspace import Workspace
from ...harnesses.registry import get_title
from ...reports.plan_summary import count_replaced_copies, list_adapter_harnesses
from .text import escape_text, format_count, format_diagnostic, format_size

_DIAGNOSTIC_HEADINGS = {
    DiagnosticKind.DROPPED: Text("Dropped", "bold yellow"),
    DiagnosticKind.SKIPPED: Text("Skipped", "bold yellow"),
    DiagnosticKind.WARNING: Text("Warnings", "bold yellow"),
    DiagnosticKind.INFO: Text("Notes", "bold cyan"),
}


def format_plan_totals(plan: Plan) -> str:
    """Return the counts of changed files, replaced copies, deduplicated bytes and conflicts."""
    totals = [f"{format_count(len(plan.file_changes), 'file')} changed"]
    replaced_count = count_replaced_copies(plan)
    if replaced_count:
        totals.append(f"{format_count(replaced_count, 'copy', 'copies')} replaced by references")
    if plan.duplicate_bytes:
        totals.append(f"{format_size(plan.duplicate_bytes)} no longer duplicated")
    if plan.conflicts:
        conflicts = format_count(len(plan.conflicts), "conflict")
        totals.append(conflicts if plan.open_conflicts else f"{conflicts} resolved")
    return ", ".join(totals)


def _render_section(heading: Text, lines: list[str]) -> Iterator[Text]:
    if not lines:
        return
    yield heading
    for line in lines:
        yield Text("  " + escape_text(line))


def render_diagnostics(workspace: Workspace, plan: Plan) -> Iterator[Text]:
    """Yield the diagnostics of `plan` grouped by kind, followed by its errors."""
    for kind, heading in _DIAGNOSTIC_HEADINGS.items():
        diagnostics = [diagnostic for diagnostic in plan.diagnostics if diagnostic.kind == kind]
        yield from _render_section(heading, [format_diagnostic(workspace, diagnostic) for diagnostic in diagnostics])
    yield from _render_section(Text("Remaining errors", "bold red"), plan.remaining_errors)
    yield from _render_section(Text("Cannot be applied", "bold red"), plan.errors)


def list_migration_steps(workspace: Workspace, plan: Plan) -> list[str]:
    """Return what the user should do after the migration `plan`."""
    steps = []
    titles = sorted({get_title(name) for name in list_adapter_harnesses(plan)})
    if titles:
        brain_path = workspace.format_path(workspace.brain)
        steps.append(f"Edit the brain from now on: {brain_path}/. Adapters lead there from {', '.join(titles)}.")
    if workspace.in_git:
        steps.append("Commit the changes, then guard them with `samebrain hook install`.")
    return steps
