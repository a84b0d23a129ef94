"""The pipeline that builds every plan."""

from collections.abc import Mapping
from typing import Protocol, TypeVar

from ..brain.plan import Plan
from ..brain.workspace import Workspace
from ..core.merge.conflicts import Choice
from ..importers.builder import PlanBuilder
from .adapter_export import export_adapters
from .builders import InspectedPlanBuilder
from .lock_update import update_lock
from .validation.ignored_targets import validate_ignored_targets
from .validation.loading import validate_loading
from .validation.secrets import validate_secrets

Builder = TypeVar("Builder", bound=PlanBuilder)


class Operation(Protocol[Builder]):
    """What one command changes. The pipeline derives the adapters and the lock from that."""

    def create_builder(self, workspace: Workspace, answers: Mapping[str, Choice]) -> Builder:
        """Open `workspace`. The adapters follow the brain only if the result is an `InspectedPlanBuilder`."""
        ...

    def update_files(self, builder: Builder) -> None:
        """Write the operation's own changes to `builder.overlay`."""
        ...


def build_plan(
    workspace: Workspace, operation: Operation[Builder], answers: Mapping[str, Choice] | None = None
) -> Plan:
    """Return the validated plan for `operation`. `answers` maps conflict ids to the user's choices."""
    builder = operation.create_builder(workspace, answers or {})
    operation.update_files(builder)
    if isinstance(builder, InspectedPlanBuilder) and builder.affects_adapters():
        result = export_adapters(builder)
        update_lock(builder, result)
    return _validate_plan(builder)


def _validate_plan(builder: PlanBuilder) -> Plan:
    plan = builder.plan
    validate_ignored_targets(builder)
    plan.changes += builder.overlay.list_changes()
    validate_secrets(builder)
    validate_loading(builder)
    return plan
