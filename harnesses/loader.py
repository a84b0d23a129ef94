"""Simulates which instruction files a harness loads, from the load steps in its descriptor."""

from collections.abc import Callable, Container, Iterable
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import NamedTuple

from ..core.filesystem.tree import Tree, get_basename, join_path, list_ancestors
from ..core.formats.mappings import to_string_list
from ..core.formats.parsing import read_setting
from .capabilities import RuleActivation, SizeLimit, SizeUnit
from .rule_headers import get_activation, parse_rule_header
from .spec import HarnessDirectories, LoadedFile, ProblemKind, is_inside_project, read_loaded_files, resolve_user_path


class SearchOrder(StrEnum):
    """The directories that a step searches, relative to the start directory."""

    ROOT = "root"
    START = "start"
    ROOT_TO_START = "root_to_start"
    START_TO_ROOT = "start_to_root"


class SymlinkPolicy(StrEnum):
    FOLLOW = "follow"
    INSIDE_PROJECT = "inside_project"
    SKIP = "skip"


class DeduplicationKey(StrEnum):
    PATH = "path"
    REAL_PATH = "real_path"


class LoadStep(NamedTuple):
    """One search for files. In each directory, `files` precede the contents of `rule_directories`."""

    files: tuple[tuple[str, ...], ...]  # of each group of names, the first that exists shadows the others
    search: SearchOrder
    first_match: bool  # only the first non-blank file of the whole step is loaded
    is_fallback: bool  # the step is skipped if an earlier step found a file
    names_setting: tuple[str, ...]  # the settings file and key path of further names for the last group
    rule_directories: tuple[str, ...]
    rule_pattern: str
    is_recursive: bool
    required_text: str | None  # a rule is skipped unless this occurs in its first `HEADER_CHARACTERS`
    start_activations: frozenset[RuleActivation] | None  # None if the harness does not parse rule headers
    list_files: Callable[[Tree, str], list[str]] | None  # returns further paths for a start directory


HEADER_CHARACTERS = 2000


class Loader(NamedTuple):
    """The load steps of one harness, for a project or for the user level."""

    harness: str
    steps: tuple[LoadStep, ...]
    ancestors_need_git: bool  # outside a git repository, only the start directory is searched
    skips_git_ignored: bool
    symlinks: SymlinkPolicy
    deduplicate: DeduplicationKey | None
    transform_file: Callable[[LoadedFile], LoadedFile] | None
    size_limit: SizeLimit | None

    def load_project_files(self, tree: Tree, start_directory: str) -> list[LoadedFile]:
        """Return the project files that the harness loads when it starts in `start_directory`."""
        files = self._run_steps(tree, self.steps, start_directory)
        if self.size_limit is None:
            return files
        return apply_size_limit(files, self.size_limit, self.size_limit.get_limit(tree))

    def load_user_files(self, tree: Tree, harness_directories: HarnessDirectories) -> list[LoadedFile]:
        """Return the user-level files that the harness loads."""

        def resolve_paths(raw_paths: Iterable[str]) -> tuple[str, ...]:
            return tuple(resolve_user_path(harness_directories, self.harness, raw_path) for raw_path in raw_paths)

        steps = [
            step._replace(
                files=tuple(resolve_paths(group) for group in step.files),
                rule_directories=resolve_paths(step.rule_directories),
            )
            for step in self.steps
        ]
        files = self._run_steps(tree, steps, "")
        if self.size_limit is None or self.size_limit.is_cumulative:
            return files
        return apply_size_limit(files, self.size_limit, self.size_limit.default)

    def _run_steps(self, tree: Tree, steps: Iterable[LoadStep], start_directory: str) -> list[LoadedFile]:
        files: list[LoadedFile] = []
        has_match = False
        for step in steps:
            if step.is_fallback and has_match:
                continue
            paths = _find_step_paths(tree, step, self._list_directories(tree, step, start_directory))
            if step.list_files:
                paths += step.list_files(tree, start_directory)
            if not paths:
                continue
            has_match = True
            paths = self._filter_paths(tree, paths)
            if step.start_activations is None:
                files += read_loaded_files(tree, paths)
            else:
                files += read_rule_files(tree, paths, step.start_activations)
        if self.deduplicate:
            files = deduplicate_files(files, self.deduplicate)
        if self.transform_file:
            files = [self.transform_file(file) for file in files]
        return files

    def _list_directories(self, tree: Tree, step: LoadStep, start_directory: str) -> list[str]:
        if step.search is SearchOrder.ROOT:
            return [""]
        if step.search is SearchOrder.START or (self.ancestors_need_git and not tree.in_git):
            return [start_directory]
        directories = list_ancestors(start_directory)
        if step.search is SearchOrder.START_TO_ROOT:
            directories.reverse()
        return directories

    def _filter_paths(self, tree: Tree, paths: list[str]) -> list[str]:
        if self.skips_git_ignored:
            ignored_paths = tree.find_ignored(paths)
            paths = [path for path in paths if path not in ignored_paths]
        if self.symlinks is SymlinkPolicy.INSIDE_PROJECT:
            return [path for path in paths if is_inside_project(tree, path)]
        if self.symlinks is SymlinkPolicy.SKIP:
            return [path for path in paths if not tree.is_symlink(path)]
        return paths


def _find_step_paths(tree: Tree, step: LoadStep, directories: list[str]) -> list[str]:
    groups = step.files
    if step.names_setting:
        configured_names = to_string_list(read_setting(tree, *step.names_setting))
        groups = (*groups[:-1], (*groups[-1], *configured_names))
    paths = []
    for directory in directories:
        for names in groups:
            for name in names:
                path = join_path(directory, name)
                if tree.is_file(path):
                    paths.append(path)
                    break
        for name in step.rule_directories:
            paths += _list_rule_paths(tree, step, join_path(directory, name))
    if step.first_match:
        return [path for path in paths if tree.read_text_or_empty(path).strip()][:1]
    return paths


def _list_rule_paths(tree: Tree, step: LoadStep, directory: str) -> list[str]:
    if step.is_recursive:
        paths = list(tree.walk_files(directory))
    else:
        paths = [join_path(directory, name) for name in tree.list_directory(directory)]
    paths = [path for path in paths if fnmatchcase(get_basename(path), step.rule_pattern)]
    if step.required_text is None:
        return paths
    return [path for path in paths if step.required_text in tree.read_text_or_empty(path)[:HEADER_CHARACTERS]]


def read_rule_files(tree: Tree, paths: Iterable[str], start_activations: Container[str]) -> list[LoadedFile]:
    """Read rules without their headers. A rule is on demand unless its activation is in `start_activations`."""
    files = []
    for file in read_loaded_files(tree, paths):
        fields, body = parse_rule_header(file.text)
        activation = get_activation(fields).activation
        files.append(file._replace(text=body, is_on_demand=activation not in start_activations))
    return files


def deduplicate_files(files: Iterable[LoadedFile], key: DeduplicationKey) -> list[LoadedFile]:
    """Keep the first of the `files` that have the same `key`."""
    unique_files: dict[str, LoadedFile] = {}
    for file in files:
        unique_files.setdefault(file.path if key is DeduplicationKey.PATH else file.real_path, file)
    return list(unique_files.values())


def apply_size_limit(files: Iterable[LoadedFile], size_limit: SizeLimit, limit: int) -> list[LoadedFile]:
    """Truncate `files` as a harness with `size_limit` does when it is configured to `limit`."""
    result = []
    remaining_size = limit
    for file in files:
        content = file.text.encode() if size_limit.unit is SizeUnit.BYTES else file.text
        if len(content) > remaining_size:
            file = _truncate_file(file, content, size_limit, limit, remaining_size)
        result.append(file)
        if size_limit.is_cumulative:
            remaining_size = max(remaining_size - len(content), 0)
    return result


def _truncate_file(
    file: LoadedFile, content: bytes | str, size_limit: SizeLimit, limit: int, remaining_size: int
) -> LoadedFile:
    unit = size_limit.unit
    head = _decode_slice(content[: int(remaining_size * size_limit.head_fraction)])
    text = head
    if size_limit.tail_fraction:
        tail_start = len(content) - int(remaining_size * size_limit.tail_fraction)
        text = f"{head}\n\n{_decode_slice(content[tail_start:])}"
        problem = f"its middle is cut, since it is over {limit:,} {unit}"
    elif size_limit.is_cumulative:
        excess = len(content) - remaining_size
        problem = f"its last {excess:,} {unit} are cut at the limit of {limit:,} for all project files"
    else:
        problem = f"it is cut at {limit:,} {unit}"
    return file._replace(text=text, problem=problem, line=head.count("\n") + 1, problem_kind=ProblemKind.TRUNCATED)


def _decode_slice(content: bytes | str) -> str:
    """A slice of UTF-8 bytes can start or end inside a character, which is dropped."""
    return content.decode(errors="ignore") if isinstance(content, bytes) else content
