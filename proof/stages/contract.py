"""Stage 1: the adapters have the content that the brain requires. No harness runs."""

import re

from ...brain import assemble
from ...brain.adapter_record import AdapterRecord
from ...brain.models.agent import AGENT_CONFIG_FILE, ASSEMBLE_SCRIPT, PERSONA_FILE, Agent, find_agent_directories
from ...brain.models.asset_kind import AssetKind
from ...core.filesystem.tree import get_parent, join_path
from ...core.formats.mappings import to_string_list
from ...core.markdown.blocks import normalize_whitespace
from ...drift.engine import inspect_repository
from ...drift.findings import Finding, FindingKind, format_message
from ...exporters.agents import get_skip_reason, render_agent_document
from ...exporters.brief import render_brief
from ...exporters.memory import MEMORY_POINTER, list_memory_files
from ...exporters.projection import find_permission_losses
from ...harnesses.codecs.agents import AgentCodec
from ...harnesses.codecs.base import get_location
from ...harnesses.codecs.registry import get_codecs
from ...harnesses.registry import HARNESSES, get_title
from ...harnesses.repository import Repository
from ...harnesses.spec import AGENTS_FILE
from ...reports.launch import find_agent_adapter
from ..results import ProofFailedError

_FAILING_FINDING_KINDS = (FindingKind.BROKEN, FindingKind.REPLACED, FindingKind.STALE)
# The fields of a normalized agent document that must match the brain, and what a mismatch means.
_MISMATCH_DESCRIPTIONS = {
    ("files",): "copies the persona or refers to another file, but should refer to the brain",
    ("body",): "has a persona that differs from the brain's",
    ("brief",): "lacks the agent's directory, read order, rules or write-back",
}


def check_contract(repository: Repository, agent: Agent | None, harness: str) -> None:
    """Raise `ProofFailedError` unless the adapters of `harness` deliver the shared instructions and `agent`."""
    if HARNESSES[harness].user_files or not repository.workspace.is_home:
        _check_shared_instructions(repository, harness)
    if agent is not None:
        _check_agent_files(repository, agent)
        _check_shared_text_names_no_agent(repository, agent)
        _check_agent_export(repository, agent, harness)


def _create_sync_error(repository: Repository, problem: str) -> ProofFailedError:
    return ProofFailedError(f"{problem}; run {repository.workspace.format_command('sync')}")


def _list_findings(repository: Repository, paths: set[str]) -> list[Finding]:
    return [finding for finding in inspect_repository(repository).findings if finding.path in paths]


def _is_import_of_link_target(repository: Repository, adapter: AdapterRecord) -> bool:
    tree = repository.tree
    if not adapter.link or tree.is_symlink(adapter.path) or not tree.exists(adapter.link):
        return False
    import_line = "@" + tree.get_relative_path(get_parent(adapter.path), adapter.link)
    return tree.read_text_or_empty(adapter.path).strip() == import_line


def _check_adapters(repository: Repository, adapters: list[AdapterRecord]) -> None:
    # An import in place of a symlink passes here. Stage 2 tests whether the harness follows it.
    paths = {adapter.path for adapter in adapters if not _is_import_of_link_target(repository, adapter)}
    if not paths:
        return
    for finding in _list_findings(repository, paths):
        if finding.kind in _FAILING_FINDING_KINDS:
            message = format_message(repository.workspace, finding)
            raise ProofFailedError(f"{repository.format_path(finding.path)} {message}")


def _list_root_adapters(repository: Repository, harness: str) -> list[AdapterRecord]:
    # A project's AGENTS.md is one adapter for every harness that reads it.
    reads_agents_file = HARNESSES[harness].reads_shared_file and not repository.workspace.is_home
    return [
        adapter
        for adapter in repository.lock.adapters.values()
        if not adapter.directory and (adapter.harness == harness or (reads_agents_file and adapter.path == AGENTS_FILE))
    ]


def _check_shared_instructions(repository: Repository, harness: str) -> None:
    workspace = repository.workspace
    path = repository.lock.instructions_path
    if workspace.is_home and harness not in repository.config.harnesses:
        command = workspace.format_command(f"sync --to {harness}")
        raise ProofFailedError(f"{get_title(harness)} has no adapter; run {command}")
    if path and not repository.tree.is_file(path):
        raise ProofFailedError(f"{repository.format_path(path)} is missing")
    _check_adapters(repository, _list_root_adapters(repository, harness))
    has_memory = list_memory_files(repository) or repository.config.daily_log
    if path and has_memory and not MEMORY_POINTER.search(repository.tree.read_text_or_empty(path)):
        raise _create_sync_error(repository, f"{repository.format_path(path)} does not name the memory files")


def _check_agent_files(repository: Repository, agent: Agent) -> None:
    for name in to_string_list(agent.config.get("read_order")):
        path = join_path(agent.directory, name)
        is_optional = name == PERSONA_FILE or assemble.is_memory_file(name)
        if not is_optional and not repository.tree.is_file(path):
            raise ProofFailedError(f"{repository.format_path(path)} is in the read order, but is missing")
    brief_path = join_path(agent.directory, assemble.BRIEF_FILE)
    stored_brief = repository.tree.read_text_or_empty(brief_path)
    if normalize_whitespace(stored_brief) != normalize_whitespace(render_brief(repository, agent)):
        raise _create_sync_error(
            repository,
            f"{repository.format_path(brief_path)} lacks the read order, rules or write-back of {AGENT_CONFIG_FILE}",
        )


def _check_shared_text_names_no_agent(repository: Repository, agent: Agent) -> None:
    tree = repository.tree
    shared_text = tree.read_text_or_empty(repository.workspace.get_brain_path(ASSEMBLE_SCRIPT))
    memory_pointer = MEMORY_POINTER.search(tree.read_text_or_empty(repository.lock.instructions_path))
    if memory_pointer is not None:
        shared_text += memory_pointer[0]
    for name in (agent.name, *find_agent_directories(tree, repository.workspace)):
        if re.search(rf"agents/{re.escape(name)}\b", shared_text):
            raise _create_sync_error(repository, f"the agent name {name} has leaked into text that all agents share")


def _check_agent_export(repository: Repository, agent: Agent, harness: str) -> None:
    codec = get_codecs(harness).agents
    if codec is None:
        return
    adapter = find_agent_adapter(repository, agent, harness)
    if adapter is not None:
        _check_agent_document(repository, agent, codec, adapter)
        _check_adapters(repository, _list_profile_adapters(repository, adapter))
        return
    # Without an adapter, the `run` command line must enforce the agent's permissions.
    losses = find_permission_losses(agent, codec, is_run=True)
    if losses:
        reason = get_skip_reason(repository, agent, codec) or losses[0].reason
        raise ProofFailedError(f"{agent.name} is not exported to {get_title(harness)}: {reason}")


def _check_agent_document(repository: Repository, agent: Agent, codec: AgentCodec, adapter: AdapterRecord) -> None:
    location = get_location(adapter)
    document = codec.read_document(repository, location)
    if document is None:
        raise _create_sync_error(repository, f"{repository.format_path(adapter.path)} is missing")
    observed = codec.normalize_document(document, location)
    desired = codec.normalize_document(render_agent_document(repository, agent, codec, location), location)
    for key_path, description in _MISMATCH_DESCRIPTIONS.items():
        if observed.get(key_path) != desired.get(key_path):
            raise _create_sync_error(repository, f"{repository.format_path(adapter.path)} {description}")


def _list_profile_adapters(repository: Repository, agent_adapter: AdapterRecord) -> list[AdapterRecord]:
    return [
        adapter
        for adapter in repository.lock.adapters.values()
        if adapter.kind == AssetKind.PROFILE_FILE and adapter.directory == get_parent(agent_adapter.path)
    ]
