"""Merging instruction files that differ."""

import random

import pytest
from samebrain.core.markdown.blocks import filter_content_blocks, split_blocks
from samebrain.harnesses.registry import HARNESSES
from samples import LAYOUTS, SHARED_LAYOUT
from sandbox import get_notes

LONG_SENTENCE = "Database migrations are never edited once they have been released."
WORDS = "alpha brisk cedar delta ember fjord gamma haven ionic jolly kayak lemon maple north olive piano quilt".split()
BLOCK_TEMPLATES = ("{}.\n", "- {}\n", "- {}\n", "1. {}\n", "```\n{}\n```\n", "{}:\n", "- {}\n  - sub item\n")


def merge_texts(project, agents_text, claude_text):
    project.commit_files({"AGENTS.md": agents_text, "CLAUDE.md": claude_text}).migrate(*SHARED_LAYOUT)
    return project.read_text("AGENTS.md")


@pytest.mark.parametrize(
    ("agents_text", "claude_text", "expected"),
    [
        pytest.param(
            "## A\n\n- one two\n  three\n",
            "## A\n\n*   one   two three\n",
            "## A\n\n- one two\n  three\n",
            id="formatting",
        ),
        pytest.param(
            "## A\n\na.\n\n## C\n\nc.\n",
            "## A\n\na.\n\n## B\n\nb.\n\n## C\n\nc.\n",
            "## A\n\na.\n\n## B\n\nb.\n\n## C\n\nc.\n",
            id="section order",
        ),
        pytest.param(
            "## A\n\na.\n\n## B\n\nb.\n",
            "## B\n\nb.\n\nmore.\n\n## A\n\na.\n",
            "## A\n\na.\n\n## B\n\nb.\n\nmore.\n",
            id="reordered",
        ),
        pytest.param(
            "## A\n\n- apples\n- cherries\n",
            "## A\n\n* apples\n* bread\n* cherries\n",
            "## A\n\n- apples\n- bread\n- cherries\n",
            id="list markers",
        ),
        pytest.param(
            "1. fetch\n2. push\n", "1. fetch\n2. rebase\n3. push\n", "1. fetch\n2. rebase\n3. push\n", id="numbering"
        ),
        pytest.param(
            "1. fetch\n1. push\n",
            "1. fetch\n1. rebase\n1. push\n",
            "1. fetch\n1. rebase\n1. push\n",
            id="lazy numbering",
        ),
        pytest.param(
            "- apples\n- bread\n",
            "- apples\n\nA paragraph.\n",
            "- apples\n- bread\n\nA paragraph.\n",
            id="list is not split",
        ),
        pytest.param(
            "- fruit\n  - apples\n",
            "- fruit\n    * apples\n    * plums\n",
            "- fruit\n  - apples\n  - plums\n",
            id="sub-items",
        ),
        pytest.param(
            "## Do\n\n- use mocks\n",
            "## Avoid\n\n- use mocks\n",
            "## Do\n\n- use mocks\n\n## Avoid\n\n- use mocks\n",
            id="do and avoid",
        ),
        pytest.param(
            f"## Do\n\n- {LONG_SENTENCE}\n",
            f"## Don't\n\n- {LONG_SENTENCE}\n",
            f"## Do\n\n- {LONG_SENTENCE}\n\n## Don't\n\n- {LONG_SENTENCE}\n",
            id="long do and don't",
        ),
        pytest.param(
            "Front end:\n\n- lint\n",
            "Back end:\n\n- lint\n",
            "Front end:\n\n- lint\n\nBack end:\n\n- lint\n",
            id="list introductions",
        ),
        pytest.param(
            f"## Data\n\n{LONG_SENTENCE}\n",
            f"## Schema\n\n{LONG_SENTENCE}\n",
            f"## Data\n\n{LONG_SENTENCE}\n",
            id="renamed heading",
        ),
        pytest.param(
            "## 1. Tests 🧪\n\na.\n", "### tests\n\nb.\n", "## 1. Tests 🧪\n\na.\n\nb.\n", id="heading decoration"
        ),
        pytest.param(
            "a.\n",
            f"{LONG_SENTENCE}\n\nb.\n\n{LONG_SENTENCE}\n",
            f"a.\n\n{LONG_SENTENCE}\n\nb.\n\n{LONG_SENTENCE}\n",
            id="repeats within one file",
        ),
        pytest.param("## A\r\n\r\na.\r\n", "\ufeff## A\n\nb.", "## A\r\n\r\na.\r\n\r\nb.", id="line endings and BOM"),
        pytest.param("a.", "b.\n", "a.\n\nb.\n", id="no final newline"),
        pytest.param("```\nopen\n", "## B\n\nb.\n", "```\nopen\n```\n\n## B\n\nb.\n", id="unclosed fence"),
        pytest.param(
            "所有函数都必须\n有测试。\n",
            "所有函数都必须有测试。\n",
            "所有函数都必须\n有测试。\n",
            id="Chinese wrapping",
        ),
        pytest.param(
            "# Shop\n\n## A\n\na.\n",
            "# Shop: Claude Code guide\n\n## A\n\nb.\n",
            "# Shop\n\n## A\n\na.\n\nb.\n",
            id="titles",
        ),
        pytest.param(
            "## A\n\na.\n", "---\ntitle: x\n---\nb.\n", "---\ntitle: x\n---\nb.\n\n## A\n\na.\n", id="front matter"
        ),
        pytest.param("a.\n", "See [AGENTS.md](AGENTS.md) for all instructions.\n", "a.\n", id="prose pointer"),
        pytest.param("a.\n", "@AGENTS.md\nb.\n", "a.\n\nb.\n", id="import pointer"),
        pytest.param(
            "a.\n",
            "See AGENTS.md. Never push to main.\n",
            "a.\n\nSee AGENTS.md. Never push to main.\n",
            id="more than a pointer",
        ),
        pytest.param("## C\n\nc.\n", "## C++\n\nd.\n", "## C\n\nc.\n\n## C++\n\nd.\n", id="C is not C++"),
        pytest.param(
            "## Web\n\n### Tests\n\n- run them\n",
            "## API\n\n### Tests\n\n- run them\n",
            "## Web\n\n### Tests\n\n- run them\n\n## API\n\n### Tests\n\n- run them\n",
            id="one heading under two parents",
        ),
        pytest.param(
            "a.\n\n<!-- tool:start -->\n## Tool\n\n- x\n<!-- tool:end -->\n",
            "## Tool\n\n- y\n",
            "a.\n\n<!-- tool:start -->\n## Tool\n\n- x\n<!-- tool:end -->\n\n## Tool\n\n- y\n",
            id="managed region",
        ),
    ],
)
def test_texts_merge_without_conflict(project, agents_text, claude_text, expected):
    assert merge_texts(project, agents_text, claude_text) == expected


@pytest.mark.parametrize(
    ("agents_text", "claude_text"),
    [
        ("- Run `npm test` first.\n", "- Run `pnpm test` first.\n"),
        ("Always squash commits.\n", "Never squash commits.\n"),
        ("- Use tabs for indentation.\n", "- Use spaces for indentation.\n"),
        ("Requires Node 18.\n", "Requires Node 20.\n"),
        ("```sh\nnpm test\n```\n", "```sh\npnpm test\n```\n"),
        ("- **Tests**: `pytest -q`\n", "- **Tests**: `tox`\n"),
        ("## A\n\n- Commit the lock file.\n", "## B\n\n- Do not commit the lock file.\n"),
        ("- 总是使用分号结尾。\n", "- 不要使用分号结尾。\n"),
        ("```yaml\na:\n  b: 1\n```\n", "```yaml\na:\nb: 1\n```\n"),
        (
            "<!-- BEGIN X -->\nOld words.\n<!-- END X -->\n",
            "<!-- BEGIN X -->\nSomething else entirely.\n<!-- END X -->\n",
        ),
    ],
)
def test_contradiction_is_conflict_and_nothing_is_written(project, agents_text, claude_text):
    before = project.commit_files({"AGENTS.md": agents_text, "CLAUDE.md": claude_text}).take_snapshot()
    assert len(project.run_json("migrate", "--yes", expected_status=1)["conflicts"]) == 1
    assert project.take_snapshot() == before


def test_different_glossary_entries_are_not_conflict(project):
    merged_text = merge_texts(project, "- `make lint`: run the linters\n", "- `make docs`: run the doc build\n")
    assert merged_text == "- `make lint`: run the linters\n- `make docs`: run the doc build\n"


@pytest.fixture
def conflicting_project(project, monkeypatch):
    """Three files that each name another package manager, committed in different years."""
    for name, manager, year in (("CLAUDE.md", "pnpm", 2024), ("AGENTS.md", "npm", 2026), ("GEMINI.md", "yarn", 2025)):
        monkeypatch.setenv("GIT_AUTHOR_DATE", f"{year}-06-01T12:00:00Z")
        project.commit_files({name: f"- Run the tests with `{manager} test`.\n"})
    return project


def test_conflict_shows_commit_date(conflicting_project):
    assert "2024-06-01" in conflicting_project.run_cli("migrate", expected_status=1).output


@pytest.mark.parametrize(
    ("prefer", "expected_managers"),
    [
        ("claude", ["pnpm"]),
        ("agents", ["npm"]),
        ("gemini", ["yarn"]),
        ("newest", ["npm"]),
        ("both", ["npm", "pnpm", "yarn"]),
    ],
)
def test_prefer_resolves_conflict_of_three_files(conflicting_project, prefer, expected_managers):
    conflicting_project.migrate("--prefer", prefer)
    lines = sorted(conflicting_project.read_text(".brain/instructions.md").splitlines())
    assert lines == [f"- Run the tests with `{manager} test`." for manager in expected_managers]


def test_single_source_is_imported_verbatim_except_listed_boilerplate(project):
    boilerplate = (
        "# CLAUDE.md\r\n\r\nThis file provides guidance to Claude Code (claude.ai/code) "
        "when working with code in this repository.\r\n\r\n"
    )
    body = "## Odd\r\n\r\n\r\n*   spaced  \r\n3) x\r\n7) y\r\n\r\n[a]: http://a\r\n[b]: http://b\r\n\r\n\r\n"
    plan = project.commit_files({"CLAUDE.md": boilerplate + body}).migrate_as_json()
    assert project.read_text(".brain/instructions.md") == body
    assert [note["line"] for note in get_notes(plan, "dropped", "CLAUDE.md")] == [1, 3]


def generate_block(rng):
    words = rng.sample(WORDS, rng.choice([2, 9]))
    return rng.choice(BLOCK_TEMPLATES).format(f"{' '.join(words)} {rng.randrange(10**6)}")


def generate_blocks_by_heading(rng):
    blocks_by_heading = {}
    for title in rng.sample(WORDS, 4):
        heading = f"{rng.choice(['##', '##', '###'])} {title}\n"
        blocks_by_heading[heading] = [generate_block(rng) for _ in range(5)]
    return blocks_by_heading


def generate_partial_copy(rng, blocks_by_heading):
    """Return a document with a random subset of the sections and blocks, sometimes in another order."""
    headings = [heading for heading in blocks_by_heading if rng.random() < 0.8]
    if rng.random() < 0.3:
        rng.shuffle(headings)
    blocks = []
    for heading in headings:
        blocks.append(heading)
        blocks += [block for block in blocks_by_heading[heading] if rng.random() < 0.7]
    return "\n".join(blocks)


def get_block_keys(text):
    return {block.key for block in filter_content_blocks(split_blocks(text).blocks)}


@pytest.mark.parametrize("seed", range(25))
def test_merge_of_random_copies_loses_no_block_and_undoes(plain_directory, seed):
    rng = random.Random(seed)
    blocks_by_heading = generate_blocks_by_heading(rng)
    files = {name: generate_partial_copy(rng, blocks_by_heading) for name in ("CLAUDE.md", "AGENTS.md", "GEMINI.md")}
    before = plain_directory.write_files(files).take_snapshot()
    plain_directory.migrate("--prefer", "both", *rng.choice(LAYOUTS))

    expected_keys = {key for text in files.values() for key in get_block_keys(text)}
    for harness, spec in HARNESSES.items():
        if spec.reads_instructions:
            assert get_block_keys(plain_directory.get_loaded_text(harness)) >= expected_keys, harness
    plain_directory.undo()
    assert plain_directory.take_snapshot() == before
