"""The harnesses that have a descriptor in specs/, and the directories that they use."""

import os
from collections.abc import Iterable
from functools import lru_cache

from ..brain.workspace import Workspace
from ..core.errors import UsageError
from ..core.filesystem.tree import Tree, join_path
from .descriptor import parse_descriptor
from .descriptor_cache import read_descriptor_values
from .spec import SHARED_HARNESS, USER_HOME_KEY, HarnessDirectories, HarnessSpec, LoadedFile, resolve_user_path

# Descriptors name code to run, so they are read from the installed package and never from a project.
SPECS_DIRECTORY = os.path.join(os.path.dirname(__file__), "specs")


def _load_descriptors() -> dict[str, HarnessSpec]:
    specs = []
    for file_name in os.listdir(SPECS_DIRECTORY):
        name, extension = os.path.splitext(file_name)
        if extension == ".toml" and not name.startswith("."):
            values = read_descriptor_values(os.path.join(SPECS_DIRECTORY, file_name))
            specs.append(parse_descriptor(name, values))
    specs.sort(key=lambda spec: (spec.order, spec.name))
    return {spec.name: spec for spec in specs}


ALL_HARNESSES = _load_descriptors()
# The harnesses that a user can enable. `SHARED_HARNESS` is enabled in every project, and never at user level.
HARNESSES = {name: spec for name, spec in ALL_HARNESSES.items() if name != SHARED_HARNESS}
# Receives the text and the rules that must belong to one harness but originate in none.
DEFAULT_HARNESS = next(iter(HARNESSES))
# The owner of each instruction file name.
PROJECT_FILES = {name: spec.name for spec in ALL_HARNESSES.values() for name in spec.files}
DIRECTORY_VARIABLE_NAMES = tuple(
    dict.fromkeys(spec.directory_variable.name for spec in HARNESSES.values() if spec.directory_variable)
)

# The targets that have no adapter, each with the reason.
UNSUPPORTED = {
    "buzz": "Buzz has no references and no permissions; `samebrain export buzz` writes a persona pack",
    "grokbot": "Grok Bot has no files that a program can read or write; `samebrain export text` gives text to paste",
}
_UNSUPPORTED_TITLES = {"buzz": "Buzz", "grokbot": "Grok Bot"}


def get_spec(name: str) -> HarnessSpec:
    """Return the spec of the harness `name`, which may be `SHARED_HARNESS`. Raises `KeyError` if it is unknown."""
    return ALL_HARNESSES[name]


def get_harnesses(names: Iterable[str], source: str) -> list[HarnessSpec]:
    """Return the specs for `names` in registry order. The error for an unknown name starts with `source`."""
    selected_names = set(names)
    unknown_names = sorted(selected_names - HARNESSES.keys())
    if unknown_names:
        raise UsageError(f"{source}: unknown harness {unknown_names[0]!r}; choose from {', '.join(HARNESSES)}")
    return [spec for name, spec in HARNESSES.items() if name in selected_names]


def get_title(name: str) -> str:
    """Return the display name of the harness `name`, or `name` itself if it is unknown."""
    if name in ALL_HARNESSES:
        return ALL_HARNESSES[name].title
    return _UNSUPPORTED_TITLES.get(name, name)


@lru_cache(maxsize=16)
def find_harness_directories(workspace: Workspace) -> HarnessDirectories:
    """Return the user-level directory of each harness in `HARNESSES`, as the workspace's environment locates it."""
    directories = {USER_HOME_KEY: workspace.user_home}
    for spec in HARNESSES.values():
        directories[spec.name] = _find_harness_directory(spec, workspace)
    return directories


def _find_harness_directory(harness: HarnessSpec, workspace: Workspace) -> str:
    variable = harness.directory_variable
    value = workspace.environment.get(variable.name) if variable else None
    if not variable or not value:
        return join_path(workspace.user_home, harness.user_directory)
    directory = workspace.environment.expand_user(value)
    if variable.subdirectory:
        directory = os.path.join(directory, variable.subdirectory)
    return workspace.get_tree_path(directory)


def list_user_paths(harness: HarnessSpec, harness_directories: HarnessDirectories) -> list[str]:
    """Return the tree paths of `harness.user_files`."""
    return [resolve_user_path(harness_directories, harness.name, raw_path) for raw_path in harness.user_files]


def get_rule_directory(
    harness: HarnessSpec, workspace: Workspace, harness_directories: HarnessDirectories, directory: str
) -> str:
    """Return the rule directory of `harness` for the scope in `directory`. Raises `ValueError` if it has none."""
    if harness.rule_directory is None:
        raise ValueError(f"harness {harness.name!r} has no rule directory")
    if workspace.is_home:
        return resolve_user_path(harness_directories, harness.name, harness.user_rule_directory)
    return join_path(directory, harness.rule_directory)


def load_instructions(
    harness: HarnessSpec,
    tree: Tree,
    workspace: Workspace,
    harness_directories: HarnessDirectories,
    start_directory: str,
) -> list[LoadedFile]:
    """Return the files that `harness` loads from `workspace`: user-level files for the home, else project files."""
    if workspace.is_home:
        return harness.load_user_files(tree, harness_directories)
    return harness.load_project_files(tree, start_directory)
