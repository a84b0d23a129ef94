"""Brains, locks and journals that release 0.1.0 wrote in format 1.

scripts/build_format_fixtures.py built the manifests in fixtures/format_1, and describes their keys.
"""

import json
import subprocess
from pathlib import Path

import pytest
from sandbox import Symlink, find_present

MANIFEST_DIRECTORY = Path(__file__).with_name("fixtures") / "format_1"
PROJECT_MANIFESTS = ("project", "project_no_links")
CONFIG = ".brain/brain.toml"
RULE_SOURCE = ".brain/rules/src.md"
RULE_COPY = ".claude/rules/src.md"
COMMAND_SOURCE = ".brain/commands/fix.md"
COMMAND_COPY = ".gemini/commands/fix.toml"
PERSONA_SOURCE = ".brain/agents/reviewer/SOUL.md"
AGENT_COPY = ".claude/agents/reviewer.md"
GEMINI_SETTINGS = ".gemini/settings.json"

projects_only = pytest.mark.parametrize("manifest", PROJECT_MANIFESTS, indirect=True)
no_links_only = pytest.mark.parametrize("manifest", ["project_no_links"], indirect=True)
home_only = pytest.mark.parametrize("manifest", ["home"], indirect=True)


def write_entries(sandbox, entries):
    """Write manifest entries into `sandbox`. None deletes the file."""
    for name, entry in entries.items():
        if entry is None:
            sandbox.write_files({name: None})
        elif "symlink" in entry:
            sandbox.write_files({name: Symlink(entry["symlink"])})
        else:
            sandbox.write_files({name: entry["text"]})
            (sandbox / name).chmod(int(entry["mode"], 8))


def read_entries(sandbox):
    """Return the files of `sandbox` as manifest entries."""
    entries = {}
    for name, state in sandbox.take_snapshot().items():
        if ".git" in Path(name).parts or state.content is None:
            continue
        if isinstance(state.content, Symlink):
            entries[name] = {"symlink": state.content}
        else:
            entries[name] = {"mode": f"{state.mode & 0o777:o}", "text": state.content.decode()}
    return entries


def read_adapter_entries(sandbox):
    return {name: entry for name, entry in read_entries(sandbox).items() if not name.startswith(".brain/")}


def import_repository(directory, export_stream):
    """Create a repository from a `git fast-export` stream, with its index at HEAD."""
    branch = export_stream.partition("\ncommit refs/heads/")[2].partition("\n")[0]
    subprocess.run(["git", "init", "-q", "-b", branch], cwd=directory, check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=directory, input=export_stream.encode(), check=True)
    subprocess.run(["git", "reset", "-q"], cwd=directory, check=True)


def undo_recorded_steps(sandbox, manifest):
    """Undo each journal record, and revert the edits that the user made before it."""
    for step in reversed(manifest["steps"]):
        sandbox.undo()
        write_entries(sandbox, step["files_before_edit"])


@pytest.fixture(params=[*PROJECT_MANIFESTS, "home"])
def manifest(request):
    return json.loads((MANIFEST_DIRECTORY / f"{request.param}.json").read_text(encoding="utf-8"))


@pytest.fixture
def sandbox(manifest, home, plain_directory):
    """The project or home directory that `manifest` describes."""
    sandbox = home if manifest["is_home"] else plain_directory
    write_entries(sandbox, manifest["files"])
    for path, export_stream in manifest["repositories"].items():
        import_repository(sandbox / path, export_stream)
    return sandbox


def test_clean_brain_passes_strict_check(sandbox):
    assert sandbox.get_findings("--strict") == []


def test_check_prints_one_line_notice_that_names_sync(sandbox):
    [notice] = sandbox.run_cli("check", "--strict").stderr.splitlines()
    assert "sync" in notice


def test_cached_check_repeats_notice(sandbox):
    sandbox.run_cli("check")
    assert "sync" in sandbox.run_cli("check").stderr


def test_check_changes_no_file(sandbox):
    before = read_entries(sandbox)
    sandbox.run_cli("check")
    assert read_entries(sandbox) == before


@projects_only
def test_staged_check_reports_nothing_new(sandbox):
    # Release 0.1.0 itself reports one finding for this file.
    assert sandbox.get_drift("--staged") <= {("unloaded", ".gemini/settings.json")}


@projects_only
def test_fresh_clone_passes_check_and_upgrades(sandbox):
    clone = sandbox.clone()
    clone.run_cli("check")
    clone.sync()
    assert clone.read_settings(CONFIG)["format"] == 2


def test_sync_upgrades_config_and_lock(sandbox):
    sandbox.sync()
    assert sandbox.read_settings(CONFIG)["format"] == 2
    assert json.loads(sandbox.read_text(".brain/adapters.lock"))["format"] == 2


def test_upgrade_keeps_enabled_harnesses(sandbox):
    harnesses = sandbox.read_settings(CONFIG)["harnesses"]
    sandbox.sync()
    assert sandbox.read_settings(CONFIG)["harnesses"] == harnesses


def test_upgrade_changes_no_adapter(sandbox):
    before = read_adapter_entries(sandbox)
    sandbox.sync()
    after = read_adapter_entries(sandbox)
    # Format 1 did not name the shared policy directory here if a private rule existed, so clones ignored the policy.
    if not sandbox.is_home:
        old_settings = json.loads(before.pop(GEMINI_SETTINGS)["text"])
        new_settings = json.loads(after.pop(GEMINI_SETTINGS)["text"])
        assert set(new_settings.pop("policyPaths")) >= set(old_settings.pop("policyPaths"))
        assert new_settings == old_settings
    assert after == before


def test_upgrade_removes_notice(sandbox):
    sandbox.sync()
    assert sandbox.run_cli("check", "--strict").stderr == ""


@projects_only
def test_upgrade_keeps_private_text_out_of_commits(sandbox):
    sandbox.sync()
    private_texts = ("Captain", "mytool", "port 8080", "Staging is reset")
    assert find_present(private_texts, sandbox.read_committable_text()) == []


@projects_only
def test_accept_rule_for_codex_still_applies_to_agents_md(sandbox):
    sandbox.sync()
    assert sandbox.get_findings() == []
    assert not (sandbox / "web/CLAUDE.md").exists()


def test_undo_of_upgrade_restores_format_1_exactly(sandbox):
    before = read_entries(sandbox)
    sandbox.sync()
    assert read_entries(sandbox) != before
    sandbox.undo()
    assert read_entries(sandbox) == before
    assert sandbox.get_findings("--strict") == []


def test_log_lists_old_journal_records(sandbox, manifest):
    assert len(sandbox.run_json("log")["plans"]) == len(manifest["steps"])


def test_old_journal_undoes_to_original_files(sandbox, manifest):
    undo_recorded_steps(sandbox, manifest)
    assert read_entries(sandbox) == manifest["original_files"]


def test_old_journal_undoes_to_original_files_after_upgrade(sandbox, manifest):
    sandbox.sync()
    sandbox.undo()
    undo_recorded_steps(sandbox, manifest)
    assert read_entries(sandbox) == manifest["original_files"]


@pytest.mark.parametrize(
    ("adapter", "source", "old"),
    [(COMMAND_COPY, COMMAND_SOURCE, "add a test"), (AGENT_COPY, PERSONA_SOURCE, "You review changes")],
    ids=["command", "agent"],
)
def test_adapter_edit_from_before_upgrade_is_merged(sandbox, adapter, source, old):
    sandbox.replace_text(adapter, old, f"{old} today")
    assert [finding["kind"] for finding in sandbox.get_findings()] == ["edited"]
    sandbox.sync()
    assert f"{old} today" in sandbox.read_text(source)


@pytest.mark.parametrize(
    ("adapter", "source", "old"),
    [(COMMAND_COPY, COMMAND_SOURCE, "add a test"), (AGENT_COPY, PERSONA_SOURCE, "You review changes")],
    ids=["command", "agent"],
)
def test_stale_copy_from_before_upgrade_is_refreshed(sandbox, adapter, source, old):
    sandbox.replace_text(source, old, "Do something else")
    edited_source = sandbox.read_text(source)
    assert {finding["kind"] for finding in sandbox.get_findings()} == {"stale"}
    sandbox.sync()
    assert sandbox.read_text(source) == edited_source
    assert "Do something else" in sandbox.read_text(adapter)


@projects_only
def test_rule_edited_on_both_sides_before_upgrade_merges_three_ways(sandbox):
    sandbox.replace_text(RULE_SOURCE, "handlers thin", "handlers short")
    sandbox.replace_text(RULE_COPY, "every error once", "every error twice")
    sandbox.sync()
    assert sandbox.read_text(RULE_SOURCE).endswith("Keep handlers short.\n\nLog every error twice.\n")


@projects_only
def test_server_edit_from_before_upgrade_is_merged(sandbox):
    sandbox.replace_text(".mcp.json", "--stdio", "--quiet")
    sandbox.sync()
    assert sandbox.read_settings(".brain/mcp.yaml")["servers"]["tracker"]["args"] == ["--quiet"]


@projects_only
def test_stale_server_and_permission_rule_from_before_upgrade_are_refreshed(sandbox):
    sandbox.replace_text(".brain/mcp.yaml", "--stdio", "--quiet")
    sandbox.replace_text(".brain/permissions.yaml", "git push", "git rebase")
    sandbox.sync()
    assert sandbox.read_settings(".mcp.json")["mcpServers"]["tracker"]["args"] == ["--quiet"]
    assert sandbox.read_settings(".claude/settings.json")["permissions"]["deny"] == ["Bash(git rebase *)"]


@no_links_only
def test_instruction_copy_edit_from_before_upgrade_is_merged(sandbox):
    sandbox.replace_text("CLAUDE.md", "Use tabs.", "Use spaces.")
    sandbox.sync()
    assert "Use spaces." in sandbox.read_text("AGENTS.md")
    assert "Use tabs." not in sandbox.read_text("AGENTS.md")


@no_links_only
def test_stale_instruction_copy_from_before_upgrade_is_refreshed(sandbox):
    sandbox.replace_text("AGENTS.md", "- Use tabs.\n", "")
    assert sandbox.get_drift() == {("stale", "CLAUDE.md")}
    sandbox.sync()
    assert sandbox.find_files_containing("Use tabs.") == []


@home_only
def test_hermes_profile_still_writes_to_brain_after_upgrade(sandbox):
    sandbox.sync()
    sandbox.append_text(".hermes/profiles/coder/memories/USER.md", "\n§\nAnd cake.")
    assert sandbox.read_text(".brain/agents/coder/USER.md") == "Likes tea.\n§\nAnd cake."


def test_memory_add_works_without_upgrade(sandbox):
    facts = sandbox.list_facts()
    sandbox.run_cli("memory", "add", "Builds run on two cores.")
    assert sorted(sandbox.list_facts()) == sorted([*facts, "Builds run on two cores."])
    assert sandbox.get_findings("--strict") == []
