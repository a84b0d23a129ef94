"""Slash commands."""

import pytest
from samples import TO_MAIN_HARNESSES

COMMAND = "---\ndescription: Fix it: fast\n---\nFix $0 with $ARGUMENTS after !`git status`.\n"
CLAUDE_COMMAND = ".claude/commands/git/fix.md"
GEMINI_COMMAND = ".gemini/commands/git/fix.toml"
BRAIN_COMMAND = ".brain/commands/git/fix.md"


@pytest.fixture
def command_project(project):
    project.commit_files({CLAUDE_COMMAND: COMMAND}).migrate(*TO_MAIN_HARNESSES)
    return project


def test_command_is_imported_unchanged(command_project):
    assert command_project.read_text(BRAIN_COMMAND) == COMMAND


def test_placeholders_are_translated_for_gemini(command_project):
    assert command_project.read_settings(GEMINI_COMMAND) == {
        "description": "Fix it: fast",
        "prompt": "Fix $0 with {{args}} after !{git status}.\n",
    }


def test_positional_arguments_are_renumbered_for_opencode(command_project):
    assert "Fix $1 with" in command_project.read_text(".opencode/commands/git/fix.md")


def test_command_becomes_codex_skill(command_project):
    assert "name: git-fix" in command_project.read_text(".codex/skills/git-fix/SKILL.md")


def test_edit_to_translated_copy_is_imported(command_project):
    command_project.replace_text(GEMINI_COMMAND, "{{args}}", "{{args}} today")
    assert command_project.get_drift() == {("edited", GEMINI_COMMAND)}
    command_project.sync()
    assert command_project.read_text(CLAUDE_COMMAND) == COMMAND.replace("$ARGUMENTS", "$ARGUMENTS today")


def test_command_deleted_from_brain_is_removed_from_every_harness(command_project):
    command_project.write_files({BRAIN_COMMAND: None}).sync()
    assert [name for name in command_project.take_snapshot() if "fix" in name] == []
