"""Locates a finding within a settings file."""

from ...core.filesystem.tree import Tree


def find_line(tree: Tree, path: str, fragment: str) -> int:
    """Return the number of the first line of `path` that contains `fragment`, or 1 if none does."""
    text = tree.read_text_or_empty(path)
    return text.count("\n", 0, max(text.find(fragment), 0)) + 1
