"""Runs the user's text editor."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from ..core.errors import UsageError
from ..core.text import decode_lenient, normalize_text


def run_editor(path: str | Path) -> bool:
    """Open `path` in `$VISUAL` or `$EDITOR`. Returns False if the editor exits with an error, as `:cq` does."""
    default_editor = "notepad" if os.name == "nt" else "vi"
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or default_editor
    try:
        return subprocess.run([*shlex.split(editor), path], check=False).returncode == 0
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot start the editor {editor!r}: {error}; set EDITOR") from None


def edit_text(text: str) -> str | None:
    """Return `text` as the user edited it, or None if the editor exits with an error."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "text.md")
        path.write_text(text, encoding="utf-8")
        if not run_editor(path):
            return None
        return normalize_text(decode_lenient(path.read_bytes()))
