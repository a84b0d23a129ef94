"""Which of an agent's restrictions a harness enforces."""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence

from ..brain.models.agent import Agent
from ..brain.models.permissions import TOOL_GROUPS
from ..core.formats.mappings import get_nested
from ..harnesses.codecs.agents import AgentCodec
from ..harnesses.codecs.verdicts import FieldStatus
from ..harnesses.repository import Repository
from .projected_fields import NO_AGENT_SETTING, STORED_IN_PROFILE, ProjectedField

_MAX_LISTED_PERMISSIONS = 6
_GROUPS_THAT_A_SHELL_BYPASSES = ("edit", "network")
_NEGATION = r"(?i)\b(?:never|do not|don['\u2019]t|must not|cannot|may not)\s+(?:\w+,?\s+(?:or\s+)?){0,2}?"
# By tool group: a sentence that forbids the whole group, such as "Never modify files."
_PROHIBITION_PATTERNS = {
    "edit": (
        _NEGATION + r"(?:edit|modify|write|change|create)(?: to| or \w+)?(?: any| the| source)* "
        r"(?:files?|code)\s*(?:[.;,!\n]|yourself|directly|$)"
        r"|\byou are (?:a |strictly )?read-only"
    ),
    "shell": _NEGATION + r"(?:run|execute)(?: any)? (?:shell |terminal )?commands\s*(?:[.;,!\n]|$)",
    "network": _NEGATION + r"(?:access|use|browse) the (?:network|internet|web)",
}


def format_permission_list(permissions: Sequence[str]) -> str:
    """Join the first few of `permissions` for a message."""
    return ", ".join(permissions[:_MAX_LISTED_PERMISSIONS])


def project_permissions(agent: Agent, codec: AgentCodec, is_run: bool) -> Iterator[ProjectedField]:
    """Yield a row for each restriction of `agent`. With `is_run`, rate the `run` command line, not the adapter."""
    permissions = agent.permissions
    yield from _project_tool_denials(agent, codec, is_run)
    for rule in permissions.rules:
        status, reason = codec.rate_restriction(rule, is_run)
        yield ProjectedField(f"permissions.rules: {rule}", FieldStatus(status), reason)
    yield from _project_allowlists(agent, codec)
    is_translated = codec.harness not in agent.origins and not codec.stores_full_config
    if is_translated and permissions.write_roots == [] and permissions.permits_group("shell"):
        reason = "it is removed where it could write, because the agent is read-only"
        yield ProjectedField("tools.shell", FieldStatus.DELIVERED, reason)


def find_unenforced_prohibitions(repository: Repository, agent: Agent) -> Iterator[ProjectedField]:
    """Yield a row for each tool group that the persona of `agent` forbids but its permissions allow."""
    paths = agent.list_persona_files(repository.tree, repository.workspace)
    persona = "\n".join(repository.tree.read_text_or_empty(path) for path in paths)
    constraints = "\n".join(map(str, get_nested(agent.spec, "role", "constraints") or ()))
    for group, pattern in _PROHIBITION_PATTERNS.items():
        is_permitted = agent.permissions.can_write if group == "edit" else agent.permissions.permits_group(group)
        if not is_permitted:
            continue
        match = re.search(pattern, f"{persona}\n{constraints}")
        if match:
            sentence = match[0].strip(" .;,!\n")
            reason = f'it says "{sentence}", but no permission enforces that; restrict it in agent.yaml'
            yield ProjectedField(f"role.rules.{group}", FieldStatus.PROSE_ONLY, reason)


def find_delegation_escalations(agent: Agent, agents: Mapping[str, Agent]) -> Iterator[ProjectedField]:
    """Yield a row for each of `agents` that has more permissions than `agent` and is reachable by delegation."""
    if not agent.permissions.is_limited:
        return
    call_chains = {agent.name: agent.name}
    queue = deque([agent])
    while queue:
        caller = queue.popleft()
        for callee in _list_callees(caller, agents):
            if callee.name in call_chains:
                continue
            call_chain = f"{call_chains[caller.name]} > {callee.name}"
            call_chains[callee.name] = call_chain
            queue.append(callee)
            excess = callee.permissions.find_excess_permissions(agent.permissions)
            if excess:
                reason = f"{call_chain} has more authority than its caller: {format_permission_list(excess)}"
                yield ProjectedField("delegation", FieldStatus.PROSE_ONLY, reason)


def _list_callees(caller: Agent, agents: Mapping[str, Agent]) -> list[Agent]:
    permissions = caller.permissions
    if not permissions.permits_group("delegate"):
        return []
    if permissions.callees is None:
        return list(agents.values())
    return [agents[name] for name in permissions.callees if name in agents]


def _project_tool_denials(agent: Agent, codec: AgentCodec, is_run: bool) -> Iterator[ProjectedField]:
    permissions = agent.permissions
    fields_by_group = {}
    if permissions.allow is not None or permissions.deny:
        fields_by_group["tools"] = "tools"
    for group in TOOL_GROUPS:
        if not permissions.permits_group(group):
            fields_by_group[group] = f"permissions.{group}"
    for group, field in fields_by_group.items():
        verdict = codec.rate_denial(agent, group, is_run)
        if verdict is None:
            continue
        status, reason = verdict
        if status == FieldStatus.ENFORCED and _can_bypass_with_shell(agent, codec, group):
            status = FieldStatus.DELIVERED
            reason = "its tools for that are omitted, but it has a shell, which can do the same"
        yield ProjectedField(field, FieldStatus(status), reason)


def _can_bypass_with_shell(agent: Agent, codec: AgentCodec, group: str) -> bool:
    if group not in _GROUPS_THAT_A_SHELL_BYPASSES or codec.has_sandbox:
        return False
    return codec.get_effective_permissions(agent).permits_group("shell")


def _project_allowlists(agent: Agent, codec: AgentCodec) -> Iterator[ProjectedField]:
    permissions = agent.permissions
    # An allowlist is irrelevant if the tools that it restricts are denied.
    allowlists = {
        "permissions.filesystem.read_roots": permissions.read_roots,
        "permissions.filesystem.write_roots": permissions.write_roots if permissions.can_write else None,
        "permissions.allow_hosts": permissions.hosts if permissions.permits_group("network") else None,
        "runtime.subagents.allow": permissions.callees if permissions.permits_tool("delegate") else None,
    }
    for field, allowlist in allowlists.items():
        if not allowlist:
            continue
        if codec.stores_full_config:
            yield ProjectedField(field, FieldStatus.DELIVERED, STORED_IN_PROFILE)
        elif allowlist == ["."] and codec.confines_reads:
            yield ProjectedField(field, FieldStatus.DELIVERED, "its file tools ask before they leave the project")
        else:
            yield ProjectedField(field, FieldStatus.PROSE_ONLY, NO_AGENT_SETTING)
