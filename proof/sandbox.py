"""Runs programs against the mock model, in their own network and PID namespaces where the system allows it."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from functools import cache
from typing import IO

from ..core.environment import Environment
from ..core.errors import UsageError
from ..core.text import decode_lenient
from ..harnesses.proof_recipe import ToolCall
from .mock_model import LOOPBACK_ADDRESS
from .programs import get_search_path
from .results import ProofFailedError
from .worker import Job, RunResult

DEFAULT_TIMEOUT_SECONDS = 120

_USER_NAMESPACE = ("--user", "--map-root-user")
# When the first process of a PID namespace exits, the kernel kills every other process in it.
_PID_NAMESPACE = ("--pid", "--fork", "--kill-child", "--mount-proc")
_UNSHARE_OPTIONS_BY_PREFERENCE = (
    (*_USER_NAMESPACE, "--net", *_PID_NAMESPACE),
    ("--net", *_PID_NAMESPACE),
    (*_USER_NAMESPACE, "--net"),
)


def get_isolation_command(environment: Environment) -> tuple[str, ...]:
    """Return the prefix that runs a command in new namespaces. It is empty if the system does not allow them."""
    unshare_path = shutil.which("unshare", path=get_search_path(environment))
    return _probe_namespaces(unshare_path) if unshare_path else ()


@cache
def _probe_namespaces(unshare_path: str) -> tuple[str, ...]:
    for options in _UNSHARE_OPTIONS_BY_PREFERENCE:
        prefix = (unshare_path, *options)
        probe = subprocess.run([*prefix, sys.executable, "-I", "-S", "-c", ""], capture_output=True, check=False)
        if probe.returncode == 0:
            return prefix
    return ()


def find_free_port() -> int:
    with socket.create_server((LOOPBACK_ADDRESS, 0)) as server:
        return server.getsockname()[1]


def format_mock_url(port: int) -> str:
    return f"http://{LOOPBACK_ADDRESS}:{port}"


def _build_proxy_variables(port: int) -> dict[str, str]:
    """The mock model refuses proxy requests, so a program that honours these variables stays offline."""
    url = format_mock_url(port)
    variables = {"HTTP_PROXY": url, "HTTPS_PROXY": url, "ALL_PROXY": url, "NO_PROXY": LOOPBACK_ADDRESS}
    return variables | {name.lower(): value for name, value in variables.items()}


class Sandbox:
    """Runs programs one at a time, each with a mock model on `port`. Any thread may call `cancel`."""

    def __init__(
        self,
        environment: Environment,
        timeout: float = DEFAULT_TIMEOUT_SECONDS,
        is_live: bool = False,
        port: int | None = None,
    ) -> None:
        self.environment = environment
        self.timeout = timeout
        self.is_live = is_live  # programs keep their network access
        self.port = port or find_free_port()
        # Starting a worker and cancelling exclude each other, so no worker can start unnoticed by `cancel`.
        self._lock = threading.Lock()
        self._is_cancelled = False
        self._worker: subprocess.Popen[bytes] | None = None

    def run(
        self, argv: Sequence[str], cwd: str, variables: dict[str, str], tool_calls: Sequence[ToolCall] = ()
    ) -> RunResult:
        """Run `argv` with the environment `variables`, and return when all of its processes have exited."""
        prefix = () if self.is_live else get_isolation_command(self.environment)
        variables = variables | {"PWD": cwd}
        if not prefix and not self.is_live:
            variables |= _build_proxy_variables(self.port)
        job = Job(argv, cwd, variables, self.port, tool_calls, self.timeout, has_network_namespace=bool(prefix))
        with tempfile.TemporaryFile() as error_file:
            with self._start_worker(prefix, job, error_file) as worker:
                assert worker.stdout is not None
                response = worker.stdout.read()
            if not response:
                error_file.seek(0)
                last_error_line = decode_lenient(error_file.read()).strip().rpartition("\n")[2]
                raise UsageError(f"{argv[0]} could not be started: {last_error_line}")
        return RunResult(**json.loads(response))

    def cancel(self) -> None:
        """Kill the running program, and make every later `run` raise `ProofFailedError`."""
        with self._lock:
            self._is_cancelled = True
            if self._worker is not None and self._worker.stdin is not None:
                self._worker.stdin.close()

    def _start_worker(self, prefix: Sequence[str], job: Job, error_file: IO[bytes]) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._is_cancelled:
                raise ProofFailedError("the proof was cancelled")
            self._worker = subprocess.Popen(
                [*prefix, sys.executable, "-P", "-m", f"{__package__}.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=error_file,
                cwd=os.sep,
                env=self.environment.to_dict(),
                start_new_session=True,
            )
            assert self._worker.stdin is not None
            self._worker.stdin.write(json.dumps(job._asdict()).encode() + b"\n")
            self._worker.stdin.flush()
            return self._worker
