"""Imports OpenClaw's agents, each of which has a workspace."""

from collections.abc import Iterator
from typing import Any

from ...brain.adapter_record import AdapterRecord
from ...brain.diagnostic import DiagnosticKind
from ...brain.models.asset_kind import AssetKind
from ...core.errors import FileReadError
from ...core.filesystem.tree import EntryKind, Tree, get_basename, get_parent, is_within, join_path
from ...core.filesystem.working_tree import WorkingTree
from ...harnesses.codecs.base import Location
from ...harnesses.codecs.registry import get_codecs
from ...harnesses.codecs.workspaces import AgentWorkspace, WorkspaceAgentCodec
from ...harnesses.ownership import is_managed_externally
from ...harnesses.profiles import Profile
from ..agents import import_agent
from ..builder import PlanBuilder
from ..item import ImportItem, ImportSkippedError
from .workspace import WorkspaceImporter

_FORMAT = "openclaw"
# OpenClaw writes to an agent's memory without review.
_DEFAULT_CONFIG = {"spec": {"lifecycle": {"writeback": "auto"}}}


def get_openclaw_codec() -> WorkspaceAgentCodec:
    codec = get_codecs(_FORMAT).agents
    assert isinstance(codec, WorkspaceAgentCodec)
    return codec


def import_live_openclaw(builder: PlanBuilder) -> None:
    """Under `--home`, import the agents of the user's own installation."""
    if not builder.workspace.is_home or not builder.original.is_directory(builder.harness_directories[_FORMAT]):
        return
    config_path = get_openclaw_codec().get_config_path(builder.get_repository())
    if not builder.config.is_ignored(config_path):
        import_openclaw(builder, builder.original, config_path, builder.workspace.user_home)


def import_openclaw(builder: PlanBuilder, tree: Tree, config_path: str, user_home: str, label: str = "") -> None:
    """Import the agents in the settings file `config_path` of `tree`. `label` is the workspace's path of `tree`."""
    try:
        for agent in _iter_selected_agents(builder, tree, config_path, user_home):
            try:
                _import_openclaw_agent(builder, tree, agent, label)
            except ImportSkippedError as error:
                builder.skip_asset(agent.location, f"{agent.location.key[-1]}: {error}", join_path(label, config_path))
    except FileReadError as error:
        builder.skip_path(join_path(label, error.path), error.cause, error.line)


def _iter_selected_agents(
    builder: PlanBuilder, tree: Tree, config_path: str, user_home: str
) -> Iterator[AgentWorkspace]:
    for agent in get_openclaw_codec().list_workspaces(tree, config_path, user_home, builder.workspace.environment):
        if tree is not builder.original:
            yield agent._replace(directory=_confine_directory(tree, agent))
        elif builder.is_selected(agent.location.id):
            yield agent


def _confine_directory(tree: Tree, agent: AgentWorkspace) -> str:
    """Return the workspace of `agent` inside `tree`, since a downloaded state directory must not name other files."""
    if is_within(agent.directory, ""):
        return agent.directory
    directory_name = get_basename(agent.directory)
    if tree.get_kind(directory_name) == EntryKind.DIRECTORY:
        return directory_name
    return f"workspace-{agent.location.name}"


def _import_openclaw_agent(builder: PlanBuilder, tree: Tree, agent: AgentWorkspace, label: str) -> None:
    codec = get_openclaw_codec()
    location = agent.location
    is_live = tree is builder.original
    if not location.name:
        raise ImportSkippedError("its name is a path or has no letters; rename it")
    defaults = {}
    if not is_live or not is_within(agent.directory, builder.workspace.brain):
        defaults = _import_workspace(builder, tree, agent, label)
    record = builder.get_asset_record(location.id) if is_live else None
    if record is None or builder.is_edited(location.id):
        base = builder.get_base(location.id) if record else None
        display_location = location._replace(path=join_path(label, location.path))
        item = ImportItem(builder, codec, display_location, agent.document, recorded=record, base=base)
        import_agent(item, codec, defaults | _DEFAULT_CONFIG)
    if is_live:
        _record_adapter(builder, location, record)


def _import_workspace(builder: PlanBuilder, tree: Tree, agent: AgentWorkspace, label: str) -> dict[str, Any]:
    """Import the files in the workspace of `agent`, and return the config that they imply."""
    # The workspace gets its own tree, because none of its files becomes an adapter.
    workspace_tree = WorkingTree(tree.get_absolute_path(agent.directory))
    profile = Profile(agent.location.name, "")
    importer = WorkspaceImporter(builder, workspace_tree, profile, "", join_path(label, agent.directory))
    skipped_names = importer.import_files()
    if tree is builder.original:
        if not skipped_names.isdisjoint(get_openclaw_codec().prompt_files):
            raise ImportSkippedError("a file of its workspace could not be imported, so it keeps that workspace")
        message = "is left as it is, but OpenClaw no longer reads it; its other files stay there"
        builder.add_diagnostic(DiagnosticKind.INFO, agent.directory, message)
    return importer.build_config()


def _record_adapter(builder: PlanBuilder, location: Location, record: AdapterRecord | None) -> None:
    if record is None:
        record = AdapterRecord(location.path, _FORMAT, AssetKind.AGENT, name=location.name, key=location.key)
    is_managed = is_managed_externally(builder.repository, location.path, [get_parent(location.path)])
    is_read_only = is_managed and not builder.request.take_over
    builder.record_imported_asset(record._replace(is_read_only=is_read_only))
    builder.enable_harness(_FORMAT)
