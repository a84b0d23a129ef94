"""Claude Code's permission rules."""

from ...codecs.call_permissions import CallPermissionCodec
from ...repository import Repository


class ClaudePermissionCodec(CallPermissionCodec):
    """In a path pattern, `//` is the file system root and `/` is the project root, or ~/.claude at user level."""

    def choose_settings_file(self, repository: Repository, is_private: bool = False) -> str | None:
        paths = self.resolve_files(repository)
        if not paths:
            return None
        return paths[-1] if is_private else paths[0]

    def decode_path(self, path: str, is_home: bool) -> str:
        if is_home and path.startswith("/") and not path.startswith("//"):
            path = f"~/.claude{path}"
        elif path.startswith("/"):
            path = path.removeprefix("/")
        elif "/" not in path.rstrip("/"):
            path = f"**/{path}"
        return super().decode_path(path, is_home)

    def encode_path(self, glob: str, is_home: bool) -> list[str]:
        if glob.startswith(("~/", "**/")):
            return [glob]
        if is_home and not glob.startswith("/"):
            return [f"./{glob}"]
        return [f"/{glob}"]
