"""Runs the check again whenever a file that it read has changed. It never writes."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import NamedTuple

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver, ObservedWatch

from ..brain.config import get_config_path
from ..brain.errors import BrainNotFoundError
from ..brain.workspace import Workspace
from ..core.errors import UsageError
from ..core.filesystem.tree import get_basename, get_parent, is_within
from ..core.filesystem.working_tree import WorkingTree
from ..harnesses.discovery import get_instruction_patterns
from .engine import check_tree
from .findings import Finding, FindingKind, Severity
from .watch_targets import WatchTarget, list_project_targets, list_read_targets

DEBOUNCE_SECONDS = 0.02
MAX_DEBOUNCE_SECONDS = 0.12
POLL_SECONDS = 2.0
_MAX_INDEX_LOCK_RETRIES = 100

# Open and read events are excluded, because the check itself causes them.
_WRITE_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
]


class _Event(NamedTuple):
    path: str
    is_directory: bool


class Watcher(events.FileSystemEventHandler):
    def __init__(
        self, workspace: Workspace, on_findings: Callable[[list[Finding]], None], on_notice: Callable[[str], None]
    ) -> None:
        """`on_findings` receives all findings: once when the watches are set, and then whenever they change."""
        self._workspace = workspace
        self._on_findings = on_findings
        self._on_notice = on_notice
        self._events: SimpleQueue[_Event | None] = SimpleQueue()
        self._stop_event = threading.Event()
        self._observer: BaseObserver | None = Observer()  # None while polling
        self._watches: dict[WatchTarget, ObservedWatch] = {}
        self._project_targets: set[WatchTarget] = set()
        self._tree = workspace.open_tree()  # of the last check, with its recorded reads
        self._findings: list[Finding] = []

    def run(self) -> None:
        """Watch until `stop` is called."""
        try:
            if self._observer:
                self._observer.start()
            # The first check only determines what to watch. The second sees the changes made in between.
            self._run_check(refresh_listing=True)
            self._update_watches(set(), refresh_targets=True)
            self._findings = self._run_check(refresh_listing=True)
            self._on_findings(self._findings)
            while not self._stop_event.is_set():
                self._handle_events(self._wait_for_events())
        finally:
            self._stop_observer()

    def stop(self) -> None:
        self._stop_event.set()
        self._events.put(None)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in filter(None, (event.src_path, event.dest_path)):
            self._events.put(_Event(self._tree.get_tree_path(os.fsdecode(path)), event.is_directory))

    def _stop_observer(self) -> None:
        if observer := self._observer:
            self._observer = None
            observer.stop()

    def _wait_for_events(self) -> set[_Event]:
        """Wait for an event and then for the end of its burst, so that a save or a checkout is checked as a whole."""
        received: list[_Event | None] = []
        with suppress(Empty):
            received.append(self._events.get(timeout=None if self._observer else POLL_SECONDS))
            deadline = time.monotonic() + MAX_DEBOUNCE_SECONDS
            while time.monotonic() < deadline:
                received.append(self._events.get(timeout=DEBOUNCE_SECONDS))
        self._wait_for_index_lock()
        return set(filter(None, received))

    def _wait_for_index_lock(self) -> None:
        """git holds this lock while it updates the working tree."""
        index_lock_file = os.path.join(self._workspace.root, ".git", "index.lock")
        for _ in range(_MAX_INDEX_LOCK_RETRIES):
            if not os.path.exists(index_lock_file):
                break
            self._stop_event.wait(DEBOUNCE_SECONDS)

    def _handle_events(self, received: set[_Event]) -> None:
        paths = {event.path for event in received}
        directories = {
            event.path
            for event in received
            if event.is_directory and (self._is_in_project(event.path) or self._affects_check(event.path))
        }
        is_polling = self._observer is None
        if not is_polling and not directories and not any(map(self._affects_check, paths)):
            return
        refresh_targets = bool(directories) or any(get_basename(path) == ".gitignore" for path in paths)
        findings = self._run_check(refresh_listing=refresh_targets or is_polling or self._has_unlisted_file(paths))
        if findings != self._findings:
            self._findings = findings
            self._on_findings(findings)
        if self._update_watches(directories, refresh_targets):
            # A file that was written before its watch was added has raised no event.
            self._request_full_refresh()

    def _request_full_refresh(self) -> None:
        """A change to .gitignore invalidates both the file listing and the watch targets."""
        self._events.put(_Event(".gitignore", is_directory=False))

    def _is_in_project(self, path: str) -> bool:
        return not self._workspace.is_home and is_within(path, "")

    def _has_unlisted_file(self, paths: set[str]) -> bool:
        patterns = get_instruction_patterns()
        unlisted_paths = paths.difference(self._tree.found_files.get(patterns, ()))
        return any(map(patterns.matches, unlisted_paths))

    def _affects_check(self, path: str) -> bool:
        if path in self._tree.kinds or is_within(path, self._workspace.brain):
            return True
        is_in_listed_directory = get_parent(path) in self._tree.listings
        if not self._is_in_project(path):
            return is_in_listed_directory
        if get_instruction_patterns().matches(path) or get_basename(path) == ".gitignore":
            return True
        is_in_hidden_directory = path.startswith(".") and "/" in path
        return is_in_listed_directory and (path.lower().endswith(".md") or is_in_hidden_directory)

    def _run_check(self, refresh_listing: bool) -> list[Finding]:
        """Without `refresh_listing`, the last list of instruction files is reused, which saves git's walk."""
        workspace = self._workspace
        reuse_listing = workspace.is_home or not refresh_listing
        found_files = self._tree.found_files if reuse_listing else None
        self._tree = WorkingTree(workspace.root, workspace.in_git, found_files, workspace.environment)
        if not workspace.is_home:
            self._tree.start_listing(get_instruction_patterns())
        try:
            return check_tree(workspace, self._tree).findings
        except UsageError as error:
            severity = Severity.WARNING if isinstance(error, BrainNotFoundError) else Severity.ERROR
            return [Finding(FindingKind.BROKEN, get_config_path(workspace), str(error), severity=severity)]

    def _update_watches(self, changed_directories: set[str], refresh_targets: bool) -> bool:
        """Watch the project and what the last check read. Return whether a watch was added."""
        if not self._observer:
            return False
        if refresh_targets and not self._workspace.is_home:
            self._project_targets = list_project_targets(self._workspace)
        targets = self._project_targets | list_read_targets(self._tree, self._project_targets)
        for target in list(self._watches):
            # A directory that was deleted and created again has lost its watch.
            if target not in targets or target.directory in changed_directories:
                self._observer.unschedule(self._watches.pop(target))
        return self._add_watches(self._observer, targets - self._watches.keys())

    def _add_watches(self, observer: BaseObserver, targets: set[WatchTarget]) -> bool:
        watch_count = len(self._watches)
        for target in targets:
            path = self._tree.get_absolute_path(target.directory)
            try:
                watch = observer.schedule(self, path, recursive=target.is_recursive, event_filter=_WRITE_EVENTS)
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                continue
            except (OSError, RuntimeError) as error:
                self._stop_observer()
                self._on_notice(
                    f"Cannot watch {path} ({error}), which usually means that the system's watch limit is reached; "
                    f"polling every {POLL_SECONDS:g} seconds instead."
                )
                return True
            self._watches[target] = watch
        return len(self._watches) > watch_count
