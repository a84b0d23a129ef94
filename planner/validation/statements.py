"""Compares the texts that a harness loads, statement by statement."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import combinations

from ...core.markdown.block_kind import BlockKind
from ...core.markdown.blocks import Block, normalize_whitespace, split_blocks
from ...harnesses.registry import HARNESSES
from ...harnesses.spec import LoadedFile


@lru_cache(maxsize=16384)
def list_statements(text: str) -> tuple[Block, ...]:
    """Return the blocks of `text` that say something, including those inside managed regions."""
    statements: list[Block] = []
    for block in split_blocks(text).blocks:
        if block.kind == BlockKind.REGION:
            statements += list_statements(block.text.partition("\n")[2])
        elif block.kind != BlockKind.BREAK and block.key:
            statements.append(block)
    return tuple(statements)


@lru_cache(maxsize=16384)
def find_missing_statements(text: str, other_texts: tuple[str, ...]) -> tuple[Block, ...]:
    """Return the statements of `text` that none of `other_texts` has."""
    blocks = [
        block for block in list_statements(text) if not any(block.key in _get_keys(other) for other in other_texts)
    ]
    if not blocks:
        return ()
    # Truncation or a paste without a blank line moves the ends of blocks, so the words themselves decide.
    normalized_text = normalize_whitespace(" ".join(other_texts))
    return tuple(
        block
        for block in blocks
        if normalize_whitespace(block.key) not in normalized_text
        and normalize_whitespace(block.text) not in normalized_text
    )


def find_repeated_statements(files: list[LoadedFile]) -> dict[str, tuple[str, str]]:
    """Map the key of each long statement that two of `files` have to their paths. A repeat in one file is ignored."""
    paths_by_key = {}
    for first, second in combinations([file for file in files if not file.is_on_demand], 2):
        shared_keys = _get_long_keys(first.text) & _get_long_keys(second.text)
        paths_by_key.update(dict.fromkeys(shared_keys, (first.path, second.path)))
    return paths_by_key


def collect_sent_keys(texts: Iterable[str]) -> set[str]:
    """Return the keys of the statements in `texts`, in each form in which a harness may have sent them."""
    keys: set[str] = set()
    for text in texts:
        for sent_text in {text, *(harness.get_sent_text(text) for harness in HARNESSES.values())}:
            keys |= _get_keys(sent_text)
    return keys


@lru_cache(maxsize=16384)
def _get_keys(text: str) -> frozenset[str]:
    return frozenset(block.key for block in list_statements(text))


@lru_cache(maxsize=16384)
def _get_long_keys(text: str) -> frozenset[str]:
    return frozenset(block.key for block in list_statements(text) if block.is_long)
