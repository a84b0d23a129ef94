"""The instruction files that OpenCode's settings add."""

from fnmatch import fnmatchcase

from ....core.filesystem.tree import Tree, get_basename, get_parent, join_path
from ....core.formats.mappings import to_string_list
from ....core.formats.parsing import read_setting

SETTINGS_FILES = ("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")


def list_configured_files(tree: Tree, start_directory: str) -> list[str]:
    """Return the project files that match a pattern in the root's `instructions` setting."""
    paths = []
    for settings_path in SETTINGS_FILES:
        for raw_pattern in to_string_list(read_setting(tree, settings_path, "instructions")):
            pattern = tree.join_relative("", raw_pattern)
            directory = get_parent(pattern)
            names = [name for name in tree.list_directory(directory) if fnmatchcase(name, get_basename(pattern))]
            paths += [join_path(directory, name) for name in names]
    return [path for path in paths if not path.startswith("../")]
