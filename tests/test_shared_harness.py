"""The project file AGENTS.md belongs to the `agents` pseudo-harness, not to Codex."""

import pytest
from layout_context import build_layout_context
from samebrain.harnesses.discovery import classify_path
from samebrain.harnesses.registry import SHARED_HARNESS, get_spec


@pytest.mark.parametrize(
    ("path", "expected_harness"),
    [("AGENTS.md", SHARED_HARNESS), ("api/agents.md", SHARED_HARNESS), ("AGENTS.override.md", "codex")],
)
def test_discovery_attributes_only_the_override_file_to_codex(path, expected_harness):
    assert classify_path(path).harness == expected_harness


def test_codex_has_no_adapter_when_the_instructions_are_in_the_brain(project):
    project.write_files({".brain/instructions.md": "Shared.\n", ".brain/only/codex.md": "Codex.\n"})

    assert get_spec("codex").choose_adapters(build_layout_context(project, enabled_harnesses={"codex"})) == []
