"""Permission rules."""

import json

import pytest
from samples import TO_MAIN_HARNESSES

CLAUDE_SETTINGS = ".claude/settings.json"
BRAIN_PERMISSIONS = ".brain/permissions.yaml"


def format_permissions(**rules_by_decision):
    return json.dumps({"permissions": rules_by_decision}, indent=2)


MIXED_RULES = format_permissions(allow=["Bash(make:*)", "Write(/docs/**)"], deny=["Bash(git push *)", "Read(.env)"])


def test_only_deny_rules_are_exported_by_default(project):
    project.commit_files({CLAUDE_SETTINGS: MIXED_RULES}).migrate(*TO_MAIN_HARNESSES)
    assert project.read_text(CLAUDE_SETTINGS) == MIXED_RULES
    codex_rules = project.read_text(".codex/rules/samebrain.rules")
    assert codex_rules == 'prefix_rule(pattern=["git", "push"], decision="forbidden")\n'
    assert project.read_settings("opencode.json")["permission"] == {
        "bash": {"git push *": "deny"},
        "read": {"*/.env": "deny", ".env": "deny"},
    }


def test_share_allow_exports_allow_rules_before_deny_rules(project):
    project.commit_files({CLAUDE_SETTINGS: MIXED_RULES}).migrate(*TO_MAIN_HARNESSES)
    project.sync("--share-allow")
    shell_rules = project.read_settings("opencode.json")["permission"]["bash"]
    assert list(shell_rules.items()) == [("make *", "allow"), ("git push *", "deny")]


def test_write_rule_that_claude_ignores_gains_edit_rule(project):
    project.commit_files({CLAUDE_SETTINGS: format_permissions(deny=["Write(/locked/**)"])}).migrate()
    assert project.read_settings(CLAUDE_SETTINGS)["permissions"]["deny"] == ["Write(/locked/**)", "Edit(/locked/**)"]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (CLAUDE_SETTINGS, "git push", "git pull"),
        ("opencode.json", '"deny"', '"deny", "*": "allow"'),
        (".codex/rules/samebrain.rules", "forbidden", "allow"),
        (".gemini/policies/samebrain.toml", '"deny"', '"allow"'),
    ],
)
def test_removed_deny_rule_is_widened_and_restored(project, path, old, new):
    project.commit_files({CLAUDE_SETTINGS: format_permissions(deny=["Bash(git push *)"])}).migrate(*TO_MAIN_HARNESSES)
    project.replace_text(path, old, new)
    assert ("widened", path) in project.get_drift()
    project.sync()
    assert project.get_drift() == set()
    assert "git push" in project.read_text(BRAIN_PERMISSIONS)


def test_allow_rule_removed_from_harness_is_removed_from_brain(project):
    project.commit_files({CLAUDE_SETTINGS: format_permissions(allow=["Bash(make *)", "Bash(ls *)"])}).migrate()
    project.write_files({CLAUDE_SETTINGS: format_permissions(allow=["Bash(ls *)"])})
    project.run_cli("check")
    project.sync()
    assert project.read_settings(CLAUDE_SETTINGS)["permissions"] == {"allow": ["Bash(ls *)"]}
    assert "make" not in project.read_text(BRAIN_PERMISSIONS)


def test_rule_changed_in_brain_replaces_old_rule_in_harnesses(project):
    project.commit_files({CLAUDE_SETTINGS: format_permissions(deny=["Bash(rm *)"])}).migrate("--to", "grok")
    project.replace_text(BRAIN_PERMISSIONS, "rm *", "rmdir *")
    project.sync()
    assert project.read_settings(CLAUDE_SETTINGS)["permissions"] == {"deny": ["Bash(rmdir *)"]}
    assert "rm *" not in project.read_text(".grok/config.toml")


def test_local_rules_are_exported_but_not_committable(project):
    files = {
        ".gitignore": "*.local.json\n",
        ".claude/settings.local.json": format_permissions(allow=["Bash(ls *)"], deny=["Bash(mytool *)"]),
    }
    project.commit_files(files).migrate(*TO_MAIN_HARNESSES)
    assert "mytool" in project.read_text(".codex/rules/samebrain.local.rules")
    assert "mytool" not in project.read_committable_text()
    project.commit_all().clone().run_cli("check")


def test_invalid_decision_in_brain_is_rejected(migrated_project):
    migrated_project.write_files({BRAIN_PERMISSIONS: "rules:\n- {tool: shell, decision: deni}\n"})
    assert migrated_project.get_drift() == {("broken", BRAIN_PERMISSIONS)}
    assert "rule 1" in migrated_project.run_cli("sync", "--yes", expected_status=2).output
