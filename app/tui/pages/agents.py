"""The Agents page: each agent's files, permissions, projections and proofs."""

import os
import subprocess
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.text import Text
from textual import work

from ....brain.workspace import Workspace
from ....core.errors import UsageError
from ...render.text import escape_text
from ..keymap import KeyGroup, build_bindings
from ..screens.dialogs import ChoiceDialog, InputDialog
from ..widgets.list_detail import Row
from .base import Page

if TYPE_CHECKING:
    from ....brain.models.agent import Agent
    from ....proof.results import Proof
    from ....proof.runner import ProofRunner
    from ....reports.agent_overview import AgentOverview

_MAX_ERROR_LENGTH = 500


def _build_row(overview: "AgentOverview") -> Row["AgentOverview"]:
    if overview.agent is None:
        return Row(Text("shared instructions", "italic"), overview, overview.prompt_path)
    label = Text(escape_text(overview.agent.name))
    if not overview.agent.permissions.can_write:
        label.append(" read-only", "dim")
    return Row(label, overview, overview.prompt_path)


def _build_run_argv(workspace: Workspace, agent_name: str, harness_name: str) -> list[str]:
    workspace_options = ["--home"] if workspace.is_home else ["-C", workspace.root]
    return [
        sys.executable,
        "-P",
        "-m",
        "samebrain.app.main",
        *workspace_options,
        "run",
        "--in",
        harness_name,
        "--",
        agent_name,
    ]


class AgentsPage(Page["AgentOverview"]):
    """One row for the shared instructions, and one for each agent."""

    BINDINGS = build_bindings(KeyGroup.AGENTS)
    key_groups = (KeyGroup.AGENTS,)
    list_title = "Agents"

    def __init__(self, widget_id: str) -> None:
        super().__init__(widget_id)
        self.proof_runner: ProofRunner | None = None  # None unless a proof is running
        self._proofs: dict[tuple[str | None, str], Proof] = {}
        self._provable_harnesses: list[str] = []

    @property
    def _selected_agent(self) -> "Agent | None":
        overview = self.selected_value
        return overview.agent if overview else None

    def read_rows(self, workspace: Workspace) -> list[Row["AgentOverview"]]:
        from ....harnesses.proof_recipe import load_proof_recipes
        from ....harnesses.repository import open_repository
        from ....proof.results import read_proofs
        from ....reports.agent_overview import list_agent_overviews

        repository = open_repository(workspace)
        self._provable_harnesses = [name for name in repository.config.harnesses if name in load_proof_recipes()]
        self._proofs = read_proofs(repository)
        return [_build_row(overview) for overview in list_agent_overviews(repository)]

    def render_details(self, value: "AgentOverview") -> Iterator[Text]:
        from ....proof.results import Proof
        from ...render.agents import render_agent_overview

        agent_name = value.agent.name if value.agent else None
        proofs = [self._proofs.get((agent_name, name), Proof(name, agent_name)) for name in self._provable_harnesses]
        return render_agent_overview(self.services.workspace, value, proofs, self.proof_runner is not None)

    def on_row_list_cursor_moved(self) -> None:
        self.refresh_bindings()

    def on_unmount(self) -> None:
        if self.proof_runner:
            self.proof_runner.cancel()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("run_agent", "export_agent") and self._selected_agent is None:
            return None  # disabled, but still in the footer
        return True

    def _record_progress(self, proof: "Proof") -> None:
        self._proofs[proof.key] = proof
        self.call_later(self.update_details, keep_scroll=True)

    @work(thread=True, group="prove")
    def _run_proofs(self, runner: "ProofRunner", agent: "Agent | None") -> None:
        try:
            runner.run([agent], self._provable_harnesses)
        except (UsageError, OSError) as error:
            self.services.show_error(str(error))
        self.proof_runner = None
        self.call_later(self.update_details, keep_scroll=True)

    def action_prove_agent(self) -> None:
        from ....proof.runner import ProofRunner

        if self.selected_row and self.proof_runner is None:
            self.proof_runner = ProofRunner(self.services.workspace, self._record_progress)
            self._run_proofs(self.proof_runner, self._selected_agent)

    @work(group="dialog")
    async def action_run_agent(self) -> None:
        from ....harnesses.proof_recipe import load_proof_recipes

        agent = self._selected_agent
        harness_name = await self.app.push_screen_wait(ChoiceDialog("Start it in", list(load_proof_recipes())))
        if agent is None or harness_name is None:
            return
        argv = _build_run_argv(self.services.workspace, agent.name, harness_name)
        with self.app.suspend():
            process = subprocess.run(argv, stderr=subprocess.PIPE, text=True, check=False)
        if process.returncode != 0:
            self.services.show_error(process.stderr[-_MAX_ERROR_LENGTH:])

    @work(group="dialog")
    async def action_export_agent(self) -> None:
        from ....exporters.standalone import FORMATS
        from ....planner.operations.export import ExportOperation

        agent = self._selected_agent
        format_name = await self.app.push_screen_wait(ChoiceDialog("Export as", list(FORMATS)))
        if agent is None or format_name is None:
            return
        directory = await self.app.push_screen_wait(InputDialog("Output directory", "exported"))
        if directory:
            output_directory = os.path.join(self.services.workspace.root, os.path.expanduser(directory))
            self.services.run_operation(ExportOperation(agent.name, format_name, output_directory))
