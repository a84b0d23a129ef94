"""Which existing instruction files and references `migrate` imports."""

import pytest
from samples import INSTRUCTIONS, PARAGRAPH
from sandbox import Symlink, get_notes

LOOKALIKE_FILES = {
    "templates/AGENTS.md": "Data.\n",
    "tests/fixtures/CLAUDE.md": "Data.\n",
    "vendor/x/AGENTS.md": "Data.\n",
    "docs/agents.md": "Data.\n",
    "lib/CLAUDE.md": "{{a}} {{b}}\n",
}


@pytest.mark.parametrize(
    ("name", "import_path"),
    [("CLAUDE.md", "docs/x.md"), (".claude/CLAUDE.md", "../docs/x.md"), ("AGENTS.md", "./docs/x.md")],
)
def test_imported_file_still_loads_once(project, layout, name, import_path):
    project.commit_files({name: f"Style is in @{import_path} now.\n", "docs/x.md": PARAGRAPH})
    project.migrate("--to", "claude", *layout)
    assert project.get_loaded_text("claude").count(PARAGRAPH) == 1


@pytest.mark.parametrize("extra_text", ["", "\nMore that is only in the document itself.\n"])
def test_text_that_is_imported_and_pasted_loads_once(project, extra_text):
    files = {
        "CLAUDE.md": "@docs/x.md\n",
        "docs/x.md": f"{PARAGRAPH}\n{extra_text}",
        "AGENTS.md": f"Hi.\n\n{PARAGRAPH}\n",
    }
    project.commit_files(files).migrate("--to", "codex,gemini")
    for harness in ("claude", "codex", "gemini"):
        assert project.get_loaded_text(harness).count(PARAGRAPH) == 1, harness


@pytest.mark.parametrize(
    "files",
    [
        {"CLAUDE.md": INSTRUCTIONS, "AGENTS.md": Symlink("CLAUDE.md")},
        {"CLAUDE.md": INSTRUCTIONS, "AGENTS.md": Symlink("CLAUDE.md\n")},
        {"CLAUDE.md": INSTRUCTIONS, "AGENTS.md": "CLAUDE.md"},
        {
            "AGENTS.md": INSTRUCTIONS,
            "CLAUDE.md": "# CLAUDE.md\n\n@./AGENTS.md\n",
            "GEMINI.md": "Please read AGENTS.md.",
        },
        {"ai/base.md": INSTRUCTIONS, "CLAUDE.md": Symlink("ai/base.md"), "AGENTS.md": Symlink("ai/base.md")},
        {"claude.md": INSTRUCTIONS},
        dict.fromkeys(["AGENT.md", "AGENTS.override.md", ".kimi-code/AGENTS.md", "HERMES.md"], INSTRUCTIONS),
    ],
    ids=["symlink", "symlink with newline", "symlink as text", "pointers", "shared target", "lower case", "aliases"],
)
def test_existing_reference_is_not_imported_as_content(project, files):
    before = project.commit_files(files).take_snapshot()
    project.migrate()
    assert project.read_text(".brain/instructions.md") == INSTRUCTIONS
    assert project.read_committable_text().count(PARAGRAPH) == 1
    project.undo()
    assert project.take_snapshot() == before


def test_unmanaged_symlink_to_imported_file_still_resolves(project):
    symlinks = dict.fromkeys(["CLAUDE.md", "AGENTS.md", "x.mdc"], Symlink("ai/base.md"))
    project.commit_files(symlinks | {"ai/base.md": INSTRUCTIONS}).migrate()
    assert project.read_text("x.mdc") == INSTRUCTIONS


def test_linked_readme_stays_regular_file(project):
    project.commit_files({"README.md": INSTRUCTIONS, "CLAUDE.md": Symlink("README.md")}).migrate()
    assert not (project / "README.md").is_symlink()
    assert project.read_text("AGENTS.md") == INSTRUCTIONS


def test_package_symlink_to_shared_instructions_is_kept(project):
    files = {"AGENTS.md": INSTRUCTIONS, "docs/pkg.md": "Shared.\n", "a/AGENTS.md": Symlink("../docs/pkg.md")}
    project.commit_files(files).migrate("--to", "claude")
    assert (project / "a/AGENTS.md").is_symlink()
    assert "Shared." in project.get_loaded_text("claude", "a")


def test_hermes_still_loads_its_own_file_from_subdirectory(project):
    files = {".hermes.md": "For Hermes.\n", "AGENTS.md": INSTRUCTIONS, "api/AGENTS.md": "Validate.\n"}
    project.commit_files(files).migrate()
    assert "For Hermes." in project.get_loaded_text("hermes", "src")
    assert "For Hermes." in project.get_loaded_text("codex")


def test_templates_and_vendored_files_are_skipped(project):
    project.commit_files(LOOKALIKE_FILES | {"AGENTS.md": INSTRUCTIONS, "CLAUDE.md": INSTRUCTIONS})
    plan = project.migrate_as_json()
    assert [name for name in LOOKALIKE_FILES if not get_notes(plan, "skipped", name)] == []
    assert not (project / "templates/CLAUDE.md").exists()


def test_track_setting_manages_skipped_directory(project):
    project.commit_files(LOOKALIKE_FILES | {"CLAUDE.md": INSTRUCTIONS}).migrate()
    project.replace_text(".brain/brain.toml", "track = []", 'track = ["templates"]  # ours')
    project.sync()
    assert (project / "templates/CLAUDE.md").is_symlink()
    assert "# ours" in project.read_text(".brain/brain.toml")


def test_ignore_setting_leaves_file_unmanaged(migrated_project):
    migrated_project.replace_text(".brain/brain.toml", "ignore = []", 'ignore = ["web/**"]')
    migrated_project.write_files({"web/CLAUDE.md": "Mine.\n"}).sync()
    assert migrated_project.find_files_containing("Mine.") == ["web/CLAUDE.md"]


def test_from_option_merges_named_file(project, home):
    home.write_files({"notes.md": "## Testing\n\nUse the fake clock.\n"})
    project.commit_files({"CLAUDE.md": INSTRUCTIONS}).migrate("--from", home / "notes.md")
    assert project.read_text("AGENTS.md").endswith("before you push.\n\nUse the fake clock.\n")


def test_from_option_rejects_missing_path(project):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS})
    assert "nowhere" in project.run_cli("migrate", "--from", "nowhere", expected_status=2).stderr


@pytest.mark.parametrize(("args", "expected_status"), [(("--dry-run", "--yes"), 0), ((), 1)])
def test_plan_is_shown_but_not_applied_without_confirmation(project, args, expected_status):
    before = project.commit_files({"CLAUDE.md": INSTRUCTIONS}).take_snapshot()
    assert f"+ {PARAGRAPH}" in project.run_cli("migrate", *args, expected_status=expected_status).output
    assert project.take_snapshot() == before
    assert project.run_git("status", "--porcelain").stdout == ""


@pytest.mark.parametrize("directory", ["", "api/"])
def test_symlink_with_a_newline_in_its_target_is_repaired(project, directory):
    files = {f"{directory}CLAUDE.md": INSTRUCTIONS, f"{directory}AGENTS.md": Symlink("CLAUDE.md\n")}
    assert "stray whitespace" in project.commit_files(files).migrate()
    assert project.read_text(f"{directory}AGENTS.md") == INSTRUCTIONS
    assert project.get_drift() == set()
