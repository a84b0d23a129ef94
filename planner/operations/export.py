"""`export`: writes an agent as files that do not need the brain."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

from ...brain.diagnostic import DiagnosticKind
from ...brain.models.agent import Agent, find_agent
from ...brain.workspace import Workspace
from ...core.errors import UsageError
from ...core.filesystem.tree import Entry, EntryKind, is_within, join_path
from ...core.merge.conflicts import Choice
from ...exporters.projected_fields import ProjectedField
from ...exporters.projection import find_permission_losses, require_no_permission_losses
from ...exporters.standalone import FORMATS, FORMATS_WITHOUT_PERMISSIONS
from ...harnesses.codecs.registry import get_codecs
from ...harnesses.codecs.verdicts import FieldStatus
from ...harnesses.registry import HARNESSES, get_title
from ...harnesses.repository import open_repository
from ...importers.builder import PlanBuilder
from ..builders import create_file_builder


@dataclass(frozen=True)
class ExportOperation:
    agent_name: str
    format_name: str
    output_directory: str  # an absolute path
    allow_degraded: bool = False

    def create_builder(self, workspace: Workspace, answers: Mapping[str, Choice]) -> PlanBuilder:
        return create_file_builder(workspace, f"export {self.format_name}", open_repository(workspace))

    def update_files(self, builder: PlanBuilder) -> None:
        workspace = builder.workspace
        agent = find_agent(builder.original, workspace, self.agent_name)
        if not self.allow_degraded:
            require_no_permission_losses(self._find_losses(agent), agent, get_title(self.format_name))
        directory = workspace.get_tree_path(os.path.realpath(self.output_directory))
        for name, entry in FORMATS[self.format_name](builder.repository, agent).items():
            _write_file(builder, join_path(directory, name), entry)
        builder.exemptions.committed_paths.update(builder.original.walk_files(agent.directory))
        if not workspace.is_home and builder.original.list_directory(agent.get_memory_directory(workspace)):
            message = f"holds {agent.name}'s memory, which may be private; consider that before you share it"
            builder.add_diagnostic(DiagnosticKind.WARNING, directory, message)

    def _find_losses(self, agent: Agent) -> list[ProjectedField]:
        if self.format_name in FORMATS_WITHOUT_PERMISSIONS and agent.permissions.is_limited:
            return [
                ProjectedField("tools", FieldStatus.PROSE_ONLY, f"{get_title(self.format_name)} has no permissions")
            ]
        codec = get_codecs(self.format_name).agents if self.format_name in HARNESSES else None
        return find_permission_losses(agent, codec) if codec and self.format_name not in agent.origins else []


def _write_file(builder: PlanBuilder, path: str, entry: Entry) -> None:
    overlay = builder.overlay
    existing = overlay.read_entry_nofollow(path)
    if existing and (existing.kind != EntryKind.FILE or is_within(overlay.resolve_path(path), builder.workspace.brain)):
        label = builder.workspace.format_path(path)
        raise UsageError(f"{label}: is a link, a directory or part of the brain; choose another --out")
    if existing and existing.data != entry.data:
        builder.add_diagnostic(DiagnosticKind.WARNING, path, "is overwritten")
    overlay.write_file(path, entry.data, existing.mode if existing else entry.mode)
    builder.exemptions.changed_paths.add(path)
