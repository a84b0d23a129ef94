"""Size limits, content filters and shadowing: the ways in which a harness can fail to load the instructions."""

import pytest
from samples import INSTRUCTIONS, PARAGRAPH, generate_sections

BRAIN_INSTRUCTIONS = ".brain/instructions.md"


def test_migration_loses_nothing_to_codex_size_limit(project, layout):
    files = {
        "AGENTS.md": generate_sections("codex", 40),
        "CLAUDE.md": generate_sections("claude", 60),
        "api/AGENTS.md": generate_sections("api", 20),
    }
    project.commit_files(files).migrate("--to", "codex", *layout)
    assert "codex-39-word" in project.get_loaded_text("codex")
    assert "claude-0-word" in project.get_loaded_text("codex")
    assert files["api/AGENTS.md"].strip() in project.get_loaded_text("codex", "api")
    assert "claude-59-word" in project.get_loaded_text("claude", "api")


@pytest.mark.parametrize(
    "phrase", ["Check in with me first.", "<!-- prettier-ignore -->\nx", "Use 👩\u200d💻 in titles."]
)
def test_migration_loses_nothing_to_hermes_content_filter(project, phrase):
    project.commit_files({"AGENTS.md": INSTRUCTIONS, "CLAUDE.md": f"## Style\n\nFine.\n\n{phrase}\n"}).migrate()
    assert PARAGRAPH in project.get_loaded_text("hermes")
    assert "Fine." in project.get_loaded_text("hermes")
    assert phrase.splitlines()[0] in project.read_text(".brain/only/claude.md")


def test_migration_loses_nothing_to_unbalanced_backtick_in_gemini(project):
    files = {
        "CLAUDE.md": "## A\n\nA lone ` mark, in a file that is the longer of the two.\n",
        "GEMINI.md": "## Z\n\nTag it `x` and use `npm i @types/node` here.\n",
    }
    project.commit_files(files).migrate()
    assert "@types/node" in project.get_loaded_text("gemini")
    assert "A lone" in project.get_loaded_text("claude")


def test_gemini_configured_to_read_agents_md_loads_it_once(project):
    settings = '{\n  // ours\n  "context": {"fileName": ["AGENTS.md"],},\n}'
    project.commit_files({"AGENTS.md": INSTRUCTIONS, ".gemini/settings.json": settings}).migrate()
    assert project.get_loaded_text("gemini").count(PARAGRAPH) == 1


def test_copilot_loads_file_name_in_other_case(project):
    project.commit_files({"gemini.md": PARAGRAPH})
    assert PARAGRAPH in project.get_loaded_text("copilot")


def test_copilot_prefers_exact_case(project):
    project.commit_files({"gemini.md": PARAGRAPH, "GEMINI.md": "Use tabs.\n"})
    assert PARAGRAPH not in project.get_loaded_text("copilot")


def test_unavoidable_loss_blocks_plan(project):
    files = {
        "CLAUDE.md": generate_sections("claude", 60),
        "api/AGENTS.md": generate_sections("api", 50),
        "opencode.json": "{}",
    }
    before = project.commit_files(files).take_snapshot()
    plan = project.run_json("migrate", "--yes", "--to", "codex", expected_status=1)
    assert "OpenCode" in str(plan["blockers"])
    assert project.take_snapshot() == before


@pytest.mark.parametrize(("name", "harness"), [("AGENTS.override.md", "codex"), (".hermes.md", "hermes")])
def test_shadowing_file_is_reported_and_merged(migrated_project, name, harness):
    migrated_project.sync("--to", "hermes")
    migrated_project.write_files({name: "Use the fake clock.\n"})
    assert ("unloaded", name) in migrated_project.get_drift()
    migrated_project.sync()
    assert PARAGRAPH in migrated_project.get_loaded_text(harness)
    assert "fake clock" in migrated_project.get_loaded_text(harness)


def test_sync_raises_codex_size_limit_when_instructions_exceed_it(migrated_project):
    migrated_project.write_files({".codex/config.toml": "# mine\n[features]\nx = true\n"})
    paragraphs = [f"\nParagraph {index}: {'word ' * 40}\n" for index in range(200)]
    migrated_project.append_text(BRAIN_INSTRUCTIONS, "".join(paragraphs))
    assert migrated_project.get_drift() == {("unloaded", BRAIN_INSTRUCTIONS)}
    migrated_project.sync()
    assert "Paragraph 199" in migrated_project.get_loaded_text("codex")
    assert "# mine" in migrated_project.read_text(".codex/config.toml")


def test_phrase_that_hermes_blocks_is_reported_with_its_line(migrated_project):
    migrated_project.sync("--to", "hermes")
    migrated_project.append_text(BRAIN_INSTRUCTIONS, "\nCheck in with me first.\n")
    [finding] = migrated_project.get_findings()
    assert finding["kind"] == "unloaded"
    assert finding["harness"] == "hermes"
    assert finding["line"] == INSTRUCTIONS.count("\n") + 2


def test_sync_filters_blocked_phrase_for_hermes_only(migrated_project):
    migrated_project.sync("--to", "hermes")
    migrated_project.append_text(BRAIN_INSTRUCTIONS, "\nCheck in with me first.\n")
    migrated_project.sync()
    assert PARAGRAPH in migrated_project.get_loaded_text("hermes")
    assert "Validate" in migrated_project.get_loaded_text("hermes", "api")
    assert "Check in with me" in migrated_project.get_loaded_text("codex")


def test_new_import_reaches_claude_after_sync(migrated_project):
    migrated_project.append_text(BRAIN_INSTRUCTIONS, "\n@README.md\n")
    assert migrated_project.get_drift() == {("unloaded", "README.md")}
    migrated_project.sync()
    assert "Hello." in migrated_project.get_loaded_text("claude")


def test_removed_import_no_longer_reaches_claude(migrated_project):
    migrated_project.append_text(BRAIN_INSTRUCTIONS, "\n@README.md\n")
    migrated_project.sync()
    migrated_project.replace_text(BRAIN_INSTRUCTIONS, "\n@README.md\n", "")
    migrated_project.sync()
    assert "Hello." not in migrated_project.get_loaded_text("claude")
    assert not (migrated_project / ".brain/only").exists()
