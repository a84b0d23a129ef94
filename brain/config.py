"""brain.toml: the settings that the user edits."""

import posixpath
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from ..core.errors import UsageError
from ..core.filesystem.tree import Tree, is_within, list_ancestors
from ..core.formats.parsing import read_setting, read_settings_file
from .models.writeback import WritebackPolicy
from .workspace import Workspace

FORMAT_VERSION = 2
DEFAULT_INSTRUCTIONS_FILE = "instructions.md"
_TEMPLATE = """\
format = 2

# The tools that get adapters. After any edit here, run `samebrain sync`.
harnesses = []

# false writes copies and includes instead of symbolic links.
links = true

# Where the shared text is stored. "AGENTS.md" keeps it in place, which suits a team.
instructions = ""

# Paths or globs to leave alone, and to manage although they look like templates or vendored copies.
ignore = []
track = []
"""
# The keys with a single value, each with its type and a description of that type.
_SCALAR_KEYS: dict[str, tuple[type, str]] = {
    "links": (bool, "true or false"),
    "instructions": (str, "a path in quotes"),
    "writeback": (str, "a word in quotes"),
    "daily_log": (bool, "true or false"),
    "retention": (dict, "a table"),
}
_LIST_KEYS = ("harnesses", "ignore", "track", "allow_degraded")


class AcceptRule(NamedTuple):
    """One `[[accept]]` table. Each key besides `kind` and `path` narrows it."""

    kind: str
    path: str  # a path or a glob
    harness: str | None = None
    line: int | None = None
    finding_id: str | None = None
    content_digest: str | None = None  # the rule stops matching when the accepted content changes

    def matches_path(self, path: str) -> bool:
        return _matches_any_pattern(path, (self.path,))


class Config(NamedTuple):
    instructions: str
    harnesses: tuple[str, ...] = ()
    links: bool = True
    ignore: tuple[str, ...] = ()
    track: tuple[str, ...] = ()
    accept: tuple[AcceptRule, ...] = ()
    allow_degraded: tuple[str, ...] = ()  # NAME:HARNESS, for each export that may lose a permission
    writeback: WritebackPolicy = WritebackPolicy.PROPOSE
    daily_log: bool = False
    retention: Mapping[str, Any] = {}

    def is_ignored(self, path: str) -> bool:
        return _matches_any_pattern(path, self.ignore) and not self.is_tracked(path)

    def is_tracked(self, path: str) -> bool:
        return _matches_any_pattern(path, self.track)


def get_config_path(workspace: Workspace) -> str:
    return workspace.get_brain_path("brain.toml")


def create_default_config(workspace: Workspace) -> Config:
    return Config(instructions=workspace.get_brain_path(DEFAULT_INSTRUCTIONS_FILE))


def reject_newer_format(tree: Tree, workspace: Workspace) -> None:
    """Raise `UsageError` if a later release wrote the brain."""
    path = get_config_path(workspace)
    format_version = read_setting(tree, path, "format")
    if isinstance(format_version, int) and format_version > FORMAT_VERSION:
        raise UsageError(f"{workspace.format_path(path)}: has format {format_version}; upgrade samebrain")


def read_config(tree: Tree, workspace: Workspace) -> Config | None:
    """Return the settings, or None if there is no brain. Raises `UsageError` for a brain that must not be used."""
    path = get_config_path(workspace)
    _reject_external_symlinks(tree, workspace)
    if not tree.exists(path):
        return None
    values = dict(read_settings_file(tree, path))
    label = workspace.format_path(path)
    reject_newer_format(tree, workspace)
    if values.pop("format", None) not in range(1, FORMAT_VERSION + 1):
        raise UsageError(f"{label}: needs format = {FORMAT_VERSION}")
    fields = {key: _parse_value(label, key, value) for key, value in values.items()}
    config = create_default_config(workspace)._replace(**fields)
    return config._replace(instructions=resolve_instructions_path(tree, workspace, config.instructions, label))


def resolve_instructions_path(tree: Tree, workspace: Workspace, raw_path: str, source: str) -> str:
    """Return the tree path of the shared instructions. `source` names the file or option that gave `raw_path`."""
    normalized_path = posixpath.normpath(raw_path.replace("\\", "/").removeprefix("~/"))
    path = tree.resolve_parent(tree.join_relative("", normalized_path))
    if not workspace.can_import(path) or not path.lower().endswith((".md", ".markdown", ".mdc", ".txt")):
        raise UsageError(f"{source}: the shared text must be a Markdown file inside the repository, not {raw_path!r}")
    if workspace.is_home and "/" not in path:
        raise UsageError(f"{source}: nothing is written directly in the home directory; choose a path in the brain")
    return path


def render_config(current_text: str, config: Config) -> str:
    """Return `current_text` with the values that a plan can change set from `config`. Comments are preserved."""
    import tomlkit

    bom = "\ufeff" if current_text.startswith("\ufeff") else ""
    document = tomlkit.parse(current_text.removeprefix(bom) or _TEMPLATE)
    values: dict[str, Any] = {
        "format": FORMAT_VERSION,
        "harnesses": list(config.harnesses),
        "links": config.links,
        "instructions": config.instructions,
    }
    if config.ignore:
        values["ignore"] = list(config.ignore)
    if config.allow_degraded:
        values["allow_degraded"] = list(config.allow_degraded)
    for key, value in values.items():
        if document.get(key) != value:
            document[key] = value
    return bom + tomlkit.dumps(document)


def serialize_accept_rule(rule: AcceptRule) -> dict[str, Any]:
    """Return `rule` as an `[[accept]]` table."""
    values = {
        "id": rule.finding_id,
        "kind": rule.kind,
        "path": rule.path,
        "harness": rule.harness,
        "line": rule.line,
        "digest": rule.content_digest,
    }
    return {key: value for key, value in values.items() if value is not None}


def _matches_any_pattern(path: str, patterns: tuple[str, ...]) -> bool:
    """A pattern matches a path or any directory above it."""
    for raw_pattern in patterns:
        pattern = raw_pattern.replace("\\", "/").removeprefix("~/").removeprefix("./").strip("/")
        globs = {pattern, pattern.removeprefix("**/")}
        for ancestor in list_ancestors(path)[1:]:
            if any(ancestor == glob or fnmatchcase(ancestor, glob) for glob in globs):
                return True
    return False


def _reject_external_symlinks(tree: Tree, workspace: Workspace) -> None:
    """A project's brain may be untrusted. A git-ignored symlink is allowed, since a clone cannot have created it."""
    if workspace.is_home or not is_within(workspace.brain, ""):
        return
    paths = [path for path in tree.walk_files(workspace.brain) if not workspace.can_import(tree.resolve_path(path))]
    cloned_paths = sorted(set(paths) - tree.find_ignored(paths).keys())
    if cloned_paths:
        raise UsageError(
            f"{cloned_paths[0]}: is a link that leaves the repository; replace it with a copy, or delete it"
        )


def _parse_value(label: str, key: str, value: Any) -> Any:
    if key == "writeback":
        if value not in list(WritebackPolicy):
            raise UsageError(f'{label}: writeback must be "propose", "auto" or "off"')
        return WritebackPolicy(value)
    if key in _SCALAR_KEYS:
        expected_type, type_description = _SCALAR_KEYS[key]
        if not isinstance(value, expected_type):
            raise UsageError(f"{label}: {key} must be {type_description}")
        return value
    items = value if isinstance(value, list) else [value]
    if key == "accept":
        return tuple(_parse_accept_rule(label, item) for item in items)
    if key not in _LIST_KEYS:
        known_keys = ", ".join(["format", *_LIST_KEYS, *_SCALAR_KEYS, "accept"])
        raise UsageError(f"{label}: unknown key {key!r}; the keys are {known_keys}")
    if not all(isinstance(item, str) for item in items):
        raise UsageError(f"{label}: {key} must be a list of strings")
    if key == "harnesses":
        return tuple(item.strip().lower() for item in items)
    return tuple(items)


def _parse_accept_rule(label: str, table: Any) -> AcceptRule:
    if not isinstance(table, dict) or "kind" not in table or not isinstance(table.get("path"), str):
        raise UsageError(f"{label}: each [[accept]] needs a kind and a path")
    return AcceptRule(
        kind=table["kind"],
        path=table["path"],
        harness=table.get("harness"),
        line=table.get("line"),
        finding_id=table.get("id"),
        content_digest=table.get("digest"),
    )
