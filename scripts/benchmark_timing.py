"""Measures the time and memory of whole processes, for benchmark.py."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

SAMEBRAIN = str(Path(sys.executable).with_name("samebrain"))
MIGRATE = "migrate --yes --prefer both"


class Measurement(NamedTuple):
    milliseconds: float
    peak_mebibytes: float


def measure_process(directory: Path, *argv: str) -> Measurement:
    """Run `argv` in `directory`. Exits if the process fails."""
    start_time = time.perf_counter()
    process = subprocess.Popen(argv, cwd=directory, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, wait_status, resource_usage = os.wait4(process.pid, 0)
    milliseconds = (time.perf_counter() - start_time) * 1000
    if wait_status:
        sys.exit(f"`{' '.join(argv)}` exited with status {os.waitstatus_to_exitcode(wait_status)} in {directory}")
    return Measurement(milliseconds, resource_usage.ru_maxrss / 1024)


def print_row(label: str, milliseconds: float, suffix: str = "") -> None:
    print(f"  {label[:31]:<32}{milliseconds:>7.0f} ms{suffix}", flush=True)


def time_commands(directory: Path, *commands: str, run_count: int = 5) -> None:
    """Print the median time and the peak memory of each samebrain command."""
    for command in commands:
        runs = [measure_process(directory, SAMEBRAIN, *command.split()) for _ in range(run_count)]
        peak_mebibytes = max(run.peak_mebibytes for run in runs)
        print_row(command, statistics.median(run.milliseconds for run in runs), f" {peak_mebibytes:>4.0f} MiB")


def commit_all(directory: Path) -> None:
    git_options = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "gc.auto=0"]
    measure_process(directory, "git", "add", "-A")
    measure_process(directory, "git", *git_options, "commit", "-qm", "set up")
