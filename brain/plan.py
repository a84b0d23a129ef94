"""A plan: the changes that a command would make, its conflicts and its diagnostics."""

from dataclasses import dataclass, field

from ..core.filesystem.overlay_tree import Change
from ..core.filesystem.tree import Entry, EntryKind
from ..core.merge.conflicts import Choice, Conflict
from .adapter_record import AdapterRecord
from .diagnostic import Diagnostic, DiagnosticKind


@dataclass
class Plan:
    command: str
    changes: list[Change] = field(default_factory=list)
    conflicts: list[tuple[Conflict, Choice | None]] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)  # reasons why it must not be applied
    remaining_errors: list[str] = field(default_factory=list)  # selected findings that `check` will still report
    adapters: dict[str, AdapterRecord] = field(default_factory=dict)  # the sections of the resulting lock
    assets: dict[str, AdapterRecord] = field(default_factory=dict)
    inputs: dict[str, Entry | None] = field(default_factory=dict)  # files that must be unchanged when it is applied
    local_state: bytes | None = None  # the new content of the local state file, if that changes
    merged_texts: dict[str, str] = field(default_factory=dict)  # the root's shared instructions and only/ files
    commit_message: str = ""  # the body of the commit in a home brain
    duplicate_bytes: int = 0

    def list_records(self) -> list[AdapterRecord]:
        return [*self.adapters.values(), *self.assets.values()]

    def add_diagnostic(self, kind: DiagnosticKind, path: str, message: str, line: int | None = None) -> None:
        diagnostic = Diagnostic(kind, path, message, line)
        if diagnostic not in self.diagnostics:
            self.diagnostics.append(diagnostic)

    @property
    def open_conflicts(self) -> list[Conflict]:
        return [conflict for conflict, choice in self.conflicts if choice is None]

    @property
    def file_changes(self) -> list[Change]:
        """The changes that do more than create or remove a directory."""
        return [change for change in self.changes if _is_file(change.before) or _is_file(change.after)]


def _is_file(entry: Entry | None) -> bool:
    return entry is not None and entry.kind != EntryKind.DIRECTORY
