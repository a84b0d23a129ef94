"""The locations that a command works on: the root, its brain, and the local state outside the work tree."""

import os
import sys
from typing import NamedTuple

from ..core import git
from ..core.environment import Environment
from ..core.errors import UsageError
from ..core.filesystem.tree import Tree, is_within, join_path
from ..core.filesystem.working_tree import WorkingTree
from ..core.hashing import compute_digest

DEFAULT_BRAIN = ".brain"
_APPLICATION_NAME = "samebrain"
_STATE_NAME_DIGEST_SIZE = 8


class Workspace(NamedTuple):
    """A project or the user's home directory."""

    environment: Environment
    root: str
    is_home: bool
    in_git: bool
    brain: str  # a tree path
    user_home: str  # a tree path
    state_directory: str  # shared by all work trees of a repository
    checkout_state_directory: str  # this work tree's journal and cache

    def open_tree(self) -> WorkingTree:
        return WorkingTree(self.root, self.in_git, environment=self.environment)

    def get_brain_path(self, name: str) -> str:
        return join_path(self.brain, name)

    def list_brain_files(self, tree: Tree) -> list[str]:
        """Return the files of the brain, except those in its own `.git` directory."""
        paths = []
        for name in tree.list_directory(self.brain):
            if name == ".git":
                continue
            path = self.get_brain_path(name)
            if tree.is_directory(path):
                paths.extend(tree.walk_files(path))
            else:
                paths.append(path)
        return paths

    @property
    def private_directory(self) -> str:
        """The brain's git-ignored directory."""
        return self.get_brain_path("private")

    def get_private_path(self, path: str) -> str:
        """Return the private counterpart of the brain path `path`."""
        return self.private_directory + path.removeprefix(self.brain)

    def get_tree_path(self, absolute_path: str) -> str:
        """Convert `absolute_path` to a tree path, resolving symlinks in all but its last component."""
        directory, name = os.path.split(os.path.abspath(absolute_path))
        path = os.path.relpath(os.path.join(os.path.realpath(directory), name), self.root).replace(os.sep, "/")
        return "" if path == "." else path

    def can_import(self, real_path: str) -> bool:
        """Return whether `real_path` may be read. A project can be untrusted, so it may not refer outside itself."""
        if self.is_home or is_within(real_path, self.brain):
            return True
        return is_within(real_path, "") and ".git" not in real_path.lower().split("/")

    def format_path(self, path: str) -> str:
        """Format the tree path `path` for display: relative to the project, relative to `~`, or absolute."""
        if not self.is_home and is_within(path, ""):
            return path or "."
        absolute_path = os.path.normpath(os.path.join(self.root, path))
        home_directory = os.path.normpath(os.path.join(self.root, self.user_home))
        if (absolute_path + os.sep).startswith(home_directory + os.sep):
            return "~" + absolute_path.removeprefix(home_directory)
        return absolute_path

    def format_command(self, arguments: str) -> str:
        """Format the samebrain command that runs `arguments` in this workspace, for use in a message."""
        if self.is_home:
            return f"`samebrain {arguments} --home`"
        return f"`samebrain {arguments}`"


def open_workspace(
    environment: Environment, directory: str = ".", is_home: bool = False, brain: str | None = None
) -> Workspace:
    """Return the workspace that contains `directory`, or the home workspace. `brain` overrides the brain's location."""
    home_directory = os.path.realpath(environment.expand_user("~"))
    directory = home_directory if is_home else os.path.realpath(directory)
    if not os.path.isdir(directory):
        raise UsageError(f"{directory}: no such directory")
    if directory == home_directory and not is_home:
        raise UsageError("this is your home directory: pass --home to work on your user-level files, or -C a project")
    work_tree = None if is_home else git.find_work_tree(directory)
    if work_tree and work_tree != home_directory:
        workspace = _create_git_workspace(environment, work_tree)
    else:
        workspace = _create_plain_workspace(environment, directory, is_home)
    return workspace._replace(user_home=workspace.get_tree_path(home_directory), brain=_find_brain(workspace, brain))


def _create_git_workspace(environment: Environment, root: str) -> Workspace:
    git_directory, common_directory = git.get_git_directories(root, environment)
    state_directory = os.path.join(common_directory, _APPLICATION_NAME)
    checkout_state_directory = state_directory
    if git_directory != common_directory:
        # Removing a linked work tree deletes its git directory, and the journal must survive that.
        checkout_state_directory = os.path.join(state_directory, "worktrees", os.path.basename(git_directory))
    return Workspace(
        environment,
        root,
        is_home=False,
        in_git=True,
        brain=DEFAULT_BRAIN,
        user_home="",
        state_directory=state_directory,
        checkout_state_directory=checkout_state_directory,
    )


def _create_plain_workspace(environment: Environment, root: str, is_home: bool) -> Workspace:
    state_name = "home" if is_home else compute_digest(os.fsencode(root), _STATE_NAME_DIGEST_SIZE)
    state_directory = os.path.join(get_user_state_directory(environment), state_name)
    return Workspace(
        environment,
        root,
        is_home=is_home,
        in_git=False,
        brain=DEFAULT_BRAIN,
        user_home="",
        state_directory=state_directory,
        checkout_state_directory=state_directory,
    )


def get_user_state_directory(environment: Environment) -> str:
    """Return the platform's state directory for samebrain, which workspaces without a git repository use."""
    home_directory = environment.expand_user("~")
    if sys.platform == "win32":
        local_app_data = environment.get("LOCALAPPDATA") or os.path.join(home_directory, "AppData", "Local")
        # The Windows convention is VENDOR\APPLICATION.
        return os.path.join(local_app_data, _APPLICATION_NAME, _APPLICATION_NAME)
    xdg_state_home = environment.get("XDG_STATE_HOME")
    if xdg_state_home and os.path.isabs(xdg_state_home):
        return os.path.join(xdg_state_home, _APPLICATION_NAME)
    if sys.platform == "darwin":
        return os.path.join(home_directory, "Library", "Application Support", _APPLICATION_NAME)
    return os.path.join(home_directory, ".local", "state", _APPLICATION_NAME)


def read_last_brain_path(workspace: Workspace) -> str:
    """Return the brain's tree path when a plan was last applied in this checkout, or an empty string."""
    try:
        with open(os.path.join(workspace.checkout_state_directory, "brain"), encoding="utf-8") as file:
            return file.read()
    except (OSError, ValueError):
        return ""


def _find_brain(workspace: Workspace, requested_path: str | None) -> str:
    """Return the tree path of the brain: the requested one, the last one used, or the default."""
    if requested_path:
        brain_path = workspace.get_tree_path(os.path.realpath(workspace.environment.expand_user(requested_path)))
        if not brain_path.strip("./"):
            raise UsageError(f"--brain {requested_path}: the brain needs a directory of its own")
        return brain_path
    last_path = read_last_brain_path(workspace)
    if last_path and os.path.exists(os.path.join(workspace.root, last_path, "brain.toml")):
        return last_path
    brain_path = workspace.get_tree_path(os.path.realpath(os.path.join(workspace.root, DEFAULT_BRAIN)))
    if not brain_path or not workspace.can_import(brain_path):
        raise UsageError(
            f"{DEFAULT_BRAIN}: is a symlink that leaves the repository; if you trust it, name it with --brain"
        )
    return brain_path
