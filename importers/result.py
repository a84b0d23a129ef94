"""What the importers of one plan have done, for the export and the validation that follow."""

from dataclasses import dataclass, field

from ..brain.recorded_state import AdapterContent
from ..core.markdown.blocks import Block


@dataclass
class ImportResult:
    imported_ids: set[str] = field(default_factory=set)  # files and entries whose content is now in the brain
    skip_reasons: dict[str, str] = field(default_factory=dict)  # by adapter id: what must stay untouched, and why
    baseline: dict[str, set[str]] = field(default_factory=dict)  # by path: keys of the findings that this leaves
    retained_blocks: dict[str, list[Block]] = field(default_factory=dict)  # by path: what stays in a rewritten adapter

    def add_to_baseline(self, path: str, baseline_key: str) -> None:
        self.baseline.setdefault(path, set()).add(baseline_key)


@dataclass
class Exemptions:
    """What a plan does on purpose, and validation would otherwise reject."""

    removed_texts: list[str] = field(default_factory=list)  # harnesses may stop loading their blocks
    removed_block_keys: set[str] = field(default_factory=set)
    changed_paths: set[str] = field(default_factory=set)  # harnesses may stop loading any part of these files
    # By adapter path: its recorded content. Those blocks may go from that file, because the brain has changed.
    outdated_contents: dict[str, AdapterContent] = field(default_factory=dict)
    secret_digests: set[str] = field(default_factory=set)  # credentials that may be copied
    committed_paths: set[str] = field(default_factory=set)  # their committed credentials may be copied
