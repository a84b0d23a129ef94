"""Running a formatter on generated files is not drift, and nothing of it reaches the brain."""

import json
import re
import tomllib

import pytest
import tomlkit
import yaml
from samebrain.harnesses.codecs.agent_prompts import AgentPrompt, split_regions
from samebrain.harnesses.codecs.base import Location, NativeDocument
from samebrain.harnesses.codecs.comparison import compute_markdown_digest
from samebrain.harnesses.codecs.registry import get_codecs
from samebrain.harnesses.registry import HARNESSES
from samples import FACT, INSTRUCTIONS

BODY = """\
Read the *whole* change before you reply, and keep the **summary** short.

- Name each defect with its input.
- Propose a test for each defect.
"""
DESCRIPTION = "Reviews the team's changes and names each defect"
SERVER = {"command": "npx", "args": ["db-server"], "env": {"MODE": "test", "LOG_LEVEL": "info"}}
PERMISSIONS = {"deny": ["Bash(git push *)", "Bash(rm * --force)", "Read(**/.env)"]}
CLAUDE_FILES = {
    ".claude/commands/ship.md": f"---\ndescription: {DESCRIPTION}\n---\nShip $ARGUMENTS today.\n\n{BODY}",
    ".claude/agents/reviewer.md": f"---\nname: reviewer\ndescription: {DESCRIPTION}\ntools: Read, Grep\n---\n{BODY}",
    ".claude/skills/seed/SKILL.md": f"---\nname: seed\ndescription: {DESCRIPTION}\n---\n{BODY}",
    ".claude/settings.json": json.dumps({"permissions": PERMISSIONS}),
}
PROJECT_FILES = CLAUDE_FILES | {
    "CLAUDE.md": INSTRUCTIONS,
    ".mcp.json": json.dumps({"mcpServers": {"db": SERVER}}),
    ".cursor/rules/api.mdc": f"---\ndescription: {DESCRIPTION}\nalwaysApply: false\n---\nValidate *all* input.\n",
    ".cursor/rules/src.mdc": "---\nglobs: src/**,lib/**\nalwaysApply: false\n---\nKeep each handler thin.\n",
}
HOME_FILES = CLAUDE_FILES | {
    ".claude/CLAUDE.md": INSTRUCTIONS,
    ".gemini/settings.json": json.dumps({"mcpServers": {"db": SERVER}}),
}
FRONT_MATTER = re.compile(r"(?s)---\n(.*?\n)---\n")
# In OpenCode's `permission`, the last matching key wins, so sorting it changes its meaning.
ORDERED_KEY = "permission"


def sort_keys(value):
    if isinstance(value, list):
        return [sort_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {key: value[key] if key == ORDERED_KEY else sort_keys(value[key]) for key in sorted(value)}


def rewrap_lines(body):
    """Break each paragraph, list item, quotation and comment after its second word."""
    body = re.sub(r"(?m)^([A-Z<]\S* \S+) ", r"\1\n", body)
    body = re.sub(r"(?m)^- (\S+ \S+) ", r"- \1\n  ", body)
    return re.sub(r"(?m)^> (\S+ \S+) ", r"> \1\n> ", body)


def restyle_markdown(body):
    """Change bullets and emphasis, escape dollar signs in the preamble, and add blank lines around comments."""
    body = re.sub(r"(?m)^- ", "* ", body)
    body = re.sub(r"\*\*(\w+)\*\*", r"__\1__", body)
    body = re.sub(r"\*(\w+)\*", r"_\1_", body)
    body = body.replace("and $0 its", r"and \$0 its")
    return "\n" + re.sub(r"(?m)^(<!--.*-->)$", r"\n\1\n", body)


def requote_front_matter(header):
    """Sort the keys, and write each string in single quotation marks."""
    lines = []
    for key, value in sort_keys(yaml.safe_load(header)).items():
        text = "'" + value.replace("'", "''") + "'" if isinstance(value, str) else json.dumps(value)
        lines.append(f"{key}: {text}\n")
    return "".join(lines)


def fold_description(header):
    def format_folded(match):
        words = yaml.safe_load(match[0])["description"].split()
        return "description: >\n" + "\n".join(f"  {word}" for word in words)

    return re.sub(r"(?m)^description: .+$", format_folded, header)


def transform_markdown(text, transform_header=str, transform_body=str):
    front_matter = FRONT_MATTER.match(text)
    if front_matter is None:
        return transform_body(text)
    return f"---\n{transform_header(front_matter[1])}---\n{transform_body(text[front_matter.end() :])}"


def reformat_settings(path, text):
    if path.endswith(".json"):
        return json.dumps(sort_keys(json.loads(text)), indent="\t")
    if path.endswith(".toml"):
        return tomlkit.dumps(sort_keys(tomllib.loads(text)))
    if path.endswith(".yaml"):
        return yaml.safe_dump(yaml.safe_load(text), indent=6, width=30)
    return text.replace("(pattern=", "(\n    pattern = ").replace(", decision=", ",\n    decision = ")


def is_markdown(path):
    return path.endswith((".md", ".mdc"))


def rewrap_and_fold(path, text):
    return transform_markdown(text, fold_description, rewrap_lines) if is_markdown(path) else text


def restyle_and_sort(path, text):
    if is_markdown(path):
        return transform_markdown(text, requote_front_matter, restyle_markdown)
    return reformat_settings(path, text)


def add_bom_and_crlf(path, text):
    return "\ufeff" + text.replace("\n", "\r\n")


def read_contents(sandbox):
    """Map each path to its content, except for the git directory of a home brain."""
    snapshot = sandbox.take_snapshot()
    return {path: state.content for path, state in snapshot.items() if not path.startswith(".brain/.git/")}


def list_generated_files(sandbox):
    """Return the regular files that samebrain wrote, in the brain and outside it."""
    paths = []
    for path, state in sandbox.take_snapshot().items():
        # Without symlinks, .agents/skills holds the source of each skill.
        is_source = path.startswith((".brain/", ".agents/skills/", "AGENTS.md")) and not path.endswith(
            "brief.generated.md"
        )
        has_known_format = is_markdown(path) or path.endswith((".json", ".toml", ".yaml", ".rules"))
        # A byte order mark hides Gemini CLI's import, and a bullet is part of a fact in Hermes's memory.
        is_exception = path.endswith(("GEMINI.md", "memories/MEMORY.md")) or path.startswith(".cache/")
        if isinstance(state.content, bytes) and has_known_format and not is_source and not is_exception:
            paths.append(path)
    return paths


@pytest.fixture(params=["project", "project_without_links", "home"])
def synced_sandbox(request, project, home):
    """A brain with every kind of asset, exported to every harness."""
    sandbox = home if request.param == "home" else project
    if sandbox.is_home:
        sandbox.write_files(HOME_FILES)
    else:
        sandbox.commit_files(PROJECT_FILES)
    layout_args = ["--no-links"] if request.param == "project_without_links" else []
    sandbox.run_cli("migrate", "--yes", "--to", ",".join(HARNESSES), "--allow-degraded", *layout_args)
    sandbox.write_files({".brain/MEMORY.md": f"- {FACT}\n", ".brain/agents/reviewer/MEMORY.md": f"- {FACT}\n"})
    sandbox.run_cli("sync", "--yes")
    return sandbox


@pytest.mark.parametrize("reformat", [rewrap_and_fold, restyle_and_sort, add_bom_and_crlf])
def test_reformatting_is_not_drift_and_changes_nothing(synced_sandbox, reformat):
    drift_before = synced_sandbox.get_drift()
    old_texts = {path: synced_sandbox.read_text(path) for path in list_generated_files(synced_sandbox)}
    new_texts = {path: reformat(path, text) for path, text in old_texts.items()}
    assert sum(new_texts[path] != old_texts[path] for path in old_texts) >= 10
    snapshot = read_contents(synced_sandbox.write_files(new_texts))

    assert synced_sandbox.get_drift() == drift_before
    synced_sandbox.run_cli("sync", "--yes")
    assert read_contents(synced_sandbox) == snapshot


@pytest.mark.parametrize("path", [".codex/skills/ship/SKILL.md", ".kimi-code/skills/ship/SKILL.md"])
def test_edit_to_rewrapped_skill_command_is_imported_without_preamble(project, path):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS, ".claude/commands/ship.md": "Ship it.\n"})
    project.migrate("--to", "codex,kimi")
    project.replace_text(path, "only when", "only\nwhen")
    project.replace_text(path, "Ship it.", "Ship it today.")
    project.sync()
    assert project.read_text(".brain/commands/ship.md") == "Ship it today.\n"


def test_regions_are_found_if_markers_are_wrapped():
    body = AgentPrompt("Persona.", brief="Brief.", memory="Memory.").render_body()
    assert split_regions(body.replace(" ", "\n")) == {
        "body": "Persona.\n",
        "brief": "\nBrief.\n",
        "memory": "\nMemory.\n",
    }


def test_key_order_in_oap_state_is_ignored():
    codec = get_codecs("oap").agents
    location = Location(".agents/reviewer.agent.yaml", "reviewer")
    document = NativeDocument({"state": {"facts": [{"text": FACT, "id": "one"}]}})
    sorted_document = NativeDocument(sort_keys(document.fields))
    assert codec.canonicalize_document(document, location) == codec.canonicalize_document(sorted_document, location)


@pytest.mark.parametrize(
    ("text", "reformatted_text"),
    [
        ("> - one\n> - two three\n", "> * one\n> * two\n>   three\n"),
        ("Use a_b and 2 * 3.\n", "Use a\\_b and 2 \\* 3.\n"),
        ("|a|b|\n|-|:-:|\n|1|2|\n", "| a   |  b  |\n| --- | :-: |\n| 1   |  2  |\n"),
        ("Run:\n\n    make test\n", "Run:\n\n```\nmake test\n```\n"),
        ("1. Run this:\n   ```\n   make\n   ```\n", "1.  Run\n    this:\n\n    ```\n    make\n    ```\n"),
        ("<!-- x: start -->\n- one\n<!-- x: end -->\n", "<!-- x:\nstart -->\n\n* one\n\n<!--x: end-->\n"),
    ],
)
def test_markdown_digest_ignores_formatting(text, reformatted_text):
    assert compute_markdown_digest(text) == compute_markdown_digest(reformatted_text)


@pytest.mark.parametrize(
    ("text", "edited_text"),
    [
        ("Always push.\n", "Never push.\n"),
        ("Run `rm \\*`.\n", "Run `rm *`.\n"),
        ("Use a_b.\n", "Use a*b.\n"),
        ("```\nif a:\n    b\nc\n```\n", "```\nif a:\n    b\n    c\n```\n"),
        ("> Push.\n", "Push.\n"),
        ("|a|\n|-|\n|1|2|\n", "|a|\n|-|\n|1|3|\n"),
    ],
)
def test_markdown_digest_detects_edit(text, edited_text):
    assert compute_markdown_digest(text) != compute_markdown_digest(edited_text)
