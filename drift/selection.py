"""Turns a choice of findings into the selection that a plan acts on."""

from collections.abc import Iterable, Sequence

from ..core.errors import UsageError
from ..core.filesystem.tree import is_within
from ..importers.selection import AdapterEdit, Selection
from .checks.adapters import is_pending_upgrade
from .comparison import AdapterStatus
from .findings import Finding, FindingKind
from .inspection import Inspection
from .state import AdapterState


def resolve_targets(inspection: Inspection, targets: Sequence[str]) -> list[Finding]:
    """Return the findings that `targets` name. A target is a finding id, or a path at or above a finding's."""
    workspace = inspection.repository.workspace
    findings: dict[str, Finding] = {}
    for target in targets:
        matches = [finding for finding in inspection.findings if _matches_target(finding, target)]
        if not matches and any(_matches_target(finding, target) for finding in inspection.accepted_findings):
            raise UsageError(f"{target}: is accepted; remove its [[accept]] rule from brain.toml first")
        if not matches:
            command = workspace.format_command("check")
            raise UsageError(f"{target or '.'}: is not the id or the path of a finding; {command} lists them")
        findings.update((finding.id, finding) for finding in matches)
    return list(findings.values())


def select_all(inspection: Inspection) -> Selection:
    """Return the selection of a plain `sync`: everything but what is accepted."""
    accepted_ids = _collect_accepted_ids(inspection)
    return _add_edits(inspection, Selection(excluded_ids=accepted_ids, accepted_ids=accepted_ids))


def select_findings(inspection: Inspection, findings: Sequence[Finding], discard_edits: bool = False) -> Selection:
    """Return a selection of `findings` alone. With `discard_edits` their edits are overwritten, not imported."""
    selected_ids = _collect_adapter_ids(findings)
    accepted_ids = _collect_accepted_ids(inspection)
    if discard_edits:
        accepted_ids -= selected_ids
    selection = Selection(
        is_complete=any(finding.is_global for finding in findings),
        selected_ids=selected_ids | _collect_upgrade_ids(inspection),
        excluded_ids=(_collect_adapter_ids(inspection.findings) - selected_ids) | accepted_ids,
        accepted_ids=accepted_ids,
        discarded_ids=selected_ids if discard_edits else frozenset(),
    )
    return _add_edits(inspection, selection)


def _matches_target(finding: Finding, target: str) -> bool:
    # The finding for a skill has the path of its directory, and a user may name a file in it.
    return target == finding.id or is_within(finding.path, target) or is_within(target, finding.path)


def _collect_adapter_ids(findings: Iterable[Finding]) -> frozenset[str]:
    return frozenset(adapter_id for finding in findings for adapter_id in finding.adapter_ids)


def _collect_upgrade_ids(inspection: Inspection) -> frozenset[str]:
    """Any plan upgrades a format 1 lock, so it also writes the adapters that only format 2 would report as missing."""
    return frozenset(
        adapter_id
        for adapter_id, status in inspection.statuses.items()
        if status.state == AdapterState.MISSING and is_pending_upgrade(inspection.repository, status)
    )


def _collect_accepted_ids(inspection: Inspection) -> frozenset[str]:
    """Several findings can involve one adapter. An accepted one protects only the file that it is about."""
    own_ids = set()
    other_ids = set()
    for finding in inspection.accepted_findings:
        if finding.kind != FindingKind.UNLOADED:
            own_ids.update(finding.adapter_ids[:1])
        other_ids.update(finding.adapter_ids)
    return frozenset(own_ids | (other_ids - _collect_adapter_ids(inspection.findings)))


def _add_edits(inspection: Inspection, selection: Selection) -> Selection:
    edits = {}
    for adapter_id, status in inspection.statuses.items():
        if status.has_edits and selection.includes(adapter_id) and adapter_id not in selection.discarded_ids:
            edits[adapter_id] = _create_edit(status)
    bases = {adapter_id: status.base for adapter_id, status in inspection.statuses.items() if status.base}
    return selection._replace(edits=edits, bases=bases)


def _create_edit(status: AdapterStatus) -> AdapterEdit:
    contents = [content for content in (status.base, status.desired_content) if content]
    return AdapterEdit(
        status.record,
        blocks=status.blocks.own_blocks if status.blocks else None,
        desired_fields=status.desired_content.fields if status.desired_content else {},
        generated_texts=tuple(text for content in contents for text in content.texts.values()),
    )
