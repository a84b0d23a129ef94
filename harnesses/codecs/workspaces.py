"""Agents whose settings entry names a workspace directory that holds their prompt files."""

from collections.abc import Iterator
from typing import NamedTuple

from ...core.environment import Environment
from ...core.filesystem.tree import Tree, join_path
from ..repository import Repository
from .agents import AgentCodec
from .base import Location, NativeDocument


class AgentWorkspace(NamedTuple):
    location: Location
    document: NativeDocument
    directory: str


def is_workspace(tree: Tree, directory: str) -> bool:
    """Return whether `directory` has a SOUL.md or an IDENTITY.md, in any letter case."""
    return any(name.lower() in ("soul.md", "identity.md") for name in tree.list_directory(directory))


class WorkspaceAgentCodec(AgentCodec):
    """Base class for a harness that lists its agents, each with a workspace, in one user-level settings file."""

    has_own_importer = True
    prompt_files: tuple[str, ...]  # the files of a workspace that the harness loads

    @property
    def config_file_name(self) -> str:
        return self.files.user[0]

    def list_locations(self, repository: Repository) -> Iterator[Location]:
        yield from ()

    def get_config_path(self, repository: Repository) -> str:
        return join_path(repository.harness_directories[self.harness], self.config_file_name)

    def list_workspaces(
        self, tree: Tree, config_path: str, user_home: str, environment: Environment
    ) -> Iterator[AgentWorkspace]:
        """Yield each agent in the settings file `config_path`. Raises `FileReadError` if it cannot be parsed."""
        raise NotImplementedError
