"""One edit to the brain, such as `memory add`. The adapters that it outdates follow; existing drift stays as it is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ...brain.config import read_config
from ...brain.plan import Plan
from ...brain.workspace import Workspace
from ...core.merge.conflicts import Choice
from ...drift.checks.brain import get_effective_config
from ...drift.selection import select_findings
from ...importers.builder import PlanBuilder
from ..builders import InspectedPlanBuilder, inspect_workspace
from ..support_files import update_assemble_script, update_memory_pointer


@dataclass(frozen=True)
class EditOperation:
    command: str
    edit: Callable[[PlanBuilder], None]
    extra_harness: str | None = None  # one more harness to enable, for a proof's scratch copy

    def create_builder(self, workspace: Workspace, answers: Mapping[str, Choice]) -> InspectedPlanBuilder:
        plan = Plan(self.command)
        inspection = inspect_workspace(workspace, plan)
        return InspectedPlanBuilder(inspection, plan, select_findings(inspection, []), [], answers=answers)

    def update_files(self, builder: InspectedPlanBuilder) -> None:
        self.edit(builder)
        builder.exemptions.changed_paths.update(change.path for change in builder.overlay.list_changes())
        if not builder.affects_adapters():
            return
        config = read_config(builder.overlay, builder.workspace) or builder.config
        builder.config = get_effective_config(config, builder.lock)
        if self.extra_harness:
            builder.config = builder.config._replace(harnesses=(*{self.extra_harness, *config.harnesses},))
            builder.enable_harness(self.extra_harness)
        update_memory_pointer(builder)
        update_assemble_script(builder)
