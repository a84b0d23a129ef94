"""Codecs for commands. The brain uses Claude Code's syntax: $ARGUMENTS, $0, !`command` and @file."""

from typing import Any

from ...brain.models.asset_kind import AssetKind
from ...core.formats.front_matter import parse_front_matter
from ...core.formats.mappings import get_mapping
from ...core.secret_extraction import SecretExtractor
from ..repository import Repository
from .base import Codec, Location, NativeDocument, UnsupportedAssetError


def find_markdown_assets(repository: Repository, directory_name: str = "commands") -> dict[str, str]:
    """Map each asset name to its Markdown file under `directory_name` in the brain.

    A shared file takes precedence over a private file of the same name. Symlinks that leave the repository are skipped.
    """
    paths_by_name: dict[str, str] = {}
    for directory in repository.get_asset_paths(directory_name):
        for path in repository.tree.walk_files(directory):
            if path.lower().endswith(".md") and repository.can_read(path):
                asset_name = path[len(directory) + 1 : -len(".md")]
                paths_by_name.setdefault(asset_name, path)
    return paths_by_name


def read_markdown_asset(repository: Repository, path: str) -> NativeDocument:
    return NativeDocument(*parse_front_matter(repository.tree.read_text(path), path))


class CommandCodec(Codec):
    """For a harness that reads the brain's syntax, so that the adapter can be a symlink."""

    kind = AssetKind.COMMAND
    brain_directory_name = "commands"
    defaults: dict[str, Any] = {}  # the values of fields that the brain's file omits
    is_native = True
    reads_commands_of: str | None = None  # another harness whose commands it also loads

    def get_asset_name(self, location: Location, document: NativeDocument) -> str | None:
        return location.name if document.body.strip() else None

    def get_default_location(self, repository: Repository, name: str, is_private: bool) -> Location:
        if self.reads_commands_of in repository.config.harnesses:
            raise UnsupportedAssetError("it loads the command from another tool's directory", is_silent=True)
        return super().get_default_location(repository, name, is_private)

    def needs_adapter(self, asset: NativeDocument, repository: Repository) -> bool:
        """Return false if the harness already loads the brain's `asset` through another harness's adapter."""
        return True

    def encode_asset(self, asset: NativeDocument, repository: Repository, location: Location) -> NativeDocument:
        """Return the native document for the brain's `asset`."""
        return asset


class TranslatedCommandCodec(CommandCodec):
    """For a harness with its own fields. The brain stores them in front matter, under the harness's name."""

    is_native = False

    def decode_body(self, body: str) -> str:
        """Translate the placeholders in `body` to the brain's syntax."""
        return body

    def encode_body(self, body: str) -> str:
        """Translate the placeholders in `body` to the harness's syntax."""
        return body

    def decode_document(
        self, document: NativeDocument, location: Location, extractor: SecretExtractor
    ) -> dict[str, Any]:
        native_fields = dict(document.fields)
        fields = {}
        if description := native_fields.pop("description", None):
            fields["description"] = description
        if native_fields:
            fields[self.harness] = native_fields
        return {"fields": fields, "body": self.decode_body(document.body)}

    def encode_asset(self, asset: NativeDocument, repository: Repository, location: Location) -> NativeDocument:
        fields = {}
        if description := asset.fields.get("description"):
            fields["description"] = str(description)
        return NativeDocument(fields | get_mapping(asset.fields, self.harness), self.encode_body(asset.body))
