"""Applies an OAP AgentStateDelta to an agent's memory. It is applied atomically, and changes nothing but state."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from ...brain.diagnostic import DiagnosticKind
from ...brain.models.agent import AGENT_CONFIG_FILE, Agent, find_agent
from ...brain.models.facts import STATE_FILE
from ...brain.models.oap_state import STATE_LISTS, get_state_facts, render_state_files
from ...brain.models.retention import find_evicted_facts
from ...brain.models.writeback import WritebackPolicy
from ...core.errors import DecisionRequiredError, UsageError
from ...core.filesystem.tree import join_path
from ...core.formats.mappings import filter_mappings, get_mapping, get_nested, set_nested
from ...exporters.standalone import build_oap_document
from ...harnesses.oap_documents import find_validation_errors, read_document, validate_document
from ...importers.builder import PlanBuilder
from ...importers.injection_detection import find_review_flags
from .memory import get_user_name

Document = dict[str, Any]


class _DeltaResult(NamedTuple):
    profile: Document
    warnings: list[str]
    proposals: list[dict[str, Any]]  # requested changes outside the state, which are never applied


def apply_delta(builder: PlanBuilder, path: str, agent_name: str | None = None) -> None:
    """Apply the delta in the file `path` to `agent_name`, by default the delta's own target."""
    label = builder.workspace.format_path(path)
    delta = read_document(builder.overlay, path)
    validate_document(delta, label, "AgentStateDelta")
    agent = find_agent(builder.overlay, builder.workspace, agent_name or delta["target"]["name"])
    old_profile = build_oap_document(builder.get_repository(), agent)
    result = _apply_with_oap_library(builder, agent, old_profile, delta, label)
    _validate_result(result.profile, label)
    _reject_flagged_facts(builder, get_mapping(old_profile, "state"), result.profile["state"], label)
    for warning in result.warnings:
        builder.add_diagnostic(DiagnosticKind.INFO, "", warning)
    _write_state(builder, agent, _evict_facts(builder, agent, result.profile["state"]))
    _write_revision(builder, agent, result.profile)
    for proposal in result.proposals:
        builder.add_diagnostic(DiagnosticKind.SKIPPED, path, _format_proposal(proposal))


def _apply_with_oap_library(
    builder: PlanBuilder, agent: Agent, profile: Document, delta: Document, label: str
) -> _DeltaResult:
    import oap.apply

    state = {name: [] for name in oap.apply.STATE_COLLECTIONS} | get_mapping(profile, "state")
    actor = get_user_name(builder.workspace)
    try:
        return _DeltaResult(*oap.apply.apply_delta(profile | {"state": state}, delta, approved=True, actor=actor))
    except oap.apply.Conflict as error:
        raise DecisionRequiredError(f"{label}: is stale, so nothing was applied: {error}") from None
    except (oap.apply.ApplyError, AttributeError, TypeError) as error:
        error_class = DecisionRequiredError if agent.writeback == WritebackPolicy.OFF else UsageError
        raise error_class(f"{label}: nothing was applied: {error}") from None


def _validate_result(profile: Document, label: str) -> None:
    errors = find_validation_errors(profile)
    entry_ids = [
        entry.get("id") for name in STATE_LISTS for entry in filter_mappings(get_nested(profile, "state", name))
    ]
    if not errors and len(set(entry_ids)) < len(entry_ids):
        errors = ["two entries have the same id"]
    if errors:
        raise UsageError(f"{label}: nothing was applied, since the result would be invalid: {errors[0]}")


def _reject_flagged_facts(builder: PlanBuilder, old_state: Document, new_state: Document, label: str) -> None:
    old_ids = {fact.id for name in STATE_LISTS for fact in get_state_facts(old_state, name)}
    new_facts = [fact for name in STATE_LISTS for fact in get_state_facts(new_state, name) if fact.id not in old_ids]
    for fact in new_facts:
        if flags := find_review_flags(fact.text, ()):
            builder.add_error(f"{label}: {fact.metadata['id']} {flags[0]}. Remove that operation")


def _evict_facts(builder: PlanBuilder, agent: Agent, state: Document) -> Document:
    """Return `state` with the agent's retention applied. The OAP library does not evict facts by age."""
    retention = get_mapping(agent.spec, "lifecycle", "retention")
    state = dict(state)
    for list_name in STATE_LISTS:
        facts = get_state_facts(state, list_name)
        policy = retention if list_name == "facts" else set_nested(retention, ("max_facts",), None)
        reasons = find_evicted_facts(facts, policy, datetime.now(UTC))
        state[list_name] = [fact.metadata | {"text": fact.text} for fact in facts if fact.id not in reasons]
        for fact in facts:
            if fact.id in reasons:
                message = f"{fact.metadata['id']} is evicted, since {reasons[fact.id]}"
                builder.add_diagnostic(DiagnosticKind.INFO, "", message)
    return state


def _write_state(builder: PlanBuilder, agent: Agent, state: Document) -> None:
    directories = agent.list_directories(builder.workspace)
    # New entries go to the last directory, which is the private one unless the agent's state is already shared.
    if builder.workspace.is_home or builder.overlay.exists(join_path(agent.directory, STATE_FILE)):
        directories = directories[::-1]
    for path, text in render_state_files(builder.overlay, directories, agent.name, state).items():
        builder.write_brain_file(path, text)


def _write_revision(builder: PlanBuilder, agent: Agent, profile: Document) -> None:
    revision = {key: profile["metadata"][key] for key in ("revision", "updated_at")}
    config = agent.config | {
        "metadata": get_mapping(agent.config, "metadata") | revision,
        "history": profile["history"],
    }
    builder.write_settings(join_path(agent.directory, AGENT_CONFIG_FILE), config)


def _format_proposal(proposal: dict[str, Any]) -> str:
    risk = f" ({proposal['risk']} risk)" if proposal.get("risk") else ""
    rationale = " ".join(proposal["rationale"].split())
    return f"proposes a change to {proposal['path']}{risk}, which only you can make in agent.yaml: {rationale}"
