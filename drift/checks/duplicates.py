"""Reports brain text that also appears in another file that a harness loads."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...core.filesystem.tree import get_basename, is_within, join_path
from ...core.secrets import redact_secrets
from ...harnesses.capabilities import MemoryFormat
from ...harnesses.memory_sources import find_memory_sources
from ...harnesses.ownership import is_written_for_people
from ...harnesses.registry import ALL_HARNESSES, DEFAULT_HARNESS, HARNESSES, SHARED_HARNESS
from ...harnesses.rendering import is_only_file
from ...harnesses.repository import Repository
from ...harnesses.spec import Scope, list_markdown_files
from ..duplicate_search import EXACT_PREFIX, Duplicate, find_duplicates
from ..findings import Finding, FindingKind, Fix, Severity

_MAX_DESCRIBED_CHANGES = 2
_MAX_EXCERPT_LENGTH = 60


class DuplicateScanTarget(NamedTuple):
    """A file that should not repeat the brain files `original_paths`."""

    path: str
    harness: str
    original_paths: tuple[str, ...]


def list_scan_targets(repository: Repository) -> Iterator[DuplicateScanTarget]:
    """Yield every file that a harness loads beside the shared instructions, other than adapters and untracked files."""
    visited_paths = {*repository.lock.adapters, *(scope.instructions_path for scope in repository.scopes.values())}
    for scope in repository.scopes.values():
        yield from _list_scope_targets(repository, scope)
        yield from _list_imported_targets(repository, scope, visited_paths)
    for source in find_memory_sources(repository):
        if source.format == MemoryFormat.NOTES:
            yield DuplicateScanTarget(source.path, source.harness, repository.list_delivered_paths("", source.harness))


def check_duplicates(repository: Repository) -> Iterator[Finding]:
    for target in list_scan_targets(repository):
        text = repository.tree.read_text_or_empty(target.path)
        baseline = repository.lock.baseline.get(target.path, frozenset())
        duplicates = find_duplicates(repository.tree, text, target.original_paths, baseline)
        yield from report_duplicates(repository, target.path, target.harness, duplicates)


def report_duplicates(
    repository: Repository, path: str, harness: str, duplicates: Iterable[Duplicate]
) -> Iterator[Finding]:
    """Yield a finding for each new duplicate in `path`, and one warning for those that it had when it was imported."""
    baseline = repository.lock.baseline.get(path, frozenset())
    old_duplicates = []
    for duplicate in duplicates:
        if EXACT_PREFIX + duplicate.block.digest in baseline:
            old_duplicates.append(duplicate)
        elif duplicate.baseline_key not in baseline:
            yield create_duplicate_finding(repository, path, harness, duplicate)
    if old_duplicates:
        first = old_duplicates[0]
        count = f"{len(old_duplicates)} blocks" if len(old_duplicates) > 1 else "a block"
        description = (
            f"repeats {count} of {repository.format_path(first.original_path)}, as it did when it was imported"
        )
        yield Finding(
            FindingKind.DUPLICATE,
            path,
            description,
            harness=harness,
            line=first.block.line,
            severity=Severity.WARNING,
            advice="Remove the copy manually",
        )


def create_duplicate_finding(repository: Repository, path: str, harness: str, duplicate: Duplicate) -> Finding:
    original = f"{repository.format_path(duplicate.original_path)}:{duplicate.original.line}"
    if duplicate.is_exact:
        description = f"repeats {original}"
        fixes = (Fix.REMOVE,)
    else:
        description = f"is a stale copy of {original}: it has {_describe_difference(duplicate)}"
        fixes = (Fix.IMPORT, Fix.RESTORE)
    advice = None
    record = repository.lock.adapters.get(path)
    if is_written_for_people(path) or (record and record.is_read_only):
        fixes = ()
        advice = "samebrain does not edit this file, so remove the copy manually"
    return Finding(
        FindingKind.DUPLICATE,
        path,
        description,
        harness=harness,
        line=duplicate.block.line + duplicate.remainder.count("\n"),
        fixes=fixes,
        advice=advice,
        subject=duplicate.block.digest,
        baseline_key=duplicate.baseline_key,
    )


def _list_scope_targets(repository: Repository, scope: Scope) -> Iterator[DuplicateScanTarget]:
    tree = repository.tree
    instruction_paths = repository.list_instruction_paths(scope.directory)
    if scope.directory and not tree.is_symlink(scope.instructions_path):
        yield DuplicateScanTarget(scope.instructions_path, SHARED_HARNESS, instruction_paths[:-1])
    for brain_directory in scope.list_brain_directories(tree, repository.workspace):
        for name in ("only", "rules"):
            for path in list_markdown_files(tree, join_path(brain_directory, name)):
                yield DuplicateScanTarget(path, _get_owner(path), instruction_paths)
    if repository.workspace.is_home:
        return
    for harness in HARNESSES.values():
        path = scope.get_path(harness.local_file) if harness.local_file else None
        if path and tree.is_file(path) and not tree.is_symlink(path):
            yield DuplicateScanTarget(
                path, harness.name, repository.list_delivered_paths(scope.directory, harness.name)
            )


def _get_owner(brain_path: str) -> str:
    name = get_basename(brain_path).removesuffix(".md")
    return name if is_only_file(brain_path) and name in ALL_HARNESSES else DEFAULT_HARNESS


def _list_imported_targets(
    repository: Repository, scope: Scope, visited_paths: set[str]
) -> Iterator[DuplicateScanTarget]:
    """Yield the files outside the brain that harnesses load through an `@path` import."""
    if scope.directory and "@" not in repository.tree.read_text_or_empty(scope.instructions_path):
        return
    workspace = repository.workspace
    for harness in repository.harnesses:
        for file in repository.load_instructions(harness, scope.directory):
            path = file.real_path
            is_new = path not in visited_paths and not is_within(path, workspace.brain)
            if file.is_imported and is_new and workspace.can_import(path):
                visited_paths.add(path)
                yield DuplicateScanTarget(path, harness.name, repository.list_instruction_paths(scope.directory))


def _describe_difference(duplicate: Duplicate) -> str:
    from difflib import SequenceMatcher

    brain_words = redact_secrets(duplicate.original.key).split()
    copy_words = redact_secrets(duplicate.block.key).split()
    changes = [
        f"{_quote_words(copy_words[start:end])} where the brain has {_quote_words(brain_words[brain_start:brain_end])}"
        for tag, brain_start, brain_end, start, end in SequenceMatcher(None, brain_words, copy_words).get_opcodes()
        if tag != "equal"
    ]
    description = "; ".join(changes[:_MAX_DESCRIBED_CHANGES])
    return description + ", and more" if len(changes) > _MAX_DESCRIBED_CHANGES else description


def _quote_words(words: list[str]) -> str:
    return f'"{" ".join(words)[:_MAX_EXCERPT_LENGTH]}"' if words else "nothing"
