"""Queries about the sides of a conflict."""

from datetime import datetime

from ..brain.history import get_change_date
from ..brain.workspace import Workspace
from ..core.merge.conflicts import KEEP_BOTH, Choice, Conflict, Origin, Side


def get_origin_date(workspace: Workspace, side: Side, origin: Origin) -> datetime | None:
    """Return when the text of `side` last changed in the file of `origin`, or None if that file is missing."""
    return get_change_date(workspace, origin, side.text.count("\n") or 1)


def get_side_date(workspace: Workspace, side: Side) -> datetime | None:
    """Return the latest date among the origins of `side`."""
    dates = [get_origin_date(workspace, side, origin) for origin in side.origins]
    return max((date for date in dates if date), default=None)


def join_side_texts(conflict: Conflict) -> str:
    """Return the texts of all sides, one after another, as the initial text for editing."""
    return "".join(side.text.rstrip("\r\n") + "\n" for side in conflict.sides if side.text)


def find_matching_choice(conflict: Conflict, chosen_side: Side) -> Choice:
    """Choose the side of `conflict` that comes from the same file as `chosen_side`, or all sides if none does."""
    chosen_paths = {origin.path for origin in chosen_side.origins}
    for index, side in enumerate(conflict.sides):
        if any(origin.path in chosen_paths for origin in side.origins):
            return Choice(side=index)
    return KEEP_BOTH
