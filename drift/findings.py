"""Findings: what `check` reports, and the fixes that other commands can apply to each."""

from enum import StrEnum
from typing import NamedTuple

from ..brain.workspace import Workspace
from ..core.hashing import compute_digest


class FindingKind(StrEnum):
    """The values appear in JSON, SARIF and `[[accept]]` rules."""

    DUPLICATE = "duplicate"
    UNTRACKED = "hoarded"
    EDITED = "edited"
    REPLACED = "replaced"
    BROKEN = "broken"
    STALE = "stale"
    UNLOADED = "unloaded"
    WIDENED = "widened"
    SECRET = "secret"


KIND_DESCRIPTIONS = {
    FindingKind.DUPLICATE: "Brain text, exact or outdated, also appears in a harness's own file",
    FindingKind.UNTRACKED: "A harness holds something that the brain lacks",
    FindingKind.EDITED: "An adapter was changed by hand or by an agent",
    FindingKind.REPLACED: "A symlink became a file, or was checked out as text",
    FindingKind.BROKEN: "An adapter is missing or has a wrong target, or a brain file is invalid",
    FindingKind.STALE: "An adapter is behind the brain",
    FindingKind.UNLOADED: "A harness would not load brain text",
    FindingKind.WIDENED: "A harness allows what the brain denies",
    FindingKind.SECRET: "A credential is about to be committed in the brain or an adapter",
}


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


class Fix(StrEnum):
    """An action after which the finding is no longer reported. The values appear in JSON."""

    IMPORT = "import"  # copy the change into the brain, then rewrite the adapter
    UPDATE = "update"  # write the adapter from the brain
    REMOVE = "remove"  # delete an obsolete adapter or a duplicate block
    RESTORE = "restore"  # discard the change in the adapter
    ACCEPT = "accept"  # add an `[[accept]]` rule to brain.toml

    @property
    def command(self) -> str:
        """The samebrain command that applies this fix."""
        return "sync" if self in SYNC_FIXES else self.value


SYNC_FIXES = (Fix.IMPORT, Fix.UPDATE, Fix.REMOVE)
_FIX_EFFECTS = {
    Fix.IMPORT: "imports it",
    Fix.UPDATE: "writes what the brain requires",
    Fix.REMOVE: "removes it",
    Fix.RESTORE: "discards the change",
}


class Finding(NamedTuple):
    kind: FindingKind
    path: str
    description: str  # what is wrong, as a clause whose subject is `path`
    harness: str | None = None
    line: int | None = None
    severity: Severity = Severity.ERROR
    fixes: tuple[Fix, ...] = ()
    advice: str | None = None  # a remedy that no samebrain command can apply
    subject: str = ""  # distinguishes the findings of one kind in one file: an entry's key, a block's digest
    adapter_ids: tuple[str, ...] = ()  # the files and settings entries that a fix imports or writes
    is_global: bool = False  # a fix may involve any adapter
    blocks_plans: bool = False  # no adapter may be written while it exists
    baseline_key: str | None = None  # how the lock lists it, if a plan may leave it unfixed
    content_digest: str | None = None  # of what was observed, so that accepting it does not cover a later change

    @property
    def id(self) -> str:
        """An identifier that stays the same across runs, machines and changes of line number."""
        return compute_digest("\0".join([self.kind, self.path, self.subject]), size=4)

    def remove_sync_fixes(self, advice: str | None) -> "Finding":
        """Return a copy that does not offer `sync`, with `advice` as its remedy."""
        return self._replace(fixes=tuple(fix for fix in self.fixes if fix not in SYNC_FIXES), advice=advice)


class CheckResult(NamedTuple):
    findings: list[Finding]
    notice: str | None = None  # about the brain as a whole; it never fails a check


def format_message(workspace: Workspace, finding: Finding) -> str:
    """Return the description of `finding`, followed by the remedy text that its fixes imply."""
    remedies = []
    for fix in finding.fixes:
        if fix is not Fix.ACCEPT:
            command = workspace.format_command(f"{fix.command} {finding.id}")
            remedies.append(f"{command} {_FIX_EFFECTS[fix]}")
    return ". ".join(filter(None, [finding.description, finding.advice, "; ".join(remedies)]))


def has_failures(findings: list[Finding], is_strict: bool = False) -> bool:
    """Return whether `check` exits with status 1. With `is_strict`, warnings count too."""
    return any(is_strict or finding.severity == Severity.ERROR for finding in findings)
