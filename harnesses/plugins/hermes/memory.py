"""Locates the memory files of Hermes profiles that the brain does not receive directly."""

from collections.abc import Iterator

from ....brain.models.agent import sanitize_agent_name
from ....core.filesystem.tree import join_path
from ...capabilities import MemoryFormat, MemorySource
from ...repository import Repository
from .profile import PROFILE_LAYOUT


def find_user_sources(repository: Repository) -> Iterator[MemorySource]:
    """Yield each profile's memory backups, and its memory files if their changes need review."""
    tree = repository.tree
    memory_file_names = {memory_file.name for memory_file in PROFILE_LAYOUT.memory_files}
    for profile in PROFILE_LAYOUT.list_profiles(tree, repository.harness_directories["hermes"]):
        directory = join_path(profile.directory, "memories")
        agent_name = sanitize_agent_name(profile.name)
        agent_directory = repository.workspace.get_brain_path(f"agents/{agent_name}")
        needs_review = not PROFILE_LAYOUT.writes_memory_directly(tree, agent_directory)
        for name in tree.list_directory(directory):
            if ".md.bak." in name or (needs_review and name in memory_file_names):
                yield MemorySource(join_path(directory, name), "hermes", agent_name, MemoryFormat.ENTRIES)
