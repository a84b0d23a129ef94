"""Makes a repeated check fast without trusting a timestamp.

A check is a pure function of what it reads. The cache stores its reads and a digest of their results. The next run
repeats the reads, and skips only the analysis.
"""

import marshal
import os
import sys
from contextlib import suppress
from typing import Any, NamedTuple

from ..brain.workspace import Workspace
from ..core.errors import UsageError
from ..core.filesystem.tree import FilePatterns
from ..core.filesystem.working_tree import RecordingTree
from ..core.hashing import compute_digest
from .findings import CheckResult, Finding, FindingKind, Fix, Severity

_DIGEST_SIZE = 20
_SOURCE_PACKAGES = ("core", "brain", "harnesses", "importers", "exporters", "drift")


class _Reads(NamedTuple):
    """Everything that a check asked of the tree and the environment."""

    kinds: list[str]
    entries: list[str]
    listings: list[str]
    git_queries: list[tuple[bytes, tuple[str, ...]]]
    untracked_files: list[str]
    file_patterns: list[tuple[tuple[str, ...], ...]]
    variables: list[str]


def run_cached_check(workspace: Workspace, tree: RecordingTree, is_staged: bool = False) -> CheckResult:
    cache_file = os.path.join(workspace.checkout_state_directory, "check-staged" if is_staged else "check")
    # git may refuse an old query, such as one about a directory that has become a symlink.
    with suppress(OSError, ValueError, EOFError, TypeError, KeyError, UsageError):
        if result := _read_cached_result(workspace, tree, cache_file):
            return result

    from ..harnesses.discovery import get_instruction_patterns

    if not workspace.is_home:
        tree.start_listing(get_instruction_patterns())

    from .engine import check_tree

    tree.clear_reads()
    result = check_tree(workspace, tree, is_staged)
    with suppress(OSError):
        _write_cache(workspace, tree, cache_file, result)
    return result


def _read_cached_result(workspace: Workspace, tree: RecordingTree, cache_file: str) -> CheckResult | None:
    with open(cache_file, "rb") as file:
        checksum = file.read(2 * _DIGEST_SIZE)
        payload = file.read()
    if checksum.decode() != compute_digest(payload, _DIGEST_SIZE):
        return None
    read_fields, results_digest, findings, notice = marshal.loads(payload)
    if results_digest != _compute_results_digest(workspace, tree, _Reads(*read_fields)):
        return None
    return CheckResult([_parse_finding(fields) for fields in findings], notice)


def _write_cache(workspace: Workspace, tree: RecordingTree, cache_file: str, result: CheckResult) -> None:
    from ..harnesses.registry import DIRECTORY_VARIABLE_NAMES

    reads = _Reads(
        kinds=list(tree.kinds),
        entries=list(tree.entries),
        listings=list(tree.listings),
        git_queries=list(tree.git_outputs),
        untracked_files=list(tree.untracked_reads),
        file_patterns=[tuple(patterns) for patterns in tree.found_files],
        variables=list(DIRECTORY_VARIABLE_NAMES),
    )
    findings = [_serialize_finding(finding) for finding in result.findings]
    payload = marshal.dumps((tuple(reads), _compute_results_digest(workspace, tree, reads), findings, result.notice))
    os.makedirs(workspace.state_directory, mode=0o700, exist_ok=True)
    os.makedirs(workspace.checkout_state_directory, mode=0o700, exist_ok=True)
    with open(cache_file, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(compute_digest(payload, _DIGEST_SIZE).encode() + payload)


def _compute_results_digest(workspace: Workspace, tree: RecordingTree, reads: _Reads) -> str:
    file_patterns = [FilePatterns(*fields) for fields in reads.file_patterns]
    for patterns in file_patterns:
        tree.start_listing(patterns)
    tree.prefetch_entries(reads.entries)
    results = (
        repr(workspace._replace(environment=None)),
        sys.version,
        _list_source_versions(),
        " ".join([tree.get_kind(path) or "-" for path in reads.kinds]),
        [entry and (str(entry.kind), entry.data, entry.mode) for entry in map(tree.read_entry, reads.entries)],
        [tree.list_children(directory) for directory in reads.listings],
        [tree.query_git(*arguments, stdin=stdin) for stdin, arguments in reads.git_queries],
        [tree.read_untracked(path) for path in reads.untracked_files],
        [workspace.environment.get(name) for name in reads.variables],
        [tree.find_files(patterns) for patterns in file_patterns],
    )
    # Version 2 writes equal values as equal bytes; later versions also encode which objects are shared.
    return compute_digest(marshal.dumps(results, 2), _DIGEST_SIZE)


def _list_source_versions() -> list[tuple[str, int, int]]:
    """Return a value that changes when samebrain's code or a descriptor does, in an editable install too."""
    root = os.path.dirname(os.path.dirname(__file__))
    directories = [os.path.join(root, package) for package in _SOURCE_PACKAGES]
    versions = []
    while directories:
        for entry in os.scandir(directories.pop()):
            if not entry.is_dir():
                status = entry.stat()
                versions.append((entry.name, status.st_mtime_ns, status.st_size))
            elif entry.name != "__pycache__":
                directories.append(entry.path)
    return sorted(versions)


def _serialize_finding(finding: Finding) -> dict[str, Any]:
    """marshal cannot store an enum."""
    enum_values = {"kind": finding.kind.value, "severity": finding.severity.value}
    return finding._asdict() | enum_values | {"fixes": [fix.value for fix in finding.fixes]}


def _parse_finding(fields: dict[str, Any]) -> Finding:
    return Finding(**fields)._replace(
        kind=FindingKind(fields["kind"]), severity=Severity(fields["severity"]), fixes=tuple(map(Fix, fields["fixes"]))
    )
