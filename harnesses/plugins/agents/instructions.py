"""The AGENTS.md adapter, for a scope whose shared instructions are stored in the brain."""

from ....brain.adapter_record import AdapterRecord
from ...spec import AGENTS_FILE, SHARED_HARNESS, LayoutContext


def list_shared_only_files(context: LayoutContext) -> tuple[str, ...]:
    """Return the only/ files that follow the shared instructions in a generated AGENTS.md.

    Codex loads one file in each directory and follows no imports, so its only/ files are among them.
    """
    paths = context.list_only_files(SHARED_HARNESS)
    if "codex" in context.enabled_harnesses:
        paths += context.list_only_files("codex")
    return paths


def choose_adapters(context: LayoutContext) -> list[AdapterRecord]:
    """Return the adapter at AGENTS.md, unless that file is the scope's instruction file."""
    path = context.scope.get_path(AGENTS_FILE)
    if path == context.scope.instructions_path:
        return []
    sources = (context.scope.instructions_path, *list_shared_only_files(context))
    return [context.create_reference(path, SHARED_HARNESS, sources, "its readers follow links but no imports")]
