"""How a harness treats one field of an agent's configuration."""

from enum import StrEnum
from typing import NamedTuple


class FieldStatus(StrEnum):
    """The values are printed by `report`, also in JSON."""

    ENFORCED = "enforced"
    DELIVERED = "delivered"
    PROSE_ONLY = "prose-only"
    DROPPED = "dropped"


class Verdict(NamedTuple):
    status: FieldStatus
    reason: str


class FieldGap(NamedTuple):
    """A field that a harness drops for a reason that is specific to that harness."""

    field: str
    status: FieldStatus
    reason: str


NO_AGENT_SETTING = Verdict(FieldStatus.PROSE_ONLY, "it has no such setting for one agent")


def rate_session_rule(adapter_verdict: Verdict, is_run: bool, reason: str) -> Verdict:
    """Rate a rule that only `samebrain run` enforces, as `reason` says. `adapter_verdict` applies without it."""
    if is_run:
        return Verdict(FieldStatus.ENFORCED, reason)
    return Verdict(adapter_verdict.status, f"{adapter_verdict.reason}; `samebrain run` enforces it")
