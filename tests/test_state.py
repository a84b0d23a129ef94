"""The comparison of desired, recorded and observed state, and where the recorded state comes from."""

import itertools
import json
import shutil

import pytest
from samebrain.brain.recorded_state import AdapterContent
from samebrain.core.errors import FileReadError
from samebrain.drift.state import AdapterState, ObservedAdapter, RecordedAdapter, classify_adapter
from samples import INSTRUCTIONS, PARAGRAPH

RULE_SOURCE = ".brain/rules/src.md"
RULE_COPY = ".claude/rules/src.md"
STATE_FILE = ".git/samebrain/adapters.json"


def create_content(value):
    return None if value is None else AdapterContent(stored_fields={("value",): value})


def classify_values(desired, recorded, observed):
    return classify_adapter(
        create_content(desired),
        RecordedAdapter(content=create_content(recorded)),
        ObservedAdapter(create_content(observed)),
    )


@pytest.mark.parametrize(
    ("desired", "recorded", "observed", "expected"),
    [
        ("a", "a", "a", AdapterState.IN_SYNC),
        ("b", "a", "b", AdapterState.IN_SYNC),
        (None, "a", None, AdapterState.IN_SYNC),
        ("a", "a", None, AdapterState.MISSING),
        ("b", "a", "a", AdapterState.STALE),
        ("a", "a", "b", AdapterState.EDITED),
        ("b", "a", "c", AdapterState.DIVERGED),
        ("b", None, "c", AdapterState.DIVERGED),
        (None, "a", "b", AdapterState.DIVERGED),
        (None, "a", "a", AdapterState.OBSOLETE),
    ],
)
def test_three_values_give_the_state(desired, recorded, observed, expected):
    assert classify_values(desired, recorded, observed) == expected


def test_adapter_is_overwritable_only_if_it_equals_its_base():
    for desired, recorded, observed in itertools.product(["a", "b", "c", None], repeat=3):
        if classify_values(desired, recorded, observed) in (AdapterState.STALE, AdapterState.OBSOLETE):
            assert observed == recorded


def test_different_content_without_a_record_is_untracked():
    assert classify_adapter(create_content("a"), None, ObservedAdapter(create_content("b"))) == AdapterState.UNTRACKED


def test_file_in_place_of_a_symlink_is_replaced():
    symlink = AdapterContent(link="target")
    state = classify_adapter(symlink, RecordedAdapter("target", symlink), ObservedAdapter(create_content("a")))
    assert state == AdapterState.REPLACED


def test_excess_permission_is_widened_even_if_the_content_matches():
    content = create_content("a")
    observed = ObservedAdapter(content, excess_permissions=("shell",))
    assert classify_adapter(content, RecordedAdapter(content=content), observed) == AdapterState.WIDENED


def test_read_error_is_unreadable():
    observed = ObservedAdapter(error=FileReadError("path", "is not UTF-8"))
    assert classify_adapter(create_content("a"), RecordedAdapter(), observed) == AdapterState.UNREADABLE


def test_edit_of_content_leaves_the_lock_unchanged(migrated_project):
    lock_text = migrated_project.read_text(".brain/adapters.lock")
    migrated_project.replace_text(RULE_SOURCE, "thin", "short")
    migrated_project.sync()
    assert migrated_project.read_text(".brain/adapters.lock") == lock_text


def test_local_state_has_the_content_and_only_its_owner_can_read_it(migrated_project):
    state = json.loads(migrated_project.read_text(STATE_FILE))
    assert "Keep handlers thin." in state["adapters"][RULE_COPY]["texts"]["body"]
    assert (migrated_project / STATE_FILE).stat().st_mode & 0o077 == 0


@pytest.fixture(params=["same checkout", "fresh clone", "damaged state"])
def checkout(request, migrated_project):
    """The migrated project with each source of recorded content: the local state, or git's history."""
    if request.param == "fresh clone":
        return migrated_project.clone()
    if request.param == "damaged state":
        migrated_project.write_files({STATE_FILE: "{"})
    return migrated_project


@pytest.mark.parametrize(("path", "expected_kind"), [(RULE_SOURCE, "stale"), (RULE_COPY, "edited")])
def test_changed_side_is_identified_and_wins(checkout, path, expected_kind):
    checkout.replace_text(path, "thin", "short")
    assert checkout.get_drift() == {(expected_kind, RULE_COPY)}
    checkout.sync()
    assert "Keep handlers short." in checkout.read_text(RULE_SOURCE)
    assert checkout.read_text(RULE_COPY) == checkout.read_text(RULE_SOURCE)


def test_edits_on_both_sides_merge_without_a_conflict(checkout):
    checkout.replace_text(RULE_SOURCE, "thin", "short")
    checkout.replace_text(RULE_COPY, "once", "twice")
    checkout.sync()
    assert checkout.read_text(RULE_SOURCE).endswith("Keep handlers short.\n\nLog every error twice.\n")


@pytest.mark.parametrize(("path", "expected_kind"), [(RULE_SOURCE, "stale"), (RULE_COPY, "edited")])
def test_clone_identifies_the_side_that_was_committed_without_a_sync(migrated_project, path, expected_kind):
    migrated_project.replace_text(path, "thin", "short")
    migrated_project.commit_all().commit_files({"README.md": "Changed.\n"})
    assert migrated_project.clone().get_drift() == {(expected_kind, RULE_COPY)}


def test_pulled_edit_is_not_reverted_by_older_local_state(migrated_project):
    clone = migrated_project.clone()
    clone.replace_text(RULE_SOURCE, "thin", "short")
    clone.sync()
    clone.replace_text(RULE_SOURCE, "short", "thin")
    clone.replace_text(RULE_SOURCE, "once", "twice")
    clone.sync()
    clone.commit_all()
    migrated_project.run_git("pull", "-q", str(clone.root), "main")
    migrated_project.replace_text(RULE_SOURCE, "twice", "once")
    assert migrated_project.get_drift() == {("stale", RULE_COPY)}
    migrated_project.sync()
    assert "Log every error once." in migrated_project.read_text(RULE_COPY)


def test_difference_without_any_base_is_a_conflict(plain_directory, home):
    plain_directory.write_files({"CLAUDE.md": INSTRUCTIONS}).migrate("--no-links")
    shutil.rmtree(home / ".local/state")
    plain_directory.replace_text("AGENTS.md", PARAGRAPH, "Document each public function.")
    before = plain_directory.take_snapshot()
    assert "conflict" in plain_directory.run_cli("sync", "--yes", expected_status=1).output
    assert plain_directory.take_snapshot() == before


def test_undo_restores_the_recorded_content(migrated_project):
    migrated_project.replace_text(RULE_SOURCE, "thin", "short")
    migrated_project.sync()
    migrated_project.undo()
    assert migrated_project.get_drift() == {("stale", RULE_COPY)}


def test_state_of_another_branch_does_not_make_an_edit_look_stale(project):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS}).migrate("--no-links")
    project.append_text("CLAUDE.md", "\nPin every dependency.\n")
    project.commit_all().run_git("checkout", "-qb", "topic")
    project.sync("--prefer", "claude")
    project.commit_all().run_git("checkout", "-q", "main")
    assert project.get_drift() == {("edited", "CLAUDE.md")}


@pytest.mark.parametrize("restored_path", [".", RULE_COPY])
@pytest.mark.parametrize("word", ["short", "flat"])
def test_adapter_that_git_restored_is_stale(migrated_project, restored_path, word):
    source_text = migrated_project.read_text(RULE_SOURCE)
    migrated_project.replace_text(RULE_SOURCE, "thin", "short")
    migrated_project.sync()
    migrated_project.run_git("restore", restored_path)
    migrated_project.write_files({RULE_SOURCE: source_text.replace("thin", word)})
    assert migrated_project.get_drift() == {("stale", RULE_COPY)}
    migrated_project.sync()
    assert f"Keep handlers {word}." in migrated_project.read_text(RULE_SOURCE)


def test_checkout_that_changes_other_files_keeps_the_local_state(project):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS}).migrate("--no-links")
    project.append_text("AGENTS.md", "\nPin every dependency.\n")
    project.commit_all().run_git("checkout", "-qb", "topic")
    project.commit_files({"README.md": "Hello.\n"}).run_git("checkout", "-q", "main")
    assert project.get_drift() == {("stale", "CLAUDE.md")}


@pytest.mark.parametrize("path", ["AGENTS.md", "CLAUDE.md"])
def test_reset_to_a_commit_that_was_never_in_sync_is_a_conflict(project, path):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS}).migrate("--no-links")
    project.append_text(path, "\nPin every dependency.\n")
    project.commit_all().sync()
    project.run_git("reset", "-q", "--hard")
    assert "conflict" in project.run_cli("sync", "--yes", expected_status=1).output
    assert "Pin every dependency." in project.read_text(path)
