"""Reads ruler's source directory."""

from collections.abc import Iterator

from ...core.formats.mappings import to_string_list
from ...core.formats.parsing import read_setting
from .generator_source import GeneratorSource, MarkdownFile


class RulerSource(GeneratorSource):
    """ruler concatenates all of its Markdown files, except skills and agents, into the root instructions."""

    name = "ruler"
    directory = ".ruler"
    removal_hint = "remove it and any script or hook that runs `ruler apply`; `ruler revert` would delete the adapters"

    def iter_instruction_files(self) -> Iterator[MarkdownFile]:
        return self.read_markdown_files(self.directory, (f"{self.directory}/skills/", f"{self.directory}/agents/"))

    def read_targets(self) -> list[str]:
        return to_string_list(read_setting(self.tree, f"{self.directory}/ruler.toml", "default_agents"))
