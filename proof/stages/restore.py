"""Stage 3: a fresh clone, git and Python's standard library are enough to rebuild the agent's prompt."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from ...brain import assemble
from ...brain.models.agent import ASSEMBLE_SCRIPT, Agent, create_file_reader, read_assemble_script
from ...core.filesystem.tree import is_within
from ...core.filesystem.working_tree import WorkingTree
from ...core.hashing import compute_content_digest
from ...core.text import decode_lenient, normalize_newlines
from ...harnesses.repository import Repository
from ..programs import get_search_path
from ..results import ProofFailedError

_REQUIRED_FILES = (ASSEMBLE_SCRIPT, "brain.toml", "adapters.lock", "permissions.yaml", "mcp.yaml", "MEMORY.md")
_REQUIRED_DIRECTORIES = ("only", "rules", "skills", "commands")
_PRIVATE_CONTENT_NAMES = ("MEMORY.md", "USER.md", "memory", "only", "skills")
_MAX_LISTED_PATHS = 6
_STDERR_TAIL_LENGTH = 200


def check_restore(repository: Repository, agent: Agent | None) -> Iterator[str]:
    """Clone the brain's repository and run its assemble script. Yields a note if a clone lacks private content."""
    with tempfile.TemporaryDirectory(prefix="samebrain-restore-") as directory:
        clone = _clone_repository(repository, os.path.join(directory, "clone"))
        _check_files_are_committed(repository, agent, clone)
        script_path = _get_verified_script_path(repository, clone)
        if agent is None and not repository.lock.instructions_path:
            return
        _check_script_output(repository, agent, script_path, directory)
    workspace = repository.workspace
    private_directory = agent.list_directories(workspace)[-1] if agent else workspace.private_directory
    names = [name for name in repository.tree.list_directory(private_directory) if name in _PRIVATE_CONTENT_NAMES]
    if names:
        yield f"a clone lacks the private content of {repository.format_path(private_directory)}: {', '.join(names)}"


def _get_clone_root(repository: Repository) -> str:
    """Return the tree path of the git repository that holds the brain: the project, or the brain itself."""
    workspace = repository.workspace
    if workspace.is_home or not is_within(workspace.brain, ""):
        return workspace.brain
    return ""


def _get_path_in_clone(repository: Repository, path: str) -> str:
    return path.removeprefix(_get_clone_root(repository)).lstrip("/")


def _clone_repository(repository: Repository, destination: str) -> WorkingTree:
    clone_root = _get_clone_root(repository)
    source = repository.tree.get_absolute_path(clone_root)
    # Without the user's configuration, git runs no hook and no filter.
    variables = {
        "PATH": get_search_path(repository.workspace.environment),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_LITERAL_PATHSPECS": "1",
    }
    argv = ["git", "-c", "safe.directory=*", "clone", "-q", "--shared", "--template=", "--", source, destination]
    if subprocess.run(argv, env=variables, capture_output=True, check=False).returncode != 0:
        raise ProofFailedError(f"{repository.format_path(clone_root)} is not a git repository, so it cannot be cloned")
    return WorkingTree(os.path.realpath(destination))


def _list_required_paths(repository: Repository, agent: Agent | None) -> list[str]:
    tree = repository.tree
    paths = [repository.workspace.get_brain_path(name) for name in _REQUIRED_FILES]
    if repository.lock.instructions_path:
        paths.append(repository.lock.instructions_path)
    for name in _REQUIRED_DIRECTORIES:
        paths += tree.walk_files(repository.workspace.get_brain_path(name))
    if agent is not None:
        paths += tree.walk_files(agent.directory)
    clone_root = _get_clone_root(repository)
    if clone_root:
        paths = [path for path in paths if is_within(path, clone_root)]
    return [path for path in paths if tree.exists(path) and "__pycache__" not in path]


def _is_committed(repository: Repository, clone: WorkingTree, path: str) -> bool:
    local_entry = repository.tree.read_entry_nofollow(path)
    if local_entry is None:
        return True
    cloned_entry = clone.read_entry_nofollow(_get_path_in_clone(repository, path))
    if cloned_entry is None:
        return False
    return compute_content_digest(local_entry.data) == compute_content_digest(cloned_entry.data)


def _check_files_are_committed(repository: Repository, agent: Agent | None, clone: WorkingTree) -> None:
    required_paths = _list_required_paths(repository, agent)
    uncommitted_paths = [path for path in required_paths if not _is_committed(repository, clone, path)]
    if not uncommitted_paths:
        return
    labels = []
    for path in uncommitted_paths[:_MAX_LISTED_PATHS]:
        suffix = " (ignored by git)" if repository.is_private(path) else ""
        labels.append(repository.format_path(path) + suffix)
    if len(uncommitted_paths) > _MAX_LISTED_PATHS:
        labels.append("and more")
    raise ProofFailedError(f"a clone would lack {', '.join(labels)}; commit the changes")


def _get_verified_script_path(repository: Repository, clone: WorkingTree) -> str:
    """Return the absolute path of the clone's assemble script. A brain is untrusted, so only our own script may run."""
    path = repository.workspace.get_brain_path(ASSEMBLE_SCRIPT)
    path_in_clone = _get_path_in_clone(repository, path)
    if normalize_newlines(clone.read_text_or_empty(path_in_clone)) != read_assemble_script():
        command = repository.workspace.format_command("sync")
        raise ProofFailedError(f"{repository.format_path(path)} differs from this version's script; run {command}")
    return clone.get_absolute_path(path_in_clone)


def _check_script_output(repository: Repository, agent: Agent | None, script_path: str, cwd: str) -> None:
    argv = [sys.executable, "-I", "-S", script_path]
    if agent is not None:
        argv.append(agent.name)
    process = subprocess.run(argv, env={}, cwd=cwd, capture_output=True, check=False)
    if decode_lenient(process.stdout) != _assemble_public_prompt(repository, agent):
        error_output = decode_lenient(process.stderr)[-_STDERR_TAIL_LENGTH:]
        raise ProofFailedError(f"the output of the clone's script differs from samebrain's. {error_output}".strip())


def _assemble_public_prompt(repository: Repository, agent: Agent | None) -> str:
    """Return the prompt that the working tree gives without its private directory."""
    workspace = repository.workspace
    files = create_file_reader(repository.tree, workspace)
    public_files = assemble.FileReader(
        lambda path: "" if is_within(path, workspace.private_directory) else files.read_text(path),
        lambda path: [] if is_within(path, workspace.private_directory) else files.list_directory(path),
    )
    if agent is not None:
        return assemble.build_agent_prompt(public_files, [agent.directory])
    return assemble.build_shared_prompt(public_files, workspace.brain, repository.lock.instructions_path)
