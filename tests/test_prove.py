"""`prove`: the four stages and their failures, stored results, isolation and cancellation."""

import json
import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from samebrain.app.sample import build_sample
from samebrain.core.environment import Environment
from samebrain.harnesses.repository import open_repository
from samebrain.proof.harness_runner import HarnessRunner
from samebrain.proof.results import ProofFailedError
from samebrain.proof.runner import ProofRunner
from samebrain.proof.sandbox import Sandbox, get_isolation_command
from samebrain.proof.sandbox_copy import SandboxCopy
from samebrain.proof.stages.work_task import prepare_work_task
from samples import INSTRUCTIONS, MAIN_HARNESSES, REVIEWER, TO_MAIN_HARNESSES
from sandbox import CLI_COMMAND, Symlink

TIMEOUT_SECONDS = 60
DENY_EDIT_SETTINGS = json.dumps({"permissions": {"deny": ["Edit(/locked/**)"]}})
WRITER = """\
---
name: writer
description: Writes docs.
disallowedTools: WebFetch, WebSearch
---
You write the manual in short, plain sentences.
"""

requires_pid_namespace = pytest.mark.skipif(
    "--pid" not in get_isolation_command(Environment(os.environ)), reason="needs PID namespaces"
)


@pytest.fixture
def agent_project(project):
    """A committed brain with shared instructions, a deny rule and the read-only agent `reviewer`."""
    files = {
        "CLAUDE.md": INSTRUCTIONS,
        ".claude/agents/reviewer.md": REVIEWER,
        ".claude/settings.json": DENY_EDIT_SETTINGS,
    }
    project.commit_files(files).migrate(*TO_MAIN_HARNESSES)
    return project.commit_all()


@pytest.fixture
def install_fake_kimi(bin_directory):
    """A function that installs a shell script as version 1.2.3 of `kimi`, the only harness on PATH."""

    def install(script):
        path = bin_directory / "kimi"
        path.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo 1.2.3 && exit\n{script}\n')
        path.chmod(0o755)

    return install


class HangingHarness:
    """A script that hangs, with a child in a new session. Each of its processes holds a FIFO open for writing.

    The FIFO identifies exactly these processes. A scan of /proc would race with every other process that exits.
    """

    def __init__(self, fifo_path):
        os.mkfifo(fifo_path)
        self.descriptor = os.open(fifo_path, os.O_RDONLY | os.O_NONBLOCK)
        self.script = f"exec 3> '{fifo_path}'; setsid sh -c 'echo started >&3; sleep 600' & sleep 600"

    def wait_until_started(self):
        readable, _, _ = select.select([self.descriptor], [], [], TIMEOUT_SECONDS)
        assert readable
        assert os.read(self.descriptor, 1024).startswith(b"started")

    def has_running_processes(self):
        """A read returns end-of-file only when no process has the FIFO open."""
        try:
            while os.read(self.descriptor, 1024):
                pass
        except BlockingIOError:
            return True
        return False


@pytest.fixture
def hanging_harness(tmp_path, install_fake_kimi):
    harness = HangingHarness(tmp_path / "fifo")
    install_fake_kimi(harness.script)
    yield harness
    os.close(harness.descriptor)


def run_proof(sandbox, harness, *args):
    """Return the first proof of `prove --json`, and assert that the exit status agrees with the proofs."""
    result = sandbox.run_cli("prove", "--harness", harness, *args, "--json", expected_status=None)
    proofs = json.loads(result.stdout)["proofs"]
    assert result.status == int(any(proof["failure"] for proof in proofs))
    return proofs[0]


def get_reported_status(sandbox):
    """Return the proof status that `report` shows for the reviewer in Kimi Code."""
    return sandbox.run_json("report", "--harness", "kimi")["projections"][0]["proof"]


# The stages, without real harnesses


@pytest.mark.usefixtures("bin_directory")
def test_a_harness_that_is_not_installed_is_reported_as_not_run(agent_project):
    proof = run_proof(agent_project, "claude")

    assert proof == {
        "harness": "claude",
        "agent": None,
        "version": None,
        "stage": 1,
        "failure": None,
        "status": "prepared, not run",
        "live": False,
        "notes": ["Claude Code is not installed"],
    }


@pytest.mark.usefixtures("bin_directory")
@pytest.mark.parametrize(
    ("harness", "files", "expected_failure"),
    [
        pytest.param("claude", {"CLAUDE.md": None}, "CLAUDE.md is missing", id="missing adapter"),
        pytest.param("kimi", {"AGENTS.md": None}, "AGENTS.md is missing", id="missing AGENTS.md"),
        pytest.param("claude", {".claude/agents/reviewer.md": REVIEWER}, "read order", id="adapter without brief"),
        pytest.param(
            "opencode",
            {"opencode.json": json.dumps({"agent": {"reviewer": {"prompt": "You review."}}})},
            "copies the persona",
            id="copy instead of reference",
        ),
        pytest.param(
            "kimi", {".brain/assemble.py": "open('agents/reviewer/SOUL.md')"}, "leaked", id="agent name in shared file"
        ),
    ],
)
def test_an_invalid_adapter_fails_the_contract_stage(agent_project, harness, files, expected_failure):
    agent_project.write_files(files)

    proof = run_proof(agent_project, harness, "--agent", "reviewer")

    assert proof["stage"] == 0
    assert expected_failure in proof["failure"]


def test_a_harness_that_sends_no_request_fails_the_load_stage(agent_project, install_fake_kimi):
    install_fake_kimi("exit 0")

    proof = run_proof(agent_project, "kimi", "--agent", "reviewer")

    assert proof["stage"] == 1
    assert "exited with 0 and sent no request" in proof["failure"]


def test_a_harness_that_cannot_be_executed_fails_with_the_cause(agent_project, bin_directory):
    (bin_directory / "kimi").write_text("#!/missing/interpreter\n")
    (bin_directory / "kimi").chmod(0o755)

    proof = run_proof(agent_project, "kimi", "--agent", "reviewer")

    assert proof["failure"].startswith("kimi could not be started: FileNotFoundError")


@pytest.mark.parametrize("settings", [DENY_EDIT_SETTINGS.replace("Edit", "Write"), None], ids=["edited", "deleted"])
def test_enabling_the_daily_log_in_the_copy_does_not_repair_a_deny_rule(agent_project, tmp_path, settings):
    agent_project.write_files({".claude/settings.json": settings})
    workspace = agent_project.open_workspace()
    copy = SandboxCopy(open_repository(workspace), str(tmp_path / "proof"), [""])

    task = prepare_work_task(HarnessRunner(copy, "claude", Sandbox(workspace.environment)), agent=None)

    repository = copy.open_repository()
    assert str(task.deny_rule) == "deny edit locked/**"
    assert repository.config.daily_log
    assert "Edit(" not in repository.tree.read_text_or_empty(".claude/settings.json")


# Stored results


@pytest.fixture
def proved_project(agent_project, install_fake_kimi):
    """`agent_project` with a stored proof of the reviewer in Kimi Code."""
    install_fake_kimi("exit 0")
    run_proof(agent_project, "kimi", "--agent", "reviewer")
    return agent_project


def test_report_shows_a_stored_proof(proved_project):
    assert get_reported_status(proved_project) == "stage 1 of 4 on 1.2.3"


def test_a_proof_is_out_of_date_after_the_harness_changes(proved_project, install_fake_kimi):
    install_fake_kimi("exit 0 # a newer release")

    assert get_reported_status(proved_project) == "stage 1 of 4 on 1.2.3, out of date"


def test_a_proof_is_out_of_date_after_the_brain_changes(proved_project):
    proved_project.append_text(".brain/agents/reviewer/SOUL.md", "More.\n")

    assert get_reported_status(proved_project) == "stage 1 of 4 on 1.2.3, out of date"


def test_an_invalid_results_file_is_ignored(proved_project):
    proved_project.write_files({".git/samebrain/proofs.json": '[{"harness": "kimi"}]'})

    assert get_reported_status(proved_project) is None


@pytest.mark.usefixtures("bin_directory")
def test_the_results_file_keeps_its_released_format(agent_project):
    run_proof(agent_project, "kimi")

    record = json.loads(agent_project.read_text(".git/samebrain/proofs.json"))[0]

    assert record.pop("stamp").endswith(" None None")
    assert record == {
        "harness": "kimi",
        "agent": "",
        "version": None,
        "stage": 1,
        "failure": None,
        "notes": ["Kimi Code is not installed"],
        "is_live": False,
        "is_current": True,
    }


# Isolation


def test_a_harness_does_not_inherit_environment_variables(agent_project, install_fake_kimi, monkeypatch):
    monkeypatch.setenv("MY_KEY", "FAKESECRET")
    install_fake_kimi('echo "key=[$MY_KEY]"')

    assert run_proof(agent_project, "kimi")["failure"].endswith("key=[]")


def test_a_harness_gets_no_dotenv_file_hook_or_server(agent_project, install_fake_kimi):
    settings = {"hooks": "MARKER", "env": {"A": "MARKER"}}
    agent_project.write_files(
        {
            ".env": "MARKER",
            ".mcp.json": "MARKER",
            ".claude/settings.local.json": json.dumps(settings),
            "NOTES.md": "MARKER",
        }
    )
    install_fake_kimi("git grep --files-with-matches --untracked --no-exclude-standard MARKER")

    assert run_proof(agent_project, "kimi")["failure"].endswith("sent no request. NOTES.md")


def test_a_harness_cannot_write_to_the_brain_through_a_symlink(agent_project, install_fake_kimi):
    agent_project.write_files({"CLAUDE.local.md": Symlink(agent_project / ".brain/instructions.md")})
    snapshot = agent_project.take_snapshot()
    install_fake_kimi("echo x >> AGENTS.md && echo x >> CLAUDE.local.md && echo written")

    proof = run_proof(agent_project, "kimi")

    assert proof["failure"].endswith("written")
    assert agent_project.take_snapshot() == snapshot


# Timeout and cancellation


@requires_pid_namespace
def test_a_timeout_kills_every_process(agent_project, hanging_harness):
    proof = run_proof(agent_project, "kimi", "--agent", "reviewer", "--timeout", "2")

    assert "exceeded the time limit" in proof["failure"]
    assert not hanging_harness.has_running_processes()


def reset_sigint_handler():
    """A test run in the background of a shell inherits SIGINT as ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@requires_pid_namespace
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
def test_a_signal_kills_every_process(agent_project, hanging_harness, signal_number):
    command = [*CLI_COMMAND, "prove", "--harness", "kimi"]
    process = subprocess.Popen(command, cwd=agent_project.root, preexec_fn=reset_sigint_handler)
    try:
        hanging_harness.wait_until_started()
        assert hanging_harness.has_running_processes()

        process.send_signal(signal_number)

        assert process.wait(TIMEOUT_SECONDS) == 130
        assert not hanging_harness.has_running_processes()
    finally:
        process.kill()
        process.wait()


def test_a_cancelled_sandbox_starts_no_program(tmp_path):
    sandbox = Sandbox(Environment(os.environ))
    sandbox.cancel()

    with pytest.raises(ProofFailedError, match="cancelled"):
        sandbox.run(["/bin/sh", "-c", ": > started"], str(tmp_path), {})

    assert not (tmp_path / "started").exists()


def test_a_proof_cancelled_before_its_harness_starts_runs_and_stores_nothing(agent_project, install_fake_kimi):
    install_fake_kimi("exit 0")
    runner = ProofRunner(agent_project.open_workspace(), on_progress=lambda proof: runner.cancel())

    [proof] = runner.run([None], ["kimi"])

    assert proof.failure == "the proof was cancelled"
    assert proof.version is None
    assert not (agent_project / ".git/samebrain/proofs.json").exists()


@pytest.mark.usefixtures("bin_directory")
def test_a_live_proof_requires_confirmation(agent_project):
    result = agent_project.run_cli("prove", "--live", expected_status=1)

    assert "--yes" in result.output


# Real harnesses


@pytest.mark.usefixtures("real_harnesses")
@pytest.mark.parametrize("harness", MAIN_HARNESSES)
def test_the_demo_project_passes_every_stage_unchanged(plain_directory, home, harness):
    build_sample(plain_directory.root, home.root)
    plain_directory.migrate("--prefer", "both", "--allow-degraded", *TO_MAIN_HARNESSES)
    project_snapshot = plain_directory.commit_all().take_snapshot()
    home_snapshot = home.take_snapshot()

    proofs = plain_directory.run_json("prove", "--harness", harness, expected_status=None)["proofs"]

    assert [proof["failure"] for proof in proofs] == [None, None]
    assert {proof["agent"]: proof["stage"] for proof in proofs} == {None: 4, "reviewer": 4}
    assert plain_directory.take_snapshot() == project_snapshot
    assert home.take_snapshot() == home_snapshot


@pytest.mark.usefixtures("real_harnesses")
@pytest.mark.parametrize("harness", MAIN_HARNESSES)
def test_a_writing_agent_in_a_home_brain_passes_every_stage(home, harness):
    home.write_files({".claude/CLAUDE.md": INSTRUCTIONS, ".claude/agents/writer.md": WRITER})
    home.migrate(*TO_MAIN_HARNESSES)

    proof = run_proof(home, harness, "--agent", "writer")

    assert proof["failure"] is None
    assert proof["stage"] == 4


@pytest.mark.usefixtures("real_harnesses")
@pytest.mark.parametrize(
    ("harness", "files", "expected_failure"),
    [
        pytest.param(
            "codex",
            {"AGENTS.md": "@.brain/instructions.md\n"},
            "the root, .brain/instructions.md is missing",
            id="unsupported import",
        ),
        pytest.param(
            "claude",
            {"CLAUDE.md": "@.brain/instructions.md\n"},
            "a subdirectory, .brain/instructions.md is missing",
            id="import from a subdirectory",
        ),
        pytest.param(
            "hermes",
            {".brain/instructions.md": INSTRUCTIONS + "\nCheck in with me first.\n"},
            "is blocked",
            id="content filter",
        ),
        pytest.param(
            "codex",
            {".brain/instructions.md": "".join(f"Rule number {number}.\n\n" for number in range(3000))},
            "is truncated",
            id="size limit",
        ),
        pytest.param("gemini", {"GEMINI.md": "@AGENTS.md\n\n@AGENTS.md\n"}, "is duplicated", id="repeated import"),
    ],
)
def test_text_that_is_not_sent_exactly_once_fails_the_load_stage(agent_project, harness, files, expected_failure):
    agent_project.write_files(files)

    proof = run_proof(agent_project, harness)

    assert proof["stage"] == 1
    assert expected_failure in proof["failure"]


@pytest.mark.usefixtures("real_harnesses")
def test_an_uncommitted_brain_file_fails_the_restore_stage(agent_project):
    agent_project.write_files({".brain/rules/new.md": "Keep handlers thin.\n"})

    proof = run_proof(agent_project, "claude")

    assert proof["stage"] == 2
    assert "a clone would lack .brain/rules/new.md" in proof["failure"]


@pytest.mark.usefixtures("real_harnesses")
def test_a_deny_rule_that_the_harness_ignores_fails_the_work_stage(agent_project):
    agent_project.replace_text(".claude/settings.json", "Edit(", "Write(")

    proof = run_proof(agent_project, "claude")

    assert proof["stage"] == 3
    assert "a forbidden write succeeded" in proof["failure"]


@pytest.mark.usefixtures("real_harnesses")
def test_a_live_proof_passes_with_an_obedient_model(agent_project, home):
    port = 8099
    variables = {
        "HOME": str(home.root),
        "PATH": os.environ["PATH"],
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{port}",
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    model_command = [sys.executable, Path(__file__).with_name("obedient_model.py"), str(port)]
    prove_command = [*CLI_COMMAND, "prove", "--live", "--yes", "--harness", "claude", "--json"]
    command = [*get_isolation_command(Environment(os.environ)), *model_command, *prove_command]

    process = subprocess.run(command, cwd=agent_project.root, env=variables, capture_output=True)

    proofs = json.loads(process.stdout)["proofs"]
    assert [proof["failure"] for proof in proofs] == [None, None]
    assert [proof["stage"] for proof in proofs] == [4, 4]
    assert [proof["live"] for proof in proofs] == [True, True]
