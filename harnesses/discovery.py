"""Finds the instruction and rule files of every harness, and skips unrelated files that have the same names."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from ..brain.config import Config
from ..brain.diagnostic import Diagnostic, DiagnosticKind
from ..brain.lock import Lock
from ..brain.workspace import Workspace
from ..core.filesystem.tree import FilePatterns, Tree, get_basename, get_parent, is_within, join_path
from ..core.filesystem.working_tree import DEPENDENCY_DIRECTORIES
from .registry import ALL_HARNESSES, HARNESSES, PROJECT_FILES, get_rule_directory, get_spec, list_user_paths
from .spec import HarnessDirectories, list_markdown_files

_MAIN_FILES_BY_LOWER_CASE = {
    spec.main_file.lower(): spec.main_file for spec in ALL_HARNESSES.values() if spec.main_file
}
_RULE_DIRECTORIES = {spec.rule_directory: spec.name for spec in ALL_HARNESSES.values() if spec.rule_directory}
# Longest first, so that `.claude/CLAUDE.md` is not classified as `CLAUDE.md` in a package named `.claude`.
_FILE_NAMES = sorted(PROJECT_FILES, key=len, reverse=True)
_TOP_LEVEL_NAMES = sorted({name.partition("/")[0] for name in (*PROJECT_FILES, *_RULE_DIRECTORIES)})

# The description of a file, by the pattern that the name of a directory above it matches.
_EXCLUDED_DIRECTORIES = {
    r"_*(?:\w+[-_])?(?:templates?|skeletons?|scaffolds?|boilerplates?|cookiecutter)_*|.*\{\{.*": "a template",
    r"_*(?:\w+[-_])?(?:fixtures?|test[-_]?data|snapshots?|mocks|golden)_*|benchmarks?": "a fixture",
    r"examples?|samples?": "an example",
    r"_?vendor(?:ed)?|(?:third|3rd)[-_]?party|extern(?:al)?|" + "|".join(DEPENDENCY_DIRECTORIES): "a vendored copy",
    r"_?archived?": "an archived copy",
    r"\..+": "another tool's file",
}
# The description of a file, by the name of a file in the same directory.
_EXCLUDING_FILES = {"SKILL.md": "part of a skill", "SOUL.md": "part of an agent's profile"}
_PACKAGE_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "pom.xml", "build.gradle", "Gemfile")
_MIN_TEMPLATE_PLACEHOLDERS = 2


class InstructionFile(NamedTuple):
    path: str
    harness: str
    directory: str  # of its scope
    name: str  # the name that the harness looks for, or a rule's path relative to the rule directory
    is_rule: bool = False


class DiscoveryResult(NamedTuple):
    files: list[InstructionFile]
    skipped: list[Diagnostic]


@cache
def get_instruction_patterns() -> FilePatterns:
    """Return the patterns that match every harness's instruction and rule files in a project."""
    local_files = [spec.local_file for spec in ALL_HARNESSES.values() if spec.local_file]
    suffixes = {get_basename(name).lower() for name in (*PROJECT_FILES, *local_files)}
    return FilePatterns(
        suffixes=tuple(sorted(suffixes)),
        directories=tuple(f"{directory}/" for directory in _RULE_DIRECTORIES),
        unignored_names=tuple(_MAIN_FILES_BY_LOWER_CASE.values()),
    )


@lru_cache(maxsize=65536)
def classify_path(path: str) -> InstructionFile | None:
    """Return the instruction or rule file that the project path `path` names, judging by the path alone."""
    for rule_directory, harness in _RULE_DIRECTORIES.items():
        directory, separator, name = f"/{path}".rpartition(f"/{rule_directory}/")
        if not separator or f"{rule_directory}/{name}" in PROJECT_FILES:
            continue
        if not name.lower().endswith(".md"):
            return None
        return InstructionFile(path, harness, directory.removeprefix("/"), name, is_rule=True)
    basename = get_basename(path)
    canonical_path = join_path(get_parent(path), _MAIN_FILES_BY_LOWER_CASE.get(basename.lower(), basename))
    for name in _FILE_NAMES:
        if canonical_path == name or canonical_path.endswith(f"/{name}"):
            return InstructionFile(path, PROJECT_FILES[name], canonical_path.removesuffix(name).rstrip("/"), name)
    return None


def discover_instruction_files(
    tree: Tree, workspace: Workspace, harness_directories: HarnessDirectories, config: Config, lock: Lock
) -> DiscoveryResult:
    """Return the instruction and rule files in `workspace` that the brain should manage, and those that it skips."""
    if workspace.is_home:
        candidates = _find_user_files(tree, workspace, harness_directories)
    else:
        candidates = _find_project_files(tree)
    result = DiscoveryResult([], [])
    for file in sorted(set(candidates)):
        if is_within(file.path, workspace.brain) or file.path in lock.assets or not tree.exists(file.path):
            continue
        if file.is_rule and _is_leftover_memory_rule(tree, workspace, file.path):
            continue
        reason = _find_skip_reason(tree, config, lock, file)
        if reason is None:
            result.files.append(file)
        else:
            result.skipped.append(Diagnostic(DiagnosticKind.SKIPPED, file.path, reason))
    return result


def _is_leftover_memory_rule(tree: Tree, workspace: Workspace, path: str) -> bool:
    """Return whether `path` is a generated rule that imports the brain's memory, and has lost its record."""
    if not get_basename(path).startswith("samebrain-"):
        return False
    text = tree.read_text_or_empty(path).strip()
    is_single_import = text.startswith("@") and "\n" not in text
    return is_single_import and is_within(tree.join_relative(get_parent(path), text[1:]), workspace.brain)


def _classify_paths(paths: Iterable[str]) -> list[InstructionFile]:
    return [file for file in map(classify_path, paths) if file is not None]


def _find_project_files(tree: Tree) -> Iterator[InstructionFile]:
    listed_files = _classify_paths(tree.find_files(get_instruction_patterns()))
    yield from listed_files
    # Git lists nothing inside an ignored directory or a symlink, so each known scope is probed too.
    for directory in {"", *(file.directory for file in listed_files)}:
        yield from _probe_directory(tree, directory)


def _probe_directory(tree: Tree, directory: str) -> Iterator[InstructionFile]:
    existing_names = {name for name in _TOP_LEVEL_NAMES if tree.get_kind(join_path(directory, name))}
    for name, harness in PROJECT_FILES.items():
        if name.partition("/")[0] in existing_names and tree.exists(join_path(directory, name)):
            yield InstructionFile(join_path(directory, name), harness, directory, name)
    for rule_directory in _RULE_DIRECTORIES:
        if rule_directory.partition("/")[0] in existing_names:
            yield from _classify_paths(list_markdown_files(tree, join_path(directory, rule_directory)))


def _find_user_files(
    tree: Tree, workspace: Workspace, harness_directories: HarnessDirectories
) -> Iterator[InstructionFile]:
    for harness in HARNESSES.values():
        user_paths = list_user_paths(harness, harness_directories)
        for user_path in user_paths:
            for path in _list_case_variants(tree, user_path):
                yield InstructionFile(path, harness.name, "", user_path)
        if harness.rule_directory is None:
            continue
        rule_directory = get_rule_directory(harness, workspace, harness_directories, "")
        for path in list_markdown_files(tree, rule_directory):
            if path not in user_paths:
                yield InstructionFile(path, harness.name, "", path.removeprefix(f"{rule_directory}/"), is_rule=True)


def _list_case_variants(tree: Tree, path: str) -> list[str]:
    directory = get_parent(path)
    lower_case_name = get_basename(path).lower()
    return [join_path(directory, name) for name in tree.list_directory(directory) if name.lower() == lower_case_name]


def _find_skip_reason(tree: Tree, config: Config, lock: Lock, file: InstructionFile) -> str | None:
    if config.is_ignored(file.path):
        return "is ignored in brain.toml"
    if not file.directory or file.directory in lock.packages or config.is_tracked(file.path):
        return None
    description = _describe_unrelated_directory(tree, file.directory)
    if description is None and not file.is_rule:
        description = _describe_unrelated_file(tree, file)
    if description is None:
        return None
    return f"looks like {description}; to manage it, add it to `track` in brain.toml"


def _describe_unrelated_directory(tree: Tree, directory: str) -> str | None:
    """Return what the files in `directory` are, if it is not a package."""
    for name in directory.split("/"):
        for pattern, description in _EXCLUDED_DIRECTORIES.items():
            if re.fullmatch(pattern, name, re.IGNORECASE):
                return description
    for name, description in _EXCLUDING_FILES.items():
        if tree.exists(join_path(directory, name)):
            return description
    return None


def _describe_unrelated_file(tree: Tree, file: InstructionFile) -> str | None:
    """Return what the nested `file` is, if its name or content shows that it is not an instruction file."""
    has_exact_case = file.path.endswith(file.name)
    is_ambiguous = not has_exact_case or file.name in get_spec(file.harness).ambiguous_files
    if is_ambiguous and not any(tree.exists(join_path(file.directory, name)) for name in _PACKAGE_MANIFESTS):
        return "a documentation page"
    if _count_placeholders(tree.read_text_or_empty(file.path)) >= _MIN_TEMPLATE_PLACEHOLDERS:
        return "a template"
    return None


def _count_placeholders(text: str) -> int:
    """Count the `{{ name }}` expressions outside code. `${{ name }}` is GitHub Actions syntax and is not counted."""
    if "{{" not in text:
        return 0
    prose = re.sub(r"(?s)(`+).*?\1", "", text)
    return len(re.findall(r"(?<!\$)\{\{\s*[\w.]+\s*\}\}", prose))
