"""Terminal text formatting without rich, which `check` must not import."""

import os
import sys
from typing import TYPE_CHECKING

from ...brain.workspace import Workspace

if TYPE_CHECKING:
    from ...brain.diagnostic import Diagnostic

# Control characters and bidirectional overrides would let a file's content manipulate the terminal.
_UNSAFE_CODE_POINTS = [
    *range(0x09),
    *range(0x0B, 0x20),
    *range(0x7F, 0xA0),
    *range(0x202A, 0x202F),
    *range(0x2066, 0x206A),
]
_ESCAPES = {code: f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}" for code in _UNSAFE_CODE_POINTS}
_ANSI_CODES = {"error": "1;31", "warning": "1;33", "dim": "2", "bold": "1"}


def escape_text(text: str) -> str:
    """Replace the characters in `text` that a terminal would interpret with escape sequences."""
    return text.replace("\r\n", "\n").encode(errors="replace").decode().translate(_ESCAPES)


def truncate_text(text: str, max_length: int) -> str:
    """Return the first `max_length` characters of `text`, followed by an ellipsis if any were removed."""
    if len(text) <= max_length:
        return text
    return text[:max_length] + "…"


def colorize_text(text: str, style: str) -> str:
    """Wrap `text` in the ANSI codes for `style` if standard output is a color terminal."""
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    return f"\x1b[{_ANSI_CODES[style]}m{text}\x1b[0m"


def format_location(workspace: Workspace, path: str, line: int | None = None) -> str:
    """Format the tree path `path` as `PATH` or `PATH:LINE`, always on one line."""
    label = escape_text(workspace.format_path(path)).replace("\n", "\\n")
    return f"{label}:{line}" if line else label


def format_diagnostic(workspace: Workspace, diagnostic: "Diagnostic") -> str:
    """Format `diagnostic` as `LOCATION: MESSAGE`, or as the message alone if it has no path."""
    message = escape_text(diagnostic.message)
    if not diagnostic.path:
        return message
    return f"{format_location(workspace, diagnostic.path, diagnostic.line)}: {message}"


def format_count(count: int, singular: str, plural: str | None = None) -> str:
    """Format `count` with its noun. `plural` defaults to `singular` with an "s"."""
    if count == 1:
        return f"1 {singular}"
    return f"{count:,} {plural or singular + 's'}"


def format_size(byte_count: int) -> str:
    """Format `byte_count` in bytes or kilobytes."""
    if byte_count < 1000:
        return f"{byte_count:,} B"
    return f"{byte_count / 1000:,.1f} kB"


def print_json(value: object, indent: int | None = 2) -> None:
    """Print `value` as JSON on standard output. With `indent=None` it takes one line."""
    import json

    print(json.dumps(value, indent=indent), flush=True)


def print_to_stderr(message: str) -> None:
    """Print `message`, escaped, on standard error."""
    print(escape_text(message), file=sys.stderr, flush=True)
