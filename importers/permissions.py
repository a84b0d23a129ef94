"""Imports permission rules. Restrictions are shared; an allow rule stays with its harness until the user shares it."""

from typing import Any

from ..brain.adapter_record import AdapterRecord
from ..brain.models.permissions import Decision, PermissionRule
from ..brain.recorded_state import ALLOW_RULE
from ..core.errors import FileReadError
from ..core.formats.mappings import filter_mappings, set_nested, to_string_list
from ..core.formats.parsing import read_settings_file
from ..core.merge.conflicts import BRAIN, Conflict, Origin, Side
from ..harnesses.codecs.base import Location
from ..harnesses.codecs.permissions import (
    PERMISSIONS_FILE,
    PERMISSIONS_KEY,
    PermissionCodec,
    compute_rule_digest,
    parse_rule,
    read_permission_rules,
)
from ..harnesses.permission_discovery import UntrackedRule, find_untracked_rules, list_present_permission_codecs
from .builder import PlanBuilder
from .conflicts import BRAIN_SIDE

_Row = dict[str, Any]  # one entry of `rules` in permissions.yaml


def import_permissions(builder: PlanBuilder) -> None:
    read_permission_rules(builder.repository)  # raises if a brain file is invalid
    brain_paths = builder.repository.get_asset_paths(PERMISSIONS_FILE)
    documents = {path: read_settings_file(builder.overlay, path) for path in brain_paths}
    rows_by_path = {path: filter_mappings(document.get("rules")) for path, document in documents.items()}
    for codec in list_present_permission_codecs(builder.repository):
        try:
            _import_new_rules(builder, codec, rows_by_path)
            _import_revocations(builder, codec, rows_by_path)
        except FileReadError as error:
            builder.skip_path(error.path, error.cause, error.line)
    for path, rows in rows_by_path.items():
        if builder.request.share_allow:
            rows = [_share_allow_rule(row) for row in rows]
        if rows != filter_mappings(documents[path].get("rules")):
            builder.write_settings(path, documents[path] | {"rules": rows})


def _import_new_rules(builder: PlanBuilder, codec: PermissionCodec, rows_by_path: dict[str, list[_Row]]) -> None:
    repository = builder.repository
    shared_path, private_path = repository.get_asset_paths(PERMISSIONS_FILE)
    if builder.is_removed(codec.harness):
        return
    for path in codec.list_paths(repository):
        if builder.config.is_ignored(path):
            continue
        location = Location(path, "", PERMISSIONS_KEY)
        untracked_rules = find_untracked_rules(repository, codec, path, builder.get_base(location.id))
        for untracked in [untracked for untracked in untracked_rules if builder.is_selected(untracked.id)]:
            is_private = repository.is_private(path) or codec.is_local_file(path)
            brain_path = private_path if is_private else shared_path
            rows_by_path[brain_path] = _add_rule(rows_by_path[brain_path], untracked, codec.harness)
            builder.enable_harness(codec.harness)
            record = builder.get_asset_record(location.id)
            record = record or AdapterRecord(path, codec.harness, codec.kind, key=PERMISSIONS_KEY)
            builder.set_record(record._replace(is_imported=True))
            builder.record_imported_path(untracked.id)


def _add_rule(rows: list[_Row], untracked: UntrackedRule, harness: str) -> list[_Row]:
    if all(parse_rule(row) != untracked.rule for row in rows):
        new_row = untracked.rule.to_mapping()
        return [*rows, new_row if untracked.is_shared else new_row | {"harnesses": [harness]}]
    new_rows = []
    for row in rows:
        harnesses = to_string_list(row.get("harnesses"))
        is_other_harness_rule = parse_rule(row) == untracked.rule and harnesses and harness not in harnesses
        new_rows.append(row | {"harnesses": [*harnesses, harness]} if is_other_harness_rule else row)
    return new_rows


def _import_revocations(builder: PlanBuilder, codec: PermissionCodec, rows_by_path: dict[str, list[_Row]]) -> None:
    """Remove `codec.harness` from each allow rule in `rows_by_path` that the user deleted in that harness."""
    edited_records = [
        edit.record
        for edit in builder.selection.edits.values()
        if edit.record.kind == codec.kind and edit.record.harness == codec.harness
    ]
    if not edited_records:
        return
    repository = builder.repository
    is_home = repository.workspace.is_home
    entries = [entry for path in codec.list_paths(repository) for entry in codec.read_entries(repository, path)]
    for brain_path, rows in rows_by_path.items():
        remaining_rows = []
        for row in rows:
            rule = parse_rule(row)
            harnesses = to_string_list(row.get("harnesses")) or builder.config.harnesses
            is_granted = rule.decision == Decision.ALLOW and codec.harness in harnesses
            is_absent = is_granted and not codec.filter_entries_for_rules(entries, [rule], is_home)
            is_revoked = is_absent and any(_is_revoked(builder, record, brain_path, rule) for record in edited_records)
            if not is_revoked:
                remaining_rows.append(row)
            elif other_harnesses := [harness for harness in harnesses if harness != codec.harness]:
                remaining_rows.append(row | {"harnesses": other_harnesses})
        rows_by_path[brain_path] = remaining_rows
    for record in edited_records:
        builder.record_imported_path(record.id)


def _is_revoked(builder: PlanBuilder, record: AdapterRecord, brain_path: str, rule: PermissionRule) -> bool:
    """Return whether the adapter `record` lacks the allow rule `rule` because the user removed it there."""
    field = (ALLOW_RULE, compute_rule_digest(rule))
    if base := builder.get_base(record.id):
        return field in base.fields
    if field not in builder.selection.edits[record.id].desired_fields:
        return False
    brain_side = Side(f"{rule}\n", (Origin(brain_path, BRAIN),))
    adapter_side = Side("", (Origin(record.path, record.harness),))
    choice = builder.resolve_conflict(Conflict(brain_path, "rules", (brain_side, adapter_side)))
    # Only a choice of the brain's side grants the permission.
    return choice.side != BRAIN_SIDE


def _share_allow_rule(row: _Row) -> _Row:
    """A rule for a tool that only one harness has cannot be shared."""
    is_shareable = row["decision"] == Decision.ALLOW and ":" not in row["tool"]
    return set_nested(row, ("harnesses",), None) if is_shareable else row
