"""How Gemini CLI loads instruction files, and the project adapter that suits it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ....brain.adapter_record import AdapterRecord
from ....core.filesystem.tree import Tree, get_parent, is_within, join_path, list_ancestors
from ....core.formats.mappings import to_string_list
from ....core.formats.parsing import read_setting
from ...capabilities import ImportScanner
from ...loader import DeduplicationKey, deduplicate_files
from ...spec import (
    AGENTS_FILE,
    HarnessDirectories,
    LayoutContext,
    LoadedFile,
    ProblemKind,
    is_inside_project,
    read_loaded_files,
)
from ..agents.instructions import list_shared_only_files

HARNESS_NAME = "gemini"
MAIN_FILE = "GEMINI.md"
PROJECT_SETTINGS_FILE = ".gemini/settings.json"
MAX_IMPORT_DEPTH = 5

_IMPORT = re.compile(r"(?<![^ \t\r\n])@([./A-Za-z][^ \t\r\n]*)")
_CODE_SPAN = re.compile(r"(`+).*?\1", re.DOTALL)


def find_code_spans(text: str) -> list[range]:
    """Return the offsets between paired backticks. Gemini CLI pairs them across the whole file."""
    return [range(*match.span()) for match in _CODE_SPAN.finditer(text)]


@lru_cache(maxsize=16384)
def find_imports(text: str) -> tuple[re.Match[str], ...]:
    """Return every `@word` outside code spans."""
    matches = list(_IMPORT.finditer(text))
    if not matches:
        return ()
    code_spans = find_code_spans(text)
    return tuple(match for match in matches if not any(match.start() in span for span in code_spans))


_SCANNER = ImportScanner(find_imports, find_code_spans)


def is_text_rewritten(text: str) -> bool:
    """Return whether the block `text` has an `@word`. An unpaired backtick elsewhere can expose one in a code span."""
    return "@" in text and bool(find_imports(text.replace("`", "")))


def _expand_imports(tree: Tree, file: LoadedFile, boundary: str, import_chain: tuple[str, ...]) -> Iterator[LoadedFile]:
    imports = find_imports(file.text)
    if not imports or len(import_chain) > MAX_IMPORT_DEPTH:
        yield file
        return
    invalid_imports = []
    imported_paths = []
    for match in imports:
        path = tree.join_relative(get_parent(file.path), match[1])
        if is_within(tree.resolve_path(path), boundary) and tree.is_file(path):
            imported_paths.append(path)
        elif not match[1].endswith(".md"):
            invalid_imports.append(match)
    if invalid_imports:
        first_match = invalid_imports[0]
        file = file._replace(
            problem=f"{first_match[0]} is taken for an import and replaced by an error; put it in backticks",
            line=file.text.count("\n", 0, first_match.start()) + 1,
            problem_kind=ProblemKind.INVALID_IMPORT,
        )
    yield file._replace(text=_SCANNER.remove_imports(file.text))
    for imported_file in read_loaded_files(tree, (path for path in imported_paths if path not in import_chain)):
        next_chain = (*import_chain, imported_file.path)
        yield from _expand_imports(tree, imported_file._replace(is_imported=True), boundary, next_chain)


def _load_files(tree: Tree, directories: list[str], names: list[str], boundary: str) -> list[LoadedFile]:
    paths = (tree.join_relative(directory, name) for directory in directories for name in names)
    files: list[LoadedFile] = []
    for file in deduplicate_files(read_loaded_files(tree, paths), DeduplicationKey.REAL_PATH):
        files += _expand_imports(tree, file, boundary, (file.path,))
    return files


def _read_file_names(tree: Tree, settings_path: str) -> list[str]:
    configured_names = [
        *to_string_list(read_setting(tree, settings_path, "context", "fileName")),
        *to_string_list(read_setting(tree, settings_path, "contextFileName")),
    ]
    relative_names = [name for name in configured_names if not name.startswith(("/", ".."))]
    return list(dict.fromkeys([MAIN_FILE, *relative_names]))


def load_project_files(tree: Tree, start_directory: str) -> list[LoadedFile]:
    """Return the files loaded from the git root down, or from `start_directory` alone outside git."""
    names = _read_file_names(tree, join_path(start_directory, PROJECT_SETTINGS_FILE))
    if tree.in_git:
        return _load_files(tree, list_ancestors(start_directory), names, "")
    return _load_files(tree, [start_directory], names, start_directory)


def load_user_files(tree: Tree, harness_directories: HarnessDirectories) -> list[LoadedFile]:
    """Return the user-level files, with the imports that stay inside Gemini CLI's directory."""
    directory = harness_directories[HARNESS_NAME]
    names = _read_file_names(tree, join_path(directory, "settings.json"))
    return _load_files(tree, [directory], names, tree.resolve_path(directory))


def _names_other_adapters(tree: Tree, settings_path: str) -> bool:
    names = _read_file_names(tree, settings_path)
    return AGENTS_FILE in names or "CLAUDE.md" in names


def _find_link_reason(context: LayoutContext, path: str) -> str | None:
    """Return why the adapter at `path` must not be an include, which would load the instructions twice."""
    settings_reason = "it is set to read AGENTS.md too, and a link loads once"
    if not context.can_link(path):
        return None
    if _names_other_adapters(context.tree, PROJECT_SETTINGS_FILE):
        return settings_reason
    # User settings differ between teammates, so they only decide for an adapter that has no record yet.
    record = context.records.get(path)
    if record is not None and record.sources:
        return "chosen at the last sync" if record.link else None
    user_settings_path = join_path(context.harness_directories[HARNESS_NAME], "settings.json")
    return settings_reason if _names_other_adapters(context.tree, user_settings_path) else None


def _choose_include_target(context: LayoutContext, path: str) -> str:
    """Return AGENTS.md if it has exactly the shared instructions in every clone, else the instruction file."""
    agents_path = context.scope.get_path(AGENTS_FILE)
    if agents_path == context.scope.instructions_path:
        return agents_path
    is_includable = context.is_available_with(agents_path, path) and agents_path not in context.secret_paths
    if is_includable and not list_shared_only_files(context):
        return agents_path
    return context.scope.instructions_path


def choose_adapters(context: LayoutContext) -> list[AdapterRecord]:
    """Return GEMINI.md as an include, or as a symlink or copy where an include would fail."""
    tree = context.tree
    path = context.scope.get_path(MAIN_FILE)
    instructions_path = context.scope.instructions_path
    only_paths = context.list_only_files(HARNESS_NAME)
    target_path = _choose_include_target(context, path)
    # The imports in the instructions are relative to the scope's directory, so they resolve only through AGENTS.md.
    agents_path = context.scope.get_path(AGENTS_FILE)
    has_displaced_imports = target_path != agents_path and "@" in tree.read_text_or_empty(instructions_path)
    if has_displaced_imports or not is_inside_project(tree, instructions_path):
        link_reason = "an import could not reach or resolve the text"
    else:
        link_reason = _find_link_reason(context, path)
    if link_reason is not None:
        return [context.create_reference(path, HARNESS_NAME, (instructions_path, *only_paths), link_reason)]
    includes = tuple(
        only_path for only_path in only_paths if is_inside_project(tree, only_path) and " " not in only_path
    )
    copies = tuple(only_path for only_path in only_paths if only_path not in includes)
    reason = "Gemini CLI follows imports from any directory"
    return [context.create_adapter(path, HARNESS_NAME, reason, includes=(target_path, *includes), copies=copies)]
