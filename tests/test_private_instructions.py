"""Git-ignored instructions and credentials stay out of commits, and still load."""

import pytest
from samebrain.harnesses.registry import HARNESSES
from samples import DEFAULT_LAYOUT, INSTRUCTIONS, NO_LINKS_LAYOUT, PARAGRAPH, TOKEN
from sandbox import find_present

PRIVATE_TEXT = "Call me Captain."
BRAIN_INSTRUCTIONS = ".brain/instructions.md"


@pytest.mark.parametrize("pattern", [".brain/", ".*"])
def test_ignored_brain_directory_blocks_plan(project, pattern):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS}).write_files({".gitignore": f"x\n{pattern}\n"})
    before = project.take_snapshot()
    assert ".gitignore:2" in project.run_cli("migrate", "--yes", expected_status=1).output
    assert project.take_snapshot() == before


def test_ignore_pattern_that_matches_brain_file_is_overridden(project):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS, ".gitignore": "*.lock\ninstructions.md\n"}).migrate()
    project.commit_all().clone().assert_in_sync()


@pytest.mark.parametrize(
    ("name", "harness"), [("CLAUDE.md", "claude"), ("GEMINI.md", "gemini"), (".claude/rules/me.md", "claude")]
)
def test_ignored_text_loads_only_in_its_harness_and_is_not_committable(project, layout, name, harness):
    project.commit_files({"AGENTS.md": INSTRUCTIONS, ".gitignore": name, name: PRIVATE_TEXT + "\n"})
    before = project.take_snapshot()
    project.migrate(*layout)
    assert PRIVATE_TEXT not in project.read_committable_text()
    assert PRIVATE_TEXT not in project.get_loaded_text("codex")
    assert PRIVATE_TEXT in project.get_loaded_text(harness, "src")
    assert project.get_loaded_text(harness).count(PARAGRAPH) == 1
    project.commit_all().clone().run_cli("check")
    project.undo()
    assert project.take_snapshot() == before


@pytest.mark.parametrize("layout", [DEFAULT_LAYOUT, NO_LINKS_LAYOUT], ids=["default", "no-links"])
def test_instructions_stay_private_if_all_sources_are_ignored(project, layout):
    project.commit_files({".gitignore": "CLAUDE.md\n", "CLAUDE.md": INSTRUCTIONS, "api/CLAUDE.md": PRIVATE_TEXT})
    project.migrate(*layout)
    assert find_present([PARAGRAPH, PRIVATE_TEXT], project.read_committable_text()) == []
    assert PARAGRAPH in project.get_loaded_text("codex")
    assert PRIVATE_TEXT in project.get_loaded_text("codex", "api")
    clone = project.commit_all().clone()
    clone.run_cli("check")
    assert not (clone / "AGENTS.md").is_symlink()


def test_sync_restores_private_text_after_git_clean(project):
    project.commit_files({"AGENTS.md": INSTRUCTIONS, ".gitignore": "CLAUDE.md", "CLAUDE.md": PRIVATE_TEXT}).migrate()
    project.commit_all().run_git("clean", "-fdx")
    project.sync()
    assert PRIVATE_TEXT in project.get_loaded_text("claude")


def test_private_text_for_one_harness_never_enters_committed_adapter(project, layout):
    files = {"CLAUDE.md": INSTRUCTIONS, ".gitignore": ".claude/CLAUDE.md\n", ".claude/CLAUDE.md": PRIVATE_TEXT + "\n"}
    project.commit_files(files).migrate("--to", ",".join(HARNESSES), *layout)
    assert project.get_loaded_text("claude").count(PRIVATE_TEXT) == 1
    assert project.get_loaded_text("claude", "src").count(PARAGRAPH) == 1
    project.write_files({f".brain/private/only/{name}.md": PRIVATE_TEXT + "\n" for name in HARNESSES})
    project.run_cli("sync", "--yes", expected_status=None)
    assert PRIVATE_TEXT not in project.read_committable_text()
    project.commit_all().clone().run_cli("check")


@pytest.mark.parametrize(
    ("name", "harness"), [("CLAUDE.md", "claude"), ("GEMINI.md", "gemini"), (".claude/CLAUDE.md", "claude")]
)
def test_uncommitted_credential_stays_in_its_file(project, layout, name, harness):
    project.commit_files({"AGENTS.md": INSTRUCTIONS}).write_files({name: f"Be brief.\n\nDeploy with {TOKEN} only.\n"})
    output = project.migrate(*layout)
    assert f"{name}:3" in output
    assert TOKEN not in output + project.run_cli("show", harness).output
    assert project.find_files_containing(TOKEN) == [name]
    assert TOKEN in project.get_loaded_text(harness)
    assert "Be brief." in project.get_loaded_text("codex")
    project.run_git("add", "-A")
    assert ("secret", name) in project.get_drift("--staged")
    project.run_cli("check", "--staged", expected_status=1)


def test_committed_credential_moves_with_its_text(project):
    output = project.commit_files({"CLAUDE.md": f"An example: {TOKEN}\n"}).migrate()
    assert TOKEN not in output
    assert TOKEN in project.read_text(BRAIN_INSTRUCTIONS)
    project.run_git("add", "-A")
    project.run_cli("check", "--staged")


def test_credential_in_brain_is_error_until_removed(migrated_project):
    api_key = "sk-ant-" + "a1B2c3" * 6
    migrated_project.append_text(BRAIN_INSTRUCTIONS, f"\nThe key is {api_key}\n")
    assert migrated_project.get_drift() == {("secret", BRAIN_INSTRUCTIONS)}
    assert api_key not in migrated_project.run_cli("sync", "--yes", expected_status=1).output
    assert api_key not in migrated_project.run_cli("check", expected_status=1).output
    migrated_project.replace_text(BRAIN_INSTRUCTIONS, api_key, "in $API_KEY")
    assert migrated_project.get_drift() == set()
