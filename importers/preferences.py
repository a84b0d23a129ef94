"""Resolves conflicts without asking, as `--prefer` specifies."""

from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from functools import partial

from ..brain.history import get_change_date
from ..brain.workspace import Workspace
from ..core.errors import UsageError
from ..core.filesystem.tree import get_basename
from ..core.merge.conflicts import KEEP_BOTH, Choice, Conflict, Origin, Side
from ..harnesses.codecs.skills import SHARED_SKILLS_DIRECTORY
from ..harnesses.registry import HARNESSES, SHARED_HARNESS
from ..harnesses.rendering import is_only_file
from ..harnesses.spec import AGENTS_FILE

OriginPredicate = Callable[[Origin], bool]


class Preference(StrEnum):
    """The values of `--prefer` other than the name of a harness."""

    BRAIN = "brain"
    NEWEST = "newest"
    BOTH = "both"


def validate_preference(prefer: str | None) -> None:
    """Raise `UsageError` unless `prefer` is None or a valid value of `--prefer`."""
    choices = [*HARNESSES, SHARED_HARNESS, *Preference]
    if prefer is not None and prefer not in choices:
        raise UsageError(f"--prefer: invalid choice {prefer!r}; choose from {', '.join(choices)}")


def rank_harness(prefer: str | None, harness: str) -> int:
    """Return a sort key by which the copies that `prefer` selects are imported before those of other harnesses.

    Copies are merged in pairs. If the preferred copy came third, the first two would already have been kept together.
    """
    preferred_harnesses = _list_preferred_harnesses(prefer)
    if harness in preferred_harnesses:
        return preferred_harnesses.index(harness)
    return len(preferred_harnesses)


def choose_preferred_side(workspace: Workspace, prefer: str | None, conflict: Conflict) -> Choice | None:
    """Return the answer that `prefer` gives to `conflict`. If it selects no single side, all sides are kept."""
    if prefer is None:
        return None
    if prefer == Preference.NEWEST:
        return _choose_newest_side(workspace, conflict.sides)
    for is_preferred in _iter_predicates(prefer):
        indexes = [index for index, side in enumerate(conflict.sides) if any(map(is_preferred, side.origins))]
        if indexes:
            # If the harness has supplied the brain's side too, its incoming copy wins.
            return Choice(min(indexes, key=lambda index: _is_brain_side(conflict.sides[index])))
    return KEEP_BOTH


def _list_preferred_harnesses(prefer: str | None) -> list[str]:
    """Return the harness `prefer`, then those whose files it reads."""
    if prefer == SHARED_HARNESS:
        return [SHARED_HARNESS]
    if prefer in HARNESSES:
        return [prefer, *HARNESSES[prefer].reads_files_of]
    return []


def _iter_predicates(prefer: str) -> Iterator[OriginPredicate]:
    """Yield the tests for an origin that `prefer` selects, in order of precedence."""
    for harness in _list_preferred_harnesses(prefer):
        yield partial(_is_owned_by, harness)
    if prefer in (Preference.BRAIN, SHARED_HARNESS):
        yield lambda origin: origin.is_in_brain


def _is_brain_side(side: Side) -> bool:
    return any(origin.is_in_brain for origin in side.origins)


def _is_owned_by(harness: str, origin: Origin) -> bool:
    if origin.harness == harness:
        return True
    file_name = get_basename(origin.path)
    if is_only_file(origin.path):
        return file_name == f"{harness}.md"
    # A shared file may be the brain's own, or lie in one harness's user-level directory.
    is_shared_file = file_name == AGENTS_FILE or f"/{SHARED_SKILLS_DIRECTORY}/" in f"/{origin.path}"
    return harness == SHARED_HARNESS and is_shared_file


def _get_change_time(workspace: Workspace, side: Side) -> float:
    line_count = side.text.count("\n") or 1
    dates = [get_change_date(workspace, origin, line_count) for origin in side.origins]
    return max((date.timestamp() for date in dates if date), default=0)


def _choose_newest_side(workspace: Workspace, sides: Sequence[Side]) -> Choice:
    change_times = [_get_change_time(workspace, side) for side in sides]
    newest_time = max(change_times)
    if change_times.count(newest_time) > 1:
        return KEEP_BOTH
    return Choice(change_times.index(newest_time))
