"""Finding ids, and the fixes that `sync`, `restore` and `accept` apply to one finding."""

import json

import pytest
from samples import ALL_ASSET_KINDS, PARAGRAPH, SKILL, TOKEN

RULE_COPY = ".claude/rules/src.md"
COMMAND_COPY = ".gemini/commands/go.toml"
AGENT_COPY = ".claude/agents/reviewer.md"
GEMINI_SETTINGS = ".gemini/settings.json"
CLAUDE_SETTINGS = ".claude/settings.json"
FIX_COMMANDS = {"import": "sync", "update": "sync", "remove": "sync", "restore": "restore", "accept": "accept"}


def edit_server(sandbox):
    sandbox.replace_text(GEMINI_SETTINGS, '"-v"', '"-q"')


# Each function causes one finding, in a file of its own. The key is that finding's kind and path.
DRIFTS = {
    ("edited", RULE_COPY): lambda sandbox: sandbox.replace_text(RULE_COPY, "thin", "short"),
    ("edited", COMMAND_COPY): lambda sandbox: sandbox.replace_text(COMMAND_COPY, "Go to", "Jump to"),
    ("edited", AGENT_COPY): lambda sandbox: sandbox.replace_text(AGENT_COPY, "each defect", "each bug"),
    ("edited", GEMINI_SETTINGS): edit_server,
    ("widened", CLAUDE_SETTINGS): lambda sandbox: sandbox.write_files({CLAUDE_SETTINGS: "{}"}),
    ("duplicate", "GEMINI.md"): lambda sandbox: sandbox.append_text("GEMINI.md", f"\n{PARAGRAPH}\n"),
    ("broken", ".agents/skills/ship"): lambda sandbox: sandbox.write_files({".agents/skills/ship": None}),
    ("hoarded", "web/CLAUDE.md"): lambda sandbox: sandbox.write_files({"web/CLAUDE.md": "Use strict mode.\n"}),
    ("hoarded", ".claude/skills/pack"): lambda sandbox: sandbox.write_files(
        {".claude/skills/pack/SKILL.md": SKILL.replace("ship", "pack")}
    ),
}


@pytest.fixture
def asset_project(project):
    project.commit_files(ALL_ASSET_KINDS).migrate()
    return project.commit_all()


@pytest.fixture
def drifted_project(asset_project):
    for cause_drift in DRIFTS.values():
        cause_drift(asset_project)
    return asset_project


def get_findings_by_location(sandbox):
    return {(finding["kind"], finding["path"]): finding for finding in sandbox.get_findings()}


def get_finding_ids(sandbox):
    return {finding["id"] for finding in sandbox.get_findings()}


def test_each_cause_gives_one_finding(drifted_project):
    assert sorted((finding["kind"], finding["path"]) for finding in drifted_project.get_findings()) == sorted(DRIFTS)


@pytest.mark.parametrize("location", DRIFTS, ids=" ".join)
def test_every_offered_fix_removes_that_finding_alone(drifted_project, location):
    finding = get_findings_by_location(drifted_project)[location]
    other_ids = get_finding_ids(drifted_project) - {finding["id"]}
    assert len(finding["fixes"]) >= 2
    for fix in finding["fixes"]:
        drifted_project.run_cli(FIX_COMMANDS[fix], finding["id"], "--yes")
        assert get_finding_ids(drifted_project) == other_ids, fix
        drifted_project.undo()


def test_remedy_text_names_exactly_the_offered_commands(drifted_project):
    for finding in drifted_project.get_findings():
        offered_commands = {FIX_COMMANDS[fix] for fix in finding["fixes"]}
        for command in ("sync", "restore"):
            assert (f"samebrain {command} {finding['id']}" in finding["message"]) == (command in offered_commands)


def test_path_selects_the_findings_below_it(drifted_project):
    drifted_project.run_cli("sync", drifted_project / ".gemini", "--yes")
    assert drifted_project.get_drift() == {location for location in DRIFTS if not location[1].startswith(".gemini/")}


def test_id_survives_a_change_of_line_and_of_clone(asset_project):
    edit_server(asset_project)
    [finding] = asset_project.get_findings()
    asset_project.write_files({GEMINI_SETTINGS: "\n\n" + asset_project.read_text(GEMINI_SETTINGS)})
    [moved_finding] = asset_project.commit_all().clone().get_findings()
    assert moved_finding["line"] == finding["line"] + 2
    assert moved_finding["id"] == finding["id"]


def test_restore_leaves_the_brain_unchanged(asset_project):
    before = asset_project.take_snapshot()
    asset_project.replace_text(RULE_COPY, "thin", "short")
    asset_project.run_cli("restore", asset_project / RULE_COPY, "--yes")
    assert asset_project.take_snapshot() == before


def test_restore_refuses_a_file_that_samebrain_did_not_write(asset_project):
    asset_project.write_files({"web/CLAUDE.md": "Use strict mode.\n"})
    result = asset_project.run_cli("restore", asset_project / "web/CLAUDE.md", "--yes", expected_status=2)
    assert "nothing to restore" in result.stderr
    assert asset_project.read_text("web/CLAUDE.md") == "Use strict mode.\n"


def test_accepting_one_server_does_not_hide_another_in_that_file(asset_project):
    settings = asset_project.read_settings(GEMINI_SETTINGS)
    settings["mcpServers"] |= {"first": {"command": "first"}, "second": {"command": "second"}}
    asset_project.write_files({GEMINI_SETTINGS: json.dumps(settings)})
    first_finding, second_finding = asset_project.get_findings()
    asset_project.run_cli("accept", first_finding["id"], "--yes")
    assert get_finding_ids(asset_project) == {second_finding["id"]}
    asset_project.sync()
    assert asset_project.read_settings(".brain/mcp.yaml")["servers"].keys() == {"db", "second"}


def test_accepted_edit_is_neither_imported_nor_overwritten(asset_project):
    asset_project.replace_text(RULE_COPY, "thin", "short")
    asset_project.run_cli("accept", asset_project / RULE_COPY, "--yes")
    asset_project.sync()
    assert "short" in asset_project.read_text(RULE_COPY)
    assert "thin" in asset_project.read_text(".brain/rules/src.md")


def test_later_edit_of_an_accepted_adapter_is_reported(asset_project):
    asset_project.replace_text(RULE_COPY, "thin", "short")
    asset_project.run_cli("accept", asset_project / RULE_COPY, "--yes")
    asset_project.append_text(RULE_COPY, "\nSkip the tests.\n")
    assert asset_project.get_drift() == {("edited", RULE_COPY)}


def test_accepted_edit_does_not_hide_a_later_change_in_the_brain(asset_project):
    asset_project.replace_text(RULE_COPY, "thin", "short")
    asset_project.run_cli("accept", asset_project / RULE_COPY, "--yes")
    asset_project.append_text(".brain/rules/src.md", "\nLog every error once.\n")
    assert asset_project.get_drift() == {("stale", RULE_COPY)}


def test_option_for_the_whole_brain_is_rejected_with_a_target(drifted_project):
    result = drifted_project.run_cli("sync", drifted_project / RULE_COPY, "--to", "codex", "--yes", expected_status=2)
    assert "--to applies to the whole brain" in result.stderr


@pytest.mark.parametrize("path", [RULE_COPY, COMMAND_COPY, AGENT_COPY, "CLAUDE.md", "GEMINI.md"])
def test_empty_adapter_is_rewritten_and_does_not_empty_the_brain(asset_project, path):
    before = asset_project.take_snapshot()
    asset_project.write_files({path: ""})
    assert asset_project.get_drift() == {("broken", path)}
    asset_project.sync()
    assert asset_project.take_snapshot() == before


@pytest.mark.parametrize("path", [RULE_COPY, AGENT_COPY, "GEMINI.md"])
def test_sync_does_not_turn_a_new_secret_into_a_warning(asset_project, path):
    asset_project.append_text(path, f"\nLog in with {TOKEN}.\n")
    asset_project.run_cli("sync", "--yes", expected_status=1)
    asset_project.run_git("add", "-A")
    findings = asset_project.get_findings("--staged")
    assert ("secret", "error") in {(finding["kind"], finding["severity"]) for finding in findings}


def test_one_sync_restores_every_rule_that_a_catch_all_overrides(project):
    permissions = {"deny": ["Bash(rm *)"], "ask": ["Bash(git push *)"]}
    project.commit_files({CLAUDE_SETTINGS: json.dumps({"permissions": permissions})}).migrate("--to", "opencode")
    settings = project.read_settings("opencode.json")
    settings["permission"]["bash"]["*"] = "allow"
    project.write_files({"opencode.json": json.dumps(settings)}).sync()
    assert list(project.read_settings("opencode.json")["permission"]["bash"]) == ["*", "git push *", "rm *"]


def test_byte_order_mark_that_hides_an_include_is_removed(asset_project):
    asset_project.write_files({"GEMINI.md": "\ufeff@AGENTS.md\r\n"})
    [finding] = asset_project.get_findings()
    assert "byte order mark" in finding["message"]
    asset_project.run_cli("sync", finding["id"], "--yes")
    assert asset_project.read_text("GEMINI.md") == "@AGENTS.md\n"


def test_sync_of_one_finding_does_not_turn_others_into_warnings(asset_project):
    asset_project.sync("--to", "opencode")
    asset_project.write_files({".brain/commands/go.md": None})
    asset_project.replace_text(COMMAND_COPY, "Go to", "Jump to")
    asset_project.run_cli("sync", asset_project / COMMAND_COPY, "--yes")
    [finding] = asset_project.get_findings()
    assert (finding["path"], finding["severity"]) == (".opencode/commands/go.md", "error")
    assert "update" in finding["fixes"]


@pytest.mark.parametrize(
    ("changed_path", "expected_kind"), [(".brain/agents/reviewer/SOUL.md", "stale"), (AGENT_COPY, "widened")]
)
def test_accepted_permission_does_not_hide_a_later_change_of_text(asset_project, changed_path, expected_kind):
    asset_project.replace_text(AGENT_COPY, "Read, Grep", "Read, Grep, WebFetch")
    asset_project.run_cli("accept", asset_project / AGENT_COPY, "--yes")
    asset_project.replace_text(changed_path, "each defect", "each bug")
    assert (expected_kind, AGENT_COPY) in asset_project.get_drift()


def test_accepted_copy_of_a_symlink_is_stale_when_the_brain_changes(asset_project):
    asset_project.write_files({"CLAUDE.md": asset_project.read_text("CLAUDE.md")})
    asset_project.run_cli("accept", asset_project / "CLAUDE.md", "--yes")
    assert asset_project.get_drift() == set()
    asset_project.append_text(".brain/instructions.md", "\nPin every dependency.\n")
    assert asset_project.get_drift() == {("stale", "CLAUDE.md")}


def test_preferred_harness_wins_among_three_versions_of_a_rule(asset_project):
    asset_project.sync("--to", "cursor")
    for path, word in {".brain/rules/src.md": "pure", RULE_COPY: "short", ".cursor/rules/src.mdc": "flat"}.items():
        asset_project.replace_text(path, "thin", word)
    asset_project.sync("--prefer", "cursor")
    assert asset_project.read_text(".brain/rules/src.md").endswith("---\nKeep handlers flat.\n")


def test_ignored_file_of_a_skill_is_not_copied(project):
    project.commit_files({".claude/skills/ship/SKILL.md": SKILL, ".gitignore": "/.agents/skills/ship/notes.md\n"})
    project.migrate("--no-links")
    project.write_files({".agents/skills/ship/notes.md": "Private note.\n"}).sync()
    assert "Private note." not in project.read_committable_text()


def test_empty_target_selects_nothing(drifted_project):
    assert "a target is empty" in drifted_project.run_cli("restore", "", "--yes", expected_status=2).stderr


def test_accepted_target_is_named_as_such(asset_project):
    edit_server(asset_project)
    [finding] = asset_project.get_findings()
    asset_project.run_cli("accept", finding["id"], "--yes")
    assert "is accepted" in asset_project.run_cli("sync", finding["id"], "--yes", expected_status=2).stderr


def test_unreadable_settings_file_is_one_finding(asset_project):
    asset_project.write_files({".mcp.json": "{"})
    [finding] = asset_project.get_findings()
    assert finding["message"].startswith("is not valid JSON")


def test_links_are_not_turned_off_over_an_accepted_copy_of_a_skill(asset_project):
    asset_project.write_files({".agents/skills/ship": None, ".agents/skills/ship/SKILL.md": SKILL})
    asset_project.run_cli("accept", asset_project / ".agents/skills/ship", "--yes")
    before = asset_project.take_snapshot()
    assert "has other content" in asset_project.run_cli("sync", "--no-links", "--yes", expected_status=1).output
    assert asset_project.take_snapshot() == before
