"""Merges one field of a copy into the brain's version of an asset."""

import re
from typing import Any

from ..brain.diagnostic import DiagnosticKind
from ..core.formats.mappings import FieldEdit, KeyPath, get_nested, set_nested, to_string_list
from ..core.formats.parsing import dump_yaml, parse_yaml
from ..core.merge.conflicts import Choice, Conflict, Side
from .conflicts import BRAIN_SIDE, COPY_SIDE
from .item import FileMerge
from .provenance import get_field_origins, locate_field

# The front matter of the brain's skills and commands that grants or restricts authority.
_ALLOWED_TOOLS = "allowed-tools"
_HOOKS = "hooks"
_DISABLE_MODEL_INVOCATION = "disable-model-invocation"
_TOOL_PATTERN = re.compile(r"[^\s,(]+(?:\([^)]*\))?")


def _format_field(name: str, value: Any) -> str:
    return "" if value is None else dump_yaml({name: value})


def choose_field_side(merge: FileMerge, key_path: KeyPath, brain_value: Any, copy_value: Any) -> Choice:
    """Ask which value of the field `key_path` to keep. A value is None if that side lacks the field."""
    builder = merge.builder
    name = ".".join(map(str, key_path))
    brain_origins = get_field_origins(
        builder, merge.brain_path, merge.copy.brain_key, key_path, lambda value: value == brain_value
    )
    sides = (
        Side(_format_field(name, brain_value), brain_origins),
        Side(_format_field(name, copy_value), (locate_field(builder, merge.copy, key_path),)),
    )
    return builder.resolve_conflict(Conflict(merge.brain_path, name, sides))


def _resolve_field_conflict(merge: FileMerge, key_path: KeyPath, brain_value: Any, copy_value: Any) -> Any:
    name = ".".join(map(str, key_path))
    choice = choose_field_side(merge, key_path, brain_value, copy_value)
    if choice.text is not None:
        answer = parse_yaml(choice.text, merge.brain_path)
        return answer.get(name) if isinstance(answer, dict) else answer
    if choice.side == BRAIN_SIDE:
        return brain_value
    if choice.side == COPY_SIDE or brain_value is None:
        return copy_value
    if copy_value is not None:
        brain_label = merge.builder.workspace.format_path(merge.brain_path)
        message = f"{name}: a field has one value, so that of {brain_label} stays"
        merge.builder.add_diagnostic(DiagnosticKind.DROPPED, merge.copy.origin.path, message)
    return brain_value


def merge_field(merge: FileMerge, brain_fields: dict[str, Any], edit: FieldEdit) -> dict[str, Any]:
    """Return `brain_fields` with `edit` applied. A conflicting edit is applied only if the copy's side is chosen."""
    brain_value = get_nested(brain_fields, *edit.key_path)
    copy_value = get_nested(merge.copy.fields, *edit.key_path)
    if brain_value == copy_value:
        return brain_fields
    both_have_value = brain_value is not None and copy_value is not None
    if edit.is_conflict and (both_have_value or merge.has_unknown_base):
        value = _resolve_field_conflict(merge, edit.key_path, brain_value, copy_value)
    else:
        value = copy_value
    return set_nested(brain_fields, edit.key_path, value)


def merge_front_matter_field(merge: FileMerge, brain_fields: dict[str, Any], edit: FieldEdit) -> dict[str, Any]:
    """Like `merge_field`, but if no base is known, a field that governs authority gets the stricter value."""
    key = edit.key_path[0]
    if not merge.has_unknown_base or key not in (_ALLOWED_TOOLS, _HOOKS, _DISABLE_MODEL_INVOCATION):
        return merge_field(merge, brain_fields, edit)
    copy_value = merge.copy.fields.get(key)
    value = _get_stricter_value(key, brain_fields.get(key), copy_value)
    if value != copy_value:
        report_rejected_permission(merge, key)
    return set_nested(brain_fields, (key,), value)


def report_rejected_permission(merge: FileMerge, field_name: str) -> None:
    """Warn that the copy's `field_name` is not imported, because it allows more than the brain does."""
    brain_label = merge.builder.workspace.format_path(merge.brain_path)
    message = f"{field_name}: allows more than {brain_label}, so it is not imported. To grant that, edit the brain"
    merge.builder.add_diagnostic(DiagnosticKind.WARNING, merge.copy.origin.path, message)


def _parse_tools(value: Any) -> list[str]:
    return _TOOL_PATTERN.findall(" ".join(to_string_list(value)))


def _get_stricter_value(key: str, brain_value: Any, copy_value: Any) -> Any:
    if key == _DISABLE_MODEL_INVOCATION:
        return brain_value or copy_value
    if brain_value is None or copy_value is None:
        return None
    if key == _HOOKS:
        return brain_value
    brain_tools = _parse_tools(brain_value)
    copy_tools = _parse_tools(copy_value)
    if set(brain_tools) <= set(copy_tools):
        return brain_value
    if set(copy_tools) <= set(brain_tools):
        return copy_value
    return ", ".join(tool for tool in brain_tools if tool in copy_tools) or None
