"""Finds `@path` imports in Markdown, and rewrites them when their text moves to another directory."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from ..filesystem.tree import Tree
from ..text import BOM
from .block_kind import BlockKind
from .blocks import LINE, split_blocks

_REFERENCE = re.compile(r"(?<![^\s\ufeff])@((?:\\ |[^\s#])+)")
_INLINE_CODE_OR_COMMENT = re.compile(r"(`+)(?:(?!\n[ \t]*\r?\n).)*?\1|<!--.*?-->", re.DOTALL)
_CODE_OR_COMMENT_HINT = re.compile(r"`|<!--|~~~|^(?: {4}|\t)", re.MULTILINE)


class Reference(NamedTuple):
    """An import at `text[start:end]`."""

    start: int
    end: int
    raw_path: str  # without the @ or a sentence's final punctuation

    @property
    def is_relative(self) -> bool:
        return not self.raw_path.startswith(("/", "~"))


def _find_literal_ranges(text: str) -> list[range]:
    """Return the offset ranges of the code, comments and front matter in `text`."""
    line_offsets = list(accumulate(map(len, LINE.findall(text)), initial=0))
    literal_kinds = (BlockKind.CODE, BlockKind.FRONT_MATTER)
    ranges = []
    prose = text
    for block in split_blocks(text).blocks:
        if block.kind in literal_kinds:
            start = line_offsets[block.line - 1]
            end = start + len(block.text)
            ranges.append(range(start, end))
            prose = prose[:start] + " " * len(block.text) + prose[end:]
    return ranges + [range(*match.span()) for match in _INLINE_CODE_OR_COMMENT.finditer(prose)]


@lru_cache(maxsize=16384)
def find_references(text: str) -> tuple[Reference, ...]:
    """Return the imports that Claude Code follows, which excludes those in code and comments."""
    if "@" not in text:
        return ()
    matches = list(_REFERENCE.finditer(text))
    # The hint avoids parsing most texts.
    literal_ranges = _find_literal_ranges(text) if matches and _CODE_OR_COMMENT_HINT.search(text) else []
    references = []
    for match in matches:
        escaped_path = match[1].rstrip(".,;:!?")
        if escaped_path and not any(match.start() in offsets for offsets in literal_ranges):
            end = match.start(1) + len(escaped_path)
            references.append(Reference(match.start(), end, escaped_path.replace("\\ ", " ")))
    return tuple(references)


def format_reference(path: str) -> str:
    return "@" + path.replace(" ", "\\ ")


def replace_references(text: str, get_replacement: Callable[[Reference], str | None]) -> str:
    """Replace each import in `text` with the result of `get_replacement`, unless that is None."""
    for reference in reversed(find_references(text)):
        replacement = get_replacement(reference)
        if replacement is not None:
            text = text[: reference.start] + replacement + text[reference.end :]
    return text


def find_imported_files(tree: Tree, text: str, directory: str) -> list[str]:
    """Return the files that `text` imports relative to `directory`.

    A missing Markdown file is included, because it may exist in another clone.
    """
    references = (reference for reference in find_references(text) if reference.is_relative)
    paths = (tree.join_relative(directory, reference.raw_path) for reference in references)
    return list(dict.fromkeys(path for path in paths if path.endswith(".md") or tree.is_file(path)))


def rebase_references(tree: Tree, text: str, old_directory: str, new_directory: str) -> str:
    """Rewrite the imports in `text` so that they refer to the same files from `new_directory`."""
    if old_directory == new_directory:
        return text
    imported_files = find_imported_files(tree, text, old_directory)

    def rebase_reference(reference: Reference) -> str | None:
        path = tree.join_relative(old_directory, reference.raw_path)
        if not reference.is_relative or path not in imported_files:
            return None
        return format_reference(tree.get_relative_path(new_directory, path))

    return replace_references(text, rebase_reference)


def is_only_imports(text: str) -> bool:
    """Return whether `text` has imports and otherwise only whitespace and list markers."""
    if not find_references(text):
        return False
    return not replace_references(text, lambda _: "").strip(" \t\r\n-*+" + BOM)
