"""The codec for instruction rules in a harness that has its own header syntax.

The brain scopes a rule with `paths`, as Claude Code does. A rule that the model selects by its description has
`when: requested`, and one that the user selects has `when: manual`.
"""

import re
from typing import Any

from ...brain.models.asset_kind import AssetKind
from ...core.filesystem.overlay_tree import OverlayTree
from ...core.formats.mappings import FlatFields, get_mapping
from ...core.secret_extraction import SecretExtractor
from ..capabilities import RuleActivation
from ..repository import Repository
from ..rule_headers import (
    get_activation,
    get_brain_activation,
    parse_globs,
    parse_rule_header,
    set_rule_header,
)
from .base import Location, NativeDocument
from .commands import TranslatedCommandCodec

_ACTIVATION_KEYS = ("description", "globs", "applyTo", "alwaysApply", "trigger")
# The header parser keeps the escapes that YAML needs for a quotation mark in a quoted value.
_ESCAPED_QUOTES = re.compile(r"(?:\\*')+")


class InstructionRuleCodec(TranslatedCommandCodec):
    kind = AssetKind.RULE
    brain_directory_name = "rules"
    defaults = {"paths": [], "when": RuleActivation.ALWAYS.value}
    quoted_keys: tuple[str, ...] = ()  # header fields whose values are written in quotation marks

    def encode_activation(self, activation: RuleActivation, globs: str) -> dict[str, Any]:
        """Return the header fields for `activation`. `globs` is comma-separated, and empty unless it is MATCHING."""
        raise NotImplementedError

    def read_document(self, repository: Repository, location: Location) -> NativeDocument | None:
        if not repository.tree.exists(location.path):
            return None
        return NativeDocument(*parse_rule_header(repository.tree.read_text(location.path)))

    def write_document(self, overlay: OverlayTree, location: Location, document: NativeDocument | None) -> None:
        if document is None:
            super().write_document(overlay, location, None)
            return
        old_text = "" if overlay.is_symlink(location.path) else overlay.read_text_or_empty(location.path)
        overlay.write_file(location.path, set_rule_header(old_text, document.fields, document.body, self.quoted_keys))

    def decode_document(
        self, document: NativeDocument, location: Location, extractor: SecretExtractor
    ) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        if description := _get_description(document).replace('"', "'"):
            fields["description"] = description
        native_fields = {
            key: value for key, value in document.fields.items() if key not in _ACTIVATION_KEYS and value != ""
        }
        if native_fields:
            fields[self.harness] = native_fields
        activation, globs = get_activation(document.fields)
        if activation == RuleActivation.MATCHING:
            activation = RuleActivation.ALWAYS  # the brain's default, which `paths` narrows
        return {"fields": fields | {"paths": globs, "when": activation.value}, "body": document.body}

    def canonicalize_document(self, document: NativeDocument, location: Location) -> FlatFields:
        description = _ESCAPED_QUOTES.sub("'", _get_description(document).replace('"', "'"))
        fields = document.fields | {"description": description.strip("'")}
        return super().canonicalize_document(document._replace(fields=fields), location)

    def encode_asset(self, asset: NativeDocument, repository: Repository, location: Location) -> NativeDocument:
        activation = get_brain_activation(asset.fields)
        fields = {}
        description = _get_description(asset)
        if description and activation != RuleActivation.MANUAL:
            fields["description"] = description
        fields |= self.encode_activation(activation, ",".join(parse_globs(asset.fields.get("paths"))))
        return NativeDocument(fields | get_mapping(asset.fields, self.harness), asset.body)


def _get_description(document: NativeDocument) -> str:
    return " ".join(str(document.fields.get("description") or "").split())
