"""Adapter choices that depend on the enabled harnesses, the lock's records or the scopes above."""

import pytest
from layout_context import build_layout_context
from samebrain.brain.adapter_record import AdapterRecord
from samebrain.harnesses.registry import SHARED_HARNESS, get_spec

INSTRUCTIONS_PATH = ".brain/instructions.md"
AGENTS_ONLY_PATH = ".brain/only/agents.md"
CODEX_ONLY_PATH = ".brain/only/codex.md"
GEMINI_READS_AGENTS_FILE = {".gemini/settings.json": '{"context": {"fileName": ["AGENTS.md"]}}'}
GEMINI_INCLUDE = AdapterRecord("GEMINI.md", "gemini", includes=("AGENTS.md",))
GEMINI_LINK = AdapterRecord("GEMINI.md", "gemini", link=INSTRUCTIONS_PATH)


@pytest.fixture(autouse=True)
def shared_instructions(project):
    project.write_files({INSTRUCTIONS_PATH: "Shared.\n"})


def choose_adapter(sandbox, harness, **overrides):
    (adapter,) = get_spec(harness).choose_adapters(build_layout_context(sandbox, **overrides))
    return adapter


def test_agents_md_is_a_symlink_without_only_files(project):
    adapter = choose_adapter(project, SHARED_HARNESS)

    assert (adapter.path, adapter.harness, adapter.link) == ("AGENTS.md", SHARED_HARNESS, INSTRUCTIONS_PATH)


@pytest.mark.parametrize(
    ("harnesses", "expected_only_paths"),
    [(set(), (AGENTS_ONLY_PATH,)), ({"codex"}, (AGENTS_ONLY_PATH, CODEX_ONLY_PATH))],
)
def test_agents_md_includes_the_text_for_codex_only_if_codex_is_enabled(project, harnesses, expected_only_paths):
    project.write_files({AGENTS_ONLY_PATH: "Readers.\n", CODEX_ONLY_PATH: "Codex.\n"})

    adapter = choose_adapter(project, SHARED_HARNESS, enabled_harnesses=harnesses)

    assert adapter.copies == (INSTRUCTIONS_PATH, *expected_only_paths)


def test_the_override_file_has_both_only_files_when_agents_md_is_the_instruction_file(project):
    project.write_files({"AGENTS.md": "Shared.\n", AGENTS_ONLY_PATH: "Readers.\n", CODEX_ONLY_PATH: "Codex.\n"})

    adapter = choose_adapter(project, "codex", instructions_path="AGENTS.md", enabled_harnesses={"codex"})

    assert adapter.path == "AGENTS.override.md"
    assert adapter.copies == ("AGENTS.md", AGENTS_ONLY_PATH, CODEX_ONLY_PATH)


@pytest.mark.parametrize("only_path", [AGENTS_ONLY_PATH, CODEX_ONLY_PATH])
def test_gemini_does_not_include_a_composed_agents_md(project, only_path):
    project.write_files({only_path: "Not for Gemini.\n"})

    assert choose_adapter(project, "gemini", enabled_harnesses={"codex"}).includes == (INSTRUCTIONS_PATH,)


def test_gemini_user_settings_decide_a_new_adapter(project, home):
    home.write_files(GEMINI_READS_AGENTS_FILE)

    assert choose_adapter(project, "gemini").link == INSTRUCTIONS_PATH


def test_gemini_user_settings_do_not_change_a_recorded_include(project, home):
    home.write_files(GEMINI_READS_AGENTS_FILE)

    assert choose_adapter(project, "gemini", records={"GEMINI.md": GEMINI_INCLUDE}).includes == ("AGENTS.md",)


def test_a_recorded_gemini_symlink_is_kept_without_the_user_settings(project):
    assert choose_adapter(project, "gemini", records={"GEMINI.md": GEMINI_LINK}).link == INSTRUCTIONS_PATH


def test_gemini_project_settings_override_a_recorded_include(project):
    project.write_files(GEMINI_READS_AGENTS_FILE)

    assert choose_adapter(project, "gemini", records={"GEMINI.md": GEMINI_INCLUDE}).link == INSTRUCTIONS_PATH


def test_hermes_gets_a_package_adapter_if_a_planned_one_above_would_shadow_agents_md(project):
    project.write_files({"api/AGENTS.md": "API.\n"})

    adapter = choose_adapter(project, "hermes", directory="api", planned_paths={".hermes.md"})

    assert (adapter.path, adapter.link) == ("api/.hermes.md", "api/AGENTS.md")


def test_hermes_gets_no_package_adapter_if_the_file_above_existed_before(project):
    project.write_files({"api/AGENTS.md": "API.\n"})
    context = build_layout_context(
        project, directory="api", planned_paths={".hermes.md"}, existing_paths={".hermes.md"}
    )

    assert get_spec("hermes").choose_adapters(context) == []
