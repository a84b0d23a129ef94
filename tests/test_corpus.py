"""Migrations of real public configurations."""

import pytest
from corpus import extract_corpus_case, list_corpus_cases
from samples import MAIN_HARNESSES


@pytest.mark.parametrize("case_name", list_corpus_cases("project"))
def test_project_migrates_idempotently_and_undoes(project, case_name, layout):
    extract_corpus_case(case_name, project.root)
    before = project.commit_all().take_snapshot()
    migrate_args = ("migrate", "--yes", "--prefer", "both", "--to", "claude,codex,gemini", *layout)
    project.run_cli(*migrate_args)
    project.run_cli("check")
    after = project.take_snapshot()

    project.run_cli(*migrate_args)
    project.run_cli("sync", "--yes")
    assert project.take_snapshot() == after
    assert len(project.run_json("log")["plans"]) == 1

    project.commit_all().run_cli("check", "--staged")
    project.clone().run_cli("check")
    project.undo()
    assert project.take_snapshot() == before


@pytest.mark.parametrize("case_name", list_corpus_cases("project"))
def test_project_migrates_to_every_provable_harness(project, case_name):
    extract_corpus_case(case_name, project.root)
    project.commit_all().run_cli("migrate", "--yes", "--prefer", "both", "--to", ",".join([*MAIN_HARNESSES, "copilot"]))
    assert [finding for finding in project.get_findings() if finding["severity"] == "error"] == []


@pytest.mark.parametrize("case_name", list_corpus_cases("openclaw"))
def test_openclaw_case_imports_or_lists_every_file_and_undoes(home, tmp_path, case_name):
    source = extract_corpus_case(case_name, tmp_path / "download")
    before = home.take_snapshot()
    output = home.migrate("--from", source, "--to", "claude,hermes,openclaw")

    workspaces = [path.parent for path in source.rglob("*.md") if path.name.lower() == "soul.md"]
    assert len(list(home.root.glob(".brain/agents/*"))) == len(workspaces)
    imported_contents = {path.read_bytes() for path in home.root.glob(".brain/agents/**/*.md")}
    for workspace in workspaces:
        for path in workspace.glob("*.md"):
            if path.name != "CLAUDE.md" and path.read_bytes() not in imported_contents:
                assert f"{path.relative_to(source)}:" in output

    home.undo()
    assert home.take_snapshot() == before


@pytest.mark.parametrize("is_installed", [True, False], ids=["in ~/.hermes", "with --from"])
@pytest.mark.parametrize("case_name", list_corpus_cases("hermes"))
def test_hermes_case_imports_every_persona_and_undoes(home, tmp_path, case_name, is_installed):
    if is_installed:
        source = extract_corpus_case(case_name, home / ".hermes")
        migrate_args = ()
    else:
        source = extract_corpus_case(case_name, tmp_path / "download")
        migrate_args = ("--from", source)
    personas = {path.read_bytes() for path in [*source.glob("SOUL.md"), *source.glob("profiles/*/SOUL.md")]}
    assert personas
    before = home.take_snapshot()

    home.migrate(*migrate_args)
    assert {path.read_bytes() for path in home.root.glob(".brain/agents/*/SOUL.md")} == personas
    home.undo()
    assert home.take_snapshot() == before
