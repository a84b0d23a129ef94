"""Open Agent Profile documents and state deltas."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from corpus import extract_corpus_case
from samebrain.core.filesystem.working_tree import WorkingTree
from samebrain.harnesses.oap_documents import read_document
from samples import FACT, REVIEWER, TO_MAIN_HARNESSES

PROFILE_PATH = ".agents/reviewer.agent.yaml"
STATE_COLLECTIONS = ("facts", "preferences", "glossary", "open_threads")
ADD_FACT = {"op": "add", "path": "/state/facts/-", "value": {"id": "a", "text": FACT}}
REPLACE_MISSING_FACT = {"op": "replace", "path": "/state/facts/id:none", "value": {}}


@pytest.fixture
def oap_project(project):
    project.commit_files({".claude/agents/reviewer.md": REVIEWER}).migrate("--to", "oap")
    return project.commit_all()


@pytest.fixture
def examples(tmp_path):
    """The examples of the OAP specification."""
    return extract_corpus_case("oap-examples", tmp_path / "oap")


def assert_valid_profile(path):
    process = subprocess.run([Path(sys.executable).with_name("oap-validate"), path], capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr


def normalize_value(value):
    """Remove insignificant differences: `trust` keys, empty state collections and surrounding whitespace."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list):
        return [normalize_value(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: normalize_value(item)
        for key, item in value.items()
        if key != "trust" and not (key in STATE_COLLECTIONS and item == [])
    }


def read_profile(path):
    return normalize_value(read_document(WorkingTree(str(path.parent)), path.name))


def import_and_export(project, path):
    """Import the profile at `path`, export it, undo both, and return the exported profile."""
    name = read_profile(path)["metadata"]["name"]
    project.migrate("--from", path, *TO_MAIN_HARNESSES)
    assert project.run_json("sync", "--from", path, "--dry-run")["changes"] == []
    project.run_cli("export", "oap", "--agent", name, "--out", "../out", "--yes")
    output_path = project.root.parent / f"out/{name}.agent.yaml"
    assert_valid_profile(output_path)
    exported = read_profile(output_path)
    project.undo()
    project.undo()
    return exported


def apply_delta(project, operations, expected_status):
    delta = {
        "oap": "1.0",
        "kind": "AgentStateDelta",
        "target": {"name": "reviewer", "revision": 1},
        "session": {"id": "s"},
        "operations": operations,
    }
    project.write_files({"d.delta.json": json.dumps(delta)})
    project.run_cli("memory", "apply", "d.delta.json", "--yes", expected_status=expected_status)


def test_generated_profile_is_valid(oap_project):
    assert_valid_profile(oap_project / PROFILE_PATH)
    assert oap_project.read_settings(PROFILE_PATH)["spec"]["permissions"]["edit"] == "deny"


def test_fact_added_to_generated_profile_goes_to_inbox(oap_project):
    oap_project.append_text(PROFILE_PATH, f"state:\n  facts:\n  - {{id: a, text: {FACT}, confidence: 0.7}}\n")
    assert {finding["severity"] for finding in oap_project.get_findings()} == {"warning"}
    oap_project.sync()
    [fact] = oap_project.get_inbox().values()
    assert (fact["agent"], fact["harness"], fact["confidence"]) == ("reviewer", "oap", 0.7)


def test_delta_adds_fact_to_agent_memory(oap_project):
    apply_delta(oap_project, [ADD_FACT], expected_status=0)
    assert oap_project.list_facts("--agent", "reviewer") == [FACT]
    assert FACT not in oap_project.read_text(".brain/agents/reviewer/agent.yaml")


@pytest.mark.parametrize("invalid_operation", [REPLACE_MISSING_FACT, ADD_FACT], ids=["missing id", "duplicate id"])
def test_delta_with_invalid_operation_applies_nothing(oap_project, invalid_operation):
    apply_delta(oap_project, [ADD_FACT, invalid_operation], expected_status=2)
    assert oap_project.list_facts() == []


def test_example_profiles_round_trip(project, examples):
    paths = [path for path in (examples / "profiles").rglob("*.agent.*") if "invalid" not in path.parts]
    assert len(paths) == 7
    base_spec = read_profile(examples / "profiles/base-reviewer.agent.yaml")["spec"]
    for path in paths:
        original = read_profile(path)
        exported = import_and_export(project, path)
        if "extends" in original:
            assert exported["spec"]["permissions"]["shell"] == base_spec["permissions"]["shell"]
            assert exported["spec"]["role"]["instructions"] == original["spec"]["role"]["instructions"]
        else:
            assert exported == original


def test_invalid_example_profiles_are_rejected(project, examples):
    paths = list((examples / "profiles/invalid").iterdir())
    assert len(paths) == 8
    for path in paths:
        assert path.name in project.run_cli("migrate", "--yes", "--from", path, expected_status=2).output
    assert project.take_snapshot() == {}


def test_invalid_example_deltas_are_rejected(project, examples):
    project.migrate("--from", examples / "profiles")
    before = project.take_snapshot()
    for path in (examples / "deltas/invalid").iterdir():
        project.run_cli("memory", "apply", path, "--yes", expected_status=2)
    assert project.take_snapshot() == before


@pytest.mark.parametrize(
    ("delta_name", "agent_name", "expected_revision"),
    [("learned-conventions", "code-reviewer", 8), ("closes-thread", "research-analyst", 3)],
)
def test_example_delta_applies_once(project, examples, delta_name, agent_name, expected_revision):
    project.migrate("--from", examples / "profiles")
    config_path = f".brain/agents/{agent_name}/agent.yaml"
    delta_path = examples / f"deltas/{delta_name}.delta.yaml"
    original_spec = project.read_settings(config_path)["spec"]
    project.run_cli("memory", "apply", delta_path, "--yes")
    config = project.read_settings(config_path)
    assert config["spec"] == original_spec
    assert config["metadata"]["revision"] == expected_revision
    assert config["history"][-1]["revision"] == expected_revision
    assert "stale" in project.run_cli("memory", "apply", delta_path, "--yes", expected_status=1).output
    project.run_cli("check")
