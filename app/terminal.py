"""The terminal and the signals of this process."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


def is_interactive() -> bool:
    """Return whether standard input and standard output are both terminals."""
    return sys.stdin.isatty() and sys.stdout.isatty()


@contextmanager
def handle_signal(signal_number: int, handler: Callable[[int, FrameType | None], object]) -> Iterator[None]:
    """Install `handler` for `signal_number` until the block ends."""
    previous_handler = signal.signal(signal_number, handler)
    try:
        yield
    finally:
        signal.signal(signal_number, previous_handler)
