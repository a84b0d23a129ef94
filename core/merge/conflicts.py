"""Merge conflicts and their resolutions."""

from typing import NamedTuple

from ..hashing import compute_digest

BRAIN = "brain"  # the origin of text that the brain already has


class Origin(NamedTuple):
    """The location of one side of a conflict."""

    path: str
    harness: str
    line: int = 0  # 0 stands for the whole file
    line_count: int | None = None  # None: as many lines as the side's text has
    is_imported: bool = False  # this plan has already written the text into the brain

    @property
    def is_in_brain(self) -> bool:
        """Whether the brain has the text already, either stored or imported by this plan."""
        return self.harness == BRAIN or self.is_imported


class Side(NamedTuple):
    """One version of the conflicting text."""

    text: str  # empty if this side deleted the block
    origins: tuple[Origin, ...]


class Choice(NamedTuple):
    """The resolution of a conflict: the index of the side to keep, a replacement text or, with neither, all sides."""

    side: int | None = None
    text: str | None = None


KEEP_BOTH = Choice()


class Conflict(NamedTuple):
    """Versions of one block or field between which the user must choose."""

    path: str  # the brain file that receives the resolved text
    section: str
    sides: tuple[Side, ...]

    @property
    def id(self) -> str:
        return compute_digest("\0".join([self.path, self.section, *(side.text for side in self.sides)]))
