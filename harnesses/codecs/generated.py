"""Codecs for content that samebrain generates: a setting, an item of a list setting, or a whole file."""

import json
from typing import Any

from ...brain.models.asset_kind import AssetKind
from ...core.filesystem.overlay_tree import OverlayTree
from ...core.filesystem.tree import Tree
from ...core.formats.mappings import FlatFields, KeyPath, get_nested, set_nested
from ...core.formats.parsing import read_settings_file
from ...core.secret_extraction import SecretExtractor
from ...core.text import remove_bom
from ..repository import Repository
from .base import Codec, Location, NativeDocument
from .comparison import compute_markdown_digest


class SettingCodec(Codec):
    """The document's field `value` is the value at the location's key."""

    kind = AssetKind.SETTING

    def __init__(self, harness: str, initial_settings: dict[str, Any]) -> None:
        super().__init__(harness)
        self.initial_settings = initial_settings

    def read_document(self, repository: Repository, location: Location) -> NativeDocument | None:
        value = get_nested(read_settings_file(repository.tree, location.path), *location.key)
        return None if value is None else NativeDocument({"value": value})

    def write_document(self, overlay: OverlayTree, location: Location, document: NativeDocument | None) -> None:
        value = None if document is None else document.fields["value"]
        self._set_value(overlay, location.path, location.key, value)

    def inline_references(
        self, repository: Repository, location: Location, document: NativeDocument
    ) -> NativeDocument | None:
        refers_to_brain = repository.workspace.brain in json.dumps(document.fields)
        return None if refers_to_brain else document

    def _set_value(self, overlay: OverlayTree, path: str, key_path: KeyPath, value: Any) -> None:
        settings = read_settings_file(overlay, path) or self.initial_settings
        self.save_settings(overlay, overlay.resolve_path(path), set_nested(settings, key_path, value))


class ListItemCodec(SettingCodec):
    """The last element of the location's key is the item. The other elements are the key path of the list."""

    kind = AssetKind.LIST_ITEM

    def read_document(self, repository: Repository, location: Location) -> NativeDocument | None:
        item = location.key[-1]
        return NativeDocument({"value": item}) if item in _read_list(repository.tree, location) else None

    def write_document(self, overlay: OverlayTree, location: Location, document: NativeDocument | None) -> None:
        item = location.key[-1]
        items = [other for other in _read_list(overlay, location) if other != item]
        if document is not None:
            items.append(item)
        self._set_value(overlay, location.path, location.key[:-1], items or None)


class GeneratedFileCodec(Codec):
    """The document's body is the text of a Markdown file."""

    kind = AssetKind.GENERATED

    def read_document(self, repository: Repository, location: Location) -> NativeDocument | None:
        if not repository.tree.exists(location.path):
            return None
        return NativeDocument({}, repository.tree.read_text(location.path))

    def write_document(self, overlay: OverlayTree, location: Location, document: NativeDocument | None) -> None:
        if document is None:
            super().write_document(overlay, location, None)
        else:
            overlay.write_file(location.path, document.body)

    def decode_document(
        self, document: NativeDocument, location: Location, extractor: SecretExtractor
    ) -> dict[str, Any]:
        return {"text": " ".join(remove_bom(document.body).split())}

    def canonicalize_document(self, document: NativeDocument, location: Location) -> FlatFields:
        digest = compute_markdown_digest(document.body)
        return {("text",): digest} if digest else {}

    def inline_references(
        self, repository: Repository, location: Location, document: NativeDocument
    ) -> NativeDocument | None:
        return None


def _read_list(tree: Tree, location: Location) -> list[Any]:
    """Return the list that `location` is an item of. A scalar is a list of one item."""
    value = get_nested(read_settings_file(tree, location.path), *location.key[:-1])
    if isinstance(value, list):
        return value
    return [value] if value else []
