"""The codec for a harness without commands, which gets each command as a user-invoked skill."""

import re
from collections.abc import Iterator
from typing import Any

from ...core.filesystem.overlay_tree import OverlayTree
from ...core.filesystem.tree import get_basename, get_parent
from ...core.secret_extraction import SecretExtractor
from ...core.text import normalize_newlines
from ..repository import Repository, SearchPaths
from .base import Location, NativeDocument, UnsupportedAssetError
from .commands import TranslatedCommandCodec
from .skills import SKILL_MANIFEST, find_skills

_PREAMBLE = "Use this only when the user asks for it by name. $ARGUMENTS is what they add, and $0 its first word."
# A formatter may rewrap the preamble and escape its dollar signs.
_PREAMBLE_WORD_PATTERNS = [re.escape(word).replace(r"\$", r"\\?\$") for word in _PREAMBLE.split()]
_PREAMBLE_PATTERN = re.compile(r"\s+".join(_PREAMBLE_WORD_PATTERNS) + r"[ \t]*\n*")
_MAX_NAME_LENGTH = 64
_MAX_DESCRIPTION_LENGTH = 1024
# Claude Code gets the command itself, and would list the skill as a duplicate.
_CLAUDE_SKILL_DIRECTORIES = SearchPaths((".claude/skills",), ("skills",))


class SkillCommandCodec(TranslatedCommandCodec):
    """`directories` must be skill directories that no other harness reads."""

    def list_locations(self, repository: Repository) -> Iterator[Location]:
        """Yield nothing: these files are always generated, and the skill codec lists the other skills."""
        yield from ()

    def get_default_location(self, repository: Repository, name: str, is_private: bool) -> Location:
        directories = repository.resolve_search_paths(self.harness, self.directories)
        if not directories or _is_shared_directory(repository, directories[0]):
            raise UnsupportedAssetError(
                "it needs a skill for a command, and shares its skills directory with a tool that has the command"
            )
        skill_name = re.sub(r"[^\w-]+", "-", name.lower()).strip("-")[:_MAX_NAME_LENGTH]
        if skill_name in find_skills(repository):
            raise UnsupportedAssetError(f"it needs a skill for a command, and has a skill named {skill_name} already")
        return Location(f"{directories[0]}/{skill_name}/{SKILL_MANIFEST}", name)

    def write_document(self, overlay: OverlayTree, location: Location, document: NativeDocument | None) -> None:
        if document is None:
            skills_directory = get_parent(get_parent(location.path))
            overlay.remove_path(location.path, prune_to=get_parent(skills_directory))
        else:
            super().write_document(overlay, location, document)

    def decode_document(
        self, document: NativeDocument, location: Location, extractor: SecretExtractor
    ) -> dict[str, Any]:
        body = _PREAMBLE_PATTERN.sub("", normalize_newlines(document.body).lstrip("\n"), count=1)
        return {"fields": {"description": document.fields.get("description")}, "body": body}

    def encode_asset(self, asset: NativeDocument, repository: Repository, location: Location) -> NativeDocument:
        description = str(asset.fields.get("description") or f"The /{location.name} command.")
        fields = {
            "name": get_basename(get_parent(location.path)),
            "description": " ".join(description.split())[:_MAX_DESCRIPTION_LENGTH],
            "disable-model-invocation": True,
            "metadata": {"samebrain": "command"},
        }
        return NativeDocument(fields, _PREAMBLE + "\n\n" + asset.body.lstrip("\r\n"))


def _is_shared_directory(repository: Repository, directory: str) -> bool:
    """Return whether `directory` is a symlink, or the target of Claude Code's skills directory."""
    tree = repository.tree
    if tree.resolve_path(directory) != directory:
        return True
    claude_directories = repository.resolve_search_paths("claude", _CLAUDE_SKILL_DIRECTORIES)
    return any(tree.resolve_path(path) == directory for path in claude_directories)
