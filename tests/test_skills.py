"""Skills."""

import stat

import pytest
from samples import DEFAULT_LAYOUT, NO_LINKS_LAYOUT, SKILL, TOKEN, prefix_paths
from sandbox import Symlink

CLAUDE_SKILL = ".claude/skills/ship"
SHARED_SKILL = ".agents/skills/ship"
BRAIN_SKILL = ".brain/skills/ship"
SKILL_FILES = {"SKILL.md": SKILL, "logo.png": b"\x89\xff\r\n", "run.sh": "true\n"}
# Codex reads .agents/skills.
TO_CODEX = ("--to", "codex")


@pytest.fixture
def skill_project(project):
    """A Claude Code skill with a binary file and an executable. Not migrated."""
    project.write_files(prefix_paths(CLAUDE_SKILL, SKILL_FILES))
    (project / CLAUDE_SKILL / "run.sh").chmod(0o755)
    return project.commit_all()


@pytest.mark.parametrize(("layout", "source"), [(DEFAULT_LAYOUT, BRAIN_SKILL), (NO_LINKS_LAYOUT, SHARED_SKILL)])
def test_skill_moves_with_its_bytes_and_modes(skill_project, layout, source):
    before = skill_project.take_snapshot()
    skill_project.migrate(*TO_CODEX, *layout)
    after = skill_project.take_snapshot()
    for name in SKILL_FILES:
        assert after[f"{source}/{name}"] == before[f"{CLAUDE_SKILL}/{name}"]
    assert skill_project.read_text(f"{CLAUDE_SKILL}/SKILL.md") == SKILL
    assert skill_project.read_text(f"{SHARED_SKILL}/SKILL.md") == SKILL


@pytest.mark.parametrize("layout", [DEFAULT_LAYOUT, NO_LINKS_LAYOUT])
def test_migrated_skill_passes_check_in_index_and_clone_and_undoes(skill_project, layout):
    before = skill_project.take_snapshot()
    skill_project.migrate(*TO_CODEX, *layout)
    skill_project.commit_all().run_cli("check", "--staged")
    skill_project.clone().run_cli("check")
    skill_project.undo()
    assert skill_project.take_snapshot() == before


def test_disabling_symlinks_moves_skill_out_of_brain(skill_project):
    skill_project.migrate(*TO_CODEX)
    skill_project.sync("--no-links")
    assert skill_project.list_symlinks() == []
    assert skill_project.read_text(f"{SHARED_SKILL}/SKILL.md") == SKILL
    assert not (skill_project / BRAIN_SKILL).exists()


def test_enabling_symlinks_moves_skill_back_into_brain(skill_project):
    skill_project.migrate(*TO_CODEX)
    skill_project.sync("--no-links")
    skill_project.replace_text(".brain/brain.toml", "links = false", "links = true")
    skill_project.sync()
    assert (skill_project / CLAUDE_SKILL).is_symlink()
    assert skill_project.read_text(f"{BRAIN_SKILL}/SKILL.md") == SKILL


def test_front_matter_of_two_copies_merges_by_key(skill_project):
    skill_project.commit_files({f"{SHARED_SKILL}/SKILL.md": SKILL.replace("x-unknown: [1]", "license: MIT")}).migrate()
    assert skill_project.read_text(f"{BRAIN_SKILL}/SKILL.md") == SKILL.replace("[1]\n", "[1]\nlicense: MIT\n")


def test_copy_with_different_body_is_conflict(skill_project):
    skill_project.migrate(*TO_CODEX)
    skill_project.write_files({".gemini/skills/ship/SKILL.md": SKILL + "\nAnnounce it.\n"})
    assert skill_project.get_drift() == {("hoarded", ".gemini/skills/ship")}
    skill_project.run_cli("sync", "--yes", expected_status=1)
    skill_project.sync("--prefer", "both")
    assert skill_project.read_text(f"{CLAUDE_SKILL}/SKILL.md") == SKILL + "\nAnnounce it.\n"


def test_edit_to_copy_is_imported(skill_project):
    skill_project.migrate(*TO_CODEX, "--no-links")
    skill_project.append_text(f"{CLAUDE_SKILL}/SKILL.md", "\nMore.\n")
    assert skill_project.get_drift() == {("edited", CLAUDE_SKILL)}
    skill_project.sync()
    assert "More." in skill_project.read_text(f"{SHARED_SKILL}/SKILL.md")


def test_lost_executable_bit_is_reported_and_restored(skill_project):
    skill_project.migrate(*TO_CODEX, "--no-links")
    script_path = skill_project / CLAUDE_SKILL / "run.sh"
    script_path.chmod(0o644)
    assert skill_project.get_drift() == {("edited", CLAUDE_SKILL)}
    skill_project.sync()
    assert script_path.stat().st_mode & stat.S_IXUSR


@pytest.mark.parametrize(
    ("content", "kind"),
    [(None, "broken"), (Symlink("nowhere"), "broken"), ("../../.brain/skills/ship", "replaced")],
    ids=["deleted", "dangling", "checked out as text"],
)
def test_damaged_symlink_is_rebuilt(skill_project, content, kind):
    skill_project.migrate(*TO_CODEX)
    skill_project.write_files({CLAUDE_SKILL: content})
    assert skill_project.get_drift() == {(kind, CLAUDE_SKILL)}
    skill_project.sync()
    assert skill_project.read_text(f"{CLAUDE_SKILL}/SKILL.md") == SKILL


@pytest.mark.parametrize("pattern", [CLAUDE_SKILL, CLAUDE_SKILL + "/", ".claude/"])
def test_ignored_skill_is_exported_but_not_committable(project, pattern):
    project.commit_files({".gitignore": pattern + "\n", f"{CLAUDE_SKILL}/SKILL.md": SKILL}).migrate(*TO_CODEX)
    assert project.read_text(f"{SHARED_SKILL}/SKILL.md") == SKILL
    assert "ship" not in project.read_committable_text().replace(pattern, "")
    assert "skills" not in project.run_git("status", "--short", "-uall").stdout
    project.commit_all().clone().run_cli("check")


@pytest.mark.parametrize(
    "files",
    [
        {f"{CLAUDE_SKILL}/notes.md": f"Use {TOKEN}\n"},
        {f"{CLAUDE_SKILL}/.env": "A=1\n"},
        {f"{CLAUDE_SKILL}/cache.log": "x", ".gitignore": "*.log\n"},
        {f"{CLAUDE_SKILL}/out": Symlink("../../../../home")},
    ],
    ids=["credential", "credential file", "ignored file", "external symlink"],
)
def test_skill_with_file_that_cannot_move_is_skipped_whole(skill_project, files):
    output = skill_project.write_files(files | {"CLAUDE.md": "Hi.\n"}).migrate(*TO_CODEX)
    assert CLAUDE_SKILL in output
    assert TOKEN not in output
    assert not (skill_project / BRAIN_SKILL).exists()
    assert not (skill_project / CLAUDE_SKILL).is_symlink()


def test_names_that_differ_only_in_case_are_reported(skill_project):
    output = skill_project.commit_files({".agents/skills/Ship/SKILL.md": "Other.\n"}).migrate(*TO_CODEX)
    assert "collides" in output
    assert skill_project.read_text(".agents/skills/Ship/SKILL.md") == "Other.\n"
