"""The text of a Markdown adapter: include lines, followed by copies of brain files."""

from collections.abc import Sequence

from ..brain.adapter_record import AdapterRecord
from ..core.filesystem.tree import Tree, get_basename, get_parent
from ..core.markdown.blocks import LINE, Block
from ..core.markdown.references import format_reference, rebase_references
from ..core.text import BOM, get_newline, normalize_newlines, remove_bom
from .registry import get_spec


def is_only_file(path: str) -> bool:
    """Return whether the brain file `path` holds text for a single harness."""
    return get_basename(get_parent(path)) == "only"


def read_source_text(tree: Tree, record: AdapterRecord, source: str) -> str:
    """Return the brain file `source` as a copy has it: imports in an only/ file are relative, so they are rebased."""
    text = tree.read_text(source) if tree.is_file(source) else ""
    if is_only_file(source):
        return rebase_references(tree, text, get_parent(source), get_parent(record.path))
    return text


def render_copied_text(tree: Tree, record: AdapterRecord) -> str:
    """Return the part of the adapter that is copied from the brain."""
    text = _concatenate([read_source_text(tree, record, source) for source in record.copies])
    if not record.is_filtered:
        return text
    content_filter = get_spec(record.harness).content_filter
    return content_filter.filter_text(text) if content_filter else text


def format_include_lines(tree: Tree, record: AdapterRecord) -> dict[str, str]:
    """Map each include line of the adapter to the brain file that it names."""
    directory = get_parent(record.path)
    return {format_reference(tree.get_relative_path(directory, path)): path for path in record.includes}


def render_adapter(tree: Tree, record: AdapterRecord, retained_blocks: Sequence[Block] = ()) -> str:
    """Return the whole text of the adapter, with `retained_blocks` at its end."""
    includes = "".join(line + "\n" for line in format_include_lines(tree, record))
    return _concatenate([includes, render_copied_text(tree, record), *(block.text for block in retained_blocks)])


def find_present_includes(tree: Tree, record: AdapterRecord, text: str) -> list[str]:
    """Return those of `record.includes` whose include line is in `text`."""
    lines = LINE.findall(text)
    scanner = get_spec(record.harness).import_scanner if record.includes else None
    if scanner and text.startswith(BOM) and not scanner.find_imports(lines[0]):
        del lines[0]  # this harness ignores an import that follows a byte order mark
    normalized_lines = set(map(_normalize_include_line, lines))
    return [path for line, path in format_include_lines(tree, record).items() if line in normalized_lines]


def remove_references(tree: Tree, record: AdapterRecord, text: str) -> str:
    """Return `text` with its references to the brain blanked, so that the other lines keep their numbers."""
    if record.link:
        # A checkout without symlinks leaves the target's path as the file's text.
        text = text.removeprefix(tree.get_relative_path(get_parent(record.path), record.link))
    include_lines = format_include_lines(tree, record)
    return "".join("\n" if _normalize_include_line(line) in include_lines else line for line in LINE.findall(text))


def is_symlink_checked_out_as_text(tree: Tree, record: AdapterRecord) -> bool:
    """Return whether the symlink of `record` is a file that holds the target's path, as with core.symlinks=false."""
    if not record.link or tree.is_symlink(record.path):
        return False
    return tree.read_text_or_empty(record.path).strip() == tree.get_relative_path(get_parent(record.path), record.link)


def _normalize_include_line(line: str) -> str:
    return line.strip(BOM + " \t\r\n").replace("@./", "@", 1)


def _concatenate(texts: Sequence[str]) -> str:
    """Join the texts that are not blank, with the line endings of the first."""
    result, *other_texts = [text for text in texts if text.strip()] or [""]
    newline = get_newline(result)
    for text in other_texts:
        result = result.rstrip("\r\n") + newline * 2 + normalize_newlines(remove_bom(text), newline)
    return result
