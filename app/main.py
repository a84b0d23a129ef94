"""The entry point: parses the command line, imports the selected command, and reports its errors."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module

from ..core.errors import UsageError
from .arguments import parse_arguments
from .render.text import print_to_stderr

# A shell reports a process that a signal terminated as 128 plus the signal number.
_EXIT_SIGINT = 130
_EXIT_SIGPIPE = 141


def main(argv: list[str] | None = None) -> int:
    """Run the command in `argv`, which defaults to the process arguments, and return its exit status."""
    arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
    # A run allocates many small objects and frees few, so garbage collection only costs time, also at exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        command_module = import_module(f".commands.{arguments.module}", __spec__.parent)
        exit_status = command_module.run_command(arguments)
        sys.stdout.flush()
        return exit_status
    except UsageError as error:
        print_to_stderr(f"samebrain: {error}")
        return error.exit_status
    except BrokenPipeError:
        # Otherwise the interpreter's final flush would raise the error again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _EXIT_SIGPIPE
    except OSError as error:
        print_to_stderr(f"samebrain: {error}")
        return UsageError.exit_status
    except KeyboardInterrupt:
        return _EXIT_SIGINT


if __name__ == "__main__":
    sys.exit(main())
