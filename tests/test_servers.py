"""MCP servers."""

import json

import pytest
from samples import TO_MAIN_HARNESSES, TOKEN
from sandbox import get_notes

TRACKER = {"command": "tracker", "args": ["--stdio"], "env": {"TRACKER_TOKEN": "${TRACKER_TOKEN}"}}
WIKI = {"type": "http", "url": "https://wiki.test/mcp", "headers": {"Authorization": "Bearer ${WIKI}"}}
CODEX_CONFIG = ".codex/config.toml"
GEMINI_SETTINGS = ".gemini/settings.json"


def format_servers(**servers):
    return json.dumps({"mcpServers": servers}, indent=2)


SERVERS_WITH_TOKEN = format_servers(tracker=TRACKER | {"env": {"TRACKER_TOKEN": TOKEN}})


@pytest.fixture
def server_project(project):
    """Two servers for Claude Code, and commented settings for Codex and Gemini CLI. Not migrated."""
    files = {
        ".mcp.json": format_servers(tracker=TRACKER, wiki=WIKI),
        CODEX_CONFIG: "# mine\nmodel = 'x'\n",
        GEMINI_SETTINGS: '{\r\n  // mine\r\n  "ui": {},\r\n}\r\n',
    }
    return project.commit_files(files)


@pytest.fixture
def private_server_project(project):
    """An ignored .mcp.json with a literal token. Not migrated."""
    return project.commit_files({".gitignore": ".mcp.json\n", ".mcp.json": SERVERS_WITH_TOKEN, GEMINI_SETTINGS: "{}"})


@pytest.fixture
def filtered_server_project(project):
    """A server that is restricted to one tool. Not migrated."""
    return project.commit_files({GEMINI_SETTINGS: format_servers(db={"command": "db", "includeTools": ["query"]})})


def test_servers_are_translated_for_each_harness(server_project):
    server_project.migrate(*TO_MAIN_HARNESSES)
    assert server_project.read_settings(CODEX_CONFIG)["mcp_servers"] == {
        "tracker": {"command": "tracker", "args": ["--stdio"], "env_vars": ["TRACKER_TOKEN"]},
        "wiki": {"url": WIKI["url"], "bearer_token_env_var": "WIKI"},
    }
    assert server_project.read_settings(GEMINI_SETTINGS)["mcpServers"]["wiki"]["httpUrl"] == WIKI["url"]
    opencode_tracker = server_project.read_settings("opencode.json")["mcp"]["tracker"]
    assert opencode_tracker["environment"] == {"TRACKER_TOKEN": "{env:TRACKER_TOKEN}"}


def test_settings_files_keep_comments_and_formatting(server_project):
    server_project.migrate(*TO_MAIN_HARNESSES)
    assert server_project.read_text(".mcp.json") == format_servers(tracker=TRACKER, wiki=WIKI)
    assert server_project.read_text(CODEX_CONFIG).startswith("# mine\nmodel = 'x'\n")
    assert server_project.read_text(GEMINI_SETTINGS).startswith('{\r\n  // mine\r\n  "ui": {},\r\n')


def test_undo_restores_settings_files(server_project):
    before = server_project.take_snapshot()
    server_project.migrate(*TO_MAIN_HARNESSES)
    server_project.undo()
    assert server_project.take_snapshot() == before


def test_literal_token_stays_in_its_file(private_server_project):
    assert TOKEN not in private_server_project.migrate(*TO_MAIN_HARNESSES)
    assert private_server_project.find_files_containing(TOKEN) == [".mcp.json"]


def test_ignored_server_is_exported_but_not_committable(private_server_project):
    private_server_project.migrate(*TO_MAIN_HARNESSES)
    assert "tracker" in private_server_project.read_text(CODEX_CONFIG)
    assert "tracker" not in private_server_project.read_committable_text()
    private_server_project.commit_all().clone().run_cli("check")


def test_update_from_brain_keeps_literal_token(private_server_project):
    private_server_project.migrate(*TO_MAIN_HARNESSES)
    private_server_project.replace_text(".brain/private/mcp.yaml", "--stdio", "--quiet")
    assert TOKEN not in private_server_project.sync()
    assert private_server_project.read_text(".mcp.json") == SERVERS_WITH_TOKEN.replace("--stdio", "--quiet")


def test_later_import_adds_new_server_and_conflicts_on_different_one(project):
    project.commit_files({".mcp.json": format_servers(tracker=TRACKER)}).migrate()
    gemini_servers = format_servers(tracker=TRACKER | {"args": ["--gemini"]}, docs={"command": "docs"})
    project.write_files({GEMINI_SETTINGS: gemini_servers})
    assert project.get_drift() == {("hoarded", GEMINI_SETTINGS)}
    project.run_cli("sync", "--yes", expected_status=1)
    project.sync("--prefer", "both")
    assert project.read_settings(".mcp.json")["mcpServers"] == {"tracker": TRACKER, "docs": {"command": "docs"}}
    assert project.read_settings(GEMINI_SETTINGS)["mcpServers"]["tracker"]["args"] == ["--gemini"]


def test_filtered_server_is_not_exported_to_harness_without_tool_filter(filtered_server_project):
    assert "--allow-degraded" in filtered_server_project.migrate("--to", "claude")
    assert not (filtered_server_project / ".mcp.json").exists()


def test_widened_tool_filter_is_restored(filtered_server_project):
    filtered_server_project.migrate("--to", "codex")
    filtered_server_project.replace_text(CODEX_CONFIG, '["query"]', '["query", "drop"]')
    assert filtered_server_project.get_drift() == {("widened", CODEX_CONFIG)}
    filtered_server_project.sync()
    assert filtered_server_project.read_settings(CODEX_CONFIG)["mcp_servers"]["db"]["enabled_tools"] == ["query"]


def test_user_level_server_is_exported_but_not_committed(home):
    claude_state = json.dumps({"oauthAccount": "FAKESECRET", "mcpServers": {"tracker": TRACKER}})
    home.write_files({".claude.json": claude_state, ".codex/AGENTS.md": "Hi.\n"}).migrate()
    assert home.read_text(".claude.json") == claude_state
    assert "tracker" in home.read_text(CODEX_CONFIG)
    assert "tracker" in home.read_text(".brain/private/mcp.yaml")
    assert "tracker" not in home.run_git("-C", ".brain", "log", "-p").stdout


def test_malformed_settings_file_is_skipped(project):
    project.commit_files({".mcp.json": format_servers(tracker=TRACKER), GEMINI_SETTINGS: '{\n"a": }'})
    notes = get_notes(project.migrate_as_json(), "skipped", GEMINI_SETTINGS)
    assert notes[0]["line"] == 2
    assert project.read_text(GEMINI_SETTINGS) == '{\n"a": }'
