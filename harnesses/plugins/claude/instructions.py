"""How Claude Code loads instruction files, and the adapters that suit it."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from ....brain.adapter_record import AdapterRecord
from ....core.filesystem.tree import Tree, get_parent, is_within, join_path, list_ancestors
from ....core.formats.front_matter import find_front_matter
from ....core.formats.mappings import to_string_list
from ....core.formats.parsing import read_setting
from ....core.markdown.references import find_imported_files, find_references, format_reference
from ....core.text import normalize_newlines, remove_bom
from ...spec import AGENTS_FILE, USER_HOME_KEY, HarnessDirectories, LayoutContext, LoadedFile, list_markdown_files

HARNESS_NAME = "claude"
MAIN_FILE = "CLAUDE.md"
SECONDARY_FILE = ".claude/CLAUDE.md"
LOCAL_FILE = "CLAUDE.local.md"
RULE_DIRECTORY = ".claude/rules"
SECONDARY_USER_FILE = "rules/samebrain-only.md"
MAX_IMPORT_DEPTH = 4

_OWN_LOAD_ORDER = (MAIN_FILE, SECONDARY_FILE, RULE_DIRECTORY, LOCAL_FILE)
_FALLBACK_LOAD_ORDER = (AGENTS_FILE, ".claude/AGENTS.md", RULE_DIRECTORY)
_REGION_START = "<!-- samebrain imports: start -->"
_REGION_END = "<!-- samebrain imports: end -->"
_IMPORT_REGION = rf"(?s)(?:\r?\n)?{_REGION_START}.*?{_REGION_END}(?:\r?\n)?"
_CODE_BLOCK_OR_COMMENT = r"(?ms)(^[ \t]*```.*?^[ \t]*```)|^<!--.*?-->[ \t]*\r?\n?"


class _ParsedFile(NamedTuple):
    sent_text: str
    is_path_scoped: bool


@lru_cache(maxsize=16384)
def _parse_file(text: str) -> _ParsedFile:
    body = remove_bom(text)
    is_path_scoped = False
    if front_matter := find_front_matter(body, strict=True):
        is_path_scoped = re.search(r"(?m)^paths\s*:", front_matter.header) is not None
        body = body[front_matter.body_offset :]
    if "<!--" in body:
        body = re.sub(_CODE_BLOCK_OR_COMMENT, lambda match: match[1] or "\n", body)
    return _ParsedFile(body, is_path_scoped)


def remove_hidden_text(text: str) -> str:
    """Return `text` without its front matter and block-level HTML comments, which Claude Code does not send."""
    return _parse_file(text).sent_text


def remove_import_region(text: str) -> str:
    """Return `text` without the region that `render_support_files` generates."""
    return re.sub(_IMPORT_REGION, "", text)


class _FileCollector:
    """Collects files and their imports in load order, each real path once."""

    def __init__(self, tree: Tree, import_boundary: str | None, user_home: str | None = None) -> None:
        self.files: list[LoadedFile] = []
        self._tree = tree
        self._import_boundary = import_boundary
        self._user_home = user_home
        self._visited: set[str] = set()

    def add_file(self, path: str, depth: int = 0, is_rule: bool = False) -> None:
        real_path = self._tree.resolve_path(path)
        if real_path in self._visited:
            return
        text = self._tree.read_text_or_empty(path)
        if not text.strip():
            return
        self._visited.add(real_path)
        parsed = _parse_file(text)
        is_on_demand = is_rule and parsed.is_path_scoped
        self.files.append(LoadedFile(path, real_path, parsed.sent_text, depth > 0, is_on_demand))
        if depth >= MAX_IMPORT_DEPTH:
            return
        for reference in find_references(text):
            imported_path = self._resolve_import(get_parent(real_path), reference.raw_path)
            if imported_path is not None and self._is_in_boundary(self._tree.resolve_path(imported_path)):
                self.add_file(imported_path, depth + 1)

    def add_rules(self, directory: str) -> None:
        for path in list_markdown_files(self._tree, directory):
            real_path = self._tree.resolve_path(path)
            if real_path == path or self._is_in_boundary(real_path):
                self.add_file(path, is_rule=True)

    def _resolve_import(self, directory: str, raw_path: str) -> str | None:
        if not raw_path.startswith("~/"):
            return self._tree.join_relative(directory, raw_path)
        if self._user_home is None:
            return None
        return join_path(self._user_home, raw_path.removeprefix("~/"))

    def _is_in_boundary(self, real_path: str) -> bool:
        return self._import_boundary is None or is_within(real_path, self._import_boundary)


def _read_exclude_patterns(tree: Tree, start_directory: str) -> list[str]:
    patterns = to_string_list(read_setting(tree, ".claude/settings.local.json", "claudeMdExcludes"))
    if not tree.exists(join_path(start_directory, ".claude")):
        return patterns
    settings_path = join_path(start_directory, ".claude/settings.json")
    return [*patterns, *to_string_list(read_setting(tree, settings_path, "claudeMdExcludes"))]


def load_project_files(tree: Tree, start_directory: str) -> list[LoadedFile]:
    """Return the files loaded from the root down. AGENTS.md is loaded only if no directory has a CLAUDE file."""
    collector = _FileCollector(tree, import_boundary=start_directory)
    directories = list_ancestors(start_directory)
    exclude_patterns = _read_exclude_patterns(tree, start_directory)
    has_own_file = any(
        tree.read_text_or_empty(join_path(directory, name))
        for directory in directories
        for name in (MAIN_FILE, SECONDARY_FILE, LOCAL_FILE)
    )
    names = _OWN_LOAD_ORDER if has_own_file else _FALLBACK_LOAD_ORDER
    for directory in directories:
        for name in names:
            if name.startswith(".claude/") and not tree.exists(join_path(directory, ".claude")):
                continue
            path = join_path(directory, name)
            if name == RULE_DIRECTORY:
                collector.add_rules(path)
            elif not any(fnmatchcase(tree.get_absolute_path(path), pattern) for pattern in exclude_patterns):
                collector.add_file(path)
    return collector.files


def load_user_files(tree: Tree, harness_directories: HarnessDirectories) -> list[LoadedFile]:
    """Return the user-level CLAUDE.md and rules, with their imports."""
    collector = _FileCollector(tree, import_boundary=None, user_home=harness_directories[USER_HOME_KEY])
    collector.add_file(join_path(harness_directories[HARNESS_NAME], MAIN_FILE))
    collector.add_rules(join_path(harness_directories[HARNESS_NAME], "rules"))
    return collector.files


def _get_adapter_paths(context: LayoutContext) -> tuple[str, str]:
    """Return the paths of the main and the secondary adapter."""
    if context.workspace.is_home:
        directory = context.harness_directories[HARNESS_NAME]
        return join_path(directory, MAIN_FILE), join_path(directory, SECONDARY_USER_FILE)
    return context.scope.get_path(MAIN_FILE), context.scope.get_path(SECONDARY_FILE)


def can_link_both_files(context: LayoutContext) -> bool:
    """Return whether the main and the secondary adapter can both be symlinks that every clone can resolve."""
    main_path, secondary_path = _get_adapter_paths(context)
    if not context.can_link(main_path) or not context.can_link(secondary_path):
        return False
    sources = (context.scope.instructions_path, *context.list_only_files(HARNESS_NAME))
    if any(is_within(path, context.workspace.private_directory) for path in sources):
        return False
    return context.is_available_with(secondary_path, main_path)


def _find_displaced_imports(context: LayoutContext) -> list[str]:
    """Return the imports that a symlink would break, because Claude Code resolves them from the symlink's target."""
    tree = context.tree
    instructions_path = context.scope.instructions_path
    main_path, _ = _get_adapter_paths(context)
    if get_parent(instructions_path) == get_parent(main_path):
        return []
    paths = find_imported_files(tree, tree.read_text_or_empty(instructions_path), get_parent(main_path))
    return [path for path in paths if tree.resolve_path(path) != instructions_path]


def render_support_files(context: LayoutContext) -> dict[str, str]:
    """Return the new content of only/claude.md, if it changes. A region in it repeats the displaced imports."""
    tree = context.tree
    only_path = context.scope.get_only_path(HARNESS_NAME)
    observed_text = tree.read_text_or_empty(only_path)
    desired_text = remove_import_region(observed_text)
    imported_paths = _find_displaced_imports(context)
    if imported_paths and can_link_both_files(context):
        lines = [format_reference(tree.get_relative_path(get_parent(only_path), path)) for path in imported_paths]
        region = "\n".join([_REGION_START, *lines, _REGION_END]) + "\n"
        if region in normalize_newlines(observed_text):
            return {}
        desired_text = desired_text.rstrip("\r\n") + "\n\n" + region if desired_text.strip() else region
    if desired_text == observed_text:
        return {}
    return {only_path: desired_text}


def choose_adapters(context: LayoutContext) -> list[AdapterRecord]:
    """Return the adapters for a project scope or for the user level."""
    main_path, secondary_path = _get_adapter_paths(context)
    instructions_path = context.scope.instructions_path
    only_paths = context.list_only_files(HARNESS_NAME)
    link_reason = "a link loads from every directory; an import is dropped when Claude Code starts in a subdirectory"
    if not can_link_both_files(context):
        sources = (instructions_path, *only_paths)
        if _find_displaced_imports(context):
            reason = "the text's imports must resolve from here"
            return [context.create_adapter(main_path, HARNESS_NAME, reason, copies=sources)]
        return [context.create_reference(main_path, HARNESS_NAME, sources, link_reason)]
    # Copilot loads both AGENTS.md and CLAUDE.md, and deduplicates them only if their content is equal.
    if context.is_shared_layout and "copilot" not in context.enabled_harnesses:
        main_reason = "an import survives checkouts without links"
        secondary_reason = "it covers starts in a subdirectory, where the import is dropped"
        return [
            context.create_adapter(
                main_path, HARNESS_NAME, main_reason, includes=(instructions_path,), copies=only_paths
            ),
            context.create_adapter(secondary_path, HARNESS_NAME, secondary_reason, link=instructions_path),
        ]
    adapters = [context.create_adapter(main_path, HARNESS_NAME, link_reason, link=instructions_path)]
    for only_path in only_paths:
        reason = "it carries the text for Claude Code alone"
        adapters.append(context.create_adapter(secondary_path, HARNESS_NAME, reason, link=only_path))
    return adapters
