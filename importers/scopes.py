"""Imports the instructions and rules of the root and of each package, from the top down."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..brain.diagnostic import DiagnosticKind
from ..brain.history import read_committed_brain_file
from ..brain.models.asset_kind import AssetKind
from ..core.errors import FileReadError, UsageError
from ..core.filesystem.tree import get_parent, is_within, list_ancestors
from ..core.markdown.references import find_imported_files
from ..harnesses.discovery import InstructionFile, discover_instruction_files
from ..harnesses.ownership import is_written_for_people
from ..harnesses.registry import HARNESSES, PROJECT_FILES, SHARED_HARNESS
from ..harnesses.spec import AGENTS_FILE, Scope, get_scope
from .builder import PlanBuilder
from .instruction_sources import Source, follow_damaged_symlink, read_sources
from .instructions import ScopeFiles, import_instructions
from .preferences import rank_harness
from .rules import import_rule


class _Directory(NamedTuple):
    """The instruction files that belong to one scope."""

    path: str
    files: list[InstructionFile]  # without rules
    pending_files: list[InstructionFile]  # those of `files` that this plan imports
    subdirectories: list[str]  # the scopes below it


def import_scopes(builder: PlanBuilder, named_sources: Sequence[Source]) -> None:
    files_by_directory = _discover_files(builder)
    directories = sorted({"", *files_by_directory, *builder.lock.packages}, key=lambda path: path.split("/"))
    subdirectories: defaultdict[str, list[str]] = defaultdict(list)
    for path in directories:
        for ancestor in list_ancestors(path)[:-1]:
            subdirectories[ancestor].append(path)
    pending_files = {file for files in files_by_directory.values() for file in files if _is_pending(builder, file)}
    _query_ignored_paths(builder, pending_files)
    packages = {}
    for path in directories:
        files = [file for file in files_by_directory[path] if not file.is_rule]
        directory = _Directory(path, files, [file for file in files if file in pending_files], subdirectories[path])
        if not path:
            _import_root(builder, directory, named_sources)
        elif _import_package(builder, directory):
            packages[path] = None
        rules = [file for file in files_by_directory[path] if file.is_rule and file in pending_files]
        for rule in sorted(rules, key=lambda rule: rank_harness(builder.request.prefer, rule.harness)):
            import_rule(builder, get_scope(builder.workspace, path, builder.lock.instructions_path), rule)
    builder.lock = builder.lock._replace(packages=tuple(packages))
    for file in pending_files:
        if file.path in builder.imports.imported_ids:
            builder.enable_harness(file.harness)


def _discover_files(builder: PlanBuilder) -> defaultdict[str, list[InstructionFile]]:
    """Return the instruction and rule files by scope, including the aliases, which only the lock knows."""
    discovery = discover_instruction_files(
        builder.original, builder.workspace, builder.harness_directories, builder.config, builder.lock
    )
    if builder.is_first:
        builder.plan.diagnostics += discovery.skipped
    files = {file.path: file for file in discovery.files}
    for record in builder.lock.adapters.values():
        is_unlisted = record.kind == AssetKind.ALIAS or record.path not in files
        if record.is_markdown and is_unlisted and builder.is_edited(record.id):
            is_rule = record.kind == AssetKind.RULE
            files[record.path] = InstructionFile(record.path, record.harness, record.directory, record.path, is_rule)
    files_by_directory = defaultdict(list)
    for file in files.values():
        files_by_directory[file.directory].append(file)
    return files_by_directory


def _is_pending(builder: PlanBuilder, file: InstructionFile) -> bool:
    if not builder.is_selected(file.path):
        return False
    if record := builder.lock.adapters.get(file.path):
        return builder.is_edited(record.id) or (record.is_read_only and builder.request.take_over)
    is_package_text = file.directory in builder.lock.packages and file.path == f"{file.directory}/{AGENTS_FILE}"
    is_brain_text = is_package_text or file.path == builder.lock.instructions_path
    return not is_brain_text and not builder.is_removed(file.harness)


def _query_ignored_paths(builder: PlanBuilder, pending_files: set[InstructionFile]) -> None:
    """Ask git once for all paths, instead of once for each."""
    paths = [file.path for file in pending_files]
    directories = {file.directory for file in pending_files}
    if builder.selection.is_complete:
        directories.update(builder.lock.packages)
    for directory in directories:
        paths += map(get_scope(builder.workspace, directory, "").get_path, PROJECT_FILES)
    builder.original.find_ignored(paths)


def _import_root(builder: PlanBuilder, directory: _Directory, named_sources: Sequence[Source]) -> None:
    workspace = builder.workspace
    current_path = builder.lock.instructions_path
    if current_path and not builder.original.is_file(current_path):
        if current_path in builder.lock.ignored_paths:
            return  # the text is private to another clone
        if not builder.is_selected(current_path):
            _skip_files(builder, directory.pending_files, f"is left as it is, because {current_path} is missing")
            return
        _restore_instructions(builder, current_path)
    scope = get_scope(workspace, "", builder.config.instructions)
    sources = read_sources(builder, scope, current_path, directory.pending_files)
    sources += [source for source in named_sources if source.real_path not in builder.imports.imported_ids]
    if not current_path:
        if not sources and not _needs_empty_instructions(builder):
            return
        scope = _choose_first_location(builder, scope, sources)
    sources += _read_destination(builder, scope, current_path)
    _record_root(builder, scope, current_path, sources)
    import_instructions(builder, ScopeFiles(scope, current_path, directory.files, directory.subdirectories), sources)
    if not builder.overlay.is_file(scope.instructions_path):
        builder.write_brain_file(scope.instructions_path, "")
    _enable_import_followers(builder, scope)


def _needs_empty_instructions(builder: PlanBuilder) -> bool:
    """A home brain gets instructions only for a harness that reads them."""
    if not builder.workspace.is_home:
        return True
    return any(HARNESSES[harness].has_user_adapter for harness in builder.request.to)


def _restore_instructions(builder: PlanBuilder, path: str) -> None:
    data = read_committed_brain_file(builder.workspace, path)
    if not data:
        raise UsageError(
            f"{builder.workspace.format_path(path)}: is the shared text, but is missing and was never committed; "
            "put it back or create it empty"
        )
    builder.write_brain_file(path, data)
    builder.add_diagnostic(DiagnosticKind.INFO, path, "was missing, and is restored from the last commit")


def _choose_first_location(builder: PlanBuilder, scope: Scope, sources: list[Source]) -> Scope:
    """Return `scope` with another instruction file where the default would be wrong."""
    workspace = builder.workspace
    if builder.request.instructions or not builder.config.links or workspace.is_home:
        return scope
    path = scope.instructions_path
    linked_paths = (source.real_path for source in sources if source.origins[0].path != source.real_path)
    if readme_path := next(filter(is_written_for_people, linked_paths), None):
        message = "is written for people too, so it stays the home of the shared text"
        builder.add_diagnostic(DiagnosticKind.INFO, readme_path, message)
        path = readme_path
    elif _are_all_private(sources) and _is_brain_committed(builder):
        path = workspace.get_private_path(path)
    builder.config = builder.config._replace(instructions=path)
    return scope._replace(instructions_path=path)


def _are_all_private(sources: list[Source]) -> bool:
    return bool(sources) and all(source.is_private for source in sources)


def _is_brain_committed(builder: PlanBuilder) -> bool:
    config_path = builder.workspace.get_brain_path("brain.toml")
    return is_within(config_path, "") and not builder.original.find_ignored([config_path])


def _read_destination(builder: PlanBuilder, scope: Scope, current_path: str) -> list[Source]:
    """Return what is in the file that the instructions move to, so that it is merged and not overwritten."""
    path = scope.instructions_path
    if path == current_path:
        return []
    sources = []
    is_accounted_for = path in builder.lock.adapters or path in builder.imports.skip_reasons
    if builder.original.is_file(path) and not is_accounted_for and path not in builder.selection.excluded_ids:
        sources = read_sources(builder, scope, current_path, [InstructionFile(path, SHARED_HARNESS, "", path)])
    reason = builder.imports.skip_reasons.get(path)
    if path in builder.selection.excluded_ids and builder.original.is_file(path):
        reason = "it has changes that are accepted or not selected"
    if reason:
        raise UsageError(f"{builder.workspace.format_path(path)}: cannot hold the shared text, since {reason}")
    return sources


def _record_root(builder: PlanBuilder, scope: Scope, current_path: str, sources: list[Source]) -> None:
    ignored_paths = [path for path in builder.lock.ignored_paths if path not in (current_path, scope.instructions_path)]
    is_git_ignored = (current_path in builder.lock.ignored_paths) if current_path else _are_all_private(sources)
    if is_git_ignored:
        ignored_paths.append(scope.instructions_path)
    builder.lock = builder.lock._replace(instructions_path=scope.instructions_path, ignored_paths=tuple(ignored_paths))


def _enable_import_followers(builder: PlanBuilder, scope: Scope) -> None:
    """With no CLAUDE.md, Claude Code reads AGENTS.md, and the imports of that text would not survive its move."""
    has_moved = bool(get_parent(scope.instructions_path)) and builder.original.is_file(AGENTS_FILE)
    if not builder.is_first or builder.workspace.is_home or not has_moved:
        return
    if find_imported_files(builder.original, builder.overlay.read_text(scope.instructions_path), ""):
        for harness in HARNESSES.values():
            if harness.requires_root_imports:
                builder.enable_harness(harness.name)


def _import_package(builder: PlanBuilder, directory: _Directory) -> bool:
    """Return whether the package has instructions that the brain manages."""
    tree = builder.original
    scope = get_scope(builder.workspace, directory.path, "")
    path = scope.instructions_path
    is_managed = directory.path in builder.lock.packages and tree.is_file(path)
    if is_managed and builder.selection.is_complete and tree.find_ignored([path]):
        _record_private_package(builder, directory.path)
    if not directory.pending_files:
        return is_managed
    if _links_out_of_package(builder, directory, path):
        return _keep_linked_package(builder, directory, path)
    files = []
    for file in directory.pending_files:
        if _links_out_of_package(builder, directory, file.path):
            builder.skip_path(file.path, "is a link to elsewhere, so it is left as it is")
        else:
            files.append(file)
    skip_reason = None if is_managed else _find_package_skip_reason(builder, path, files)
    if skip_reason:
        _skip_files(builder, files, f"is left as it is, because {path} {skip_reason}")
        return False
    current_path = path if is_managed else ""
    sources = read_sources(builder, scope, current_path, files)
    if not is_managed and (tree.find_ignored([path]) or _are_all_private(sources)):
        _record_private_package(builder, directory.path)
    import_instructions(builder, ScopeFiles(scope, current_path, directory.files, directory.subdirectories), sources)
    if is_managed or sources:
        return True
    _skip_files(builder, files, None)
    return False


def _links_out_of_package(builder: PlanBuilder, directory: _Directory, path: str) -> bool:
    return path not in builder.lock.adapters and not is_within(builder.original.resolve_path(path), directory.path)


def _keep_linked_package(builder: PlanBuilder, directory: _Directory, path: str) -> bool:
    """The package's AGENTS.md is a symlink to another directory, so no text may be merged into it."""
    own_files = [file for file in directory.pending_files if not _links_out_of_package(builder, directory, file.path)]
    is_readable = builder.original.is_file(path) and builder.repository.can_read(path)
    if is_readable and all(file.path in builder.lock.adapters for file in own_files):
        _skip_files(builder, own_files, "has text of its own beside a linked AGENTS.md, so it is left as it is")
        return True
    cause = "is in a directory whose instructions are a link to elsewhere, so it is left as it is"
    _skip_files(builder, directory.pending_files, cause)
    return is_readable and directory.path in builder.lock.packages


def _find_package_skip_reason(builder: PlanBuilder, path: str, files: list[InstructionFile]) -> str | None:
    """Return why `files` cannot be merged into the new package's instruction file `path`, if there is a reason."""
    tree = builder.original
    if builder.config.is_ignored(path) or (tree.exists(path) and not builder.is_selected(path)):
        return "is ignored, accepted or not selected"
    if tree.exists(path):
        try:
            tree.read_text(follow_damaged_symlink(builder, path))
        except FileReadError as error:
            builder.skip_path(path, error.cause, error.line)
            return "cannot be used"
    real_paths = {tree.resolve_path(file.path) for file in files}
    if tree.find_ignored([path]) and real_paths - tree.find_ignored(real_paths).keys():
        return "is ignored by git"
    return None


def _record_private_package(builder: PlanBuilder, directory: str) -> None:
    builder.lock = builder.lock._replace(private_paths=builder.lock.private_paths | {directory})


def _skip_files(builder: PlanBuilder, files: list[InstructionFile], cause: str | None) -> None:
    """Leave `files` untouched, also those that were recorded as imported. Without `cause` they are not listed."""
    for file in files:
        builder.forget_import(file.path)
        if cause and file.path not in builder.imports.skip_reasons:
            builder.skip_path(file.path, cause)
