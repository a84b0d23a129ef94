"""The first process in the sandbox. It starts the mock model and one program.

It reads a `Job` as one line of JSON from stdin and writes a `RunResult` as JSON to stdout. When stdin is closed, by
cancellation or by the death of the parent process, it kills the program.
"""

import json
import os
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ..core.text import decode_lenient
from .mock_model import FINAL_REPLY, Reply, start_mock_model

_MAX_OUTPUT_LENGTH = 20_000
_SIOCSIFFLAGS = 0x8914
_IFF_UP = 0x1


class Job(NamedTuple):
    argv: Sequence[str]
    cwd: str
    variables: dict[str, str]
    port: int
    tool_calls: Sequence[tuple[str, dict[str, Any]]]  # the mock model's replies, in order
    timeout: float
    has_network_namespace: bool


class RunResult(NamedTuple):
    requests: list[str]  # the text of each conversation turn that the mock model received
    exit_status: int | None  # None after a timeout
    output: str  # the end of the program's stdout and stderr


def enable_loopback() -> None:
    """Bring up the loopback interface, which is down in a new network namespace."""
    import fcntl

    with socket.socket() as control_socket:
        fcntl.ioctl(control_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def _kill_process_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()


def _kill_when_stdin_closes(process: subprocess.Popen[bytes]) -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    _kill_process_group(process)


def run_job(job: Job) -> RunResult:
    """Run `job.argv` against a mock model that replies with `job.tool_calls` and then with a final text."""
    requests: list[str] = []
    replies = iter(job.tool_calls)

    def respond(request: str) -> Reply:
        requests.append(request)
        return next(replies, FINAL_REPLY)

    if job.has_network_namespace:
        enable_loopback()
    start_mock_model(job.port, respond)
    with tempfile.TemporaryFile() as output_file:
        process = subprocess.Popen(
            job.argv,
            cwd=job.cwd,
            env=job.variables,
            stdin=subprocess.DEVNULL,
            stdout=output_file,
            stderr=output_file,
            start_new_session=True,
        )
        threading.Thread(target=_kill_when_stdin_closes, args=(process,), daemon=True).start()
        try:
            exit_status = process.wait(job.timeout)
        except subprocess.TimeoutExpired:
            exit_status = None
        finally:
            _kill_process_group(process)
        output_file.seek(0)
        output = decode_lenient(output_file.read())
    return RunResult(requests, exit_status, output[-_MAX_OUTPUT_LENGTH:])


def main() -> None:
    job = Job(**json.loads(sys.stdin.buffer.readline()))
    print(json.dumps(run_job(job)._asdict()), flush=True)


if __name__ == "__main__":
    main()
