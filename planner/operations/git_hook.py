"""Installs and uninstalls the git pre-commit hook."""

import os
import re
import stat
import sys
from collections.abc import Mapping

from ...brain.diagnostic import DiagnosticKind
from ...brain.workspace import Workspace
from ...core import git
from ...core.errors import UsageError
from ...core.filesystem.tree import Entry, EntryKind
from ...core.merge.conflicts import Choice
from ...importers.builder import PlanBuilder
from ..builders import create_file_builder

_CHECK_BLOCK = b"""\
# samebrain: start (`samebrain hook uninstall` removes these lines)
samebrain_python=$(cat "$(git rev-parse --git-common-dir)/samebrain/python" 2>/dev/null) || true
if [ -x "$samebrain_python" ]; then
    "$samebrain_python" -P -m samebrain.app.main check --staged || exit 1
else
    samebrain check --staged || exit 1
fi
# samebrain: end
"""
_CHECK_BLOCK_PATTERN = re.compile(rb"# samebrain: start.*?# samebrain: end\r?\n", re.DOTALL)
_SHELL_SHEBANG = re.compile(rb"#!.*\b(?:ba|da|z|k)?sh\b.*\n")
_BACKUP_SUFFIX = ".before-samebrain"
_EMPTY_SCRIPT = b"#!/bin/sh\n"
_CHAINING_SCRIPT = f'#!/bin/sh\nif [ -x "$0{_BACKUP_SUFFIX}" ]; then exec "$0{_BACKUP_SUFFIX}" "$@"; fi\n'.encode()


class InstallHookOperation:
    """Inserts the check into an existing shell script, since some hooks act on their own name, and chains others."""

    def create_builder(self, workspace: Workspace, answers: Mapping[str, Choice]) -> PlanBuilder:
        return create_file_builder(workspace, "hook install")

    def update_files(self, builder: PlanBuilder) -> None:
        overlay = builder.overlay
        path = _get_hook_path(builder.workspace)
        entry = overlay.read_entry_nofollow(path)
        if entry is None:
            overlay.write_file(path, _insert_check(_EMPTY_SCRIPT), 0o755)
        elif _can_hold_check(entry):
            overlay.write_file(path, _insert_check(_CHECK_BLOCK_PATTERN.sub(b"", entry.data)))
        elif entry.kind in (EntryKind.FILE, EntryKind.SYMLINK) and not overlay.exists(path + _BACKUP_SUFFIX):
            _move_hook(builder, path, path + _BACKUP_SUFFIX)
            overlay.write_file(path, _insert_check(_CHAINING_SCRIPT), 0o755)
            builder.add_diagnostic(
                DiagnosticKind.INFO, path + _BACKUP_SUFFIX, "is your earlier hook; it runs after the check"
            )
        else:
            label = builder.workspace.format_path(path)
            raise UsageError(f"{label}: cannot be kept and chained; add `samebrain check --staged` to it manually")
        # The interpreter's path stays in git's directory, since the hook itself may be committed.
        state_directory = builder.workspace.get_tree_path(builder.workspace.state_directory)
        if not overlay.exists(state_directory):
            overlay.set_entry(state_directory, Entry(EntryKind.DIRECTORY, mode=0o700))
        overlay.write_file(f"{state_directory}/python", sys.executable + "\n", 0o600)


class UninstallHookOperation:
    def create_builder(self, workspace: Workspace, answers: Mapping[str, Choice]) -> PlanBuilder:
        return create_file_builder(workspace, "hook uninstall")

    def update_files(self, builder: PlanBuilder) -> None:
        workspace = builder.workspace
        overlay = builder.overlay
        path = _get_hook_path(workspace)
        entry = overlay.read_entry_nofollow(path)
        if entry is None or entry.kind != EntryKind.FILE or not _CHECK_BLOCK_PATTERN.search(entry.data):
            return
        remaining_script = _CHECK_BLOCK_PATTERN.sub(b"", entry.data)
        if remaining_script == _CHAINING_SCRIPT:
            _move_hook(builder, path + _BACKUP_SUFFIX, path)
        elif remaining_script == _EMPTY_SCRIPT:
            overlay.remove_path(path)
        else:
            overlay.write_file(path, remaining_script)
        overlay.remove_path(workspace.get_tree_path(os.path.join(workspace.state_directory, "python")))


def _get_hook_path(workspace: Workspace) -> str:
    if not workspace.in_git:
        raise UsageError("a pre-commit hook needs a project that is a git repository")
    output = git.run_command(workspace.root, "rev-parse", "--git-path", "hooks", environment=workspace.environment)
    return workspace.get_tree_path(os.path.join(workspace.root, os.fsdecode(output).rstrip("\r\n"), "pre-commit"))


def _can_hold_check(entry: Entry) -> bool:
    if entry.kind != EntryKind.FILE:
        return False
    is_shell_script = bool(entry.mode & stat.S_IXUSR) and _SHELL_SHEBANG.match(entry.data) is not None
    return is_shell_script or _CHECK_BLOCK_PATTERN.search(entry.data) is not None


def _insert_check(script: bytes) -> bytes:
    shebang, _, body = script.partition(b"\n")
    return shebang + b"\n" + _CHECK_BLOCK + body


def _move_hook(builder: PlanBuilder, source: str, destination: str) -> None:
    """A credential in the user's hook moves with it, and is not copied."""
    entry = builder.overlay.read_entry_nofollow(source)
    builder.overlay.set_entry(destination, entry)
    builder.overlay.remove_path(source)
    if entry:
        builder.allow_secrets_in(entry.data)
