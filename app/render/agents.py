"""An agent's description, proofs and projections as styled lines."""

from collections.abc import Iterator

from rich.text import Text

from ...brain.models.agent import Agent
from ...brain.workspace import Workspace
from ...exporters.brief import describe_permissions
from ...harnesses.registry import get_title
from ...proof.results import Proof
from ...reports.agent_overview import AgentOverview
from .console import split_into_lines
from .projections import render_fields, render_projection
from .proofs import MOCK_CAVEAT, render_stages
from .text import escape_text, format_location, truncate_text

_MAX_DESCRIPTION_LENGTH = 400
_MAX_FILE_NAMES = 12


def _render_description(workspace: Workspace, agent: Agent, file_names: list[str]) -> Iterator[Text]:
    description = truncate_text(" ".join(agent.description.split()), _MAX_DESCRIPTION_LENGTH)
    yield Text(escape_text(description), "bold")
    files = ", ".join(file_names[:_MAX_FILE_NAMES])
    yield from split_into_lines(f"{format_location(workspace, agent.directory)}/: {files}", "dim")
    yield from split_into_lines(" ".join(describe_permissions(agent.permissions)) or "It has no limits of its own.")


def _render_proofs(proofs: list[Proof], is_running: bool) -> Iterator[Text]:
    hint = "running…" if is_running else "p runs it on your real tools, offline"
    yield Text.assemble(("Proof", "bold"), (f"  {hint}", "dim"))
    for proof in proofs:
        line = Text.assemble(f"  {get_title(proof.harness):<15}", render_stages(proof))
        is_current_pass = proof.has_passed and proof.is_current
        if proof.fingerprint and not is_current_pass:
            line.append(f"  {proof.status_text}", "dim")
        yield line
        if proof.failure:
            yield from split_into_lines(f"    {proof.failure}", "red")
    if any(proof.stage > 1 for proof in proofs):
        yield Text(f"  {MOCK_CAVEAT}", "dim")


def _render_projections(overview: AgentOverview) -> Iterator[Text]:
    report = overview.report
    if overview.agent is None:
        for harness, fields in report.shared.items():
            if fields:
                yield Text()
                yield Text(get_title(harness), "bold")
                yield from render_fields(fields)
        return
    for projection in report.projections:
        if projection.agent == overview.agent.name:
            yield Text()
            yield from render_projection(projection, None if report.is_exported(projection) else "not exported")


def render_agent_overview(
    workspace: Workspace, overview: AgentOverview, proofs: list[Proof], is_proof_running: bool
) -> Iterator[Text]:
    """Yield the description of the agent, its `proofs` and its projections."""
    if overview.agent:
        yield from _render_description(workspace, overview.agent, overview.file_names)
        yield Text()
    yield from _render_proofs(proofs, is_proof_running)
    yield from _render_projections(overview)
