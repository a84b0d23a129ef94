"""Proof results and their storage in `proofs.json`, outside the work tree."""

import json
import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..core.environment import Environment
from ..core.hashing import compute_digest
from ..harnesses.repository import Repository
from .programs import find_program

STAGE_NAMES = ("contract", "load", "restore", "work")
_BRAIN_DIGEST_SIZE = 12

# The agent's name, or None for the shared instructions, and the harness's name.
ProofKey = tuple[str | None, str]


class ProofFailedError(Exception):
    """A stage did not pass. The message names the cause."""


class Proof(NamedTuple):
    """The result, or the progress so far, of proving one agent in one harness."""

    harness: str
    agent: str | None  # None for the shared instructions
    version: str | None = None  # None if the harness was not run
    stage: int = 0  # the number of stages passed
    failure: str | None = None
    notes: tuple[str, ...] = ()
    is_live: bool = False
    fingerprint: str | None = None  # None until the proof has finished
    is_current: bool = True  # neither the brain nor the harness has changed since

    @property
    def key(self) -> ProofKey:
        return self.agent, self.harness

    @property
    def has_passed(self) -> bool:
        return self.stage == len(STAGE_NAMES)

    @property
    def status_text(self) -> str:
        if self.version is None and not self.failure:
            return "prepared, not run"
        text = f"stage {self.stage} of {len(STAGE_NAMES)}"
        if self.version:
            text += f" on {self.version}"
        if self.is_live:
            text += ", live"
        if not self.is_current:
            text += ", out of date"
        return text

    def to_json(self) -> dict[str, Any]:
        """Return this proof as a row of `prove --json`."""
        return {
            "harness": self.harness,
            "agent": self.agent,
            "version": self.version,
            "stage": self.stage,
            "failure": self.failure,
            "status": self.status_text,
            "live": self.is_live,
            "notes": list(self.notes),
        }


def compute_brain_digest(repository: Repository) -> str:
    """Return a digest of the brain's files, the shared instructions and every adapter."""
    lock = repository.lock
    adapter_paths = [record.path for record in lock.list_records()]
    parts = []
    for path in (*repository.workspace.list_brain_files(repository.tree), lock.instructions_path, *adapter_paths):
        entry = repository.tree.read_entry_nofollow(path)
        if entry is not None:
            parts.append(path + compute_digest(entry.data))
    return compute_digest("".join(parts), _BRAIN_DIGEST_SIZE)


def compute_fingerprint(brain_digest: str, harness: str, environment: Environment) -> str:
    """Return a value that changes with the brain or with the executable of `harness`.

    Running the executable to get its version takes seconds, so its modification time and size are used instead.
    """
    program_path = find_program(harness, environment)
    if program_path is None:
        return f"{brain_digest} None None"
    stat_result = os.stat(program_path)
    return f"{brain_digest} {stat_result.st_mtime_ns} {stat_result.st_size}"


def _get_proofs_path(repository: Repository) -> str:
    return os.path.join(repository.workspace.checkout_state_directory, "proofs.json")


def _serialize_record(proof: Proof) -> dict[str, Any]:
    return {
        "harness": proof.harness,
        "agent": proof.agent or "",
        "version": proof.version,
        "stage": proof.stage,
        "failure": proof.failure,
        "notes": list(proof.notes),
        "is_live": proof.is_live,
        "stamp": proof.fingerprint or "",
        "is_current": proof.is_current,
    }


def _parse_record(record: dict[str, Any]) -> Proof:
    return Proof(
        harness=record["harness"],
        agent=record["agent"] or None,
        version=record["version"],
        stage=record["stage"],
        failure=record["failure"],
        notes=tuple(record["notes"]),
        is_live=record["is_live"],
        fingerprint=record["stamp"] or None,
    )


def read_proofs(repository: Repository) -> dict[ProofKey, Proof]:
    """Return the stored proofs, each with an up-to-date `is_current`. A missing or invalid file counts as empty."""
    try:
        with open(_get_proofs_path(repository), encoding="utf-8") as file:
            stored_proofs = [_parse_record(record) for record in json.load(file)]
    except (OSError, ValueError, TypeError, KeyError):
        return {}
    brain_digest = compute_brain_digest(repository)
    proofs = {}
    for proof in stored_proofs:
        fingerprint = compute_fingerprint(brain_digest, proof.harness, repository.workspace.environment)
        proofs[proof.key] = proof._replace(is_current=proof.fingerprint == fingerprint)
    return proofs


def save_proofs(repository: Repository, proofs: Iterable[Proof]) -> None:
    """Store `proofs`, replacing earlier results for the same agent and harness."""
    proofs_by_key = read_proofs(repository) | {proof.key: proof for proof in proofs}
    os.makedirs(repository.workspace.checkout_state_directory, mode=0o700, exist_ok=True)
    with open(_get_proofs_path(repository), "w", encoding="utf-8") as file:
        json.dump([_serialize_record(proof) for proof in proofs_by_key.values()], file)
