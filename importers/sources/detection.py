"""Detects the format of each `--from` source: a Markdown file, an agent in a known format, or an archive."""

import os

from ...brain.models.agent import sanitize_agent_name
from ...core.errors import UsageError
from ...core.filesystem.tree import EntryKind, Tree, get_basename, get_parent, is_within, join_path
from ...core.filesystem.working_tree import WorkingTree
from ...core.markdown.blocks import split_blocks
from ...core.merge.conflicts import Origin
from ...harnesses.discovery import classify_path
from ...harnesses.profiles import DEFAULT_PROFILE_NAME, Profile, ProfileLayout, is_credential_file
from ...harnesses.registry import HARNESSES
from ..agent_files import get_agent_name
from ..builder import PlanBuilder
from ..instruction_sources import Source, split_secret_blocks
from ..profiles import ProfileImporter
from .archive import ARCHIVE_SUFFIX, read_archive
from .buzz import PACK_MANIFEST, import_pack, import_snapshot_file
from .oap import find_oap_files, import_oap_files
from .openclaw import get_openclaw_codec, import_openclaw
from .persona import import_goose_export, import_pasted_text
from .workspace import WorkspaceImporter, find_workspaces, read_identity


def import_named_sources(builder: PlanBuilder) -> list[Source]:
    """Import the agents that `--from` names. Returns its Markdown files, which are merged into the instructions."""
    if builder.request.pasted is not None:
        import_pasted_text(builder, builder.request.pasted, builder.request.name)
    labels_by_agent: dict[str, str] = {}
    sources = []
    for raw_path in builder.request.sources:
        named_source = _NamedSource(builder, raw_path, labels_by_agent)
        if not named_source.import_agents():
            sources.append(named_source.read_instructions())
    return sources


def _get_profile_layout() -> ProfileLayout:
    return next(harness.profiles for harness in HARNESSES.values() if harness.profiles)


def _has_profile_files(tree: Tree, layout: ProfileLayout, directory: str) -> bool:
    """Return whether `directory` has an entry that a profile has and a plain workspace does not."""
    names = [layout.config_file, layout.description_file, layout.distribution_file, get_parent(layout.routines_file)]
    names += [get_parent(memory_file.path) for memory_file in layout.memory_files]
    names += ["profiles", "skills/.bundled_manifest"]
    return any(tree.exists(join_path(directory, name)) for name in names)


def _get_profile_name(layout: ProfileLayout, directory_name: str) -> str:
    """Return the name of the profile in `directory_name`. The harness's own directory holds the default profile."""
    return DEFAULT_PROFILE_NAME if directory_name == HARNESSES[layout.harness].user_directory else directory_name


class _NamedSource:
    """One `--from` argument. `labels_by_agent` has the location of each agent that any argument has supplied."""

    def __init__(self, builder: PlanBuilder, raw_path: str, labels_by_agent: dict[str, str]) -> None:
        self.builder = builder
        self.raw_path = raw_path
        self.labels_by_agent = labels_by_agent
        self.absolute_path = os.path.realpath(raw_path)
        self.path = builder.workspace.get_tree_path(self.absolute_path)
        self.label = builder.workspace.get_tree_path(raw_path)  # prefixes the source's paths in diagnostics
        if not os.path.exists(self.absolute_path):
            raise UsageError(f"--from {raw_path}: no such file or directory")
        if is_credential_file(self.path):
            raise UsageError(f"--from {raw_path}: is named like a credentials file, so it is not read")

    def import_agents(self) -> bool:
        """Import the source if it holds agents. Returns false if it is to be read as instructions."""
        builder = self.builder
        is_json = self.path.lower().endswith(".json") and builder.original.is_file(self.path)
        if is_json and (import_goose_export(builder, self.path) or import_snapshot_file(builder, self.path)):
            return True
        if oap_paths := find_oap_files(builder.original, self.path):
            import_oap_files(builder, oap_paths)
        elif os.path.isdir(self.absolute_path):
            if not self._is_live_profile():
                self._import_directory(WorkingTree(self.absolute_path), os.path.basename(self.absolute_path))
        elif ARCHIVE_SUFFIX.search(self.absolute_path):
            tree = read_archive(self.absolute_path, _get_profile_layout().is_readable)
            self._import_profiles(tree, ARCHIVE_SUFFIX.sub("", get_basename(self.path)))
        else:
            return False
        return True

    def read_instructions(self) -> Source:
        document = split_blocks(self.builder.original.read_text(self.path))
        blocks, _ = split_secret_blocks(self.builder, self.path, document.blocks)
        instruction_file = classify_path(get_basename(self.path))
        origin = Origin(self.path, instruction_file.harness if instruction_file else "")
        return Source(self.path, [origin], document._replace(blocks=tuple(blocks)))

    def _is_live_profile(self) -> bool:
        """Return whether the source is in the harness's own directory, which `--home` imports in any case."""
        builder = self.builder
        if not builder.workspace.is_home:
            return False
        harness_directory = builder.harness_directories[_get_profile_layout().harness]
        return is_within(self.path, builder.original.resolve_path(harness_directory))

    def _import_directory(self, tree: Tree, directory_name: str) -> None:
        child_names = [name for name in tree.list_directory("") if not tree.is_symlink(name)]
        pack_directories = [name for name in ("", *child_names) if tree.is_file(join_path(name, PACK_MANIFEST))]
        # An unpacked archive has its profile in a single top-level directory.
        profile_directories = ["", *child_names] if len(child_names) == 1 else [""]
        is_profile = any(_has_profile_files(tree, _get_profile_layout(), name) for name in profile_directories)
        config_name = get_openclaw_codec().config_file_name
        if pack_directories:
            for directory in pack_directories:
                import_pack(self.builder, tree, directory, self.label)
        elif tree.get_kind(config_name) == EntryKind.FILE:
            import_openclaw(self.builder, tree, config_name, "..", self.label)
        elif is_profile:
            self._import_profiles(tree, directory_name)
        elif workspace_directories := list(find_workspaces(tree)):
            self._import_workspaces(tree, workspace_directories, directory_name)
        else:
            self._import_profiles(tree, directory_name)

    def _import_workspaces(self, tree: Tree, directories: list[str], default_name: str) -> None:
        for directory in directories:
            if self.builder.request.name and len(directories) == 1:
                name = self.builder.request.name
            else:
                name = sanitize_agent_name(read_identity(tree, directory).name or "")
            profile = Profile(name or get_basename(directory) or default_name, directory)
            self._require_unique_name(profile)
            WorkspaceImporter(self.builder, tree, profile, "", self.label).import_all()

    def _import_profiles(self, tree: Tree, source_name: str) -> None:
        layout = _get_profile_layout()
        profiles = layout.list_profiles(tree, "", _get_profile_name(layout, source_name).lstrip("."))
        child_names = tree.list_directory("")
        if not profiles and len(child_names) == 1:
            profiles = layout.list_profiles(tree, child_names[0], _get_profile_name(layout, child_names[0]))
        if not profiles:
            raise UsageError(
                f"--from {self.raw_path}: holds no agent: no SOUL.md, Hermes profile, OAP profile or Buzz pack"
            )
        for profile in profiles:
            self._require_unique_name(profile)
            ProfileImporter(self.builder, layout, tree, profile, boundary="", label=self.label).import_all()

    def _require_unique_name(self, profile: Profile) -> None:
        name = get_agent_name(profile)
        label = f"{self.raw_path}/{profile.directory}".rstrip("/")
        first_label = self.labels_by_agent.setdefault(name, label)
        if first_label != label:
            raise UsageError(f"{label} and {first_label} would both be agent {name!r}; rename one")
