"""The named agents of a brain. Each has a directory, with its configuration in agent.yaml."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from ...core.errors import FileReadError, UsageError
from ...core.filesystem.tree import Tree, get_basename, is_within, join_path
from ...core.formats.mappings import filter_mappings, get_mapping, get_nested, to_string_list
from ...core.formats.parsing import read_settings_file
from ...core.hashing import compute_digest
from ...core.secrets import redact_secrets
from .. import assemble
from ..workspace import Workspace
from .permissions import TOOL_GROUPS, Decision, PermissionSet, ToolPolicy
from .writeback import WritebackPolicy

AGENT_CONFIG_FILE = "agent.yaml"
PERSONA_FILE = "SOUL.md"
ASSEMBLE_SCRIPT = "assemble.py"
READ_ORDER = [PERSONA_FILE, "USER.md", "MEMORY.md"]
_MAX_NAME_LENGTH = 64
_SLUG_DIGEST_SIZE = 3


class Agent(NamedTuple):
    """An agent directory and the content of its agent.yaml."""

    name: str
    directory: str
    config: dict[str, Any]

    @property
    def spec(self) -> dict[str, Any]:
        return get_mapping(self.config, "spec")

    @property
    def permissions(self) -> PermissionSet:
        return PermissionSet(self.spec)

    @property
    def servers(self) -> list[dict[str, Any]]:
        """The agent's own MCP servers."""
        servers = filter_mappings(get_nested(self.spec, "tools", "mcp_servers"))
        return [server for server in servers if server.get("name")]

    @property
    def origins(self) -> list[str]:
        """The names of the harnesses that the agent was imported from."""
        return to_string_list(self.config.get("origins"))

    @property
    def description(self) -> str:
        return str(get_nested(self.config, "metadata", "description") or f"Works as the agent named {self.name}.")

    @property
    def slug(self) -> str:
        """The name in a form that every harness accepts."""
        if not self.name.isascii():
            return f"agent-{compute_digest(self.name, _SLUG_DIGEST_SIZE)}"
        return re.sub(r"[^a-z0-9]+", "-", self.name).strip("-")

    @property
    def writeback(self) -> WritebackPolicy:
        value = get_nested(self.spec, "lifecycle", "writeback")
        if value is False:  # YAML parses an unquoted `off` as a boolean
            return WritebackPolicy.OFF
        return WritebackPolicy(value) if value in list(WritebackPolicy) else WritebackPolicy.PROPOSE

    @property
    def keeps_log(self) -> bool:
        """Whether the agent is told to write a daily log."""
        if self.config.get("daily_log") is False:
            return False
        return self.permissions.can_write and self.writeback != WritebackPolicy.OFF

    def get_harness_settings(self, harness: str) -> dict[str, Any]:
        """Return the settings that are specific to `harness`, under their native keys."""
        return get_mapping(self.config, "harnesses", harness)

    def list_directories(self, workspace: Workspace) -> list[str]:
        """Return the agent's directory and, if that is shared, its private counterpart."""
        if is_within(self.directory, workspace.private_directory):
            return [self.directory]
        return [self.directory, workspace.get_private_path(self.directory)]

    def get_memory_directory(self, workspace: Workspace) -> str:
        """Return the directory for new facts, which is private in a project."""
        return self.directory if workspace.is_home else self.list_directories(workspace)[-1]

    def list_persona_files(self, tree: Tree, workspace: Workspace) -> tuple[str, ...]:
        """Return the non-empty prompt files, other than memory, in read order."""
        reader = create_file_reader(tree, workspace)
        names = assemble.list_prompt_files(reader, self.directory)
        paths = (join_path(self.directory, name) for name in names if not assemble.is_memory_file(name))
        return tuple(path for path in paths if reader.read_text(path).strip())


def create_file_reader(tree: Tree, workspace: Workspace) -> assemble.FileReader:
    """Return a reader of `tree` that redacts secrets in memory files and ignores symlinks out of the repository."""

    def read_text(path: str) -> str:
        if not workspace.can_import(tree.resolve_path(path)):
            return ""
        text = tree.read_text_or_empty(path)
        if assemble.is_memory_file(get_basename(path)) or "/memory/" in path:
            return redact_secrets(text)
        return text

    def list_directory(directory: str) -> list[str]:
        return tree.list_directory(directory) if workspace.can_import(tree.resolve_path(directory)) else []

    return assemble.FileReader(read_text, list_directory)


def read_assemble_script() -> str:
    """Return the source of the script that is copied into each brain."""
    with open(assemble.__file__, encoding="utf-8") as file:
        return file.read()


def sanitize_agent_name(name: str) -> str:
    """Convert `name` to a directory name. The result is empty if `name` is a path or has no letters or digits."""
    if "/" in name or "\\" in name:
        return ""
    return re.sub(r"[^\w.-]+", "-", name.lower()).strip("-_.")[:_MAX_NAME_LENGTH]


def validate_spec(path: str, spec: Any) -> None:
    """Raise `FileReadError` for a malformed restriction in `spec`, which would otherwise mean no restriction."""
    _validate_mapping(path, "spec", spec)
    for key in ("tools", "permissions"):
        _validate_mapping(path, f"spec.{key}", get_nested(spec, key))
    permissions = get_mapping(spec, "permissions")
    for key in ("default", *TOOL_GROUPS):
        _validate_choice(path, f"spec.permissions.{key}", permissions.get(key), Decision)
    for rule in filter_mappings(permissions.get("rules")):
        _validate_choice(path, "spec.permissions.rules", rule.get("decision", ""), Decision)
    _validate_choice(path, "spec.tools.policy", get_nested(spec, "tools", "policy"), ToolPolicy)
    if writeback := get_nested(spec, "lifecycle", "writeback"):
        _validate_choice(path, "spec.lifecycle.writeback", writeback, WritebackPolicy)
    for key in ("allow", "deny"):
        if not isinstance(get_nested(spec, "tools", key), list | None):
            raise FileReadError(path, f"spec.tools.{key} must be a list, such as [read, search]")


def _validate_mapping(path: str, field: str, value: Any) -> None:
    if not isinstance(value, dict | None):
        raise FileReadError(path, f"{field} must be a mapping of keys to values")


def _validate_choice(path: str, field: str, value: Any, choices: Iterable[str]) -> None:
    choices = list(choices)
    if value is not None and value not in choices:
        raise FileReadError(path, f"{field} must be one of {', '.join(choices)}")


def read_agent(tree: Tree, workspace: Workspace, directory: str) -> Agent:
    """Read and validate the agent in `directory`."""
    config_path = join_path(directory, AGENT_CONFIG_FILE)
    if not workspace.can_import(tree.resolve_path(config_path)):
        raise FileReadError(config_path, "is a symlink that leaves the repository")
    config = read_settings_file(tree, config_path)
    validate_spec(config_path, config.get("spec"))
    return Agent(get_basename(directory), directory, config)


def find_agent_directories(tree: Tree, workspace: Workspace) -> dict[str, str]:
    """Map each agent name to its directory. A shared directory takes precedence over a private one."""
    directories: dict[str, str] = {}
    for parent in (join_path(workspace.brain, "agents"), join_path(workspace.private_directory, "agents")):
        for name in tree.list_directory(parent):
            directory = join_path(parent, name)
            if _is_agent_directory(tree, directory):
                directories.setdefault(name, directory)
    return directories


def _is_agent_directory(tree: Tree, directory: str) -> bool:
    """A directory that contains only memory is the private counterpart of another agent."""
    names = tree.list_directory(directory)
    return AGENT_CONFIG_FILE in names or any(name.lower() == PERSONA_FILE.lower() for name in names)


def find_agent(tree: Tree, workspace: Workspace, name: str) -> Agent:
    """Return the agent `name`. Raises `UsageError` if there is none."""
    directories = find_agent_directories(tree, workspace)
    directory = directories.get(name) or directories.get(sanitize_agent_name(name))
    if directory:
        return read_agent(tree, workspace, directory)
    if directories:
        raise UsageError(f"there is no agent named {name!r}; the agents are {', '.join(directories)}")
    raise UsageError(f"there is no agent named {name!r}; {workspace.format_path(workspace.brain)} has none")
