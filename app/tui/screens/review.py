"""The review of a plan, before anything is written."""

from ....brain.plan import Plan
from ....brain.workspace import Workspace
from ...render.summary import format_plan_totals
from ..keymap import KeyGroup, build_bindings
from ..widgets.plan_view import PlanView
from .wizard import WizardScreen


class ReviewScreen(WizardScreen[dict[str, str]]):
    """The result maps each file with excluded hunks to its text without them. If it is empty, apply the plan."""

    BINDINGS = build_bindings(KeyGroup.REVIEW)

    def __init__(self, workspace: Workspace, plan: Plan) -> None:
        self.plan = plan
        self._plan_view = PlanView(workspace, plan)
        hint = "It cannot be applied; the summary says why." if plan.errors else "Nothing is written until you press a."
        super().__init__(self._plan_view, f"{plan.command.capitalize()}: {format_plan_totals(plan)}", hint)

    def get_key_groups(self) -> list[KeyGroup]:
        return [KeyGroup.REVIEW, KeyGroup.LISTS]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "apply_plan" and self.plan.errors:
            return None  # disabled, but still in the footer
        if action == "toggle_hunk":
            return self._plan_view.can_exclude_hunk
        if action == "cycle_hunk":
            return self._plan_view.has_several_hunks
        return True

    def action_apply_plan(self) -> None:
        self.dismiss(self._plan_view.get_text_overrides())

    def action_toggle_split(self) -> None:
        self._plan_view.is_split = not self._plan_view.is_split
        self._plan_view.update_details()

    def action_toggle_fold(self) -> None:
        self._plan_view.is_folded = not self._plan_view.is_folded
        self._plan_view.update_details()

    def action_cycle_hunk(self, offset: int) -> None:
        self._plan_view.move_hunk_cursor(offset)

    def action_toggle_hunk(self) -> None:
        self._plan_view.toggle_hunk()
