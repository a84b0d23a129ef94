"""User-level instruction files, under `--home`."""

import pytest
from samples import INSTRUCTIONS, PARAGRAPH
from sandbox import Symlink, find_missing

TO_OTHER_HARNESSES = ("--to", "kimi,grok,opencode")


@pytest.fixture
def configured_home(home, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(home / "codex"))
    files = {
        ".claude/CLAUDE.md": INSTRUCTIONS + "\n@RTK.md\n",
        ".claude/RTK.md": "Imported.\n",
        ".claude/rules/a.md": "Rule.\n",
        "codex/AGENTS.md": INSTRUCTIONS,
        ".gemini/GEMINI.md": "Be brief.\n",
    }
    return home.write_files(files)


@pytest.fixture(
    params=[{".claude/CLAUDE.md": Symlink("../dotfiles/claude/CLAUDE.md")}, {".claude": Symlink("dotfiles/claude")}],
    ids=["file symlink", "directory symlink"],
)
def dotfiles_home(request, home):
    """A migrated home directory in which a dotfile manager owns CLAUDE.md."""
    files = {"dotfiles/claude/CLAUDE.md": INSTRUCTIONS, "dotfiles/.git/HEAD": "", ".codex/AGENTS.md": "Be brief.\n"}
    home.write_files(files | request.param).migrate()
    return home


def test_each_harness_loads_merged_instructions_once(configured_home):
    configured_home.migrate(*TO_OTHER_HARNESSES)
    for harness in ("claude", "codex", "gemini", "kimi", "grok", "opencode"):
        loaded_text = configured_home.run_cli("show", harness).stdout
        assert loaded_text.count(PARAGRAPH) == 1, harness
        assert loaded_text.count("Be brief.") == 1, harness


def test_claude_still_loads_imports_and_rules(configured_home):
    configured_home.migrate(*TO_OTHER_HARNESSES)
    assert find_missing(["Imported.", "Rule."], configured_home.run_cli("show", "claude").stdout) == []


def test_no_file_is_written_directly_in_home_directory(configured_home):
    configured_home.migrate(*TO_OTHER_HARNESSES)
    assert [path for path in configured_home.root.iterdir() if path.is_file()] == []


def test_migration_is_committed_in_brain_repository(configured_home):
    configured_home.migrate(*TO_OTHER_HARNESSES)
    assert configured_home.run_git("-C", ".brain", "log", "--format=%s").stdout == "samebrain migrate\n"


def test_undo_restores_home_directory(configured_home):
    before = configured_home.take_snapshot()
    configured_home.migrate(*TO_OTHER_HARNESSES)
    configured_home.undo()
    assert configured_home.take_snapshot() == before


def test_managed_dotfile_is_imported_but_not_replaced(dotfiles_home):
    assert dotfiles_home.read_text(".claude/CLAUDE.md") == INSTRUCTIONS
    assert PARAGRAPH in dotfiles_home.read_text(".codex/AGENTS.md")


def test_edit_to_managed_dotfile_is_imported(dotfiles_home):
    dotfiles_home.append_text(".claude/CLAUDE.md", "\nNew.\n")
    assert dotfiles_home.get_drift() == {("hoarded", "~/.claude/CLAUDE.md")}
    dotfiles_home.sync()
    assert dotfiles_home.read_text(".codex/AGENTS.md").count("New.") == 1


def test_take_over_replaces_managed_dotfile(dotfiles_home):
    dotfiles_home.sync("--take-over")
    assert (dotfiles_home / ".claude/CLAUDE.md").resolve() == dotfiles_home / ".brain/instructions.md"
