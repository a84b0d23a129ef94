"""`scan`, `show` and `demo`."""

from samples import INSTRUCTIONS
from sandbox import Sandbox, call_main


def test_scan_reports_duplicate_size_and_changes_nothing(project):
    before = project.commit_files({"CLAUDE.md": INSTRUCTIONS, "AGENTS.md": INSTRUCTIONS}).take_snapshot()
    assert project.run_json("scan")["duplicate_size"] == len(INSTRUCTIONS)
    assert project.take_snapshot() == before


def test_show_names_adapter_and_its_mechanism(migrated_project):
    output = migrated_project.run_cli("show", "claude").stdout
    assert "CLAUDE.md -> .brain/instructions.md" in output
    assert "(link): " in output


def test_show_rejects_unknown_harness(migrated_project):
    assert "nonesuch" in migrated_project.run_cli("show", "nonesuch", expected_status=2).stderr


def test_demo_project_migrates(plain_directory):
    assert call_main("demo", plain_directory.root).status == 0
    demo_project = Sandbox(plain_directory / "project")
    demo_project.run_cli("migrate", "--yes", "--prefer", "newest")
    assert "pnpm test" in demo_project.read_text("AGENTS.md")
    assert "`npm test" not in demo_project.read_text("AGENTS.md")


def test_demo_rejects_non_empty_directory(plain_directory):
    call_main("demo", plain_directory.root)
    assert call_main("demo", plain_directory.root).status == 2
