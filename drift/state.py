"""The comparison of an adapter's desired, recorded and observed state, which `check` reports and `sync` acts on."""

from enum import Enum, auto
from typing import NamedTuple

from ..brain.recorded_state import AdapterContent
from ..core.errors import FileReadError


class AdapterState(Enum):
    IN_SYNC = auto()
    MISSING = auto()  # the brain needs the adapter, and it does not exist
    STALE = auto()  # only the brain changed
    EDITED = auto()  # only the adapter changed
    DIVERGED = auto()  # both changed, or they differ and no base says which one changed
    REPLACED = auto()  # a symlink became a file or got another target, or a file became a symlink
    WIDENED = auto()  # the adapter allows what the brain denies
    UNTRACKED = auto()  # something that samebrain did not write is at the adapter's location
    OBSOLETE = auto()  # the adapter is unchanged, and the brain no longer needs it
    UNREADABLE = auto()


class RecordedAdapter(NamedTuple):
    """What was last written or agreed at a location."""

    link: str | None = None  # the resolved target, if a symlink was written
    content: AdapterContent | None = None  # None if neither the local state nor git's history has it


class ObservedAdapter(NamedTuple):
    """What is at a location now."""

    content: AdapterContent | None = None  # None if nothing exists there
    error: FileReadError | None = None
    excess_permissions: tuple[str, ...] = ()  # what it allows and the desired state does not


def classify_adapter(
    desired: AdapterContent | None, recorded: RecordedAdapter | None, observed: ObservedAdapter
) -> AdapterState:
    """Return the state of one adapter of any kind.

    `desired` is None if the brain needs no adapter at the location, and `recorded` is None if the lock has none.
    """
    if observed.error:
        return AdapterState.UNREADABLE
    if observed.content is None:
        return AdapterState.IN_SYNC if desired is None else AdapterState.MISSING
    if observed.content.matches(desired) and not observed.excess_permissions:
        return AdapterState.IN_SYNC
    if recorded is None:
        return AdapterState.UNTRACKED
    if observed.content.link != recorded.link:
        return AdapterState.REPLACED
    if observed.excess_permissions:
        return AdapterState.WIDENED
    return _classify_difference(desired, recorded.content, observed.content)


def _classify_difference(
    desired: AdapterContent | None, base: AdapterContent | None, observed: AdapterContent
) -> AdapterState:
    if observed.matches(base):
        return AdapterState.OBSOLETE if desired is None else AdapterState.STALE
    if desired is not None and desired.matches(base):
        return AdapterState.EDITED
    return AdapterState.DIVERGED
