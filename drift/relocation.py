"""Adapts the records of a brain that was moved to its new path, in memory."""

from dataclasses import replace

from ..brain.adapter_record import AdapterRecord
from ..brain.local_state import LocalState, read_local_state
from ..brain.workspace import DEFAULT_BRAIN, read_last_brain_path
from ..core.filesystem.tree import is_within
from ..harnesses.repository import Repository


def follow_moved_brain(repository: Repository) -> tuple[Repository, LocalState | None]:
    """Return `repository` with the brain's former path replaced, and its local state if that has to change too."""
    workspace = repository.workspace
    former_brain = read_last_brain_path(workspace) or DEFAULT_BRAIN
    if former_brain == workspace.brain or repository.tree.exists(f"{former_brain}/brain.toml"):
        return repository, None

    def move_path(path: str) -> str:
        return workspace.brain + path.removeprefix(former_brain) if is_within(path, former_brain) else path

    def move_record(record: AdapterRecord) -> AdapterRecord:
        # Include lines keep the former path, so that they are still recognized when they are replaced.
        copies = tuple(map(move_path, record.copies))
        return record._replace(path=move_path(record.path), link=move_path(record.link), copies=copies)

    lock = repository.lock
    lock = lock._replace(
        instructions_path=move_path(lock.instructions_path),
        adapters={move_path(path): move_record(record) for path, record in lock.adapters.items()},
        assets={move_path(adapter_id): move_record(record) for adapter_id, record in lock.assets.items()},
        baseline={move_path(path): keys for path, keys in lock.baseline.items()},
        ignored_paths=tuple(map(move_path, lock.ignored_paths)),
        format_1_contents={move_path(adapter_id): content for adapter_id, content in lock.format_1_contents.items()},
    )
    config = repository.config._replace(instructions=move_path(repository.config.instructions))
    local_state = read_local_state(repository.tree, workspace)
    moved_state = {move_path(adapter_id): entry for adapter_id, entry in local_state.items()}
    return replace(repository, config=config, lock=lock), moved_state
