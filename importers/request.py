"""The options of one `migrate` or `sync`."""

from collections.abc import Mapping
from typing import NamedTuple


class SyncRequest(NamedTuple):
    sources: tuple[str, ...] = ()  # --from, as absolute paths
    to: tuple[str, ...] = ()  # the harnesses to enable
    prefer: str | None = None
    links: bool | None = None  # None keeps the setting in brain.toml
    instructions: str | None = None
    take_over: bool = False  # replace the files that a dotfile manager owns
    allow_degraded: bool = False
    share_allow: bool = False  # export allow rules to the other harnesses
    pasted: str | None = None  # the text of `--from -`
    name: str = ""  # for the agent in that text, or in a workspace
    skip: tuple[str, ...] = ()  # paths to add to `ignore`
    routes: Mapping[tuple[str, int], str] = {}  # by brain file and line: shared, private, drop or a harness
    texts: Mapping[str, str] = {}  # by brain file: its text without the hunks that the user left out
