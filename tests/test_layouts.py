"""The files that each layout writes, and what each harness loads from them."""

import os

import pytest
from samebrain.harnesses.registry import HARNESSES
from samples import DEFAULT_LAYOUT, INSTRUCTIONS, NO_LINKS_LAYOUT, PARAGRAPH, SHARED_LAYOUT

INSTRUCTION_READERS = [name for name, harness in HARNESSES.items() if harness.reads_instructions]


def test_default_layout_links_root_files_to_brain(migrated_project):
    assert migrated_project.read_text(".brain/instructions.md") == INSTRUCTIONS
    assert os.readlink(migrated_project / "AGENTS.md") == ".brain/instructions.md"
    assert os.readlink(migrated_project / "CLAUDE.md") == ".brain/instructions.md"
    assert migrated_project.read_text("GEMINI.md") == "@AGENTS.md\n"


def test_default_layout_refers_to_package_instructions(migrated_project):
    assert os.readlink(migrated_project / "api/CLAUDE.md") == "AGENTS.md"
    assert migrated_project.read_text("api/GEMINI.md") == "@AGENTS.md\n"


def test_default_layout_copies_rules(migrated_project):
    assert migrated_project.read_text(".claude/rules/src.md") == migrated_project.read_text(".brain/rules/src.md")


def test_lock_has_no_absolute_path(migrated_project):
    assert str(migrated_project.root) not in migrated_project.read_text(".brain/adapters.lock")


def test_clone_is_in_sync(migrated_project):
    migrated_project.clone().assert_in_sync()


def test_shared_layout_keeps_agents_md_as_regular_file(project):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS}).migrate(*SHARED_LAYOUT)
    assert project.list_symlinks() == [".claude/CLAUDE.md"]
    assert os.readlink(project / ".claude/CLAUDE.md") == "../AGENTS.md"
    assert project.read_text("AGENTS.md") == INSTRUCTIONS
    assert project.read_text("CLAUDE.md") == "@AGENTS.md\n"


@pytest.mark.parametrize(("core_symlinks", "args"), [("true", NO_LINKS_LAYOUT), ("false", ())], ids=["option", "git"])
def test_no_symlink_is_written_when_symlinks_are_off(project, core_symlinks, args):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS, "api/CLAUDE.md": "Validate.\n"})
    project.run_git("config", "core.symlinks", core_symlinks)
    project.migrate(*args)
    assert project.list_symlinks() == []
    assert project.read_text("AGENTS.md") == INSTRUCTIONS
    assert project.read_text("CLAUDE.md") == INSTRUCTIONS


@pytest.mark.parametrize("layout", [DEFAULT_LAYOUT, SHARED_LAYOUT], ids=["default", "shared"])
def test_each_harness_loads_instructions_once_from_root_and_package(project, layout):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS, "api/GEMINI.md": "Validate all input.\n"})
    project.migrate("--to", ",".join(HARNESSES), *layout)
    for harness in INSTRUCTION_READERS:
        package_text = project.get_loaded_text(harness, "api")
        # Hermes reads only the working directory's file.
        expected_root_count = 0 if harness == "hermes" else 1
        assert project.get_loaded_text(harness).count(PARAGRAPH) == 1, harness
        assert package_text.count("Validate all input.") == 1, harness
        assert package_text.count(PARAGRAPH) == expected_root_count, harness


@pytest.mark.parametrize(
    ("old_layout", "new_layout"),
    [
        (DEFAULT_LAYOUT, SHARED_LAYOUT),
        (DEFAULT_LAYOUT, NO_LINKS_LAYOUT),
        (SHARED_LAYOUT, NO_LINKS_LAYOUT),
        (NO_LINKS_LAYOUT, SHARED_LAYOUT),
    ],
)
def test_sync_changes_layout(project, old_layout, new_layout):
    files = {"CLAUDE.md": INSTRUCTIONS + "\n@docs/x.md\n", "docs/x.md": "Imported.\n", "api/AGENTS.md": "Validate.\n"}
    project.commit_files(files).migrate("--to", "gemini", *old_layout)
    project.sync(*new_layout)
    assert not (project / ".brain/instructions.md").exists()
    for harness in ("claude", "gemini"):
        assert project.get_loaded_text(harness).count(PARAGRAPH) == 1
        assert project.get_loaded_text(harness).count("Imported.") == 1


def test_only_file_reaches_only_its_harness(project, layout):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS}).migrate("--to", "codex,gemini,kimi,hermes", *layout)
    texts = {harness: f"For {harness} alone.\n" for harness in ("claude", "gemini", "kimi", "hermes")}
    project.write_files({f".brain/only/{harness}.md": text for harness, text in texts.items()})
    assert project.get_drift_kinds() == {"unloaded"}
    project.sync()
    for harness in texts:
        assert [name for name, text in texts.items() if text.strip() in project.get_loaded_text(harness)] == [harness]
    assert "alone." not in project.get_loaded_text("codex")


@pytest.mark.parametrize("brain_path", ["docs/brain", "../elsewhere"])
def test_brain_option_sets_brain_directory(project, brain_path):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS, "GEMINI.md": INSTRUCTIONS})
    project.migrate("--brain", project / brain_path)
    assert project.read_text(f"{brain_path}/instructions.md") == INSTRUCTIONS
    assert PARAGRAPH in project.get_loaded_text("gemini")
