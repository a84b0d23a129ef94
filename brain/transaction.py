"""Applies and undoes plans: lock, recheck, journal, write, and recover after a kill."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from ..core.errors import DecisionRequiredError, FileReadError, StalePlanError, UsageError
from ..core.filesystem.overlay_tree import Change
from ..core.filesystem.tree import Entry, EntryKind, Tree, get_parent, list_ancestors
from ..core.filesystem.working_tree import read_disk_entry
from . import history, journal
from .config import get_config_path
from .file_writes import TEMPORARY_SUFFIX, remove_file, write_changes, write_entry
from .journal import JournalContents, JournalRecord, JournalStatus
from .local_state import get_state_file
from .lock import read_lock
from .plan import Plan
from .workspace import Workspace

LOCK_TIMEOUT_SECONDS = 30


def apply_plan(workspace: Workspace, plan: Plan) -> list[str]:
    """Apply `plan` atomically, and return the messages for the user."""
    if not (plan.changes or plan.errors or plan.open_conflicts or plan.local_state):
        return []
    _, messages = build_and_apply_plan(workspace, lambda: plan)
    return messages


def build_and_apply_plan(workspace: Workspace, build_plan: Callable[[], Plan]) -> tuple[Plan, list[str]]:
    """Like `apply_plan`, but build the plan under the lock, so that concurrent writers lose nothing."""
    with _lock_workspace(workspace), _lock_memory_files(workspace):
        messages = _roll_back_interrupted(workspace)
        plan = build_plan()
        if plan.errors or plan.open_conflicts:
            reason = plan.errors[0] if plan.errors else "the plan has open conflicts"
            raise DecisionRequiredError(f"{reason}; nothing was written")
        _verify_inputs(workspace, plan)
        if not plan.changes:
            _write_local_state(workspace, plan)
            return plan, messages
        _write_journaled(workspace, plan)
        brain_path_file = os.path.join(workspace.checkout_state_directory, "brain")
        write_entry(brain_path_file, Entry(EntryKind.FILE, workspace.brain.encode(), 0o600))
        _archive_stale_backup(workspace, plan)
        _back_up_private_directory(workspace)
        commit_message = f"samebrain {plan.command}\n\n{plan.commit_message}".strip()
        return plan, messages + history.commit_home_brain(workspace, commit_message)


def recover_interrupted(workspace: Workspace) -> list[str]:
    """Roll back the partial changes of an interrupted run, and return the messages for the user."""
    if not journal.list_interrupted_records(workspace):
        return []
    with _lock_workspace(workspace):
        return _roll_back_interrupted(workspace)


def find_last_applied(workspace: Workspace) -> JournalRecord | None:
    records = reversed(journal.list_records(workspace))
    return next((record for record in records if record.status == JournalStatus.APPLIED), None)


def find_later_edits(workspace: Workspace, changes: list[Change]) -> list[str]:
    """Return the paths of `changes` that now hold neither their old nor their new entry."""
    tree = workspace.open_tree()
    edited_paths = []
    for change in changes:
        entry = _read_current_entry(tree, change.path)
        if entry and not _has_same_content(entry, change.after) and not _has_same_content(entry, change.before):
            edited_paths.append(change.path)
    return edited_paths


def undo_plan(workspace: Workspace, record: JournalRecord) -> list[str]:
    """Revert the plan of `record`, which must be the last one applied, and return the messages for the user."""
    with _lock_workspace(workspace):
        if _roll_back_interrupted(workspace) or record != find_last_applied(workspace):
            raise DecisionRequiredError("another plan was applied or undone meanwhile; run the command again")
        contents = record.read_contents()
        workspace = workspace._replace(brain=contents.brain)
        if edited_paths := find_later_edits(workspace, contents.changes):
            label = workspace.format_path(edited_paths[0])
            raise DecisionRequiredError(f"{label} was edited after that plan, so nothing was undone")
        had_private_directory = os.path.lexists(_get_absolute_path(workspace, workspace.private_directory))
        has_created_brain = any(change.path == contents.brain and not change.before for change in contents.changes)
        record = record.set_status(JournalStatus.UNDOING)
        if has_created_brain and history.has_only_generated_commits(workspace):
            shutil.rmtree(os.path.join(_get_absolute_path(workspace, workspace.brain), ".git"))
        _revert_changes(workspace, contents)
        record.set_status(JournalStatus.UNDONE)
        if had_private_directory:
            shutil.rmtree(get_private_backup_directory(workspace), ignore_errors=True)
            _back_up_private_directory(workspace)
        return history.commit_home_brain(workspace, f"samebrain undo of {contents.command}", create=False)


def get_private_backup_directory(workspace: Workspace) -> str:
    return os.path.join(workspace.checkout_state_directory, "private")


@contextmanager
def _lock_workspace(workspace: Workspace) -> Iterator[None]:
    from filelock import FileLock, Timeout

    os.makedirs(workspace.state_directory, mode=0o700, exist_ok=True)
    os.makedirs(journal.get_journal_directory(workspace), mode=0o700, exist_ok=True)
    try:
        with FileLock(os.path.join(workspace.state_directory, "lock"), timeout=LOCK_TIMEOUT_SECONDS, mode=0o600):
            yield
    except Timeout:
        raise DecisionRequiredError("another samebrain is writing here; try again when it has finished") from None


@contextmanager
def _lock_memory_files(workspace: Workspace) -> Iterator[None]:
    """A harness updates a profile's memory under a lock file beside it, so that lock is taken too."""
    from filelock import FileLock

    with ExitStack() as stack:
        if workspace.is_home:
            tree = workspace.open_tree()
            with suppress(FileReadError):
                for record in read_lock(tree, workspace).adapters.values():
                    if record.is_memory and tree.exists(record.path + ".lock"):
                        lock_file = _get_absolute_path(workspace, record.path) + ".lock"
                        stack.enter_context(FileLock(lock_file, timeout=LOCK_TIMEOUT_SECONDS))
        yield


def _get_absolute_path(workspace: Workspace, path: str) -> str:
    return os.path.normpath(os.path.join(workspace.root, path))


def _has_same_content(entry: Entry | None, other: Entry | None) -> bool:
    """Compare kind and data. The mode is ignored, because git and Hermes reset file modes."""
    if entry is None or other is None:
        return entry is other
    return entry.kind == other.kind and entry.data == other.data


def _read_current_entry(tree: Tree, path: str) -> Entry | None:
    """Return None also if a directory above `path` has become a symlink."""
    is_real_path = all(
        tree.get_kind(directory) == EntryKind.DIRECTORY for directory in list_ancestors(get_parent(path))
    )
    return tree.read_entry(path) if is_real_path else None


def _verify_inputs(workspace: Workspace, plan: Plan) -> None:
    tree = workspace.open_tree()
    expected_entries = plan.inputs | {change.path: change.before for change in plan.changes}
    for path, expected_entry in expected_entries.items():
        if not _has_same_content(_read_current_entry(tree, path), expected_entry):
            raise StalePlanError(
                f"{workspace.format_path(path)} changed after the plan was made, so nothing was written; "
                "run the command again"
            )


def _write_journaled(workspace: Workspace, plan: Plan) -> None:
    old_state = read_disk_entry(get_state_file(workspace))
    record, data = journal.create_record(workspace, plan.command, plan.changes, old_state)
    try:
        write_entry(record.file, Entry(EntryKind.FILE, data, 0o600))
        write_changes(workspace.root, plan.changes)
        _write_local_state(workspace, plan)
    except BaseException as error:
        remove_file(record.file + TEMPORARY_SUFFIX)
        _roll_back_interrupted(workspace)
        if isinstance(error, OSError):
            path = os.fsdecode(error.filename2 or error.filename or workspace.root).removesuffix(TEMPORARY_SUFFIX)
            raise UsageError(f"{path}: cannot be written: {error.strerror}. Nothing was changed") from None
        raise
    record.set_status(JournalStatus.APPLIED)


def _write_local_state(workspace: Workspace, plan: Plan) -> None:
    if plan.local_state is not None:
        write_entry(get_state_file(workspace), Entry(EntryKind.FILE, plan.local_state, 0o600))


def _revert_changes(workspace: Workspace, contents: JournalContents) -> list[str]:
    """Revert a fully or partly applied plan. Return the paths that are skipped because of a later edit."""
    tree = workspace.open_tree()
    reverse_changes = []
    edited_paths = []
    for change in contents.changes:
        remove_file(_get_absolute_path(workspace, change.path) + TEMPORARY_SUFFIX)
        entry = _read_current_entry(tree, change.path)
        if entry == change.before:
            continue
        is_deleted = entry is None and change.before is not None
        if is_deleted or _has_same_content(entry, change.after):
            reverse_changes.append(Change(change.path, entry, change.before))
        elif not _has_same_content(entry, change.before):
            edited_paths.append(change.path)
    write_changes(workspace.root, reverse_changes)
    if contents.local_state and contents.local_state.kind == EntryKind.FILE:
        write_entry(get_state_file(workspace), contents.local_state)
    else:
        remove_file(get_state_file(workspace))
    return edited_paths


def _roll_back_interrupted(workspace: Workspace) -> list[str]:
    messages = []
    for record in reversed(journal.list_interrupted_records(workspace)):
        contents = record.try_read_contents()
        if contents is None:
            damaged_file = record.set_status(JournalStatus.DAMAGED).file
            messages.append(f"{damaged_file} is damaged, so the run that it records could not be rolled back.")
            continue
        edited_paths = _revert_changes(workspace, contents)
        if record.status == JournalStatus.PENDING and not edited_paths:
            os.unlink(record.file)
        else:
            record = record.set_status(JournalStatus.UNDONE)
        messages.append(f"An interrupted {contents.command} was rolled back.")
        for path in edited_paths:
            messages.append(f"{path} was edited since and is left as it is; {record.file} has its old text.")
    return messages


def _archive_stale_backup(workspace: Workspace, plan: Plan) -> None:
    """A backup that predates the brain belongs to a deleted one, and must not be restored into the new one."""
    creates_brain = any(change.path == get_config_path(workspace) and not change.before for change in plan.changes)
    backup_directory = get_private_backup_directory(workspace)
    if creates_brain and os.path.isdir(backup_directory):
        previous_directory = f"{backup_directory}-previous"
        shutil.rmtree(previous_directory, ignore_errors=True)
        os.replace(backup_directory, previous_directory)


def _back_up_private_directory(workspace: Workspace) -> None:
    """`git clean` and the removal of a work tree delete private/, so the state directory keeps a copy."""
    private_directory = _get_absolute_path(workspace, workspace.private_directory)
    if not os.path.isdir(private_directory) or os.path.islink(private_directory):
        return
    backup_directory = get_private_backup_directory(workspace)
    temporary_directory = backup_directory + TEMPORARY_SUFFIX
    shutil.rmtree(temporary_directory, ignore_errors=True)
    shutil.copytree(private_directory, temporary_directory, symlinks=True)
    shutil.rmtree(backup_directory, ignore_errors=True)
    os.replace(temporary_directory, backup_directory)
