"""How Hermes preprocesses an instruction file, and the project adapter that suits it."""

from ....brain.adapter_record import AdapterRecord
from ....core.filesystem.tree import get_basename, join_path, list_ancestors
from ....core.formats.front_matter import find_front_matter
from ....core.text import remove_bom
from ...spec import LayoutContext, LoadedFile, ProblemKind
from .scanner import scan_file

HARNESS_NAME = "hermes"
MAIN_FILE = ".hermes.md"
OWN_FILES = (MAIN_FILE, "HERMES.md")


def transform_file(file: LoadedFile) -> LoadedFile:
    """Remove the front matter of Hermes's own files, and the whole text of a file that the scanner blocks."""
    text = remove_bom(file.text)
    removed_line_count = 0
    front_matter = find_front_matter(text, strict=True) if get_basename(file.path) in OWN_FILES else None
    if front_matter:
        removed_line_count = text.count("\n", 0, front_matter.body_offset)
        text = text[front_matter.body_offset :]
    match = scan_file(text)
    if match is None:
        return file._replace(text=text)
    return file._replace(
        text="",
        problem=f"its scanner blocks the whole file (rule {match.rule})",
        line=match.first_line + removed_line_count,
        problem_kind=ProblemKind.BLOCKED,
    )


def _had_own_file(context: LayoutContext, directory: str) -> bool:
    return any(join_path(directory, name) in context.existing_paths for name in OWN_FILES)


def _is_newly_shadowed(context: LayoutContext) -> bool:
    """Return whether a new adapter in a directory above would shadow this scope's AGENTS.md."""
    parents = list_ancestors(context.scope.directory)[:-1]
    if not any(join_path(parent, MAIN_FILE) in context.planned_paths for parent in parents):
        return False
    return not any(_had_own_file(context, parent) for parent in parents)


def choose_adapters(context: LayoutContext) -> list[AdapterRecord]:
    """Return .hermes.md, unless Hermes gets the same text from AGENTS.md."""
    path = context.scope.get_path(MAIN_FILE)
    only_paths = context.list_only_files(HARNESS_NAME)
    sources = (context.scope.instructions_path, *only_paths)
    if any(scan_file(context.tree.read_text_or_empty(source)) for source in sources):
        reason = "it leaves out the blocks for which Hermes's scanner would reject the whole text"
        return [context.create_adapter(path, HARNESS_NAME, reason, copies=sources, is_filtered=True)]
    if only_paths or _had_own_file(context, context.scope.directory) or _is_newly_shadowed(context):
        reason = "Hermes looks for this name first, and from subdirectories too"
        return [context.create_reference(path, HARNESS_NAME, sources, reason)]
    return []
