"""The notes that a plan lists beside its changes."""

from enum import StrEnum
from typing import NamedTuple


class DiagnosticKind(StrEnum):
    """The values appear in JSON."""

    SKIPPED = "skipped"
    DROPPED = "dropped"
    WARNING = "warning"
    INFO = "info"


class Diagnostic(NamedTuple):
    """A message about a plan that does not prevent it from being applied."""

    kind: DiagnosticKind
    path: str
    message: str
    line: int | None = None
    reason: str | None = None  # of a dropped block: why it was dropped, without the excerpt in `message`
