"""Imports the Open Agent Profile documents that `--from` names."""

import re

from ...brain.models.agent import sanitize_agent_name
from ...core.errors import FileReadError, UsageError
from ...core.filesystem.tree import Tree, join_path
from ...harnesses.codecs.agents import AgentCodec
from ...harnesses.codecs.base import Location
from ...harnesses.codecs.registry import get_codecs
from ...harnesses.oap_documents import SUFFIX, is_profile
from ..agents import import_agent
from ..builder import PlanBuilder
from ..item import ImportItem, ImportSkippedError

_FORMAT = "oap"


def find_oap_files(tree: Tree, path: str) -> list[str]:
    """Return the profiles in the directory `path`, or `path` itself if it is a file to be read as a profile."""
    if not tree.is_directory(path):
        return [path] if _is_oap_file(tree, path) else []
    names = [name for name in tree.list_directory(path) if SUFFIX.search(name) and ".delta." not in name]
    file_paths = [join_path(path, name) for name in names]
    return [file_path for file_path in file_paths if not tree.is_symlink(file_path) and is_profile(tree, file_path)]


def _is_oap_file(tree: Tree, path: str) -> bool:
    if path.lower().endswith(".md"):
        return bool(re.match(r"\W*---", tree.read_text(path))) and is_profile(tree, path)
    return path.lower().endswith((".yaml", ".yml", ".json"))


def import_oap_files(builder: PlanBuilder, paths: list[str]) -> None:
    """Import each profile in `paths` as an agent. Raises `UsageError` or `FileReadError` if one cannot be imported."""
    codec = get_codecs(_FORMAT).agents
    assert codec is not None
    format_path = builder.workspace.format_path
    paths_by_name: dict[str, str] = {}
    for path in paths:
        try:
            _import_oap_file(builder, codec, path, paths_by_name)
        except ImportSkippedError as error:
            raise UsageError(f"{format_path(path)}: {error}") from None
        except FileReadError as error:
            raise FileReadError(format_path(error.path), error.cause, error.line) from None


def _import_oap_file(builder: PlanBuilder, codec: AgentCodec, path: str, paths_by_name: dict[str, str]) -> None:
    location = Location(path, "")
    codec.validate_source(builder.original, location)
    document = codec.read_document(builder.get_repository(builder.original), location)
    if document is None:
        return
    name = sanitize_agent_name(codec.get_asset_name(location, document) or "")
    first_path = paths_by_name.setdefault(name, path)
    if first_path != path:
        first_label = builder.workspace.format_path(first_path)
        raise ImportSkippedError(f"its name collides with that of the agent in {first_label}; rename one")
    import_agent(ImportItem(builder, codec, location._replace(name=name), document), codec)
