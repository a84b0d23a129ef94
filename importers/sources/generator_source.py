"""The layout that the source directories of rulesync and ruler have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...brain.models.agent import sanitize_agent_name
from ...core.errors import FileReadError
from ...core.filesystem.tree import get_basename, join_path
from ...core.formats.front_matter import parse_front_matter
from ...core.formats.mappings import get_mapping
from ...core.formats.parsing import read_setting
from ...harnesses.codecs.base import Codec, Location, NativeDocument
from ...harnesses.codecs.registry import get_codecs
from ...harnesses.spec import list_markdown_files
from ..builder import PlanBuilder
from ..item import ImportItem

# Both generators store agents, commands, skills and servers in this harness's syntax.
ASSET_SYNTAX = "claude"
_SERVER_TABLES = {"mcp.json": "mcpServers", ".mcp.json": "mcpServers", "ruler.toml": "mcp_servers"}


class MarkdownFile(NamedTuple):
    path: str
    fields: dict[str, Any]
    body: str


class GeneratorSource(ABC):
    """Reads the source directory of one generator."""

    name: str
    directory: str
    removal_hint: str

    def __init__(self, builder: PlanBuilder) -> None:
        self.builder = builder
        self.tree = builder.original

    @abstractmethod
    def iter_instruction_files(self) -> Iterator[MarkdownFile]:
        """Yield the files from which the root instructions are generated."""

    @abstractmethod
    def read_targets(self) -> list[str]:
        """Return the generator's names of the harnesses for which it is configured."""

    def iter_items(self) -> Iterator[ImportItem]:
        """Yield every asset other than the root instructions."""
        codecs = get_codecs(ASSET_SYNTAX)
        if codecs.agents:
            yield from self._iter_agents(codecs.agents)
        if codecs.skills:
            yield from self._iter_skills(codecs.skills)
        if codecs.servers:
            yield from self._iter_servers(codecs.servers)

    def create_item(self, codec: Codec, location: Location, document: NativeDocument) -> ImportItem:
        is_private = bool(self.tree.find_ignored([location.path]))
        return ImportItem(self.builder, codec, location, document, is_private=is_private, origin_harness=self.name)

    def read_markdown_files(self, directory: str, excluded_prefixes: tuple[str, ...] = ()) -> Iterator[MarkdownFile]:
        """Yield the Markdown files at any depth of `directory`. An unreadable one is listed as skipped."""
        for path in list_markdown_files(self.tree, directory):
            if path.startswith(excluded_prefixes) or not self._can_read(path):
                continue
            try:
                yield MarkdownFile(path, *parse_front_matter(self.tree.read_text(path), path))
            except FileReadError as error:
                self.builder.skip_path(path, error.cause, error.line)

    def _can_read(self, path: str) -> bool:
        return self.builder.workspace.can_import(self.tree.resolve_path(path))

    def _iter_agents(self, codec: Codec) -> Iterator[ImportItem]:
        for file in self.read_markdown_files(f"{self.directory}/subagents"):
            name = sanitize_agent_name(str(file.fields.get("name") or get_basename(file.path)[: -len(".md")]))
            fields = {key: file.fields[key] for key in ("name", "description") if key in file.fields}
            document = NativeDocument(fields | get_mapping(file.fields, "claudecode"), file.body)
            yield self.create_item(codec, Location(file.path, name), document)

    def _iter_skills(self, codec: Codec) -> Iterator[ImportItem]:
        repository = self.builder.get_repository(self.tree)
        skills_directory = f"{self.directory}/skills"
        for name in self.tree.list_directory(skills_directory):
            location = Location(join_path(skills_directory, name), name)
            if not self._can_read(location.path):
                continue
            try:
                document = codec.read_document(repository, location)
            except FileReadError as error:
                self.builder.skip_path(error.path, error.cause, error.line)
                continue
            if document:
                yield self.create_item(codec, location, document)

    def _iter_servers(self, codec: Codec) -> Iterator[ImportItem]:
        for file_name, table_name in _SERVER_TABLES.items():
            path = join_path(self.directory, file_name)
            if not self._can_read(path):
                continue
            for name, fields in get_mapping(read_setting(self.tree, path, table_name)).items():
                location = Location(path, name, (table_name, name))
                yield self.create_item(codec, location, NativeDocument(get_mapping(fields)))
