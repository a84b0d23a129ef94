"""The pages of the TUI's main screen."""

import json

import pytest
from samebrain.app.tui.screens.dialogs import ChoiceDialog, EditorDialog, InputDialog
from samples import FACT, INSTRUCTIONS, REVIEWER, get_claude_memory_directory
from sandbox import Symlink
from tui_driver import open_tui, run_async

# Overview


@run_async
async def test_overview_suggests_a_migration_without_a_brain(project):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS})
    async with open_tui(project) as tui:
        assert "to plan a migration" in tui.screen_text


@run_async
async def test_overview_does_not_suggest_a_sync_for_a_warning(project):
    project.commit_files({"GEMINI.md": "Publish @acme/cli from the main branch.\n"}).migrate()
    async with open_tui(project) as tui:
        await tui.wait_for_text("to read each warning")
        assert "to plan a sync" not in tui.screen_text


@run_async
async def test_overview_shows_a_skill_behind_a_directory_symlink(project):
    files = {
        "CLAUDE.md": INSTRUCTIONS,
        ".codex/skills/seed/SKILL.md": "---\nname: seed\ndescription: Seeds the database.\n---\nRun the seeder.\n",
        ".claude/skills": Symlink("../.codex/skills"),
    }
    project.commit_files(files).migrate()
    async with open_tui(project) as tui:
        [skill_line] = [line for line in tui.screen_text.splitlines() if "skill seed" in line]
    assert skill_line.count("→ ref") == 2


@pytest.mark.parametrize("page_key", ["1", "2", "4"])
@run_async
async def test_page_reports_a_brain_with_a_newer_format(migrated_project, page_key):
    migrated_project.write_files({".brain/brain.toml": "format = 99\n"})
    async with open_tui(migrated_project) as tui:
        await tui.press_keys(page_key)
        assert "upgrade" in tui.screen_text


# Drift


@pytest.fixture
def drifted_project(migrated_project):
    """It has two findings: the first for GEMINI.md, the second for web/CLAUDE.md."""
    migrated_project.append_text("GEMINI.md", "\nFirst edit.\n")
    return migrated_project.write_files({"web/CLAUDE.md": "Second edit.\n"})


@run_async
async def test_drift_shows_a_finding_as_it_appears(migrated_project):
    async with open_tui(migrated_project) as tui:
        await tui.press_keys("2")
        assert "No drift" in tui.screen_text
        migrated_project.append_text("GEMINI.md", "\nNew.\n")
        await tui.wait_for_text("edited")
        assert "GEMINI.md" in tui.screen_text


@run_async
async def test_drift_previews_the_selected_finding_alone(drifted_project):
    async with open_tui(drifted_project) as tui:
        await tui.press_keys("2 j")
        await tui.wait_for_text("+ Second edit.")
        assert "First edit." not in tui.screen_text


@run_async
async def test_sync_key_imports_the_selected_finding_alone(drifted_project):
    async with open_tui(drifted_project) as tui:
        await tui.press_keys("2")
        await tui.review_and_apply("a")
    assert "First edit." in drifted_project.read_text(".brain/instructions.md")
    assert drifted_project.get_drift() == {("hoarded", "web/CLAUDE.md")}


@run_async
async def test_restore_discards_the_selected_finding_alone(drifted_project):
    async with open_tui(drifted_project) as tui:
        await tui.press_keys("2")
        await tui.review_and_apply("r")
    assert drifted_project.find_files_containing("First edit.") == []
    assert drifted_project.get_drift() == {("hoarded", "web/CLAUDE.md")}


@run_async
async def test_accept_key_accepts_the_selected_finding_alone(drifted_project):
    async with open_tui(drifted_project) as tui:
        await tui.press_keys("2")
        await tui.review_and_apply("i")
    assert drifted_project.find_files_containing("First edit.") == ["GEMINI.md"]
    assert drifted_project.get_drift() == {("hoarded", "web/CLAUDE.md")}


@run_async
async def test_key_for_a_fix_that_is_not_offered_shows_the_reason(drifted_project):
    async with open_tui(drifted_project) as tui:
        await tui.press_keys("2")
        await tui.press_keys("j r")
        assert "Restore (r) is not available" in tui.notification_text
        assert "Available: Sync (a), Accept (i)." in tui.notification_text


# Context


@run_async
async def test_context_starts_on_a_harness_that_loads_something(project):
    project.commit_files({"GEMINI.md": "Always squash commits.\n"})
    async with open_tui(project) as tui:
        await tui.press_keys("3")
        assert "Always squash commits." in tui.screen_text


@run_async
async def test_context_marks_a_file_that_exceeds_the_size_limit(project):
    project.commit_files({"AGENTS.md": "word " * 7000})
    async with open_tui(project) as tui:
        await tui.press_keys("3")
        await tui.filter_rows("Codex")
        assert "32.8 kB of 32.8 kB" in tui.screen_text
        assert "✂" in tui.screen_text


@run_async
async def test_context_loads_from_the_chosen_directory(project):
    project.commit_files({"api/CLAUDE.md": "Validate all input.\n"})
    async with open_tui(project) as tui:
        await tui.press_keys("3")
        await tui.press_keys("d", InputDialog)
        await tui.type_text("api")
        await tui.press_keys("enter")
        await tui.wait_for_text("Loaded from api")
        assert "Validate all input." in tui.screen_text


@run_async
async def test_context_rejects_a_directory_outside_the_project(project):
    async with open_tui(project) as tui:
        await tui.press_keys("3")
        await tui.press_keys("d", InputDialog)
        await tui.type_text("..")
        await tui.press_keys("enter")
        assert ".. is not a directory in this project." in tui.notification_text


# Agents


@pytest.fixture
def project_with_agent(project, bin_directory):
    """It has the agent "reviewer", and no harness is on PATH."""
    project.commit_files({"CLAUDE.md": INSTRUCTIONS, ".claude/agents/reviewer.md": REVIEWER}).migrate()
    return project


@run_async
async def test_prove_records_proofs_for_the_selected_agent(project_with_agent):
    async with open_tui(project_with_agent) as tui:
        await tui.press_keys("4")
        await tui.press_keys("j p")
        await tui.wait_for_text("prepared, not run")
        await tui.wait_for_text("p runs it")
    proofs = json.loads(project_with_agent.read_text(".git/samebrain/proofs.json"))
    assert {proof["agent"] for proof in proofs} == {"reviewer"}


@run_async
async def test_export_writes_the_selected_agent(project_with_agent):
    async with open_tui(project_with_agent) as tui:
        await tui.press_keys("4")
        await tui.press_keys("j x", ChoiceDialog)
        await tui.press_keys("enter", InputDialog)
        await tui.review_and_apply("enter")
    assert (project_with_agent / "exported/reviewer.agent.yaml").exists()


# Memory


def add_pending_fact(project, home, text=FACT):
    home.write_files({f"{get_claude_memory_directory(project)}/MEMORY.md": f"- {text}\n"})
    project.sync()


def get_fact_texts(project, action):
    return [fact["text"] for fact in project.run_json("memory", action)["facts"]]


@run_async
async def test_pending_fact_is_approved(migrated_project, home):
    add_pending_fact(migrated_project, home)
    async with open_tui(migrated_project) as tui:
        await tui.press_keys("5")
        await tui.review_and_apply("a")
    assert get_fact_texts(migrated_project, "list") == [FACT]
    assert get_fact_texts(migrated_project, "inbox") == []


@run_async
async def test_pending_fact_is_approved_with_edited_text(migrated_project, home):
    add_pending_fact(migrated_project, home)
    async with open_tui(migrated_project) as tui:
        await tui.press_keys("5")
        await tui.press_keys("e", EditorDialog)
        await tui.replace_editor_text("The port is 8080.")
        await tui.review_and_apply("ctrl+s")
    assert get_fact_texts(migrated_project, "list") == ["The port is 8080."]


@run_async
async def test_pending_fact_is_rejected(migrated_project, home):
    add_pending_fact(migrated_project, home)
    async with open_tui(migrated_project) as tui:
        await tui.press_keys("5")
        await tui.review_and_apply("r")
    assert get_fact_texts(migrated_project, "list") == []
    assert get_fact_texts(migrated_project, "inbox") == []


@run_async
async def test_approved_fact_is_pinned(migrated_project):
    migrated_project.run_cli("memory", "add", FACT)
    async with open_tui(migrated_project) as tui:
        await tui.press_keys("5")
        await tui.review_and_apply("p")
    [fact] = migrated_project.run_json("memory", "list")["facts"]
    assert fact["pinned"] is True


@run_async
async def test_new_fact_is_added(migrated_project):
    async with open_tui(migrated_project) as tui:
        await tui.press_keys("5")
        await tui.press_keys("n", InputDialog)
        await tui.type_text("Port 80")
        await tui.review_and_apply("enter")
    assert get_fact_texts(migrated_project, "list") == ["Port 80"]


@run_async
async def test_control_characters_in_a_fact_are_escaped(migrated_project, home):
    add_pending_fact(migrated_project, home, "Likes \x1b[31mtea.")
    async with open_tui(migrated_project) as tui:
        await tui.press_keys("5")
        assert "Likes \\x1b[31mtea." in tui.screen_text


# History


@pytest.mark.parametrize(("kind", "expected_line"), [("commit", "+Always squash"), ("plan", "+ Always squash")])
@run_async
async def test_history_shows_the_brain_text_first(project, kind, expected_line):
    project.commit_files({"CLAUDE.md": "Always squash commits.\n"}).migrate()
    project.commit_all()
    async with open_tui(project) as tui:
        await tui.press_keys("6")
        await tui.filter_rows(kind)
        assert expected_line in tui.screen_text
