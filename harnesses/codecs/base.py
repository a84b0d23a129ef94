"""The base class of all codecs, and the types that they exchange."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ...brain.adapter_record import AdapterRecord
from ...brain.models.asset_kind import AssetKind
from ...core.filesystem.overlay_tree import OverlayTree
from ...core.filesystem.tree import EntryKind, Tree, get_parent
from ...core.formats.editing import edit_settings_text
from ...core.formats.front_matter import parse_front_matter, set_front_matter
from ...core.formats.mappings import FlatFields, KeyPath, flatten_mapping, get_mapping, get_nested, set_nested
from ...core.formats.parsing import read_settings_file
from ...core.secret_extraction import SecretExtractor
from ..repository import Repository, SearchPaths
from .comparison import canonicalize_fields, normalize_fields


class Location(NamedTuple):
    """Where a harness stores one asset: a file, a directory, or the entry `key` in a settings file."""

    path: str
    name: str
    key: KeyPath = ()

    @property
    def id(self) -> str:
        return "#".join([self.path, *self.key])


class NativeDocument(NamedTuple):
    """The fields and the body of an asset, in a harness's own terms."""

    fields: dict[str, Any]
    body: str = ""


class UnsupportedAssetError(Exception):
    """A harness cannot represent an asset.

    `can_degrade` is true if `--allow-degraded` would export the asset. `is_silent` is true if nothing is lost,
    so that the skipped export is not reported.
    """

    def __init__(self, reason: str, *, can_degrade: bool = False, is_silent: bool = False) -> None:
        super().__init__(reason)
        self.reason = reason
        self.can_degrade = can_degrade
        self.is_silent = is_silent


def get_location(adapter: AdapterRecord) -> Location:
    return Location(adapter.path, adapter.name, adapter.key)


class Codec:
    """Reads and writes one kind of asset for one harness. A descriptor's `[assets]` table overrides the attributes."""

    kind: AssetKind
    directories = SearchPaths()  # directories with one file for each asset
    suffix = ".md"  # the suffix of those files
    files = SearchPaths()  # settings files with one entry for each asset
    table: KeyPath = ()  # the key path of those entries
    user_table: KeyPath = ()  # the key path in user-level files, if it differs
    body_key: str | None = None  # the field that holds the body, if the asset is not a Markdown file
    initial_settings: dict[str, Any] = {}  # the content of a new settings file
    ordered_keys: tuple[str, ...] = ()  # mappings in which the order of keys is significant

    has_own_importer = False  # `list_locations` finds nothing, and the generic importer does not read edits
    is_removable = True  # an obsolete adapter is removed
    merges_into_file = False  # it edits keys of an existing file, although its locations have no key

    def __init__(self, harness: str) -> None:
        self.harness = harness

    def list_locations(self, repository: Repository) -> Iterator[Location]:
        """Yield each location that may hold an asset. Raises `FileReadError` if a settings file is malformed."""
        for directory in self.resolve_directories(repository):
            for path in repository.tree.walk_files(directory):
                if path.lower().endswith(self.suffix):
                    yield Location(path, path[len(directory) + 1 : -len(self.suffix)])
        table = self.get_table(repository)
        for path in self.resolve_files(repository):
            for name in get_mapping(read_settings_file(repository.tree, path), *table):
                yield Location(path, str(name), (*table, str(name)))

    def get_table(self, repository: Repository) -> KeyPath:
        return self.user_table if self.user_table and repository.workspace.is_home else self.table

    def resolve_directories(self, repository: Repository) -> list[str]:
        """Return the tree paths of `directories`, with symlinks resolved."""
        paths = repository.resolve_search_paths(self.harness, self.directories)
        return [repository.resolve_directory(path) for path in paths]

    def resolve_files(self, repository: Repository) -> list[str]:
        """Return the tree paths of `files`."""
        return repository.resolve_search_paths(self.harness, self.files)

    def get_asset_name(self, location: Location, document: NativeDocument) -> str | None:
        """Return the asset's name, or None if the harness ignores `document`."""
        return location.name

    def choose_settings_file(self, repository: Repository, is_private: bool = False) -> str | None:
        """Return the settings file for a new entry. An existing file with the same privacy is preferred."""
        paths = self.resolve_files(repository)
        if not paths:
            return None
        existing_paths = [path for path in paths if repository.tree.exists(path)]
        for path in existing_paths:
            if repository.is_private(path) == is_private:
                return path
        new_paths = [path for path in paths if path not in existing_paths]
        if is_private:
            return new_paths[-1] if new_paths else paths[0]
        # Any existing file is private, so a shared entry goes to the default one.
        return paths[0]

    def get_default_location(self, repository: Repository, name: str, is_private: bool) -> Location:
        """Return the location of a new asset. Raises `UnsupportedAssetError` if the harness has none."""
        if path := self.choose_settings_file(repository, is_private):
            return Location(path, name, (*self.get_table(repository), name))
        if directories := self.resolve_directories(repository):
            return Location(f"{directories[0]}/{name}{self.suffix}", name)
        level = "at user level" if repository.workspace.is_home else "in a project"
        raise UnsupportedAssetError(f"it has no {self.kind}s {level}")

    def is_markdown(self, location: Location) -> bool:
        return not location.key and location.path.lower().endswith((".md", ".mdc"))

    def is_read_only(self, repository: Repository, location: Location) -> bool:
        """Return whether the file of `location` may be imported but never written."""
        return False

    def read_document(self, repository: Repository, location: Location) -> NativeDocument | None:
        """Return the document at `location`, or None if there is none."""
        tree = repository.tree
        if not tree.exists(location.path):
            return None
        if self.is_markdown(location):
            return NativeDocument(*parse_front_matter(tree.read_text(location.path), location.path))
        entry = get_nested(read_settings_file(tree, location.path), *location.key)
        if not isinstance(entry, dict):
            return None
        fields = dict(entry)
        body = str(fields.pop(self.body_key, "")) if self.body_key else ""
        return NativeDocument(fields, body)

    def write_document(self, overlay: OverlayTree, location: Location, document: NativeDocument | None) -> None:
        """Write `document` to `location`, or remove the asset if `document` is None."""
        if location.key:
            path = overlay.resolve_path(location.path)
            settings = read_settings_file(overlay, path) if _read_regular_file(overlay, path) else self.initial_settings
            entry = None if document is None else self._join_body(document)
            self.save_settings(overlay, path, set_nested(settings, location.key, entry))
        elif document is None:
            overlay.remove_path(location.path, prune_to=get_parent(get_parent(location.path)))
        elif self.is_markdown(location):
            old_text = _read_regular_file(overlay, location.path)
            overlay.write_file(location.path, set_front_matter(old_text, location.path, document.fields, document.body))
        else:
            self.save_settings(overlay, location.path, self._join_body(document))

    def save_settings(self, overlay: OverlayTree, path: str, settings: dict[str, Any]) -> None:
        """Write `settings` to `path`, preserving the comments and formatting of unchanged keys."""
        old_text = _read_regular_file(overlay, path)
        overlay.write_file(path, edit_settings_text(old_text, path, settings, self.ordered_keys))

    def validate_source(self, tree: Tree, location: Location) -> None:
        """Raise `FileReadError` if the file at `location` is invalid and must not be imported."""

    def validate_document(self, document: NativeDocument, location: Location) -> None:
        """Raise `FileReadError` if `document` is invalid and must not be written."""

    def decode_document(
        self, document: NativeDocument, location: Location, extractor: SecretExtractor
    ) -> dict[str, Any]:
        """Return `document` in the brain's terms. `extractor` replaces its secrets with variable names."""
        return {"fields": document.fields, "body": document.body}

    def decode_for_comparison(self, document: NativeDocument, location: Location) -> dict[str, Any]:
        """Return the values that decide whether two documents are the same asset."""
        return self.decode_document(document, location, SecretExtractor())

    def canonicalize_document(self, document: NativeDocument, location: Location) -> FlatFields:
        """Return flat fields that are equal for documents that differ only in formatting."""
        return canonicalize_fields(self.decode_for_comparison(document, location))

    def normalize_document(self, document: NativeDocument, location: Location) -> FlatFields:
        """Return the flat fields whose digests a format 1 lock stores. They depend on some of the formatting."""
        return normalize_fields(self.decode_for_comparison(document, location))

    def find_added_permissions(
        self, observed: NativeDocument, desired: NativeDocument, location: Location
    ) -> list[str]:
        """Return what `observed` allows and `desired` does not."""
        return []

    def inline_references(
        self, repository: Repository, location: Location, document: NativeDocument
    ) -> NativeDocument | None:
        """Return a document that works without the brain, or None if the adapter is then obsolete."""
        return document

    def preserve_formatting(
        self, observed: NativeDocument | None, desired: NativeDocument, location: Location
    ) -> NativeDocument:
        """Return `desired` with each value of `observed` that has the same meaning, inline secrets included."""
        if observed is None:
            return desired
        desired_fields = self.canonicalize_document(desired, location)

        def choose_document(candidate: NativeDocument, fallback: NativeDocument) -> NativeDocument:
            return candidate if self.canonicalize_document(candidate, location) == desired_fields else fallback

        extractor = SecretExtractor()
        self.decode_document(observed, location, extractor)
        result = choose_document(desired._replace(fields=extractor.restore_secrets(desired.fields)), desired)
        result = choose_document(result._replace(body=observed.body), result)
        # Top-level fields come first, because their key order may matter, and again last, because leaves interact.
        top_level_paths = [(key,) for key in observed.fields | result.fields]
        leaf_paths = flatten_mapping(observed.fields) | flatten_mapping(result.fields)
        for key_path in (*top_level_paths, *leaf_paths, *top_level_paths):
            value = get_nested(observed.fields, *key_path)
            if value != get_nested(result.fields, *key_path):
                result = choose_document(result._replace(fields=set_nested(result.fields, key_path, value)), result)
        return result

    def _join_body(self, document: NativeDocument) -> dict[str, Any]:
        if self.body_key is None:
            return document.fields
        return document.fields | {self.body_key: document.body}


def _read_regular_file(overlay: OverlayTree, path: str) -> str:
    """Return the text of `path`, or an empty string if it is missing or a symlink."""
    if overlay.get_kind(overlay.resolve_parent(path)) != EntryKind.FILE:
        return ""
    return overlay.read_text(path)
