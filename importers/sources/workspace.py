"""Imports an agent workspace: a directory with SOUL.md or IDENTITY.md, other Markdown files, memory and skills."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ...brain import assemble
from ...brain.models.agent import AGENT_CONFIG_FILE, read_agent
from ...core.errors import FileReadError
from ...core.filesystem.tree import EntryKind, Tree, join_path
from ...core.filesystem.working_tree import DEPENDENCY_DIRECTORIES
from ...core.formats.mappings import remove_empty_values
from ...harnesses.codecs.workspaces import is_workspace
from ...harnesses.profiles import find_skills
from ..agent_files import AgentFileImporter

_MAX_SEARCH_DEPTH = 3
_UNSEARCHED_DIRECTORIES = (*DEPENDENCY_DIRECTORIES, "skills", "memory", "templates")
_CONVENTIONAL_FILES = (*assemble.DEFAULT_READ_ORDER, "AGENTS.md", "USER.md", "RULES.md", "TOOLS.md")
_CANONICAL_NAMES = {name.lower(): name for name in _CONVENTIONAL_FILES}
_EXCLUDED_FILES = ("readme.md", "license.md", "changelog.md", "claude.md", "gemini.md", assemble.BRIEF_FILE)
_PLACEHOLDER_PREFIXES = ("_", "(", "[", "{", "<")


class Identity(NamedTuple):
    name: str | None
    role: str | None


def find_workspaces(tree: Tree, directory: str = "", max_depth: int = _MAX_SEARCH_DEPTH) -> Iterator[str]:
    """Yield the workspaces in and below `directory`."""
    if is_workspace(tree, directory):
        yield directory
    if max_depth == 0:
        return
    for name in tree.list_children(directory):
        path = join_path(directory, name)
        if name not in _UNSEARCHED_DIRECTORIES and tree.get_kind(path) == EntryKind.DIRECTORY:
            yield from find_workspaces(tree, path, max_depth - 1)


def read_identity(tree: Tree, directory: str) -> Identity:
    """Read the workspace's IDENTITY.md. A value that is still a template's placeholder is None."""
    paths = [join_path(directory, name) for name in tree.list_directory(directory) if name.lower() == "identity.md"]
    text = "".join(tree.read_text_or_empty(path) for path in paths if not tree.is_symlink(path))

    def read_value(*labels: str) -> str | None:
        value = assemble.find_field_value(text, *labels)
        return value if value and not value.startswith(_PLACEHOLDER_PREFIXES) else None

    return Identity(read_value("name"), read_value("role", "creature"))


class WorkspaceImporter(AgentFileImporter):
    """Copies the workspace `profile.directory` into the agent's directory in the brain."""

    harness = "workspace"

    def import_all(self) -> None:
        """Import the files and agent.yaml, which is derived from them if neither side has one."""
        builder = self.builder
        self.import_files()
        source_path = join_path(self.profile.directory, AGENT_CONFIG_FILE)
        brain_path = join_path(self.agent_directory, AGENT_CONFIG_FILE)
        entry = self.read_file(source_path) if self.tree.is_file(source_path) else None
        if entry:
            self.import_file(source_path, brain_path, entry)
        elif not read_agent(builder.overlay, builder.workspace, self.agent_directory).config:
            builder.write_settings(brain_path, self.build_config())

    def import_files(self) -> set[str]:
        """Import the Markdown files and skills. Returns the canonical names of the skipped top-level files."""
        directory = self.profile.directory
        skipped_names = set()
        for name in self.tree.list_directory(directory):
            if not name.lower().endswith(".md") or name.lower() in _EXCLUDED_FILES:
                continue
            canonical_name = _CANONICAL_NAMES.get(name.lower()) or name
            if not self._import_markdown_file(join_path(directory, name), canonical_name):
                skipped_names.add(canonical_name)
        for path in self.tree.walk_files(join_path(directory, "memory")):
            relative_path = path.removeprefix(directory).lstrip("/")
            if relative_path.endswith(".md") and "/." not in relative_path:
                self._import_markdown_file(path, relative_path)
        for skill in find_skills(self.tree, self.profile):
            self.import_skill(skill)
        return skipped_names

    def build_config(self) -> dict[str, Any]:
        """Return the agent.yaml that the imported files imply."""
        identity = read_identity(self.tree, self.profile.directory)
        read_order = [
            name
            for name in assemble.DEFAULT_READ_ORDER
            if assemble.is_memory_file(name) or self.builder.overlay.exists(join_path(self.agent_directory, name))
        ]
        metadata = remove_empty_values({"display_name": identity.name, "description": identity.role})
        return {"metadata": metadata, "read_order": read_order}

    def _import_markdown_file(self, path: str, relative_path: str) -> bool:
        """Import `path` as `relative_path` in the agent's directory. Returns false if it is skipped."""
        workspace = self.builder.workspace
        brain_path = join_path(self.agent_directory, relative_path)
        if _is_memory_file(relative_path) and not workspace.is_home:
            brain_path = workspace.get_private_path(brain_path)
        try:
            entry = self.read_file(path)
            if entry and self.tree.read_text(path).strip():
                self.import_file(path, brain_path, entry)
        except FileReadError as error:
            self.skip_file(path, error.cause, error.line)
            return False
        return entry is not None


def _is_memory_file(relative_path: str) -> bool:
    is_log = relative_path.startswith("memory/") or relative_path.lower() == "dreams.md"
    return is_log or assemble.is_memory_file(relative_path)
