"""Imports the files of a directory that holds one agent, such as a profile or a workspace, as agents/NAME/."""

from ..brain.diagnostic import DiagnosticKind
from ..brain.models.agent import sanitize_agent_name
from ..brain.models.facts import MEMORY_FILE, SEPARATOR, USER_FILE, split_entries
from ..core.errors import FileReadError, UsageError
from ..core.filesystem.tree import Entry, Tree, get_basename, get_parent, is_within, join_path
from ..core.markdown.blocks import split_blocks
from ..core.merge.conflicts import Origin
from ..core.secrets import find_secrets
from ..core.text import decode_lenient
from ..harnesses.codecs.comparison import create_file_content
from ..harnesses.profiles import Profile, ProfileSkill, SkillOrigin, is_credential_file, list_importable_skill_files
from .builder import PlanBuilder
from .conflicts import merge_blocks_into, resolve_file_conflict
from .provenance import record_file

LEAVES_DIRECTORY = "is a link that leaves its directory, so it is not followed"


def get_agent_name(profile: Profile) -> str:
    name = sanitize_agent_name(profile.name)
    if not name:
        raise UsageError(f"{profile.name!r} cannot be an agent's name; rename the directory")
    return name


class AgentFileImporter:
    """`tree` holds the directory. It is the workspace's own tree if the harness runs the agent from there."""

    harness: str
    has_memory_entries = False  # its memory files are lists of entries, which merge by union

    def __init__(self, builder: PlanBuilder, tree: Tree, profile: Profile, boundary: str, label: str = "") -> None:
        """No symlink is followed out of the directory `boundary`. `label` is the path of `tree` in diagnostics."""
        self.builder = builder
        self.tree = tree
        self.profile = profile._replace(name=get_agent_name(profile))
        self.boundary = boundary
        self.label = label
        self.is_live = tree is builder.original
        self.agent_directory = builder.workspace.get_brain_path(f"agents/{self.profile.name}")
        self.is_new_agent = not builder.original.exists(self.agent_directory)

    def get_display_path(self, path: str) -> str:
        return join_path(self.label, path)

    def skip_file(self, path: str, cause: str, line: int | None = None) -> None:
        self.builder.skip_path(self.get_display_path(path), cause, line)

    def is_pending(self, path: str) -> bool:
        """Return whether `path` is selected, and is either untracked or an edited adapter."""
        if not self.is_live:
            return True
        record = self.builder.repository.lock.adapters.get(path)
        if record is None:
            return self.builder.is_selected(path)
        has_missing_source = record.is_read_only and not all(map(self.tree.is_file, record.sources))
        if has_missing_source:
            return self.builder.is_selected(path)
        return self.builder.is_edited(path) or (record.is_read_only and self.builder.request.take_over)

    def is_confined(self, path: str) -> bool:
        """A symlink in a downloaded profile must not lead to other files, such as its credentials."""
        real_path = self.tree.resolve_path(path)
        has_same_name = get_basename(real_path).lower() == get_basename(path).lower()
        is_inside = is_within(real_path, self.tree.resolve_path(self.boundary))
        return is_inside and (has_same_name or "/skills/" in f"/{real_path}")

    def read_file(self, path: str, may_leave_boundary: bool = False) -> Entry | None:
        """Return the file `path`, or None if it is skipped."""
        if is_credential_file(path) or is_credential_file(self.tree.resolve_path(path)):
            self.skip_file(path, "is named like a credentials file, so it is not read")
            return None
        if not may_leave_boundary and not self.is_confined(path):
            self.skip_file(path, LEAVES_DIRECTORY)
            return None
        try:
            entry = self.tree.read_file(path)
        except FileReadError as error:
            self.skip_file(path, error.cause, error.line)
            return None
        if secrets := find_secrets(decode_lenient(entry.data)):
            cause = f"holds {secrets[0].description}, so it is held back and stays only there"
            self.skip_file(path, cause, secrets[0].line)
            return None
        return entry

    def import_file(self, path: str, brain_path: str, entry: Entry) -> None:
        """Merge `entry`, the content of `path`, into the brain file `brain_path`."""
        builder = self.builder
        origin = Origin(self.get_display_path(path), self.harness)
        builder.record_imported_path(origin.path)
        record_file(builder, brain_path, origin, entry.data)
        if not builder.overlay.exists(brain_path):
            builder.write_brain_file(brain_path, entry.data, entry.mode)
            return
        brain_data = builder.overlay.read_file(brain_path).data
        base = builder.get_base(path) if self.is_live else None
        copy_content = create_file_content(brain_path, entry.data)
        brain_content = create_file_content(brain_path, brain_data)
        if copy_content.matches(base) or copy_content.matches(brain_content):
            return
        if brain_content.matches(base) or not brain_data:
            builder.write_brain_file(brain_path, entry.data)
            builder.allow_block_removal(*split_blocks(decode_lenient(brain_data)).blocks)
        else:
            self._merge_diverged_file(brain_path, origin, brain_data, entry)

    def import_skill(self, skill: ProfileSkill) -> bool:
        """Return whether all of the skill's files are now in the brain."""
        if skill.origin in (SkillOrigin.STOCK, SkillOrigin.HUB):
            if self.is_new_agent:
                source = "it ships with the tool" if skill.origin == SkillOrigin.STOCK else "it comes from the hub"
                path = self.get_display_path(skill.directory)
                self.builder.add_diagnostic(DiagnosticKind.SKIPPED, path, f"is unedited and {source}")
            return False
        paths = list(filter(self.is_pending, list_importable_skill_files(self.tree, skill.directory)))
        entries = self._read_skill_files(skill, paths) if paths else None
        if entries is None:
            return False
        for path, entry in entries.items():
            brain_path = f"{self.agent_directory}/skills/{skill.name}{path.removeprefix(skill.directory)}"
            self.import_file(path, brain_path, entry)
        self.builder.record_imported_path(self.get_display_path(skill.directory))
        return True

    def _read_skill_files(self, skill: ProfileSkill, paths: list[str]) -> dict[str, Entry] | None:
        if not self.is_confined(skill.directory):
            cause = "is a link that leaves its directory; to import it, name a directory that holds both"
        elif self.tree.exists(f"{skill.directory}/.git"):
            cause = "is a git repository of its own, so it stays where it is"
        else:
            entries = {path: entry for path in paths if (entry := self.read_file(path))}
            if len(entries) == len(paths):
                return entries
            cause = "has a file that cannot be imported, so the whole skill stays where it is"
        self.skip_file(skill.directory, cause)
        return None

    def _merge_diverged_file(self, brain_path: str, origin: Origin, brain_data: bytes, entry: Entry) -> None:
        if self.has_memory_entries and get_basename(brain_path) in (MEMORY_FILE, USER_FILE):
            entries = [*split_entries(decode_lenient(brain_data)), *split_entries(decode_lenient(entry.data))]
            self.builder.write_brain_file(brain_path, SEPARATOR.join(dict.fromkeys(entries)))
        elif get_basename(get_parent(brain_path)) == self.profile.name and brain_path.endswith(".md"):
            document = split_blocks(decode_lenient(entry.data))
            merge_blocks_into(self.builder, brain_path, list(document.blocks), origin, document)
        else:
            resolve_file_conflict(self.builder, brain_path, origin, entry)
