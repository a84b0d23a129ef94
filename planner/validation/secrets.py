"""Rejects a plan that would copy a credential into another file."""

from ...core.filesystem.tree import Entry, EntryKind
from ...core.secrets import compute_secret_digest, find_secrets
from ...core.text import decode_lenient
from ...importers.builder import PlanBuilder


def validate_secrets(builder: PlanBuilder) -> None:
    for change in builder.plan.changes:
        new_text = _decode_file(change.after)
        for secret in find_secrets(new_text):
            value = new_text[secret.start : secret.end]
            if value not in _decode_file(change.before) and not _is_allowed(builder, value):
                builder.add_error(
                    f"{builder.workspace.format_path(change.path)}:{secret.line}: would get a copy of "
                    f"{secret.description}. Replace it with the name of an environment variable first"
                )


def _decode_file(entry: Entry | None) -> str:
    return decode_lenient(entry.data) if entry and entry.kind == EntryKind.FILE else ""


def _is_allowed(builder: PlanBuilder, value: str) -> bool:
    """Return whether git has the credential `value` anyway, or had it when it was first imported."""
    digest = compute_secret_digest(value)
    lock = builder.repository.lock
    if digest in builder.exemptions.secret_digests or any(digest in keys for keys in lock.baseline.values()):
        return True
    paths = {lock.instructions_path, *builder.exemptions.committed_paths}
    paths.update(adapter_id.partition("#")[0] for adapter_id in builder.imports.imported_ids)
    return any(value.encode() in builder.original.read_committed(path) for path in paths if path)
