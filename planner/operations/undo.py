"""`undo`, as a plan that is reviewed like any other."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...brain.config import reject_newer_format
from ...brain.journal import JournalRecord
from ...brain.transaction import find_later_edits
from ...brain.workspace import Workspace
from ...core.filesystem.overlay_tree import Change
from ...core.merge.conflicts import Choice
from ...importers.builder import PlanBuilder
from ..builders import create_file_builder


@dataclass(frozen=True)
class UndoOperation:
    record: JournalRecord

    def create_builder(self, workspace: Workspace, answers: Mapping[str, Choice]) -> PlanBuilder:
        return create_file_builder(workspace, "undo")

    def update_files(self, builder: PlanBuilder) -> None:
        workspace = builder.workspace
        reject_newer_format(builder.original, workspace)
        contents = self.record.read_contents()
        builder.plan.command = f"undo of {contents.command}"
        # The journal's changes are exact, so they are reversed as they are instead of being derived from an overlay.
        builder.plan.changes = [Change(change.path, change.after, change.before) for change in contents.changes]
        for change in builder.plan.changes:
            builder.exemptions.changed_paths.add(change.path)
            if change.after:
                builder.allow_secrets_in(change.after.data)
        for path in find_later_edits(workspace, contents.changes):
            builder.add_error(
                f"{workspace.format_path(path)}: was edited after that {contents.command}, and undoing would overwrite "
                f"the edit. Revert it first, or keep it and use {workspace.format_command('eject')}"
            )
