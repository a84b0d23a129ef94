#!/usr/bin/env python3
"""Time samebrain beside rulesync, then on synthetic inputs. Linux only.

    benchmark.py [--scenarios NAME ...] [REPOSITORY ...]

Each repository is copied once for each tool, and is never changed. rulesync must be on PATH. The proof is
timed if SAMEBRAIN_HARNESSES names the directory that install_harnesses.sh prints.
"""

import argparse
import json
import os
import pty
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import samebrain.app
from benchmark_scenarios import SCENARIOS
from benchmark_timing import MIGRATE, SAMEBRAIN, Measurement, commit_all, measure_process, print_row, time_commands

CHECK_RUN_COUNT = 11
SAVE_COUNT = 15
TUI_RUN_COUNT = 7
IDLE_SECONDS = 10
SECONDS_BETWEEN_SAVES = 0.4
PACKAGES = ("app", "proof", "planner", "reports", "drift", "importers", "exporters", "harnesses", "brain", "core")
# Conflict markers are an error finding in any brain.
CONFLICT_MARKERS = "\n<<<<<<< ours\nOne.\n=======\nTwo.\n>>>>>>> theirs\n"
RULESYNC_SETTINGS = {"targets": ["claudecode", "agentsmd"], "features": ["rules", "skills"], "delete": True}
RULESYNC_SETUP_COMMANDS = ("import -t claudecode -f rules,skills", "import -t agentsmd -f rules", "generate")


def time_migration(project: Path, rulesync_project: Path) -> None:
    (rulesync_project / "rulesync.jsonc").write_text(json.dumps(RULESYNC_SETTINGS))
    rulesync_milliseconds = sum(
        measure_process(rulesync_project, "rulesync", *command.split()).milliseconds
        for command in RULESYNC_SETUP_COMMANDS
    )
    # Codex reads the AGENTS.md files, as rulesync's `agentsmd` target assumes.
    milliseconds = measure_process(project, SAMEBRAIN, *MIGRATE.split(), "--to", "codex").milliseconds
    print_row("rulesync import and generate", rulesync_milliseconds)
    print_row("migrate", milliseconds, f" {rulesync_milliseconds / milliseconds:>14.1f}x")
    commit_all(project)
    commit_all(rulesync_project)


def measure_uncached_check(project: Path) -> Measurement:
    (project / ".git/samebrain/check").unlink(missing_ok=True)
    return measure_process(project, SAMEBRAIN, "check")


def time_checks(project: Path, rulesync_project: Path) -> None:
    baseline_label = "rulesync generate --check"
    commands: dict[str, Callable[[], Measurement]] = {
        baseline_label: lambda: measure_process(rulesync_project, "rulesync", "generate", "--check"),
        "check, no cache": lambda: measure_uncached_check(project),
        "check": lambda: measure_process(project, SAMEBRAIN, "check"),
        "check --staged": lambda: measure_process(project, SAMEBRAIN, "check", "--staged"),
    }
    # One unmeasured round warms the file system cache.
    for measure_command in commands.values():
        measure_command()
    # The commands are interleaved, so that background load affects all of them equally.
    measurements: dict[str, list[Measurement]] = {label: [] for label in commands}
    for _ in range(CHECK_RUN_COUNT):
        for label, measure_command in commands.items():
            measurements[label].append(measure_command())

    baseline_milliseconds = statistics.median(run.milliseconds for run in measurements[baseline_label])
    for label, runs in measurements.items():
        milliseconds = statistics.median(run.milliseconds for run in runs)
        peak_mebibytes = max(run.peak_mebibytes for run in runs)
        print_row(label, milliseconds, f" {peak_mebibytes:>4.0f} MiB {baseline_milliseconds / milliseconds:>5.1f}x")


def read_cpu_seconds(pid: int) -> float:
    # The fields after the command name start at field 3 of proc(5); utime and stime are fields 14 and 15.
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    user_ticks, system_ticks = fields[11:13]
    return (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK")


def measure_event_latency(
    event_lines: Iterable[str], project: Path, name: str, text: str | None, event_type: str
) -> float:
    """Write `text` to the file `name`, or delete it if None. Return the milliseconds until `watch` reports it."""
    time.sleep(SECONDS_BETWEEN_SAVES)
    start_time = time.perf_counter()
    if text is None:
        (project / name).unlink()
    else:
        (project / name).write_text(text)
    expected = {"event": event_type, "severity": "error", "path": name}
    for line in event_lines:
        if json.loads(line).items() >= expected.items():
            return (time.perf_counter() - start_time) * 1000
    sys.exit(f"`watch` exited before it reported {expected}")


def time_watch(project: Path) -> None:
    instructions = (project / ".brain/instructions.md").read_text()
    edits = (
        ("watch, a save", ".brain/instructions.md", instructions + CONFLICT_MARKERS, instructions),
        ("watch, a new file", "GEMINI.md", "Something new.\n", None),
    )
    with subprocess.Popen([SAMEBRAIN, "watch", "--json"], cwd=project, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        process.stdout.readline()  # the `ready` event
        for label, name, drifted_text, original_text in edits:
            latencies = []
            for _ in range(SAVE_COUNT):
                latencies.append(measure_event_latency(process.stdout, project, name, drifted_text, "found"))
                measure_event_latency(process.stdout, project, name, original_text, "cleared")
            print_row(label, statistics.median(latencies), f", worst {max(latencies):.0f} ms")
        time.sleep(1)
        start_cpu_seconds = read_cpu_seconds(process.pid)
        time.sleep(IDLE_SECONDS)
        cpu_share = (read_cpu_seconds(process.pid) - start_cpu_seconds) / IDLE_SECONDS
        print(f"  {'watch, idle':<32}{cpu_share:>7.1%} of a core")
        process.terminate()


def measure_first_paint(project: Path) -> float:
    """Return the milliseconds from starting the TUI until its tabs arrive on the terminal."""
    master_fd, slave_fd = pty.openpty()
    output = b""
    start_time = time.perf_counter()
    with subprocess.Popen([SAMEBRAIN], cwd=project, stdin=slave_fd, stdout=slave_fd, stderr=slave_fd) as process:
        os.close(slave_fd)
        while b"Overview" not in output:
            output += os.read(master_fd, 65536)
        milliseconds = (time.perf_counter() - start_time) * 1000
        process.kill()
    os.close(master_fd)
    return milliseconds


def benchmark_repository(repository: Path) -> None:
    print(repository)
    with tempfile.TemporaryDirectory() as directory:
        project = shutil.copytree(repository, Path(directory, "samebrain"), symlinks=True)
        rulesync_project = shutil.copytree(repository, Path(directory, "rulesync"), symlinks=True)
        os.environ["HOME"] = directory
        time_migration(project, rulesync_project)
        time_checks(project, rulesync_project)
        time_watch(project)
        time_commands(project, "--help", "scan", "diff", "show claude", "report", "memory list", "log", "sync --yes")
        print_row("TUI, first paint", statistics.median(measure_first_paint(project) for _ in range(TUI_RUN_COUNT)))
        time_commands(project, "eject --yes", "undo --yes", run_count=1)


def benchmark_scenario(name: str) -> None:
    scenario = SCENARIOS[name]
    print(scenario.title)
    with tempfile.TemporaryDirectory() as directory:
        os.environ["HOME"] = os.path.join(directory, "home")
        measure_process(Path(directory), SAMEBRAIN, "demo", ".")
        scenario.run(Path(directory, "project"))


def compile_sources() -> None:
    """Write the byte code that an installed copy would have."""
    source_root = Path(samebrain.app.__file__).parent.parent
    subprocess.run([sys.executable, "-m", "compileall", "-q", *PACKAGES], cwd=source_root, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repositories", nargs="*", type=Path, metavar="REPOSITORY")
    parser.add_argument("--scenarios", nargs="*", choices=SCENARIOS, default=list(SCENARIOS), help="default: all")
    arguments = parser.parse_args()
    if arguments.repositories and not shutil.which("rulesync"):
        parser.error("rulesync is not on PATH")
    compile_sources()
    for repository in arguments.repositories:
        benchmark_repository(repository)
    for name in arguments.scenarios:
        benchmark_scenario(name)


if __name__ == "__main__":
    main()
