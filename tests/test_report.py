"""`report`: which harnesses it shows, and its rows for shared assets."""

import pytest
from samples import REVIEWER


@pytest.mark.parametrize("title", ["Cursor", "Goose"])
def test_report_shows_a_disabled_harness_that_loads_agents_without_their_restrictions(project, title):
    project.commit_files({".claude/agents/reviewer.md": REVIEWER}).migrate()

    assert f"reviewer in {title}" in project.run_cli("report").output


def test_report_hides_a_disabled_harness_that_loads_no_agent(project):
    project.commit_files({".claude/agents/reviewer.md": REVIEWER}).migrate()

    assert "reviewer in Kimi Code" not in project.run_cli("report").output


def test_a_profile_memory_file_does_not_count_as_delivering_the_shared_memory(home):
    home.write_files({".claude/CLAUDE.md": "Use tabs.\n", ".hermes/profiles/coder/memories/MEMORY.md": "Uses uv."})
    home.migrate()
    home.run_cli("memory", "add", "Staging is reset every night.", "--yes")

    [shared] = home.run_json("report", "--harness", "hermes")["shared"]

    assert [field["status"] for field in shared["fields"] if field["field"] == "memory"] == ["prose-only"]
