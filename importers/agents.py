"""Imports named agents. Copies of one agent in several harnesses become one agent with the strictest permissions."""

from ..brain.diagnostic import DiagnosticKind
from ..brain.models.agent import (
    AGENT_CONFIG_FILE,
    PERSONA_FILE,
    READ_ORDER,
    Agent,
    find_agent_directories,
    read_agent,
    sanitize_agent_name,
    validate_spec,
)
from ..brain.models.facts import FactStore
from ..brain.models.oap_state import STATE_LISTS, get_state_facts, read_state, render_state_files
from ..brain.models.permissions import PermissionSet
from ..brain.models.writeback import WritebackPolicy
from ..core.filesystem.tree import join_path
from ..core.formats.mappings import deep_merge, filter_mappings, get_mapping
from ..core.formats.parsing import dump_yaml
from ..core.markdown.blocks import Block, split_blocks
from ..core.secret_extraction import SecretExtractor
from ..harnesses.codecs.agents import AgentCodec
from .agent_config import TEXT_KEYS, AgentConfig, AgentConfigMerge
from .builder import PlanBuilder
from .conflicts import merge_blocks_into
from .item import ImportItem, ImportSkippedError
from .provenance import ImportedCopy, record_copy
from .three_way import merge_adapter_edits


def import_agent(item: ImportItem, codec: AgentCodec, defaults: AgentConfig | None = None) -> Agent:
    """Import `item` and return the brain's agent. `defaults` is added to the config of a new agent."""
    builder = item.builder
    extractor = SecretExtractor()
    name = item.location.name
    if not name or name != sanitize_agent_name(name):
        raise ImportSkippedError("its name is a path or has no letters; rename it")
    decoded = codec.decode_document(item.document, item.location, extractor)
    copy_config = {key: value for key, value in decoded.items() if key not in TEXT_KEYS}
    persona = str(decoded.get("body", ""))
    validate_spec(item.location.path, copy_config.get("spec"))
    item.require_no_new_secrets(dump_yaml(copy_config) + persona)

    directory = find_agent_directories(builder.overlay, builder.workspace).get(name)
    agent = read_agent(builder.overlay, builder.workspace, directory or item.get_brain_path(f"agents/{name}"))
    if _is_private_duplicate(item, agent, copy_config, persona):
        return agent
    item.require_same_privacy(agent.directory)

    is_new = not agent.config
    config_path = join_path(agent.directory, AGENT_CONFIG_FILE)
    copy = ImportedCopy(item.origin, fields=copy_config, find_native_key=item.find_native_key)
    config_merge = AgentConfigMerge(item, codec, item.create_merge(config_path, copy))
    if is_new:
        initial_config = {"metadata": {"name": name}, "origins": [codec.harness], "read_order": READ_ORDER}
        config = deep_merge(deep_merge(initial_config, copy_config), defaults or {})
        _report_extracted_secrets(item, extractor)
    elif item.recorded:
        config = config_merge.apply_edits(agent)
    else:
        is_generated = bool(decoded.get("brief")) or builder.workspace.brain in str(decoded.get("files", ""))
        config = config_merge.join_copy(agent, is_generated)
    if config != agent.config:
        builder.write_settings(config_path, config)
    record_copy(builder, config_path, copy)

    agent = agent._replace(config=config)
    if persona.strip():
        _import_persona(item, agent, persona)
    _import_state(item, agent, is_new)
    return agent


def _report_extracted_secrets(item: ImportItem, extractor: SecretExtractor) -> None:
    if extractor.variables:
        message = f"its inline secrets stay there; the brain has only their names: {', '.join(extractor.variables)}"
        item.builder.add_diagnostic(DiagnosticKind.INFO, item.location.path, message)


def _read_persona_keys(builder: PlanBuilder, agent: Agent) -> dict[str, set[str]]:
    """Map each persona file of `agent` to the keys of its blocks."""
    return {
        path: {block.key for block in split_blocks(builder.overlay.read_text(path)).blocks}
        for path in agent.list_persona_files(builder.overlay, builder.workspace)
    }


def _has_new_blocks(blocks: tuple[Block, ...], keys_by_path: dict[str, set[str]]) -> bool:
    known_keys = {key for keys in keys_by_path.values() for key in keys}
    return any(block.key not in known_keys for block in blocks)


def _is_private_duplicate(item: ImportItem, agent: Agent, copy_config: AgentConfig, persona: str) -> bool:
    """Return whether `item` is a git-ignored file that adds nothing to `agent`, as another generator's output is."""
    if not item.is_private or item.recorded or not agent.config:
        return False
    if _has_new_blocks(split_blocks(persona).blocks, _read_persona_keys(item.builder, agent)):
        return False
    return not agent.permissions.find_excess_permissions(PermissionSet(copy_config.get("spec")))


def _merge_persona_edits(item: ImportItem, agent: Agent, blocks: tuple[Block, ...]) -> tuple[Block, ...]:
    """Merge an adapter's persona three ways, and return the blocks that remain to be merged."""
    if item.recorded is None:
        return blocks
    if item.base is None:
        persona_paths = item.recorded.copies or agent.list_persona_files(item.builder.overlay, item.builder.workspace)
        record = item.recorded._replace(copies=persona_paths)
        return tuple(merge_adapter_edits(item.builder, None, record, None, blocks))
    if not item.base.block_digests:
        return blocks
    return tuple(merge_adapter_edits(item.builder, None, item.recorded, item.base.block_digests, blocks))


def _import_persona(item: ImportItem, agent: Agent, persona: str) -> None:
    builder = item.builder
    persona_path = join_path(agent.directory, PERSONA_FILE)
    document = split_blocks(persona)
    blocks = _merge_persona_edits(item, agent, document.blocks)
    keys_by_path = _read_persona_keys(builder, agent)
    if keys_by_path and _has_new_blocks(blocks, keys_by_path):
        merge_blocks_into(builder, persona_path, blocks, item.origin, document)
    elif blocks:
        if not keys_by_path:
            builder.write_brain_file(persona_path, persona.lstrip("\r\n"))
        record_copy(builder, persona_path, ImportedCopy(item.origin, blocks=blocks))


def _import_state(item: ImportItem, agent: Agent, is_new: bool) -> None:
    """Import the OAP state of `item`. Its facts are imported only with a new agent; later ones go to the inbox."""
    builder = item.builder
    copy_state = get_mapping(item.document.fields, "state")
    if not copy_state or (agent.writeback == WritebackPolicy.OFF and not is_new):
        return
    if item.recorded or builder.is_imported_asset(item.location.id):
        directory = agent.directory
    else:
        directory = agent.get_memory_directory(builder.workspace)
    brain_state = read_state(builder.overlay, [directory], agent.name)
    known_ids = {
        fact_id
        for memory_directory in agent.list_directories(builder.workspace)
        for fact_id in FactStore(builder.overlay, memory_directory, agent.name).facts
    }
    state = dict(copy_state)
    if not is_new and item.base is None:
        state |= brain_state
    for list_name in STATE_LISTS:
        state[list_name] = filter_mappings(brain_state.get(list_name))
        if is_new:
            new_facts = [fact for fact in get_state_facts(copy_state, list_name) if fact.id not in known_ids]
            state[list_name] += [fact.metadata | {"text": fact.text} for fact in new_facts]
    for path, text in render_state_files(builder.overlay, [directory], agent.name, state).items():
        builder.write_brain_file(path, text)
