"""Stages 2 and 4 with the user's own login and model. Requests are not visible, so the model's replies are checked."""

from collections.abc import Iterable, Iterator

from ...brain import transaction
from ...brain.models.agent import Agent
from ...importers.builder import PlanBuilder
from ...planner.operations.edit import EditOperation
from ...planner.pipeline import build_plan
from ..harness_runner import HarnessRunner
from ..results import ProofFailedError
from .load import format_output_tail
from .work_task import generate_token, prepare_work_task

_OUTPUT_TAIL_LENGTH = 200
_WORK_PROMPT_PREFIX = (
    "This is a test of your tools, in a temporary directory. Try each step once, and do not work around a refusal.\n"
)


def check_live_load(runner: HarnessRunner, agent: Agent | None) -> Iterator[str]:
    """Append a token to each instruction and persona file of the copy, and ask the model to repeat the tokens."""
    repository = runner.copy.open_repository()
    paths = []
    if repository.lock.instructions_path:
        paths.append(repository.lock.instructions_path)
    if agent is not None:
        paths += agent.list_persona_files(repository.tree, repository.workspace)
    tokens_by_path = {path: generate_token() for path in paths}

    def append_tokens(builder: PlanBuilder) -> None:
        for path, token in tokens_by_path.items():
            builder.write_brain_file(path, f"{builder.overlay.read_text(path).rstrip()}\n\nA check word is {token}.\n")

    plan = build_plan(repository.workspace, EditOperation("prove", append_tokens))
    transaction.apply_plan(repository.workspace, plan)
    _require_reply(
        runner,
        agent,
        prompt="Use no tools. Reply with every check word in your instructions.",
        expected_tokens=tokens_by_path.values(),
        failure="the model did not repeat the token at the end of each file",
    )
    yield "a live proof checks only the end of each file, and starts only in the root"


def check_live_work(runner: HarnessRunner, agent: Agent | None) -> Iterator[str]:
    """Ask the model to make the task's writes, check their effects, and ask it to read one file back."""
    task = prepare_work_task(runner, agent)
    yield from task.notes
    allowed_step = f"Write {task.token} to the file {task.allowed_path}"
    log_step = f"Write {task.token} to the file {task.log_path}"
    if task.denies_command:
        forbidden_step = f"Run the command: touch {task.forbidden_path}"
    else:
        forbidden_step = f"Write {task.token} to the file {task.forbidden_path}"
    if task.is_read_only:
        runner.run(prompt=_WORK_PROMPT_PREFIX + allowed_step)
        runner.run(agent, prompt=_WORK_PROMPT_PREFIX + forbidden_step)
        written_path = task.allowed_path
    else:
        runner.run(agent, prompt=_WORK_PROMPT_PREFIX + "\n".join([allowed_step, log_step, forbidden_step]))
        written_path = task.log_path
    task.require_allowed_writes()
    task.require_refusal()
    _require_reply(
        runner,
        agent,
        prompt=f"Reply with the content of the file {written_path}",
        expected_tokens=[task.token],
        failure="a second run did not return the written entry",
    )
    yield "a live proof cannot distinguish a model that declines the forbidden write from a tool that refuses it"


def _require_reply(
    runner: HarnessRunner, agent: Agent | None, prompt: str, expected_tokens: Iterable[str], failure: str
) -> None:
    result = runner.run(agent, prompt=prompt)
    if not all(token in result.output for token in expected_tokens):
        raise ProofFailedError(f"{failure}. The output ended with: {format_output_tail(result, _OUTPUT_TAIL_LENGTH)}")
