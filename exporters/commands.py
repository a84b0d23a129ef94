"""Chooses the adapters for commands, and for the rules that a harness needs with a header of its own."""

from ..core.filesystem.tree import is_within
from ..harnesses.codecs.base import NativeDocument, UnsupportedAssetError, get_location
from ..harnesses.codecs.commands import CommandCodec, find_markdown_assets, read_markdown_asset
from ..harnesses.codecs.registry import get_codecs
from .desired_adapter import DesiredState


def add_command_adapters(state: DesiredState) -> None:
    codecs = [get_codecs(harness).commands for harness in state.repository.config.harnesses]
    _add_markdown_adapters(state, [codec for codec in codecs if codec])


def add_instruction_rule_adapters(state: DesiredState) -> None:
    codecs = [get_codecs(harness).instruction_rules for harness in state.repository.config.harnesses]
    _add_markdown_adapters(state, [codec for codec in codecs if codec])


def _add_markdown_adapters(state: DesiredState, codecs: list[CommandCodec]) -> None:
    """All of `codecs` are for the same kind of asset."""
    if not codecs:
        return
    repository = state.repository
    for name, path in find_markdown_assets(repository, codecs[0].brain_directory_name).items():
        asset = read_markdown_asset(repository, path)
        for codec in codecs:
            try:
                if codec.needs_adapter(asset, repository):
                    _add_adapter(state, codec, name, path, asset)
            except UnsupportedAssetError as error:
                state.skip_export(codec, name, error)


def _add_adapter(state: DesiredState, codec: CommandCodec, name: str, path: str, asset: NativeDocument) -> None:
    repository = state.repository
    is_private = is_within(path, repository.workspace.private_directory)
    locations = [get_location(record) for record in state.find_records(codec.kind, name, codec.harness)]
    for location in locations or [codec.get_default_location(repository, name, is_private)]:
        if codec.is_native and repository.config.links:
            state.add_asset(codec, location, None, "the tool reads the brain's own syntax", is_private, link=path)
        else:
            reason = "links are off" if codec.is_native else "the tool needs another syntax"
            document = codec.encode_asset(asset, repository, location)
            state.add_asset(codec, location, document, reason, is_private, copies=(path,))
