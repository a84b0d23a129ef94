"""Unreadable files, invalid settings, and paths that leave the repository."""

import json

import pytest
from samples import INSTRUCTIONS, PARAGRAPH, REVIEWER, SHARED_LAYOUT
from sandbox import Symlink, get_notes


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        pytest.param(b"caf\xe9\n", "UTF-8", id="latin-1"),
        pytest.param("Hi\n".encode("utf-16"), "UTF-8", id="utf-16"),
        pytest.param(b"x" * (5 << 20), "limit", id="oversized"),
        pytest.param(Symlink("nowhere.md"), "does not exist", id="dangling"),
        pytest.param(Symlink("GEMINI.md"), "loops", id="looping"),
        pytest.param(Symlink("../home/outside.md"), "leaves the repository", id="outside"),
    ],
)
def test_unreadable_file_is_skipped_and_others_are_migrated(project, home, content, reason):
    home.write_files({"outside.md": "Not ours.\n"})
    before = project.commit_files({"CLAUDE.md": INSTRUCTIONS, "GEMINI.md": content}).take_snapshot()
    plan = project.migrate_as_json("--to", "gemini")
    assert reason in str(get_notes(plan, "skipped", "GEMINI.md"))
    assert project.take_snapshot()["GEMINI.md"] == before["GEMINI.md"]
    assert (project / "CLAUDE.md").is_symlink()
    assert "Not ours" not in project.read_committable_text()
    assert home.read_text("outside.md") == "Not ours.\n"


def test_migration_with_no_readable_file_is_usage_error(project):
    project.commit_files({"CLAUDE.md": b"\xff"})
    assert "CLAUDE.md:1" in project.run_cli("migrate", "--yes", expected_status=2).output


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("opencode.json", '{"permission": {"bash": {"git push *": "Deny"}}}', "'Deny'"),
        (".opencode/agents/a.md", "---\ndescription: d\npermission:\n  bash: denied\n---\nText.\n", "'denied'"),
        (".claude/agents/a.md", REVIEWER.replace("\n", "\r"), "CR"),
        (".claude/commands/a.md", "---\rdescription: d\r---\rText.\r", "CR"),
        (".claude/rules/a.md", "---\rpaths: [src/**]\r---\rText.\r", "CR"),
        (".cursor/rules/a.mdc", "---\rglobs: src/**\r---\rText.\r", "CR"),
    ],
)
def test_file_with_unparsable_restriction_or_scope_is_skipped(project, name, text, reason):
    plan = project.write_files({"CLAUDE.md": INSTRUCTIONS, name: text}).migrate_as_json()
    assert reason in get_notes(plan, "skipped", name)[0]["message"]
    assert project.read_text(name) == text


def test_nothing_is_written_through_directory_symlink_that_leaves_repository(project, home):
    before = home.write_files({"dot/CLAUDE.md": "Mine.\n", "dot/rules/a.md": "Rule.\n"}).take_snapshot()
    project.commit_files({"CLAUDE.md": INSTRUCTIONS, ".claude": Symlink("../home/dot")}).migrate(*SHARED_LAYOUT)
    assert home.take_snapshot() == before
    assert "Mine." not in project.read_committable_text()
    assert PARAGRAPH in project.get_loaded_text("claude", "src")


@pytest.mark.parametrize(
    "files",
    [{".brain": Symlink("../home")}, {".brain/brain.toml": 'format = 1\ninstructions = "../home/x.md"\n'}],
    ids=["symlink", "setting"],
)
def test_brain_that_points_outside_repository_is_rejected(project, home, files):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS, **files})
    project.run_cli("migrate", "--yes", expected_status=2)
    assert home.take_snapshot() == {}


def test_lock_that_names_file_outside_repository_is_rebuilt(migrated_project, home):
    before = home.write_files({"notes.md": "Mine.\n"}).take_snapshot()
    migrated_project.replace_text(".brain/adapters.lock", '"GEMINI.md"', '"../home/notes.md"')
    assert migrated_project.get_drift() == {("broken", ".brain/adapters.lock")}
    migrated_project.sync()
    assert home.take_snapshot() == before
    assert migrated_project.read_text(".brain/instructions.md") == INSTRUCTIONS


@pytest.mark.parametrize("command", ["check", "sync"])
@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [("links = true", "links = ", "TOML"), ("links", "lynx", "lynx"), ('"codex"', '"kodex"', "kodex")],
)
def test_invalid_brain_toml_is_usage_error(migrated_project, command, old, new, reason):
    migrated_project.replace_text(".brain/brain.toml", old, new)
    assert reason in migrated_project.run_cli(command, expected_status=2).output


@pytest.mark.parametrize("command", ["check", "sync --yes", "eject --yes", "memory add x", "prove", "undo --yes"])
def test_brain_of_newer_format_is_rejected_unchanged(migrated_project, command):
    current_format = migrated_project.read_settings(".brain/brain.toml")["format"]
    migrated_project.replace_text(".brain/brain.toml", f"format = {current_format}", f"format = {current_format + 1}")
    before = migrated_project.take_snapshot()
    assert "upgrade" in migrated_project.run_cli(*command.split(), expected_status=2).output
    assert migrated_project.take_snapshot() == before


@pytest.mark.parametrize("name", ["instructions.md", "rules/src.md", "MEMORY.md", "agents/a/SOUL.md"])
def test_merge_conflict_markers_in_brain_block_sync(migrated_project, name):
    migrated_project.write_files({f".brain/{name}": "<<<<<<< HEAD\nOurs.\n=======\nTheirs.\n>>>>>>> branch\n"})
    before = migrated_project.take_snapshot()
    assert ("broken", f".brain/{name}") in migrated_project.get_drift()
    assert "merge" in json.dumps(migrated_project.run_json("sync", "--yes", expected_status=1)["blockers"])
    assert migrated_project.take_snapshot() == before


def test_escape_sequences_and_markup_in_user_text_are_printed_literally(project):
    output = project.commit_files({"CLAUDE.md": "\x1b]0;title\x07 [bold]x[/oops]\n"}).migrate()
    output += project.run_cli("show", "claude").output
    assert "\x1b" not in output
    assert "[bold]x[/oops]" in output
