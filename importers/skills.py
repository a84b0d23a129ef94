"""Imports skills. A new skill is copied byte for byte."""

from ..brain.diagnostic import DiagnosticKind
from ..core.filesystem.tree import is_within, join_path
from ..core.formats.front_matter import parse_front_matter
from ..core.text import decode_lenient
from ..harnesses.codecs.base import Location
from ..harnesses.codecs.registry import get_codecs
from ..harnesses.codecs.skills import SKILL_MANIFEST, find_skills, get_skill_directories
from ..harnesses.profiles import is_credential_file
from ..harnesses.registry import SHARED_HARNESS, get_title
from .builder import PlanBuilder
from .item import ImportItem, ImportSkippedError, validate_asset_name
from .skill_merge import merge_skill, record_skill_files, write_skill


def import_skill(item: ImportItem, skill_paths: dict[str, str]) -> None:
    """Import `item`. `skill_paths` maps the names of the brain's skills to directories, and gains this one."""
    builder = item.builder
    name = item.location.name
    real_path = builder.original.resolve_path(item.location.path)
    validate_asset_name(name, skill_paths, "skill")
    is_new = name not in skill_paths
    if not is_new and builder.overlay.resolve_path(skill_paths[name]) == real_path:
        return
    brain_directory = skill_paths.get(name) or _get_new_skill_directory(item)
    if is_new and not builder.workspace.is_home and not real_path.startswith("."):
        _link_to_project_directory(builder, brain_directory, real_path)
    else:
        _require_importable_files(item, real_path)
        _copy_or_merge_skill(item, brain_directory, real_path, is_new)
    skill_paths[name] = brain_directory


def _get_new_skill_directory(item: ImportItem) -> str:
    repository = item.builder.get_repository()
    shared_directory, private_directory = get_skill_directories(repository)
    directory = private_directory if item.is_private else shared_directory
    return join_path(repository.resolve_directory(directory), item.location.name)


def _link_to_project_directory(builder: PlanBuilder, brain_directory: str, real_path: str) -> None:
    """Leave the skill where it is, because the project may ship that directory."""
    if not builder.config.links:
        raise ImportSkippedError(f"is {real_path}, a directory of the project's own, which only a symlink could share")
    builder.ensure_private_gitignore(brain_directory)
    builder.overlay.create_symlink(brain_directory, real_path)
    message = "is a directory of the project's own, so it stays, and the brain links to it"
    builder.add_diagnostic(DiagnosticKind.INFO, real_path, message)


def _require_importable_files(item: ImportItem, real_path: str) -> None:
    """Raise `ImportSkippedError` if importing the skill would expose a credential or a file that git ignores."""
    tree = item.builder.original
    for name, entry in item.document.fields.items():
        if is_credential_file(name) and not tree.read_committed(join_path(real_path, name)):
            raise ImportSkippedError(f"holds {name}, which is named like a credentials file, so it stays where it is")
        item.require_no_new_secrets(decode_lenient(entry.data), join_path(item.location.path, name))
    if item.is_private:
        return
    if ignored_paths := tree.find_ignored(join_path(real_path, name) for name in item.document.fields):
        raise ImportSkippedError(f"holds {min(ignored_paths)}, which git ignores, so it stays where it is")


def _copy_or_merge_skill(item: ImportItem, brain_directory: str, real_path: str, is_new: bool) -> None:
    builder = item.builder
    files = item.document.fields
    # Parsed before anything is written, because front matter beyond the parser's limits rejects the skill.
    manifest_path = join_path(item.location.path, SKILL_MANIFEST)
    front_matter, _ = parse_front_matter(decode_lenient(files[SKILL_MANIFEST].data), manifest_path)
    brain_document = None
    if not is_new:
        location = Location(brain_directory, item.location.name)
        brain_document = item.codec.read_document(builder.get_repository(), location)
    if brain_document is None:
        write_skill(item, brain_directory, files)
    else:
        merge_skill(item, builder.overlay.resolve_path(brain_directory), brain_document)
        if real_path == item.location.path and not item.recorded:
            builder.add_duplicate_bytes(sum(len(entry.data) for entry in files.values()))
    record_skill_files(item, builder.overlay.resolve_path(brain_directory))
    _warn_about_new_authority(item, set(front_matter))


def _warn_about_new_authority(item: ImportItem, front_matter_keys: set[str]) -> None:
    """Warn if the skill now reaches a harness in which its front matter grants tools or runs code."""
    builder = item.builder
    repository = builder.get_repository()
    for harness in repository.config.harnesses:
        codec = get_codecs(harness).skills
        if codec is None or harness == item.codec.harness:
            continue
        keys = [key for key in codec.authority_keys if key in front_matter_keys]
        if not keys:
            continue
        location = codec.get_default_location(repository, item.location.name, False)
        if not builder.original.exists(location.path):
            message = f"will reach {get_title(harness)} too, which acts on its `{keys[0]}`"
            builder.add_diagnostic(DiagnosticKind.WARNING, item.location.path, message)


def move_skills_to_shared_directory(builder: PlanBuilder) -> None:
    """If symlinks are disabled, move the brain's skills to the directory that most harnesses read natively."""
    codec = get_codecs(SHARED_HARNESS).skills
    if builder.config.links or codec is None:
        return
    overlay = builder.overlay
    repository = builder.get_repository()
    shared_directory = repository.resolve_directory(get_skill_directories(repository)[0])
    for name, brain_directory in find_skills(repository, repository.get_asset_paths("skills")[:1]).items():
        path = join_path(shared_directory, name)
        is_symlink = is_within(overlay.resolve_path(path), builder.workspace.brain)
        is_symlink_as_text = overlay.read_text_or_empty(path).strip().endswith(brain_directory)
        document = codec.read_document(repository, Location(brain_directory, name))
        is_replaceable = is_symlink or is_symlink_as_text or builder.is_imported_asset(path) or not overlay.exists(path)
        if is_replaceable or codec.read_document(repository, Location(path, name)) == document:
            codec.write_document(overlay, Location(path, name), document)
            overlay.remove_path(brain_directory, prune_to=builder.workspace.brain)
            builder.forget_record(path)
        elif builder.repository.lock.links:
            labels = f"{repository.format_path(brain_directory)} cannot move to {repository.format_path(path)}"
            builder.add_error(f"{labels}, which has other content. Import or restore that directory first")
        else:
            message = f"differs from {repository.format_path(path)}, which tools read instead; merge the two manually"
            builder.add_diagnostic(DiagnosticKind.WARNING, brain_directory, message)
