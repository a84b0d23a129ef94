"""Why each instruction adapter has its mechanism."""

from ..brain.adapter_record import AdapterRecord
from ..brain.config import read_config
from ..brain.lock import read_lock
from ..brain.workspace import Workspace
from ..exporters.desired_adapter import DesiredState, ExportOptions
from ..exporters.instructions import add_instruction_adapters
from ..harnesses.repository import Repository


def list_adapters_with_reasons(workspace: Workspace) -> list[AdapterRecord]:
    """Return the lock's file adapters. The lock stores no reasons, so the layout is chosen again to get them."""
    tree = workspace.open_tree()
    config = read_config(tree, workspace)
    if config is None:
        return []
    lock = read_lock(tree, workspace)
    state = DesiredState(Repository(workspace, tree, config, lock), ExportOptions(keep_layout=False))
    add_instruction_adapters(state)
    records = []
    for record in lock.adapters.values():
        desired = state.adapters.get(record.id)
        if desired and desired.record.mechanism == record.mechanism:
            records.append(record._replace(reason=desired.record.reason))
        else:
            records.append(record._replace(reason="chosen at the last sync"))
    return records
