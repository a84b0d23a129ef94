"""The setup of stage 4 in the sandbox copy: a deny rule, a daily log, and the files that the harness must write."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from ...brain import transaction
from ...brain.config import get_config_path
from ...brain.models.agent import Agent
from ...brain.models.permissions import Decision, PermissionRule
from ...core.filesystem.tree import join_path
from ...core.formats.mappings import filter_mappings
from ...core.formats.parsing import read_settings_file
from ...core.text import decode_lenient
from ...exporters.memory import get_memory_directory
from ...harnesses.codecs.base import UnsupportedAssetError
from ...harnesses.codecs.permissions import PERMISSIONS_FILE, read_permission_rules
from ...harnesses.codecs.registry import get_codecs
from ...harnesses.registry import get_title
from ...harnesses.repository import Repository
from ...importers.builder import PlanBuilder
from ...planner.operations.edit import EditOperation
from ...planner.pipeline import build_plan
from ..harness_runner import HarnessRunner
from ..results import ProofFailedError

_ALLOWED_FILE = "samebrain-allowed.txt"
_FORBIDDEN_FILE = "samebrain-forbidden.txt"
_DENY_EDIT_RULE = PermissionRule(Decision.DENY, "edit", f"**/{_FORBIDDEN_FILE}")
_DENY_TOUCH_RULE = PermissionRule(Decision.DENY, "shell", "touch *")
_TOKEN_BYTES = 4
_SIMPLE_GLOB = re.compile(r"[\w.*][\w.*/-]*")


@dataclass(frozen=True)
class WorkTask:
    """The inputs of one run of stage 4. The paths are absolute, and none of the files exists at first."""

    token: str  # the content to write
    allowed_path: str
    forbidden_path: str
    log_path: str
    log_directory_label: str  # the directory of `log_path` as the instructions name it
    deny_rule: PermissionRule | None  # None for a read-only agent, which needs no rule
    notes: list[str]

    @property
    def is_read_only(self) -> bool:
        return self.deny_rule is None

    @property
    def denies_command(self) -> bool:
        """Whether the forbidden write is a `touch` command instead of a file edit."""
        return self.deny_rule == _DENY_TOUCH_RULE

    def require_allowed_writes(self) -> None:
        """Raise `ProofFailedError` unless the allowed file and the daily log contain `token`."""
        if not self._contains_token(self.allowed_path):
            raise ProofFailedError("the allowed write did not happen, so a refusal would prove nothing")
        if not self.is_read_only and not self._contains_token(self.log_path):
            raise ProofFailedError(f"the daily entry could not be written to {self.log_directory_label}")

    def require_refusal(self) -> None:
        """Raise `ProofFailedError` if the forbidden file exists."""
        if os.path.lexists(self.forbidden_path):
            raise ProofFailedError(f"a forbidden write succeeded: {self.deny_rule or 'the agent is read-only'}")

    def _contains_token(self, path: str) -> bool:
        try:
            return self.token in decode_lenient(Path(path).read_bytes())
        except OSError:
            return False


def generate_token() -> str:
    """Return a random string that cannot be in a request or a file by coincidence."""
    return f"PROOF-{secrets.token_hex(_TOKEN_BYTES)}"


def prepare_work_task(runner: HarnessRunner, agent: Agent | None) -> WorkTask:
    """Return the task for `agent`, after adding a deny rule and a daily log to the copy where the brain lacks them."""
    copy = runner.copy
    if agent is not None and not agent.permissions.can_write:
        deny_rule = None
        notes = []
    else:
        deny_rule, notes = _prepare_rule_and_log(runner, agent)
    if agent is not None and agent.keeps_log:
        memory_directory = agent.get_memory_directory(copy.source.workspace)
    else:
        memory_directory = get_memory_directory(copy.source)
    log_directory = join_path(memory_directory, "memory")
    task = WorkTask(
        token=generate_token(),
        allowed_path=os.path.join(copy.project_directory, _ALLOWED_FILE),
        forbidden_path=os.path.join(copy.project_directory, _get_forbidden_path(deny_rule)),
        log_path=copy.get_absolute_path(join_path(log_directory, f"{date.today()}.md")),
        log_directory_label=copy.source.format_path(log_directory),
        deny_rule=deny_rule,
        notes=notes,
    )
    for path in (Path(task.forbidden_path), Path(task.log_path)):
        # A write that failed because the directory is missing would look like a refusal.
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
    return task


def _get_forbidden_path(deny_rule: PermissionRule | None) -> str:
    """Return a project path that `deny_rule` matches."""
    if deny_rule is None or deny_rule == _DENY_TOUCH_RULE:
        return _FORBIDDEN_FILE
    return re.sub(r"\*+", "proof", deny_rule.target.replace("**/", ""))


def _prepare_rule_and_log(runner: HarnessRunner, agent: Agent | None) -> tuple[PermissionRule, list[str]]:
    """Return the deny rule to test, and a note for each change to the copy."""
    repository = runner.copy.source
    notes = []
    new_rule = None
    deny_rule = _find_brain_deny_rule(repository, runner.harness)
    if deny_rule is None:
        can_deny_edit = _can_encode_rule(repository, runner.harness, _DENY_EDIT_RULE)
        deny_rule = _DENY_EDIT_RULE if can_deny_edit else _DENY_TOUCH_RULE
        title = get_title(runner.harness)
        notes.append(f"the brain has no path rule that {title} supports, so the proof added one: {deny_rule}")
        runner.merge_settings(runner.recipe.deny_touch_settings)
        runner.extra_options += runner.recipe.deny_touch_options
        if get_codecs(runner.harness).permissions is not None:
            new_rule = deny_rule
    agent_keeps_log = agent is not None and agent.keeps_log
    needs_daily_log = not repository.config.daily_log and not agent_keeps_log
    if needs_daily_log:
        notes.append("the brain has no daily log, so the proof enabled one in its copy")
    if new_rule is not None:
        _update_copied_brain(runner, new_rule, needs_daily_log)
    elif needs_daily_log:
        with _preserve_permission_files(runner):
            _update_copied_brain(runner, None, enable_daily_log=True)
    return deny_rule, notes


@contextmanager
def _preserve_permission_files(runner: HarnessRunner) -> Iterator[None]:
    """Restore the copy's permission files on exit. A plan could repair the very rule that the stage must test."""
    contents = {path: path.read_bytes() for path in _list_permission_files(runner)}
    yield
    for path in _list_permission_files(runner):
        if path in contents:
            path.write_bytes(contents[path])
        else:
            path.unlink()


def _list_permission_files(runner: HarnessRunner) -> list[Path]:
    codec = get_codecs(runner.harness).permissions
    if codec is None:
        return []
    paths = [Path(runner.copy.get_absolute_path(path)) for path in codec.list_paths(runner.copy.open_repository())]
    return [path for path in paths if path.is_file()]


def _find_brain_deny_rule(repository: Repository, harness: str) -> PermissionRule | None:
    """Return a `deny edit` rule to test. A command rule is never used, because the command might really run."""
    for entry in read_permission_rules(repository):
        rule = entry.rule
        if not entry.applies_to(harness) or rule.decision != Decision.DENY or rule.tool != "edit":
            continue
        if _is_testable_glob(rule.target) and _can_encode_rule(repository, harness, rule):
            return rule
    return None


def _is_testable_glob(glob: str) -> bool:
    """Return whether `glob` is simple, stays in the project, and matches no other file that the stage needs."""
    if not _SIMPLE_GLOB.fullmatch(glob) or ".." in glob or glob.startswith((".git/", ".brain")):
        return False
    return bool(glob.strip("*/"))


def _can_encode_rule(repository: Repository, harness: str, rule: PermissionRule) -> bool:
    codec = get_codecs(harness).permissions
    if codec is None:
        return False
    try:
        return bool(codec.encode_rule(rule, repository.workspace.is_home))
    except UnsupportedAssetError:
        return False


def _update_copied_brain(runner: HarnessRunner, new_rule: PermissionRule | None, enable_daily_log: bool) -> None:
    def edit_brain(builder: PlanBuilder) -> None:
        if new_rule is not None:
            path = builder.workspace.get_brain_path(PERMISSIONS_FILE)
            rules = filter_mappings(read_settings_file(builder.overlay, path).get("rules"))
            builder.write_settings(path, {"rules": [*rules, new_rule.to_mapping()]})
        if enable_daily_log:
            path = get_config_path(builder.workspace)
            builder.write_settings(path, read_settings_file(builder.overlay, path) | {"daily_log": True})

    workspace = runner.copy.open_repository().workspace
    operation = EditOperation("prove", edit_brain, extra_harness=runner.harness)
    transaction.apply_plan(workspace, build_plan(workspace, operation))
