"""The spinner appears for slow operations on a terminal, and nowhere else."""

import io
import sys
import time

import pytest
from samebrain.app import progress

SHOW_CURSOR = "\x1b[?25h"
TIMEOUT_SECONDS = 30


class FakeTerminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def color_terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")


def test_slow_operation_shows_a_spinner_and_restores_the_cursor(monkeypatch):
    stderr = FakeTerminal()
    monkeypatch.setattr(sys, "stderr", stderr)
    monkeypatch.setattr(progress, "SPINNER_DELAY_SECONDS", 0)
    deadline = time.monotonic() + TIMEOUT_SECONDS
    with progress.show_spinner("Planning"):
        while "Planning" not in stderr.getvalue() and time.monotonic() < deadline:
            time.sleep(0.01)
    output = stderr.getvalue()
    assert output.index("Planning") < output.rindex(SHOW_CURSOR)


def test_fast_operation_shows_no_spinner(monkeypatch):
    stderr = FakeTerminal()
    monkeypatch.setattr(sys, "stderr", stderr)
    monkeypatch.setattr(progress, "SPINNER_DELAY_SECONDS", 600)
    with progress.show_spinner("Planning"):
        pass
    assert stderr.getvalue() == ""
