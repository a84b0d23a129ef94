"""Imports agents that consist of little more than a persona, such as pasted text and Goose exports."""

from typing import Any

from ...brain import assemble
from ...brain.models.agent import AGENT_CONFIG_FILE, PERSONA_FILE, READ_ORDER, read_agent, sanitize_agent_name
from ...core.errors import UsageError
from ...core.filesystem.tree import join_path
from ...core.formats.mappings import deep_merge, remove_empty_values
from ...core.formats.parsing import read_settings_file
from ...core.markdown.blocks import split_blocks
from ...core.merge.conflicts import Origin
from ...core.secret_extraction import SecretExtractor
from ...core.secrets import find_secrets
from ..builder import PlanBuilder
from ..conflicts import merge_blocks_into
from ..provenance import record_file

_STDIN_LABEL = "standard input"


def import_persona(
    builder: PlanBuilder, source_path: str | None, name: str, texts: dict[str, str], config: dict[str, Any]
) -> str:
    """Import the agent `name` from the tree path `source_path`, or from standard input if that is None.

    `texts` maps the agent's file names to their content. An existing agent keeps the values that its config has.
    Returns the agent's name in the brain.
    """
    label = _STDIN_LABEL if source_path is None else builder.workspace.format_path(source_path)
    agent_name = sanitize_agent_name(name)
    if not agent_name:
        raise UsageError(f"{label}: {name!r} cannot be an agent's name")
    directory = builder.workspace.get_brain_path(f"agents/{agent_name}")
    for file_name, text in texts.items():
        if secrets := find_secrets(text):
            raise UsageError(f"{label}:{secrets[0].line}: holds {secrets[0].description}; remove it first")
        _import_text(builder, join_path(directory, file_name), text, Origin(source_path or _STDIN_LABEL, ""))
    brain_config = read_agent(builder.overlay, builder.workspace, directory).config
    new_config = deep_merge(
        {"metadata": {"name": agent_name}, "read_order": READ_ORDER},
        remove_empty_values(SecretExtractor().extract_secrets(config)),
    )
    # The outer merge restores the key order of `brain_config`.
    merged_config = deep_merge(brain_config, deep_merge(new_config, brain_config))
    builder.write_settings(join_path(directory, AGENT_CONFIG_FILE), merged_config)
    return agent_name


def _import_text(builder: PlanBuilder, brain_path: str, text: str, origin: Origin) -> None:
    if builder.overlay.read_text_or_empty(brain_path):
        document = split_blocks(text)
        merge_blocks_into(builder, brain_path, document.blocks, origin, document)
    elif text.strip():
        builder.write_brain_file(brain_path, text.lstrip("\r\n").rstrip() + "\n")
        record_file(builder, brain_path, origin, builder.overlay.read_file(brain_path).data)


def import_pasted_text(builder: PlanBuilder, text: str, name: str | None) -> None:
    """Import `text` as the persona of the agent `name`, which defaults to the name that `text` states."""
    if not text.strip():
        raise UsageError("--from -: standard input is empty")
    config = {"metadata": {"description": assemble.find_field_value(text, "role", "description")}}
    import_persona(
        builder, None, name or assemble.find_field_value(text, "name") or "pasted", {PERSONA_FILE: text}, config
    )


def import_goose_export(builder: PlanBuilder, path: str) -> bool:
    """Import the JSON file `path` if it is an agent that Goose exported. Returns whether it is."""
    document = read_settings_file(builder.original, path)
    if document.get("type") != "agent" or not isinstance(document.get("content"), str):
        return False
    config = {"metadata": {"description": document.get("description")}}
    import_persona(builder, path, str(document.get("name")), {PERSONA_FILE: document["content"]}, config)
    return True
