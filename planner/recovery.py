"""Restores, in memory, a private directory that was deleted."""

from ..brain.transaction import get_private_backup_directory
from ..brain.workspace import Workspace
from ..core.filesystem.overlay_tree import OverlayTree
from ..core.filesystem.tree import Tree


def restore_private_directory(tree: Tree, workspace: Workspace) -> Tree:
    """Return `tree`, or an overlay with the backup of the private directory if that directory is missing."""
    backup_directory = workspace.get_tree_path(get_private_backup_directory(workspace))
    if tree.exists(workspace.private_directory) or not tree.list_directory(backup_directory):
        return tree
    overlay = OverlayTree(tree)
    for path in tree.walk_files(backup_directory):
        overlay.set_entry(
            workspace.private_directory + path.removeprefix(backup_directory), tree.read_entry_nofollow(path)
        )
    return overlay
