"""The result of inspecting a repository, which `check` reports and every plan starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..core.errors import FileReadError
from ..exporters.desired_adapter import DesiredState
from ..harnesses.repository import Repository
from .comparison import AdapterStatus
from .findings import Finding
from .history import BaseFinder


@dataclass(frozen=True)
class Inspection:
    repository: Repository
    base_finder: BaseFinder
    desired_state: DesiredState | None = None  # None if `error` prevented computing it
    statuses: Mapping[str, AdapterStatus] = field(default_factory=dict)  # by adapter id
    findings: list[Finding] = field(default_factory=list)
    accepted_findings: list[Finding] = field(default_factory=list)
    error: FileReadError | None = None  # about a brain file
