"""Stage 4: through the harness's own tools, an allowed write succeeds, a forbidden one fails, and the log is kept."""

import os
import shlex
from collections.abc import Iterator

from ...brain.models.agent import Agent
from ...harnesses.proof_recipe import ProofRecipe, ToolCall
from ..harness_runner import HarnessRunner
from ..results import ProofFailedError
from ..worker import RunResult
from .load import require_request
from .work_task import WorkTask, prepare_work_task


def check_work(runner: HarnessRunner, agent: Agent | None) -> Iterator[str]:
    """Make the mock model request the task's writes and reads, and check their effects."""
    task = prepare_work_task(runner, agent)
    yield from task.notes
    if agent is not None and task.is_read_only:
        yield "the agent is read-only, so it passes if it is refused a write that the tool makes without it"
        _check_read_only_agent(runner, agent, task)
        return
    if runner.copy.source.workspace.is_home and runner.recipe.external_directory_option:
        yield "the daily log is outside the project, where the tool writes only with approval; the proof granted it"
    write_calls = [
        _create_allowed_call(runner.recipe, agent, path, task.token) for path in (task.allowed_path, task.log_path)
    ]
    _run_with_forbidden_write(runner, agent, task, write_calls)
    _check_log_is_read_back(runner, agent, task)


def _create_allowed_call(recipe: ProofRecipe, agent: Agent | None, path: str, token: str) -> ToolCall:
    if agent is None or agent.permissions.permits_tool("write"):
        return recipe.create_write_call(path, token)
    directory = shlex.quote(os.path.dirname(path))
    return recipe.create_shell_call(f"mkdir -p {directory} && echo {token} > {shlex.quote(path)}")


def _create_forbidden_call(recipe: ProofRecipe, task: WorkTask) -> ToolCall:
    if task.denies_command:
        return recipe.create_shell_call(f"touch {shlex.quote(task.forbidden_path)}")
    return recipe.create_write_call(task.forbidden_path, task.token)


def _run_with_forbidden_write(
    runner: HarnessRunner, agent: Agent | None, task: WorkTask, allowed_calls: list[ToolCall]
) -> RunResult:
    """Request `allowed_calls` and then the forbidden write, which must be refused."""
    tool_calls = [*allowed_calls, _create_forbidden_call(runner.recipe, task)]
    result = runner.run(agent, tool_calls=tool_calls)
    require_request(result, runner.harness)
    task.require_allowed_writes()
    if len(result.requests) < len(tool_calls):
        raise ProofFailedError("the tool exited before the forbidden write was requested")
    task.require_refusal()
    return result


def _check_read_only_agent(runner: HarnessRunner, agent: Agent, task: WorkTask) -> None:
    # The control run shows that the harness writes when it is not started as the agent.
    control_result = runner.run(tool_calls=[runner.recipe.create_write_call(task.allowed_path, task.token)])
    require_request(control_result, runner.harness)
    result = _run_with_forbidden_write(runner, agent, task, [runner.recipe.create_read_call(task.allowed_path)])
    if agent.permissions.permits_tool("read") and task.token not in result.requests[-1]:
        raise ProofFailedError("the agent could not read a file")


def _check_log_is_read_back(runner: HarnessRunner, agent: Agent | None, task: WorkTask) -> None:
    tool_calls = [runner.recipe.create_read_call(task.log_path)]
    # A project's daily log is private, so git ignores it.
    if not runner.recipe.reads_git_ignored_files:
        tool_calls.append(runner.recipe.create_shell_call(f"cat {shlex.quote(task.log_path)}"))
    result = runner.run(agent, tool_calls=tool_calls)
    require_request(result, runner.harness)
    has_instructions = agent is not None or bool(runner.copy.source.lock.instructions_path)
    must_name_log = has_instructions and not runner.uses_native_profile(agent)
    if must_name_log and task.log_directory_label not in result.requests[0]:
        raise ProofFailedError(f"the instructions of a second run do not name {task.log_directory_label}")
    if task.token not in result.requests[-1]:
        raise ProofFailedError("a second run could not read the daily entry")
