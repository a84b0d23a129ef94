"""Chooses the adapters for the instructions and the plain rules of the root and of each package."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ..brain.adapter_record import AdapterRecord
from ..brain.config import FORMAT_VERSION
from ..brain.models.asset_kind import AssetKind
from ..core.filesystem.tree import is_within
from ..harnesses.registry import PROJECT_FILES
from ..harnesses.repository import Repository
from ..harnesses.spec import HarnessSpec, LayoutContext, Scope, get_scope
from .desired_adapter import DesiredState
from .layout import create_layout_context, is_working_package_layout, list_layout_harnesses, retains_secret
from .rules import choose_rule_adapters


def add_instruction_adapters(state: DesiredState) -> None:
    repository = state.repository
    records_by_directory: defaultdict[str, list[AdapterRecord]] = defaultdict(list)
    for record in repository.lock.adapters.values():
        if record.is_markdown:
            records_by_directory[record.directory].append(record)
    scopes = _list_scopes(repository, records_by_directory)
    if not state.options.keep_layout:
        # One git query for all paths instead of one for each.
        repository.tree.find_ignored(scope.get_path(name) for scope in scopes for name in PROJECT_FILES)
    for scope in scopes:
        _add_scope_adapters(state, scope, records_by_directory[scope.directory])
    _mark_ignored_adapters(state)


def _list_scopes(repository: Repository, recorded_directories: Iterable[str]) -> list[Scope]:
    """Return the scopes from the root down, including the directories that have rules and no instructions."""
    directories = {"", *repository.scopes}
    directories.update(directory for directory in recorded_directories if repository.tree.is_directory(directory))
    return [
        get_scope(repository.workspace, directory, repository.lock.instructions_path)
        for directory in sorted(directories, key=lambda directory: directory.split("/"))
    ]


def _add_scope_adapters(state: DesiredState, scope: Scope, recorded: list[AdapterRecord]) -> None:
    repository = state.repository
    if state.options.keep_layout and is_working_package_layout(repository, scope, recorded):
        for record in recorded:
            state.add_file(record)
        return
    context = create_layout_context(repository, scope, state.adapters, query_git=not state.options.keep_layout)
    records = []
    if scope.directory in repository.scopes:
        records += _choose_instruction_adapters(state, context, recorded)
    records += choose_rule_adapters(context, repository.harnesses, recorded)
    is_private_scope = repository.is_private_scope(scope)
    for record in records:
        if record.path not in context.skipped_paths:
            is_private = is_private_scope and record.kind != AssetKind.RULE
            state.add_file(record._replace(is_git_ignored=True) if is_private else record)
    for record in recorded:
        _add_recorded_flags(state, record)


def _choose_instruction_adapters(
    state: DesiredState, context: LayoutContext, recorded: list[AdapterRecord]
) -> list[AdapterRecord]:
    harnesses = list_layout_harnesses(state.repository)
    instructions_path = context.scope.instructions_path
    records = [record for harness in harnesses for record in _choose_harness_adapters(context, harness)]
    records += _choose_aliases(context, recorded)
    records = [
        record for record in records if record.path != instructions_path and record.path not in context.skipped_paths
    ]
    if not state.options.keep_layout:
        return records
    recorded = [record for record in recorded if record.kind != AssetKind.RULE and not record.is_read_only]
    if state.repository.lock.format_version < FORMAT_VERSION:
        kept_records = [record for record in recorded if all(map(context.tree.is_file, record.sources))]
    else:
        kept_records = _keep_equivalent_layouts(records, recorded)
    has_outdated_support_files = any(
        harness.render_support_files(context) for harness in harnesses if harness.render_support_files
    )
    has_other_layout = kept_records is not records and _describe_layout(kept_records) != _describe_layout(records)
    if has_outdated_support_files or has_other_layout:
        state.outdated_layouts.add(context.scope.directory)
    return kept_records


def _choose_harness_adapters(context: LayoutContext, harness: HarnessSpec) -> list[AdapterRecord]:
    """Private text for one harness never goes into a file that is committed."""
    workspace = context.workspace
    if workspace.is_home:
        return harness.choose_user_adapters(context)
    records = harness.choose_adapters(context)
    private_paths = [
        source
        for record in records
        for source in record.sources
        if source != context.scope.instructions_path
        and is_within(source, workspace.private_directory)
        and record.path not in context.ignored_paths
    ]
    if not private_paths or not workspace.in_git:
        return records
    records = harness.choose_adapters(context._replace(includes_private=False))
    if harness.private_file:
        path = context.scope.get_path(harness.private_file)
        reason = "git ignores this file, as it does the text"
        sources = tuple(dict.fromkeys(private_paths))
        records.append(context.create_adapter(path, harness.name, reason, copies=sources, is_git_ignored=True))
    return records


def _choose_aliases(context: LayoutContext, recorded: list[AdapterRecord]) -> list[AdapterRecord]:
    """An alias that the user has deleted is not written again."""
    sources = (context.scope.instructions_path,)
    reason = "other tools or links still use this name"
    return [
        context.create_reference(record.path, record.harness, sources, reason)._replace(kind=AssetKind.ALIAS)
        for record in recorded
        if record.kind == AssetKind.ALIAS and context.tree.exists(record.path)
    ]


def _keep_equivalent_layouts(chosen: list[AdapterRecord], recorded: list[AdapterRecord]) -> list[AdapterRecord]:
    """Return, for each harness, its recorded adapters if they deliver what the chosen ones would, else the chosen."""
    if _describe_layout(chosen) == _describe_layout(recorded):
        return chosen
    sources_by_path = {record.path: record.sources for record in chosen}
    records = []
    for harness in dict.fromkeys(record.harness for record in chosen):
        chosen_group = [record for record in chosen if record.harness == harness]
        recorded_group = [record for record in recorded if record.harness == harness]
        is_usable = all(record.sources and not (record.link and record.has_secret) for record in recorded_group)
        is_usable = is_usable and not any(record.kind == AssetKind.ALIAS for record in recorded_group)
        if is_usable and _list_delivered(recorded_group, sources_by_path) == _list_delivered(
            chosen_group, sources_by_path
        ):
            records += [record._replace(reason="chosen at the last sync") for record in recorded_group]
        else:
            records += chosen_group
    return records


def _list_delivered(
    records: list[AdapterRecord], sources_by_path: Mapping[str, tuple[str, ...]]
) -> set[tuple[str, bool]]:
    """Return each brain file that `records` deliver, also through another adapter, and whether it is filtered."""
    return {
        (path, record.is_filtered)
        for record in records
        for source in record.sources
        for path in sources_by_path.get(source, (source,))
    }


def _describe_layout(records: list[AdapterRecord]) -> set[tuple[object, ...]]:
    return {(record.path, record.link, record.includes, record.copies, record.is_filtered) for record in records}


def _add_recorded_flags(state: DesiredState, record: AdapterRecord) -> None:
    """Keep the adapters that exist for a reason that only an import can determine."""
    repository = state.repository
    if repository.config.is_ignored(record.path):
        return
    if record.is_read_only and repository.tree.exists(record.path):
        state.add_file(record._replace(reason="another program owns this file, so its changes are only imported"))
    elif retains_secret(repository, record.path):
        reason = "only a block with a credential stays in it"
        state.add_file(AdapterRecord(record.path, record.harness, directory=record.directory, reason=reason))
        adapter = state.adapters[record.path]
        state.adapters[record.path] = adapter._replace(record=adapter.record._replace(has_secret=True))


def _mark_ignored_adapters(state: DesiredState) -> None:
    repository = state.repository
    recorded = repository.lock.adapters if state.options.keep_layout else {}
    new_paths = [path for path in state.adapters if path not in recorded or not recorded[path].sources]
    ignored_paths = {path for path, record in recorded.items() if record.is_git_ignored}
    ignored_paths.update(repository.tree.find_ignored(new_paths))
    for path in ignored_paths & state.adapters.keys():
        adapter = state.adapters[path]
        state.adapters[path] = adapter._replace(record=adapter.record._replace(is_git_ignored=True))
