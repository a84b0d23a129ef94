"""`HarnessSpec`, and the types of the arguments and results of its functions."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from ..brain.adapter_record import AdapterRecord
from ..brain.workspace import Workspace
from ..core.filesystem.tree import Tree, is_within, join_path
from .capabilities import (
    ContentFilter,
    DirectoryVariable,
    ImportScanner,
    MemoryLimit,
    MemorySection,
    MemorySpec,
    RuleActivation,
    SizeLimit,
)
from .plugin_loader import load_plugin_object
from .rule_headers import parse_rule_header

if TYPE_CHECKING:
    from .profiles import ProfileLayout

AGENTS_FILE = "AGENTS.md"
# The pseudo-harness that owns the project files that many harnesses read.
SHARED_HARNESS = "agents"

# The tree path of each harness's user-level directory by harness name, and of the user's home under `USER_HOME_KEY`.
HarnessDirectories = Mapping[str, str]
USER_HOME_KEY = ""


class ProblemKind(StrEnum):
    """Why a harness does not load the complete text of a file."""

    TRUNCATED = "truncated"  # by its `SizeLimit`
    BLOCKED = "blocked"  # by its `ContentFilter`
    INVALID_IMPORT = "invalid_import"  # by its `ImportScanner`


class LoadedFile(NamedTuple):
    """One file as the harness sends it to the model."""

    path: str
    real_path: str
    text: str
    is_imported: bool = False
    is_on_demand: bool = False
    problem: str | None = None  # describes `problem_kind` to the user
    line: int | None = None  # where the problem starts
    problem_kind: ProblemKind | None = None


class Scope(NamedTuple):
    """A directory with one shared instruction file: a project's root, a package, or the user's home."""

    directory: str
    instructions_path: str
    brain_directory: str  # contains the scope's only/ and rules/

    def get_path(self, name: str) -> str:
        return join_path(self.directory, name)

    def get_only_path(self, harness: str) -> str:
        """Return the path of the shared brain file with the instructions for `harness` alone."""
        return f"{self.brain_directory}/only/{harness}.md"

    def list_brain_directories(self, tree: Tree, workspace: Workspace) -> list[str]:
        """Return those of `brain_directory` and its private counterpart that exist."""
        directories = []
        for root in (workspace.brain, workspace.private_directory):
            # Most brains have no packages/, and testing that first saves a lookup for each package.
            if self.directory and not tree.is_directory(join_path(root, "packages")):
                continue
            directory = root + self.brain_directory.removeprefix(workspace.brain)
            if tree.is_directory(directory):
                directories.append(directory)
        return directories

    def list_only_files(self, tree: Tree, workspace: Workspace, harness: str) -> tuple[str, ...]:
        """Return the non-blank only/ files of `harness`, the shared one before the private one."""
        if not self.list_brain_directories(tree, workspace):
            return ()
        shared_path = self.get_only_path(harness)
        paths = (shared_path, workspace.get_private_path(shared_path))
        return tuple(path for path in paths if tree.read_text_or_empty(path).strip())


def get_scope(workspace: Workspace, directory: str, root_instructions_path: str) -> Scope:
    """Return the scope of `directory`, which is the root or a package."""
    if not directory:
        return Scope("", root_instructions_path, workspace.brain)
    return Scope(directory, join_path(directory, AGENTS_FILE), workspace.get_brain_path(f"packages/{directory}"))


class LayoutContext(NamedTuple):
    """The inputs from which a harness chooses its instruction adapters for one scope."""

    tree: Tree
    workspace: Workspace
    harness_directories: HarnessDirectories
    scope: Scope
    allows_symlinks: bool  # symlinks are enabled
    is_shared_layout: bool  # the shared layout: the root's instruction file is a regular AGENTS.md
    existing_paths: Container[str]  # the paths that existed before the plan
    skipped_paths: Container[str]  # the paths that must not be written
    secret_paths: Container[str]  # the paths that must remain regular files, because they retain a secret
    ignored_paths: Container[str]  # the paths that git ignores
    includes_private: bool = True  # private only/ files are included
    enabled_harnesses: Container[str] = ()  # the names of the enabled harnesses
    planned_paths: Container[str] = ()  # the paths of the adapters already chosen for the scopes above
    records: Mapping[str, AdapterRecord] = {}  # the lock's records by path

    def list_only_files(self, harness: str) -> tuple[str, ...]:
        """Return the only/ files of `harness` in this scope, subject to `includes_private`."""
        paths = self.scope.list_only_files(self.tree, self.workspace, harness)
        if self.includes_private:
            return paths
        return tuple(path for path in paths if not is_within(path, self.workspace.private_directory))

    def can_link(self, path: str) -> bool:
        return self.allows_symlinks and path not in self.secret_paths

    def is_available_with(self, path: str, other_path: str) -> bool:
        """Return whether an adapter at `path` would exist in every clone that has `other_path`."""
        if path in self.skipped_paths:
            return False
        return path not in self.ignored_paths or other_path in self.ignored_paths

    def create_adapter(self, path: str, harness: str, reason: str, **fields: Any) -> AdapterRecord:
        """Return a record for this scope. `fields` are further `AdapterRecord` fields."""
        return AdapterRecord(path, harness, directory=self.scope.directory, reason=reason, **fields)

    def create_reference(self, path: str, harness: str, sources: tuple[str, ...], link_reason: str) -> AdapterRecord:
        """Return a symlink adapter if `sources` is one file and `path` can be a symlink, else a copy."""
        if len(sources) == 1 and self.can_link(path):
            return self.create_adapter(path, harness, link_reason, link=sources[0])
        if path in self.secret_paths:
            reason = "a credential stays in this file, so it cannot be a link"
        elif len(sources) == 1:
            reason = "links are off"
        else:
            reason = "it joins several brain files, which a link cannot"
        return self.create_adapter(path, harness, reason, copies=sources)


@dataclass(frozen=True, eq=False, repr=False)
class HarnessSpec:
    """A parsed descriptor. docs/harnesses.md documents the key behind each field."""

    name: str
    title: str
    order: int
    version: str | None  # the release that the descriptor was verified against; None if it follows documentation
    detection_paths: tuple[str, ...]  # root paths, other than `files`, that show that a project uses the harness
    heading_words: tuple[str, ...]  # words by which a generated heading names the harness
    reads_instructions: bool
    reads_files_of: tuple[str, ...]  # the harnesses whose project files it also loads

    files: tuple[str, ...]  # its own instruction files, relative to a scope's directory
    main_file: str | None  # the one of `files` that is discovered in any letter case, and even if git ignores it
    ambiguous_files: tuple[str, ...]  # those of `files` whose name is also common for documentation pages
    alias_files: tuple[str, ...]  # those of `files` that other tools read too, so they remain as references
    override_file: str | None  # the one of `files` that shadows AGENTS.md, and is personal if git ignores it
    private_file: str | None  # the git-ignored adapter for private instructions
    local_file: str | None  # a personal file that the harness loads and that is never imported
    rule_directory: str | None  # its directory of plain Markdown rules
    rule_activations: frozenset[RuleActivation]
    loads_single_file: bool
    requires_root_imports: bool  # it follows the root instructions' `@path` imports, so each must load
    load_project_files: Callable[[Tree, str], list[LoadedFile]]  # takes the start directory
    choose_adapters: Callable[[LayoutContext], list[AdapterRecord]]
    render_support_files: Callable[[LayoutContext], dict[str, str]] | None  # brain files that its adapters need

    user_directory: str  # its user-level directory, relative to the user's home
    directory_variable: DirectoryVariable | None
    user_files: tuple[str, ...]  # its own user-level instruction files; see `resolve_user_path`
    user_rule_directory: str
    has_user_adapter: bool
    load_user_files: Callable[[Tree, HarnessDirectories], list[LoadedFile]]
    choose_user_adapters: Callable[[LayoutContext], list[AdapterRecord]]

    size_limit: SizeLimit | None
    content_filter: ContentFilter | None
    import_scanner: ImportScanner | None
    remove_hidden_text: Callable[[str], str]  # removes what the harness does not send, such as comments
    remove_support_text: Callable[[str], str]  # removes what `render_support_files` generated
    is_text_rewritten: Callable[[str], bool]  # whether the harness may alter a block before it sends it

    memory: MemorySpec
    memory_limit: MemoryLimit | None
    memory_section: MemorySection | None
    profiles_reference: str | None
    assets: Mapping[str, Any]  # the descriptor's `[assets]` table, which the codecs parse

    def __repr__(self) -> str:
        return f"HarnessSpec({self.name!r})"

    @property
    def reads_shared_file(self) -> bool:
        """Whether the harness receives a project's instructions through AGENTS.md."""
        return SHARED_HARNESS in self.reads_files_of

    @property
    def limit_description(self) -> str | None:
        return self.size_limit.description if self.size_limit else None

    @property
    def profiles(self) -> "ProfileLayout | None":
        """The layout of the harness's profile directories, if it stores each agent in one."""
        return load_plugin_object(self.profiles_reference) if self.profiles_reference else None

    def get_sent_text(self, text: str) -> str:
        """Return the part of the instruction file `text` that the harness sends verbatim."""
        text = self.remove_hidden_text(text)
        return self.import_scanner.remove_imports(text) if self.import_scanner else text

    def supports_rule(self, rule_text: str) -> bool:
        """Return whether the harness can represent the activation of the brain rule `rule_text`."""
        return get_rule_activation(rule_text) in self.rule_activations


def get_rule_activation(rule_text: str) -> RuleActivation:
    """Return the activation that the header of the brain rule `rule_text` declares."""
    fields, _ = parse_rule_header(rule_text)
    if fields.get("when") in (RuleActivation.REQUESTED, RuleActivation.MANUAL):
        return RuleActivation(fields["when"])
    return RuleActivation.MATCHING if fields.get("paths") else RuleActivation.ALWAYS


def resolve_user_path(harness_directories: HarnessDirectories, harness: str, raw_path: str) -> str:
    """Return the tree path for a descriptor's user-level `raw_path`.

    `~/PATH` is relative to the user's home, `{NAME}/PATH` to the directory of the harness `NAME`, and any other path
    to the directory of `harness`.
    """
    prefix, _, relative_path = raw_path.partition("/")
    if prefix == "~":
        return join_path(harness_directories[USER_HOME_KEY], relative_path)
    if prefix.startswith("{"):
        return join_path(harness_directories[prefix.strip("{}")], relative_path)
    return join_path(harness_directories[harness], raw_path)


def read_loaded_files(tree: Tree, paths: Iterable[str]) -> list[LoadedFile]:
    """Read those of `paths` that are non-blank text files."""
    files = []
    for path in paths:
        text = tree.read_text_or_empty(path)
        if text.strip():
            files.append(LoadedFile(path, tree.resolve_path(path), text))
    return files


def list_markdown_files(tree: Tree, directory: str) -> list[str]:
    """Return the Markdown files at any depth of `directory`."""
    return [path for path in tree.walk_files(directory) if path.lower().endswith(".md")]


def is_inside_project(tree: Tree, path: str) -> bool:
    """Return whether `path`, with symlinks resolved, is below the root of `tree`."""
    return is_within(tree.resolve_path(path), "")
