"""Imports a harness's profile directory, such as one of Hermes, as agents/NAME/."""

from ..brain.adapter_record import AdapterRecord
from ..brain.diagnostic import DiagnosticKind
from ..brain.history import read_committed_brain_file
from ..brain.models.agent import PERSONA_FILE
from ..brain.models.asset_kind import AssetKind
from ..brain.workspace import Workspace
from ..core.errors import FileReadError
from ..core.filesystem.tree import Entry, EntryKind, Tree, is_within, join_path
from ..core.markdown.blocks import split_blocks
from ..core.text import decode_lenient
from ..harnesses.codecs.agents import AgentCodec
from ..harnesses.codecs.base import Location, NativeDocument
from ..harnesses.codecs.registry import get_codecs
from ..harnesses.ownership import is_managed_externally
from ..harnesses.profiles import Profile, ProfileLayout
from ..harnesses.registry import HARNESSES, get_title
from ..harnesses.routines import NO_ROUTINES, render_routines
from .agent_files import LEAVES_DIRECTORY, AgentFileImporter
from .agents import import_agent
from .builder import PlanBuilder
from .item import ImportItem, ImportSkippedError

# An imported profile goes on writing its memory without review, as it did before.
_AGENT_DEFAULTS = {"spec": {"lifecycle": {"writeback": "auto"}}}


def import_live_profiles(builder: PlanBuilder) -> None:
    """Import the profiles that the harnesses run from the user's home."""
    for harness in HARNESSES.values():
        directory = builder.harness_directories[harness.name]
        layout = harness.profiles if builder.original.is_directory(directory) else None
        if layout is None or builder.is_removed(harness.name):
            continue
        for profile in layout.list_profiles(builder.original, directory):
            importer = ProfileImporter(builder, layout, builder.original, profile, boundary=directory)
            is_excluded = importer.is_new_agent and not builder.is_selected(profile.directory)
            if not is_excluded and not builder.config.is_ignored(profile.directory):
                importer.import_all()
                builder.enable_harness(harness.name)


def read_committed_persona(workspace: Workspace, layout: ProfileLayout, brain_path: str) -> bytes | None:
    """Return the last committed version of the persona `brain_path`, unless that is the harness's stock text too."""
    data = read_committed_brain_file(workspace, brain_path)
    return None if layout.is_stock_persona(decode_lenient(data)) else data


class ProfileImporter(AgentFileImporter):
    has_memory_entries = True

    def __init__(
        self, builder: PlanBuilder, layout: ProfileLayout, tree: Tree, profile: Profile, boundary: str, label: str = ""
    ) -> None:
        super().__init__(builder, tree, profile, boundary, label)
        self.layout = layout
        self.harness = layout.harness

    def import_all(self) -> None:
        self._import_persona()
        self._import_memory()
        if codec := get_codecs(self.harness).agents:
            self._import_settings(codec)
        self._import_routines()
        for skill in self.layout.list_skills(self.tree, self.profile):
            self.import_skill(skill)
        for name in self.layout.copied_directories:
            for path in filter(self.is_pending, self.tree.walk_files(join_path(self.profile.directory, name))):
                if entry := self.read_file(path):
                    relative_path = path.removeprefix(self.profile.directory).lstrip("/")
                    self.import_file(path, join_path(self.agent_directory, relative_path), entry)
        if self.is_new_agent:
            self._list_unimported_entries()

    def _import_persona(self) -> None:
        builder = self.builder
        path = self.profile.get_path(self.tree, self.layout.persona_file)
        brain_path = join_path(self.agent_directory, PERSONA_FILE)
        if self.is_live and path in builder.lock.adapters and builder.is_selected(path):
            self._restore_persona(brain_path)
        text = self.tree.read_text_or_empty(path) if self.is_live or self.is_confined(path) else ""
        is_reference = is_within(self.tree.resolve_path(path), builder.workspace.brain)
        if not text or is_reference or not self.layout.is_stock_persona(text):
            self._import_main_file(path, brain_path)
        elif self.is_pending(path):
            builder.record_imported_path(self.get_display_path(path))
            if self.is_new_agent:
                message = f"is {get_title(self.harness)}'s stock persona"
                builder.add_diagnostic(DiagnosticKind.SKIPPED, self.get_display_path(path), message)

    def _restore_persona(self, brain_path: str) -> None:
        """Hermes writes its stock persona through a symlink whose target went missing."""
        builder = self.builder
        if not self.layout.is_stock_persona(builder.overlay.read_text_or_empty(brain_path)):
            return
        if data := read_committed_persona(builder.workspace, self.layout, brain_path):
            builder.allow_removal(builder.overlay.read_text_or_empty(brain_path))
            builder.write_brain_file(brain_path, data)
            message = "was missing or held the tool's stock text; it is restored from the brain's history"
            builder.add_diagnostic(DiagnosticKind.INFO, brain_path, message)

    def _import_memory(self) -> None:
        builder = self.builder
        for memory_file in self.layout.memory_files:
            path = self.profile.get_path(self.tree, memory_file.path)
            brain_path = join_path(self.agent_directory, memory_file.name)
            if not builder.workspace.is_home:
                brain_path = builder.workspace.get_private_path(brain_path)
            if not self.is_live or self.layout.writes_memory_directly(builder.overlay, self.agent_directory):
                self._import_main_file(path, brain_path)
            elif self.is_pending(path):
                builder.record_imported_path(path)  # its new facts go through the inbox

    def _import_main_file(self, path: str, brain_path: str) -> None:
        """Import the persona or a memory file."""
        builder = self.builder
        record = builder.repository.lock.adapters.get(path) if self.is_live else None
        is_reference = self.is_live and is_within(self.tree.resolve_path(path), builder.workspace.brain)
        is_dangling = record is not None and self.tree.is_symlink(path) and not self.tree.is_file(path)
        if is_reference or is_dangling or not self.tree.exists(path):
            if self.is_pending(path):
                builder.record_imported_path(self.get_display_path(path))
            if record and builder.is_selected(path):
                self._restore_missing_file(brain_path)
        elif self.is_pending(path) and (entry := self._read_main_file(path, brain_path)):
            self.import_file(path, brain_path, entry)
            if self.is_live:
                self._record_ownership(path, brain_path)

    def _restore_missing_file(self, brain_path: str) -> None:
        builder = self.builder
        if builder.overlay.exists(brain_path):
            return
        if data := read_committed_brain_file(builder.workspace, brain_path):
            builder.write_brain_file(brain_path, data)

    def _read_main_file(self, path: str, brain_path: str) -> Entry | None:
        entry = self.read_file(path, may_leave_boundary=self.is_live)
        if entry is None:
            return None
        try:
            text = self.tree.read_text(path)
        except FileReadError as error:
            self.skip_file(path, error.cause, error.line)
            return None
        legacy_section = self.layout.find_legacy_section(text) if brain_path.endswith(f"/{PERSONA_FILE}") else None
        if legacy_section is None:
            return entry
        reason = f"old versions of {get_title(self.harness)} appended it to bots"
        for block in split_blocks(legacy_section[0]).blocks:
            self.builder.drop_block(self.get_display_path(path), block._replace(line=0), reason)
        return entry._replace(data=text[: legacy_section.start()].encode() + b"\n")

    def _is_read_only(self, path: str) -> bool:
        builder = self.builder
        return not builder.request.take_over and is_managed_externally(builder.repository, path, [self.boundary])

    def _record_ownership(self, path: str, brain_path: str) -> None:
        builder = self.builder
        record = builder.repository.lock.adapters.get(path)
        if self._is_read_only(path):
            builder.set_record(self._create_read_only_record(path, AssetKind.PROFILE_FILE, brain_path))
            if record is None:
                message = "belongs to a dotfile manager, so it is imported but not replaced; --take-over does that"
                builder.add_diagnostic(DiagnosticKind.SKIPPED, path, message)
        elif record and record.is_read_only:
            builder.set_record(record._replace(is_read_only=False))

    def _create_read_only_record(self, path: str, kind: AssetKind, brain_path: str) -> AdapterRecord:
        return AdapterRecord(path, self.harness, kind, self.profile.directory, copies=(brain_path,), is_read_only=True)

    def _are_confined(self, *names: str) -> bool:
        """Return False, and skip that file, if one of `names` is a symlink out of a downloaded profile."""
        for name in names:
            path = self.profile.get_path(self.tree, name)
            if not self.is_live and not self.is_confined(path):
                self.skip_file(path, LEAVES_DIRECTORY)
                return False
        return True

    def _import_settings(self, codec: AgentCodec) -> None:
        builder = self.builder
        layout = self.layout
        location = Location(join_path(self.profile.directory, layout.config_file), self.profile.name)
        record = builder.get_asset_record(location.id) if self.is_live else None
        if self.is_live and not builder.is_selected(location.id):
            return
        if not self._are_confined(layout.config_file, layout.description_file, layout.distribution_file):
            return
        display_location = location._replace(path=self.get_display_path(location.path))
        try:
            document = codec.read_document(builder.get_repository(self.tree), location) or NativeDocument({})
            if self.is_live:
                self._record_settings(location, record)
            if record is None or builder.is_edited(location.id):
                base = builder.get_base(location.id) if record else None
                import_agent(
                    ImportItem(builder, codec, display_location, document, record, base), codec, _AGENT_DEFAULTS
                )
        except ImportSkippedError as error:
            builder.forget_import(display_location.id)
            builder.skip_asset(display_location, str(error))
        except FileReadError as error:
            builder.forget_import(display_location.id)
            builder.skip_asset(display_location, error.cause, self.get_display_path(error.path), error.line)

    def _record_settings(self, location: Location, record: AdapterRecord | None) -> None:
        record = record or AdapterRecord(location.path, self.harness, AssetKind.AGENT, name=location.name)
        self.builder.record_imported_asset(record._replace(is_read_only=self._is_read_only(location.path)))

    def _import_routines(self) -> None:
        builder = self.builder
        path = self.profile.get_path(self.tree, self.layout.routines_file)
        if not self.is_pending(path) or not self._are_confined(self.layout.routines_file):
            return
        try:
            text = render_routines(self.tree, self.profile, is_shared=not builder.workspace.is_home)
        except FileReadError as error:
            self.skip_file(error.path, error.cause, error.line)
            return
        if text or (self.is_live and path in builder.lock.adapters):
            brain_path = join_path(self.agent_directory, "routines.yaml")
            self.import_file(path, brain_path, Entry(EntryKind.FILE, (text or NO_ROUTINES).encode(), 0o644))
            if self.is_live:
                builder.set_record(self._create_read_only_record(path, AssetKind.ROUTINES, brain_path))

    def _list_unimported_entries(self) -> None:
        for name, reason in self.layout.unimported_entries.items():
            path = join_path(self.profile.directory, name)
            if self.tree.list_directory(path) or self.tree.is_file(path):
                message = f"{reason}, so it stays where it is"
                self.builder.add_diagnostic(DiagnosticKind.SKIPPED, self.get_display_path(path), message)
