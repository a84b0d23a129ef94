"""The interface to a harness that stores each agent in a directory of its own, called a profile."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from ..core.environment import Environment
from ..core.filesystem.tree import Tree, get_basename, join_path

DEFAULT_PROFILE_NAME = "default"
MAX_SKILL_DEPTH = 8

_CREDENTIAL_FILE_NAME = (
    r"(?i)\.env(?:\.(?!example|sample|template)\w+)?|.*\.(?:pem|key|p12)|id_(?:rsa|ed25519|ecdsa)|\.netrc"
    r"|(?:auth|credentials|token|client_secret.*)\.json"
)


class Profile(NamedTuple):
    name: str
    directory: str

    def get_path(self, tree: Tree, name: str) -> str:
        """Return the path of the profile's file `name`, in the letter case that it has in `tree`."""
        return tree.match_case(join_path(self.directory, name))


class SkillOrigin(StrEnum):
    OWN = "own"  # written by the user or the agent
    EDITED = "edited"  # bundled or installed, and changed since
    STOCK = "stock"  # bundled with the harness
    HUB = "hub"  # installed from the harness's registry


class ProfileSkill(NamedTuple):
    directory: str
    name: str  # the path of `directory` relative to the profile's skills/
    origin: SkillOrigin


class ProfileMemoryFile(NamedTuple):
    name: str  # in the agent's brain directory
    path: str  # relative to the profile
    limit_setting: tuple[str, ...]  # the key path of its size limit in characters
    default_limit: int


class ProfileLayout(ABC):
    """The files of a profile. All paths in attributes are relative to the profile's directory."""

    harness: str
    persona_file: str
    config_file: str
    description_file: str
    distribution_file: str
    routines_file: str
    memory_files: tuple[ProfileMemoryFile, ...]
    script_directory: str
    copied_directories: tuple[str, ...]  # the harness refuses files that resolve outside the profile
    skills_setting: tuple[str, ...]  # the key path in `config_file` of the list of external skill directories
    unimported_entries: Mapping[str, str]  # the reason for each entry that is reported but not imported

    @abstractmethod
    def list_profiles(self, tree: Tree, directory: str, root_name: str = DEFAULT_PROFILE_NAME) -> list[Profile]:
        """Return the profile in `directory` itself, named `root_name`, and the named profiles below it."""

    @abstractmethod
    def get_profile_directory(self, tree: Tree, harness_directory: str, agent_name: str, slug: str) -> str:
        """Return the directory of the profile of `agent_name`. A new profile's directory is named `slug`."""

    @abstractmethod
    def is_valid_name(self, name: str) -> bool:
        """Return whether the harness accepts `name` for a profile."""

    @abstractmethod
    def is_readable(self, relative_path: str) -> bool:
        """Return whether `relative_path` is on the allowlist, which excludes credentials and chat history."""

    @abstractmethod
    def is_stock_persona(self, text: str) -> bool:
        """Return whether `text` is blank or is a persona that the harness generated."""

    @abstractmethod
    def find_legacy_section(self, persona: str) -> re.Match[str] | None:
        """Return the trailing section of `persona` that old releases of the harness appended."""

    @abstractmethod
    def list_skills(self, tree: Tree, profile: Profile) -> list[ProfileSkill]:
        """Return the skills that are stored in `profile`."""

    @abstractmethod
    def read_external_skill_directories(self, tree: Tree, profile: Profile, environment: Environment) -> dict[str, str]:
        """Map each entry of `skills_setting` to the real tree path that it names."""

    @abstractmethod
    def can_link(self, tree: Tree, profile: Profile) -> bool:
        """Return whether the files of `profile` can safely be symlinks into the brain."""

    @abstractmethod
    def writes_memory_directly(self, tree: Tree, agent_directory: str) -> bool:
        """Return whether the harness's memory writes go into the brain's `agent_directory` without review."""

    @abstractmethod
    def get_memory_limit(self, tree: Tree, profile: Profile, memory_file: ProfileMemoryFile) -> int:
        """Return the size in characters above which the harness saves nothing more to `memory_file`."""

    @abstractmethod
    def get_memory_provider(self, tree: Tree, profile: Profile) -> str | None:
        """Return the name of the external memory store that `profile` configures."""

    @abstractmethod
    def get_lock_path(self, adapter_path: str) -> str | None:
        """Return the file that the harness locks while it updates `adapter_path`, if it uses one."""


def is_credential_file(path: str) -> bool:
    """Return whether the file name of `path` is conventional for credentials."""
    return re.fullmatch(_CREDENTIAL_FILE_NAME, get_basename(path)) is not None


def list_skill_files(tree: Tree, skill_directory: str) -> list[str]:
    """Return the files at any depth of `skill_directory`, sorted by path components."""
    return sorted(tree.walk_files(skill_directory), key=lambda path: path.split("/"))


def list_importable_skill_files(tree: Tree, skill_directory: str) -> list[str]:
    """Return `list_skill_files` without Python's bytecode cache."""
    return [path for path in list_skill_files(tree, skill_directory) if "__pycache__/" not in path]


def find_skills(tree: Tree, profile: Profile) -> list[ProfileSkill]:
    """Return the skills at any depth of the profile's skills/, each with the origin `OWN`."""
    skills_directory = join_path(profile.directory, "skills")
    return [
        ProfileSkill(directory, directory.removeprefix(f"{skills_directory}/"), SkillOrigin.OWN)
        for directory in _find_skill_directories(tree, skills_directory, ())
    ]


def _find_skill_directories(tree: Tree, directory: str, visited: tuple[str, ...]) -> Iterator[str]:
    names = tree.list_directory(directory)
    if visited and any(name.lower() == "skill.md" for name in names):
        yield directory
        return
    real_path = tree.resolve_path(directory)
    if real_path in visited or len(visited) >= MAX_SKILL_DEPTH:
        return
    for name in names:
        if not name.startswith("."):
            yield from _find_skill_directories(tree, join_path(directory, name), (*visited, real_path))
