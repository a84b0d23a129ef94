"""The undo journal: one JSON file for each plan, with every path's entry before and after it.

The file's suffix is its status, so a change of status is one atomic rename.
"""

import json
import os
from base64 import b64decode, b64encode
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, NamedTuple

from ..core.errors import UsageError
from ..core.filesystem.overlay_tree import Change
from ..core.filesystem.tree import Entry, EntryKind
from .config import FORMAT_VERSION
from .workspace import Workspace


class JournalStatus(StrEnum):
    PENDING = "pending"
    APPLIED = "applied"
    UNDOING = "undoing"
    UNDONE = "undone"
    DAMAGED = "damaged"


class JournalContents(NamedTuple):
    command: str
    applied_at: str  # in ISO 8601
    brain: str
    changes: list[Change]
    local_state: Entry | None = None  # the local state file before the plan; format 1 had none


class JournalRecord(NamedTuple):
    directory: str
    number: int
    status: JournalStatus

    @property
    def file(self) -> str:
        return os.path.join(self.directory, f"{self.number:06}.{self.status}")

    def set_status(self, status: JournalStatus) -> "JournalRecord":
        """Rename the file, and return the record with `status`."""
        record = self._replace(status=status)
        os.replace(self.file, record.file)
        return record

    def read_contents(self) -> JournalContents:
        if contents := self.try_read_contents():
            return contents
        raise UsageError(f"{self.file}: this journal record is damaged; move it away to go on without it")

    def try_read_contents(self) -> JournalContents | None:
        """Return None if the file is damaged."""
        try:
            with open(self.file, encoding="ascii") as file:
                document = json.load(file)
            if document["format"] > FORMAT_VERSION:
                raise UsageError(f"{self.file}: has format {document['format']}; upgrade samebrain")
            changes = [
                Change(path, _parse_entry(before), _parse_entry(after)) for path, before, after in document["changes"]
            ]
            local_state = _parse_entry(document.get("state"))
            return JournalContents(document["command"], document["at"], document["brain"], changes, local_state)
        except (ValueError, LookupError, TypeError):
            return None


def get_journal_directory(workspace: Workspace) -> str:
    return os.path.join(workspace.checkout_state_directory, "journal")


def list_records(workspace: Workspace) -> list[JournalRecord]:
    """Return the records from the oldest to the latest."""
    directory = get_journal_directory(workspace)
    if not os.path.isdir(directory):
        return []
    records = []
    for name in os.listdir(directory):
        number, _, suffix = name.partition(".")
        if number.isdigit() and suffix in tuple(JournalStatus):
            records.append(JournalRecord(directory, int(number), JournalStatus(suffix)))
    return sorted(records)


def list_interrupted_records(workspace: Workspace) -> list[JournalRecord]:
    interrupted_statuses = (JournalStatus.PENDING, JournalStatus.UNDOING)
    return [record for record in list_records(workspace) if record.status in interrupted_statuses]


def create_record(
    workspace: Workspace, command: str, changes: list[Change], local_state: Entry | None = None
) -> tuple[JournalRecord, bytes]:
    """Return the next record, which is pending, and the content of its file."""
    number = max((record.number for record in list_records(workspace)), default=0) + 1
    document = {
        "format": FORMAT_VERSION,
        "command": command,
        "at": datetime.now(UTC).isoformat(timespec="seconds"),
        "brain": workspace.brain,
        "changes": [
            [change.path, _serialize_entry(change.before), _serialize_entry(change.after)] for change in changes
        ],
        "state": _serialize_entry(local_state),
    }
    return JournalRecord(get_journal_directory(workspace), number, JournalStatus.PENDING), json.dumps(document).encode()


def _parse_entry(values: list[Any] | None) -> Entry | None:
    if not values:
        return None
    kind, data, mode = values
    return Entry(EntryKind(kind), b64decode(data), mode)


def _serialize_entry(entry: Entry | None) -> list[Any] | None:
    return [entry.kind, b64encode(entry.data).decode(), entry.mode] if entry else None
