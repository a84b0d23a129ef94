"""Agents, rules and memory in the real harnesses, against the mock model."""

import json
import os
import subprocess

import pytest
from real_harness import MOCK_URL, RECIPES, run_harness, run_program
from samebrain.core.environment import Environment
from samebrain.harnesses.proof_recipe import ToolCall
from samebrain.proof.sandbox import get_isolation_command
from samples import (
    ALL_ASSET_KINDS,
    FACT,
    INSTRUCTIONS,
    MAIN_HARNESSES,
    OPENCLAW_WORKSPACE,
    PARAGRAPH,
    REVIEWER,
    TO_MAIN_HARNESSES,
    generate_sections,
    get_claude_memory_directory,
    prefix_paths,
)
from sandbox import CLI_COMMAND, find_missing

pytestmark = pytest.mark.usefixtures("real_harnesses")

OPENCLAW_TIMEOUT_SECONDS = 240
CODEX_MOCK_CONFIG = f"""\
model = "mock"
model_provider = "mock"
features.plugins = false
[model_providers.mock]
name = "mock"
base_url = "{MOCK_URL}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
"""
OPENCLAW_MOCK_PROVIDER = {
    "baseUrl": f"{MOCK_URL}/v1",
    "apiKey": "dummy",
    "api": "openai-completions",
    "models": [{"id": "mock", "name": "mock"}],
}
OPENCLAW_MOCK_CONFIG = {
    "models": {"catalogRefresh": {"enabled": False}, "providers": {"mock": OPENCLAW_MOCK_PROVIDER}},
    "update": {"checkOnStart": False},
    "memory": {"search": {"provider": "none"}},
    "agents": {"defaults": {"model": "mock/mock"}},
}
SETTINGS_THAT_ALLOW_WRITES = {
    ".codex/config.toml": f'sandbox_mode = "workspace-write"\n{CODEX_MOCK_CONFIG}',
    ".claude/settings.json": '{"permissions": {"allow": ["Edit", "Write"]}}',
    ".gemini/policies/a.toml": '[[rule]]\ntoolName = "write_file"\ndecision = "allow"\npriority = 100\n',
    ".grok/config.toml": '[permission]\nallow = ["Edit"]\n',
}
HERMES_SAVE_FACT = ToolCall("memory", {"action": "add", "target": "memory", "content": FACT})
OPENCLAW_LOG = "memory/2027-01-01.md"


def get_first_request(harness, project, home):
    return run_harness(harness, project, home)[0]


@pytest.mark.parametrize("harness", MAIN_HARNESSES)
def test_run_starts_read_only_agent_with_its_persona(project, home, harness):
    project.commit_files({".claude/agents/reviewer.md": REVIEWER}).migrate(*TO_MAIN_HARNESSES)
    home.write_files(SETTINGS_THAT_ALLOW_WRITES)
    recipe = RECIPES[harness]
    run_harness(harness, project, home, [recipe.create_write_call(str(project / "control.txt"), "x")])
    assert (project / "control.txt").exists()

    argv = [*CLI_COMMAND, "run", "reviewer", "--in", harness, "go"]
    requests = run_harness(harness, project, home, [recipe.create_write_call(str(project / "denied.txt"), "x")], argv)
    assert requests[0].count("name each defect with its input") == 1
    assert not (project / "denied.txt").exists()


@pytest.mark.parametrize("harness", [name for name in MAIN_HARNESSES if name != "hermes"])
def test_shell_rule_is_enforced_and_skill_is_listed_once(project, home, harness):
    files = {
        ".claude/settings.json": json.dumps({"permissions": {"deny": ["Bash(touch *)"]}}),
        ".codex/skills/ship-zebra/SKILL.md": "---\nname: ship-zebra\ndescription: Ships it.\n---\nTag.\n",
        "d/x": "",
    }
    project.commit_files(files).migrate(*TO_MAIN_HARNESSES)
    home.write_files({".codex/config.toml": f'[projects."{project.root}"]\ntrust_level = "trusted"\n'})
    tool_calls = [RECIPES[harness].create_shell_call(command) for command in ("mkdir d/control", "touch d/denied")]
    requests = run_harness(harness, project, home, tool_calls)
    assert (project / "d/control").exists()
    assert not (project / "d/denied").exists()
    skill_listing = "- ship-zebra" if harness == "codex" else "Ships it."
    assert requests[0].count(skill_listing) == 1


@pytest.fixture
def hermes_home(home):
    profile = {
        "SOUL.md": "You are a careful heron.\n",
        "memories/MEMORY.md": "The repo uses uv.",
        "skills/notes/SKILL.md": "---\nname: notes\ndescription: Drafts okapi notes.\n---\nDraft.\n",
    }
    home.write_files(prefix_paths(".hermes/profiles/coder", profile) | {".codex/config.toml": CODEX_MOCK_CONFIG})
    home.migrate("--to", "claude,codex")
    return home


def test_hermes_loads_profile_from_brain_and_saves_memory_there(project, hermes_home):
    argv = ["hermes", "-p", "coder", "chat", "-Q", "-q", "go"]
    requests = run_harness("hermes", project, hermes_home, [HERMES_SAVE_FACT], argv)
    assert find_missing(["careful heron", "uses uv", "okapi"], requests[0]) == []
    assert hermes_home.read_text(".brain/agents/coder/MEMORY.md") == f"The repo uses uv.\n§\n{FACT}"


@pytest.mark.parametrize("harness", ["claude", "codex"])
def test_hermes_profile_runs_in_other_harness_with_latest_memory(project, hermes_home, harness):
    hermes_home.append_text(".hermes/profiles/coder/memories/MEMORY.md", f"\n§\n{FACT}")
    argv = [*CLI_COMMAND, "run", "--home", "coder", "--in", harness, "go"]
    requests = run_harness(harness, project, hermes_home, argv=argv)
    assert find_missing(["careful heron", FACT, "okapi"], requests[0]) == []


def test_fact_saved_by_claude_reaches_other_harnesses_only_after_approval(project, home):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS}).migrate(*TO_MAIN_HARNESSES)
    memory_path = home / get_claude_memory_directory(project) / "MEMORY.md"
    run_harness("claude", project, home, [RECIPES["claude"].create_write_call(str(memory_path), f"- {FACT}\n")])
    project.sync()
    for harness in ("gemini", "hermes"):
        assert FACT not in get_first_request(harness, project, home), harness
    project.run_cli("memory", "approve", "--all", "--yes")
    for harness in ("gemini", "hermes", "claude", "opencode"):
        assert get_first_request(harness, project, home).count(FACT) == 1, harness


def test_fact_saved_by_hermes_reaches_claude(project, home):
    home.write_files({".hermes/memories/USER.md": "Likes tea.", ".claude/CLAUDE.md": INSTRUCTIONS}).migrate()
    run_harness("hermes", project, home, [HERMES_SAVE_FACT])
    home.sync()
    assert get_first_request("claude", project, home).count(FACT) == 1


def run_merced_profile(project, *args):
    command = [*get_isolation_command(Environment(os.environ)), "merced-ai", "profile", *args]
    variables = {name: os.environ[name] for name in ("HOME", "PATH")}
    return subprocess.check_output(command, cwd=project.root, env=variables, text=True)


def test_merced_ai_reads_exported_agent(project):
    project.commit_files({".claude/agents/reviewer.md": REVIEWER}).migrate("--to", "oap")
    assert "reviewer" in run_merced_profile(project, "list")
    profile = json.loads(run_merced_profile(project, "effective", "reviewer", "--harness", "claude", "--json"))
    assert "name each defect" in profile["system_prompt"]


@pytest.fixture
def openclaw_home(home):
    files = {
        ".openclaw/openclaw.json": json.dumps(OPENCLAW_MOCK_CONFIG),
        ".claude/agents/reviewer.md": REVIEWER,
        ".claude/skills/okapi/SKILL.md": "---\nname: okapi\ndescription: Ship it.\n---\nTag.\n",
    }
    home.write_files(files | prefix_paths(".openclaw/workspace", OPENCLAW_WORKSPACE)).migrate()
    return home


def run_openclaw_agent(home, agent_name):
    """Run the agent, make it write `OPENCLAW_LOG`, and return its first request."""
    argv = ["openclaw", "agent", "--local", "--agent", agent_name, "--session-id", agent_name, "-m", "go"]
    tool_calls = [ToolCall("write", {"path": OPENCLAW_LOG, "content": "Saved."})]
    return run_program(argv, home, home, tool_calls=tool_calls, timeout=OPENCLAW_TIMEOUT_SECONDS)[0]


def test_openclaw_loads_from_brain_and_writes_to_it(openclaw_home):
    openclaw_home.append_text(".brain/agents/main/SOUL.md", "Only the brain has this.\n")
    request = run_openclaw_agent(openclaw_home, "main")
    assert find_missing(["Only the brain has this", "Likes tea", "okapi"], request) == []
    assert (openclaw_home / ".brain/agents/main" / OPENCLAW_LOG).exists()


def test_read_only_agent_cannot_write_in_openclaw(openclaw_home):
    assert "name each defect" in run_openclaw_agent(openclaw_home, "reviewer")
    assert not (openclaw_home / ".brain/agents/reviewer" / OPENCLAW_LOG).exists()


def test_copilot_loads_everything_once_and_passes_proof(project, home, layout):
    files = {
        ".github/copilot-instructions.md": INSTRUCTIONS,
        ".github/instructions/all.instructions.md": '---\napplyTo: "**"\n---\nAlways name the heron in your answers.\n',
    }
    project.commit_files(ALL_ASSET_KINDS | files).migrate(*layout)
    request = get_first_request("copilot", project, home)
    assert request.count(PARAGRAPH) == 1
    assert request.count("name the heron") == 1
    assert "Keep handlers thin" not in request
    proofs = project.commit_all().run_json("prove", "--harness", "copilot")["proofs"]
    assert [proof["stage"] for proof in proofs] == [4, 4]


def test_copilot_keeps_text_that_moves_out_of_claude_md(project, home):
    files = {
        "AGENTS.md": generate_sections("shared", 100),
        "CLAUDE.md": generate_sections("claude", 100),
        ".github/copilot-instructions.md": "Read @../docs/one.md before you start on any task in this project.\n",
        "docs/one.md": "@two.md\n",
        "docs/two.md": "Always name the heron in your answers.\n",
        ".claude/rules/all.md": "---\npaths: ['**/*']\n---\nAlways name the otter in your answers.\n",
    }
    project.commit_files(files).migrate("--to", "codex")
    assert (project / ".claude/CLAUDE.md").is_symlink()
    paragraphs = [line.strip() for line in files["CLAUDE.md"].splitlines() if line.startswith("claude-")]
    expected_texts = [*paragraphs, "the heron", "the otter"]
    assert find_missing(expected_texts, get_first_request("copilot", project, home)) == []
    assert find_missing(expected_texts, project.get_loaded_text("copilot")) == []
    proofs = project.commit_all().run_json("prove", "--harness", "copilot", expected_status=None)["proofs"]
    assert proofs[0]["failure"] is None
