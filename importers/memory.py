"""Imports the facts that harnesses have learned into a private inbox. They never become instructions."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from ..brain.diagnostic import DiagnosticKind
from ..brain.models.agent import Agent, find_agent_directories, read_agent
from ..brain.models.facts import MEMORY_FILE, Fact, FactStore, compute_fact_id
from ..brain.models.inbox import Inbox, InboxDecision, PendingFact
from ..brain.models.writeback import WritebackPolicy
from ..core.filesystem.tree import join_path
from ..core.markdown.blocks import filter_content_blocks, normalize_whitespace, split_blocks
from ..core.merge.conflicts import Origin
from ..core.secrets import redact_secrets
from ..harnesses.capabilities import MemorySection, MemorySource, ProposedFact
from ..harnesses.memory_sources import find_memory_sources, read_proposed_facts
from ..harnesses.registry import HARNESSES
from ..harnesses.repository import Repository
from ..harnesses.spec import HarnessSpec, Scope
from .builder import PlanBuilder
from .conflicts import merge_blocks_into
from .injection_detection import find_review_flags

# A harness backs up its memory file when it finds an external edit, so these facts are always reviewed.
_BACKUP_INFIX = ".md.bak."


def format_timestamp(moment: datetime | None = None) -> str:
    """Format `moment`, by default the present, as ISO 8601 in UTC."""
    return f"{moment or datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


class Memory:
    """The facts of one agent, or the shared facts if `agent_name` is empty, and the policy for new ones."""

    def __init__(self, repository: Repository, agent_name: str) -> None:
        workspace = repository.workspace
        self.agent_name = agent_name
        self.agent: Agent | None = None
        if agent_directory := find_agent_directories(repository.tree, workspace).get(agent_name):
            self.agent = read_agent(repository.tree, workspace, agent_directory)
            self.policy = self.agent.writeback
            directories = self.agent.list_directories(workspace)
        else:
            self.policy = repository.config.writeback
            shared_directory = join_path(workspace.brain, f"agents/{agent_name}" if agent_name else "")
            directories = [shared_directory, workspace.get_private_path(shared_directory)]
        self.stores = [FactStore(repository.tree, directory, agent_name) for directory in directories]
        self.shared_store = self.stores[0]
        self.private_store = self.stores[-1]
        self._default_store = self.shared_store if workspace.is_home else self.private_store

    @property
    def facts(self) -> dict[str, Fact]:
        return {fact_id: fact for store in self.stores for fact_id, fact in store.facts.items()}

    def has_fact(self, fact_id: str) -> bool:
        return any(fact_id in store.facts for store in self.stores)

    def add_facts(self, facts: Iterable[Fact], share: bool = False) -> None:
        """Add `facts`, which in a project are private unless `share` is true.

        An agent's fact goes to the file that its `into` metadata names.
        """
        facts_by_file: defaultdict[str, list[Fact]] = defaultdict(list)
        for fact in facts:
            metadata = dict(fact.metadata)
            file_name = metadata.pop("into", MEMORY_FILE)
            facts_by_file[file_name if self.agent_name else MEMORY_FILE].append(fact._replace(metadata=metadata))
        for file_name, file_facts in facts_by_file.items():
            if share:
                self._share_facts(file_facts, file_name)
            else:
                self._default_store.add_facts((fact for fact in file_facts if not self.has_fact(fact.id)), file_name)

    def _share_facts(self, facts: list[Fact], file_name: str) -> None:
        """Add `facts` to the shared store. One that is private already moves there with its metadata."""
        facts = [self.private_store.facts.get(fact.id, fact) for fact in facts]
        if self.private_store is not self.shared_store:
            self.private_store.remove_facts({fact.id for fact in facts})
        self.shared_store.add_facts(facts, file_name)

    def update_metadata(self, fact_id: str, metadata: dict[str, Any]) -> None:
        """Update the metadata of a fact in each store that has it. A value of None removes its key."""
        for store in self.stores:
            if fact_id in store.facts:
                store.update_metadata(fact_id, **metadata)

    def save(self, builder: PlanBuilder) -> None:
        for store in self.stores:
            for path, text in store.render_changed_files().items():
                builder.write_brain_file(builder.overlay.resolve_path(path), text)


class MemoryCache(dict[str, Memory]):
    """Maps an agent name to its `Memory`, which is read on first access."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository

    def __missing__(self, agent_name: str) -> Memory:
        return self.setdefault(agent_name, Memory(self.repository, agent_name))


def _is_unseen(proposal: ProposedFact, inbox: Inbox, memories: MemoryCache) -> bool:
    fact_id = compute_fact_id(redact_secrets(proposal.text))
    memory = memories[proposal.agent]
    return (
        memory.policy != WritebackPolicy.OFF
        and not memory.has_fact(fact_id)
        and not inbox.has_fact(proposal.agent, fact_id)
    )


def find_unseen_facts(repository: Repository) -> Iterator[tuple[MemorySource, list[ProposedFact]]]:
    """Yield each memory source with its facts that are not in the brain, not pending and not yet decided."""
    sources = [source for source in find_memory_sources(repository) if not repository.config.is_ignored(source.path)]
    if not sources:
        return
    inbox = Inbox(repository.tree, repository.workspace)
    memories = MemoryCache(repository)
    for source in sources:
        proposals = read_proposed_facts(repository.tree, source)
        if unseen_facts := [proposal for proposal in proposals if _is_unseen(proposal, inbox, memories)]:
            yield source, unseen_facts


def _list_known_statements(repository: Repository, memory: Memory) -> list[str]:
    """Return the facts of `memory` and the blocks of the shared instructions, each on one line."""
    instructions = split_blocks(repository.tree.read_text_or_empty(repository.config.instructions))
    statements = [normalize_whitespace(fact.text) for fact in memory.facts.values()]
    return statements + [block.key for block in filter_content_blocks(instructions.blocks)]


def _create_fact(builder: PlanBuilder, proposal: ProposedFact) -> Fact:
    absolute_path = builder.overlay.get_absolute_path(proposal.path)
    modified_at = None
    if os.path.isfile(absolute_path):
        modified_at = datetime.fromtimestamp(os.path.getmtime(absolute_path), UTC)
    metadata = {
        "harness": proposal.harness,
        "file": builder.workspace.format_path(proposal.path) if proposal.path else "",
        "learned_at": format_timestamp(modified_at),
    }
    text = redact_secrets(proposal.text)
    return Fact(text, metadata | proposal.metadata, compute_fact_id(text))


def propose_facts(builder: PlanBuilder, facts: Sequence[ProposedFact], follow_policy: bool = False) -> None:
    """Add `facts` to the inbox. With `follow_policy`, an unflagged fact of an `auto` memory is approved at once."""
    if not facts:
        return
    repository = builder.get_repository()
    inbox = Inbox(builder.overlay, builder.workspace)
    memories = MemoryCache(repository)
    agent_names = {proposal.agent for proposal in facts}
    known_statements = {name: _list_known_statements(repository, memories[name]) for name in agent_names}
    pending_counts: Counter[str] = Counter()
    for proposal in facts:
        if not _is_unseen(proposal, inbox, memories):
            continue
        memory = memories[proposal.agent]
        fact = _create_fact(builder, proposal)
        flags = find_review_flags(proposal.text, known_statements[proposal.agent])
        needs_review = bool(flags) or _BACKUP_INFIX in proposal.path
        if follow_policy and memory.policy == WritebackPolicy.AUTO and not needs_review:
            memory.add_facts([fact])
            inbox.record_decision(proposal.agent, fact.id, InboxDecision.APPROVED)
        else:
            inbox.add_pending_fact(
                PendingFact(id=fact.id, agent=proposal.agent, text=fact.text, flags=flags, about=fact.metadata)
            )
            pending_counts[proposal.path] += 1
    for memory in memories.values():
        memory.save(builder)
    inbox.save(builder.overlay)
    inbox_command = builder.workspace.format_command("memory inbox")
    for path, count in pending_counts.items():
        subject = "1 fact goes" if count == 1 else f"{count} facts go"
        builder.add_diagnostic(DiagnosticKind.INFO, path, f"{subject} to the private inbox; {inbox_command} shows it")


def propose_unseen_facts(builder: PlanBuilder) -> None:
    """Propose the new facts of every memory source that the plan has selected."""
    repository = builder.get_repository()
    # The lock still names the instruction file of the last sync, which this plan may have moved.
    repository = replace(repository, lock=repository.lock._replace(instructions_path=builder.config.instructions))
    facts = []
    for source, source_facts in find_unseen_facts(repository):
        if builder.is_selected(source.path):
            facts += source_facts
    propose_facts(builder, facts, follow_policy=True)


def extract_memory_sections(builder: PlanBuilder, scope: Scope) -> None:
    """Move the facts that a harness has saved in its instruction file from the shared text to its only/ file."""
    for harness in HARNESSES.values():
        if harness.memory_section:
            _extract_memory_section(builder, scope, harness, harness.memory_section)


def _extract_memory_section(builder: PlanBuilder, scope: Scope, harness: HarnessSpec, section: MemorySection) -> None:
    text = builder.overlay.read_text_or_empty(scope.instructions_path)
    section_texts = [match[0] for match in section.find_sections(text)]
    if not section_texts:
        return
    document = split_blocks("\n".join(section_texts))
    remaining_text = section.remove_sections(text).rstrip("\r\n")
    if remaining_text:
        remaining_text += document.newline
    builder.write_brain_file(scope.instructions_path, remaining_text)
    builder.allow_removal(*section_texts)
    builder.enable_harness(harness.name)
    only_path = scope.get_only_path(harness.name)
    merge_blocks_into(builder, only_path, document.blocks, Origin(scope.instructions_path, harness.name), document)
    message = f"keeps what {harness.title} saved, for {harness.title} alone until you approve it"
    builder.add_diagnostic(DiagnosticKind.INFO, only_path, message)
