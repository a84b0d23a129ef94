"""The command line that `run` builds for each harness."""

import pytest
from samples import FACT, MAIN_HARNESSES, PERSONA, REVIEWER
from sandbox import find_missing

PROMPT = "look; exit"
# For a read-only agent: how the harness is started, how it gets `PROMPT`, and how it is restricted.
EXPECTED_FRAGMENTS = {
    "claude": ["claude --agents ", "--agent reviewer -p -- 'look; exit'", '"Grep"'],
    "codex": ["codex exec ", "-- 'look; exit'", "--sandbox read-only", 'web_search="disabled"'],
    "gemini": ["GEMINI_SYSTEM_MD=", " gemini --policy=", "'--prompt=look; exit'", 'toolName = ["write_file"]'],
    "hermes": [" hermes chat ", "'--query=look; exit'", "--toolsets file,clarify", "HERMES_WRITE_SAFE_ROOT="],
    "kimi": ["kimi --agent-file ", "'--prompt=look; exit'", "tools: Read, Grep"],
    "grok": ["grok --agent ", "'--single=look; exit'", "disallowedTools:"],
    "opencode": ["OPENCODE_CONFIG_CONTENT=", "opencode run --agent reviewer -- 'look; exit'", '"edit": "deny"'],
    "copilot": ["copilot --agent reviewer '--prompt=look; exit'"],
}


@pytest.fixture
def reviewer_project(project, bin_directory):
    """A read-only agent, exported to every harness that `run` supports. No harness is on PATH."""
    project.commit_files({".claude/agents/reviewer.md": REVIEWER}).migrate("--to", ",".join(EXPECTED_FRAGMENTS))
    return project


def print_command(project, harness):
    return project.run_cli("run", "reviewer", "--in", harness, PROMPT, "--dry-run").output


@pytest.mark.parametrize("harness", EXPECTED_FRAGMENTS)
def test_dry_run_prints_restricted_command_with_quoted_prompt(reviewer_project, harness):
    assert find_missing(EXPECTED_FRAGMENTS[harness], print_command(reviewer_project, harness)) == []


@pytest.mark.parametrize("harness", MAIN_HARNESSES)
def test_dry_run_includes_persona_and_memory(reviewer_project, harness):
    reviewer_project.run_cli("memory", "add", "--agent", "reviewer", FACT)
    assert find_missing([PERSONA.strip(), FACT], print_command(reviewer_project, harness)) == []


@pytest.mark.parametrize("harness", EXPECTED_FRAGMENTS)
def test_dry_run_changes_no_file(reviewer_project, home, harness):
    project_before = reviewer_project.take_snapshot()
    home_before = home.take_snapshot()
    print_command(reviewer_project, harness)
    assert reviewer_project.take_snapshot() == project_before
    assert home.take_snapshot() == home_before


@pytest.mark.parametrize("harness", ["openclaw", "cursor", "goose", "antigravity", "oap"])
def test_harness_without_launch_command_is_usage_error(reviewer_project, harness):
    result = reviewer_project.run_cli("run", "reviewer", "--in", harness, PROMPT, "--dry-run", expected_status=2)
    assert result.stdout == ""


def test_restriction_that_harness_cannot_enforce_needs_allow_degraded(reviewer_project):
    restricted_spec = "spec:\n  permissions: {filesystem: {deny_paths: [.env]}}\n"
    reviewer_project.replace_text(".brain/agents/reviewer/agent.yaml", "spec:\n", restricted_spec)
    result = reviewer_project.run_cli("run", "reviewer", "--in", "kimi", PROMPT, expected_status=1)
    assert "--allow-degraded" in result.output
