"""`undo`, and recovery from moved directories and corrupt state."""

import re
import stat

import pytest
from samples import DEFAULT_LAYOUT, INSTRUCTIONS, NO_LINKS_LAYOUT, REVIEWER, TO_MAIN_HARNESSES
from sandbox import Sandbox, Symlink

STATE_FILES = (
    ".brain/adapters.lock",
    ".git/samebrain/check",
    ".git/samebrain/lock",
    ".git/samebrain/brain",
    ".git/samebrain/proofs.json",
    ".git/samebrain/journal/000001.applied",
    ".git/samebrain/journal/000002.pending",
)


@pytest.fixture
def source_project(project):
    """A file that only its owner can read, a symlink, a lower-case name and a rule. Not migrated."""
    files = {
        "CLAUDE.md": INSTRUCTIONS,
        "AGENTS.md": Symlink("CLAUDE.md"),
        "gemini.md": "Hi.\n",
        ".claude/rules/a.md": "Rule.\n",
    }
    project.commit_files(files)
    (project / "CLAUDE.md").chmod(0o600)
    return project


def test_undo_restores_bytes_modes_symlinks_and_absence(source_project):
    before = source_project.take_snapshot()
    source_project.migrate()
    source_project.undo()
    assert source_project.take_snapshot() == before


def test_brain_file_and_journal_are_as_private_as_source(source_project):
    source_project.migrate()
    assert stat.S_IMODE((source_project / ".brain/instructions.md").stat().st_mode) == 0o600
    assert stat.S_IMODE((source_project / ".git/samebrain").stat().st_mode) == 0o700


def test_undone_plan_is_logged_and_not_undone_again(migrated_project):
    migrated_project.undo()
    assert [plan["status"] for plan in migrated_project.run_json("log")["plans"]] == ["undone"]
    assert "Nothing to undo" in migrated_project.undo()


def test_undo_reverts_only_last_plan(migrated_project):
    migrated_project.append_text("GEMINI.md", "\nNew.\n")
    before = migrated_project.take_snapshot()
    migrated_project.sync()
    migrated_project.undo()
    assert migrated_project.take_snapshot() == before


def test_undo_refuses_to_overwrite_later_edit(migrated_project):
    migrated_project.append_text("CLAUDE.md", "\nLater.\n")
    before = migrated_project.take_snapshot()
    assert ".brain/instructions.md" in migrated_project.run_cli("undo", "--yes", expected_status=1).output
    assert migrated_project.take_snapshot() == before


def test_undo_keeps_file_added_to_brain(migrated_project):
    migrated_project.write_files({".brain/notes.md": "Mine.\n"}).undo()
    assert migrated_project.read_text(".brain/notes.md") == "Mine.\n"
    assert migrated_project.read_text("CLAUDE.md") == INSTRUCTIONS


def test_moved_repository_is_in_sync_and_undoes(migrated_project):
    moved_project = Sandbox(migrated_project.root.rename(migrated_project.root.with_name("moved здесь")))
    moved_project.assert_in_sync()
    moved_project.undo()
    assert moved_project.read_text("GEMINI.md") == INSTRUCTIONS


@pytest.mark.parametrize("layout", [DEFAULT_LAYOUT, NO_LINKS_LAYOUT], ids=["default", "no-links"])
def test_sync_retargets_adapters_to_moved_brain(source_project, layout):
    files = {
        ".claude/agents/reviewer.md": REVIEWER,
        ".claude/skills/a/SKILL.md": "Skill.\n",
        "CLAUDE.local.md": "Mine.\n",
        ".gitignore": "*.local.md\n",
    }
    project = source_project.commit_files(files)
    project.migrate(*layout, *TO_MAIN_HARNESSES)
    project.run_cli("memory", "add", "--agent", "reviewer", "A fact.")
    project.run_cli("memory", "add", "Another fact.")
    before = project.commit_all().take_snapshot()

    new_brain = (project / ".brain").rename(project / "mind")
    kinds = {finding["kind"] for finding in project.get_findings("--brain", new_brain)}
    assert "stale" in kinds
    assert "edited" not in kinds
    project.sync("--brain", new_brain)
    after = project.take_snapshot()
    assert after.keys() == {re.sub(r"^\.brain", "mind", name) for name in before}
    assert [name for name, state in after.items() if ".brain/" in str(state.content)] == []
    assert project.get_loaded_text("claude").count("Use tabs") == 1
    assert "Mine." in project.get_loaded_text("claude")


@pytest.mark.parametrize("content", [b"", b"\xff\x00junk", b"[]", b'{"format": 1}'])
@pytest.mark.parametrize("name", STATE_FILES)
def test_corrupt_state_file_does_not_stop_next_command(migrated_project, name, content):
    migrated_project.write_files({name: content})
    migrated_project.append_text("GEMINI.md", "\nNew.\n")
    migrated_project.sync()
    migrated_project.run_cli("log")
    migrated_project.run_cli("report")
    assert migrated_project.read_text("AGENTS.md").count("New.") == 1
    assert migrated_project.read_text("AGENTS.md").count("Use tabs") == 1
