"""Proofs as styled lines."""

from collections.abc import Iterator

from rich.text import Text

from ...harnesses.registry import get_title
from ...proof.results import STAGE_NAMES, Proof
from .text import escape_text

MOCK_CAVEAT = "The mock model proves what each tool sends and enforces, not that a real model obeys."


def _render_stage(proof: Proof, index: int, name: str) -> Text:
    if index < proof.stage:
        return Text(f"✓ {name}", "green")
    if index == proof.stage and proof.failure:
        return Text(f"✗ {name}", "bold red")
    return Text(f"· {name}", "dim")


def render_stages(proof: Proof) -> Text:
    """Return the stage names, each marked as passed, failed or not run."""
    return Text("  ").join(_render_stage(proof, index, name) for index, name in enumerate(STAGE_NAMES))


def render_proof_heading(proof: Proof) -> Text:
    """Return the agent, the harness and the stages of `proof` on one line."""
    subject = escape_text(f"{proof.agent or 'shared':<14} {get_title(proof.harness):<12} ")
    return Text.assemble((subject, "bold"), render_stages(proof))


def render_proof(proof: Proof) -> Iterator[Text]:
    """Yield the heading and status of `proof`, followed by its failure and notes."""
    yield Text.assemble(render_proof_heading(proof), (f"  {proof.status_text}", "dim"))
    if proof.failure:
        yield Text(escape_text(f"  {proof.failure}"), "red")
    for note in proof.notes:
        yield Text(escape_text(f"  {note}"), "dim")
