"""Each finding about instructions, from its cause through `sync` to a clean check that keeps the user's text."""

import shutil

import pytest
from samples import INSTRUCTIONS, PARAGRAPH
from sandbox import Symlink, find_present

BRAIN_INSTRUCTIONS = ".brain/instructions.md"
REWRAPPED_PARAGRAPH = PARAGRAPH.replace(" needs ", "\nneeds ")
OUTDATED_PARAGRAPH = PARAGRAPH.replace("a test", "two tests")
NEW_TEXT = "Use the fake clock."


def test_edit_through_symlink_or_in_package_is_not_drift(migrated_project):
    migrated_project.append_text("CLAUDE.md", "\nThrough the link.\n")
    migrated_project.append_text("api/AGENTS.md", "\nIn the package.\n")
    assert migrated_project.get_drift() == set()
    migrated_project.assert_in_sync()


@pytest.mark.parametrize(("heading", "expected_line"), [("", 2), ("\n## Style\n\n", 5)])
def test_text_appended_to_include_is_reported_with_its_line(migrated_project, heading, expected_line):
    migrated_project.append_text("GEMINI.md", f"{heading}{NEW_TEXT}\n")
    [finding] = migrated_project.get_findings()
    assert (finding["kind"], finding["harness"], finding["line"]) == ("edited", "gemini", expected_line)
    assert f"+ {NEW_TEXT}" in migrated_project.run_cli("diff").stdout


@pytest.mark.parametrize("heading", ["", "\n## Style\n\n"])
def test_text_appended_to_include_moves_into_brain(migrated_project, heading):
    migrated_project.append_text("GEMINI.md", f"{heading}{NEW_TEXT}\n")
    migrated_project.sync()
    assert migrated_project.read_text("GEMINI.md") == "@AGENTS.md\n"
    assert NEW_TEXT in migrated_project.read_text(BRAIN_INSTRUCTIONS).partition("## Testing")[0]


@pytest.mark.parametrize(
    "pasted_text",
    [f"\n{PARAGRAPH}\n", f"\n{REWRAPPED_PARAGRAPH}\n", f"{PARAGRAPH}\n", f"\n- {PARAGRAPH}\n"],
    ids=["exact", "rewrapped", "no blank line", "list item"],
)
@pytest.mark.parametrize(
    ("name", "reported_path"),
    [
        ("GEMINI.md", "GEMINI.md"),
        ("api/CLAUDE.md", "api/AGENTS.md"),
        ("api/GEMINI.md", "api/GEMINI.md"),
        (".claude/rules/src.md", ".claude/rules/src.md"),
        ("CLAUDE.local.md", "CLAUDE.local.md"),
        (".claude/agent-memory/a/MEMORY.md", ".claude/agent-memory/a/MEMORY.md"),
    ],
)
def test_pasted_paragraph_is_duplicate_and_sync_removes_it(migrated_project, name, reported_path, pasted_text):
    migrated_project.append_text(name, pasted_text)
    assert migrated_project.get_drift() == {("duplicate", reported_path)}
    migrated_project.sync()
    assert " ".join(migrated_project.read_committable_text().split()).count(PARAGRAPH) == 1
    assert "Validate all input." in migrated_project.read_text("api/AGENTS.md")
    assert "Log every error once." in migrated_project.get_loaded_text("claude")


@pytest.mark.parametrize("name", ["GEMINI.md", "api/AGENTS.md"])
def test_near_duplicate_finding_quotes_difference(migrated_project, name):
    migrated_project.append_text(name, f"\n{OUTDATED_PARAGRAPH}\n")
    [finding] = migrated_project.get_findings()
    assert finding["kind"] == "duplicate"
    assert '"two tests"' in finding["message"]
    assert '"a test"' in finding["message"]


@pytest.mark.parametrize("name", ["GEMINI.md", "api/AGENTS.md"])
@pytest.mark.parametrize(("prefer", "expected"), [("brain", [PARAGRAPH]), ("both", [PARAGRAPH, OUTDATED_PARAGRAPH])])
def test_near_duplicate_is_conflict(migrated_project, name, prefer, expected):
    migrated_project.append_text(name, f"\n{OUTDATED_PARAGRAPH}\n")
    migrated_project.run_cli("sync", "--yes", expected_status=1)
    migrated_project.sync("--prefer", prefer)
    assert find_present([PARAGRAPH, OUTDATED_PARAGRAPH], migrated_project.read_committable_text()) == expected


def test_duplicate_from_before_migration_is_warning_and_is_kept(project):
    project.commit_files({"AGENTS.md": INSTRUCTIONS, "api/AGENTS.md": f"{PARAGRAPH}\n\nOwn.\n"}).migrate()
    [finding] = project.get_findings()
    assert (finding["kind"], finding["severity"]) == ("duplicate", "warning")
    project.run_cli("check", "--strict", expected_status=1)
    project.sync()
    assert PARAGRAPH in project.get_loaded_text("hermes", "api")


@pytest.mark.parametrize(
    ("name", "harness", "working_directory"),
    [
        ("deep/er/est/CLAUDE.md", "claude", "deep/er/est"),
        ("web/AGENTS.md", "claude", "web"),
        ("web/GEMINI.md", "claude", "web"),
        (".claude/CLAUDE.md", "claude", ""),
        (".claude/rules/new/a.md", "claude", ""),
        (".grok/rules/a.md", "grok", ""),
        ("api/.claude/rules/a.md", "claude", "api"),
        ("web/.claude/rules/a.md", "claude", "web"),
    ],
)
def test_untracked_file_is_reported_and_imported(migrated_project, name, harness, working_directory):
    migrated_project.write_files({name: NEW_TEXT + "\n"})
    assert migrated_project.get_drift() == {("hoarded", name)}
    migrated_project.sync()
    assert migrated_project.get_loaded_text(harness, working_directory).count(NEW_TEXT) == 1
    assert migrated_project.get_drift() == set()


def test_symlink_overwritten_by_init_keeps_both_texts(migrated_project):
    new_section = "\n## Architecture\n\nOne server, one queue.\n"
    migrated_project.write_files({"CLAUDE.md": "# CLAUDE.md\n" + new_section})
    assert migrated_project.get_drift() == {("replaced", "CLAUDE.md")}
    migrated_project.sync()
    assert (migrated_project / "CLAUDE.md").is_symlink()
    assert migrated_project.read_text(BRAIN_INSTRUCTIONS) == INSTRUCTIONS + new_section


def test_symlinks_checked_out_as_text_are_repaired(migrated_project):
    clone = migrated_project.clone("clone", "-c", "core.symlinks=false")
    assert clone.get_drift() == {("replaced", "AGENTS.md"), ("replaced", "CLAUDE.md"), ("replaced", "api/CLAUDE.md")}
    clone.run_cli("check", "--staged")
    clone.sync()
    assert clone.read_text("CLAUDE.md") == INSTRUCTIONS


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("CLAUDE.md", None),
        ("CLAUDE.md", Symlink("gone.md")),
        ("AGENTS.md", Symlink("../other/.brain/instructions.md")),
        ("GEMINI.md", ""),
        (".claude/rules/src.md", None),
        (BRAIN_INSTRUCTIONS, None),
        (".brain/adapters.lock", "<<<<<<<"),
        (".brain/adapters.lock", None),
    ],
)
def test_broken_file_is_rebuilt(migrated_project, name, content):
    before = migrated_project.take_snapshot()
    migrated_project.write_files({"../other/.brain/instructions.md": "Another brain.\n", name: content})
    assert ("broken", name) in migrated_project.get_drift()
    migrated_project.sync()
    assert migrated_project.take_snapshot() == before


def test_deleted_package_is_not_drift_and_leaves_lock(migrated_project):
    shutil.rmtree(migrated_project / "api")
    assert migrated_project.get_drift() == set()
    migrated_project.sync()
    assert "api/" not in migrated_project.read_text(".brain/adapters.lock")


def test_stale_copy_is_refreshed(no_links_project):
    no_links_project.replace_text("AGENTS.md", "- Use tabs.\n", "")
    assert no_links_project.get_drift() == {("stale", "CLAUDE.md")}
    no_links_project.sync()
    expected = INSTRUCTIONS.replace("- Use tabs.\n", "")
    assert no_links_project.read_text("AGENTS.md") == expected
    assert no_links_project.read_text("CLAUDE.md") == expected


def test_edits_to_copy_and_source_merge_three_ways(no_links_project):
    no_links_project.replace_text("AGENTS.md", "Use tabs.", "Use spaces.")
    no_links_project.replace_text("CLAUDE.md", "- Sort imports.", "- Group imports.\n- Name things well.")
    no_links_project.replace_text("CLAUDE.md", "Run `make test` before you push.\n", "")
    assert no_links_project.get_drift() == {("edited", "CLAUDE.md")}
    no_links_project.sync()
    items = "- Use spaces.\n- Group imports.\n- Name things well.\n"
    expected = f"# Shop\n\n## Style\n\n{PARAGRAPH}\n\n{items}\n## Testing\n"
    assert no_links_project.read_text("AGENTS.md") == expected
    assert no_links_project.read_text("CLAUDE.md") == expected


def test_block_deleted_from_copy_is_listed_as_dropped(no_links_project):
    no_links_project.replace_text("CLAUDE.md", "Run `make test` before you push.\n", "")
    notes = no_links_project.run_json("sync", "--yes")["notes"]
    assert "make test" in str([note["message"] for note in notes if note["kind"] == "dropped"])


@pytest.mark.parametrize(("prefer", "expected_command"), [("claude", "make check"), ("brain", "make all")])
def test_block_changed_in_copy_and_source_is_conflict(no_links_project, prefer, expected_command):
    no_links_project.replace_text("AGENTS.md", "make test", "make all")
    no_links_project.replace_text("CLAUDE.md", "make test", "make check")
    before = no_links_project.take_snapshot()
    no_links_project.run_cli("sync", "--yes", expected_status=1)
    assert no_links_project.take_snapshot() == before
    no_links_project.sync("--prefer", prefer)
    assert no_links_project.read_text("AGENTS.md") == INSTRUCTIONS.replace("make test", expected_command)


def test_emptied_copy_does_not_empty_brain(no_links_project):
    no_links_project.write_files({"CLAUDE.md": ""}).sync()
    assert no_links_project.read_text("AGENTS.md") == INSTRUCTIONS
    assert no_links_project.read_text("CLAUDE.md") == INSTRUCTIONS


def test_overwritten_copy_adds_to_brain(no_links_project):
    no_links_project.write_files({"CLAUDE.md": "# CLAUDE.md\n\nOne server, one queue.\n"}).sync()
    assert PARAGRAPH in no_links_project.read_text("AGENTS.md")
    assert "One server" in no_links_project.read_text("AGENTS.md")
    assert "- Use tabs." in no_links_project.read_text("CLAUDE.md")


def test_reformatted_copy_is_not_drift(no_links_project):
    text = INSTRUCTIONS.replace(PARAGRAPH, REWRAPPED_PARAGRAPH).replace("- ", "* ").replace("\n", "\r\n")
    no_links_project.write_files({"CLAUDE.md": "\ufeff" + text})
    assert no_links_project.get_drift() == set()


def test_checkout_with_crlf_is_in_sync(migrated_project):
    migrated_project.clone("clone", "-c", "core.autocrlf=true").assert_in_sync()
