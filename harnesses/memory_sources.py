"""Finds the files in which harnesses store what they learned, and reads the facts in them."""

import os
import re
from collections.abc import Iterator

from ..brain.models.agent import sanitize_agent_name
from ..brain.models.facts import find_statements, split_entries
from ..brain.workspace import Workspace
from ..core.filesystem.tree import Tree, get_basename, get_parent, join_path
from ..core.formats.front_matter import parse_front_matter
from ..core.text import normalize_text
from .capabilities import MemoryFormat, MemorySource, ProposedFact
from .registry import HARNESSES, get_spec
from .repository import Repository
from .spec import HarnessSpec, get_scope, resolve_user_path


def get_main_work_tree(workspace: Workspace) -> str:
    """Return the absolute path of the project's main work tree, by which harnesses identify all its work trees."""
    git_directory = os.path.dirname(workspace.state_directory)
    if workspace.in_git and os.path.basename(git_directory) == ".git":
        return os.path.dirname(git_directory)
    return workspace.root


def find_memory_sources(repository: Repository) -> Iterator[MemorySource]:
    """Yield the memory sources of every harness, enabled or not."""
    for harness in HARNESSES.values():
        yield from _find_stored_sources(repository, harness)
        yield from _find_section_sources(repository, harness)


def find_note_sources(repository: Repository, harness: str, directory: str, agent: str = "") -> Iterator[MemorySource]:
    """Yield the notes of `harness` at any depth of `directory`."""
    memory = get_spec(harness).memory
    for path in repository.tree.walk_files(directory):
        if not path.lower().endswith(memory.suffix) or "/.inbox/" in path:
            continue
        can_read = repository.can_read(path) if memory.follows_symlinks else not repository.tree.is_symlink(path)
        if can_read:
            yield MemorySource(path, harness, agent, is_editable=memory.is_editable)


def _find_stored_sources(repository: Repository, harness: HarnessSpec) -> Iterator[MemorySource]:
    tree = repository.tree
    locations = harness.memory.user if repository.workspace.is_home else harness.memory.project
    if locations.find_sources:
        yield from locations.find_sources(repository)
    for path in _resolve_locations(repository, harness, locations.files):
        if tree.is_file(path) and not tree.is_symlink(path):
            yield MemorySource(path, harness.name, is_editable=harness.memory.is_editable)
    for directory in _resolve_locations(repository, harness, locations.directories):
        yield from find_note_sources(repository, harness.name, directory)
    for directory in _resolve_locations(repository, harness, locations.agent_directories):
        for name in tree.list_directory(directory):
            yield from find_note_sources(
                repository, harness.name, join_path(directory, name), sanitize_agent_name(name)
            )


def _resolve_locations(repository: Repository, harness: HarnessSpec, raw_paths: tuple[str, ...]) -> list[str]:
    if repository.workspace.is_home:
        return [resolve_user_path(repository.harness_directories, harness.name, raw_path) for raw_path in raw_paths]
    return [path for path in raw_paths if repository.can_read(path)]


def _find_section_sources(repository: Repository, harness: HarnessSpec) -> Iterator[MemorySource]:
    """The harness appends to its instruction file, and so through a symlink to the brain's files."""
    if harness.memory_section is None:
        return
    scope = get_scope(repository.workspace, "", repository.lock.instructions_path)
    only_paths = scope.list_only_files(repository.tree, repository.workspace, harness.name)
    for path in (scope.instructions_path, *only_paths):
        if harness.memory_section.heading in repository.tree.read_text_or_empty(path):
            yield MemorySource(path, harness.name, format=MemoryFormat.SECTION, is_editable=harness.memory.is_editable)


def read_proposed_facts(tree: Tree, source: MemorySource) -> Iterator[ProposedFact]:
    """Yield the facts in `source`, in file order."""
    harness = get_spec(source.harness)
    if harness.memory.read_facts:
        yield from harness.memory.read_facts(tree, source)
        return
    text = normalize_text(tree.read_text_or_empty(source.path))
    metadata = {"into": "USER.md"} if get_basename(source.path).startswith("USER.md") else {}
    line = 1
    previous_offset = 0
    for offset, fact_text in sorted(_split_facts(text, source, harness)):
        line += text.count("\n", previous_offset, offset)
        previous_offset = offset
        if not _is_index_entry(tree, source, fact_text):
            yield ProposedFact(fact_text, source.harness, source.path, line, source.agent, metadata)


def _split_facts(text: str, source: MemorySource, harness: HarnessSpec) -> list[tuple[int, str]]:
    """Return each fact with its offset in `text`."""
    if source.format is MemoryFormat.ENTRIES:
        return [(text.find(entry), entry) for entry in split_entries(text)]
    if source.format is MemoryFormat.SECTION and harness.memory_section:
        return [
            (section.start() + offset, statement)
            for section in harness.memory_section.find_sections(text)
            for offset, statement in find_statements(section[0])
        ]
    return _split_note(text, source.path, harness.memory.skips_block_quotes)


def _split_note(text: str, path: str, skips_block_quotes: bool) -> list[tuple[int, str]]:
    fields, body = parse_front_matter(text, path) if text.startswith("---") else ({}, text)
    body_offset = len(text) - len(body)
    if fields and body.strip():
        # A note with front matter is one fact, followed by its rationale.
        return [(body_offset, body.strip())]
    facts = []
    for offset, statement in find_statements(body):
        if skips_block_quotes and statement.startswith(">"):
            continue
        facts.append((body_offset + offset, statement))
    return facts


def _is_index_entry(tree: Tree, source: MemorySource, fact_text: str) -> bool:
    """Return whether `fact_text` is a link to another note, which it only summarises."""
    link = re.match(r"\[[^]]*\]\(([^)]+\.md)\)", fact_text)
    return link is not None and tree.is_file(tree.join_relative(get_parent(source.path), link[1]))
