"""The default path of the command line: prompts in a pseudo-terminal, and `samebrain` with no command."""

import os
import pty
import select
import shlex
import subprocess
import sys
import termios
import time
from contextlib import contextmanager

import pytest
from samples import INSTRUCTIONS
from sandbox import CLI_COMMAND

TIMEOUT_SECONDS = 60
END_OF_INPUT = "\x04"
CONFIRM_PROMPT = "[y/N] "
CONFLICT_PROMPT = "or [q]uit? "
CLAUDE_TEXT = "Run `pnpm test` first.\n"
GEMINI_TEXT = "Run `npm test` first.\n"


class TerminalSession:
    """A samebrain process whose standard streams are a pseudo-terminal."""

    def __init__(self, process, master_fd):
        self._process = process
        self._master_fd = master_fd
        self._received = b""
        self._search_start = 0

    @property
    def output(self):
        return self._received.decode(errors="replace")

    def _read_chunk(self, deadline):
        """Read the available output. Returns False once the process has closed the terminal."""
        readable, _, _ = select.select([self._master_fd], [], [], max(deadline - time.monotonic(), 0))
        assert readable, f"timed out after this output:\n{self.output}"
        try:
            chunk = os.read(self._master_fd, 65536)
        except OSError:  # Linux reports a closed terminal as EIO.
            return False
        self._received += chunk
        return bool(chunk)

    def wait_for_text(self, text):
        """Wait until `text` appears after the previous match."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while text.encode() not in self._received[self._search_start :]:
            assert self._read_chunk(deadline), f"exited without printing {text!r}:\n{self.output}"
        self._search_start = self._received.index(text.encode(), self._search_start) + len(text.encode())

    def send_keys(self, keys):
        os.write(self._master_fd, keys.encode())

    def answer_prompt(self, prompt, answer):
        self.wait_for_text(prompt)
        self.send_keys(answer + "\n")

    def wait_for_exit(self):
        """Read the remaining output and return the exit status."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while self._read_chunk(deadline):
            pass
        return self._process.wait(TIMEOUT_SECONDS)


@contextmanager
def run_in_terminal(sandbox, *args):
    master_fd, slave_fd = pty.openpty()
    termios.tcsetwinsize(slave_fd, (24, 120))
    process = subprocess.Popen(
        [*CLI_COMMAND, *args],
        cwd=sandbox.root,
        env=os.environ | {"TERM": "xterm", "NO_COLOR": "1"},
        stdin=slave_fd,
        stdout=slave_fd,
        stderr=slave_fd,
        start_new_session=True,
    )
    os.close(slave_fd)
    try:
        yield TerminalSession(process, master_fd)
    finally:
        process.kill()
        process.wait()
        os.close(master_fd)


def set_editor(monkeypatch, script):
    """Set EDITOR to the Python code `script`, which gets the file's path as `sys.argv[1]`."""
    monkeypatch.setenv("EDITOR", shlex.join([sys.executable, "-c", f"import sys; {script}"]))


@pytest.fixture
def unmigrated_project(project):
    return project.commit_files({"CLAUDE.md": INSTRUCTIONS})


@pytest.fixture
def conflicting_project(project):
    """Its only conflict has CLAUDE.md as side 1 and GEMINI.md as side 2."""
    return project.commit_files({"CLAUDE.md": CLAUDE_TEXT, "GEMINI.md": GEMINI_TEXT})


def migrate_with_answers(project, *answers):
    """Run `migrate`, give `answers` to the conflict prompts in turn, confirm, and return the brain's text."""
    with run_in_terminal(project, "migrate") as session:
        for answer in answers:
            session.answer_prompt(CONFLICT_PROMPT, answer)
        session.answer_prompt(CONFIRM_PROMPT, "y")
        assert session.wait_for_exit() == 0
    return project.read_text(".brain/instructions.md")


# Confirmation


def test_plan_is_shown_and_unapplied_while_the_prompt_waits(unmigrated_project):
    snapshot = unmigrated_project.take_snapshot()
    with run_in_terminal(unmigrated_project, "migrate") as session:
        session.wait_for_text(CONFIRM_PROMPT)
        assert "+ Run `make test` before you push." in session.output
        assert unmigrated_project.take_snapshot() == snapshot


@pytest.mark.parametrize("answer", ["y", "YES"])
def test_confirming_applies_the_plan(unmigrated_project, answer):
    with run_in_terminal(unmigrated_project, "migrate") as session:
        session.answer_prompt(CONFIRM_PROMPT, answer)
        assert session.wait_for_exit() == 0
    assert "Done: " in session.output
    assert unmigrated_project.read_text(".brain/instructions.md") == INSTRUCTIONS


@pytest.mark.parametrize("keys", ["n\n", "\n", END_OF_INPUT], ids=["no", "default", "end-of-input"])
def test_declining_writes_nothing(unmigrated_project, keys):
    snapshot = unmigrated_project.take_snapshot()
    with run_in_terminal(unmigrated_project, "migrate") as session:
        session.wait_for_text(CONFIRM_PROMPT)
        session.send_keys(keys)
        assert session.wait_for_exit() == 1
    assert "nothing was written" in session.output
    assert unmigrated_project.take_snapshot() == snapshot


def test_file_changed_during_the_prompt_is_not_overwritten(unmigrated_project):
    with run_in_terminal(unmigrated_project, "migrate") as session:
        session.wait_for_text(CONFIRM_PROMPT)
        unmigrated_project.append_text("CLAUDE.md", "\nAdded later.\n")
        snapshot = unmigrated_project.take_snapshot()
        session.send_keys("y\n")
        assert session.wait_for_exit() == 1
    assert unmigrated_project.take_snapshot() == snapshot


def test_yes_option_skips_the_prompt(unmigrated_project):
    with run_in_terminal(unmigrated_project, "migrate", "--yes") as session:
        assert session.wait_for_exit() == 0
    assert CONFIRM_PROMPT not in session.output


@pytest.mark.parametrize("option", ["--json", "--dry-run"])
def test_option_disables_the_conflict_prompt(conflicting_project, option):
    with run_in_terminal(conflicting_project, "migrate", option) as session:
        assert session.wait_for_exit() == 1
    assert CONFLICT_PROMPT not in session.output


def test_json_option_disables_the_confirmation_prompt(unmigrated_project):
    with run_in_terminal(unmigrated_project, "migrate", "--json") as session:
        assert session.wait_for_exit() == 1
    assert CONFIRM_PROMPT not in session.output


# Conflicts


def test_conflict_shows_the_file_and_text_of_each_side(conflicting_project):
    with run_in_terminal(conflicting_project, "migrate") as session:
        session.wait_for_text(CONFLICT_PROMPT)
    assert "Conflict 1 of 1" in session.output
    assert "1. CLAUDE.md:1" in session.output
    assert "2. GEMINI.md:1" in session.output
    assert "pnpm" in session.output


@pytest.mark.parametrize(("answer", "expected_text"), [("1", CLAUDE_TEXT), ("2", GEMINI_TEXT)])
def test_number_keeps_that_side(conflicting_project, answer, expected_text):
    assert migrate_with_answers(conflicting_project, answer) == expected_text


def test_both_keeps_all_sides(conflicting_project):
    text = migrate_with_answers(conflicting_project, "b")
    assert CLAUDE_TEXT in text
    assert GEMINI_TEXT in text


def test_invalid_answer_repeats_the_prompt(conflicting_project):
    assert migrate_with_answers(conflicting_project, "3", "2") == GEMINI_TEXT


def test_edit_keeps_the_text_from_the_editor(conflicting_project, monkeypatch):
    set_editor(monkeypatch, "open(sys.argv[1], 'w').write('Run `bun test` first.')")
    assert migrate_with_answers(conflicting_project, "e") == "Run `bun test` first.\n"


def test_failed_editor_repeats_the_prompt(conflicting_project, monkeypatch):
    set_editor(monkeypatch, "sys.exit(1)")
    assert migrate_with_answers(conflicting_project, "e", "1") == CLAUDE_TEXT


def test_quit_writes_nothing(conflicting_project):
    snapshot = conflicting_project.take_snapshot()
    with run_in_terminal(conflicting_project, "migrate") as session:
        session.answer_prompt(CONFLICT_PROMPT, "q")
        assert session.wait_for_exit() == 1
    assert conflicting_project.take_snapshot() == snapshot


# No command


def test_no_command_opens_the_tui_in_a_terminal(unmigrated_project):
    with run_in_terminal(unmigrated_project) as session:
        session.wait_for_text("to plan a migration")
        session.send_keys("q")
        assert session.wait_for_exit() == 0


def test_no_command_prints_the_inventory_without_a_terminal(unmigrated_project):
    output = unmigrated_project.run_cli().stdout
    assert "CLAUDE.md" in output
    assert "`samebrain migrate` creates a brain." in output


def test_no_command_prints_the_findings_without_a_terminal(migrated_project):
    migrated_project.append_text("GEMINI.md", "\nNew.\n")
    output = migrated_project.run_cli().stdout
    assert "error edited (gemini)" in output


def test_no_command_in_the_home_directory_shows_the_home(home):
    home.write_files({".claude/CLAUDE.md": INSTRUCTIONS})
    process = subprocess.run(CLI_COMMAND, cwd=home.root, capture_output=True, text=True, check=True)
    assert "~/.claude/CLAUDE.md" in process.stdout
