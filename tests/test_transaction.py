"""A plan is applied completely or not at all, despite kills, failed writes and concurrent commands."""

import errno
import itertools
import os
import signal
import subprocess

import pytest
from samebrain.brain.transaction import apply_plan
from samebrain.core.errors import DecisionRequiredError
from samebrain.planner.operations.sync import SyncOperation
from samebrain.planner.pipeline import build_plan
from samples import INSTRUCTIONS
from sandbox import CLI_COMMAND, Symlink

# Each loop below must interrupt its command at least this often, or the patched functions are no longer in use.
MIN_FAULT_POINTS = 6

each_error = pytest.mark.parametrize("error_code", [errno.ENOSPC, errno.EACCES], ids=["ENOSPC", "EACCES"])
each_duration = pytest.mark.parametrize("is_persistent", [False, True], ids=["transient", "persistent"])


@pytest.fixture
def source_project(project):
    files = {
        "CLAUDE.md": INSTRUCTIONS,
        "AGENTS.md": Symlink("CLAUDE.md"),
        "gemini.md": "Hi.\n",
        ".claude/rules/a.md": "Rule.\n",
    }
    return project.commit_files(files)


@pytest.fixture
def drifted_project(source_project):
    source_project.commit_files({".claude/skills/a/SKILL.md": "Skill.\n"}).migrate("--to", "codex")
    return source_project.write_files({"CLAUDE.md": INSTRUCTIONS + "\nNew.\n", ".agents/skills/b/SKILL.md": "Other.\n"})


def run_until_killed(project, call_index, command):
    """Run `command` in a child process that is killed before its file system change number `call_index`.

    Returns whether it was killed.
    """
    child_pid = os.fork()
    if child_pid:
        _, wait_status = os.waitpid(child_pid, 0)
        return os.WIFSIGNALED(wait_status)
    call_counter = itertools.count()

    def wrap_with_kill(function):
        def wrapper(*args, **kwargs):
            if next(call_counter) == call_index:
                os.kill(os.getpid(), signal.SIGKILL)
            return function(*args, **kwargs)

        return wrapper

    try:
        for name in ("replace", "rmdir", "mkdir"):
            setattr(os, name, wrap_with_kill(getattr(os, name)))
        project.run_cli(command, "--yes")
    finally:
        os._exit(0)


class FaultInjector:
    """Fails file system call number `call_index`, and every later one if `is_persistent` is true."""

    def __init__(self, call_index, error_code, is_persistent):
        self.call_index = call_index
        self.error_code = error_code
        self.is_persistent = is_persistent
        self.call_counter = itertools.count()
        self.has_failed = False

    def wrap_with_fault(self, function):
        def wrapper(path, *args, **kwargs):
            if next(self.call_counter) == self.call_index or (self.is_persistent and self.has_failed):
                self.has_failed = True
                file_name = None if isinstance(path, int) else path
                raise OSError(self.error_code, os.strerror(self.error_code), file_name)
            return function(path, *args, **kwargs)

        return wrapper

    def run_command(self, project, command):
        """Run `command` with the fault, assert that its output is accurate, and return its exit status."""
        before = project.take_snapshot()
        with pytest.MonkeyPatch.context() as monkeypatch:
            for name in ("replace", "rmdir", "fsync", "chmod"):
                monkeypatch.setattr(os, name, self.wrap_with_fault(getattr(os, name)))
            result = project.run_cli(command, "--yes", expected_status=None)
        if result.status != 0:
            assert os.strerror(self.error_code) in result.output
        if "Nothing was changed" in result.output:
            assert project.take_snapshot() == before
        return result.status


def test_file_edited_between_plan_and_apply_stops_plan(source_project):
    workspace = source_project.open_workspace()
    plan = build_plan(workspace, SyncOperation("migrate"))
    source_project.append_text(".claude/rules/a.md", "Just typed.\n")
    before = source_project.take_snapshot()
    with pytest.raises(DecisionRequiredError, match=r"a\.md"):
        apply_plan(workspace, plan)
    assert source_project.take_snapshot() == before


def test_kill_at_any_point_of_migrate_loses_nothing(source_project):
    before = source_project.take_snapshot()
    for call_index in itertools.count():
        was_killed = run_until_killed(source_project, call_index, "migrate")
        source_project.migrate()
        source_project.undo()
        assert source_project.take_snapshot() == before, call_index
        if not was_killed:
            break
    assert call_index >= MIN_FAULT_POINTS


def test_kill_at_any_point_of_sync_loses_nothing(drifted_project):
    before = drifted_project.take_snapshot()
    for call_index in itertools.count():
        was_killed = run_until_killed(drifted_project, call_index, "sync")
        drifted_project.sync()
        assert "New." in drifted_project.read_text("AGENTS.md")
        assert drifted_project.read_text(".brain/skills/b/SKILL.md") == "Other.\n"
        drifted_project.undo()
        assert drifted_project.take_snapshot() == before, call_index
        if not was_killed:
            break
    assert call_index >= MIN_FAULT_POINTS


def test_undo_killed_at_any_point_is_completed_by_next_undo(source_project):
    before = source_project.take_snapshot()
    for call_index in itertools.count():
        source_project.run_cli("migrate", "--yes")
        was_killed = run_until_killed(source_project, call_index, "undo")
        source_project.undo()
        assert source_project.take_snapshot() == before, call_index
        if not was_killed:
            break
    assert call_index >= MIN_FAULT_POINTS


@each_duration
@each_error
@pytest.mark.parametrize(("command", "fixture_name"), [("migrate", "source_project"), ("sync", "drifted_project")])
def test_failed_write_at_any_point_of_plan_loses_nothing(request, command, fixture_name, error_code, is_persistent):
    project = request.getfixturevalue(fixture_name)
    before = project.take_snapshot()
    for call_index in itertools.count():
        injector = FaultInjector(call_index, error_code, is_persistent)
        injector.run_command(project, command)
        project.run_cli(command, "--yes")
        project.assert_in_sync()
        project.undo()
        assert project.take_snapshot() == before, call_index
        if not injector.has_failed:
            break
    assert call_index >= MIN_FAULT_POINTS


@each_duration
@each_error
def test_undo_that_fails_at_any_point_is_completed_by_next_undo(source_project, error_code, is_persistent):
    before = source_project.take_snapshot()
    for call_index in itertools.count():
        source_project.run_cli("migrate", "--yes")
        injector = FaultInjector(call_index, error_code, is_persistent)
        if injector.run_command(source_project, "undo") != 0:
            source_project.undo()
        assert source_project.take_snapshot() == before, call_index
        if not injector.has_failed:
            break
    assert call_index >= MIN_FAULT_POINTS


def test_concurrent_migrations_apply_one_plan(source_project):
    before = source_project.take_snapshot()
    command = [*CLI_COMMAND, "migrate", "--yes"]
    processes = [subprocess.Popen(command, cwd=source_project.root) for _ in range(4)]
    assert 0 in [process.wait() for process in processes]
    source_project.assert_in_sync()
    source_project.undo()
    assert source_project.take_snapshot() == before
