"""Plans and findings as JSON. `run_json` fails unless standard output is exactly one JSON document."""

import json
import re
from datetime import datetime

import pytest
from samples import INSTRUCTIONS, TOKEN

PLAN_KEYS = {"changes", "conflicts", "notes", "blockers", "applied", "remaining_errors"}


@pytest.fixture
def unmigrated_project(project):
    return project.commit_files({"CLAUDE.md": INSTRUCTIONS})


@pytest.fixture
def conflicting_project(project):
    return project.commit_files({"CLAUDE.md": "Run `pnpm test` first.\n", "GEMINI.md": "Run `npm test` first.\n"})


@pytest.fixture
def edited_project(migrated_project):
    migrated_project.append_text("GEMINI.md", "\nNew.\n")
    return migrated_project


def get_actions(plan):
    return {change["path"]: change["action"] for change in plan["changes"]}


# Plans


def test_migrate_with_yes_reports_the_applied_changes(unmigrated_project):
    plan = unmigrated_project.run_json("migrate", "--yes")
    assert plan.keys() == PLAN_KEYS
    assert plan["applied"] is True
    assert get_actions(plan)[".brain/instructions.md"] == "create"
    assert get_actions(plan)["CLAUDE.md"] == "link"
    assert unmigrated_project.read_text(".brain/instructions.md") == INSTRUCTIONS


@pytest.mark.parametrize(("args", "expected_status"), [((), 1), (("--dry-run",), 0)], ids=["no-yes", "dry-run"])
def test_unconfirmed_plan_is_printed_but_not_applied(unmigrated_project, args, expected_status):
    snapshot = unmigrated_project.take_snapshot()
    plan = unmigrated_project.run_json("migrate", *args, expected_status=expected_status)
    assert ".brain/instructions.md" in get_actions(plan)
    assert plan["applied"] is False
    assert unmigrated_project.take_snapshot() == snapshot


def test_empty_plan_needs_no_confirmation(migrated_project):
    plan = migrated_project.run_json("sync")
    assert plan["changes"] == []
    assert plan["applied"] is False


def test_diff_prints_the_plan_of_a_dry_run(edited_project):
    assert edited_project.run_json("diff") == edited_project.run_json("sync", "--dry-run")


def test_change_has_its_diff_lines(edited_project):
    diffs = {change["path"]: change["diff"] for change in edited_project.run_json("diff")["changes"]}
    assert "+ New." in diffs[".brain/instructions.md"]


def test_note_has_kind_path_message_and_line(unmigrated_project):
    unmigrated_project.commit_files({"templates/plugin/AGENTS.md": "# {{name}}\n"})
    notes = {note["path"]: note for note in unmigrated_project.run_json("migrate", "--dry-run")["notes"]}
    assert notes["templates/plugin/AGENTS.md"].keys() == {"kind", "path", "message", "line"}
    assert notes["templates/plugin/AGENTS.md"]["kind"] == "skipped"


def test_blocked_plan_lists_its_blockers(unmigrated_project):
    unmigrated_project.commit_files({".gitignore": ".brain/\n"})
    plan = unmigrated_project.run_json("migrate", "--yes", expected_status=1)
    assert ".brain" in plan["blockers"][0]
    assert plan["applied"] is False


def test_plan_contains_no_secret(project):
    project.commit_files({"CLAUDE.md": f"{INSTRUCTIONS}\nUse the token {TOKEN} for GitHub.\n"})
    result = project.run_cli("migrate", "--dry-run", "--json", expected_status=None)
    assert json.loads(result.stdout)["changes"]
    assert TOKEN not in result.output


@pytest.mark.parametrize("command", ["sync", "restore", "accept"])
def test_fix_command_prints_its_plan(edited_project, command):
    plan = edited_project.run_json(command, "GEMINI.md", "--yes")
    assert plan.keys() == PLAN_KEYS
    assert plan["applied"] is True


def test_memory_add_prints_its_plan(migrated_project):
    plan = migrated_project.run_json("memory", "add", "Staging is reset every night.")
    assert plan.keys() == PLAN_KEYS
    assert plan["applied"] is True


# Conflicts


def test_open_conflict_prevents_the_plan(conflicting_project):
    snapshot = conflicting_project.take_snapshot()
    plan = conflicting_project.run_json("migrate", "--yes", expected_status=1)
    [conflict] = plan["conflicts"]
    assert conflict["kind"] == "disagreement"
    assert conflict["path"] == ".brain/instructions.md"
    assert conflict["sides"] == ["Run `pnpm test` first.\n", "Run `npm test` first.\n"]
    assert plan["applied"] is False
    assert conflicting_project.take_snapshot() == snapshot


def test_conflict_has_the_origins_of_each_side(conflicting_project):
    commit_date = datetime.fromisoformat(conflicting_project.run_git("log", "-1", "--format=%cI").stdout.strip())
    [conflict] = conflicting_project.run_json("migrate", expected_status=1)["conflicts"]
    [claude_origin], [gemini_origin] = conflict["origins"]
    assert datetime.fromisoformat(claude_origin.pop("date")) == commit_date
    assert claude_origin == {"harness": "claude", "path": "CLAUDE.md", "line": 1}
    assert gemini_origin["harness"] == "gemini"


def test_conflict_id_is_stable_across_runs(conflicting_project):
    [first_conflict] = conflicting_project.run_json("migrate", expected_status=1)["conflicts"]
    [second_conflict] = conflicting_project.run_json("migrate", expected_status=1)["conflicts"]
    assert first_conflict["id"] == second_conflict["id"]


def test_resolved_conflict_is_not_listed(conflicting_project):
    plan = conflicting_project.run_json("migrate", "--yes", "--prefer", "gemini")
    assert plan["conflicts"] == []


# Findings


def test_finding_has_an_id(edited_project):
    [finding] = edited_project.get_findings()
    assert re.fullmatch("[0-9a-f]{8}", finding["id"])


def test_finding_lists_its_fixes(edited_project):
    [finding] = edited_project.get_findings()
    assert set(finding["fixes"]) == {"import", "restore", "accept"}


def test_sarif_fingerprint_is_the_finding_id(edited_project):
    [finding] = edited_project.get_findings()
    sarif = json.loads(edited_project.run_cli("check", "--format", "sarif", expected_status=1).stdout)
    [result] = sarif["runs"][0]["results"]
    assert result["partialFingerprints"] == {"samebrainFindingId/v1": finding["id"]}


@pytest.mark.parametrize("output_format", ["text", "github"])
def test_finding_line_shows_the_id(edited_project, output_format):
    [finding] = edited_project.get_findings()
    output = edited_project.run_cli("check", "--format", output_format, expected_status=1).stdout
    assert finding["id"] in output.splitlines()[0]
