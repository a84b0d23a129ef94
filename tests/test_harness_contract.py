"""What must hold for every harness, in a project and in the home directory."""

import os
import subprocess
import sys

import pytest
from samebrain.harnesses.codecs.registry import get_codecs
from samebrain.harnesses.registry import HARNESSES
from samples import ALL_ASSET_KINDS, INSTRUCTIONS, PARAGRAPH
from sandbox import SOURCE_ROOT

each_harness = pytest.mark.parametrize("harness", HARNESSES)
each_instruction_file = pytest.mark.parametrize(
    ("name", "harness"),
    [(".cursorrules", "cursor"), (".github/copilot-instructions.md", "copilot"), (".goosehints", "goose")],
)


@pytest.fixture(params=["project", "home"])
def sandbox(request):
    """A project or a home directory with one asset of each kind."""
    return request.getfixturevalue(request.param).write_files(ALL_ASSET_KINDS)


def has_agent_adapters(harness, is_home):
    codec = get_codecs(harness).agents
    if codec is None:
        return False
    if is_home:
        return codec.has_own_importer or bool(codec.directories.user)
    return bool(codec.directories.project)


def migrate_to(sandbox, harness):
    """Migrate, and return the paths of the files that this created or changed outside the brain."""
    before = sandbox.take_snapshot()
    sandbox.migrate("--to", harness, "--allow-degraded")
    return [
        name
        for name, state in sandbox.take_snapshot().items()
        if state.content is not None and state != before.get(name) and not name.startswith(".brain/")
    ]


@each_harness
def test_instructions_load_once(sandbox, harness):
    spec = HARNESSES[harness]
    if not spec.reads_instructions or (sandbox.is_home and not spec.user_files):
        pytest.skip("the harness reads no instruction file here")
    migrate_to(sandbox, harness)
    assert sandbox.run_cli("show", harness).stdout.count(PARAGRAPH) == 1


@each_harness
def test_deleted_adapters_are_reported_and_rewritten(sandbox, harness):
    adapter_paths = migrate_to(sandbox, harness)
    sandbox.write_files(dict.fromkeys(adapter_paths))
    if has_agent_adapters(harness, sandbox.is_home):
        assert harness in {finding["harness"] for finding in sandbox.get_findings()}
    sandbox.sync()
    assert [name for name in adapter_paths if not (sandbox / name).exists()] == []


@each_harness
def test_generated_files_import_as_same_agent_without_lock(sandbox, harness):
    migrate_to(sandbox, harness)
    sandbox.write_files({".brain/adapters.lock": "damaged"}).sync()
    assert sandbox.read_settings(".brain/agents/reviewer/agent.yaml")["spec"]["tools"]["allow"][0] == "read"
    assert set(os.listdir(sandbox / ".brain/agents")) - {"default"} == {"reviewer"}


@each_harness
def test_undo_restores_original_files(sandbox, harness):
    before = sandbox.take_snapshot()
    migrate_to(sandbox, harness)
    lock_text = sandbox.read_text(".brain/adapters.lock")
    (sandbox / ".brain/adapters.lock").write_text("damaged")
    sandbox.sync()
    sandbox.undo()
    (sandbox / ".brain/adapters.lock").write_text(lock_text)
    sandbox.undo()
    assert sandbox.take_snapshot() == before


@each_instruction_file
def test_own_instruction_file_is_merged_and_loads_once(project, name, harness):
    project.commit_files({name: INSTRUCTIONS + "\nOwn text.\n", "AGENTS.md": INSTRUCTIONS})
    project.migrate("--to", "claude,gemini")
    assert project.get_loaded_text(harness).count(PARAGRAPH) == 1
    assert project.get_loaded_text(harness).count("Own text.") == 1


@each_instruction_file
def test_recreated_instruction_file_is_reported_and_imported(project, name, harness):
    project.commit_files({name: INSTRUCTIONS, "AGENTS.md": INSTRUCTIONS}).migrate("--to", "claude,gemini")
    project.write_files({name: "New.\n"}).run_git("add", "-A")
    assert ("hoarded", name) in project.get_drift()
    assert ("hoarded", name) in project.get_drift("--staged")
    project.sync()
    assert "New." in project.read_text("AGENTS.md")
    assert "New." in project.get_loaded_text(harness)


def test_support_table_in_docs_is_current():
    table = subprocess.check_output([sys.executable, SOURCE_ROOT / "scripts/support_table.py"], text=True)
    assert table.strip() in (SOURCE_ROOT / "docs/harnesses.md").read_text()
