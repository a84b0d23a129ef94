"""How GitHub Copilot CLI loads project files. It reads CLAUDE.md and GEMINI.md, but not .claude/CLAUDE.md."""

from collections.abc import Iterator

from ....brain.adapter_record import AdapterRecord
from ....core.filesystem.tree import Tree, get_basename, get_parent, join_path, list_ancestors
from ....core.markdown.references import find_imported_files, find_references
from ...capabilities import RuleActivation
from ...loader import read_rule_files
from ...spec import AGENTS_FILE, LayoutContext, LoadedFile, is_inside_project, list_markdown_files, read_loaded_files
from ..claude import instructions as claude

HARNESS_NAME = "copilot"
MAIN_FILE = ".github/copilot-instructions.md"
RULE_DIRECTORY = ".github/instructions"
RULE_SUFFIX = ".instructions.md"
MAX_IMPORT_DEPTH = 8

# Unlike `MAIN_FILE`, these are found in any letter case.
_SHARED_FILES = (AGENTS_FILE, claude.MAIN_FILE, "GEMINI.md")
# A rule that names no paths always loads, whatever else its header says.
_START_ACTIVATIONS = (RuleActivation.ALWAYS, RuleActivation.REQUESTED, RuleActivation.MANUAL)


def is_text_rewritten(text: str) -> bool:
    """Return whether `text` has an import, which Copilot replaces."""
    return bool(find_references(text))


def _expand_imports(tree: Tree, file: LoadedFile, visited: set[str], depth: int = 0) -> Iterator[LoadedFile]:
    visited.add(file.real_path)
    yield file
    if depth >= MAX_IMPORT_DEPTH:
        return
    paths = find_imported_files(tree, file.text, get_parent(file.path))
    for imported_file in read_loaded_files(tree, (path for path in paths if is_inside_project(tree, path))):
        if imported_file.real_path not in visited:
            yield from _expand_imports(tree, imported_file._replace(is_imported=True), visited, depth + 1)


def load_project_files(tree: Tree, start_directory: str) -> list[LoadedFile]:
    """Return the files loaded from the root down, each distinct text once, followed by the root's rules."""
    paths = []
    for directory in list_ancestors(start_directory):
        paths.append(join_path(directory, MAIN_FILE))
        paths += [tree.match_case(join_path(directory, name)) for name in _SHARED_FILES]
    files_by_text: dict[str, LoadedFile] = {}
    for file in read_loaded_files(tree, paths):
        files_by_text.setdefault(file.text.strip(), file)
    files: list[LoadedFile] = []
    for file in files_by_text.values():
        if get_basename(file.path).lower() == "gemini.md":
            files.append(file)
        else:
            files += _expand_imports(tree, file, set())
    rule_paths = [path for path in tree.walk_files(RULE_DIRECTORY) if path.endswith(RULE_SUFFIX)]
    rule_paths += list_markdown_files(tree, claude.RULE_DIRECTORY)
    return files + read_rule_files(tree, rule_paths, _START_ACTIVATIONS)


def choose_adapters(context: LayoutContext) -> list[AdapterRecord]:
    """Return the adapter for Copilot's only/ files, and for Claude Code's if they move to .claude/CLAUDE.md."""
    path = context.scope.get_path(MAIN_FILE)
    only_paths = context.list_only_files(HARNESS_NAME)
    claude_paths = tuple(
        only_path
        for only_path in context.list_only_files(claude.HARNESS_NAME)
        if claude.remove_import_region(context.tree.read_text_or_empty(only_path)).strip()
    )
    if claude_paths and claude.can_link_both_files(context):
        reason = "Copilot reads CLAUDE.md, but not .claude/CLAUDE.md"
        return [context.create_adapter(path, HARNESS_NAME, reason, includes=claude_paths, copies=only_paths)]
    if not only_paths:
        return []
    return [context.create_reference(path, HARNESS_NAME, only_paths, "it carries the text for this tool alone")]
