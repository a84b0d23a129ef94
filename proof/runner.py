"""Runs the four stages for each pair of agent and harness, several pairs in parallel."""

import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from ..brain.models.agent import Agent
from ..brain.workspace import Workspace
from ..core.errors import UsageError
from ..harnesses.proof_recipe import load_proof_recipes
from ..harnesses.registry import get_title
from ..harnesses.repository import Repository, open_repository
from .harness_runner import HarnessRunner
from .programs import find_program
from .results import Proof, ProofFailedError, compute_brain_digest, compute_fingerprint, save_proofs
from .sandbox import DEFAULT_TIMEOUT_SECONDS, Sandbox
from .sandbox_copy import SandboxCopy
from .stages.contract import check_contract
from .stages.live import check_live_load, check_live_work
from .stages.load import check_load, list_start_directories
from .stages.restore import check_restore
from .stages.work import check_work

_MAX_THREAD_COUNT = 7


class _Target(NamedTuple):
    agent: Agent | None  # None for the shared instructions
    harness: str


class ProofRunner:
    """Proves agents in harnesses. `on_progress` is called from worker threads each time a proof advances."""

    def __init__(
        self,
        workspace: Workspace,
        on_progress: Callable[[Proof], None],
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
        is_live: bool = False,
    ) -> None:
        self._workspace = workspace
        self._on_progress = on_progress
        self._timeout = timeout
        self._is_live = is_live
        self._versions: dict[str, str] = {}
        self._lock = threading.Lock()  # guards the two attributes below
        self._is_cancelled = False
        self._sandboxes: list[Sandbox] = []

    def run(self, agents: Sequence[Agent | None], harness_names: Sequence[str]) -> list[Proof]:
        """Prove each of `agents` in each harness, and store the results. None stands for the shared instructions."""
        repository = open_repository(self._workspace)
        brain_digest = compute_brain_digest(repository)
        targets = [_Target(agent, harness) for agent in agents for harness in harness_names]
        # The slowest harnesses start first, so that every core stays busy until the end.
        recipes = load_proof_recipes()
        schedule = sorted(range(len(targets)), key=lambda index: -recipes[targets[index].harness].startup_cost)
        cpu_count = os.cpu_count() or 1
        with ThreadPoolExecutor(min(cpu_count + 1, _MAX_THREAD_COUNT)) as pool:
            try:
                futures = {index: pool.submit(self._prove_target, targets[index], brain_digest) for index in schedule}
                proofs = [futures[index].result() for index in range(len(targets))]
            except BaseException:
                self.cancel()
                pool.shutdown(cancel_futures=True)
                raise
        if not self._is_cancelled:
            save_proofs(repository, proofs)
        return proofs

    def cancel(self) -> None:
        """Kill the running harnesses and start no others. The results are not stored. Any thread may call this."""
        with self._lock:
            self._is_cancelled = True
            for sandbox in self._sandboxes:
                sandbox.cancel()

    def _create_sandbox(self) -> Sandbox:
        sandbox = Sandbox(self._workspace.environment, self._timeout, self._is_live)
        with self._lock:
            self._sandboxes.append(sandbox)
            if self._is_cancelled:
                sandbox.cancel()
        return sandbox

    def _prove_target(self, target: _Target, brain_digest: str) -> Proof:
        # A tree's caches are not thread-safe, so each target opens its own repository.
        repository = open_repository(self._workspace)
        proof = Proof(target.harness, target.agent.name if target.agent else None, is_live=self._is_live)
        self._on_progress(proof)
        try:
            for updated_proof in self._run_stages(repository, target.agent, proof):
                proof = updated_proof
                self._on_progress(proof)
        except (ProofFailedError, UsageError) as error:
            proof = proof._replace(failure=str(error))
        fingerprint = compute_fingerprint(brain_digest, target.harness, self._workspace.environment)
        proof = proof._replace(fingerprint=fingerprint)
        self._on_progress(proof)
        return proof

    def _run_stages(self, repository: Repository, agent: Agent | None, proof: Proof) -> Iterator[Proof]:
        """Yield `proof` after each change, until a stage raises `ProofFailedError`."""
        harness = proof.harness
        check_contract(repository, agent, harness)
        proof = proof._replace(stage=1)
        yield proof
        if find_program(harness, self._workspace.environment) is None:
            yield _add_note(proof, f"{get_title(harness)} is not installed")
            return
        with tempfile.TemporaryDirectory(prefix="samebrain-proof-", ignore_cleanup_errors=True) as directory:
            copy = SandboxCopy(repository, directory, list_start_directories(repository))
            runner = HarnessRunner(copy, harness, self._create_sandbox())
            if harness not in self._versions:
                self._versions[harness] = runner.read_version()
            runner.disable_update_check(self._versions[harness])
            proof = proof._replace(version=self._versions[harness], notes=self._describe_setup(runner, agent))
            yield proof
            for stage_notes in self._list_later_stages(runner, agent):
                for note in stage_notes:
                    proof = _add_note(proof, note)
                    yield proof
                proof = proof._replace(stage=proof.stage + 1)
                yield proof

    def _list_later_stages(self, runner: HarnessRunner, agent: Agent | None) -> list[Iterator[str]]:
        """Return stages 2 to 4 as generators. Each runs when it is iterated."""
        restore = check_restore(runner.copy.source, agent)
        if self._is_live:
            return [check_live_load(runner, agent), restore, check_live_work(runner, agent)]
        return [check_load(runner, agent), restore, check_work(runner, agent)]

    def _describe_setup(self, runner: HarnessRunner, agent: Agent | None) -> tuple[str, ...]:
        notes = []
        if agent and not runner.uses_agent_adapter(agent):
            notes.append("the agent was started with the command line of `samebrain run`")
        requirement = runner.recipe.trust_requirement
        if requirement and not self._workspace.is_home and not self._is_live:
            title = get_title(runner.harness)
            notes.append(f"{title} loads {requirement} only from a trusted directory; the proof granted that trust")
        return tuple(notes)


def _add_note(proof: Proof, note: str) -> Proof:
    if note in proof.notes:
        return proof
    return proof._replace(notes=(*proof.notes, note))
