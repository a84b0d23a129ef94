"""Git subprocesses. `check` runs in hooks, where importing GitPython would be too slow."""

import os
import subprocess

from .environment import Environment
from .errors import UsageError
from .text import decode_lenient

# Git exports these to hooks. A command that addresses another repository must not inherit them.
REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


def start_command(root: str, *arguments: str, environment: Environment | None = None) -> subprocess.Popen[bytes]:
    """Start git in `root`. Without `environment`, it inherits the environment of this process."""
    try:
        return subprocess.Popen(
            ["git", "-C", root, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment.to_dict() if environment else None,
        )
    except FileNotFoundError:
        raise UsageError("git is not installed or not on PATH; install it and try again") from None


def finish_command(process: subprocess.Popen[bytes], stdin: bytes = b"") -> bytes:
    """Wait for `process` and return its stdout. Exit status 1 means "no match" and is not an error."""
    stdout, stderr = process.communicate(stdin)
    if process.returncode not in (0, 1):
        raise UsageError(f"git failed: {decode_lenient(stderr).strip()}")
    return stdout


def run_command(root: str, *arguments: str, stdin: bytes = b"", environment: Environment | None = None) -> bytes:
    """Run git in `root` and return its stdout."""
    return finish_command(start_command(root, *arguments, environment=environment), stdin)


def split_paths(output: bytes) -> list[str]:
    """Split the NUL-terminated output of a command run with `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def find_work_tree(directory: str) -> str | None:
    """Return the root of the work tree that contains `directory`, or None if there is none."""
    while True:
        git_path = os.path.join(directory, ".git")
        if os.path.isfile(git_path) or os.path.exists(os.path.join(git_path, "HEAD")):
            return directory
        parent = os.path.dirname(directory)
        if parent == directory:
            return None
        directory = parent


def get_git_directories(root: str, environment: Environment | None = None) -> tuple[str, str]:
    """Return the git directory of the work tree `root`, and the common directory of all its work trees."""
    git_path = os.path.join(root, ".git")
    if os.path.isdir(git_path):
        return git_path, git_path
    output = run_command(root, "rev-parse", "--git-dir", "--git-common-dir", environment=environment)
    git_directory, common_directory = os.fsdecode(output).splitlines()
    return os.path.realpath(os.path.join(root, git_directory)), os.path.realpath(os.path.join(root, common_directory))
