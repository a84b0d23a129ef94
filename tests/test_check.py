"""The output formats, accept rules, cache and import budget of `check`."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from sandbox import find_present

UI_LIBRARIES = ("textual", "rich", "git", "deepdiff", "watchdog")
PARSER_LIBRARIES = ("markdown_it", "rapidfuzz", "tomllib", "yaml")


@pytest.fixture
def drifted_project(migrated_project):
    """One `hoarded` finding, at a path that needs escaping."""
    return migrated_project.write_files({"a, b/CLAUDE.md": "\nNew.\n"})


def list_imported_modules(project, *args):
    """Return the modules that a passing `check` imports in a new process."""
    code = "import sys; from samebrain.app.main import main; assert main(sys.argv[1:]) == 0; print(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", code, "check", *args], cwd=project.root, text=True).split()


def test_accept_rule_hides_finding_from_check_and_sync(migrated_project):
    accept_rule = '\n[[accept]]\nkind = "edited"\npath = "GEMINI.md"\nreason = "on purpose"\n'
    migrated_project.append_text("GEMINI.md", "\nMine.\n")
    migrated_project.append_text(".brain/brain.toml", accept_rule)
    migrated_project.sync()
    assert migrated_project.find_files_containing("Mine.") == ["GEMINI.md"]


def test_github_format_escapes_path(drifted_project):
    output = drifted_project.run_cli("check", "--format", "github", expected_status=1).stdout
    assert "::error file=a%2C b/CLAUDE.md,line=2," in output


def test_sarif_format_has_rule_and_location(drifted_project):
    report = json.loads(drifted_project.run_cli("check", "--format", "sarif", expected_status=1).stdout)
    [result] = report["runs"][0]["results"]
    location = result["locations"][0]["physicalLocation"]
    assert result["ruleId"] == "hoarded"
    assert location["artifactLocation"]["uri"] == "a%2C%20b/CLAUDE.md"
    assert location["region"] == {"startLine": 2}


def test_json_finding_has_documented_keys(drifted_project):
    [finding] = drifted_project.get_findings()
    assert list(finding) == ["id", "kind", "severity", "harness", "path", "line", "message", "fixes"]


def test_cache_detects_edit_that_keeps_size_and_mtime(no_links_project):
    no_links_project.run_cli("check")
    no_links_project.run_cli("check")
    file_status = (no_links_project / "CLAUDE.md").stat()
    no_links_project.replace_text("CLAUDE.md", "tabs", "TABS")
    os.utime(no_links_project / "CLAUDE.md", ns=(file_status.st_atime_ns, file_status.st_mtime_ns))
    assert no_links_project.get_drift() == {("edited", "CLAUDE.md")}


def test_corrupt_cache_is_ignored(no_links_project):
    no_links_project.replace_text("CLAUDE.md", "tabs", "TABS")
    no_links_project.write_files({".git/samebrain/check": b"\xff" * 99})
    assert no_links_project.get_drift() == {("edited", "CLAUDE.md")}


@pytest.mark.parametrize("args", [(), ("--staged",)], ids=["work tree", "staged"])
def test_uncached_check_imports_no_ui_library(migrated_project, args):
    shutil.rmtree(migrated_project / ".git/samebrain")
    assert find_present(UI_LIBRARIES, list_imported_modules(migrated_project, *args)) == []


@pytest.mark.parametrize("args", [(), ("--staged",)], ids=["work tree", "staged"])
def test_cached_check_imports_no_parser(migrated_project, args):
    list_imported_modules(migrated_project, *args)
    assert find_present(UI_LIBRARIES + PARSER_LIBRARIES, list_imported_modules(migrated_project, *args)) == []
