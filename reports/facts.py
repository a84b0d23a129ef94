"""The approved and the pending facts of a brain, as rows for `memory list` and `memory inbox`."""

from typing import Any, NamedTuple

from ..brain.models.agent import find_agent, find_agent_directories, sanitize_agent_name
from ..brain.models.facts import MEMORY_FILE, USER_FILE, FactStore
from ..brain.models.inbox import Inbox
from ..brain.workspace import Workspace
from ..core.filesystem.tree import Tree, is_within, join_path
from ..core.secrets import redact_secrets


class ApprovedFactRow(NamedTuple):
    id: str
    agent: str | None  # None for the memory that all agents share
    text: str  # with secrets redacted
    metadata: dict[str, Any]
    path: str
    is_shared: bool  # it is outside the brain's private directory

    def to_json(self) -> dict[str, Any]:
        fields = {"agent": self.agent, "shared": self.is_shared, "id": self.id, "text": self.text, "path": self.path}
        return self.metadata | fields


class PendingFactRow(NamedTuple):
    id: str
    agent: str | None  # None for the memory that all agents share
    text: str
    metadata: dict[str, Any]
    flags: list[str]  # the reasons why it must be reviewed individually

    def to_json(self) -> dict[str, Any]:
        return self.metadata | {"id": self.id, "agent": self.agent, "text": self.text, "flags": self.flags}


def list_approved_facts(workspace: Workspace, agent_name: str | None = None) -> list[ApprovedFactRow]:
    """Return the facts of `agent_name`, or every fact in the brain if it is None."""
    tree = workspace.open_tree()
    if agent_name:
        owners = [find_agent(tree, workspace, agent_name).name]
    else:
        owners = [None, *find_agent_directories(tree, workspace)]
    rows = []
    for owner in owners:
        for root in (workspace.brain, workspace.private_directory):
            directory = root if owner is None else join_path(root, f"agents/{owner}")
            rows += _read_facts(tree, workspace, directory, owner)
    return rows


def list_pending_facts(workspace: Workspace, agent_name: str | None = None) -> list[PendingFactRow]:
    """Return the inbox's facts for `agent_name`, or all of them if it is None."""
    rows = []
    for fact in Inbox(workspace.open_tree(), workspace).pending.values():
        if not agent_name or fact["agent"] == sanitize_agent_name(agent_name):
            rows.append(PendingFactRow(fact["id"], fact["agent"] or None, fact["text"], fact["about"], fact["flags"]))
    return rows


def _read_facts(tree: Tree, workspace: Workspace, directory: str, agent_name: str | None) -> list[ApprovedFactRow]:
    paths = [join_path(directory, name) for name in (MEMORY_FILE, USER_FILE)]
    if not all(workspace.can_import(tree.resolve_path(path)) for path in paths):
        return []
    # Scanning each whole file once is much faster than scanning each fact.
    file_texts = [tree.read_text_or_empty(path) for path in paths]
    has_secret = any(redact_secrets(text) != text for text in file_texts)
    is_shared = not is_within(directory, workspace.private_directory)
    rows = []
    for fact in FactStore(tree, directory, agent_name or "").facts.values():
        text = redact_secrets(fact.text) if has_secret else fact.text
        rows.append(ApprovedFactRow(fact.id, agent_name, text, fact.metadata, fact.path, is_shared))
    return rows
