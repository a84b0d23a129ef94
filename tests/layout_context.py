"""Builds the input of `HarnessSpec.choose_adapters` for a sandbox."""

from samebrain.harnesses.registry import find_harness_directories
from samebrain.harnesses.spec import AGENTS_FILE, LayoutContext, get_scope


def build_layout_context(sandbox, directory="", instructions_path=".brain/instructions.md", **overrides):
    """Return the context of a first migration with symlinks. `overrides` replace fields of `LayoutContext`."""
    workspace = sandbox.open_workspace()
    context = LayoutContext(
        tree=workspace.open_tree(),
        workspace=workspace,
        harness_directories=find_harness_directories(workspace),
        scope=get_scope(workspace, directory, instructions_path),
        allows_symlinks=True,
        is_shared_layout=instructions_path == AGENTS_FILE,
        existing_paths=(),
        skipped_paths=(),
        secret_paths=(),
        ignored_paths=(),
    )
    return context._replace(**overrides)
