"""Claude Code's MCP servers."""

from typing import Any

from ...codecs.base import Location, UnsupportedAssetError
from ...codecs.servers import Server, ServerCodec
from ...repository import Repository


class ClaudeServerCodec(ServerCodec):
    sets_claude_variables = True

    def is_read_only(self, repository: Repository, location: Location) -> bool:
        """~/.claude.json also holds the login, and Claude Code rewrites it while it runs."""
        return repository.workspace.is_home

    def get_default_location(self, repository: Repository, name: str, is_private: bool) -> Location:
        if repository.workspace.is_home:
            raise UnsupportedAssetError(
                "it stores servers with its login, in a file that samebrain only reads; use `claude mcp add -s user`"
            )
        return super().get_default_location(repository, name, is_private)

    def encode_fields(self, server: Server) -> dict[str, Any]:
        fields = super().encode_fields(server)
        if server.get("url"):
            return {"type": server.get("transport") or "http"} | fields
        return fields
