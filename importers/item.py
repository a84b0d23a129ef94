"""One skill, command, rule, agent or server that is being imported from a harness."""

from collections.abc import Collection
from typing import Any, NamedTuple

from ..brain.adapter_record import AdapterRecord
from ..brain.recorded_state import AdapterContent
from ..core.filesystem.tree import get_basename, is_within
from ..core.formats.mappings import FieldEdit, KeyPath, find_edited_fields, flatten_mapping, get_nested, set_nested
from ..core.merge.conflicts import Origin
from ..core.secret_extraction import SecretExtractor
from ..core.secrets import find_secrets
from ..harnesses.codecs.base import Codec, Location, NativeDocument
from .builder import PlanBuilder
from .provenance import ImportedCopy


class ImportSkippedError(Exception):
    """The asset is not imported and stays where it is. The message gives the reason."""


class FileMerge(NamedTuple):
    """The merge of one copy into one brain file."""

    builder: PlanBuilder
    brain_path: str
    copy: ImportedCopy
    is_adapter: bool  # the copy was generated from the brain
    has_unknown_base: bool


class ImportItem(NamedTuple):
    """An asset in a harness's syntax, with what is recorded about its location."""

    builder: PlanBuilder
    codec: Codec
    location: Location
    document: NativeDocument
    recorded: AdapterRecord | None = None
    base: AdapterContent | None = None  # the adapter's content when it last agreed with the brain
    is_private: bool = False
    origin_harness: str | None = None  # set if the file is not `codec.harness`'s own, and only shares its syntax

    @property
    def origin(self) -> Origin:
        return Origin(self.location.path, self.origin_harness or self.codec.harness)

    @property
    def has_unknown_base(self) -> bool:
        """Whether this is an adapter without a recorded base, so that either side may have changed."""
        return self.recorded is not None and self.base is None

    def get_base_text(self, name: str) -> str | None:
        return self.base.texts.get(name) if self.base else None

    def get_brain_path(self, relative_path: str) -> str:
        """Return `relative_path` in the brain, or in its private directory if the item is private."""
        workspace = self.builder.workspace
        directory = workspace.private_directory if self.is_private else workspace.brain
        return f"{directory}/{relative_path}"

    def create_merge(self, brain_path: str, copy: ImportedCopy) -> FileMerge:
        return FileMerge(self.builder, brain_path, copy, self.recorded is not None, self.has_unknown_base)

    def decode_document(self, document: NativeDocument) -> dict[str, Any]:
        """Translate `document` into the brain's syntax, with its secrets replaced by variables."""
        return self.codec.decode_document(document, self.location, SecretExtractor())

    def find_edits(self, brain_document: NativeDocument) -> list[FieldEdit]:
        """Return the canonical fields in which the item differs from `brain_document`, the brain's rendered asset."""
        brain_fields = self.codec.canonicalize_document(brain_document, self.location)
        copy_fields = self.codec.canonicalize_document(self.document, self.location)
        different_keys = [key for key in brain_fields | copy_fields if brain_fields.get(key) != copy_fields.get(key)]
        if self.has_unknown_base:
            return [FieldEdit(key_path, is_conflict=True) for key_path in different_keys]
        if self.base and self.base.stored_field_digests:
            # A format 1 lock has digests of the normalised form.
            brain_fields = self.codec.normalize_document(brain_document, self.location)
            copy_fields = self.codec.normalize_document(self.document, self.location)
        base_digests = self.base.field_digests if self.base else frozenset()
        edits = find_edited_fields(base_digests, brain_fields, copy_fields)
        return [edit for edit in edits if edit.key_path in different_keys]

    def find_native_key(self, key_path: KeyPath) -> KeyPath:
        """Return the key in the item's file from which the field `key_path` is decoded, or else the item's own key."""
        if not key_path:
            return self.location.key
        value = get_nested(self.decode_document(self.document), *key_path)
        for native_key in flatten_mapping(self.document.fields):
            reduced_document = self.document._replace(fields=set_nested(self.document.fields, native_key, None))
            if get_nested(self.decode_document(reduced_document), *key_path) != value:
                return self.location.key + native_key
        return self.location.key

    def require_same_privacy(self, brain_path: str) -> None:
        """Raise `ImportSkippedError` unless the item and `brain_path` are both private or both shared."""
        workspace = self.builder.workspace
        if self.is_private == is_within(brain_path, workspace.private_directory):
            return
        reason = "git ignores it" if self.is_private else "that one is private"
        raise ImportSkippedError(
            f"differs from {workspace.format_path(brain_path)}, and {reason}, so the two are not merged"
        )

    def require_no_new_secrets(self, text: str, path: str | None = None) -> None:
        """Raise `ImportSkippedError` if `text` has a credential that the committed file `path` does not have.

        `path` defaults to the item's file.
        """
        tree = self.builder.original
        path = path or self.location.path
        is_brain_in_repository = is_within(self.builder.workspace.brain, "")
        for secret in find_secrets(text):
            value = text[secret.start : secret.end]
            is_committed = is_brain_in_repository and value.encode() in tree.read_committed(tree.resolve_path(path))
            if not is_committed:
                position = f"{get_basename(path)}:{secret.line}"
                raise ImportSkippedError(
                    f"holds {secret.description} ({position}), so it is held back and stays only there"
                )
            self.builder.allow_secret(value)


def validate_asset_name(name: str, existing_names: Collection[str], kind: str) -> None:
    """Raise `ImportSkippedError` if `name` is not a safe path, or differs from an existing name only in case."""
    if not name.strip(".") or ".." in name.split("/") or "\\" in name:
        raise ImportSkippedError(f"{name!r} cannot be the name of a {kind}; rename it")
    if name in existing_names:
        return
    # Such names are the same file on macOS and Windows.
    for existing_name in existing_names:
        if existing_name.casefold() == name.casefold():
            raise ImportSkippedError(f"its name collides with that of the {kind} {existing_name}; rename one")
