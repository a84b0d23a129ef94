"""Merges of agent specs that never widen permissions."""

import posixpath
from collections.abc import Iterator
from typing import Any

from ...core.formats.mappings import KeyPath, deep_merge, get_mapping, get_nested, set_nested
from .permissions import (
    DECISIONS,
    DENY_PATHS_KEY,
    HOSTS_KEY,
    READ_ROOTS_KEY,
    SUBAGENTS_KEY,
    TOOL_GROUPS,
    TOOLS,
    WRITE_ROOTS_KEY,
    Decision,
    PermissionSet,
    ToolPolicy,
    get_tool_family,
    matches_tool,
)
from .writeback import WritebackPolicy

Spec = dict[str, Any]
FieldUpdate = tuple[KeyPath, Any]

_RULES_KEY = ("permissions", "rules")
_RESTRICTION_LIST_KEYS = (("tools", "deny"), ("tools", "bindings"), _RULES_KEY, DENY_PATHS_KEY)
_GRANT_LIST_KEYS = (READ_ROOTS_KEY, WRITE_ROOTS_KEY, HOSTS_KEY, SUBAGENTS_KEY)
_NUMERIC_LIMIT_KEYS = (
    ("runtime", "max_turns"),
    ("runtime", "max_tool_calls"),
    ("runtime", "timeout_seconds"),
    ("runtime", "max_cost_usd"),
    ("runtime", "subagents", "max_concurrent"),
    ("runtime", "subagents", "max_depth"),
)
# The restrictive values of each setting, strictest first.
_RESTRICTIVE_MODES = {
    ("memory", "mode"): ("off", "read_only"),
    ("lifecycle", "writeback"): (WritebackPolicy.OFF.value, WritebackPolicy.PROPOSE.value),
}


def intersect_permissions(first: Spec, second: Spec) -> Spec:
    """Merge two specs into one that permits only what both permit. For other fields, `first` takes precedence."""
    spec = deep_merge(first, deep_merge(second, first))  # the outer merge keeps the key order of `first`
    for merge in (_merge_decisions, _merge_restriction_lists, _merge_grant_lists, _merge_limits):
        for key_path, value in merge(first, second):
            spec = set_nested(spec, key_path, value)
    allowlist = _intersect_allowlists(PermissionSet(first).allow, PermissionSet(second).allow)
    if allowlist is not None:
        spec["tools"] = get_mapping(spec, "tools") | {"policy": ToolPolicy.ALLOWLIST.value, "allow": allowlist}
    elif get_nested(spec, "tools", "deny") and get_nested(spec, "tools", "policy") == ToolPolicy.INHERIT:
        spec = set_nested(spec, ("tools", "policy"), ToolPolicy.DENYLIST.value)
    return spec


def _merge_decisions(first: Spec, second: Spec) -> Iterator[FieldUpdate]:
    """Yield the stricter decision for each tool group that either spec sets."""
    sections = [get_mapping(first, "permissions"), get_mapping(second, "permissions")]
    for key in ("default", *TOOL_GROUPS):
        if any(section.get(key) for section in sections):
            decisions = [section.get(key) or section.get("default") for section in sections]
            strictest = next((decision for decision in reversed(DECISIONS) if decision in decisions), None)
            yield ("permissions", key), strictest


def _merge_restriction_lists(first: Spec, second: Spec) -> Iterator[FieldUpdate]:
    """Yield the union of each list of restrictions, without the allow rules of `second`."""
    for key_path in _RESTRICTION_LIST_KEYS:
        first_items = _get_list(first, key_path) or []
        second_items = _get_list(second, key_path) or []
        if not first_items and not second_items:
            continue
        added_items = [
            item for item in second_items if item not in first_items and get_nested(item, "decision") != Decision.ALLOW
        ]
        if key_path == _RULES_KEY:
            # In an Open Agent Profile the first matching rule wins, so a restriction must precede any allow rule.
            yield key_path, added_items + first_items
        else:
            yield key_path, first_items + added_items


def _merge_grant_lists(first: Spec, second: Spec) -> Iterator[FieldUpdate]:
    """Yield the intersection of each list of directories, hosts or subagents that both specs set."""
    for key_path in _GRANT_LIST_KEYS:
        first_items = _get_list(first, key_path)
        second_items = _get_list(second, key_path)
        if first_items is None or second_items is None:
            continue
        common_items = [item for item in first_items if _is_within_roots(item, second_items)]
        common_items += [item for item in second_items if _is_within_roots(item, first_items)]
        yield key_path, list(dict.fromkeys(common_items))


def _merge_limits(first: Spec, second: Spec) -> Iterator[FieldUpdate]:
    """Yield the lower of each numeric limit and the stricter of each mode."""
    for key_path in _NUMERIC_LIMIT_KEYS:
        values = (get_nested(first, *key_path), get_nested(second, *key_path))
        if limits := [value for value in values if isinstance(value, int | float)]:
            yield key_path, min(limits)
    for key_path, modes in _RESTRICTIVE_MODES.items():
        values = (get_nested(first, *key_path), get_nested(second, *key_path))
        if strictest := next((mode for mode in modes if mode in values), None):
            yield key_path, strictest


def _get_list(spec: Spec, key_path: KeyPath) -> list[Any] | None:
    value = get_nested(spec, *key_path)
    return value if isinstance(value, list) else None


def _is_within_roots(item: Any, roots: list[Any]) -> bool:
    path = posixpath.normpath(str(item))
    return any(_is_within_root(path, posixpath.normpath(str(root))) for root in roots)


def _is_within_root(path: str, root: str) -> bool:
    if root == ".":
        return path != ".." and not path.startswith(("/", "~", "../"))
    return path == root or path.startswith(root.rstrip("/") + "/")


def _intersect_allowlists(first: list[str] | None, second: list[str] | None) -> list[str] | None:
    if first is None and second is None:
        return None
    tools = dict.fromkeys([*(first or ()), *(second or ())])
    return [tool for tool in tools if _is_compatible_tool(tool, first) and _is_compatible_tool(tool, second)]


def _is_compatible_tool(tool: str, allowlist: list[str] | None) -> bool:
    """Return whether `tool` may stay in an intersection with `allowlist`."""
    if allowlist is None or matches_tool(tool, allowlist):
        return True
    family = get_tool_family(tool)
    if family in TOOLS:
        return family in allowlist
    # A list that came from another harness could not have named a harness-specific tool.
    return ":" in tool


def apply_new_restrictions(spec: Spec, old_adapter_spec: Spec, new_adapter_spec: Spec) -> Spec:
    """Return `spec` with the restrictions that an edit added to an adapter. Permissions that it added are ignored."""
    old_permissions = PermissionSet(old_adapter_spec)
    new_permissions = PermissionSet(new_adapter_spec)
    if old_permissions.allow is None and new_permissions.allow is not None:
        return intersect_permissions(spec, {"tools": {"allow": new_permissions.allow}})
    revoked_tools = old_permissions.find_excess_tools(new_permissions)
    allowlist = PermissionSet(spec).allow
    if allowlist is not None:
        spec = set_nested(spec, ("tools", "allow"), [tool for tool in allowlist if tool not in revoked_tools])
    restrictions: Spec = {}
    if denied_tools := list(filter(PermissionSet(spec).permits_tool, revoked_tools)):
        restrictions["tools"] = {"deny": denied_tools}
    if added_rules := [rule for rule in new_permissions.rules if rule not in old_permissions.rules]:
        restrictions["permissions"] = {"rules": [rule.to_mapping() for rule in added_rules]}
    return intersect_permissions(spec, restrictions) if restrictions else spec
