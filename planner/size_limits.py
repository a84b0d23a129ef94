"""Raises a harness's limit on the size of its instructions, if the brain exceeds it and it is configurable."""

from ..brain.diagnostic import DiagnosticKind
from ..core.errors import FileReadError
from ..core.formats.editing import edit_settings_text
from ..core.formats.parsing import read_settings_file
from ..drift.checks.delivery import can_raise_size_limit, get_truncation_key
from ..harnesses.repository import Repository
from ..harnesses.spec import HarnessSpec
from .builders import InspectedPlanBuilder


def raise_size_limits(builder: InspectedPlanBuilder) -> None:
    """A first migration leaves the limit alone, since it moves what does not fit to only/ files."""
    repository = builder.get_repository()
    if builder.is_first:
        return
    for harness in repository.harnesses:
        limit = harness.size_limit
        if limit is None or limit.config_path is None or limit.config_key is None:
            continue
        if not builder.is_selected(limit.config_path) or not can_raise_size_limit(repository, harness):
            continue
        if required_bytes := _compute_required_bytes(repository, harness):
            new_limit = (required_bytes // limit.default + 1) * limit.default
            _write_limit(builder, harness, limit.config_path, limit.config_key, new_limit)


def _compute_required_bytes(repository: Repository, harness: HarnessSpec) -> int:
    """Return the size of the longest chain of files that is newly truncated, or 0 if none is."""
    required_bytes = 0
    for directory in repository.scopes:
        files = harness.load_project_files(repository.tree, directory)
        baselines = [repository.lock.baseline.get(file.real_path, ()) for file in files if file.problem]
        if baselines and not any(get_truncation_key(harness) in baseline for baseline in baselines):
            chain_bytes = sum(len(repository.tree.read_file(file.path).data) for file in files)
            required_bytes = max(required_bytes, chain_bytes)
    return required_bytes


def _write_limit(builder: InspectedPlanBuilder, harness: HarnessSpec, path: str, key: str, limit: int) -> None:
    overlay = builder.overlay
    try:
        values = read_settings_file(overlay, path) | {key: limit}
        overlay.write_file(path, edit_settings_text(overlay.read_text_or_empty(path), path, values))
    except FileReadError as error:
        builder.skip_path(path, f"{error.cause}; until then {key} cannot be raised", error.line)
        return
    message = f"raises {harness.title}'s limit to {limit:,} bytes, which holds only once you trust this directory there"
    builder.add_diagnostic(DiagnosticKind.WARNING, path, message)
