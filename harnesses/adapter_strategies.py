"""Chooses a harness's instruction adapter from the `adapter` table in its descriptor."""

from enum import StrEnum
from typing import NamedTuple

from ..brain.adapter_record import AdapterRecord
from .spec import LayoutContext, resolve_user_path


class AdapterStrategy(StrEnum):
    ONLY_FILES = "only_files"  # the harness reads AGENTS.md, so the adapter delivers only its only/ files
    REFERENCE = "reference"  # the shared instructions and the only/ files, as a symlink if possible
    COPY = "copy"  # the same content, never as a symlink


class AdapterLayout(NamedTuple):
    """One adapter for each scope."""

    harness: str  # owns the adapter, and selects the only/ files
    strategy: AdapterStrategy
    path: str
    preferred_path: str | None  # replaces `path` if it existed before the plan
    reason: str

    def choose_adapters(self, context: LayoutContext) -> list[AdapterRecord]:
        """Return the adapter for `context.scope`, unless it would have no sources."""
        sources = context.list_only_files(self.harness)
        if self.strategy is not AdapterStrategy.ONLY_FILES:
            sources = (context.scope.instructions_path, *sources)
        if not sources:
            return []
        path = self._choose_path(context)
        if self.strategy is AdapterStrategy.COPY:
            return [context.create_adapter(path, self.harness, self.reason, copies=sources)]
        return [context.create_reference(path, self.harness, sources, self.reason)]

    def _choose_path(self, context: LayoutContext) -> str:
        if self.preferred_path is not None:
            path = self._resolve_path(context, self.preferred_path)
            if path in context.existing_paths:
                return path
        return self._resolve_path(context, self.path)

    def _resolve_path(self, context: LayoutContext, raw_path: str) -> str:
        if context.workspace.is_home:
            return resolve_user_path(context.harness_directories, self.harness, raw_path)
        return context.scope.get_path(raw_path)


def choose_no_adapters(context: LayoutContext) -> list[AdapterRecord]:
    """The strategy of a harness that needs no adapter."""
    return []
