"""The contract that every descriptor meets, and the procedure in "Adding a tool" of docs/harnesses.md."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from samebrain.harnesses.descriptor import parse_descriptor
from samebrain.harnesses.descriptor_cache import read_descriptor_values
from samebrain.harnesses.descriptor_table import DescriptorError
from samebrain.harnesses.discovery import classify_path
from samebrain.harnesses.plugin_loader import load_plugin_object
from samebrain.harnesses.registry import (
    ALL_HARNESSES,
    HARNESSES,
    SHARED_HARNESS,
    SPECS_DIRECTORY,
    find_harness_directories,
    get_spec,
    load_instructions,
)
from samples import INSTRUCTIONS, PARAGRAPH
from sandbox import CLI_COMMAND, SOURCE_ROOT

FIXTURE_DIRECTORY = SOURCE_ROOT / "tests/fixtures/harnesses"
DOCUMENTATION = (SOURCE_ROOT / "docs/harnesses.md").read_text(encoding="utf-8")
PLUGIN_REFERENCE = re.compile(r'"(\w+\.\w+:\w+)"')
INSTRUCTION_READERS = [name for name, spec in HARNESSES.items() if spec.reads_instructions]


def read_fixture(name):
    return tomllib.loads((FIXTURE_DIRECTORY / f"{name}.toml").read_text(encoding="utf-8"))


def read_descriptor_text(name):
    return Path(SPECS_DIRECTORY, f"{name}.toml").read_text(encoding="utf-8")


def load_files(sandbox, spec, start_directory=""):
    workspace = sandbox.open_workspace()
    harness_directories = find_harness_directories(workspace)
    return load_instructions(spec, workspace.open_tree(), workspace, harness_directories, start_directory)


def load_text(sandbox, spec, start_directory=""):
    return "\n".join(file.text for file in load_files(sandbox, spec, start_directory))


def assert_load_order(sandbox, spec, fixture_table):
    """Create the files that `fixture_table` lists, each with distinct text, and compare what `spec` loads."""
    expected_paths = fixture_table.get("loaded", [])
    prefixes = fixture_table.get("prefixes", {})
    for path in expected_paths + fixture_table.get("not_loaded", []):
        sandbox.write_files({path: prefixes.get(path, "") + f"The text of {path}.\n"})

    files = load_files(sandbox, spec, fixture_table.get("start_directory", ""))

    assert [file.path for file in files] == expected_paths
    for file in files:
        assert f"The text of {file.path}." in file.text


def test_each_descriptor_has_one_fixture():
    assert {path.stem for path in FIXTURE_DIRECTORY.iterdir()} == set(ALL_HARNESSES)


def test_the_shared_harness_is_not_selectable():
    assert ALL_HARNESSES.keys() - HARNESSES.keys() == {SHARED_HARNESS}


@pytest.mark.parametrize("name", ALL_HARNESSES)
def test_project_files_load_in_the_order_of_the_fixture(project, name):
    assert_load_order(project, get_spec(name), read_fixture(name)["project"])


@pytest.mark.parametrize("name", HARNESSES)
def test_user_files_load_in_the_order_of_the_fixture(home, name):
    assert_load_order(home, get_spec(name), read_fixture(name)["user"])


def test_every_plugin_reference_resolves():
    references = PLUGIN_REFERENCE.findall("".join(read_descriptor_text(name) for name in ALL_HARNESSES))

    assert references
    for reference in references:
        assert load_plugin_object(reference) is not None


@pytest.mark.parametrize("name", ALL_HARNESSES)
def test_a_descriptor_refers_only_to_known_harnesses_and_its_own_files(name):
    spec = get_spec(name)
    single_files = {spec.main_file, spec.override_file, spec.private_file} - {None}

    assert set(spec.reads_files_of) <= set(ALL_HARNESSES) - {name}
    assert {*single_files, *spec.ambiguous_files, *spec.alias_files} <= set(spec.files)


@pytest.mark.parametrize("name", [name for name, spec in ALL_HARNESSES.items() if spec.files])
def test_each_instruction_file_is_classified_in_a_package(name):
    for file_name in get_spec(name).files:
        file = classify_path(f"api/{file_name}")

        assert (file.directory, file.name, file.is_rule) == ("api", file_name, False)


def test_check_finds_the_nested_file_of_every_harness(migrated_project):
    paths = {f"package-{name}/{spec.files[0]}" for name, spec in ALL_HARNESSES.items() if spec.files}
    for path in paths:
        directory = path.partition("/")[0]
        migrated_project.write_files({path: f"The text of {path}.\n", f"{directory}/package.json": "{}"})
    migrated_project.run_git("add", "-A")
    expected = {("hoarded", path) for path in paths}

    assert migrated_project.get_drift() == expected
    assert migrated_project.get_drift("--staged") == expected


@pytest.mark.parametrize("name", INSTRUCTION_READERS)
def test_project_adapters_deliver_the_shared_and_the_own_text_once(project, name):
    project.commit_files({"AGENTS.md": INSTRUCTIONS}).migrate("--to", name)
    spec = get_spec(name)
    if spec.files:
        project.write_files({f".brain/only/{name}.md": "Only for one tool.\n"}).sync()

    text = load_text(project, spec)

    assert text.count(PARAGRAPH) == 1
    assert text.count("Only for one tool.") == (1 if spec.files else 0)


@pytest.mark.parametrize("name", [name for name, spec in HARNESSES.items() if spec.has_user_adapter])
def test_user_adapters_deliver_the_shared_text_once(home, name):
    home.write_files({".codex/AGENTS.md": INSTRUCTIONS}).migrate("--to", name)

    assert load_text(home, get_spec(name)).count(PARAGRAPH) == 1


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ('title = "T"\ndetection = []', "key `detection` is unknown; the valid keys are .*detection_paths"),
        ('title = "T"\n[[project.load]]\nfile = ["A.md"]', "key `project.load.file` is unknown"),
        ("order = 1", "key `title` is required"),
        ('title = "T"\ndetection_paths = ".t"', "key `detection_paths` must be of type list, not str"),
        ('title = "T"\ndetection_paths = [1]', "key `detection_paths` must contain strings, not 1"),
        ('title = "T"\nproject.load = [{ search = "up" }]', "key `project.load.search` must be one of root, "),
        ('title = "T"\nproject.load = ["A.md"]', "key `project.load` must be an array of tables"),
        ('title = "T"\n[user]\nchoose_adapters = "a.b:c"\nadapter.path = "A.md"', "key `user.adapter` cannot be"),
    ],
)
def test_an_invalid_descriptor_is_rejected(text, expected_message):
    with pytest.raises(DescriptorError, match=f"^tool.toml: {expected_message}"):
        parse_descriptor("tool", tomllib.loads(text))


def test_a_syntax_error_names_the_descriptor(tmp_path):
    path = tmp_path / "tool.toml"
    path.write_text("title = ")

    with pytest.raises(DescriptorError, match=r"tool\.toml: Invalid value"):
        read_descriptor_values(str(path))


def test_an_edit_invalidates_the_cached_descriptor(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.setattr(sys, "pycache_prefix", None)
    path = tmp_path / "tool.toml"
    path.write_text('title = "Old"')
    assert read_descriptor_values(str(path)) == {"title": "Old"}
    assert list((tmp_path / "__pycache__").iterdir())

    path.write_text('title = "Edited"')

    assert read_descriptor_values(str(path)) == {"title": "Edited"}


def test_loading_the_registry_imports_no_plugin():
    script = "import sys, samebrain.harnesses.registry; print(*sys.modules)"

    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert "samebrain.harnesses.registry" in modules
    assert [module for module in modules if ".plugins" in module] == []


def read_documented_file(path):
    """Return the TOML block of docs/harnesses.md whose first line is a comment that names `path`."""
    return re.search(rf"(?s)```toml\n(# {re.escape(path)}\n.*?)```", DOCUMENTATION)[1]


@pytest.mark.parametrize(("sandbox_name", "table_name"), [("project", "project"), ("home", "user")])
def test_the_documented_descriptor_matches_the_documented_fixture(request, monkeypatch, sandbox_name, table_name):
    spec = parse_descriptor("quill", tomllib.loads(read_documented_file("harnesses/specs/quill.toml")))
    fixture = tomllib.loads(read_documented_file("tests/fixtures/harnesses/quill.toml"))
    monkeypatch.setitem(HARNESSES, "quill", spec)

    assert_load_order(request.getfixturevalue(sandbox_name), spec, fixture[table_name])


@pytest.fixture
def run_extended_cli(project, tmp_path):
    """Runs a copy of the package, to which only the documented descriptor was added, on `project`."""
    package_directory = tmp_path / "site/samebrain"
    pyproject = tomllib.loads((SOURCE_ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    for directory in pyproject["tool"]["setuptools"]["package-dir"].values():
        shutil.copytree(SOURCE_ROOT / directory, package_directory / directory)
    descriptor_path = "harnesses/specs/quill.toml"
    (package_directory / descriptor_path).write_text(read_documented_file(descriptor_path), encoding="utf-8")
    variables = os.environ | {"PYTHONPATH": str(package_directory.parent)}

    def run_cli(*args, expected_status=0):
        process = subprocess.run([*CLI_COMMAND, *args], cwd=project.root, env=variables, capture_output=True, text=True)
        assert process.returncode == expected_status, process.stdout + process.stderr
        return process.stdout

    return run_cli


@pytest.fixture
def project_with_new_file(project, run_extended_cli):
    """A migrated project with a staged nested instruction file of the documented tool."""
    project.commit_files({"AGENTS.md": INSTRUCTIONS})
    run_extended_cli("migrate", "--yes", "--to", "quill")
    project.commit_all().write_files({"api/QUILL.txt": "Validate all input.\n"})
    project.run_git("add", "-A")
    return project


@pytest.mark.parametrize("options", [[], ["--staged"]])
def test_check_finds_the_nested_file_of_an_added_tool(project_with_new_file, run_extended_cli, options):
    output = run_extended_cli("check", "--json", *options, expected_status=1)

    findings = [(finding["kind"], finding["harness"], finding["path"]) for finding in json.loads(output)["findings"]]
    assert findings == [("hoarded", "quill", "api/QUILL.txt")]


def test_sync_imports_the_nested_file_of_an_added_tool_and_the_tool_loads_it(project_with_new_file, run_extended_cli):
    run_extended_cli("sync", "--yes")

    run_extended_cli("check")
    assert project_with_new_file.read_text("api/AGENTS.md") == "Validate all input.\n"
    shown_text = run_extended_cli("show", "quill", "--cwd", "api")
    assert shown_text.count(PARAGRAPH) == 1
    assert shown_text.count("Validate all input.") == 1


def test_a_descriptor_in_a_project_is_not_loaded(project):
    descriptor_path = "harnesses/specs/quill.toml"
    project.commit_files({descriptor_path: read_documented_file(descriptor_path), "AGENTS.md": INSTRUCTIONS})

    process = subprocess.run(
        [*CLI_COMMAND, "migrate", "--dry-run", "--to", "quill"], cwd=project.root, capture_output=True, text=True
    )

    assert process.returncode == 2
    assert "unknown harness 'quill'" in process.stderr
