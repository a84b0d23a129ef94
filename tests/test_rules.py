"""Instruction rules: their headers, their scope in each harness, and their drift."""

import pytest
from samebrain.harnesses.rule_headers import get_activation, parse_rule_header
from samples import INSTRUCTIONS, PARAGRAPH, generate_sections

SCOPED_RULE = "---\nglobs: **/*.ts\nalwaysApply: false\n---\nNo any.\n"
REQUESTED_RULE = "---\ndescription: For C #1\n---\nOn request.\n"


@pytest.fixture
def cursor_project(project):
    project.commit_files({".cursor/rules/ts.mdc": SCOPED_RULE, ".cursor/rules/c.mdc": REQUESTED_RULE})
    project.migrate("--to", "claude,codex,antigravity")
    return project


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("globs: *.ts", ("matching", ["*.ts"])),
        ("description:\nglobs: **/*.{ts,tsx},lib/*\nalwaysApply: false", ("matching", ["**/*.{ts,tsx}", "lib/*"])),
        ('globs: ["a/*", "b/*"]', ("matching", ["a/*", "b/*"])),
        ("globs:\r\n  - a/*\r\n  - 'b/*'\r", ("matching", ["a/*", "b/*"])),
        ("globs: *.ts\nalwaysApply: True", ("always", [])),
        ("description: Rule: use C #1", ("requested", [])),
        ("globs:", ("manual", [])),
    ],
)
def test_cursor_header_that_is_not_yaml_is_parsed(header, expected):
    fields, _ = parse_rule_header(f"---\n{header}\n---\nText.\n")
    assert get_activation(fields) == expected


def test_migration_leaves_cursor_rules_unchanged(cursor_project):
    assert cursor_project.read_text(".cursor/rules/ts.mdc") == SCOPED_RULE
    assert cursor_project.read_text(".cursor/rules/c.mdc") == REQUESTED_RULE


def test_scope_is_translated_for_each_harness(cursor_project):
    assert cursor_project.read_text(".claude/rules/ts.md") == "---\npaths:\n- '**/*.ts'\n---\nNo any.\n"
    assert cursor_project.read_text(".agents/rules/ts.md") == '---\ntrigger: glob\nglobs: "**/*.ts"\n---\nNo any.\n'


def test_unsupported_activation_is_reported_as_dropped(cursor_project):
    statuses = {}
    for projection in cursor_project.run_json("report")["shared"]:
        statuses[projection["harness"]] = {field["field"]: field["status"] for field in projection["fields"]}
    assert statuses["claude"] == {"rule: ts": "delivered", "rule: c": "dropped"}
    assert statuses["codex"]["rule: ts"] == "dropped"
    assert not (cursor_project / ".claude/rules/c.md").exists()


def test_edit_to_one_copy_reaches_other_copies(cursor_project):
    cursor_project.replace_text(".cursor/rules/ts.mdc", "No any.", "No any, ever.")
    cursor_project.sync()
    assert "No any, ever." in cursor_project.read_text(".claude/rules/ts.md")
    assert not (cursor_project / ".claude/rules/c.md").exists()


def test_edited_header_and_body_are_imported(migrated_project):
    migrated_project.replace_text(".claude/rules/src.md", "src/**", "lib/**")
    migrated_project.replace_text(".claude/rules/src.md", "thin", "short")
    edited_text = migrated_project.read_text(".claude/rules/src.md")
    migrated_project.sync()
    assert migrated_project.read_text(".brain/rules/src.md") == edited_text


def test_rule_deleted_from_brain_is_removed_from_harness(migrated_project):
    migrated_project.write_files({".brain/rules/src.md": None}).sync()
    assert not (migrated_project / ".claude/rules/src.md").exists()


def test_headers_of_two_copies_merge(project):
    files = {
        "AGENTS.md": generate_sections("shared", 2),
        ".claude/rules/api.md": f"---\npaths:\n  - api/**\n---\n{PARAGRAPH}\n",
        ".cursor/rules/api.mdc": f"---\ndescription: API rules\nglobs: api/**\n---\n{PARAGRAPH}\n",
    }
    project.commit_files(files).migrate("--to", "claude,cursor,grok")
    assert "API rules" in project.read_text(".claude/rules/api.md")
    assert project.get_loaded_text("grok").count(PARAGRAPH) == 1


def test_paragraph_that_repeats_instructions_is_removed_from_rule(project):
    files = {"AGENTS.md": INSTRUCTIONS, "CLAUDE.md": "Hi.\n", ".claude/rules/a.md": f"{PARAGRAPH}\n\nOwn.\n"}
    project.commit_files(files).migrate()
    assert project.get_loaded_text("claude").count(PARAGRAPH) == 1
    assert "Own." in project.get_loaded_text("claude")


def test_rule_that_copies_instructions_keeps_only_its_own_sections(project):
    text = f"# Shop\n\n{PARAGRAPH}\n\n## Style\n\n- Use tabs\n- Name things well\n\n## Tests\n\n- Use Bun\n"
    rule = f"---\nalwaysApply: true\n---\n{text}\n## Avoid\n\n- Use tabs\n"
    project.commit_files({"CLAUDE.md": text, "AGENTS.md": text, ".cursor/rules/root.mdc": rule}).migrate()
    imported_rule = project.read_text(".brain/rules/root.md")
    assert "## Avoid\n\n- Use tabs" in imported_rule
    assert "Style" not in imported_rule
    assert "Use Bun" not in imported_rule
