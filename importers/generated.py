"""Proposes as memory the text that somebody added to a generated file, or to a generated region of an agent."""

from ..brain.adapter_record import AdapterRecord
from ..brain.models.asset_kind import AssetKind
from ..core.filesystem.tree import is_within
from ..core.markdown.blocks import filter_content_blocks, split_blocks
from ..harnesses.asset_discovery import get_codec
from ..harnesses.capabilities import ProposedFact
from ..harnesses.codecs.agents import split_regions
from ..harnesses.codecs.base import get_location
from .builder import PlanBuilder
from .memory import propose_facts


def propose_added_text(builder: PlanBuilder, record: AdapterRecord) -> None:
    """Propose the text added to the adapter `record` as facts, before the export overwrites it."""
    if record.kind not in (AssetKind.GENERATED, AssetKind.AGENT) or record.id in builder.imports.skip_reasons:
        return
    edit = builder.selection.edits[record.id]
    document = get_codec(record).read_document(builder.repository, get_location(record))
    if document is None or record.is_read_only:
        return
    # Markers and wrapping are dropped from both sides, so that reformatted text does not count as new.
    known_text = _normalize_markdown(" ".join(edit.generated_texts))
    lines = [line.lstrip().removeprefix(">") for line in _extract_generated_text(record, document.body).splitlines()]
    new_text = "\n".join("" if _normalize_markdown(line) in known_text else line for line in lines)
    belongs_to_agent = record.kind == AssetKind.AGENT or is_within(record.path, builder.workspace.brain)
    agent_name = record.name if belongs_to_agent else ""
    blocks = filter_content_blocks(split_blocks(new_text).blocks)
    propose_facts(
        builder, [ProposedFact(block.key, record.harness, record.path, block.line, agent_name) for block in blocks]
    )
    if record.kind == AssetKind.GENERATED:
        builder.record_imported_path(record.id)


def _extract_generated_text(record: AdapterRecord, body: str) -> str:
    if record.kind == AssetKind.GENERATED:
        return body
    regions = split_regions(body)
    return f"{regions['brief']}\n\n{regions['memory']}"


def _normalize_markdown(text: str) -> str:
    return " ".join(word for word in text.split() if word not in (">", "-", "*", "+"))
