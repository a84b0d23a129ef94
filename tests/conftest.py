"""Fixtures: real directories and real git, under a temporary HOME."""

import os
import shutil

import pytest
from samebrain.core.environment import Environment
from samebrain.proof.sandbox import get_isolation_command
from samples import INSTRUCTIONS, LAYOUT_IDS, LAYOUTS, REVIEWER, TO_MAIN_HARNESSES
from sandbox import Sandbox, build_environment


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The temporary home directory. Every test runs with it as HOME."""
    variables = build_environment(tmp_path / "home")
    for name in os.environ.keys() - variables.keys():
        monkeypatch.delenv(name)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return Sandbox(tmp_path / "home", is_home=True)


@pytest.fixture
def plain_directory(tmp_path):
    """An empty project directory that is not a git repository."""
    return Sandbox(tmp_path / "project")


@pytest.fixture
def project(plain_directory):
    """An empty git repository."""
    plain_directory.run_git("init", "-q", "-b", "main")
    return plain_directory


@pytest.fixture
def migrated_project(project):
    """Root instructions, a package and a rule, migrated for Claude Code, Codex and Gemini CLI, and committed."""
    files = {
        "CLAUDE.md": INSTRUCTIONS,
        "AGENTS.md": INSTRUCTIONS,
        "GEMINI.md": INSTRUCTIONS,
        ".claude/rules/src.md": '---\npaths: ["src/**"]\n---\nKeep handlers thin.\n\nLog every error once.\n',
        "api/AGENTS.md": "# API\n\nValidate all input.\n",
        "README.md": "Hello.\n",
    }
    project.commit_files(files).migrate("--to", "codex")
    return project.commit_all()


@pytest.fixture
def no_links_project(project):
    """AGENTS.md holds the instructions, and CLAUDE.md is a copy of it. Committed."""
    project.commit_files({"CLAUDE.md": INSTRUCTIONS}).migrate("--no-links")
    return project.commit_all()


@pytest.fixture
def agent_project(project):
    """Root instructions and the agent `reviewer`, migrated for `MAIN_HARNESSES`, and committed."""
    project.commit_files({"CLAUDE.md": INSTRUCTIONS, ".claude/agents/reviewer.md": REVIEWER})
    project.migrate(*TO_MAIN_HARNESSES)
    return project.commit_all()


@pytest.fixture(params=LAYOUTS, ids=LAYOUT_IDS)
def layout(request):
    """The `migrate` arguments of each layout in turn."""
    return request.param


@pytest.fixture
def bin_directory(tmp_path, monkeypatch):
    """The only directory on PATH. It has a few system tools and no harness."""
    directory = tmp_path / "bin"
    directory.mkdir()
    for name in ("git", "unshare", "true", "sh", "sleep", "setsid"):
        executable = shutil.which(name)
        if executable:
            (directory / name).symlink_to(executable)
    monkeypatch.setenv("PATH", str(directory))
    return directory


@pytest.fixture
def real_harnesses(monkeypatch):
    """Put the installed harnesses on PATH, or skip the test."""
    directory = os.environ.get("SAMEBRAIN_HARNESSES")
    if not directory:
        pytest.skip("needs the real harnesses: set SAMEBRAIN_HARNESSES to what scripts/install_harnesses.sh prints")
    if not get_isolation_command(Environment(os.environ)):
        pytest.skip("needs network namespaces")
    monkeypatch.setenv("PATH", f"{directory}:/usr/bin:/bin")
