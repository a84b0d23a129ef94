"""The content of an adapter in comparable form, as desired, as recorded or as observed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ..core.formats.mappings import FlatFields, compute_field_digests
from ..core.markdown.blocks import split_blocks

BODY = "body"  # the key in `AdapterContent.texts` of an adapter's main text
FILE_DIGEST = ("file",)  # the only field of an adapter that is compared by its file digest
PERMISSION_ENTRY = "entry"  # with a digest, the field of one entry in a harness's permission settings
ALLOW_RULE = "allow"  # with a digest, the field of one allow rule that those entries grant


@dataclass(frozen=True, eq=False)
class AdapterContent:
    """The content of an adapter, independent of its formatting.

    Content with `fields` is compared by them. Other content is compared by the Markdown blocks of its body.
    """

    link: str | None = None  # the resolved target, if the adapter is a symlink
    includes: frozenset[str] = frozenset()  # the brain files that its include lines name
    stored_fields: FlatFields = field(default_factory=dict)
    # Computing the fields of a codec's document parses its Markdown, so it is deferred until two documents differ.
    document: object = None
    get_fields: Callable[[], FlatFields] | None = None
    texts: Mapping[str, str] = field(default_factory=dict)  # Markdown for a three-way merge, by BODY or file name
    # A format 1 lock has digests instead of `fields` and `texts`.
    stored_field_digests: frozenset[str] = frozenset()
    stored_block_digests: tuple[str, ...] = ()
    get_format_1_fields: Callable[[], FlatFields] | None = None  # `fields` in the form that such digests are made from

    @cached_property
    def fields(self) -> FlatFields:
        return self.get_fields() if self.get_fields else self.stored_fields

    @cached_property
    def field_digests(self) -> frozenset[str]:
        return self.stored_field_digests or frozenset(compute_field_digests(self.fields).split())

    @cached_property
    def block_digests(self) -> tuple[str, ...]:
        if not self.texts.get(BODY):
            return self.stored_block_digests
        return tuple(block.digest for block in split_blocks(self.texts[BODY]).blocks)

    def matches(self, other: "AdapterContent | None") -> bool:
        """Return whether `other` differs from this content in formatting at most."""
        if other is self:
            return True
        if other is None or self.link != other.link or self.includes != other.includes:
            return False
        if self.document is not None and self.document == other.document:
            return True
        if self.fields and other.fields:
            return self.fields == other.fields
        if self.field_digests or other.field_digests:
            return self._get_digests_comparable_with(other) == other._get_digests_comparable_with(self)
        return self.block_digests == other.block_digests

    def count_differences(self, other: "AdapterContent | None") -> int:
        """Return the number of fields and blocks that only one of the two contents has."""
        other = other or AdapterContent()
        field_count = len(self._get_digests_comparable_with(other) ^ other._get_digests_comparable_with(self))
        return field_count + len(set(self.block_digests) ^ set(other.block_digests))

    def _get_digests_comparable_with(self, other: "AdapterContent") -> frozenset[str]:
        if other.stored_field_digests and self.get_format_1_fields:
            return frozenset(compute_field_digests(self.get_format_1_fields()).split())
        return self.field_digests
