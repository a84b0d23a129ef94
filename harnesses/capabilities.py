"""The optional capabilities of a `HarnessSpec`. Callers test for these instead of a harness's name."""

import re
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from ..core.filesystem.tree import Tree
from ..core.formats.parsing import read_setting

if TYPE_CHECKING:
    from .repository import Repository


class DirectoryVariable(NamedTuple):
    """The environment variable that relocates a harness's user-level directory."""

    name: str
    subdirectory: str | None = None  # appended to the variable's value


class RuleActivation(StrEnum):
    """The condition on which a harness loads a rule file."""

    ALWAYS = "always"
    MATCHING = "matching"  # the model works on a file that matches the rule's globs
    REQUESTED = "requested"  # the model selects the rule by its description
    MANUAL = "manual"


class SizeUnit(StrEnum):
    BYTES = "bytes"
    CHARACTERS = "characters"


class SizeLimit(NamedTuple):
    """The size at which a harness truncates instruction files."""

    default: int
    unit: SizeUnit
    is_cumulative: bool  # the limit applies to the sum of the project files instead of to each file
    description: str
    config_path: str | None = None  # the project settings file that can override `default`
    config_key: str | None = None
    head_fraction: float = 1.0  # the fractions of the limit that are kept from the start and the end of a file
    tail_fraction: float = 0.0

    def get_limit(self, tree: Tree) -> int:
        """Return the limit that the project in `tree` configures, or `default`."""
        if self.config_path is None or self.config_key is None:
            return self.default
        limit = read_setting(tree, self.config_path, self.config_key)
        return limit if isinstance(limit, int) else self.default


class FilterMatch(NamedTuple):
    """The lines of a text that match a rule of a content filter."""

    rule: str
    first_line: int
    last_line: int


class ContentFilter(NamedTuple):
    """A scanner with which a harness rejects a whole file or memory entry."""

    scan: Callable[[str], FilterMatch | None]
    scan_memory: Callable[[str], FilterMatch | None]
    filter_text: Callable[[str], str]  # removes the blocks that `scan` matches


class ImportScanner(NamedTuple):
    """The parser of a harness that treats every `@word` outside backticks as an import.

    Such a harness pairs backticks across the whole file, so an unpaired one turns later code into imports.
    """

    find_imports: Callable[[str], Sequence[re.Match[str]]]
    find_code_spans: Callable[[str], list[range]]

    def remove_imports(self, text: str) -> str:
        """Return `text` without its imports, which the harness replaces with a file's content or an error."""
        for match in reversed(self.find_imports(text)):
            text = text[: match.start()] + text[match.end() :]
        return text


class MemoryLimit(NamedTuple):
    """How much of its memory file a harness loads."""

    line_count: int
    character_count: int

    def is_exceeded(self, text: str) -> bool:
        return text.count("\n") > self.line_count or len(text) > self.character_count


class MemorySection(NamedTuple):
    """The section of an instruction file to which a harness appends the facts that it saves."""

    heading: str

    def find_sections(self, text: str) -> list[re.Match[str]]:
        if self.heading not in text:
            return []
        return list(self._compile_pattern().finditer(text))

    def remove_sections(self, text: str) -> str:
        return self._compile_pattern().sub("", text)

    def _compile_pattern(self) -> re.Pattern[str]:
        return re.compile(rf"(?ms)^{re.escape(self.heading)}[ \t]*\r?\n.*?(?=^#{{1,2}} |^<!-- samebrain|\Z)")


class MemoryFormat(StrEnum):
    NOTES = "notes"  # Markdown: one fact if the file has front matter, else one for each statement
    ENTRIES = "entries"  # entries between separator lines
    SECTION = "section"  # the `MemorySection` of an instruction file
    STATE = "state"  # structured state, which `MemorySpec.read_facts` decodes


class MemorySource(NamedTuple):
    """A file in which a harness stores facts that it learned."""

    path: str
    harness: str
    agent: str = ""  # empty for the default agent
    format: MemoryFormat = MemoryFormat.NOTES
    is_editable: bool = False  # a fact may be removed from the file once the brain has it


class ProposedFact(NamedTuple):
    """A fact read from a `MemorySource`."""

    text: str
    harness: str
    path: str
    line: int = 1
    agent: str = ""  # empty for the default agent
    metadata: dict[str, Any] = {}


class MemoryLocations(NamedTuple):
    """Where a harness stores memory, in a project or at user level."""

    files: tuple[str, ...] = ()
    directories: tuple[str, ...] = ()  # searched recursively for files that end in `MemorySpec.suffix`
    agent_directories: tuple[str, ...] = ()  # each has one such directory for each agent
    find_sources: "Callable[[Repository], Iterable[MemorySource]] | None" = None


class MemorySpec(NamedTuple):
    """Where and how a harness stores the facts that it learned."""

    project: MemoryLocations = MemoryLocations()
    user: MemoryLocations = MemoryLocations()
    suffix: str = ".md"
    is_editable: bool = False  # the model edits these files itself, so the harness tolerates external edits
    follows_symlinks: bool = False
    skips_block_quotes: bool = False  # the harness writes its own boilerplate as block quotes
    read_facts: Callable[[Tree, MemorySource], Iterable[ProposedFact]] | None = None
