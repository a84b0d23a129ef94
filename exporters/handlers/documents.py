"""Adapters that a codec reads and writes: skills, commands, agents, servers, settings and generated files."""

import re
from collections.abc import Sequence
from functools import partial

from ...brain.adapter_record import AdapterRecord
from ...brain.models.asset_kind import AssetKind
from ...brain.recorded_state import BODY, AdapterContent
from ...core.errors import FileReadError
from ...core.filesystem.overlay_tree import OverlayTree
from ...core.filesystem.tree import EntryKind, get_parent, is_within
from ...core.formats.parsing import read_settings_file
from ...core.markdown.blocks import Block
from ...core.text import decode_or_none
from ...harnesses.asset_discovery import get_codec
from ...harnesses.codecs.agents import split_regions
from ...harnesses.codecs.base import Codec, NativeDocument, get_location
from ...harnesses.codecs.skills import SKILL_MANIFEST
from ...harnesses.repository import Repository
from ..desired_adapter import DesiredAdapter
from .base import AdapterHandler

_COMMENT = re.compile(r"#|(?<!:)//|/\*")  # in TOML, YAML or JSON; a false match only keeps the file


class DocumentHandler(AdapterHandler):
    def render_content(self, repository: Repository, desired: DesiredAdapter) -> AdapterContent:
        return create_document_content(desired.record, desired.document or NativeDocument({}))

    def read_content(
        self, repository: Repository, record: AdapterRecord, desired: DesiredAdapter | None
    ) -> AdapterContent | None:
        tree = repository.tree
        if not repository.can_read(record.path):
            raise FileReadError(record.path, "is a link that leaves the repository, so it is not read or replaced")
        document = get_codec(record).read_document(repository, get_location(record))
        if document is not None:
            # An agent can span several files, all of them optional. Without any, it is missing if it should have one.
            is_missing = _is_empty(document) and not tree.exists(record.path)
            if is_missing and desired and desired.document and not _is_empty(desired.document):
                return None
            return create_document_content(record, document)
        if record.kind == AssetKind.SKILL and (tree.list_directory(record.path) or tree.is_file(record.path)):
            raise FileReadError(record.path, f"has lost its {SKILL_MANIFEST}; remove the directory, or put that back")
        return None

    def find_excess_permissions(self, repository: Repository, desired: DesiredAdapter) -> list[str]:
        codec = get_codec(desired.record)
        location = get_location(desired.record)
        observed_document = codec.read_document(repository, location)
        if observed_document is None or desired.document is None:
            return []
        return codec.find_added_permissions(observed_document, desired.document, location)

    def write_adapter(
        self, repository: Repository, overlay: OverlayTree, desired: DesiredAdapter, retained_blocks: Sequence[Block]
    ) -> None:
        record = desired.record
        codec = get_codec(record)
        location = get_location(record)
        document = desired.document or NativeDocument({})
        is_symlink = not record.key and overlay.is_symlink(record.path)
        is_brain_symlink = is_symlink and is_within(overlay.resolve_path(record.path), repository.workspace.brain)
        observed = None if is_brain_symlink else codec.read_document(repository, location)
        if observed is not None:
            desired_content = self.render_content(repository, desired)
            if desired_content.matches(create_document_content(record, observed)):
                return
        codec.validate_document(document, location)
        codec.write_document(overlay, location, codec.preserve_formatting(observed, document, location))

    def remove_adapter(
        self, repository: Repository, overlay: OverlayTree, record: AdapterRecord, base: AdapterContent | None
    ) -> None:
        codec = get_codec(record)
        codec.write_document(overlay, get_location(record), None)
        if record.key:
            remove_empty_settings_file(overlay, codec, record.path)


def create_document_content(record: AdapterRecord, document: NativeDocument) -> AdapterContent:
    """Return `document`, which is at the location of `record`, in comparable form."""
    codec = get_codec(record)
    location = get_location(record)
    return AdapterContent(
        document=document,
        get_fields=partial(codec.canonicalize_document, document, location),
        texts=_extract_texts(record, document),
        get_format_1_fields=partial(codec.normalize_document, document, location),
    )


def remove_empty_settings_file(overlay: OverlayTree, codec: Codec, path: str) -> None:
    """Remove the settings file `path` if neither a value nor a comment is left in it."""
    if overlay.get_kind(overlay.resolve_parent(path)) != EntryKind.FILE:
        return
    if not _has_user_content(overlay, codec, path):
        overlay.remove_path(path, prune_to=get_parent(get_parent(get_parent(path))))


def _has_user_content(overlay: OverlayTree, codec: Codec, path: str) -> bool:
    text = overlay.read_text(path)
    if not text.strip():
        return False
    if _COMMENT.search(text):
        return True
    return read_settings_file(overlay, path) not in ({}, codec.initial_settings)


def _is_empty(document: NativeDocument) -> bool:
    return not document.body and not any(document.fields.values())


def _extract_texts(record: AdapterRecord, document: NativeDocument) -> dict[str, str]:
    if record.kind == AssetKind.AGENT:
        # A reference to the persona is not the persona.
        return {} if record.includes else split_regions(document.body)
    if record.kind != AssetKind.SKILL:
        return {BODY: document.body} if document.body else {}
    markdown_files = {name: entry for name, entry in document.fields.items() if name.lower().endswith(".md")}
    return {name: text for name, entry in markdown_files.items() if (text := decode_or_none(entry.data))}
