"""Imports the source directory of another configuration generator, during the first migration only.

The files that it has generated are merged like any other copies.
"""

from ...brain.diagnostic import DiagnosticKind
from ...core.errors import FileReadError
from ...core.filesystem.tree import EntryKind, join_path
from ...core.markdown.blocks import split_blocks
from ...core.merge.conflicts import Origin
from ...harnesses.codecs.agents import AgentCodec
from ...harnesses.codecs.commands import CommandCodec, find_markdown_assets
from ...harnesses.codecs.servers import ServerCodec
from ...harnesses.codecs.skills import find_skills
from ..agents import import_agent
from ..builder import PlanBuilder
from ..commands import import_command
from ..instruction_sources import Source, split_secret_blocks
from ..item import ImportItem, ImportSkippedError
from ..servers import import_server
from ..skills import import_skill
from .generator_source import GeneratorSource
from .ruler import RulerSource
from .rulesync import RulesyncSource

# The generators' names for harnesses, where they differ from samebrain's.
_HARNESS_ALIASES = {"claudecode": "claude", "codexcli": "codex", "geminicli": "gemini", "gemini-cli": "gemini"}
_UNIMPORTED_FILES = (".aiignore", "hooks.json", "permissions.json")


def _find_generators(builder: PlanBuilder) -> list[GeneratorSource]:
    if not builder.is_first or builder.workspace.is_home:
        return []
    return [
        generator
        for generator in (RulesyncSource(builder), RulerSource(builder))
        if builder.original.get_kind(generator.directory) == EntryKind.DIRECTORY
        and not builder.config.is_ignored(generator.directory)
    ]


def read_generator_instructions(builder: PlanBuilder) -> list[Source]:
    """Return the generators' files that are merged into the shared instructions."""
    sources = []
    for generator in _find_generators(builder):
        for file in generator.iter_instruction_files():
            document = split_blocks(file.body.lstrip("\r\n"))
            blocks, _ = split_secret_blocks(builder, file.path, document.blocks)
            if not builder.original.find_ignored([file.path]):
                sources.append(Source(file.path, [Origin(file.path, "")], document._replace(blocks=tuple(blocks))))
    return sources


def import_generator_assets(builder: PlanBuilder) -> None:
    """Import the generators' rules, commands, agents, skills and servers, and enable the harnesses that they target."""
    for generator in _find_generators(builder):
        for item in generator.iter_items():
            _import_item(item)
        for target in generator.read_targets():
            builder.enable_harness(_HARNESS_ALIASES.get(target, target))
        builder.record_imported_path(generator.directory)
        message = f"is imported. So that it does not overwrite the adapters, {generator.removal_hint}"
        builder.add_diagnostic(DiagnosticKind.WARNING, generator.directory, message)
        for name in _UNIMPORTED_FILES:
            path = join_path(generator.directory, name)
            if builder.original.exists(path):
                message = "is not imported; what it generated stays in the tools' own files"
                builder.add_diagnostic(DiagnosticKind.SKIPPED, path, message)


def _import_item(item: ImportItem) -> None:
    codec = item.codec
    repository = item.builder.get_repository()
    try:
        if isinstance(codec, CommandCodec):
            import_command(item, codec, find_markdown_assets(repository, codec.brain_directory_name))
        elif isinstance(codec, AgentCodec):
            import_agent(item, codec)
        elif isinstance(codec, ServerCodec):
            import_server(item, codec)
        else:
            import_skill(item, find_skills(repository))
    except ImportSkippedError as error:
        item.builder.add_diagnostic(DiagnosticKind.SKIPPED, item.location.path, str(error))
    except FileReadError as error:
        item.builder.add_diagnostic(DiagnosticKind.SKIPPED, error.path, error.cause, error.line)
