"""Input that exceeds the size and nesting limits, untrusted clones, and unusual repositories."""

import json
import resource
import shutil
import subprocess

import pytest
from samples import INSTRUCTIONS, PARAGRAPH, REVIEWER, TO_MAIN_HARNESSES, prefix_paths
from sandbox import CLI_COMMAND, Symlink, get_notes

MEMORY_LIMIT_BYTES = 2**30
# Each level of these YAML documents multiplies the size of the expanded value.
ALIAS_BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{level}: &a{level} [{f'*a{level - 1}, ' * 9}]\n" for level in range(1, 12)
)
MERGE_KEY_BOMB = "a0: &a0 {k: v}\n" + "".join(
    f"a{level}: &a{level} {{<<: [*a{level - 1}, *a{level - 1}]}}\n" for level in range(1, 60)
)
OVERSIZED_FILES = {
    "large text": ("GEMINI.md", "word " * 2**20),
    "nested JSON": (".mcp.json", '{"mcpServers":' + '{"a":' * 50_000 + "1" + "}" * 50_001),
    "less nested JSON": (".mcp.json", '{"mcpServers": {"s": {"command": "c", "env":' + '{"a":' * 400 + "1" + "}" * 403),
    "nested TOML": (".codex/config.toml", "a = " + "[" * 50_000 + "]" * 50_000),
    "aliases in an agent": (".claude/agents/a.md", f"---\ndescription: d\n{ALIAS_BOMB}---\nText.\n"),
    "nested front matter": (".claude/agents/a.md", "---\ndescription: d\nx: " + "[" * 50_000 + "\n---\nText.\n"),
    "merge keys": (".claude/agents/a.md", f"---\ndescription: d\n{MERGE_KEY_BOMB}---\nText.\n"),
    "recursive alias": (".claude/agents/a.md", "---\ndescription: d\nx: &x [*x]\n---\nText.\n"),
    "aliases in a command": (".claude/commands/a.md", f"---\ndescription: d\n{ALIAS_BOMB}---\nText.\n"),
    "aliases in a skill": (".claude/skills/a/SKILL.md", f"---\ndescription: d\n{ALIAS_BOMB}---\nText.\n"),
    "aliases in a profile": (".agents/a.agent.yaml", f'oap: "1.0"\n{ALIAS_BOMB}'),
}
SYMLINK_PATHS = """
    .mcp.json .claude/settings.json .claude/agents .claude/skills .codex opencode.json .cursor/rules
    .brain/instructions.md .brain/MEMORY.md .brain/mcp.yaml .brain/permissions.yaml
    .brain/commands .brain/skills .brain/agents .brain/rules .brain/only .brain/private
    .brain/agents/reviewer/SOUL.md .brain/agents/reviewer/MEMORY.md .brain/agents/reviewer/agent.yaml
    .brain/agents/reviewer/brief.generated.md .brain/agents/reviewer/skills .brain/agents/reviewer/state.yaml
""".split()
COMMANDS_THAT_OPEN_BRAIN = (
    ("sync", "--yes", "--prefer", "both", "--allow-degraded", *TO_MAIN_HARNESSES, "--to", "oap,cursor"),
    ("memory", "add", "A fact."),
    ("memory", "add", "--agent", "reviewer", "A fact."),
    ("memory", "list"),
    ("show", "--agent", "reviewer"),
    ("export", "oap", "--agent", "reviewer", "--out", "out"),
    ("eject", "--yes"),
)


def limit_memory():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES))


def write_outside_files(home):
    """Write `directory/` and a `file.EXTENSION` of each type, all of which contain the word OUTSIDE."""
    markdown = "---\ndescription: OUTSIDE\n---\nOUTSIDE text.\n"
    servers = {"OUTSIDE": {"command": "c"}}
    settings = json.dumps({"mcpServers": servers, "servers": servers, "summary": "OUTSIDE"})
    names = ("a.md", "a.mdc", "claude.md", "MEMORY.md", "a/SKILL.md", "a/SOUL.md")
    home.write_files(prefix_paths("directory", dict.fromkeys(names, markdown)))
    home.write_files({"file.md": markdown, "file.json": settings, "file.yaml": settings})


@pytest.mark.parametrize(("name", "text"), OVERSIZED_FILES.values(), ids=OVERSIZED_FILES)
def test_file_that_exceeds_limit_is_skipped(project, name, text):
    project.write_files({"CLAUDE.md": INSTRUCTIONS, name: text})
    command = [*CLI_COMMAND, "migrate", "--yes", "--json"]
    process = subprocess.run(command, cwd=project.root, capture_output=True, text=True, preexec_fn=limit_memory)
    assert process.returncode == 0, process.stderr[-500:]
    assert get_notes(json.loads(process.stdout), "skipped", name)
    assert project.read_text(name) == text
    project.assert_in_sync()


@pytest.mark.parametrize("name", SYMLINK_PATHS)
def test_symlink_that_leaves_repository_is_neither_read_nor_written(project, home, name):
    write_outside_files(home)
    before = home.take_snapshot()
    files = {
        "CLAUDE.md": INSTRUCTIONS,
        ".claude/agents/reviewer.md": REVIEWER,
        ".gemini/settings.json": '{"mcpServers": {"s": {"command": "c"}}}',
    }
    project.commit_files(files).migrate("--to", "codex")
    path = project / name
    if path.is_dir():
        shutil.rmtree(path)
    target_name = f"file{path.suffix}" if path.suffix else "directory"
    project.write_files({name: Symlink(home / target_name)})

    for args in COMMANDS_THAT_OPEN_BRAIN:
        assert "OUTSIDE" not in project.run_cli(*args, expected_status=None).output
    assert home.take_snapshot() == before
    assert "OUTSIDE" not in str(project.take_snapshot())


@pytest.fixture
def unusual_project(project):
    """Non-ASCII paths with spaces and a submodule, migrated without symlinks."""
    files = {
        "CLAUDE.md": INSTRUCTIONS,
        "пакет one/CLAUDE.md": "Package.\n",
        ".claude/skills/技能 a/SKILL.md": "Skill.\n",
        ".claude/agents/r.md": REVIEWER,
        ".claude/commands/go.md": "Go.\n",
        ".claude/settings.json": '{"permissions": {"deny": ["Bash(rm *)"]}}\n',
    }
    submodule = project.commit_files(files).clone("submodule")
    project.run_git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(submodule.root), "sub")
    project.commit_all().migrate("--no-links", *TO_MAIN_HARNESSES)
    return project


def test_submodule_is_not_modified(unusual_project):
    assert unusual_project.run_git("-C", "sub", "status", "--short").stdout == ""


def test_package_with_non_ascii_path_loads_instructions_once(unusual_project):
    assert unusual_project.get_loaded_text("codex", "пакет one").count(PARAGRAPH) == 1


def test_clone_with_windows_git_settings_is_in_sync(unusual_project):
    clone = unusual_project.commit_all().clone("windows", "-c", "core.autocrlf=true", "-c", "core.symlinks=false")
    assert "\r\n" in clone.read_text("AGENTS.md")
    clone.assert_in_sync()
