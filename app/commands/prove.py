"""`samebrain prove`."""

import signal
from argparse import Namespace

from rich.console import Console
from rich.live import Live
from rich.text import Text

from ...brain.models.agent import Agent, find_agent
from ...brain.workspace import Workspace
from ...core.errors import DecisionRequiredError, UsageError
from ...exporters.agents import load_agents
from ...harnesses.proof_recipe import load_proof_recipes
from ...harnesses.registry import get_harnesses
from ...harnesses.repository import Repository, open_repository
from ...proof.results import Proof
from ...proof.runner import ProofRunner
from ...proof.sandbox import get_isolation_command
from ..options import parse_harness_names
from ..prompts import ask_confirmation
from ..render.console import print_lines
from ..render.proofs import MOCK_CAVEAT, render_proof, render_proof_heading
from ..render.text import format_count, print_json
from ..terminal import handle_signal, is_interactive
from ..workspaces import open_selected_workspace

_MAX_PROGRESS_LINES = 20
_MAX_RUNS_PER_PROOF = 3


def _select_harnesses(repository: Repository, requested_names: list[str]) -> list[str]:
    recipes = load_proof_recipes()
    if not requested_names:
        return [name for name in repository.config.harnesses if name in recipes]
    names = [harness.name for harness in get_harnesses(requested_names, "--harness")]
    for name in names:
        if name not in recipes:
            raise UsageError(f"--harness {name}: prove can start {', '.join(recipes)}")
    return names


def _select_agents(repository: Repository, requested_names: list[str]) -> list[Agent | None]:
    """In the result, None stands for the shared instructions."""
    if not requested_names:
        return [None, *load_agents(repository).values()]
    return [find_agent(repository.tree, repository.workspace, name) for name in requested_names]


def _confirm_live_run(arguments: Namespace, proof_count: int) -> None:
    if arguments.home:
        raise UsageError("--live needs a project: your login is in your real home, which a proof must not change")
    if arguments.yes:
        return
    run_count = _MAX_RUNS_PER_PROOF * proof_count
    warning = f"This starts your tools up to {run_count} times with your own login and model, which may cost money."
    if not is_interactive() or not ask_confirmation(f"{warning} Continue?"):
        raise DecisionRequiredError(f"nothing was started. {warning} Pass --yes to agree")


def _run_proofs(
    workspace: Workspace, agents: list[Agent | None], harness_names: list[str], arguments: Namespace
) -> list[Proof]:
    progress: dict[object, Proof] = {}

    def record_progress(proof: Proof) -> None:
        progress[proof.key] = proof

    def render_progress() -> Text:
        latest_proofs = list(progress.values())[-_MAX_PROGRESS_LINES:]
        return Text("\n").join(map(render_proof_heading, latest_proofs))

    with (
        handle_signal(signal.SIGTERM, signal.default_int_handler),
        Live(console=Console(stderr=True), transient=True, get_renderable=render_progress),
    ):
        return ProofRunner(workspace, record_progress, arguments.timeout, arguments.live).run(agents, harness_names)


def _format_totals(workspace: Workspace, proofs: list[Proof], is_live: bool) -> str:
    passed_count = sum(proof.has_passed for proof in proofs)
    failed_count = sum(bool(proof.failure) for proof in proofs)
    skipped_count = len(proofs) - passed_count - failed_count
    totals = f"{format_count(passed_count, 'proof')} passed, {failed_count} failed, {skipped_count} not run."
    if is_live:
        return totals
    totals += f" {MOCK_CAVEAT}"
    if not get_isolation_command(workspace.environment):
        totals += " This system has no network namespaces, so only settings kept the tools offline."
    return totals


def run_command(arguments: Namespace) -> int:
    """Prove each selected agent in each selected harness. Returns 1 if a proof fails."""
    workspace = open_selected_workspace(arguments)
    repository = open_repository(workspace)
    harness_names = _select_harnesses(repository, parse_harness_names(arguments.harness))
    agents = _select_agents(repository, arguments.agent)
    if arguments.live:
        _confirm_live_run(arguments, len(agents) * len(harness_names))
    proofs = _run_proofs(workspace, agents, harness_names, arguments)
    if arguments.json:
        print_json({"proofs": [proof.to_json() for proof in proofs]})
    else:
        for proof in proofs:
            print_lines(render_proof(proof))
        print(_format_totals(workspace, proofs, arguments.live))
    return 1 if any(proof.failure for proof in proofs) else 0
