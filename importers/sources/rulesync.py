"""Reads rulesync's source directory."""

from collections.abc import Iterator

from ...brain.diagnostic import DiagnosticKind
from ...core.formats.mappings import to_string_list
from ...core.formats.parsing import read_setting
from ...harnesses.codecs.base import Codec, Location, NativeDocument
from ...harnesses.codecs.commands import TranslatedCommandCodec
from ...harnesses.codecs.registry import get_codecs
from ...harnesses.rule_headers import parse_globs
from ..item import ImportItem
from .generator_source import ASSET_SYNTAX, GeneratorSource, MarkdownFile

# rulesync scopes a rule with the same front matter as this harness.
_RULE_SYNTAX = "cursor"
_LOCAL_ROOT_OUTPUT = "CLAUDE.local.md"  # generated from the rule that has `localRoot: true`


class RulesyncSource(GeneratorSource):
    """rulesync generates the root instructions from the rules that have `root: true`."""

    name = "rulesync"
    directory = ".rulesync"
    removal_hint = "remove it, rulesync.jsonc and any script or hook that runs `rulesync generate`"

    def iter_instruction_files(self) -> Iterator[MarkdownFile]:
        return (file for file in self.read_markdown_files(f"{self.directory}/rules") if file.fields.get("root") is True)

    def read_targets(self) -> list[str]:
        return to_string_list(read_setting(self.tree, "rulesync.jsonc", "targets"))

    def iter_items(self) -> Iterator[ImportItem]:
        if rule_codec := get_codecs(_RULE_SYNTAX).instruction_rules:
            yield from self._iter_rules(rule_codec)
        yield from self._iter_commands()
        yield from super().iter_items()

    def _iter_rules(self, codec: Codec) -> Iterator[ImportItem]:
        directory = f"{self.directory}/rules"
        for file in self.read_markdown_files(directory):
            if file.fields.get("localRoot") is True and self.tree.is_file(_LOCAL_ROOT_OUTPUT):
                message = f"is what {_LOCAL_ROOT_OUTPUT} was generated from, and that file stays"
                self.builder.add_diagnostic(DiagnosticKind.SKIPPED, file.path, message)
            elif file.fields.get("root") is not True:
                globs = parse_globs(file.fields.get("globs"))
                fields = {"description": file.fields.get("description"), "globs": globs, "alwaysApply": not globs}
                yield self.create_item(codec, _get_location(file, directory), NativeDocument(fields, file.body))

    def _iter_commands(self) -> Iterator[ImportItem]:
        directory = f"{self.directory}/commands"
        codec = TranslatedCommandCodec(ASSET_SYNTAX)
        for file in self.read_markdown_files(directory):
            document = NativeDocument({"description": file.fields.get("description")}, file.body)
            yield self.create_item(codec, _get_location(file, directory), document)


def _get_location(file: MarkdownFile, directory: str) -> Location:
    return Location(file.path, file.path[len(directory) + 1 : -len(".md")])
