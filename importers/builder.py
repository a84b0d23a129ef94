"""The plan under construction: an overlay for its writes, its diagnostics and its conflicts."""

from collections.abc import Mapping
from typing import Any

from ..brain.adapter_record import AdapterRecord
from ..brain.config import FORMAT_VERSION
from ..brain.diagnostic import Diagnostic, DiagnosticKind
from ..brain.plan import Plan
from ..brain.recorded_state import AdapterContent
from ..core.filesystem.overlay_tree import OverlayTree
from ..core.filesystem.tree import Tree, is_within
from ..core.formats.editing import edit_settings_text
from ..core.markdown.blocks import Block, split_blocks
from ..core.merge.conflicts import KEEP_BOTH, Choice, Conflict
from ..core.secrets import compute_secret_digest, find_secrets
from ..core.text import decode_lenient
from ..harnesses.asset_discovery import compute_location_digest
from ..harnesses.codecs.base import Location
from ..harnesses.registry import HARNESSES
from ..harnesses.repository import Repository
from .preferences import choose_preferred_side
from .request import SyncRequest
from .result import Exemptions, ImportResult
from .selection import Selection

_MAX_EXCERPT_LENGTH = 70


class PlanBuilder:
    """`repository` is the state before the plan. `overlay`, `config` and `lock` are the state after it."""

    def __init__(
        self,
        repository: Repository,
        plan: Plan,
        selection: Selection,
        request: SyncRequest | None = None,
        answers: Mapping[str, Choice] | None = None,
        is_first: bool = False,
    ) -> None:
        self.repository = repository
        self.plan = plan
        self.selection = selection
        self.request = request or SyncRequest()
        self.answers = answers or {}
        self.is_first = is_first  # there was no brain before
        self.workspace = repository.workspace
        self.harness_directories = repository.harness_directories
        self.original = repository.tree
        self.overlay = OverlayTree(repository.tree)
        self.config = repository.config
        self._file_records = dict(repository.lock.adapters)
        self._asset_records = dict(repository.lock.assets)
        self.lock = repository.lock._replace(
            adapters=self._file_records, assets=self._asset_records, format_version=FORMAT_VERSION, format_1_contents={}
        )
        self.imports = ImportResult()
        self.exemptions = Exemptions()
        self.provenance: dict[str, Any] = {}  # maintained by `importers.provenance`

    def get_repository(self, tree: Tree | None = None) -> Repository:
        """Return the repository with this plan's config and lock, on the overlay or else on `tree`."""
        return Repository(self.workspace, tree or self.overlay, self.config, self.lock)

    # Harnesses and selection

    def is_enabled(self, harness: str) -> bool:
        return harness in self.config.harnesses

    def is_removed(self, harness: str) -> bool:
        return not self.is_enabled(harness) and self.repository.is_removed(harness)

    def enable_harness(self, harness: str) -> None:
        """Enable `harness` because its files were imported, unless the user has removed it or it is not selectable."""
        if not self.is_removed(harness):
            enabled = {harness, *self.config.harnesses}
            self.config = self.config._replace(harnesses=tuple(name for name in HARNESSES if name in enabled))

    def is_selected(self, adapter_id: str) -> bool:
        """Return whether this plan may import or write the file or settings entry `adapter_id`."""
        return self.selection.includes(adapter_id) and not self.config.is_ignored(adapter_id.partition("#")[0])

    def is_edited(self, adapter_id: str) -> bool:
        """Return whether the adapter `adapter_id` has changes that this plan should import."""
        return adapter_id in self.selection.edits

    def get_base(self, adapter_id: str) -> AdapterContent | None:
        """Return the content that the edited adapter `adapter_id` had when it last agreed with the brain."""
        return self.selection.bases.get(adapter_id)

    # Records

    def get_asset_record(self, adapter_id: str) -> AdapterRecord | None:
        """Return the record that the lock had for `adapter_id` before this plan."""
        return self.repository.lock.assets.get(adapter_id)

    def set_record(self, record: AdapterRecord) -> None:
        """Put `record` in the lock, where the exporters find the locations of each asset."""
        records = self._file_records if record.is_file_adapter else self._asset_records
        records[record.id] = record

    def forget_record(self, adapter_id: str) -> None:
        """Take `adapter_id` out of the lock, so that the export does not write to its location."""
        self._file_records.pop(adapter_id, None)
        self._asset_records.pop(adapter_id, None)
        self.imports.imported_ids.discard(adapter_id)

    def forget_import(self, adapter_id: str) -> None:
        """Give `adapter_id` the record that it had before this plan, if any."""
        self.forget_record(adapter_id)
        if record := self.repository.lock.get_record(adapter_id):
            self.set_record(record)

    def is_imported_asset(self, adapter_id: str) -> bool:
        return adapter_id in self.imports.imported_ids

    def record_imported_asset(self, record: AdapterRecord) -> None:
        """Record that the content at `record` is now in the brain, and that its location becomes an adapter."""
        self.set_record(record)
        self.record_imported_path(record.id)

    def record_imported_path(self, path: str) -> None:
        self.imports.imported_ids.add(path)

    # Diagnostics

    def add_diagnostic(self, kind: DiagnosticKind, path: str, message: str, line: int | None = None) -> None:
        self.plan.add_diagnostic(kind, path, message, line)

    def add_error(self, message: str) -> None:
        """Add a reason why the plan must not be applied."""
        self.plan.errors.append(message)

    def add_duplicate_bytes(self, byte_count: int) -> None:
        self.plan.duplicate_bytes += byte_count

    def set_commit_message(self, message: str) -> None:
        self.plan.commit_message = message

    def skip_path(self, path: str, cause: str, line: int | None = None) -> None:
        """Leave the file `path` untouched, and list it."""
        self.imports.skip_reasons.setdefault(path, f"it {cause}")
        self.add_diagnostic(DiagnosticKind.SKIPPED, path, cause, line)

    def skip_asset(self, location: Location, message: str, path: str | None = None, line: int | None = None) -> None:
        """Leave the asset at `location` untouched, and list it under `path`, by default the location's own."""
        self.imports.skip_reasons.setdefault(location.id, message)
        self.imports.add_to_baseline(location.path, compute_location_digest(location))
        self.add_diagnostic(DiagnosticKind.SKIPPED, path or location.path, message, line)

    def drop_block(self, path: str, block: Block, reason: str) -> None:
        """Let harnesses stop loading `block` of the file `path`, and list it."""
        self.allow_removal(block.text)
        message = f"{_format_excerpt(block)}: {reason}"
        self.plan.diagnostics.append(Diagnostic(DiagnosticKind.DROPPED, path, message, block.line or None, reason))

    def resolve_conflict(self, conflict: Conflict) -> Choice:
        """Return the user's answer, or the one that --prefer gives. An open conflict keeps both sides."""
        choice = self.answers.get(conflict.id) or choose_preferred_side(self.workspace, self.request.prefer, conflict)
        if all(conflict.id != other.id for other, _ in self.plan.conflicts):
            self.plan.conflicts.append((conflict, choice))
        return choice or KEEP_BOTH

    # Exemptions from validation

    def allow_removal(self, *texts: str) -> None:
        """Let harnesses stop loading the blocks of `texts`. The caller lists the reason, where the user needs one."""
        self.exemptions.removed_texts += texts

    def allow_block_removal(self, *blocks: Block) -> None:
        """Like `allow_removal`, for blocks that would parse differently outside their document."""
        self.exemptions.removed_block_keys.update(block.key for block in blocks)

    def allow_replacement(self, path: str, new_text: str) -> None:
        """Let harnesses stop loading those blocks of the file `path` that `new_text` lacks."""
        new_keys = {block.key for block in split_blocks(new_text).blocks}
        old_blocks = split_blocks(self.overlay.read_text_or_empty(path)).blocks
        blocks = [block for block in old_blocks if block.key not in new_keys]
        self.allow_block_removal(*blocks)
        self.allow_removal(*(block.text for block in blocks))

    def allow_secrets_in(self, data: bytes) -> None:
        """Let the credentials in `data` be written, because the file that has them is only moved or restored."""
        text = decode_lenient(data)
        for secret in find_secrets(text):
            self.allow_secret(text[secret.start : secret.end])

    def allow_secret(self, value: str) -> None:
        """Let the credential `value` be copied, because git has it already."""
        self.exemptions.secret_digests.add(compute_secret_digest(value))

    # Writes

    def ensure_private_gitignore(self, path: str) -> None:
        """Make git ignore the private directory before `path` is written in it."""
        private_directory = self.workspace.private_directory
        if is_within(path, private_directory) and not self.overlay.exists(f"{private_directory}/.gitignore"):
            self.overlay.write_file(f"{private_directory}/.gitignore", "*\n")

    def write_brain_file(self, path: str, content: str | bytes, mode: int | None = None) -> None:
        """Write a brain file. Only its owner can read a private one."""
        self.ensure_private_gitignore(path)
        if is_within(path, self.workspace.private_directory):
            if mode:
                mode &= 0o700
            elif not self.overlay.exists(path):
                mode = 0o600
        self.overlay.write_file(path, content, mode)

    def write_settings(self, path: str, values: dict[str, Any]) -> None:
        """Give one of the brain's settings files these `values`, with its comments preserved."""
        self.write_brain_file(path, edit_settings_text(self.overlay.read_text_or_empty(path), path, values))

    def append_lines(self, path: str, lines: list[str]) -> None:
        """Append those of `lines` that the file `path` lacks."""
        text = self.overlay.read_text_or_empty(path)
        present_lines = set(text.splitlines())
        new_lines = [line for line in dict.fromkeys(lines) if line not in present_lines]
        if new_lines:
            separator = "\n" if text and not text.endswith("\n") else ""
            self.overlay.write_file(path, text + separator + "\n".join(new_lines) + "\n")


def _format_excerpt(block: Block) -> str:
    if find_secrets(block.text):
        return "a line with a credential"
    first_line = block.text.strip().splitlines()[0]
    ellipsis = "…" if len(first_line) > _MAX_EXCERPT_LENGTH else ""
    return f'"{first_line[:_MAX_EXCERPT_LENGTH]}{ellipsis}"'
