"""Imports the assets that codecs read: untracked ones, and the edits to their adapters."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from ..brain.adapter_record import AdapterRecord
from ..brain.diagnostic import DiagnosticKind
from ..brain.models.agent import sanitize_agent_name
from ..brain.models.asset_kind import AssetKind
from ..core.errors import FileReadError
from ..core.filesystem.tree import get_parent, join_path
from ..harnesses.asset_discovery import DiscoveredAsset, find_executable_extensions, find_untracked_assets, get_codec
from ..harnesses.codecs.agents import AgentCodec
from ..harnesses.codecs.base import UnsupportedAssetError, get_location
from ..harnesses.codecs.commands import CommandCodec, find_markdown_assets
from ..harnesses.codecs.registry import get_codecs
from ..harnesses.codecs.servers import ServerCodec
from ..harnesses.codecs.skill_commands import SkillCommandCodec
from ..harnesses.codecs.skills import SHARED_SKILLS_DIRECTORY, SKILL_MANIFEST, find_skills
from ..harnesses.ownership import can_write, is_managed_externally
from ..harnesses.registry import HARNESSES, get_title
from ..harnesses.spec import USER_HOME_KEY
from .agents import import_agent
from .builder import PlanBuilder
from .commands import import_command
from .generated import propose_added_text
from .item import ImportItem, ImportSkippedError
from .preferences import rank_harness
from .servers import import_server
from .skills import import_skill, move_skills_to_shared_directory

_IMPORTED_KINDS = (AssetKind.SKILL, AssetKind.COMMAND, AssetKind.AGENT, AssetKind.SERVER, AssetKind.RULE)


def import_assets(builder: PlanBuilder) -> None:
    assets = _list_pending_assets(builder)
    if builder.selection.is_complete and not builder.config.links:
        assets = _import_replaced_skills(builder, assets)
        move_skills_to_shared_directory(builder)
    importer = _AssetImporter(builder)
    importer.query_ignored_paths(assets)
    # Committed copies go first, so that a private copy of the same asset cannot make it private.
    for asset in sorted(assets, key=importer.get_import_rank):
        importer.import_asset(asset)
    for asset in _find_generated_commands(builder, importer.markdown_paths["commands"]):
        importer.import_asset(asset)
    for edit in builder.selection.edits.values():
        propose_added_text(builder, edit.record)
    if builder.is_first:
        _list_executable_extensions(builder)


def import_preferred_rules(builder: PlanBuilder) -> None:
    """Copies are merged in pairs, so the rules of the harness that --prefer names must precede the plain rules."""
    harness = builder.request.prefer
    if harness not in HARNESSES or get_codecs(harness).instruction_rules is None:
        return
    importer = _AssetImporter(builder)
    for asset in _list_pending_assets(builder):
        is_preferred_rule = asset.codec.kind == AssetKind.RULE and asset.codec.harness == harness
        if is_preferred_rule and builder.is_edited(asset.location.id):
            importer.import_asset(asset)


def _import_replaced_skills(builder: PlanBuilder, assets: list[DiscoveredAsset]) -> list[DiscoveredAsset]:
    """Merge each directory that replaced a skill's symlink before that skill leaves the brain. Return the rest."""
    importer = _AssetImporter(builder)
    importer.skill_paths = find_skills(builder.repository)
    remaining_assets = []
    for asset in assets:
        record = builder.get_asset_record(asset.location.id)
        if record and record.kind == AssetKind.SKILL and record.link:
            importer.import_asset(asset)
        else:
            remaining_assets.append(asset)
    return remaining_assets


def _list_pending_assets(builder: PlanBuilder) -> list[DiscoveredAsset]:
    untracked_assets = list(find_untracked_assets(builder.get_repository(builder.original)))
    untracked_ids = {asset.location.id for asset in untracked_assets}
    assets = []
    for record in _list_edited_records(builder):
        # What is at the location of a missing adapter may be another kind of asset, as a skill is for a command.
        is_discovered = record.id in untracked_ids or get_parent(record.path) in untracked_ids
        if is_discovered:
            continue
        if asset := _read_edited_asset(builder, record):
            assets.append(asset)
    assets += [asset for asset in untracked_assets if not builder.is_removed(asset.codec.harness)]
    return [
        asset
        for asset in assets
        if builder.is_selected(asset.location.id) and not builder.is_imported_asset(asset.location.id)
    ]


def _find_generated_commands(builder: PlanBuilder, command_names: Iterable[str]) -> Iterator[DiscoveredAsset]:
    """Yield the copies of new commands that an earlier brain generated. Discovery cannot tell their names."""
    repository = builder.get_repository(builder.original)
    known_names = () if builder.is_first else find_markdown_assets(repository, "commands")
    new_names = sorted(set(command_names).difference(known_names))
    if not new_names:
        return
    for harness in builder.config.harnesses:
        codec = get_codecs(harness).commands
        if not isinstance(codec, SkillCommandCodec):
            continue
        for name in new_names:
            with suppress(UnsupportedAssetError, FileReadError):
                location = codec.get_default_location(builder.get_repository(), name, False)
                document = codec.read_document(repository, location)
                if document and builder.is_selected(location.id) and location.id not in builder.lock.assets:
                    yield DiscoveredAsset(codec, location, document)


def _list_edited_records(builder: PlanBuilder) -> Iterator[AdapterRecord]:
    records = {adapter_id: edit.record for adapter_id, edit in builder.selection.edits.items()}
    if builder.request.take_over:
        records |= {record.id: record for record in builder.repository.lock.assets.values() if record.is_read_only}
    for record in records.values():
        if record.kind in _IMPORTED_KINDS and not record.is_file_adapter and not get_codec(record).has_own_importer:
            yield record


def _read_edited_asset(builder: PlanBuilder, record: AdapterRecord) -> DiscoveredAsset | None:
    """Return None if the adapter holds nothing to import."""
    if record.link and not record.is_read_only and builder.original.is_symlink(record.path):
        if builder.get_asset_record(record.id):
            builder.record_imported_path(record.id)  # only its target is wrong
        return None
    codec = get_codec(record)
    location = get_location(record)
    try:
        document = codec.read_document(builder.repository, location)
    except FileReadError as error:
        return DiscoveredAsset(codec, location, error)
    if document is None:
        return None
    if builder.get_asset_record(record.id) is None and codec.get_asset_name(location, document) is None:
        builder.skip_asset(location, f"is not a {codec.kind}, and is in the way of the {codec.kind} {location.name}")
        return None
    return DiscoveredAsset(codec, location, document)


def _list_executable_extensions(builder: PlanBuilder) -> None:
    for extension in find_executable_extensions(builder.repository):
        prefix = f"{extension.key}: " if extension.key else ""
        message = f"{prefix}is code that is tied to {get_title(extension.harness)}, so it stays where it is"
        builder.add_diagnostic(DiagnosticKind.SKIPPED, extension.path, message)


class _AssetImporter:
    def __init__(self, builder: PlanBuilder) -> None:
        self.builder = builder
        repository = builder.get_repository()
        self.skill_paths = find_skills(repository)
        self.markdown_paths = {name: find_markdown_assets(repository, name) for name in ("commands", "rules")}
        agent_records = (record for record in builder.lock.assets.values() if record.kind == AssetKind.AGENT)
        self.agent_ids = {(record.harness, record.name): record.id for record in agent_records}

    def query_ignored_paths(self, assets: list[DiscoveredAsset]) -> None:
        """Ask git once for all paths, instead of once for each."""
        paths = [_get_content_path(asset) for asset in assets]
        for asset in assets:
            if asset.codec.kind == AssetKind.SKILL and not isinstance(asset.document, FileReadError):
                paths += [join_path(asset.location.path, name) for name in asset.document.fields]
        self.builder.original.find_ignored(map(self.builder.original.resolve_path, paths))

    def get_import_rank(self, asset: DiscoveredAsset) -> tuple[bool, int]:
        return self._is_private(asset), rank_harness(self.builder.request.prefer, asset.codec.harness)

    def import_asset(self, asset: DiscoveredAsset) -> None:
        builder = self.builder
        location = asset.location
        prefix = f"{location.name}: " if location.key else ""
        try:
            self._import_or_raise(asset)
        except ImportSkippedError as error:
            builder.forget_import(location.id)
            builder.skip_asset(location, f"{prefix}{error}")
        except FileReadError as error:
            builder.forget_import(location.id)
            builder.skip_asset(location, prefix + error.cause, error.path, error.line)

    def _import_or_raise(self, asset: DiscoveredAsset) -> None:
        builder = self.builder
        codec, location, document = asset
        if isinstance(document, FileReadError):
            raise document
        if not can_write(builder.repository, location.path):
            raise ImportSkippedError("lies in another repository, so it is not read or written")
        if codec.kind == AssetKind.AGENT:
            location = location._replace(name=sanitize_agent_name(location.name))
        recorded = builder.get_asset_record(location.id)
        is_new = recorded is None and not builder.is_edited(location.id)
        record = recorded or AdapterRecord(
            location.path, codec.harness, codec.kind, name=location.name, key=location.key, is_imported=is_new
        )
        is_read_only = self._is_read_only(asset)
        builder.record_imported_asset(record._replace(is_read_only=is_read_only))
        if recorded is None or builder.is_edited(location.id):
            base = builder.get_base(location.id)
            item = ImportItem(builder, codec, location, document, recorded, base, self._is_private(asset))
            self._import_item(item)
        if recorded is None:
            builder.enable_harness(codec.harness)
            if is_read_only:
                message = "belongs to another program, so it is imported but not replaced"
                builder.add_diagnostic(DiagnosticKind.SKIPPED, location.path, message)

    def _import_item(self, item: ImportItem) -> None:
        codec = item.codec
        if isinstance(codec, AgentCodec):
            self._validate_agent(item, codec)
            import_agent(item, codec)
        elif isinstance(codec, CommandCodec):
            import_command(item, codec, self.markdown_paths[codec.brain_directory_name])
        elif isinstance(codec, ServerCodec):
            import_server(item, codec)
        else:
            import_skill(item, self.skill_paths)

    def _validate_agent(self, item: ImportItem, codec: AgentCodec) -> None:
        if reason := codec.get_rejection_reason(item.document):
            raise ImportSkippedError(f"is rejected by {get_title(codec.harness)}, since {reason}; correct or remove it")
        codec.validate_source(self.builder.original, item.location)
        other_id = self.agent_ids.setdefault((codec.harness, item.location.name), item.location.id)
        if other_id != item.location.id and item.recorded is None:
            other_path = self.builder.workspace.format_path(other_id)
            raise ImportSkippedError(f"its name collides with that of the agent in {other_path}; rename one")

    def _is_private(self, asset: DiscoveredAsset) -> bool:
        if self.builder.workspace.is_home and asset.codec.kind == AssetKind.SERVER:
            return True
        tree = self.builder.original
        return bool(tree.find_ignored([tree.resolve_path(_get_content_path(asset))]))

    def _is_read_only(self, asset: DiscoveredAsset) -> bool:
        builder = self.builder
        if asset.codec.is_read_only(builder.repository, asset.location):
            return True
        own_directories = [path for name, path in builder.harness_directories.items() if name != USER_HOME_KEY]
        own_directories.append(join_path(builder.workspace.user_home, get_parent(SHARED_SKILLS_DIRECTORY)))
        is_managed = is_managed_externally(builder.repository, asset.location.path, own_directories)
        return is_managed and not builder.request.take_over


def _get_content_path(asset: DiscoveredAsset) -> str:
    """git does not ignore directories, only the files in them."""
    path = asset.location.path
    return join_path(path, SKILL_MANIFEST) if asset.codec.kind == AssetKind.SKILL else path
