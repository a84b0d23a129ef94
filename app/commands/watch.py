"""`samebrain watch`."""

import json
import signal
import subprocess
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from rich.live import Live
from rich.table import Table
from rich.text import Text

from ...brain.errors import BrainNotFoundError
from ...brain.workspace import Workspace
from ...drift.findings import Finding, Severity
from ...drift.watcher import Watcher
from ...reports.finding_events import EventKind, FindingEvent, FindingsByWorkspace, list_finding_events
from ..render.findings import format_finding, format_finding_counts, format_message_with_id, serialize_finding
from ..render.text import escape_text, format_location, print_json, print_to_stderr
from ..terminal import handle_signal
from ..workspaces import has_brain, open_selected_workspace, open_with_home


class _CheckResult(NamedTuple):
    workspace: Workspace
    findings: list[Finding]


_ResultQueue = SimpleQueue[_CheckResult | Exception]


def _list_watched_workspaces(arguments: Namespace) -> list[Workspace]:
    selected = open_selected_workspace(arguments)
    workspaces = [workspace for workspace in open_with_home(selected) if has_brain(workspace)]
    if not workspaces:
        raise BrainNotFoundError(selected)
    return workspaces


def _start_watcher(workspace: Workspace, results: _ResultQueue) -> Watcher:
    """Start a thread that puts each result for `workspace`, or its exception, into `results`."""
    watcher = Watcher(workspace, lambda findings: results.put(_CheckResult(workspace, findings)), print_to_stderr)

    def run_watcher() -> None:
        try:
            watcher.run()
        except Exception as error:
            results.put(error)

    threading.Thread(target=run_watcher, daemon=True).start()
    return watcher


def _iter_snapshots(results: _ResultQueue, workspace_count: int) -> Iterator[FindingsByWorkspace]:
    """Yield the findings of all workspaces after each change, once every watcher has reported."""
    snapshot: dict[Workspace, list[Finding]] = {}
    while True:
        try:
            # Without a timeout, a signal that arrives just before the wait would never be handled.
            result = results.get(timeout=1)
        except Empty:
            continue
        if isinstance(result, Exception):
            raise result
        snapshot[result.workspace] = result.findings
        if len(snapshot) == workspace_count:
            yield dict(snapshot)


def _render_table(snapshot: FindingsByWorkspace) -> Table:
    all_findings = [finding for findings in snapshot.values() for finding in findings]
    roots = " and ".join(escape_text(workspace.root) for workspace in snapshot)
    table = Table(
        title=Text(f"Watching {roots}"),
        title_justify="left",
        caption=Text(f"{format_finding_counts(all_findings)} Ctrl-C stops."),
        caption_justify="left",
        box=None,
        show_header=False,
        expand=True,
    )
    for workspace, findings in snapshot.items():
        for finding in findings:
            table.add_row(
                Text(f"{finding.severity} {finding.kind}", "red" if finding.severity == Severity.ERROR else "yellow"),
                Text(format_location(workspace, finding.path, finding.line), "bold"),
                Text(escape_text(format_message_with_id(workspace, finding))),
            )
    return table


def _serialize_event(event: FindingEvent) -> dict[str, Any]:
    return {"event": event.kind, **serialize_finding(event.workspace, event.finding)}


def _print_events(events: list[FindingEvent], is_first: bool, as_json: bool) -> None:
    if as_json:
        if is_first:
            print_json({"event": "ready"}, indent=None)
        for event in events:
            print_json(_serialize_event(event), indent=None)
        return
    if is_first:
        print("Watching. Ctrl-C stops.", flush=True)
    for event in events:
        print(f"{event.kind:<8}{format_finding(event.workspace, event.finding)}", flush=True)


def _run_shell_command(command: str, event: FindingEvent) -> None:
    # `command` is the user's own. The finding goes to its standard input, never into the command text.
    stdin = json.dumps(_serialize_event(event)) + "\n"
    subprocess.run(command, shell=True, input=stdin, text=True, stdout=sys.stderr, check=False)


def run_command(arguments: Namespace) -> int:
    """Report findings as they appear and clear, until SIGINT or SIGTERM."""
    workspaces = _list_watched_workspaces(arguments)
    results: _ResultQueue = SimpleQueue()
    with suppress(KeyboardInterrupt), handle_signal(signal.SIGTERM, signal.default_int_handler), ExitStack() as stack:
        for workspace in workspaces:
            stack.callback(_start_watcher(workspace, results).stop)
        live_display = None
        if sys.stdout.isatty() and not arguments.json:
            live_display = stack.enter_context(Live(auto_refresh=False))
        executor = ThreadPoolExecutor(max_workers=1)
        stack.callback(executor.shutdown, wait=False, cancel_futures=True)
        previous: FindingsByWorkspace = {}
        for snapshot in _iter_snapshots(results, len(workspaces)):
            events = list_finding_events(previous, snapshot)
            if live_display:
                live_display.update(_render_table(snapshot), refresh=True)
            else:
                _print_events(events, is_first=not previous, as_json=arguments.json)
            for event in events:
                if arguments.shell_command and event.kind == EventKind.FOUND:
                    executor.submit(_run_shell_command, arguments.shell_command, event)
            previous = snapshot
    return 0
