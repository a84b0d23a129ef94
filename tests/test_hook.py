"""`check --staged` and the pre-commit hook."""

import os
import subprocess
import sys

import pytest
from samples import INSTRUCTIONS
from sandbox import SOURCE_ROOT, Sandbox

each_hooks_directory = pytest.mark.parametrize("hooks_directory", [".git/hooks", ".githooks"])
each_existing_script = pytest.mark.parametrize(
    "script",
    [None, "#!/bin/sh\ntouch ran\nexit 0\n", f"#!{sys.executable}\nopen('ran', 'w')\n"],
    ids=["none", "shell", "python"],
)


def try_commit(project, *args):
    """Run `git commit` and return whether it succeeded."""
    return project.run_git("commit", "-m", "try", *args, check=False).returncode == 0


def install_over_existing_hook(project, hooks_directory, script):
    """Write `script`, unless it is None, as the pre-commit hook, then install ours. Return the hook's path."""
    hook_name = f"{hooks_directory}/pre-commit"
    project.write_files({hook_name: script})
    if script is not None:
        (project / hook_name).chmod(0o755)
    if hooks_directory != ".git/hooks":
        project.run_git("config", "core.hooksPath", hooks_directory)
    project.run_cli("hook", "install", "--yes")
    return project / hook_name


@pytest.fixture
def hooked_project(migrated_project):
    migrated_project.run_cli("hook", "install", "--yes")
    return migrated_project


def test_staged_edit_is_reported_although_work_tree_is_clean(migrated_project):
    migrated_project.append_text("GEMINI.md", "\nNew.\n")
    migrated_project.run_git("add", "GEMINI.md")
    migrated_project.write_files({"GEMINI.md": "@AGENTS.md\n"})
    assert migrated_project.get_drift() == set()
    assert migrated_project.get_drift("--staged") == {("edited", "GEMINI.md")}


def test_staged_source_needs_its_copies_staged(migrated_project):
    migrated_project.append_text(".brain/rules/src.md", "\nNew.\n")
    migrated_project.sync()
    migrated_project.run_git("add", ".brain/rules")
    assert migrated_project.get_drift("--staged") == {("stale", ".claude/rules/src.md")}
    migrated_project.run_git("add", "-A")
    assert migrated_project.get_drift("--staged") == set()


def test_unstaged_drift_does_not_block_commit(hooked_project):
    hooked_project.append_text("GEMINI.md", "\nNew.\n")
    hooked_project.write_files({"a.txt": "a", "web/CLAUDE.md": "Untracked.\n"}).run_git("add", "a.txt")
    assert try_commit(hooked_project)


@pytest.mark.parametrize("argument", ["-a", "GEMINI.md"])
def test_drift_that_commit_itself_stages_blocks_it(hooked_project, argument):
    hooked_project.append_text("GEMINI.md", "\nNew.\n")
    assert not try_commit(hooked_project, argument)


def test_first_commit_needs_brain_with_its_adapters(project):
    project.write_files({"CLAUDE.md": INSTRUCTIONS}).migrate()
    project.run_cli("hook", "install", "--yes")
    project.run_git("add", "CLAUDE.md")
    assert not try_commit(project)
    project.run_git("add", "-A")
    assert try_commit(project)


def test_linked_worktree_is_checked_against_its_own_index(hooked_project):
    hooked_project.run_git("worktree", "add", "-q", "../other")
    worktree = Sandbox(hooked_project.root.parent / "other")
    worktree.append_text("GEMINI.md", "\nNew.\n")
    assert not try_commit(worktree, "-a")
    worktree.sync()
    assert try_commit(worktree, "-a")
    assert "New." not in hooked_project.read_text("AGENTS.md")


@each_hooks_directory
@each_existing_script
def test_install_chains_existing_hook(migrated_project, hooks_directory, script):
    hook_path = install_over_existing_hook(migrated_project, hooks_directory, script)
    assert "Nothing to change" in migrated_project.run_cli("hook", "install", "--yes").output
    assert sys.prefix not in hook_path.read_text()
    assert try_commit(migrated_project, "--allow-empty")
    assert (migrated_project / "ran").exists() == (script is not None)
    migrated_project.append_text("GEMINI.md", "\nNew.\n")
    assert not try_commit(migrated_project, "-a")


@each_hooks_directory
@each_existing_script
def test_uninstall_restores_existing_hook(migrated_project, hooks_directory, script):
    hook_path = install_over_existing_hook(migrated_project, hooks_directory, script)
    migrated_project.run_cli("hook", "uninstall", "--yes")
    remaining_script = hook_path.read_text() if hook_path.exists() else None
    assert remaining_script == script
    migrated_project.append_text("GEMINI.md", "\nNew.\n")
    assert try_commit(migrated_project, "-a")


@pytest.mark.skipif(
    not os.environ.get("SAMEBRAIN_INSTALL_TESTS"), reason="needs a package index; set SAMEBRAIN_INSTALL_TESTS"
)
def test_pre_commit_framework_blocks_drift(migrated_project):
    revision = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=SOURCE_ROOT, text=True).strip()
    config = f"repos:\n- repo: {SOURCE_ROOT}\n  rev: '{revision}'\n  hooks:\n  - id: samebrain\n"
    migrated_project.commit_files({".pre-commit-config.yaml": config})
    install_command = [sys.executable, "-m", "pre_commit", "install", "--install-hooks"]
    subprocess.run(install_command, cwd=migrated_project.root, check=True)
    migrated_project.append_text("GEMINI.md", "\nNew.\n")
    process = migrated_project.run_git("commit", "-am", "try", check=False)
    assert process.returncode != 0
    assert "GEMINI.md:3" in process.stdout + process.stderr
    migrated_project.sync()
    assert try_commit(migrated_project, "-a")
