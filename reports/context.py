"""The instructions that a harness loads when it starts in a directory."""

from typing import Any, NamedTuple

from ..brain.lock import AdapterRecord
from ..brain.workspace import Workspace
from ..core.filesystem.tree import Tree
from ..core.secrets import redact_secrets
from ..harnesses.registry import HARNESSES, find_harness_directories, load_instructions
from ..harnesses.spec import HarnessSpec, LoadedFile
from .adapter_reasons import list_adapters_with_reasons

_HIDDEN_TEXT = "(not shown: it lies outside the repository)\n"


class ContextFile(NamedTuple):
    """A loaded file, and whether its content may be displayed."""

    loaded: LoadedFile
    can_display: bool

    @property
    def byte_count(self) -> int:
        return len(self.loaded.text.encode())

    @property
    def display_text(self) -> str:
        """The content with its secrets redacted, or a placeholder."""
        return redact_secrets(self.loaded.text) if self.can_display else _HIDDEN_TEXT


class HarnessContext(NamedTuple):
    """The files that `harness` loads, in order."""

    harness: HarnessSpec
    files: list[ContextFile]
    size_limit: int | None = None

    @property
    def byte_count(self) -> int:
        """The size of the files that are always loaded."""
        return sum(file.byte_count for file in self.files if not file.loaded.is_on_demand)


def _create_context_files(workspace: Workspace, loaded_files: list[LoadedFile]) -> list[ContextFile]:
    return [ContextFile(loaded, workspace.can_import(loaded.real_path)) for loaded in loaded_files]


def _get_size_limit(harness: HarnessSpec, tree: Tree) -> int | None:
    """Return the limit on the total size of the project files, or None if there is no limit on the total."""
    limit = harness.size_limit
    if limit and (limit.is_cumulative or harness.loads_single_file):
        return limit.get_limit(tree)
    return None


def load_full_context(workspace: Workspace, harness: HarnessSpec, start_directory: str) -> HarnessContext:
    """Return the user-level files that `harness` loads, followed by the project files for `start_directory`."""
    tree = workspace.open_tree()
    user_files = harness.load_user_files(tree, find_harness_directories(workspace))
    files = [ContextFile(loaded, can_display=True) for loaded in user_files]
    if not workspace.is_home:
        files += _create_context_files(workspace, harness.load_project_files(tree, start_directory))
    return HarnessContext(harness, files)


def list_workspace_contexts(workspace: Workspace, start_directory: str) -> list[HarnessContext]:
    """Return what each harness loads from `workspace` alone. Harnesses that load nothing come last."""
    tree = workspace.open_tree()
    harness_directories = find_harness_directories(workspace)
    contexts = []
    for harness in HARNESSES.values():
        if not harness.reads_instructions:
            continue
        loaded_files = load_instructions(harness, tree, workspace, harness_directories, start_directory)
        size_limit = None if workspace.is_home else _get_size_limit(harness, tree)
        contexts.append(HarnessContext(harness, _create_context_files(workspace, loaded_files), size_limit))
    return sorted(contexts, key=lambda context: not context.files)


def list_loaded_adapters(workspace: Workspace, context: HarnessContext) -> list[AdapterRecord]:
    """Return the adapters among the files of `context`, each with the reason for its mechanism."""
    loaded_paths = {workspace.format_path(file.loaded.path) for file in context.files}
    adapters = list_adapters_with_reasons(workspace)
    return [adapter for adapter in adapters if workspace.format_path(adapter.path) in loaded_paths]


def _serialize_file(workspace: Workspace, file: ContextFile) -> dict[str, Any]:
    return {
        "path": workspace.format_path(file.loaded.path),
        "origin": workspace.format_path(file.loaded.real_path),
        "bytes": file.byte_count,
        "imported": file.loaded.is_imported,
        "on_demand": file.loaded.is_on_demand,
        "problem": file.loaded.problem or None,
        "text": file.display_text,
    }


def serialize_context(workspace: Workspace, context: HarnessContext, adapters: list[AdapterRecord]) -> dict[str, Any]:
    """Return the JSON object of `show HARNESS --json`."""
    return {
        "harness": context.harness.name,
        "bytes": context.byte_count,
        "limit": context.harness.limit_description or None,
        "files": [_serialize_file(workspace, file) for file in context.files],
        "adapters": [
            {"path": workspace.format_path(adapter.path), "mechanism": adapter.mechanism, "reason": adapter.reason}
            for adapter in adapters
        ],
    }
