"""Reports facts that only one harness knows, and memory that is too long for a harness to load."""

from collections.abc import Iterator

from ...brain.models.facts import MEMORY_FILE
from ...core.filesystem.tree import join_path
from ...core.markdown.blocks import normalize_whitespace
from ...harnesses.capabilities import MemoryFormat
from ...harnesses.memory_sources import find_memory_sources
from ...harnesses.registry import get_title
from ...harnesses.repository import Repository
from ..duplicate_search import find_duplicates
from ..findings import Finding, FindingKind, Fix, Severity


def check_memory_sources(repository: Repository) -> Iterator[Finding]:
    if repository.is_staged or not any(find_memory_sources(repository)):
        return
    from ...importers.memory import find_unseen_facts

    tree = repository.tree
    for source, facts in find_unseen_facts(repository):
        if source.format == MemoryFormat.NOTES:
            # Pasted instructions are reported as duplicates.
            original_paths = repository.list_delivered_paths("", source.harness)
            duplicates = find_duplicates(tree, tree.read_text_or_empty(source.path), original_paths)
            pasted_keys = {duplicate.block.key for duplicate in duplicates}
            facts = [fact for fact in facts if normalize_whitespace(fact.text) not in pasted_keys]
        if facts:
            count = "a fact" if len(facts) == 1 else f"{len(facts)} facts"
            yield Finding(
                FindingKind.UNTRACKED,
                source.path,
                f"holds {count} that only {get_title(source.harness)} knows; an import goes to the private inbox",
                harness=source.harness,
                line=facts[0].line,
                severity=Severity.WARNING,
                fixes=(Fix.IMPORT,),
                subject="memory",
                adapter_ids=(source.path,),
            )


def check_memory_limits(repository: Repository) -> Iterator[Finding]:
    if repository.config.writeback != "auto":
        return
    path = join_path(repository.workspace.private_directory, MEMORY_FILE)
    for harness in repository.harnesses:
        limit = harness.memory_limit
        if limit and limit.is_exceeded(repository.tree.read_text_or_empty(path)):
            yield Finding(
                FindingKind.UNLOADED,
                path,
                f"is past the {limit.line_count} lines or {limit.character_count:,} characters "
                f"that {harness.title} loads",
                harness=harness.name,
                line=1,
                severity=Severity.WARNING,
                advice="Use `samebrain memory prune`",
                subject=harness.name,
            )
