"""A spinner for slow operations. An operation that finishes before the delay never imports rich."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

SPINNER_DELAY_SECONDS = 0.5


@contextmanager
def show_spinner(label: str) -> Iterator[None]:
    """Show a spinner with `label` on standard error once the block has run for `SPINNER_DELAY_SECONDS`."""
    if not sys.stderr.isatty():
        yield
        return
    from threading import Timer

    with ExitStack() as stack:

        def start_spinner() -> None:
            from rich.console import Console

            stack.enter_context(Console(stderr=True).status(label))

        timer = Timer(SPINNER_DELAY_SECONDS, start_spinner)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
