"""The edits that `samebrain memory` makes. Each takes the `PlanBuilder` of an `EditOperation`.

An empty `agent` names the shared memory.
"""

import getpass
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from ...brain.diagnostic import DiagnosticKind
from ...brain.models.agent import find_agent
from ...brain.models.facts import MEMORY_FILE, Fact, compute_fact_id, create_fact, remove_statements
from ...brain.models.inbox import Inbox, InboxDecision, PendingFact
from ...brain.models.retention import find_evicted_facts
from ...brain.models.writeback import WritebackPolicy
from ...brain.workspace import Workspace
from ...core import git
from ...core.errors import DecisionRequiredError, UsageError
from ...core.filesystem.overlay_tree import OverlayTree
from ...core.filesystem.tree import get_basename, get_parent, join_path
from ...core.formats.mappings import get_mapping
from ...core.markdown.blocks import normalize_whitespace
from ...core.secrets import find_secrets
from ...core.text import decode_lenient, normalize_newlines
from ...exporters.memory import get_memory_directory
from ...harnesses.capabilities import MemoryFormat, ProposedFact
from ...harnesses.memory_sources import find_memory_sources, read_proposed_facts
from ...harnesses.registry import get_title
from ...importers.builder import PlanBuilder
from ...importers.injection_detection import find_review_flags
from ...importers.memory import Memory, MemoryCache, format_timestamp, propose_facts

_MAX_EXCERPT_LENGTH = 70


def get_user_name(workspace: Workspace) -> str:
    """Return git's `user.name`, or else the login name."""
    output = git.run_command(workspace.root, "config", "user.name", environment=workspace.environment)
    return decode_lenient(output).strip() or getpass.getuser()


def _open_memory(builder: PlanBuilder, agent: str) -> Memory:
    agent_name = find_agent(builder.overlay, builder.workspace, agent).name if agent else ""
    return Memory(builder.get_repository(), agent_name)


def _validate_fact_text(text: str) -> None:
    if secrets := find_secrets(text):
        raise UsageError(f"the text holds {secrets[0].description}; name an environment variable instead")
    if not text.strip():
        raise UsageError("the text is empty")


def _resolve_fact_id(prefix: str, fact_ids: Iterable[str], location_label: str) -> str:
    """Return the one of `fact_ids` that starts with `prefix`."""
    matching_ids = {fact_id for fact_id in fact_ids if fact_id.startswith(prefix.lower())}
    if not matching_ids:
        raise UsageError(f"{prefix}: no fact in {location_label} starts with that id")
    if len(matching_ids) > 1:
        raise UsageError(f"{prefix}: several facts in {location_label} start with that id")
    return matching_ids.pop()


def add_fact(
    builder: PlanBuilder,
    text: str,
    agent: str = "",
    metadata: dict[str, Any] | None = None,
    share: bool = False,
    propose: bool = False,
) -> None:
    """Add the fact `text`. Agents call this too, so a flagged text goes to the inbox, as it does with `propose`."""
    memory = _open_memory(builder, agent)
    _validate_fact_text(text)
    metadata = metadata or {}
    fact = create_fact(text.strip(), {"learned_at": format_timestamp()} | metadata)
    if propose or (find_review_flags(text, ()) and not memory.has_fact(fact.id)):
        if memory.policy == WritebackPolicy.OFF:
            raise DecisionRequiredError("writeback is off, so nothing is proposed")
        proposal = ProposedFact(fact.text, harness="", path="", line=0, agent=memory.agent_name, metadata=fact.metadata)
        propose_facts(builder, [proposal])
        return
    memory.add_facts([fact], share)
    memory.update_metadata(fact.id, metadata)
    memory.save(builder)


def add_log_entry(builder: PlanBuilder, text: str, agent: str = "") -> None:
    """Append `text` to today's daily log."""
    _validate_fact_text(text)
    memory = _open_memory(builder, agent)
    if memory.agent:
        directory = memory.agent.get_memory_directory(builder.workspace)
    else:
        directory = get_memory_directory(builder.get_repository())
    now = datetime.now()
    path = join_path(directory, f"memory/{now:%Y-%m-%d}.md")
    log_text = f"# {now:%Y-%m-%d}\n"
    if builder.overlay.exists(path):
        log_text = builder.overlay.read_text(path).rstrip("\r\n")
    builder.write_brain_file(path, f"{log_text}\n- {now:%H:%M} {normalize_whitespace(text)}\n")


def select_pending_facts(inbox: Inbox, ids: Sequence[str] | None, agent: str | None) -> list[PendingFact]:
    """Return the pending facts of `agent` whose ids start with one of `ids`. None for either selects all."""
    facts = [fact for fact in inbox.pending.values() if agent is None or fact["agent"] == agent]
    if ids is None:
        return facts
    pending_ids = [fact["id"] for fact in facts]
    selected_ids = {_resolve_fact_id(prefix, pending_ids, "the inbox") for prefix in ids}
    return [fact for fact in facts if fact["id"] in selected_ids]


def approve_facts(
    builder: PlanBuilder,
    ids: Sequence[str] | None,
    agent: str | None = None,
    text: str | None = None,
    pin: bool = False,
    share: bool = False,
    keep: bool = False,
) -> None:
    """Move the selected facts from the inbox to memory. If `ids` is None, flagged facts are left out.

    `text` replaces the text of a single fact. With `keep`, the harness that learned a fact retains its own copy.
    """
    inbox = Inbox(builder.overlay, builder.workspace)
    pending_facts = select_pending_facts(inbox, ids, agent)
    if text is not None:
        _validate_fact_text(text)
        if len({fact["id"] for fact in pending_facts}) != 1:
            raise UsageError("a new text is for one fact; give one id")
    if ids is None:
        pending_facts = _skip_flagged_facts(builder, pending_facts)
    user_name = get_user_name(builder.workspace)
    facts_by_agent: defaultdict[str, list[Fact]] = defaultdict(list)
    commit_lines = []
    for pending_fact in pending_facts:
        metadata = _build_approval_metadata(pending_fact, user_name, pin, share)
        facts_by_agent[pending_fact["agent"]].append(create_fact((text or pending_fact["text"]).strip(), metadata))
        inbox.record_decision(pending_fact["agent"], pending_fact["id"], InboxDecision.APPROVED)
        source_title = get_title(metadata.get("harness") or "the command line")
        commit_lines.append(f"{user_name} approved {pending_fact['id']} from {source_title}.")
    memories = MemoryCache(builder.get_repository())
    for agent_name, facts in facts_by_agent.items():
        memories[agent_name].add_facts(facts, share)
        memories[agent_name].save(builder)
    if not keep:
        _remove_harness_copies(builder, pending_facts)
    inbox.save(builder.overlay)
    builder.set_commit_message("\n".join(commit_lines))


def _skip_flagged_facts(builder: PlanBuilder, facts: list[PendingFact]) -> list[PendingFact]:
    for fact in facts:
        if fact["flags"]:
            message = f"{fact['id']} is flagged ({'; '.join(fact['flags'])}); approve it by its id if it is right"
            builder.add_diagnostic(DiagnosticKind.SKIPPED, "", message)
    return [fact for fact in facts if not fact["flags"]]


def _build_approval_metadata(fact: PendingFact, user_name: str, pin: bool, share: bool) -> dict[str, Any]:
    metadata = fact["about"] | {"approved_by": user_name, "approved_at": format_timestamp()}
    if pin:
        metadata["pinned"] = True
    if share:
        # A committed record must not reveal a path on this machine.
        metadata["file"] = get_basename(metadata.get("file", ""))
    return metadata


def _remove_harness_copies(builder: PlanBuilder, approved_facts: list[PendingFact]) -> None:
    """Remove `approved_facts` from the editable memory sources, whose harnesses would otherwise load them twice."""
    overlay = builder.overlay
    sources = [source for source in find_memory_sources(builder.get_repository()) if source.is_editable]
    removed_paths = []
    for source in sources:
        source_ids = {compute_fact_id(fact.text) for fact in read_proposed_facts(overlay, source)}
        approved_ids = source_ids & {fact["id"] for fact in approved_facts if fact["agent"] == source.agent}
        if not approved_ids:
            continue
        is_note = source.format == MemoryFormat.NOTES and get_basename(source.path) != MEMORY_FILE
        if is_note and approved_ids == source_ids:
            overlay.remove_path(source.path)
            removed_paths.append(source.path)
        else:
            text = normalize_newlines(overlay.read_text(source.path))
            overlay.write_file(source.path, remove_statements(text, approved_ids))
    for path in removed_paths:
        _remove_index_entry(overlay, path)


def _remove_index_entry(overlay: OverlayTree, note_path: str) -> None:
    """Remove the link to `note_path` from the MEMORY.md in the same directory."""
    index_path = join_path(get_parent(note_path), MEMORY_FILE)
    if index_text := overlay.read_text_or_empty(index_path):
        link_pattern = rf"(?m)^[-*] +\[[^]\n]*\]\({re.escape(get_basename(note_path))}\).*\n?"
        overlay.write_file(index_path, re.sub(link_pattern, "", index_text))


def reject_facts(builder: PlanBuilder, ids: Sequence[str] | None, agent: str | None = None) -> None:
    """Remove the selected facts from the inbox, so that they are never proposed again."""
    inbox = Inbox(builder.overlay, builder.workspace)
    for fact in select_pending_facts(inbox, ids, agent):
        inbox.record_decision(fact["agent"], fact["id"], InboxDecision.REJECTED)
        excerpt = normalize_whitespace(fact["text"])[:_MAX_EXCERPT_LENGTH]
        builder.add_diagnostic(DiagnosticKind.INFO, "", f"{fact['id']} is rejected, and will not come back: {excerpt}")
    inbox.save(builder.overlay)


def pin_facts(builder: PlanBuilder, ids: Sequence[str], agent: str = "", is_pinned: bool = True) -> None:
    """Pin or unpin the facts whose ids start with one of `ids`. Retention never evicts a pinned fact."""
    memory = _open_memory(builder, agent)
    for prefix in ids:
        memory.update_metadata(_resolve_fact_id(prefix, memory.facts, "the memory"), {"pinned": is_pinned or None})
    memory.save(builder)


def prune_facts(
    builder: PlanBuilder, agent: str = "", policy: dict[str, Any] | None = None, ids: Sequence[str] = ()
) -> None:
    """Remove the facts `ids`, or else those that retention evicts. `policy` overrides the stored retention settings."""
    memory = _open_memory(builder, agent)
    facts = memory.facts
    if ids:
        reasons = {_resolve_fact_id(prefix, facts, "the memory"): "you named it" for prefix in ids}
    else:
        retention = dict(builder.config.retention)
        if memory.agent:
            retention = get_mapping(memory.agent.spec, "lifecycle", "retention")
        reasons = find_evicted_facts(facts.values(), retention | (policy or {}), datetime.now(UTC))
    if not reasons:
        return
    for store in memory.stores:
        store.remove_facts(set(reasons))
    memory.save(builder)
    inbox = Inbox(builder.overlay, builder.workspace)
    for fact_id in reasons:
        inbox.record_decision(memory.agent_name, fact_id, InboxDecision.PRUNED)
    inbox.save(builder.overlay)
    for reason, count in Counter(reasons.values()).items():
        builder.add_diagnostic(DiagnosticKind.DROPPED, "", f"{count} of {len(facts)} facts: {reason}")
