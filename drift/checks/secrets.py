"""Reports credentials that are about to be committed in the brain or an adapter."""

from collections.abc import Iterator

from ...brain.lock import LOCK_FILE
from ...brain.models.agent import ASSEMBLE_SCRIPT
from ...core.filesystem.tree import EntryKind, is_within
from ...core.secrets import compute_secret_digest, find_secrets
from ...core.text import decode_lenient
from ...harnesses.registry import SHARED_HARNESS
from ...harnesses.repository import Repository
from ..findings import Finding, FindingKind

RETAINED_SECRET_KEY = "held"  # the baseline key of a file in which an import left a credential
_UNSCANNED_NAMES = (".git", "private", LOCK_FILE, ASSEMBLE_SCRIPT)


def check_secrets(repository: Repository) -> Iterator[Finding]:
    for path, harness in _list_committable_files(repository).items():
        entry = repository.tree.read_entry_nofollow(path)
        if entry and entry.kind == EntryKind.FILE:
            yield from _check_file(repository, path, harness, decode_lenient(entry.data))


def _list_committable_files(repository: Repository) -> dict[str, str | None]:
    """Map each file that samebrain is responsible for to its harness, or to None if it is in the brain."""
    tree = repository.tree
    workspace = repository.workspace
    files: dict[str, str | None] = {}
    for name in tree.list_directory(workspace.brain):
        if name not in _UNSCANNED_NAMES:
            path = workspace.get_brain_path(name)
            files.update(dict.fromkeys(tree.walk_files(path) if tree.is_directory(path) else [path]))
    if workspace.in_git:
        for scope in repository.scopes.values():
            if not is_within(scope.instructions_path, workspace.brain):
                files[scope.instructions_path] = SHARED_HARNESS
        for record in repository.lock.list_records():
            if not record.is_git_ignored:
                files.setdefault(record.path, record.harness or None)
    return files


def _check_file(repository: Repository, path: str, harness: str | None, text: str) -> Iterator[Finding]:
    secrets = find_secrets(text)
    if not secrets or repository.tree.find_ignored([path]):
        return
    baseline = repository.lock.baseline.get(path, frozenset())
    for secret in secrets:
        value = text[secret.start : secret.end]
        if value.encode() in repository.tree.read_committed(path):
            continue
        digest = compute_secret_digest(value)
        # A credential that an import left in its file is a warning until someone stages it.
        is_retained = RETAINED_SECRET_KEY in baseline and digest not in baseline and not repository.is_staged
        yield Finding(
            FindingKind.SECRET,
            path,
            f"holds {secret.description}",
            harness=harness,
            line=secret.line,
            advice="Replace it with the name of an environment variable",
            subject=digest,
            baseline_key=RETAINED_SECRET_KEY if is_retained else digest,
        )
