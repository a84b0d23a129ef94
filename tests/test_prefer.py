"""`--prefer`, the provenance of a conflict's sides, and the merge of edited copies of assets."""

import json
import os
import shutil
from datetime import UTC, datetime

import pytest
from samebrain.core.errors import UsageError
from samebrain.importers.line_ranges import LineRange, find_key_lines
from samebrain.importers.preferences import validate_preference
from sandbox import Sandbox

INSTRUCTIONS = "# App\n\n- Store money as integer cents.\n"
STATEMENT = "Run the tests with `{} test` before each push."
RUNNERS = ("bazel", "cargo", "mix")
YEARS = (2020, 2022, 2024)


def render_markdown(body, **fields):
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in fields.items()) + f"---\n\n{body}\n"


def render_servers(**commands):
    return json.dumps({"mcpServers": {name: {"command": command} for name, command in commands.items()}}, indent=2)


def create_instructions(harness, runner):
    names = {"claude": "CLAUDE.md", "gemini": "GEMINI.md", "hermes": ".hermes.md"}
    return {names[harness]: f"- {STATEMENT.format(runner)}\n"}


def create_rule(harness, runner):
    statement = STATEMENT.format(runner)
    if harness == "cursor":
        return {".cursor/rules/ship.mdc": render_markdown(statement, alwaysApply="true")}
    return {f".{harness}/rules/ship.md": f"{statement}\n"}


def create_skill(harness, runner):
    manifest = render_markdown(STATEMENT.format(runner), name="ship", description="Ships.")
    return {f".{harness}/skills/ship/SKILL.md": manifest}


def create_skill_field(harness, runner):
    manifest = render_markdown("Ship it.", name="ship", description=f"Ships with {runner}.")
    return {f".{harness}/skills/ship/SKILL.md": manifest}


def create_skill_script(harness, runner):
    directory = f".{harness}/skills/ship"
    manifest = render_markdown("Ship it.", name="ship", description="Ships.")
    return {f"{directory}/SKILL.md": manifest, f"{directory}/run.sh": f"{runner} test\n"}


def create_command_files(harness, description, body):
    if harness == "gemini":
        return {".gemini/commands/ship.toml": f'description = "{description}"\nprompt = """\n{body}\n"""\n'}
    return {f".{harness}/commands/ship.md": render_markdown(body, description=description)}


def create_command(harness, runner):
    return create_command_files(harness, "Ships.", STATEMENT.format(runner))


def create_command_field(harness, runner):
    return create_command_files(harness, f"Ships with {runner}.", "Ship it.")


def create_agent(harness, runner):
    return {f".{harness}/agents/ship.md": render_markdown(STATEMENT.format(runner), name="ship", description="Ships.")}


def create_server(harness, runner):
    if harness == "codex":
        return {".codex/config.toml": f'[mcp_servers.build]\ncommand = "{runner}"\n'}
    return {".mcp.json" if harness == "claude" else ".gemini/settings.json": render_servers(build=runner)}


# For each kind of content: the function that creates one harness's copy, and three harnesses that can have one.
KINDS = {
    "instructions": (create_instructions, ("claude", "gemini", "hermes")),
    "rule": (create_rule, ("claude", "grok", "cursor")),
    "skill": (create_skill, ("claude", "gemini", "opencode")),
    "skill field": (create_skill_field, ("claude", "gemini", "opencode")),
    "skill script": (create_skill_script, ("claude", "gemini", "opencode")),
    "command": (create_command, ("claude", "gemini", "opencode")),
    "command field": (create_command_field, ("claude", "gemini", "opencode")),
    "agent": (create_agent, ("claude", "gemini", "opencode")),
    "server": (create_server, ("claude", "codex", "gemini")),
}


@pytest.fixture
def commit_in_year(project, monkeypatch):
    def commit(year, files=None):
        monkeypatch.setenv("GIT_AUTHOR_DATE", f"{year}-06-01T12:00:00Z")
        project.commit_files(files or {})

    return commit


@pytest.fixture
def commit_copies(commit_in_year):
    """Commit one copy for each index in `order`, from the oldest to the newest. Copy N names `RUNNERS[N]`."""

    def commit(kind, order):
        create_copy, harnesses = KINDS[kind]
        for year, index in zip(YEARS, order, strict=False):
            commit_in_year(year, create_copy(harnesses[index], RUNNERS[index]))

    return commit


def list_runners_in_brain(sandbox):
    """Return those of `RUNNERS` that occur in .brain or in AGENTS.md, the shared layout's instruction file."""
    return [
        runner
        for runner in RUNNERS
        if any(path.startswith((".brain/", "AGENTS.md")) for path in sandbox.find_files_containing(runner))
    ]


@pytest.mark.parametrize("order", [(0, 1), (1, 0), (0, 2, 1)], ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_newest_keeps_only_the_copy_with_the_latest_commit(project, commit_copies, kind, order):
    commit_copies(kind, order)
    project.migrate("--prefer", "newest")
    assert list_runners_in_brain(project) == [RUNNERS[order[-1]]]


@pytest.mark.parametrize(("copy_count", "index"), [(2, 0), (2, 1), (3, 2)])
@pytest.mark.parametrize("kind", KINDS)
def test_a_harness_keeps_only_its_own_copy(project, commit_copies, kind, copy_count, index):
    commit_copies(kind, range(copy_count))
    project.migrate("--prefer", KINDS[kind][1][index])
    assert list_runners_in_brain(project) == [RUNNERS[index]]


@pytest.mark.parametrize("prefer", ["brain", "agents"])
@pytest.mark.parametrize("kind", ["skill", "command", "agent", "server"])
def test_brain_keeps_the_first_imported_asset_in_a_first_migration(project, commit_copies, kind, prefer):
    commit_copies(kind, (0, 1))
    project.migrate("--prefer", prefer)
    assert list_runners_in_brain(project) == [RUNNERS[0]]


def test_brain_keeps_both_instructions_in_a_first_migration(project, commit_copies):
    commit_copies("instructions", (0, 1))
    project.migrate("--prefer", "brain")
    assert list_runners_in_brain(project) == list(RUNNERS[:2])


@pytest.mark.parametrize("prefer", ["agents", "codex", "kimi"])
def test_a_harness_matches_the_shared_file_that_it_reads(project, prefer):
    project.commit_files(create_instructions("claude", "bazel") | {"AGENTS.md": f"- {STATEMENT.format('cargo')}\n"})
    project.migrate("--prefer", prefer)
    assert list_runners_in_brain(project) == ["cargo"]


def test_a_harness_prefers_its_own_file_to_one_that_it_reads(project):
    project.commit_files(create_instructions("hermes", "bazel") | {"AGENTS.md": f"- {STATEMENT.format('cargo')}\n"})
    project.migrate("--prefer", "hermes")
    assert list_runners_in_brain(project) == ["bazel"]


def test_a_command_named_after_a_harness_does_not_match_it(project):
    project.commit_files(
        {".claude/commands/gemini.md": STATEMENT.format("bazel"), ".opencode/commands/gemini.md": "Use cargo."}
    )
    project.migrate("--prefer", "gemini")
    assert list_runners_in_brain(project) == ["bazel", "cargo"]


def test_an_unknown_preference_is_rejected_with_the_choices():
    with pytest.raises(UsageError, match="'clade'.*claude.*opencode.*agents, brain, newest, both"):
        validate_preference("clade")


def test_an_equal_copy_gives_its_date_to_the_side(project, commit_in_year):
    commit_in_year(2020, create_command("claude", "bazel"))
    commit_in_year(2022, create_command("opencode", "cargo"))
    commit_in_year(2024, create_command("gemini", "bazel"))
    project.migrate("--prefer", "newest")
    assert list_runners_in_brain(project) == ["bazel"]


def test_a_server_is_dated_by_its_own_entry(project, commit_in_year):
    commit_in_year(2020, {".mcp.json": render_servers(build="bazel")})
    commit_in_year(2022, create_server("gemini", "cargo"))
    commit_in_year(2024, {".mcp.json": render_servers(docs="serve-docs", build="bazel", search="serve-search")})
    project.migrate("--prefer", "newest")
    assert list_runners_in_brain(project) == ["cargo"]


@pytest.mark.parametrize(("edited", "other"), [("claude", "gemini"), ("gemini", "claude")])
def test_a_body_is_dated_by_the_blocks_that_differ(project, commit_in_year, edited, other):
    commit_in_year(2020, create_command_files(edited, "Old.", STATEMENT.format("bazel")))
    commit_in_year(2022, create_command_files(other, "Ships.", STATEMENT.format("cargo")))
    commit_in_year(2024, create_command_files(edited, "Ships.", STATEMENT.format("bazel")))
    project.migrate("--prefer", "newest")
    assert list_runners_in_brain(project) == ["cargo"]


@pytest.mark.parametrize(("edited", "other"), [("claude", "opencode"), ("opencode", "claude")])
def test_a_deleted_paragraph_is_dated_by_its_file(project, commit_in_year, edited, other):
    body = "Ship it.\n\n" + STATEMENT.format("bazel")
    commit_in_year(2020, create_command_files(edited, "Ships.", body))
    commit_in_year(2022, create_command_files(other, "Ships.", body))
    commit_in_year(2024, create_command_files(edited, "Ships.", "Ship it."))
    project.migrate("--prefer", "newest")
    assert list_runners_in_brain(project) == []


def test_an_open_conflict_shows_the_file_line_and_date_of_each_side(project, commit_copies):
    commit_copies("agent", (0, 1))
    output = project.run_cli("migrate", "--yes", expected_status=1).output
    assert ".claude/agents/ship.md:6 (2020-06-01)" in output
    assert ".gemini/agents/ship.md:6 (2022-06-01)" in output


@pytest.mark.parametrize("newer_name", ["workspace", "hermes"])
def test_newest_compares_a_profile_file_with_a_workspace_file(home, tmp_path, newer_name):
    workspace = Sandbox(tmp_path / "coder").write_files({"SOUL.md": STATEMENT.format("bazel") + "\n"})
    home.write_files({".hermes/profiles/coder/SOUL.md": STATEMENT.format("cargo") + "\n"})
    paths = {"workspace": workspace / "SOUL.md", "hermes": home / ".hermes/profiles/coder/SOUL.md"}
    for name, path in paths.items():
        timestamp = datetime(2024 if name == newer_name else 2020, 6, 1, tzinfo=UTC).timestamp()
        os.utime(path, (timestamp, timestamp))
    home.migrate("--from", workspace.root, "--prefer", "newest")
    assert list_runners_in_brain(home) == ["bazel" if newer_name == "workspace" else "cargo"]


# For each kind of content: the files to migrate, and two of their adapters by harness.
ADAPTERS = {
    "instructions": (
        {
            "AGENTS.md": f"{INSTRUCTIONS}- {STATEMENT.format('mix')}\n",
            ".hermes.md": INSTRUCTIONS,
            ".brain/only/codex.md": "Keep answers short.\n",
        },
        {"codex": "AGENTS.override.md", "hermes": ".hermes.md"},
    ),
    "command": (
        create_command("claude", "mix"),
        {"gemini": ".gemini/commands/ship.toml", "opencode": ".opencode/commands/ship.md"},
    ),
    "persona": (
        create_agent("claude", "mix"),
        {"claude": ".claude/agents/ship.md", "gemini": ".gemini/agents/ship.md"},
    ),
    "agent field": (
        {".claude/agents/ship.md": render_markdown("Ship it.", name="ship", description="Ships with mix.")},
        {"claude": ".claude/agents/ship.md", "gemini": ".gemini/agents/ship.md"},
    ),
    "server": (create_server("claude", "mix"), {"claude": ".mcp.json", "gemini": ".gemini/settings.json"}),
}


@pytest.mark.parametrize("prefer", ["newest", "the harness"])
@pytest.mark.parametrize("index", [0, 1])
@pytest.mark.parametrize("kind", ADAPTERS)
def test_two_adapters_that_edit_the_same_content_keep_their_origins(project, commit_in_year, kind, index, prefer):
    files, adapter_paths = ADAPTERS[kind]
    commit_in_year(2018, files)
    project.migrate("--no-links", "--to", "claude,codex,gemini,opencode")
    commit_in_year(2019)
    harnesses = list(adapter_paths)
    preferred_year, other_year = (2024, 2020) if prefer == "newest" else (2020, 2024)
    for harness, runner in zip(harnesses, RUNNERS, strict=False):
        project.replace_text(adapter_paths[harness], "mix", runner)
        commit_in_year(preferred_year if harness == harnesses[index] else other_year)
    project.sync("--prefer", "newest" if prefer == "newest" else harnesses[index])
    assert list_runners_in_brain(project) == [RUNNERS[index]]


BODY = (
    "Check the changelog first,\nand then the version.\n\n"
    "- Build the wheel.\n- Sign it.\n\n"
    "1. Tag.\n2. Push.\n3. Announce.\n\n"
    "Close the milestone.\n"
)
# For each kind of asset: its original file, its file in the brain, and a copied adapter.
BODY_PATHS = {
    "command": (".claude/commands/ship.md", ".brain/commands/ship.md", ".opencode/commands/ship.md"),
    "rule": (".cursor/rules/ship.mdc", ".brain/rules/ship.md", ".cursor/rules/ship.mdc"),
    "skill": (".claude/skills/ship/SKILL.md", ".agents/skills/ship/SKILL.md", ".claude/skills/ship/SKILL.md"),
    "agent": (".claude/agents/ship.md", ".brain/agents/ship/SOUL.md", ".claude/agents/ship.md"),
}


def migrate_body(project, kind, extra_field=""):
    """Migrate an asset whose body is `BODY`, and return the paths of its brain file and its adapter."""
    original_path, brain_path, adapter_path = BODY_PATHS[kind]
    project.commit_files({original_path: f"---\nname: ship\ndescription: Ships.\n{extra_field}---\n\n{BODY}"})
    project.migrate("--no-links", "--to", "claude,opencode")
    project.commit_all()
    return brain_path, adapter_path


@pytest.mark.parametrize("kind", BODY_PATHS)
def test_edits_to_different_paragraphs_merge_without_a_question(project, kind):
    brain_path, adapter_path = migrate_body(project, kind)
    project.replace_text(brain_path, "changelog", "release notes")
    project.replace_text(adapter_path, "milestone", "ticket")
    project.sync()
    expected_body = BODY.replace("changelog", "release notes").replace("milestone", "ticket")
    assert project.read_text(brain_path).endswith(expected_body)


@pytest.mark.parametrize("kind", BODY_PATHS)
def test_reformatting_does_not_reach_the_brain_with_a_real_edit(project, kind):
    brain_path, adapter_path = migrate_body(project, kind)
    expected_text = project.read_text(brain_path).replace("milestone", "ticket")
    for old, new in (("first,\nand", "first, and"), ("\n- ", "\n* "), ("milestone", "ticket")):
        project.replace_text(adapter_path, old, new)
    project.sync()
    assert project.read_text(brain_path) == expected_text


@pytest.mark.parametrize(
    "steps",
    ["1. Test.\n2. Tag.\n3. Push.\n4. Announce.\n", "1. Push.\n2. Announce.\n", "1. Push.\n2. Tag.\n3. Announce.\n"],
    ids=["inserted", "deleted", "moved"],
)
def test_an_edited_ordered_list_is_numbered_in_the_brain(project, steps):
    brain_path, adapter_path = migrate_body(project, "command")
    expected_text = project.read_text(brain_path).replace("1. Tag.\n2. Push.\n3. Announce.\n", steps)
    project.replace_text(adapter_path, "1. Tag.\n2. Push.\n3. Announce.\n", steps)
    project.replace_text(adapter_path, "first,\nand", "first, and")
    project.sync()
    assert project.read_text(brain_path) == expected_text


def copy_without_history(project):
    """Return a copy of `project` that has neither git history nor local state, and so no merge base."""
    root = project.root.parent / "unpacked"
    shutil.copytree(project.root, root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    return Sandbox(root)


@pytest.mark.parametrize("is_brain_edited", [True, False])
@pytest.mark.parametrize("kind", BODY_PATHS)
def test_without_a_base_an_added_paragraph_is_a_conflict(project, kind, is_brain_edited):
    brain_path, adapter_path = migrate_body(project, kind)
    project.replace_text(brain_path if is_brain_edited else adapter_path, "Close the", "Notify support.\n\nClose the")
    unpacked = copy_without_history(project)
    snapshot = unpacked.take_snapshot()
    assert "1 conflict" in unpacked.run_cli("sync", "--yes", expected_status=1).output
    assert unpacked.take_snapshot() == snapshot


def test_without_a_base_a_file_that_one_copy_of_a_skill_lacks_is_a_conflict(project):
    migrate_body(project, "skill")
    unpacked = copy_without_history(project.write_files({".claude/skills/ship/run.sh": "bazel test\n"}))
    assert "1 conflict" in unpacked.run_cli("sync", "--yes", expected_status=1).output
    unpacked.sync("--prefer", "claude")
    assert unpacked.read_text(".agents/skills/ship/run.sh") == "bazel test\n"


@pytest.mark.parametrize(
    ("adapter_tools", "expected_tools"), [("Read, Grep, Bash", "Read, Grep"), ("Read", "Read"), ("Bash, Grep", "Grep")]
)
def test_without_a_base_a_skill_gets_the_tools_that_both_sides_allow(project, adapter_tools, expected_tools):
    brain_path, adapter_path = migrate_body(project, "skill", "allowed-tools: Read, Grep\n")
    project.replace_text(adapter_path, "Read, Grep", adapter_tools)
    unpacked = copy_without_history(project)
    unpacked.sync("--prefer", "claude")
    assert f"allowed-tools: {expected_tools}\n" in unpacked.read_text(brain_path)


def test_without_a_base_an_agent_gains_restrictions_and_no_tools(project):
    _, adapter_path = migrate_body(project, "agent", "tools: Read, Grep\n")
    project.replace_text(adapter_path, "Read, Grep", "Read, Bash")
    unpacked = copy_without_history(project)
    unpacked.sync("--prefer", "claude")
    assert "tools: Read\n" in unpacked.read_text(adapter_path)


@pytest.mark.parametrize("is_brain_edited", [True, False])
def test_without_a_base_a_disabled_server_stays_disabled(project, is_brain_edited):
    project.commit_files(create_server("codex", "bazel")).migrate()
    if is_brain_edited:
        project.replace_text(".brain/mcp.yaml", "    command: bazel\n", "    command: bazel\n    enabled: false\n")
    else:
        project.append_text(".codex/config.toml", "enabled = false\n")
    unpacked = copy_without_history(project)
    unpacked.sync("--prefer", "codex" if is_brain_edited else "brain")
    assert unpacked.read_settings(".brain/mcp.yaml")["servers"]["build"]["enabled"] is False


@pytest.mark.parametrize(
    ("path", "text", "expected_lines"),
    [
        ("a.json", '{\n\t// c\n\t"s": {\n\t\t"x": {},\n\t\t"db": {\n\t\t\t"k": 1\n\t\t}\n\t}\n}\n', LineRange(5, 2)),
        ("a.json", '{"s":{"db":{"k":1}}}', LineRange(1, 1)),
        ("a.json", '{"s": []}', None),
        ("a.yaml", "s:\n  db:\n    k: |\n      v\n  x: 1\n", LineRange(2, 3)),
        ("a.toml", '[s.x]\nk = 1\n\n[s."db"]\nk = [\n  1,\n]\n[s.db.env]\nA = "b"\n\n[t]\n', LineRange(4, 6)),
        ("a.toml", "[s]\nx = 1\ndb = { k = 1 }\n", LineRange(3, 1)),
        ("a.md", "---\nt: a: b\ns:\n  db: 1\nu: 2\n---\n", LineRange(3, 2)),
    ],
)
def test_find_key_lines_returns_the_lines_of_one_entry(path, text, expected_lines):
    assert find_key_lines(text, path, ("s", "db")) == expected_lines
