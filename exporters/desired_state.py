"""Computes every adapter that the brain requires."""

from ..harnesses.repository import Repository
from .agents import add_agent_adapters
from .commands import add_command_adapters, add_instruction_rule_adapters
from .desired_adapter import DesiredState, ExportOptions, SkippedExport
from .instructions import add_instruction_adapters
from .memory import add_memory_adapters
from .permissions import add_permission_adapters
from .profiles import add_profile_adapters
from .servers import add_server_adapters
from .skills import add_skill_adapters

# Memory comes after instructions and permissions, because its locations depend on theirs.
_ASSET_EXPORTERS = (
    add_skill_adapters,
    add_command_adapters,
    add_instruction_rule_adapters,
    add_server_adapters,
    add_agent_adapters,
    add_permission_adapters,
    add_memory_adapters,
    add_profile_adapters,
)


def compute_desired_state(repository: Repository, options: ExportOptions | None = None) -> DesiredState:
    """Return the adapters that the brain's assets require for the enabled harnesses.

    Raises `FileReadError` if a brain file cannot be parsed.
    """
    state = DesiredState(repository, options or ExportOptions())
    add_instruction_adapters(state)
    instruction_ids = set(state.adapters)
    for add_adapters in _ASSET_EXPORTERS:
        add_adapters(state)
    _apply_privacy(state, [adapter_id for adapter_id in state.adapters if adapter_id not in instruction_ids])
    return state


def _apply_privacy(state: DesiredState, adapter_ids: list[str]) -> None:
    """Mark the adapters that git must ignore, and drop each private entry whose settings file is committed."""
    repository = state.repository
    # One git query for all paths instead of one for each.
    repository.tree.find_ignored(state.adapters[adapter_id].record.path for adapter_id in adapter_ids)
    for adapter_id in adapter_ids:
        adapter = state.adapters[adapter_id]
        record = adapter.record
        if adapter.permissions:
            continue
        if adapter.is_private and record.key and not state.can_hold_private_entries(record.path):
            del state.adapters[adapter_id]
            reason = f"it is private, and {repository.format_path(record.path)} is committed"
            state.skipped.append(SkippedExport(record.kind, record.name, record.harness, reason))
        elif adapter.is_private or repository.is_private(record.path):
            state.adapters[adapter_id] = adapter._replace(record=record._replace(is_git_ignored=True))
