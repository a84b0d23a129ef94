"""Reports what harnesses hold and the brain lacks: instruction files, rules, assets and permission rules."""

from collections.abc import Iterator, Mapping

from ...brain.models.asset_kind import AssetKind
from ...brain.models.permissions import Decision
from ...core.errors import FileReadError
from ...core.filesystem.tree import is_within, join_path
from ...core.markdown.blocks import filter_content_blocks, split_blocks
from ...harnesses.asset_discovery import DiscoveredAsset, compute_location_digest, find_untracked_assets
from ...harnesses.codecs.base import Location
from ...harnesses.codecs.permissions import PERMISSIONS_KEY, PermissionCodec
from ...harnesses.codecs.registry import get_codecs
from ...harnesses.codecs.skills import SKILL_MANIFEST
from ...harnesses.codecs.workspaces import WorkspaceAgentCodec
from ...harnesses.discovery import InstructionFile, discover_instruction_files
from ...harnesses.permission_discovery import find_untracked_rules, list_present_permission_codecs
from ...harnesses.registry import HARNESSES, get_title
from ...harnesses.repository import Repository
from ...harnesses.spec import AGENTS_FILE
from ..comparison import AdapterStatus
from ..duplicate_search import find_duplicates
from ..findings import Finding, FindingKind, Fix, Severity
from ..state import AdapterState
from .duplicates import report_duplicates
from .lines import find_line

UNTRACKED_FILE_KEY = "hoarded"  # the baseline key of a finding about a whole file


def create_untracked_finding(
    repository: Repository,
    harness: str,
    path: str,
    description: str,
    *,
    line: int | None = None,
    severity: Severity = Severity.ERROR,
    fixes: tuple[Fix, ...] = (Fix.IMPORT,),
    subject: str = "",
    adapter_ids: tuple[str, ...] = (),
) -> Finding:
    """Return the finding for a file that can be imported. A removed harness's file is only a warning.

    `adapter_ids` defaults to `path` alone.
    """
    finding = Finding(
        FindingKind.UNTRACKED,
        path,
        description,
        harness=harness,
        line=line,
        severity=severity,
        fixes=fixes,
        subject=subject,
        adapter_ids=adapter_ids or (path,),
        baseline_key=UNTRACKED_FILE_KEY,
    )
    if not repository.is_removed(harness):
        return finding
    command = repository.workspace.format_command(f"sync --to {harness}")
    advice = f"{get_title(harness)} was removed from brain.toml; {command} enables it again"
    return finding.remove_sync_fixes(advice)._replace(severity=Severity.WARNING)


def create_unreadable_finding(repository: Repository, harness: str, path: str, error: FileReadError) -> Finding:
    return create_untracked_finding(repository, harness, path, error.cause, line=error.line, fixes=())


def check_untracked_files(repository: Repository) -> Iterator[Finding]:
    tree = repository.tree
    workspace = repository.workspace
    instruction_paths = {scope.instructions_path for scope in repository.scopes.values()}
    discovery = discover_instruction_files(
        tree, workspace, repository.harness_directories, repository.config, repository.lock
    )
    for file in discovery.files:
        if file.path in repository.lock.adapters or file.path in instruction_paths:
            continue
        real_path = tree.resolve_path(file.path)
        is_reference = real_path in instruction_paths or is_within(real_path, workspace.brain)
        if is_reference and tree.is_file(real_path):
            continue
        yield from _check_instruction_file(repository, file)


def check_untracked_assets(repository: Repository, statuses: Mapping[str, AdapterStatus]) -> Iterator[Finding]:
    for asset in [*find_untracked_assets(repository), *_find_workspace_agents(repository)]:
        status = statuses.get(asset.location.id)
        is_own_output = status is not None and status.state == AdapterState.IN_SYNC
        if not is_own_output and not _is_linked_from_brain(repository, asset):
            yield _create_asset_finding(repository, asset)


def check_untracked_permissions(repository: Repository, statuses: Mapping[str, AdapterStatus]) -> Iterator[Finding]:
    for codec in list_present_permission_codecs(repository):
        for path in codec.list_paths(repository):
            try:
                yield from _check_permission_file(repository, codec, path, statuses)
            except FileReadError as error:
                if not is_within(error.path, repository.workspace.brain):
                    yield create_unreadable_finding(repository, codec.harness, path, error)


def _check_instruction_file(repository: Repository, file: InstructionFile) -> Iterator[Finding]:
    try:
        if not repository.can_read(file.path):
            raise FileReadError(file.path, "is a link that leaves the repository, so it cannot be imported")
        text = repository.tree.read_text(file.path)
    except FileReadError as error:
        yield create_unreadable_finding(repository, file.harness, file.path, error)
        return
    duplicates = ()
    is_in_baseline = UNTRACKED_FILE_KEY in repository.lock.baseline.get(file.path, ())
    if not is_in_baseline and not repository.is_removed(file.harness):
        original_paths = repository.list_delivered_paths(file.directory, file.harness)
        duplicates = find_duplicates(repository.tree, text, original_paths)
        yield from report_duplicates(repository, file.path, file.harness, duplicates)
    pasted_blocks = {duplicate.block for duplicate in duplicates if not duplicate.remainder}
    new_blocks = [block for block in filter_content_blocks(split_blocks(text).blocks) if block not in pasted_blocks]
    if not new_blocks:
        return
    predicate = "is a rule" if file.is_rule else "holds instructions"
    description = f"{predicate} that the brain does not track"
    adapter_ids = (file.path,)
    if file.directory and not file.is_rule and file.directory not in repository.scopes:
        # The text of a new package is merged into its AGENTS.md, which is therefore imported with it.
        adapter_ids = (file.path, join_path(file.directory, AGENTS_FILE))
    yield create_untracked_finding(
        repository, file.harness, file.path, description, line=new_blocks[0].line, adapter_ids=adapter_ids
    )


def _find_workspace_agents(repository: Repository) -> Iterator[DiscoveredAsset]:
    """Yield the unrecorded agents of the harnesses that give each agent a workspace directory."""
    workspace = repository.workspace
    for harness in HARNESSES:
        if not workspace.is_home or not repository.tree.is_directory(repository.harness_directories[harness]):
            continue
        codec = get_codecs(harness).agents
        if not isinstance(codec, WorkspaceAgentCodec):
            continue
        config_path = codec.get_config_path(repository)
        try:
            for agent in codec.list_workspaces(
                repository.tree, config_path, workspace.user_home, workspace.environment
            ):
                if agent.location.id not in repository.lock.assets:
                    yield DiscoveredAsset(codec, agent.location, agent.document)
        except FileReadError as error:
            yield DiscoveredAsset(codec, Location(config_path, ""), error)


def _is_linked_from_brain(repository: Repository, asset: DiscoveredAsset) -> bool:
    """A skill in the project's own source stays there, and the brain has a symlink to it."""
    if asset.codec.kind != AssetKind.SKILL:
        return False
    brain_path = repository.workspace.get_brain_path(f"skills/{asset.location.name}")
    return repository.tree.resolve_path(brain_path) == repository.tree.resolve_path(asset.location.path)


def _create_asset_finding(repository: Repository, asset: DiscoveredAsset) -> Finding:
    codec, location, document = asset
    if isinstance(document, FileReadError):
        finding = create_unreadable_finding(repository, codec.harness, location.path, document)
    else:
        description = f"holds the {codec.kind} {location.name}, which the brain does not track"
        line = find_line(repository.tree, location.path, location.key[-1]) if location.key else 1
        finding = create_untracked_finding(repository, codec.harness, location.path, description, line=line)
    adapter_ids = [location.id]
    if codec.kind == AssetKind.SKILL:
        adapter_ids.append(join_path(location.path, SKILL_MANIFEST))  # where a command's adapter would be
    return finding._replace(
        subject=".".join(location.key), adapter_ids=tuple(adapter_ids), baseline_key=compute_location_digest(location)
    )


def _check_permission_file(
    repository: Repository, codec: PermissionCodec, path: str, statuses: Mapping[str, AdapterStatus]
) -> Iterator[Finding]:
    status = statuses.get(Location(path, "", PERMISSIONS_KEY).id)
    for untracked in find_untracked_rules(repository, codec, path, status.base if status else None):
        # A new allow rule restricts nothing, and harnesses save them all the time. A complete sync imports it.
        if untracked.rule.decision != Decision.ALLOW:
            description = f"has a rule that the brain lacks: {untracked.rule}"
            yield create_untracked_finding(
                repository,
                codec.harness,
                path,
                description,
                line=find_line(repository.tree, path, untracked.rule.target.strip("*/ ")),
                subject=untracked.id,
                adapter_ids=(untracked.id,),
            )
