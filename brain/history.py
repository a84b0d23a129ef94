"""Git history: commits in the home brain's own repository, and the change dates shown beside a conflict."""

import os
import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from ..core import git
from ..core.environment import Environment
from ..core.errors import UsageError
from ..core.filesystem.tree import is_within
from ..core.filesystem.working_tree import WorkingTree
from ..core.merge.conflicts import Origin
from ..core.secrets import Secret, find_secrets, redact_secrets
from ..core.text import decode_lenient
from .workspace import Workspace

if TYPE_CHECKING:
    from git import Git

_GENERATED_SUBJECT_PREFIX = "samebrain "
_FALLBACK_IDENTITY = {"user.name": "samebrain", "user.email": "samebrain@localhost"}


class Commit(NamedTuple):
    """A commit that changed the brain."""

    id: str
    date: datetime
    subject: str


def _get_brain_directory(workspace: Workspace) -> str:
    return os.path.normpath(os.path.join(workspace.root, workspace.brain))


def _has_brain_repository(workspace: Workspace) -> bool:
    return workspace.is_home and os.path.exists(os.path.join(_get_brain_directory(workspace), ".git"))


def _get_git_environment(workspace: Workspace) -> Environment:
    return workspace.environment.without(git.REPOSITORY_VARIABLES)


def _open_git(work_tree: str, environment: Environment) -> "Git":
    """Return a GitPython command runner for the repository whose root is `work_tree`."""
    from git import Git

    git_directory, common_directory = git.get_git_directories(work_tree, environment)
    # GitPython adds to the process environment and cannot unset a variable, so those of a git hook are overridden.
    repository_variables = {
        "GIT_DIR": git_directory,
        "GIT_WORK_TREE": work_tree,
        "GIT_INDEX_FILE": os.path.join(git_directory, "index"),
        "GIT_COMMON_DIR": common_directory,
        "GIT_OBJECT_DIRECTORY": os.path.join(common_directory, "objects"),
    }
    runner = Git(work_tree)
    runner.update_environment(**environment.to_dict() | repository_variables)
    return runner


def commit_home_brain(workspace: Workspace, subject: str, create: bool = True) -> list[str]:
    """Commit the home brain, except files that contain a secret, and return warnings for the user.

    With `create`, a missing repository is initialized. A project brain is never committed.
    """
    directory = _get_brain_directory(workspace)
    has_repository = _has_brain_repository(workspace)
    can_initialize = create and workspace.is_home and os.path.isdir(directory)
    if not has_repository and not can_initialize:
        return []
    try:
        from git import GitError
    except ImportError:
        return ["git is not installed, so the brain has no history yet."]
    environment = _get_git_environment(workspace)
    try:
        if not has_repository:
            git.run_command(directory, "init", environment=environment)
        runner = _open_git(directory, environment)
        secrets = _find_uncommitted_secrets(runner, directory)
        runner.add("--all", "--", ".", *(f":(exclude,literal){path}" for path in secrets))
        _commit_staged_changes(runner, subject)
    except (GitError, UsageError) as error:
        return [f"The files are written, but git could not commit the brain: {error}"]
    return [
        f"{os.path.join(directory, path)}:{secret.line}: contains {secret.description}, so it was not committed."
        for path, secret in secrets.items()
    ]


def _find_uncommitted_secrets(runner: "Git", directory: str) -> dict[str, Secret]:
    """Map each modified or untracked file that contains a secret to its first secret."""
    secrets_by_path = {}
    for path in runner.ls_files("-z", "--modified", "--others", "--exclude-standard").split("\0"):
        absolute_path = os.path.join(directory, path)
        if not os.path.isfile(absolute_path) or os.path.islink(absolute_path):
            continue
        with open(absolute_path, "rb") as file:
            secrets = find_secrets(decode_lenient(file.read()))
        if secrets:
            secrets_by_path[path] = secrets[0]
    return secrets_by_path


def _commit_staged_changes(runner: "Git", subject: str) -> None:
    if not runner.diff("--cached", "--name-only"):
        return
    settings = [f"{key}={value}" for key, value in _FALLBACK_IDENTITY.items() if not runner.config("--default=", key)]
    settings += ["commit.gpgsign=false", f"core.hooksPath={os.devnull}"]
    runner(c=settings).commit("-m", subject)


def read_committed_brain_file(workspace: Workspace, path: str) -> bytes:
    """Return the brain file `path` at HEAD of the repository that tracks the brain, or no bytes if it is not there."""
    if not _has_brain_repository(workspace):
        return workspace.open_tree().read_committed(path)
    tree = WorkingTree(_get_brain_directory(workspace), in_git=True, environment=_get_git_environment(workspace))
    return tree.read_committed(path.removeprefix(workspace.brain + "/"))


def has_only_generated_commits(workspace: Workspace) -> bool:
    """Return whether the home brain's repository has no remote and only commits that samebrain made."""
    if not _has_brain_repository(workspace):
        return False
    runner = _open_git(_get_brain_directory(workspace), _get_git_environment(workspace))
    subjects = runner.log("--all", "--format=%s").splitlines()
    return not runner.remote() and all(subject.startswith(_GENERATED_SUBJECT_PREFIX) for subject in subjects)


def get_change_date(workspace: Workspace, origin: Origin, line_count: int) -> datetime | None:
    """Return when the `line_count` lines at `origin` last changed, or the whole file if `origin.line` is 0.

    `origin.line_count` takes precedence over `line_count`.
    Committed text has its author date, and other text has the modification time of the file.
    """
    absolute_path = os.path.realpath(os.path.join(workspace.root, origin.path))
    if not os.path.isfile(absolute_path):
        return None
    modified_time = os.path.getmtime(absolute_path)
    timestamps = []
    if workspace.in_git and origin.line:
        start = origin.line - 1
        end = start + (origin.line_count or line_count)
        timestamps = _read_line_timestamps(workspace, absolute_path, modified_time)[start:end]
    elif workspace.in_git:
        timestamps = _read_last_commit_timestamps(workspace, absolute_path)
    return datetime.fromtimestamp(max(timestamps, default=modified_time), UTC)


@lru_cache(maxsize=64)
def _read_line_timestamps(workspace: Workspace, absolute_path: str, modified_time: float) -> list[float]:
    """Return the author time of each line, with `modified_time` for uncommitted lines."""
    from git import GitError

    runner = _open_git(workspace.root, _get_git_environment(workspace))
    try:
        lines = runner.blame("--line-porcelain", "--no-textconv", "--", absolute_path).split("\n")
    except GitError:
        return []
    authors = [line for line in lines if line.startswith("author-mail ")]
    timestamps = [float(line.removeprefix("author-time ")) for line in lines if line.startswith("author-time ")]
    return [
        modified_time if "not.committed.yet" in author else timestamp
        for author, timestamp in zip(authors, timestamps, strict=True)
    ]


def _read_last_commit_timestamps(workspace: Workspace, absolute_path: str) -> list[float]:
    """Return the author time of the file's last commit, or an empty list if the file has uncommitted changes."""
    from git import GitError

    runner = _open_git(workspace.root, _get_git_environment(workspace))
    pathspec = f":(literal){absolute_path}"
    try:
        if runner(no_optional_locks=True).status("--porcelain", "--ignored", "--", pathspec):
            return []
        return [float(timestamp) for timestamp in runner.log("-1", "--format=%at", "--", pathspec).split()]
    except GitError:
        return []


def _query_brain_history(workspace: Workspace, *arguments: str) -> str:
    """Run git with the brain directory as its pathspec. The output is empty if git does not track the brain."""
    is_in_project = workspace.in_git and is_within(workspace.brain, "")
    if not is_in_project and not _has_brain_repository(workspace):
        return ""
    directory = _get_brain_directory(workspace)
    try:
        output = git.run_command(directory, *arguments, "--", ".", environment=_get_git_environment(workspace))
    except UsageError:
        return ""
    return decode_lenient(output)


def list_commits(workspace: Workspace, limit: int = 200) -> list[Commit]:
    """Return the latest `limit` commits that changed the brain, newest first."""
    commits = []
    for line in _query_brain_history(workspace, "log", f"-{limit}", "--format=%H %at %s").split("\n"):
        if line:
            commit_id, timestamp, subject = line.split(" ", 2)
            commits.append(Commit(commit_id, datetime.fromtimestamp(int(timestamp), UTC), subject))
    return commits


def read_commit_diff(workspace: Workspace, commit_id: str) -> str:
    """Return the message and the diff of `commit_id`, with Markdown files first and secrets redacted."""
    options = ("--no-ext-diff", "--no-textconv", "--no-color", "--format=%B")
    output = _query_brain_history(workspace, "show", *options, commit_id)
    message, *file_diffs = re.split(r"(?m)^(?=diff --git )", output)
    file_diffs.sort(key=lambda file_diff: not _is_markdown_diff(file_diff))
    return redact_secrets(message + "".join(file_diffs))


def _is_markdown_diff(file_diff: str) -> bool:
    header_line = file_diff.partition("\n")[0]
    return header_line.rstrip('"').endswith(".md")
