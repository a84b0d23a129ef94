"""Memory as facts. MEMORY.md has their text and may be edited; memory/facts.jsonl has their metadata."""

import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from ...core.filesystem.tree import Tree, join_path
from ...core.hashing import compute_digest
from ...core.markdown.blocks import normalize_whitespace
from ...core.text import get_newline, normalize_text
from ..assemble import BACKGROUND_NOTICE

MEMORY_FILE = "MEMORY.md"
USER_FILE = "USER.md"
METADATA_FILE = "memory/facts.jsonl"
STATE_FILE = "state.yaml"
SEPARATOR = "\n§\n"  # between the entries of a file in Hermes's format

_FACT_ID_DIGEST_SIZE = 5
_TAIL_LENGTH = 500  # the characters at the end of a file that are searched for a statement before appending
_MARKDOWN_HEADER = f"# Memory\n\n{BACKGROUND_NOTICE}\n\n"
_STATEMENT = re.compile(
    r"(?m)^(?:[-*+] +(?P<bullet>.*(?:\n+[ \t]+\S.*)*)"
    r"|(?!#{1,6} |<!--|---)(?P<paragraph>\S.*(?:\n(?![-*+] |#{1,6} ).*\S.*)*))\n?"
)


class Fact(NamedTuple):
    """One statement in a memory file."""

    text: str
    metadata: dict[str, Any]  # harness, file, learned_at, confidence, pinned, expires_at, approved_by and others
    id: str
    path: str = ""


class Statement(NamedTuple):
    """A bullet with its indented lines, or a paragraph."""

    offset: int
    text: str


def compute_fact_id(text: str) -> str:
    """Return an id that ignores line wrapping, letter case, backticks and a final period in `text`."""
    plain_text = normalize_whitespace(text.replace("`", ""))
    return compute_digest(plain_text.casefold().rstrip(".。"), _FACT_ID_DIGEST_SIZE)


def create_fact(text: str, metadata: dict[str, Any], path: str = "") -> Fact:
    return Fact(text, metadata, compute_fact_id(text), path)


def split_entries(text: str) -> list[str]:
    """Return the distinct entries of a memory file in Hermes's format."""
    entries = (entry.strip() for entry in normalize_text(text).split(SEPARATOR))
    return list(dict.fromkeys(filter(None, entries)))


def _get_statement_text(match: re.Match[str]) -> str:
    return (match["paragraph"] or match["bullet"].replace("\n  ", "\n")).strip()


def find_statements(markdown: str) -> list[Statement]:
    """Return the bullets and paragraphs of a Markdown memory file."""
    statements = (Statement(match.start(), _get_statement_text(match)) for match in _STATEMENT.finditer(markdown))
    return [statement for statement in statements if statement.text not in ("", BACKGROUND_NOTICE)]


def remove_statements(markdown: str, fact_ids: set[str]) -> str:
    """Return `markdown` without the statements whose ids are in `fact_ids`."""

    def replace_statement(match: re.Match[str]) -> str:
        return "" if compute_fact_id(_get_statement_text(match)) in fact_ids else match[0]

    return _STATEMENT.sub(replace_statement, markdown)


def _append_bullets(markdown: str, entries: Iterable[str]) -> str:
    if not markdown:
        markdown = _MARKDOWN_HEADER
    elif find_statements(markdown[-_TAIL_LENGTH:]):
        markdown = markdown.rstrip("\n") + "\n"
    return markdown + "".join(map(_format_bullet, entries))


def _format_bullet(entry: str) -> str:
    # Claude Code and Gemini CLI would load the file that a bare @path names.
    escaped_entry = re.sub(r"(?<!\S)@([^\s`]+)", r"`@\1`", entry)
    return "- " + re.sub(r"\n(?=.)", "\n  ", escaped_entry) + "\n"


def _parse_metadata(text: str) -> dict[str, dict[str, Any]]:
    """Map fact ids to metadata. A corrupt line, such as a merge conflict marker, is skipped."""
    metadata_by_id = {}
    for line in text.split("\n"):
        try:
            record = json.loads(line)
            metadata_by_id[record.pop("fact")] = record
        except (ValueError, KeyError, AttributeError, TypeError, RecursionError):
            continue
    return metadata_by_id


def _format_metadata(facts: Iterable[Fact]) -> str:
    records = ({"fact": fact.id} | fact.metadata for fact in facts if fact.metadata)
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


class FactStore:
    """The facts in one brain directory, which belongs to `agent_name` if that is given. Edits stay in memory."""

    def __init__(self, tree: Tree, directory: str, agent_name: str | None = None) -> None:
        self.directory = directory
        self.agent_name = agent_name
        self._metadata_path = join_path(directory, METADATA_FILE)
        memory_paths = [join_path(directory, MEMORY_FILE), join_path(directory, USER_FILE)]
        self._original_texts = {
            path: tree.read_text(path) if tree.is_file(path) else "" for path in (*memory_paths, self._metadata_path)
        }
        self._texts = {path: normalize_text(self._original_texts[path]) for path in memory_paths}
        self.facts = self._parse_facts()

    def _parse_facts(self) -> dict[str, Fact]:
        metadata_by_id = _parse_metadata(normalize_text(self._original_texts[self._metadata_path]))
        facts: dict[str, Fact] = {}
        for path, text in self._texts.items():
            if self._uses_separators(text):
                entries = split_entries(text)
            else:
                entries = [statement.text for statement in find_statements(text)]
            for entry in entries:
                fact_id = compute_fact_id(entry)
                facts.setdefault(fact_id, Fact(entry, metadata_by_id.get(fact_id, {}), fact_id, path))
        return facts

    def _uses_separators(self, text: str) -> bool:
        """An agent's files are in Hermes's format, unless they start with a Markdown heading."""
        return SEPARATOR in text or (bool(self.agent_name) and not text.lstrip().startswith("#"))

    def add_facts(self, facts: Iterable[Fact], file_name: str = MEMORY_FILE) -> None:
        """Append the new `facts` to `file_name`. An existing fact gains only the metadata keys that it lacks."""
        path = join_path(self.directory, file_name)
        new_entries = []
        for fact in facts:
            if existing := self.facts.get(fact.id):
                self.facts[fact.id] = existing._replace(metadata=fact.metadata | existing.metadata)
            else:
                self.facts[fact.id] = fact._replace(path=path, metadata=dict(fact.metadata))
                new_entries.append(fact.text.strip().replace(SEPARATOR, "\n"))
        if not new_entries:
            return
        text = self._texts[path]
        if not self._uses_separators(text):
            self._texts[path] = _append_bullets(text, new_entries)
        elif text.strip():
            self._texts[path] = SEPARATOR.join([text.strip(), *new_entries])
        else:
            self._texts[path] = SEPARATOR.join(new_entries)

    def remove_facts(self, fact_ids: set[str]) -> None:
        removed_facts = [self.facts.pop(fact_id) for fact_id in fact_ids & self.facts.keys()]
        for path in {fact.path for fact in removed_facts}:
            text = self._texts[path]
            if self._uses_separators(text):
                entries = (entry for entry in split_entries(text) if compute_fact_id(entry) not in fact_ids)
                self._texts[path] = SEPARATOR.join(entries)
            else:
                self._texts[path] = remove_statements(text, fact_ids)

    def update_metadata(self, fact_id: str, **updates: Any) -> None:
        """Set metadata keys of the fact `fact_id`. A value of None removes its key."""
        fact = self.facts[fact_id]
        metadata = {key: value for key, value in (fact.metadata | updates).items() if value is not None}
        self.facts[fact_id] = fact._replace(metadata=metadata)

    def render_changed_files(self) -> dict[str, str]:
        """Map the path of each changed file to its new content, in the file's original newline style."""
        texts = self._texts | {self._metadata_path: _format_metadata(self.facts.values())}
        changed_files = {}
        for path, text in texts.items():
            original_text = self._original_texts[path]
            if text != normalize_text(original_text):
                changed_files[path] = text.replace("\n", get_newline(original_text))
        return changed_files
