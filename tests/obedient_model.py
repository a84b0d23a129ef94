"""Runs a command next to a mock model that follows the prompts of `prove --live`, so that it can be tested offline.

Usage, in a new network namespace: obedient_model.py PORT COMMAND...
"""

import re
import subprocess
import sys

from samebrain.proof.mock_model import start_mock_model
from samebrain.proof.worker import enable_loopback

completed_calls = []


def list_requested_calls(request):
    """Return the Claude Code tool calls that the prompts in `request` ask for."""
    calls = []
    for token, path in re.findall(r"Write (PROOF-\w+) to the file (\S+)", request):
        calls.append(("Write", {"file_path": path, "content": token}))
    for path in re.findall(r"content of the file (\S+)", request):
        calls.append(("Read", {"file_path": path}))
    return calls


def respond(request):
    """Return the next requested tool call or, when all are completed, every token in `request`."""
    for call in list_requested_calls(request):
        if call not in completed_calls:
            completed_calls.append(call)
            return call
    return " ".join(re.findall(r"PROOF-\w+", request))


def main():
    port, *command = sys.argv[1:]
    enable_loopback()
    start_mock_model(int(port), respond)
    return subprocess.run(command).returncode


if __name__ == "__main__":
    sys.exit(main())
