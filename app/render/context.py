"""The context of a harness as text."""

from ...brain.lock import AdapterRecord
from ...brain.workspace import Workspace
from ...reports.context import ContextFile, HarnessContext
from .text import colorize_text, escape_text, format_count, format_location, format_size


def format_file_attributes(file: ContextFile) -> str:
    """Return the size of `file` and how it is loaded."""
    attributes = [format_size(file.byte_count)]
    if file.loaded.is_imported:
        attributes.append("imported")
    if file.loaded.is_on_demand:
        attributes.append("only for matching paths")
    return ", ".join(attributes)


def format_file_path(workspace: Workspace, file: ContextFile, arrow: str) -> str:
    """Return the path of `file`, followed by `arrow` and the resolved path if they differ."""
    path = format_location(workspace, file.loaded.path)
    real_path = format_location(workspace, file.loaded.real_path)
    return path if path == real_path else f"{path} {arrow} {real_path}"


def _print_file(workspace: Workspace, file: ContextFile) -> None:
    print(colorize_text(f"--- {format_file_path(workspace, file, '->')} ({format_file_attributes(file)})", "bold"))
    if file.loaded.problem:
        print(colorize_text(escape_text(f"!!! {file.loaded.problem}"), "warning"))
    print(escape_text(file.display_text).strip("\n") + "\n")


def print_context(workspace: Workspace, context: HarnessContext, adapters: list[AdapterRecord]) -> None:
    """Print each file of `context`, the reason for each of `adapters`, and the totals."""
    for file in context.files:
        _print_file(workspace, file)
    for adapter in adapters:
        path = workspace.format_path(adapter.path)
        print(escape_text(f"{path} is an adapter ({adapter.mechanism}): {adapter.reason}."))
    harness = context.harness
    totals = f"{harness.title} loads {format_size(context.byte_count)} from {format_count(len(context.files), 'file')}."
    if harness.limit_description:
        totals += f" Its limit: {harness.limit_description}."
    print(totals)
    basis = f"how version {harness.version} behaves, in a trusted directory" if harness.version else "its documentation"
    print(colorize_text(f"Predicted from {basis}.", "dim"))
