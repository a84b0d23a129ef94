"""The memory inbox: facts that await review, and past decisions. It is stored outside the work tree."""

import json
from enum import StrEnum
from typing import Any, TypedDict

from ...core.errors import FileReadError
from ...core.filesystem.overlay_tree import OverlayTree
from ...core.filesystem.tree import Entry, EntryKind, Tree
from ..workspace import Workspace


class PendingFact(TypedDict):
    """A fact that awaits review. The keys are those of `inbox.json`."""

    id: str
    agent: str  # empty for the shared memory
    text: str
    flags: list[str]  # the reasons why it must be reviewed individually
    about: dict[str, Any]  # becomes `Fact.metadata`


class InboxDecision(StrEnum):
    """The values are stored in `inbox.json`."""

    APPROVED = "approved"
    REJECTED = "rejected"
    PRUNED = "pruned"


def get_inbox_key(agent_name: str, fact_id: str) -> str:
    """Return the key of a fact in `Inbox.pending` and `Inbox.decided`."""
    return f"{agent_name}/{fact_id}"


class Inbox:
    """The content of `inbox.json`. Raises `FileReadError` if the file is corrupt."""

    def __init__(self, tree: Tree, workspace: Workspace) -> None:
        self._state_directory = workspace.get_tree_path(workspace.state_directory)
        self.path = f"{self._state_directory}/inbox.json"
        self.pending: dict[str, PendingFact] = {}
        self.decided: dict[str, str] = {}
        if not tree.exists(self.path):
            return
        try:
            document = json.loads(tree.read_file(self.path).data)
            self.pending.update(document["waiting"].items())
            self.decided.update(document["decided"].items())
        except (ValueError, KeyError, TypeError, AttributeError):
            raise FileReadError(self.path, "is damaged; remove it, and the next sync imports the facts again") from None

    def has_fact(self, agent_name: str, fact_id: str) -> bool:
        """Return whether the fact is pending or was already decided."""
        key = get_inbox_key(agent_name, fact_id)
        return key in self.pending or key in self.decided

    def add_pending_fact(self, fact: PendingFact) -> None:
        self.pending[get_inbox_key(fact["agent"], fact["id"])] = fact

    def record_decision(self, agent_name: str, fact_id: str, decision: InboxDecision) -> None:
        """Record `decision`, so that the fact is no longer pending and is never proposed again."""
        key = get_inbox_key(agent_name, fact_id)
        self.pending.pop(key, None)
        self.decided[key] = decision

    def save(self, overlay: OverlayTree) -> None:
        """Write the inbox to `overlay`, readable only by its owner."""
        if not overlay.exists(self._state_directory):
            overlay.set_entry(self._state_directory, Entry(EntryKind.DIRECTORY, mode=0o700))
        if self.pending or self.decided or overlay.exists(self.path):
            document = {"waiting": self.pending, "decided": self.decided}
            overlay.write_file(self.path, json.dumps(document) + "\n", mode=0o600)
