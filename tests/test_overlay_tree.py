"""The in-memory tree on which plans are built."""

from samebrain.core.filesystem.overlay_tree import OverlayTree
from samebrain.core.filesystem.working_tree import WorkingTree


def test_match_case_follows_writes_and_removals(tmp_path):
    overlay = OverlayTree(WorkingTree(str(tmp_path)))
    assert overlay.match_case("GEMINI.md") == "GEMINI.md"
    overlay.write_file("gemini.md", "Text.\n")
    assert overlay.match_case("GEMINI.md") == "gemini.md"
    overlay.remove_path("gemini.md")
    assert overlay.match_case("GEMINI.md") == "GEMINI.md"
