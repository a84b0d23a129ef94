"""OpenClaw workspaces."""

import pytest
from samebrain.brain.assemble import load_agent
from samples import INSTRUCTIONS, OPENCLAW_WORKSPACE, TOKEN, prefix_paths

CONFIG_PATH = ".openclaw/openclaw.json"
IMPLICIT_CONFIG = "{ // mine\n  gateway: { auth: { token: 'FAKESECRET' } },\n}\n"
ENTRIES_CONFIG = """\
{ agents: { entries: {
  // mine
  ada: { workspace: '~/.openclaw/w', tools: { deny: ['exec'] }, },
} } }
"""
LIST_CONFIG = '{ agents: { list: [{ id: "ada", /* mine */ workspace: "w", cwd: "/x" }] } }\n'

each_config = pytest.mark.parametrize(
    ("config", "workspace_name", "agent_name"),
    [(IMPLICIT_CONFIG, "workspace", "main"), (ENTRIES_CONFIG, "w", "ada"), (LIST_CONFIG, "w", "ada")],
    ids=["implicit", "entries", "list"],
)


def write_workspace(home, config, workspace_name):
    return home.write_files({CONFIG_PATH: config} | prefix_paths(f".openclaw/{workspace_name}", OPENCLAW_WORKSPACE))


@pytest.fixture
def imported_project(project, home):
    home.write_files(prefix_paths("download", OPENCLAW_WORKSPACE))
    project.commit_all().migrate("--from", home / "download", "--to", "claude")
    return project


@pytest.mark.parametrize("directory", ["../home/download", ".brain/agents/ada-heron"], ids=["source", "brain"])
def test_load_agent_reads_workspace_files_in_order(imported_project, directory):
    name, role, prompt, skills = load_agent((imported_project / directory).resolve())
    assert (name, role) == ("Ada Heron", "Plans the week")
    assert [skill.name for skill in skills] == ["ship"]
    offsets = [prompt.index(text) for text in ("patient", "Ada Heron", "Likes tea", "Tasks.", "Master.", "Entry.")]
    assert offsets == sorted(offsets)


def test_imported_workspace_becomes_claude_agent(imported_project):
    assert "Master." in imported_project.read_text(".claude/agents/ada-heron.md")


def test_import_keeps_memory_private_and_omits_env_file(imported_project):
    assert "Likes tea" not in imported_project.read_committable_text()
    assert imported_project.find_files_containing("FAKESECRET") == []


@each_config
def test_agent_moves_to_brain_hermes_and_claude(home, config, workspace_name, agent_name):
    before = write_workspace(home, config, workspace_name).take_snapshot()
    output = home.migrate("--to", "hermes,claude")
    assert f'"~/.brain/agents/{agent_name}"' in home.read_text(CONFIG_PATH)
    assert " mine" in home.read_text(CONFIG_PATH)
    assert "patient heron" in home.read_text(f".claude/agents/{agent_name}.md")
    assert "patient heron" in home.read_text(f".hermes/profiles/{agent_name}/SOUL.md")
    assert "FAKESECRET" not in output + home.run_git("-C", ".brain", "log", "-p").stdout
    home.undo()
    assert home.take_snapshot() == before


@pytest.mark.parametrize(("config", "is_denied"), [(ENTRIES_CONFIG, True), (LIST_CONFIG, False)], ids=["deny", "none"])
def test_denied_exec_tool_becomes_denied_bash_in_claude(home, config, is_denied):
    write_workspace(home, config, "w").migrate("--to", "claude")
    assert ("Bash" in home.read_text(".claude/agents/ada.md")) == is_denied


def test_agent_keeps_its_workspace_if_a_file_cannot_be_imported(home):
    files = {
        ".openclaw/workspace/SOUL.md": "Heron.\n",
        ".openclaw/workspace/MEMORY.md": f"Use {TOKEN}\n",
        ".claude/CLAUDE.md": INSTRUCTIONS,
    }
    assert "keeps that workspace" in home.write_files(files).migrate()
    assert not (home / CONFIG_PATH).exists()
