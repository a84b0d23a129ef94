"""The lock's record of one adapter: where it is and how it refers to the brain."""

from enum import StrEnum
from typing import NamedTuple

from .models.asset_kind import AssetKind

# A rule with a name has a harness's own header, and a codec writes it. One without is a plain copy.
_MARKDOWN_KINDS = (AssetKind.INSTRUCTIONS, AssetKind.ALIAS, AssetKind.RULE)
_PROFILE_KINDS = (AssetKind.PROFILE_FILE, AssetKind.REVIEWED_MEMORY, AssetKind.ROUTINES)


class Mechanism(StrEnum):
    """How an adapter delivers its sources. The values appear in JSON."""

    LINK = "link"
    INCLUDE = "include"
    CONFIG = "config"
    COPY = "copy"
    READ_ONLY = "kept"


class AdapterRecord(NamedTuple):
    """A symlink, a file of include lines followed by copies of brain files, or an entry in a settings file."""

    path: str
    harness: str
    kind: AssetKind = AssetKind.INSTRUCTIONS
    directory: str = ""  # the package or profile that it serves
    name: str = ""  # the asset that it delivers, for the kinds that have names
    key: tuple[str, ...] = ()  # the entry in the settings file `path`, if only that entry is the adapter
    link: str = ""
    includes: tuple[str, ...] = ()
    copies: tuple[str, ...] = ()
    is_filtered: bool = False  # the copy omits the blocks that the harness would reject
    is_read_only: bool = False  # another program owns the file, so its edits are imported but it is never written
    is_git_ignored: bool = False  # the record belongs in the private lock
    is_imported: bool = False  # the asset was found at this location, as opposed to generated for it
    is_memory: bool = False  # it delivers approved memory
    has_secret: bool = False  # a block with a credential stays in the file, so it cannot become a symlink
    reason: str = ""  # why this mechanism was chosen; shown, never stored

    @property
    def id(self) -> str:
        return "#".join([self.path, *self.key]) if self.key else self.path

    @property
    def mechanism(self) -> Mechanism:
        if self.is_read_only:
            return Mechanism.READ_ONLY
        if self.link:
            return Mechanism.LINK
        if not self.includes:
            return Mechanism.COPY
        return Mechanism.CONFIG if self.key else Mechanism.INCLUDE

    @property
    def sources(self) -> tuple[str, ...]:
        """The brain paths that it delivers."""
        return (self.link,) if self.link else (*self.includes, *self.copies)

    @property
    def is_markdown(self) -> bool:
        """Whether it is a Markdown file that is compared and merged block by block."""
        return self.kind in _MARKDOWN_KINDS and not self.name

    @property
    def is_file_adapter(self) -> bool:
        """Whether it belongs in `Lock.adapters`, as opposed to `Lock.assets`."""
        return self.is_markdown or self.kind in _PROFILE_KINDS

    @property
    def has_recorded_content(self) -> bool:
        """Whether its content cannot be derived from the record, and so needs an entry in the local state."""
        if self.is_read_only:
            return True
        if self.link:
            return False
        return bool(self.copies) or self.kind not in (AssetKind.INSTRUCTIONS, AssetKind.ALIAS)
