"""`check`, `sync` and every other command that writes agree, because they share one state comparison and pipeline."""

import pytest
from samples import FACT, INSTRUCTIONS, TOKEN

COMMAND = "---\ndescription: Ship it\n---\nOpen a pull request for $ARGUMENTS.\n"
CODEX_COMMAND = ".codex/skills/ship/SKILL.md"
FRONT_MATTER = "---\nname: ship\ndescription: Handles ship tasks.\n---\n\n"
CURRENT_TEXT = "Never push release tags from a laptop.\n"
OUTDATED_TEXT = "Always push release tags from a laptop.\n"


@pytest.fixture
def command_project(project):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS, ".claude/commands/ship.md": COMMAND}).migrate("--to", "codex")
    return project.commit_all()


def commit_on_date(project, monkeypatch, date, files):
    monkeypatch.setenv("GIT_AUTHOR_DATE", f"{date}T12:00:00Z")
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{date}T12:00:00Z")
    project.commit_files(files)


@pytest.mark.parametrize(
    ("claude_path", "other_path", "front_matter", "brain_path"),
    [
        (".claude/skills/ship/SKILL.md", ".agents/skills/ship/SKILL.md", FRONT_MATTER, "skills/ship/SKILL.md"),
        (".claude/commands/ship.md", ".opencode/commands/ship.md", "", "commands/ship.md"),
        (".claude/agents/ship.md", ".opencode/agents/ship.md", FRONT_MATTER, "agents/ship/SOUL.md"),
    ],
    ids=["skill", "command", "agent"],
)
def test_prefer_newest_keeps_later_commit(project, monkeypatch, claude_path, other_path, front_matter, brain_path):
    project.write_files({"CLAUDE.md": INSTRUCTIONS})
    commit_on_date(project, monkeypatch, "2020-01-01", {other_path: front_matter + OUTDATED_TEXT})
    commit_on_date(project, monkeypatch, "2024-01-01", {claude_path: front_matter + CURRENT_TEXT})
    project.migrate("--prefer", "newest")
    assert CURRENT_TEXT in project.read_text(f".brain/{brain_path}")


def test_command_reaches_codex_after_eject_and_second_migration(command_project):
    command_project.run_cli("eject", "--yes")
    command_project.migrate("--prefer", "both", "--to", "codex")
    command_project.write_files({".brain/commands/ship.md": "Push to main.\n"}).sync()
    assert command_project.find_files_containing("pull request") == []
    assert "Push to main." in command_project.read_text(CODEX_COMMAND)


def test_memory_add_does_not_copy_secret_into_adapter(agent_project):
    soul_path = ".brain/agents/reviewer/SOUL.md"
    agent_project.write_files({soul_path: f"You review changes. Log in with {TOKEN}.\n"})
    agent_project.run_cli("sync", "--yes", expected_status=1)
    agent_project.run_cli("memory", "add", FACT, expected_status=None)
    assert agent_project.find_files_containing(TOKEN) == [soul_path]


def test_memory_add_does_not_export_server_named_memory(migrated_project):
    servers = "servers:\n  memory: {command: graph-server}\n  other: {command: other}\n"
    migrated_project.write_files({".brain/mcp.yaml": servers})
    migrated_project.run_cli("memory", "add", FACT)
    assert migrated_project.find_files_containing("graph-server") == [".brain/mcp.yaml"]


def test_unexported_server_named_memory_is_error(migrated_project):
    migrated_project.write_files({".brain/mcp.yaml": "servers:\n  memory: {command: graph-server}\n"})
    assert {finding["severity"] for finding in migrated_project.get_findings()} == {"error"}


def test_accepted_duplicate_does_not_block_sync_of_edit(migrated_project):
    migrated_project.append_text(".brain/brain.toml", '\n[[accept]]\nkind = "duplicate"\npath = "GEMINI.md"\n')
    migrated_project.append_text("GEMINI.md", "\nUse the fake clock in tests.\n")
    migrated_project.sync()
    assert "fake clock" in migrated_project.read_text(".brain/instructions.md")


def test_rewrapped_generated_command_is_not_drift(command_project):
    _, front_matter, body = command_project.read_text(CODEX_COMMAND).split("---\n", 2)
    rewrapped_body = body.replace(" ", "\n", 1)
    command_project.write_files({CODEX_COMMAND: f"---\n{front_matter}---\n{rewrapped_body}"})
    assert command_project.get_drift() == set()
    command_project.sync()
    assert command_project.read_text(".brain/commands/ship.md") == COMMAND


def test_removing_harness_removes_its_generated_policy(project):
    files = {"CLAUDE.md": INSTRUCTIONS, ".claude/settings.json": '{"permissions": {"deny": ["Bash(git push:*)"]}}'}
    project.commit_files(files).migrate("--to", "gemini")
    policy_path = project.commit_all() / ".gemini/policies/samebrain.toml"
    assert policy_path.exists()
    project.replace_text(".brain/brain.toml", ', "gemini"', "")
    project.sync()
    assert not policy_path.exists()


def test_removed_codex_stays_removed_with_its_generated_files(command_project):
    command_project.replace_text(".brain/brain.toml", ', "codex"', "")
    command_project.sync()
    assert command_project.read_settings(".brain/brain.toml")["harnesses"] == ["claude"]
    assert not (command_project / CODEX_COMMAND).exists()


def test_finding_does_not_suggest_ineffective_sync(project):
    lines = [f"- Service {index} owns queue q{index * 7919} and table t{index * 104729}.\n" for index in range(700)]
    project.commit_files({"AGENTS.md": "# Shop\n\n" + "".join(lines)})
    project.run_cli("migrate", "--yes", "--prefer", "both", "--to", "codex")
    project.run_cli("sync", "--yes", expected_status=None)
    assert "samebrain sync" not in project.run_cli("check", expected_status=None).stdout
