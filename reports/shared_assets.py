"""How each harness receives the assets that belong to no single agent."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..brain.adapter_record import AdapterRecord
from ..brain.models.asset_kind import AssetKind
from ..brain.models.permissions import Decision, PermissionRule
from ..exporters.desired_state import compute_desired_state
from ..exporters.memory import list_memory_files
from ..exporters.projected_fields import ProjectedField
from ..harnesses.codecs.commands import find_markdown_assets
from ..harnesses.codecs.permissions import read_permission_rules
from ..harnesses.codecs.registry import get_codecs
from ..harnesses.codecs.skills import find_skills
from ..harnesses.codecs.verdicts import FieldStatus, Verdict
from ..harnesses.registry import HARNESSES
from ..harnesses.repository import Repository
from ..harnesses.spec import HarnessSpec

# A profile's memory files belong to one agent and do not deliver the shared memory.
_PROFILE_MEMORY_KINDS = (AssetKind.PROFILE_FILE, AssetKind.REVIEWED_MEMORY)


class _HarnessExports(NamedTuple):
    """The part of the desired state that belongs to one harness."""

    adapters: list[AdapterRecord]
    skip_reasons: dict[tuple[AssetKind, str], str]  # by asset kind and name


def project_shared_assets(repository: Repository, harnesses: Sequence[HarnessSpec]) -> dict[str, list[ProjectedField]]:
    """Return the report's rows for rules, skills, commands, servers, permissions and memory, by harness name."""
    exports = _compute_exports(repository, harnesses)
    return {harness.name: list(_project_assets(repository, harness, exports[harness.name])) for harness in harnesses}


def _compute_exports(repository: Repository, harnesses: Sequence[HarnessSpec]) -> dict[str, _HarnessExports]:
    desired_state = compute_desired_state(repository)
    records = [desired.record for desired in desired_state.adapters.values()]
    exports = {}
    for harness in harnesses:
        adapters = [record for record in records if record.harness == harness.name]
        skip_reasons = {
            (skipped.kind, skipped.name): skipped.reason
            for skipped in desired_state.skipped
            if skipped.harness == harness.name
        }
        exports[harness.name] = _HarnessExports(adapters, skip_reasons)
    return exports


def _project_assets(repository: Repository, harness: HarnessSpec, exports: _HarnessExports) -> Iterator[ProjectedField]:
    for (kind, name), reason in exports.skip_reasons.items():
        if kind != AssetKind.AGENT:
            yield ProjectedField(f"{kind}: {name}", FieldStatus.DROPPED, reason)
    for kind in (AssetKind.COMMAND, AssetKind.SERVER):
        names = sorted({adapter.name for adapter in exports.adapters if adapter.kind == kind})
        if names:
            yield ProjectedField(f"{kind}s", FieldStatus.DELIVERED, ", ".join(names))
    yield from _project_instruction_rules(repository, harness, exports)
    yield from _project_skills(repository, harness)
    yield from _project_permission_rules(repository, harness, exports)
    yield from _project_memory(repository, exports)


def _find_rule_directory_owner(repository: Repository, harness: HarnessSpec) -> HarnessSpec | None:
    """Return the harness whose rule directory holds the brain's rules, if `harness` reads that directory."""
    for name in repository.config.harnesses:
        if HARNESSES[name].rule_directory is not None:
            is_read = name == harness.name or name in harness.reads_files_of
            return HARNESSES[name] if is_read else None
    return None


def _project_instruction_rules(
    repository: Repository, harness: HarnessSpec, exports: _HarnessExports
) -> Iterator[ProjectedField]:
    owner = _find_rule_directory_owner(repository, harness)
    translated_names = {adapter.name for adapter in exports.adapters if adapter.kind == AssetKind.RULE}
    for name, path in find_markdown_assets(repository, "rules").items():
        field = f"rule: {name}"
        text = repository.tree.read_text_or_empty(path)
        is_in_rule_directory = owner is not None and owner.supports_rule(text)
        ignores_scope = harness.rule_directory is not None and not harness.supports_rule(text)
        if owner is not None and is_in_rule_directory and ignores_scope:
            reason = f"it reads {owner.title}'s copy, and applies it to every path"
            yield ProjectedField(field, FieldStatus.DELIVERED, reason)
        elif is_in_rule_directory or name in translated_names:
            yield ProjectedField(field, FieldStatus.DELIVERED, "with its scope")
        else:
            yield ProjectedField(field, FieldStatus.DROPPED, "it cannot express a separate rule with this scope")


def _project_skills(repository: Repository, harness: HarnessSpec) -> Iterator[ProjectedField]:
    skills = find_skills(repository)
    if not skills:
        return
    codecs = get_codecs(harness.name)
    is_in_agent_settings = repository.workspace.is_home and codecs.agents and codecs.agents.includes_shared_assets
    if codecs.skills is not None or is_in_agent_settings:
        yield ProjectedField("skills", FieldStatus.DELIVERED, f"all {len(skills)}")
    else:
        yield ProjectedField("skills", FieldStatus.DROPPED, "it reads no skills from a project")


def _project_permission_rules(
    repository: Repository, harness: HarnessSpec, exports: _HarnessExports
) -> Iterator[ProjectedField]:
    for entry in read_permission_rules(repository):
        rule = entry.rule
        is_skipped = (AssetKind.PERMISSIONS, str(rule)) in exports.skip_reasons
        if entry.applies_to(harness.name) and rule.decision != Decision.ALLOW and not is_skipped:
            verdict = _rate_permission_rule(repository, harness, rule)
            yield ProjectedField(f"permissions: {rule}", verdict.status, verdict.reason)


def _rate_permission_rule(repository: Repository, harness: HarnessSpec, rule: PermissionRule) -> Verdict:
    codecs = get_codecs(harness.name)
    if codecs.permissions is not None:
        return Verdict(FieldStatus.ENFORCED, codecs.permissions.caveat)
    if repository.workspace.is_home and codecs.agents is not None and codecs.agents.enforces_shared_rule(rule):
        return Verdict(FieldStatus.ENFORCED, codecs.agents.shared_rule_note)
    return Verdict(FieldStatus.DROPPED, "it has no such rule here")


def _project_memory(repository: Repository, exports: _HarnessExports) -> Iterator[ProjectedField]:
    if not list_memory_files(repository) and not repository.config.daily_log:
        return
    reasons = dict.fromkeys(
        adapter.reason
        for adapter in exports.adapters
        if adapter.is_memory and adapter.kind not in _PROFILE_MEMORY_KINDS
    )
    if reasons:
        yield ProjectedField("memory", FieldStatus.DELIVERED, "; ".join(reasons))
    else:
        yield ProjectedField("memory", FieldStatus.PROSE_ONLY, "a block in the shared instructions names the file")
