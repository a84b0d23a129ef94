"""Codex's project adapter."""

from ....brain.adapter_record import AdapterRecord
from ...spec import AGENTS_FILE, SHARED_HARNESS, LayoutContext

OVERRIDE_FILE = "AGENTS.override.md"


def choose_adapters(context: LayoutContext) -> list[AdapterRecord]:
    """Return AGENTS.override.md if AGENTS.md is the instruction file, and so cannot include the only/ files."""
    scope = context.scope
    if scope.instructions_path != scope.get_path(AGENTS_FILE):
        return []
    only_paths = (*context.list_only_files(SHARED_HARNESS), *context.list_only_files("codex"))
    if not only_paths:
        return []
    sources = (scope.instructions_path, *only_paths)
    return [context.create_reference(scope.get_path(OVERRIDE_FILE), "codex", sources, "Codex follows no imports")]
