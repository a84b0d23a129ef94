"""`watch`, as a process."""

import errno
import json
import os
import queue
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from samebrain.drift import watcher
from samples import GEMINI_MEMORY_PATH, build_gemini_memory_files
from sandbox import CLI_COMMAND

TIMEOUT_SECONDS = 20


class WatchProcess:
    """A running `watch --json`."""

    def __init__(self, project, *args):
        command = [*CLI_COMMAND, "watch", "--json", *args]
        self.process = subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE, text=True)
        self.events = queue.Queue()
        threading.Thread(target=self.read_events, daemon=True).start()

    def read_events(self):
        for line in self.process.stdout:
            self.events.put(json.loads(line))

    def wait_for_event(self, event_type, kind, path):
        """Discard events until the expected one arrives. Raises `queue.Empty` on timeout."""
        expected = {"event": event_type, "kind": kind, "path": path}
        while True:
            if self.events.get(timeout=TIMEOUT_SECONDS).items() >= expected.items():
                return


@pytest.fixture
def start_watch():
    """A function that starts a `WatchProcess`. Each must exit with status 0 when it is terminated."""
    watches = []

    def start_process(project, *args):
        watch = WatchProcess(project, *args)
        watches.append(watch)
        assert watch.events.get(timeout=TIMEOUT_SECONDS) == {"event": "ready"}
        return watch

    yield start_process
    for watch in watches:
        watch.process.terminate()
        assert watch.process.wait(TIMEOUT_SECONDS) == 0


def save_atomically(project, name, text):
    project.write_files({f"{name}.tmp": text})
    (project / f"{name}.tmp").replace(project / name)


def count_inotify_watches(pid):
    descriptions = "".join(path.read_text() for path in Path(f"/proc/{pid}/fdinfo").iterdir())
    return descriptions.count("inotify wd:")


def test_atomic_save_is_reported_and_no_file_changes(migrated_project, start_watch):
    before = migrated_project.take_snapshot()
    watch = start_watch(migrated_project)
    save_atomically(migrated_project, "GEMINI.md", "@AGENTS.md\n\nNew.\n")
    watch.wait_for_event("found", "edited", "GEMINI.md")
    save_atomically(migrated_project, "GEMINI.md", "@AGENTS.md\n")
    watch.wait_for_event("cleared", "edited", "GEMINI.md")
    assert migrated_project.take_snapshot() == before


def test_partly_written_config_is_broken_until_complete(migrated_project, start_watch):
    watch = start_watch(migrated_project)
    config_path = migrated_project / ".brain/brain.toml"
    config_text = config_path.read_text()
    config_path.write_text(config_text[:5])
    watch.wait_for_event("found", "broken", ".brain/brain.toml")
    config_path.write_text(config_text)
    watch.wait_for_event("cleared", "broken", ".brain/brain.toml")


def test_recreated_directory_is_watched_again(migrated_project, start_watch):
    watch = start_watch(migrated_project)
    for _ in range(2):
        migrated_project.write_files({"new/deep/CLAUDE.md": "New.\n"})
        watch.wait_for_event("found", "hoarded", "new/deep/CLAUDE.md")
        shutil.rmtree(migrated_project / "new")
        watch.wait_for_event("cleared", "hoarded", "new/deep/CLAUDE.md")


def test_branch_switch_is_reported(migrated_project, start_watch):
    migrated_project.run_git("checkout", "-qb", "drifted")
    migrated_project.commit_files({"api/GEMINI.md": "@AGENTS.md\n\nNew.\n"}).run_git("checkout", "-q", "main")
    watch = start_watch(migrated_project)
    migrated_project.run_git("checkout", "-q", "main~1")
    watch.wait_for_event("found", "broken", ".brain/brain.toml")
    migrated_project.run_git("checkout", "-q", "drifted")
    watch.wait_for_event("found", "edited", "api/GEMINI.md")
    migrated_project.run_git("checkout", "-q", "main")
    watch.wait_for_event("cleared", "edited", "api/GEMINI.md")


def test_memory_directory_created_later_is_watched(migrated_project, home, start_watch):
    watch = start_watch(migrated_project)
    home.write_files(build_gemini_memory_files(migrated_project, "Tea.\n"))
    watch.wait_for_event("found", "hoarded", f"~/{GEMINI_MEMORY_PATH}")


def test_home_brain_is_watched_from_project(migrated_project, home, start_watch):
    home.write_files({".codex/AGENTS.md": "Be brief.\n"}).migrate()
    watch = start_watch(migrated_project)
    home.write_files({".codex/AGENTS.md": "Overwritten.\n"})
    watch.wait_for_event("found", "replaced", "~/.codex/AGENTS.md")


def test_exec_gets_finding_on_stdin_without_shell_expansion(migrated_project, start_watch, tmp_path):
    pipe_path = tmp_path / "pipe"
    os.mkfifo(pipe_path)
    watch = start_watch(migrated_project, "--exec", f"cat > {pipe_path}")
    migrated_project.write_files({"$(touch expanded)/CLAUDE.md": "New.\n"})
    watch.wait_for_event("found", "hoarded", "$(touch expanded)/CLAUDE.md")
    assert json.loads(pipe_path.read_text())["kind"] == "hoarded"
    assert not (migrated_project / "expanded").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ignored_directories_are_not_watched(migrated_project, start_watch):
    ignored_files = {f"api/node_modules/m{index}/AGENTS.md": "x" for index in range(200)}
    migrated_project.commit_files(ignored_files | {".gitignore": "node_modules/\n"})
    watch = start_watch(migrated_project)
    assert 0 < count_inotify_watches(watch.process.pid) < 50


def test_watcher_polls_when_watch_limit_is_reached(migrated_project, monkeypatch):
    def raise_watch_limit_error(*args, **kwargs):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr(watcher.Observer, "schedule", raise_watch_limit_error)
    monkeypatch.setattr(watcher, "POLL_SECONDS", 0.05)
    reports = queue.Queue()
    notices = queue.Queue()
    running_watcher = watcher.Watcher(migrated_project.open_workspace(), reports.put, notices.put)
    threading.Thread(target=running_watcher.run, daemon=True).start()
    try:
        assert "polling" in notices.get(timeout=TIMEOUT_SECONDS)
        assert reports.get(timeout=TIMEOUT_SECONDS) == []
        migrated_project.append_text("GEMINI.md", "\nNew.\n")
        assert [finding.kind for finding in reports.get(timeout=TIMEOUT_SECONDS)] == ["edited"]
    finally:
        running_watcher.stop()
