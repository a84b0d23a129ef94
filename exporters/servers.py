"""Chooses the adapters for MCP servers."""

from ..brain.models.asset_kind import AssetKind
from ..core.filesystem.tree import is_within
from ..harnesses.codecs.base import UnsupportedAssetError, get_location
from ..harnesses.codecs.registry import get_codecs
from ..harnesses.codecs.servers import Server, ServerCodec, read_servers
from .desired_adapter import DesiredState


def add_server_adapters(state: DesiredState) -> None:
    repository = state.repository
    for name, (path, server) in read_servers(repository).items():
        for harness in repository.config.harnesses:
            codec = get_codecs(harness).servers
            if codec is None:
                continue
            try:
                _add_adapter(state, codec, name, path, server)
            except UnsupportedAssetError as error:
                state.skip_export(codec, name, error)


def _add_adapter(state: DesiredState, codec: ServerCodec, name: str, path: str, server: Server) -> None:
    repository = state.repository
    is_private = is_within(path, repository.workspace.private_directory)
    locations = [get_location(record) for record in state.find_records(AssetKind.SERVER, name, codec.harness)]
    may_degrade = f"{name}:{codec.harness}" in repository.config.allow_degraded
    document = codec.encode_server(server, bool(locations), may_degrade)
    if not locations:
        locations = [codec.get_default_location(repository, name, is_private and repository.workspace.in_git)]
    for location in locations:
        state.add_asset(codec, location, document, "a server's entry cannot be a reference", is_private, copies=(path,))
