"""Leads an operation through its screens: setup, conflicts, merged text, review, and then the transaction."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from textual.app import App

from ...brain import transaction
from ...brain.plan import Plan
from ...core.errors import DecisionRequiredError, StalePlanError
from ...core.merge.conflicts import Choice
from ...planner.block_routing import BlockRouting, list_destination_harnesses
from ...planner.migration_choices import MigrationChoices
from ...planner.operations.eject import EjectOperation
from ...planner.operations.git_hook import InstallHookOperation, UninstallHookOperation
from ...planner.operations.sync import SyncOperation
from ...planner.operations.undo import UndoOperation
from ...planner.pipeline import Operation, build_plan
from ...reports.inventory import build_inventory
from ..render.summary import format_plan_totals
from ..render.text import format_diagnostic
from .screens.conflicts import ConflictsScreen
from .screens.merged_text import MergedTextScreen
from .screens.review import ReviewScreen
from .screens.setup import SetupScreen
from .services import get_services

Result = TypeVar("Result")

_MAX_NOTIFIED_DIAGNOSTICS = 3


class Workflow:
    """One user request, from the key press to the transaction. Escape on any of its screens cancels it."""

    def __init__(self, app: App[None]) -> None:
        self._app = app
        self._services = get_services(app)
        self._workspace = self._services.workspace
        self._answers: dict[str, Choice] = {}
        # The brain's texts without the hunks that the user excluded, by path.
        self._text_overrides: dict[str, str] = {}
        # The merged texts that the user's block routes refer to by line number.
        self._routed_texts: Mapping[str, str] | None = None

    async def _run_in_thread(self, activity: str, function: Callable[[], Result]) -> Result:
        self._services.show_activity(activity)
        try:
            return await asyncio.to_thread(function)
        finally:
            self._services.show_activity(None)

    async def _build_plan(self, operation: Operation[Any]) -> Plan:
        if self._text_overrides and isinstance(operation, SyncOperation):
            operation = replace(operation, request=operation.request._replace(texts=self._text_overrides))
        plan = await self._run_in_thread("Planning…", partial(build_plan, self._workspace, operation, self._answers))
        if self._routed_texts is not None and not plan.open_conflicts and plan.merged_texts != self._routed_texts:
            raise DecisionRequiredError("the text changed while you were choosing, so nothing was written; start again")
        return plan

    async def _build_resolved_plan(self, operation: Operation[Any]) -> Plan | None:
        """Return the plan once the user has answered its conflicts, or None if they cancel."""
        messages = await self._run_in_thread("Planning…", partial(transaction.recover_interrupted, self._workspace))
        for message in messages:
            self._services.show_message(message)
        while True:
            plan = await self._build_plan(operation)
            if not plan.open_conflicts:
                return plan
            answers = await self._app.push_screen_wait(ConflictsScreen(self._workspace, plan.open_conflicts))
            if answers is None:
                return None
            self._answers |= answers

    async def _apply_empty_plan(self, plan: Plan) -> None:
        """Applying a plan without changes only refreshes the local state."""
        messages = await self._run_in_thread("Writing…", partial(transaction.apply_plan, self._workspace, plan))
        diagnostics = [
            format_diagnostic(self._workspace, diagnostic)
            for diagnostic in plan.diagnostics[:_MAX_NOTIFIED_DIAGNOSTICS]
        ]
        self._services.show_message("\n".join(["Nothing to change.", *messages, *plan.remaining_errors, *diagnostics]))

    async def _apply_plan(self, operation: Operation[Any], plan: Plan) -> None:
        if isinstance(operation, UndoOperation):
            messages = await self._run_in_thread(
                "Writing…", partial(transaction.undo_plan, self._workspace, operation.record)
            )
        else:
            messages = await self._run_in_thread("Writing…", partial(transaction.apply_plan, self._workspace, plan))
            messages = [*messages, "u undoes it."]
        self._services.show_message("\n".join([f"Done: {format_plan_totals(plan)}.", *messages]))

    async def _review_plan(self, operation: Operation[Any], plan: Plan) -> bool:
        """Show `plan` and act on the user's decision. Returns whether the plan must be built again."""
        if not plan.changes:
            await self._apply_empty_plan(plan)
            return False
        text_overrides = await self._app.push_screen_wait(ReviewScreen(self._workspace, plan))
        if text_overrides is None:
            return False
        if text_overrides:
            self._text_overrides |= text_overrides
            self._services.show_message("This is the plan without the hunks that you excluded.")
            return True
        try:
            await self._apply_plan(operation, plan)
        except StalePlanError:
            self._text_overrides.clear()
            self._services.show_message(
                "Files changed while the plan was open, so it was rebuilt. Nothing was written."
            )
            return True
        return False

    async def run_operation(self, operation: Operation[Any], plan: Plan | None = None) -> None:
        """Resolve, review and apply `operation`. `plan` is its resolved plan, if the caller already has it."""
        if plan is None:
            plan = await self._build_resolved_plan(operation)
        while plan is not None and await self._review_plan(operation, plan):
            plan = await self._build_resolved_plan(operation)

    async def run_migration(self) -> None:
        """Ask for the sources, the harnesses and the destination of each block, then migrate."""
        inventory = await self._run_in_thread("Scanning…", partial(build_inventory, self._workspace))
        choices = MigrationChoices(self._workspace, inventory)
        request = await self._app.push_screen_wait(SetupScreen(self._workspace, choices))
        if request is None:
            return
        plan = await self._build_resolved_plan(SyncOperation("migrate", request))
        if plan is None:
            return
        routing = BlockRouting(plan.merged_texts)
        if routing.blocks:
            screen = MergedTextScreen(routing, list_destination_harnesses(plan, request))
            routes = await self._app.push_screen_wait(screen)
            if routes is None:
                return
            if routes:
                self._routed_texts = plan.merged_texts
                await self.run_operation(SyncOperation("migrate", request._replace(routes=routes)))
                return
        await self.run_operation(SyncOperation("migrate", request), plan)

    async def run_sync(self) -> None:
        await self.run_operation(SyncOperation("sync"))

    async def run_eject(self) -> None:
        await self.run_operation(EjectOperation())

    async def run_undo(self) -> None:
        record = transaction.find_last_applied(self._workspace)
        if record is None:
            self._services.show_message("Nothing to undo.")
            return
        await self.run_operation(UndoOperation(record))

    async def toggle_git_hook(self) -> None:
        """Uninstall the pre-commit hook if it is installed, and else install it."""
        uninstall_plan = await self._build_plan(UninstallHookOperation())
        await self.run_operation(UninstallHookOperation() if uninstall_plan.changes else InstallHookOperation())
