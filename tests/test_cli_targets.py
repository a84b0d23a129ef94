"""How TARGET arguments become finding ids and tree paths."""

import pytest
from samebrain.app.arguments import parse_arguments
from samebrain.app.options import parse_targets
from sandbox import Symlink


def get_targets(sandbox, *args):
    location_args = ["--home"] if sandbox.is_home else ["-C", str(sandbox.root)]
    return parse_targets(sandbox.open_workspace(), parse_arguments([*location_args, "sync", *args]))


def test_finding_id_is_unchanged(project):
    assert get_targets(project, "0123abcd") == ("0123abcd",)


def test_existing_file_that_looks_like_an_id_is_a_path(project):
    project.write_files({"api/0123abcd": "Text.\n"})
    arguments = parse_arguments(["-C", str(project / "api"), "sync", "0123abcd"])
    assert parse_targets(project.open_workspace(), arguments) == ("api/0123abcd",)


def test_missing_path_is_relative_to_the_project_directory(project):
    assert get_targets(project, "api/CLAUDE.md") == ("api/CLAUDE.md",)


def test_absolute_path_becomes_a_tree_path(project):
    assert get_targets(project, str(project / "GEMINI.md")) == ("GEMINI.md",)


def test_symlink_is_not_resolved(project):
    project.write_files({"AGENTS.md": "Text.\n", "CLAUDE.md": Symlink("AGENTS.md")})
    assert get_targets(project, "CLAUDE.md") == ("CLAUDE.md",)


def test_tilde_is_the_home_directory(home):
    assert get_targets(home, "~/.claude/CLAUDE.md") == (".claude/CLAUDE.md",)


def test_targets_can_surround_an_option(project):
    assert get_targets(project, "first.md", "--yes", "second.md") == ("first.md", "second.md")


@pytest.mark.parametrize("command", ["restore", "accept"])
def test_fix_command_requires_a_target(command):
    with pytest.raises(SystemExit) as error:
        parse_arguments([command])
    assert error.value.code == 2


@pytest.mark.parametrize("command", ["sync", "diff", "restore", "accept"])
def test_target_without_a_finding_is_a_usage_error(migrated_project, command):
    result = migrated_project.run_cli(command, "0123abcd", expected_status=2)
    assert "0123abcd" in result.stderr
