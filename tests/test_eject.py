"""`eject` leaves files that work without the brain."""

from samples import INSTRUCTIONS, PARAGRAPH, SKILL


def test_instructions_load_once_without_brain(project, layout):
    files = {"CLAUDE.md": INSTRUCTIONS + "\n@x.md\n", "x.md": "Imported.\n", "api/GEMINI.md": "Validate.\n"}
    project.commit_files(files).migrate(*layout)
    project.write_files({".brain/only/claude.md": "For Claude.\n"}).sync()
    project.append_text("GEMINI.md", "\nAn edit.\n")
    project.run_cli("eject", "--yes")
    project.run_git("clean", "-fdx", ".brain")
    assert project.list_symlinks() == []
    for harness, own_text in (("claude", "For Claude."), ("gemini", "An edit."), ("codex", "Validate.")):
        assert project.get_loaded_text(harness, "api").count(PARAGRAPH) == 1
        assert project.get_loaded_text(harness, "api").count(own_text) == 1
    assert project.get_loaded_text("claude").count("Imported.") == 1


def test_skills_and_commands_become_regular_files(project):
    project.commit_files({".claude/skills/ship/SKILL.md": SKILL, ".claude/commands/go.md": "Go.\n"})
    project.migrate("--to", "codex")
    project.run_cli("eject", "--yes")
    assert project.list_symlinks() == []
    assert project.read_text(".agents/skills/ship/SKILL.md") == SKILL
    assert project.read_text(".claude/commands/go.md") == "Go.\n"
