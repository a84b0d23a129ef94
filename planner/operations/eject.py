"""`eject`: turns every adapter into a file that does not need the brain."""

from collections.abc import Mapping

from ...brain.adapter_record import AdapterRecord
from ...brain.assemble import format_data_section
from ...brain.config import get_config_path
from ...brain.diagnostic import DiagnosticKind
from ...brain.lock import get_lock_paths
from ...brain.models.asset_kind import AssetKind
from ...brain.workspace import Workspace
from ...core.filesystem.tree import Tree, get_parent, is_within, join_path
from ...core.markdown.blocks import LINE
from ...core.merge.conflicts import Choice
from ...drift.comparison import AdapterStatus
from ...drift.engine import inspect_repository
from ...drift.state import AdapterState
from ...exporters.profiles import AgentProfile, list_existing_profiles
from ...harnesses.asset_discovery import get_codec
from ...harnesses.codecs.base import Location, get_location
from ...harnesses.codecs.generated import ListItemCodec
from ...harnesses.registry import get_spec
from ...harnesses.rendering import format_include_lines, is_only_file, read_source_text, render_adapter
from ...harnesses.repository import open_repository
from ...importers.builder import PlanBuilder
from ..builders import create_file_builder

_UNEDITED_STATES = (AdapterState.IN_SYNC, AdapterState.STALE, AdapterState.OBSOLETE)


class EjectOperation:
    def create_builder(self, workspace: Workspace, answers: Mapping[str, Choice]) -> PlanBuilder:
        return create_file_builder(workspace, "eject", open_repository(workspace))

    def update_files(self, builder: PlanBuilder) -> None:
        workspace = builder.workspace
        inspection = inspect_repository(builder.repository)
        if inspection.error:
            raise inspection.error
        records = [record for record in builder.lock.list_records() if not record.is_read_only]
        included = {
            (record.harness, builder.original.resolve_path(source)) for record in records for source in record.includes
        }
        for record in records:
            if not builder.original.exists(record.path) or not builder.repository.can_read(record.path):
                continue
            if record.is_file_adapter:
                _eject_file(builder, inspection.statuses[record.id], (record.harness, record.link) in included)
            else:
                _eject_asset(builder, record)
        for agent_profile in list_existing_profiles(builder.repository):
            _copy_skills_to_profile(builder, agent_profile)
        for path in (get_config_path(workspace), *get_lock_paths(workspace)):
            builder.overlay.remove_path(path)
        builder.exemptions.committed_paths.update(workspace.list_brain_files(builder.original))
        # With no brain there is no enabled harness, so whatever one would stop loading is a warning.
        builder.config = builder.config._replace(harnesses=())
        message = "keeps its texts, but nothing refers to it now; delete it when you like"
        builder.add_diagnostic(DiagnosticKind.INFO, workspace.brain, message)


def _eject_file(builder: PlanBuilder, status: AdapterStatus, is_included_elsewhere: bool) -> None:
    """`is_included_elsewhere`: another adapter includes this symlink's target, and will hold its text."""
    tree = builder.original
    record = status.record
    if not all(map(tree.is_file, record.sources)):
        command = builder.workspace.format_command("sync")
        builder.add_error(
            f"{builder.workspace.format_path(record.path)}: what it refers to is missing; run {command} first"
        )
        return
    data = _render_standalone(tree, status)
    if data is None:
        return
    if content := status.base:
        builder.exemptions.outdated_contents[record.path] = content
    is_blank_extra = not data.strip() and record.kind == AssetKind.INSTRUCTIONS and is_only_file(record.link)
    if is_blank_extra or (is_included_elsewhere and tree.is_symlink(record.path)):
        builder.allow_replacement(record.path, "" if is_blank_extra else tree.read_text(record.path))
        builder.overlay.remove_path(record.path, prune_to=record.directory)
    else:
        builder.allow_removal(*(line + "\n" for line in format_include_lines(tree, record)))
        builder.overlay.write_file(record.path, data, tree.read_file(record.link or record.path).mode)


def _render_standalone(tree: Tree, status: AdapterStatus) -> bytes | None:
    """Return None to leave the file as it is: it is a copy already, with edits."""
    record = status.record
    is_unedited = status.state in _UNEDITED_STATES or status.is_symlink_as_text or tree.is_symlink(record.path)
    if not record.is_markdown:
        return tree.read_file(record.sources[0]).data if is_unedited else None
    if record.link:
        text = get_spec(record.harness).remove_support_text(read_source_text(tree, record, record.link))
        return text.encode() if is_unedited else None
    has_retained_blocks = status.blocks and (status.blocks.duplicates or status.blocks.secret_blocks)
    if is_unedited and not has_retained_blocks:
        return render_adapter(tree, record._replace(includes=(), copies=record.sources)).encode()
    sources_by_line = format_include_lines(tree, record)
    lines = []
    for line in LINE.findall(tree.read_text(record.path)):
        source = sources_by_line.get(line.strip())
        lines.append(read_source_text(tree, record, source).rstrip("\r\n") + "\n\n" if source else line)
    return "".join(lines).encode()


def _eject_asset(builder: PlanBuilder, record: AdapterRecord) -> None:
    if record.kind == AssetKind.PERMISSIONS or is_within(record.path, builder.workspace.brain):
        return
    overlay = builder.overlay
    codec = get_codec(record)
    location = get_location(record)
    document = codec.read_document(builder.repository, location)
    if document is None:
        return
    builder.exemptions.changed_paths.add(record.path)
    if record.link and overlay.is_symlink(record.path):
        if record.kind == AssetKind.SKILL:
            codec.write_document(overlay, location, document)
        else:
            overlay.set_entry(record.path, builder.original.read_file(record.path))
    elif record.kind == AssetKind.GENERATED:
        _inline_memory(builder, record, document.body)
    elif record.kind != AssetKind.LIST_ITEM or not record.includes:
        standalone_document = codec.inline_references(builder.repository, location, document)
        if standalone_document != document:
            codec.write_document(overlay, location, standalone_document)


def _inline_memory(builder: PlanBuilder, record: AdapterRecord, text: str) -> None:
    """Replace the import of a memory file with its facts, quoted so that nothing in them is imported."""
    for line, source in format_include_lines(builder.original, record).items():
        text = text.replace(line, format_data_section("From MEMORY.md", builder.original.read_text_or_empty(source)))
        builder.exemptions.changed_paths.add(source)
    builder.overlay.write_file(record.path, text)


def _copy_skills_to_profile(builder: PlanBuilder, agent_profile: AgentProfile) -> None:
    """Copy the skills of each brain directory that the profile lists into the profile, and unlist that directory."""
    layout, profile, _ = agent_profile
    overlay = builder.overlay
    config_path = profile.get_path(overlay, layout.config_file)
    listed_directories = layout.read_external_skill_directories(overlay, profile, builder.workspace.environment)
    for entry, directory in listed_directories.items():
        if not is_within(directory, builder.workspace.brain):
            continue
        location = Location(config_path, profile.name, (*layout.skills_setting, entry))
        ListItemCodec(layout.harness, {}).write_document(overlay, location, None)
        for path in overlay.walk_files(directory):
            destination = join_path(profile.directory, path.removeprefix(get_parent(directory) + "/"))
            if not overlay.exists(destination):
                overlay.set_entry(destination, overlay.read_entry_nofollow(path))
