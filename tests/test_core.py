"""Text decoding, front matter, git-backed trees, history and the state directory."""

import os
import sys
from datetime import UTC, datetime

import pytest
from samebrain.brain.history import commit_home_brain, get_change_date, list_commits
from samebrain.brain.models.permission_merge import apply_new_restrictions, intersect_permissions
from samebrain.brain.workspace import get_user_state_directory
from samebrain.core.environment import Environment
from samebrain.core.errors import FileReadError
from samebrain.core.filesystem.index_tree import IndexTree
from samebrain.core.filesystem.overlay_tree import OverlayTree
from samebrain.core.formats.front_matter import FrontMatter, find_front_matter
from samebrain.core.merge.conflicts import Origin
from samebrain.core.text import decode_text


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"first\n\xff", "a.md:2: is not valid UTF-8"),
        ("text".encode("utf-16-le"), "contains NUL bytes"),
        (b"first\rsecond\r", "CR alone"),
    ],
)
def test_decode_text_names_the_cause_of_a_rejection(data, message):
    with pytest.raises(FileReadError, match=message):
        decode_text(data, "a.md")


@pytest.mark.parametrize("strict", [False, True])
def test_front_matter_opening_includes_the_bom(strict):
    front_matter = find_front_matter("\ufeff---\r\na: 1\r\n---\r\nBody", strict=strict)
    assert front_matter == FrontMatter("\ufeff---\r\n", "a: 1\r\n", "---\r\n", body_offset=17)


@pytest.mark.parametrize("text", ["---\n\nSome prose.\n\n---\n", "\n---\na: 1\n---\n"])
def test_strict_front_matter_excludes_thematic_breaks(text):
    assert find_front_matter(text) is not None
    assert find_front_matter(text, strict=True) is None


def test_index_tree_presents_a_commit(project):
    project.commit_files({"a.md": "old\n", "a/b.md": "nested\n", "a-c.md": "sibling\n"})
    project.commit_files({"a.md": "new\n", "added.md": "added\n"})

    tree = IndexTree(str(project.root), commit="HEAD~1")

    assert tree.list_directory("") == ["a", "a-c.md", "a.md"]
    assert tree.read_text("a.md") == "old\n"
    assert tree.read_text("a/b.md") == "nested\n"


def test_untracked_reads_are_recorded_until_cleared(project):
    project.write_files({"state.json": "{}"})
    existing_path = str(project / "state.json")
    missing_path = str(project / "missing.json")
    tree = IndexTree(str(project.root))

    assert OverlayTree(tree).read_untracked(existing_path) == b"{}"
    assert tree.read_untracked(missing_path) is None
    assert tree.untracked_reads == {existing_path: b"{}", missing_path: None}
    tree.clear_reads()
    assert tree.untracked_reads == {}


def test_home_commit_ignores_the_repository_variables_of_a_hook(home, project, monkeypatch):
    project.commit_files({"a.md": "text\n"})
    home.write_files({".brain/instructions.md": "Use tabs.\n"})
    project_index = (project / ".git/index").read_bytes()
    monkeypatch.setenv("GIT_DIR", str(project / ".git"))
    monkeypatch.setenv("GIT_WORK_TREE", str(project.root))
    monkeypatch.setenv("GIT_INDEX_FILE", str(project / ".git/index"))
    workspace = home.open_workspace()

    assert commit_home_brain(workspace, "samebrain sync") == []

    assert [commit.subject for commit in list_commits(workspace)] == ["samebrain sync"]
    assert (project / ".git/index").read_bytes() == project_index


def test_whole_file_date_is_that_of_its_last_commit(project, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2020-01-02T00:00:00Z")
    project.commit_files({"a.md": "first\nsecond\n"})

    date = get_change_date(project.open_workspace(), Origin("a.md", "claude"), line_count=0)

    assert date == datetime(2020, 1, 2, tzinfo=UTC)


def test_whole_file_date_is_the_modification_time_after_an_edit(project):
    project.commit_files({"a.md": "first\nsecond\n"}).write_files({"a.md": "first\n"})
    expected_date = datetime(2021, 3, 4, tzinfo=UTC)
    os.utime(project / "a.md", (expected_date.timestamp(), expected_date.timestamp()))

    assert get_change_date(project.open_workspace(), Origin("a.md", "claude"), line_count=0) == expected_date


@pytest.mark.skipif(sys.platform != "linux", reason="the expected paths are those of Linux")
@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, "/home/user/.local/state/samebrain"),
        ({"XDG_STATE_HOME": "/state"}, "/state/samebrain"),
        ({"XDG_STATE_HOME": "relative"}, "/home/user/.local/state/samebrain"),
    ],
)
def test_state_directory_comes_from_the_given_environment(variables, expected):
    assert get_user_state_directory(Environment({"HOME": "/home/user", **variables})) == expected


def test_revoked_tool_with_a_space_in_its_name_is_removed():
    spec = {"tools": {"allow": ["read", "mcp/issue tracker/*"]}}

    restricted_spec = apply_new_restrictions(spec, spec, {"tools": {"allow": ["read"]}})

    assert restricted_spec["tools"]["allow"] == ["read"]


@pytest.mark.parametrize(
    ("first_roots", "second_roots", "expected"),
    [(["./"], ["src"], ["src"]), (["."], ["/etc"], []), (["src"], ["src/../.."], []), (["/"], ["/tmp"], ["/tmp"])],
)
def test_intersection_of_write_roots_is_inside_both(first_roots, second_roots, expected):
    first, second = ({"permissions": {"filesystem": {"write_roots": roots}}} for roots in (first_roots, second_roots))
    assert intersect_permissions(first, second)["permissions"]["filesystem"]["write_roots"] == expected
