"""Named agents: import, adapters, drift and the projection report."""

import json
import os

import pytest
from samebrain.brain.assemble import load_agent
from samples import FACT, PERSONA, REVIEWER, TO_MAIN_HARNESSES, prefix_paths
from sandbox import get_notes

CLAUDE_AGENT = ".claude/agents/reviewer.md"
AGENT_CONFIG = ".brain/agents/reviewer/agent.yaml"
SOUL = ".brain/agents/reviewer/SOUL.md"


@pytest.fixture
def reviewer_project(project):
    project.commit_files({CLAUDE_AGENT: REVIEWER.replace("tools:", "model: sonnet\ncolor: red\ntools:")})
    project.migrate(*TO_MAIN_HARNESSES)
    return project.commit_all()


def get_projection(project, harness, agent_name="reviewer"):
    [projection] = project.run_json("report", "--agent", agent_name, "--harness", harness)["projections"]
    return projection


def get_field_statuses(project, harness, agent_name="reviewer"):
    return {field["field"]: field["status"] for field in get_projection(project, harness, agent_name)["fields"]}


def get_allowed_tools(project):
    return project.read_settings(AGENT_CONFIG)["spec"]["tools"]["allow"]


def migrate_agent(project, name, front_matter_line, persona="Work.\n"):
    text = f"---\nname: {name}\ndescription: Works.\n{front_matter_line}\n---\n{persona}"
    project.commit_files({f".claude/agents/{name}.md": text}).migrate()


def test_persona_is_imported(reviewer_project):
    assert reviewer_project.read_text(SOUL) == PERSONA


@pytest.mark.parametrize(("harness", "level"), [("claude", "native"), ("kimi", "projected"), ("codex", "degraded")])
def test_report_gives_projection_level(reviewer_project, harness, level):
    assert get_projection(reviewer_project, harness)["level"] == level


def test_report_gives_status_of_each_field(reviewer_project):
    statuses = get_field_statuses(reviewer_project, "kimi")
    assert statuses["tools"] == "enforced"
    assert statuses["model"] == "dropped"


def test_degraded_export_is_skipped_until_allowed(reviewer_project):
    assert not (reviewer_project / ".codex/agents").exists()
    reviewer_project.sync("--allow-degraded")
    assert PERSONA in reviewer_project.read_settings(".codex/agents/reviewer.toml")["developer_instructions"]
    reviewer_project.commit_all().clone().run_cli("check")


def test_model_name_is_not_exported_to_other_harnesses(reviewer_project):
    reviewer_project.sync("--allow-degraded")
    assert reviewer_project.find_files_containing("sonnet") == [AGENT_CONFIG, CLAUDE_AGENT]


def test_copies_in_several_harnesses_merge_with_strictest_permissions(project):
    files = {
        CLAUDE_AGENT: REVIEWER.replace("Grep", "Grep, Bash"),
        ".opencode/agents/reviewer.md": (
            f"---\ndescription: Other words.\npermission: {{bash: deny}}\n---\n{PERSONA}\nCite the line.\n"
        ),
    }
    before = project.commit_files(files).take_snapshot()
    assert "loses shell" in project.migrate()
    assert project.read_text(SOUL) == PERSONA + "\nCite the line.\n"
    assert "tools: Read, Grep\n" in project.read_text(CLAUDE_AGENT)
    assert project.read_settings("opencode.json")["agent"]["reviewer"]["description"] == "Other words."
    project.undo()
    assert project.take_snapshot() == before


def test_copy_with_no_tool_in_common_is_skipped(project):
    copilot_path = ".github/agents/reviewer.agent.md"
    copilot_text = REVIEWER.replace("tools: Read, Grep", "tools: [agent/runSubagent]")
    plan = project.commit_files({CLAUDE_AGENT: REVIEWER, copilot_path: copilot_text}).migrate_as_json()
    assert get_notes(plan, "skipped", copilot_path)
    assert "tools: Read, Grep\n" in project.read_text(CLAUDE_AGENT)
    assert project.read_text(copilot_path) == copilot_text


def test_sync_reverts_added_tool_and_imports_removed_tool(reviewer_project):
    reviewer_project.replace_text(CLAUDE_AGENT, "Read, Grep", "Read, Write")
    assert reviewer_project.get_drift() == {("widened", CLAUDE_AGENT)}
    assert "restored" in reviewer_project.sync()
    assert "tools: Read\n" in reviewer_project.read_text(CLAUDE_AGENT)
    assert get_allowed_tools(reviewer_project) == ["read"]


def test_sync_keeps_persona_edits_of_widened_copy(reviewer_project):
    reviewer_project.replace_text(CLAUDE_AGENT, "Read, Grep", "Read, Write")
    reviewer_project.replace_text(CLAUDE_AGENT, "its input.", "its input and line.")
    reviewer_project.append_text(CLAUDE_AGENT, "\nBe kind to newcomers.\n")
    assert reviewer_project.get_drift() == {("widened", CLAUDE_AGENT)}
    reviewer_project.sync()
    assert "input and line." in reviewer_project.read_text(".grok/agents/reviewer.md")
    assert "Be kind" in reviewer_project.read_text(".grok/agents/reviewer.md")


def test_text_added_to_generated_brief_goes_to_inbox(reviewer_project):
    reviewer_project.replace_text(CLAUDE_AGENT, "- Use only", f"- {FACT}\n- Use only")
    reviewer_project.sync()
    assert list(reviewer_project.get_inbox()) == [FACT]


def test_edit_to_brain_reaches_copies(reviewer_project):
    reviewer_project.append_text(SOUL, "\nCite the line.\n")
    assert reviewer_project.get_drift_kinds() == {"stale"}
    reviewer_project.sync()
    assert "Cite the line." in reviewer_project.read_text(".kimi-code/agents/reviewer.md")


def test_agent_deleted_from_brain_is_removed_from_every_harness(reviewer_project):
    reviewer_project.run_git("rm", "-rqf", ".brain/agents/reviewer")
    reviewer_project.sync()
    assert "reviewer" not in str(reviewer_project.take_snapshot())


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + REVIEWER.replace("\n", "\r\n"),
        REVIEWER.replace("Reviews changes.", "Use when: a <b>change</b>\\n is ready: always"),
        REVIEWER.replace("Read, Grep", "\n  - Read\n  - Grep"),
        REVIEWER.replace("name: reviewer", "name: Reviewer"),
    ],
    ids=["BOM and CRLF", "colons", "list", "upper case"],
)
def test_nonstandard_front_matter_is_parsed_as_claude_parses_it(project, text):
    project.commit_files({CLAUDE_AGENT: text}).migrate(*TO_MAIN_HARNESSES)
    assert get_allowed_tools(project) == ["read", "search"]
    assert project.read_text(CLAUDE_AGENT).startswith(text.rstrip())


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        (".claude/agents/x.md", REVIEWER.replace("reviewer", "../../out"), "is a path"),
        (".claude/agents/z.md", REVIEWER.replace("reviewer", "REVIEWER"), "collides"),
        (".gemini/agents/reviewer.md", REVIEWER.replace("Read, Grep", "[Read]"), "no tool named Read"),
    ],
    ids=["path as name", "name collision", "unknown tool"],
)
def test_invalid_agent_file_is_skipped(project, path, text, reason):
    plan = project.commit_files({CLAUDE_AGENT: REVIEWER, path: text}).migrate_as_json()
    assert reason in str(get_notes(plan, "skipped", path))
    assert project.read_text(path) == text
    assert os.listdir(project / ".brain/agents") == ["reviewer"]
    assert get_allowed_tools(project) == ["read", "search"]


def test_restriction_in_persona_is_reported_as_prose_only(project):
    migrate_agent(project, "free", "color: red", "Never edit files.\n")
    assert get_field_statuses(project, "claude", "free")["role.rules.edit"] == "prose-only"


def test_delegation_to_less_restricted_agent_is_reported_as_prose_only(project):
    migrate_agent(project, "free", "color: red")
    migrate_agent(project, "lead", "tools: Read, Agent")
    assert get_field_statuses(project, "claude", "lead")["delegation"] == "prose-only"


def test_grok_is_degraded_until_it_has_its_own_adapter(project):
    migrate_agent(project, "safe", "disallowedTools: Write, Edit, Bash")
    assert get_projection(project, "grok", "safe")["level"] == "degraded"
    project.sync("--to", "grok")
    assert get_projection(project, "grok", "safe")["level"] == "projected"


def test_show_prints_assembled_prompt(reviewer_project):
    reviewer_project.run_cli("memory", "add", "--agent", "reviewer", FACT)
    expected = load_agent(reviewer_project / ".brain/agents/reviewer").prompt
    assert reviewer_project.run_cli("show", "--agent", "reviewer").stdout == expected


def test_handoff_names_files_without_their_content(reviewer_project):
    reviewer_project.run_cli("memory", "add", "--agent", "reviewer", FACT)
    handoff = reviewer_project.run_cli("show", "--agent", "reviewer", "--handoff").stdout
    assert SOUL in handoff
    assert PERSONA not in handoff
    assert FACT not in handoff


def test_home_agent_becomes_hermes_profile(home):
    files = {
        CLAUDE_AGENT: REVIEWER.replace("Read, Grep", "Read, Write, Edit"),
        ".claude/skills/ship/SKILL.md": "Ship.\n",
        ".hermes/config.yaml": "model: {default: big, api_key: FAKESECRET}\n",
    }
    before = home.write_files(files).take_snapshot()
    home.migrate()
    config = home.read_settings(".hermes/profiles/reviewer/config.yaml")
    assert config["model"] == {"default": "big"}
    assert "terminal" in config["agent"]["disabled_toolsets"]
    assert config["skills"]["external_dirs"] == ["../../../.brain/skills"]
    assert (home / ".hermes/profiles/reviewer/SOUL.md").resolve() == home / SOUL
    home.undo()
    assert home.take_snapshot() == before


def test_hermes_export_includes_memory_and_routines(project):
    job = {"name": "notes", "prompt": "Draft.", "schedule": {"kind": "cron", "expr": "0 9 * * 1"}}
    profile = {"SOUL.md": "You code.\n", "memories/MEMORY.md": "A.\n§\nB.", "cron/jobs.json": json.dumps([job])}
    project.write_files(prefix_paths("profiles/coder", profile)).migrate("--from", "profiles/coder")
    project.run_cli("export", "hermes", "--agent", "coder", "--out", "out")
    assert project.read_text("out/SOUL.md") == "You code.\n"
    assert project.read_text("out/memories/MEMORY.md") == "A.\n§\nB."
    [exported_job] = project.read_settings("out/cron/jobs.json")["jobs"]
    assert exported_job.items() >= job.items()
