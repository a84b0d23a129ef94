"""`samebrain report`."""

from argparse import Namespace
from collections.abc import Container, Iterator, Mapping

from rich.text import Text

from ...brain.models.agent import find_agent
from ...harnesses.registry import UNSUPPORTED, get_harnesses, get_title
from ...harnesses.repository import open_repository
from ...proof.results import read_proofs
from ...reports.projections import ProjectionReport, build_projection_report, serialize_projection_report
from ..options import parse_harness_names
from ..progress import show_spinner
from ..render.console import print_lines
from ..render.projections import render_fields, render_projection
from ..render.text import print_json
from ..workspaces import open_selected_workspace

_NOT_PROVED = "not proved yet"


def _render_report(
    report: ProjectionReport, proof_statuses: Mapping[tuple[str | None, str], str], visible_harnesses: Container[str]
) -> Iterator[Text]:
    hidden_harnesses = set()
    for projection in report.projections:
        if projection.harness not in visible_harnesses and not projection.uses_foreign_adapter:
            hidden_harnesses.add(projection.harness)
            continue
        annotation = proof_statuses.get((projection.agent, projection.harness), _NOT_PROVED)
        if not report.is_exported(projection):
            annotation = f"not exported; {annotation}"
        yield from render_projection(projection, annotation)
        yield Text()
    for harness, fields in report.shared.items():
        proof_status = proof_statuses.get((None, harness), _NOT_PROVED)
        yield Text.assemble((f"Shared, in {get_title(harness)}", "bold"), (f" ({proof_status})", "dim"))
        yield from render_fields(fields)
        yield Text()
    if hidden_harnesses:
        yield Text(f"Not in use here: {', '.join(sorted(hidden_harnesses))}. --harness shows them.", "dim")


def run_command(arguments: Namespace) -> int:
    """Print the projection of each selected agent in each selected harness."""
    workspace = open_selected_workspace(arguments)
    repository = open_repository(workspace)
    harness_names = [name.replace("-", "") for name in parse_harness_names(arguments.harness)]
    get_harnesses(set(harness_names) - UNSUPPORTED.keys(), "--harness")  # raises UsageError for an unknown name
    agent_names = [find_agent(repository.tree, workspace, name).name for name in arguments.agent]
    with show_spinner("Comparing…"):
        report = build_projection_report(repository, agent_names, harness_names)
    proof_statuses = {key: proof.status_text for key, proof in read_proofs(repository).items()}
    if arguments.json:
        print_json(serialize_projection_report(report, proof_statuses))
    else:
        print_lines(_render_report(report, proof_statuses, harness_names or repository.config.harnesses))
    return 0
