"""The TUI's workflows: migration, conflicts, the merged text, the review, and undo."""

import os
from pathlib import Path

import pytest
from samebrain.app.sample import build_sample
from samebrain.app.tui.screens.conflicts import ConflictsScreen
from samebrain.app.tui.screens.dialogs import EditorDialog, HelpDialog, InputDialog
from samebrain.app.tui.screens.merged_text import MergedTextScreen
from samebrain.app.tui.screens.review import ReviewScreen
from samebrain.app.tui.screens.setup import SetupScreen
from samples import INSTRUCTIONS
from tui_driver import open_tui, run_async

# "[/oops]" is invalid console markup, so a screen that parsed it would crash.
CLAUDE_TEXT = "Always squash commits.\n\nRun `pnpm test` first. [/oops]\n"
GEMINI_TEXT = "Never squash commits.\n\nRun `npm test` first. [/oops]\n"
SECTIONS_TEXT = "## A\n\nShared.\n\n## B\n\nMy laptop is slow.\n"


@pytest.fixture
def conflicting_project(project):
    """It has two conflicts, each with CLAUDE.md as side 1 and GEMINI.md as side 2."""
    return project.commit_files({"CLAUDE.md": CLAUDE_TEXT, "GEMINI.md": GEMINI_TEXT})


async def start_migration(tui, expected_screen):
    await tui.press_keys("m", SetupScreen)
    await tui.press_keys("enter", expected_screen)


async def finish_migration(tui, keys):
    """Press `keys`, which lead to the merged text, then accept it and apply the plan."""
    await tui.press_keys(keys, MergedTextScreen)
    await tui.review_and_apply("enter")


# Setup


@run_async
async def test_default_choices_migrate_the_project(project):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS})
    async with open_tui(project) as tui:
        await tui.press_keys("m", SetupScreen)
        await finish_migration(tui, "enter")
    assert project.read_text(".brain/instructions.md") == INSTRUCTIONS
    project.assert_in_sync()


@run_async
async def test_home_is_migrated_after_switching_to_it(project, home):
    home.write_files({".claude/CLAUDE.md": INSTRUCTIONS})
    async with open_tui(project) as tui:
        await tui.press_keys("h")
        await tui.press_keys("m", SetupScreen)
        await finish_migration(tui, "enter")
    assert home.read_text(".brain/instructions.md") == INSTRUCTIONS


@run_async
async def test_deselected_source_is_ignored(project):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS, "GEMINI.md": "Mine.\n"})
    async with open_tui(project) as tui:
        await tui.press_keys("m", SetupScreen)
        await tui.filter_rows("GEMINI.md")
        await finish_migration(tui, "space enter")
    assert project.read_text("GEMINI.md") == "Mine.\n"
    assert project.read_settings(".brain/brain.toml")["ignore"] == ["GEMINI.md"]


@run_async
async def test_selected_harness_is_enabled(project):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS})
    async with open_tui(project) as tui:
        await tui.press_keys("m", SetupScreen)
        await tui.filter_rows("Codex")
        await finish_migration(tui, "space enter")
    assert project.read_settings(".brain/brain.toml")["harnesses"] == ["claude", "codex"]


@run_async
async def test_no_links_option_writes_no_symlink(project):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS})
    async with open_tui(project) as tui:
        await tui.press_keys("m", SetupScreen)
        await tui.filter_rows("without")
        await finish_migration(tui, "space enter")
    assert project.read_text("AGENTS.md") == INSTRUCTIONS
    assert project.list_symlinks() == []


@run_async
async def test_added_source_is_imported(project):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS, "notes.md": "Deploy on Tuesdays.\n"})
    async with open_tui(project) as tui:
        await tui.press_keys("m", SetupScreen)
        await tui.press_keys("f", InputDialog)
        await tui.type_text("notes.md")
        await tui.press_keys("enter", SetupScreen)
        await finish_migration(tui, "enter")
    assert "Deploy on Tuesdays." in project.read_text(".brain/instructions.md")


# Conflicts


@run_async
async def test_each_conflict_keeps_the_chosen_side(conflicting_project):
    async with open_tui(conflicting_project) as tui:
        await start_migration(tui, ConflictsScreen)
        await finish_migration(tui, "2 1")
    assert conflicting_project.read_text("AGENTS.md") == "Never squash commits.\n\nRun `pnpm test` first. [/oops]\n"


@run_async
async def test_one_choice_resolves_the_remaining_conflicts(conflicting_project):
    async with open_tui(conflicting_project) as tui:
        await start_migration(tui, ConflictsScreen)
        await finish_migration(tui, "r 2")
    assert conflicting_project.read_text("AGENTS.md") == GEMINI_TEXT


@run_async
async def test_going_back_replaces_the_previous_answer(conflicting_project):
    async with open_tui(conflicting_project) as tui:
        await start_migration(tui, ConflictsScreen)
        await finish_migration(tui, "2 p 1 1")
    assert conflicting_project.read_text("AGENTS.md") == CLAUDE_TEXT


@run_async
async def test_edited_text_replaces_both_sides(conflicting_project):
    async with open_tui(conflicting_project) as tui:
        await start_migration(tui, ConflictsScreen)
        await tui.press_keys("1 e", EditorDialog)
        await tui.replace_editor_text("Run `bun test` first.")
        await finish_migration(tui, "ctrl+s")
    assert conflicting_project.read_text("AGENTS.md") == "Always squash commits.\n\nRun `bun test` first.\n"


# The merged text


@run_async
async def test_section_is_routed_to_one_harness(project):
    project.commit_files({"CLAUDE.md": SECTIONS_TEXT})
    async with open_tui(project) as tui:
        await start_migration(tui, MergedTextScreen)
        await finish_migration(tui, "j j l")
    assert project.read_text(".brain/only/claude.md") == "## B\n\nMy laptop is slow.\n"
    assert project.read_text("AGENTS.md") == "## A\n\nShared.\n"


@run_async
async def test_block_is_routed_to_private_memory(project):
    project.commit_files({"CLAUDE.md": SECTIONS_TEXT})
    async with open_tui(project) as tui:
        await start_migration(tui, MergedTextScreen)
        await finish_migration(tui, "j j j p")
    assert [fact["text"] for fact in project.run_json("memory", "list")["facts"]] == ["My laptop is slow."]
    assert "laptop" not in project.read_committable_text()


@run_async
async def test_dropped_block_is_in_no_file(project):
    project.commit_files({"CLAUDE.md": SECTIONS_TEXT})
    async with open_tui(project) as tui:
        await start_migration(tui, MergedTextScreen)
        await finish_migration(tui, "j j j d")
    assert project.find_files_containing("laptop") == []
    project.assert_in_sync()


@run_async
async def test_routes_are_rejected_if_the_text_changed_meanwhile(project):
    project.commit_files({"CLAUDE.md": SECTIONS_TEXT})
    async with open_tui(project) as tui:
        await start_migration(tui, MergedTextScreen)
        snapshot = project.write_files({"CLAUDE.md": "First.\n\n" + SECTIONS_TEXT}).take_snapshot()
        await tui.press_keys("j d enter")
        assert "the text changed" in tui.notification_text
    assert project.take_snapshot() == snapshot


# The review


@run_async
async def test_cancelling_the_review_writes_nothing(migrated_project):
    migrated_project.append_text("GEMINI.md", "\nNew.\n")
    snapshot = migrated_project.take_snapshot()
    async with open_tui(migrated_project) as tui:
        await tui.press_keys("s", ReviewScreen)
        await tui.press_keys("escape")
    assert migrated_project.take_snapshot() == snapshot


@run_async
async def test_review_shows_where_each_block_went(project):
    project.commit_files({"CLAUDE.md": "Always squash commits.\n"})
    async with open_tui(project) as tui:
        await start_migration(tui, MergedTextScreen)
        await tui.press_keys("enter", ReviewScreen)
        await tui.filter_rows("CLAUDE.md")
        assert "→ .brain/instructions.md:1" in tui.screen_text


@run_async
async def test_split_view_shows_old_and_new_lines_side_by_side(migrated_project):
    migrated_project.append_text("GEMINI.md", "\nNew.\n")
    async with open_tui(migrated_project) as tui:
        await tui.press_keys("s", ReviewScreen)
        await tui.filter_rows("instructions")
        await tui.press_keys("v", ReviewScreen)
        assert "│+ New." in tui.screen_text


@run_async
async def test_excluded_hunk_is_not_applied(migrated_project):
    migrated_project.append_text("GEMINI.md", "\n## Style\n\nIncluded.\n\n## Releases\n\nExcluded.\n")
    # These paragraphs separate the two additions, so that each is a hunk.
    migrated_project.replace_text("AGENTS.md", "Run `make test`", "One.\n\nTwo.\n\nThree.\n\nRun `make test`")
    async with open_tui(migrated_project) as tui:
        await tui.press_keys("s", ReviewScreen)
        await tui.filter_rows("instructions")
        await tui.press_keys("n space", ReviewScreen)
        await tui.apply_and_wait_for_new_review()
        await tui.press_keys("a")
    assert "Included." in migrated_project.read_text("AGENTS.md")
    assert migrated_project.find_files_containing("Excluded.") == []


@run_async
async def test_open_plan_is_rebuilt_when_a_file_changes(migrated_project):
    migrated_project.append_text("GEMINI.md", "\nFirst.\n")
    async with open_tui(migrated_project) as tui:
        await tui.press_keys("s", ReviewScreen)
        migrated_project.append_text("GEMINI.md", "\nSecond.\n")
        await tui.apply_and_wait_for_new_review()
        assert "First." not in migrated_project.read_text("AGENTS.md")
        await tui.press_keys("a")
    assert "First.\n\nSecond.\n" in migrated_project.read_text("AGENTS.md")


# Other workflows


@run_async
async def test_sync_without_changes_shows_a_message(migrated_project):
    async with open_tui(migrated_project) as tui:
        await tui.press_keys("s")
        assert "Nothing to change." in tui.notification_text


@run_async
async def test_undo_reverts_the_last_plan(project):
    snapshot = project.commit_files({"CLAUDE.md": INSTRUCTIONS}).take_snapshot()
    project.migrate()
    async with open_tui(project) as tui:
        await tui.review_and_apply("u")
    assert project.take_snapshot() == snapshot


@run_async
async def test_git_hook_key_installs_and_then_uninstalls(migrated_project):
    hook_path = migrated_project / ".git/hooks/pre-commit"
    async with open_tui(migrated_project) as tui:
        await tui.review_and_apply("G")
        assert hook_path.exists()
        await tui.review_and_apply("G")
        assert not hook_path.exists()


@run_async
async def test_eject_replaces_the_symlinks(migrated_project):
    async with open_tui(migrated_project) as tui:
        await tui.review_and_apply("E")
    assert migrated_project.list_symlinks() == []


@run_async
async def test_help_lists_the_keys_of_the_current_page(migrated_project):
    async with open_tui(migrated_project) as tui:
        await tui.press_keys("2")
        await tui.press_keys("question_mark", HelpDialog)
        assert "Accept this finding in brain.toml" in tui.screen_text


@run_async
async def test_migration_screens_match_the_snapshot(plain_directory, home):
    """After a deliberate change, run this with SAMEBRAIN_UPDATE_SNAPSHOTS=1 and read the diff of screens.txt."""
    build_sample(plain_directory.root, home.root)
    async with open_tui(plain_directory) as tui:
        screens = [tui.screen_text]
        await tui.press_keys("m", SetupScreen)
        screens.append(tui.screen_text)
        # The conflict screen is omitted, because its dates depend on the time zone.
        await tui.press_keys("enter", ConflictsScreen)
        await tui.press_keys("r b", MergedTextScreen)
        screens.append(tui.screen_text)
        await tui.press_keys("enter", ReviewScreen)
        screens.append(tui.screen_text)
    snapshot_path = Path(__file__).with_name("screens.txt")
    if os.environ.get("SAMEBRAIN_UPDATE_SNAPSHOTS"):
        snapshot_path.write_text("\n".join(screens), encoding="utf-8")
    assert "\n".join(screens) == snapshot_path.read_text(encoding="utf-8")
