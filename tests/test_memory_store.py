"""The stored facts: concurrent writers, the daily log and pruning."""

import json
import subprocess
from datetime import date

import pytest
from sandbox import CLI_COMMAND

WRITER_COUNT = 20
METADATA_BY_FACT = {
    "oldest": {"learned_at": "1901-01-01", "confidence": 0.9},
    "used": {"learned_at": "2001-01-01", "confidence": 0.1, "last_used_at": "2020-01-01T00:00:00Z"},
    "newest": {"learned_at": "2002-01-01", "confidence": 0.5},
    "pinned": {"learned_at": "1900-01-01", "confidence": 0, "pinned": True, "expires_at": "2000-01-01"},
    "expired": {"expires_at": "2000-01-01"},
}


@pytest.fixture
def project_with_facts(agent_project):
    agent_project.write_files({".brain/private/MEMORY.md": "".join(f"- {text}\n" for text in METADATA_BY_FACT)})
    facts = agent_project.run_json("memory", "list")["facts"]
    rows = [json.dumps({"fact": fact["id"]} | METADATA_BY_FACT[fact["text"]]) for fact in facts]
    return agent_project.write_files({".brain/private/memory/facts.jsonl": "\n".join(rows)})


def test_concurrent_writers_lose_no_fact(agent_project):
    texts = [f"Fact number {index}." for index in range(WRITER_COUNT)]
    processes = [subprocess.Popen([*CLI_COMMAND, "memory", "add", text], cwd=agent_project.root) for text in texts]
    assert {process.wait() for process in processes} == {0}
    assert sorted(agent_project.list_facts()) == sorted(texts)


def test_daily_log_is_private_and_is_part_of_agent_prompt(agent_project):
    entry = "Reviewed the login change."
    agent_project.run_cli("memory", "add", "--log", "--agent", "reviewer", entry)
    assert entry in agent_project.read_text(f".brain/private/agents/reviewer/memory/{date.today()}.md")
    assert entry in agent_project.run_cli("show", "--agent", "reviewer").stdout
    assert entry not in agent_project.read_committable_text()


def test_daily_log_setting_tells_harnesses_its_path(agent_project):
    agent_project.append_text(".brain/brain.toml", "daily_log = true\n")
    agent_project.sync()
    assert ".brain/private/memory/YYYY-MM-DD.md" in agent_project.get_loaded_text("codex")


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ((), ["oldest", "used", "newest", "pinned"]),
        (("--max-age", "36500"), ["used", "newest", "pinned"]),
        (("--max-facts", "3", "--eviction", "oldest"), ["used", "newest", "pinned"]),
        (("--max-facts", "2", "--eviction", "least_confident"), ["oldest", "pinned"]),
        (("--max-facts", "2", "--eviction", "least_recently_used"), ["used", "pinned"]),
        (("--max-facts", "0"), ["pinned"]),
    ],
)
def test_prune_follows_retention_options(project_with_facts, args, expected):
    assert "- - expired" in project_with_facts.run_cli("memory", "prune", "--yes", *args).stdout
    assert project_with_facts.list_facts() == expected


def test_undo_restores_pruned_facts(project_with_facts):
    project_with_facts.run_cli("memory", "prune", "--yes", "--max-facts", "0")
    project_with_facts.undo()
    assert project_with_facts.list_facts() == list(METADATA_BY_FACT)
