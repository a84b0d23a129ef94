"""Codex's agent roles."""

from typing import Any

from ....brain.models.agent import Agent
from ....brain.models.permissions import PermissionRule, PermissionSet
from ...codecs.agents import AgentCodec
from ...codecs.verdicts import FieldStatus, Verdict


class CodexAgentCodec(AgentCodec):
    """The only restriction is the sandbox mode."""

    has_sandbox = True

    def decode_permissions(self, fields: dict[str, Any]) -> dict[str, Any]:
        if fields.get("sandbox_mode") != "read-only":
            return {}
        del fields["sandbox_mode"]
        return {"permissions": {"edit": "deny", "filesystem": {"write_roots": []}}}

    def encode_permissions(self, permissions: PermissionSet) -> dict[str, Any]:
        return {} if permissions.can_write else {"sandbox_mode": "read-only"}

    def rate_denial(self, agent: Agent, group: str, is_run: bool) -> Verdict | None:
        permissions = agent.permissions
        if not is_run:
            reason = "a role inherits its caller's sandbox and tools; `samebrain run` starts a limited session"
            return Verdict(FieldStatus.PROSE_ONLY, reason)
        if group == "shell":
            if needs_shell(permissions):
                return None
            return Verdict(FieldStatus.ENFORCED, "the shell is disabled, so it cannot read files either")
        if group == "network":
            return Verdict(FieldStatus.ENFORCED, "the sandbox has no network, and web search is disabled")
        if not permissions.can_write:
            reason = "the session's sandbox is read-only"
            if needs_shell(permissions):
                reason += "; Codex reads through its shell, so commands run but change nothing"
            return Verdict(FieldStatus.ENFORCED, reason)
        if permissions.permits_group("edit"):
            reason = "its only tools are a shell, patches and search, and those not listed are disabled"
            return Verdict(FieldStatus.ENFORCED, reason)
        return Verdict(FieldStatus.PROSE_ONLY, "patches cannot be disabled for an agent whose shell may write")

    def rate_restriction(self, rule: PermissionRule, is_run: bool) -> Verdict:
        if rule.decision == "ask":
            return Verdict(FieldStatus.PROSE_ONLY, "it does not ask about what its sandbox allows")
        return Verdict(FieldStatus.PROSE_ONLY, "it has no rules for a single agent")


def needs_shell(permissions: PermissionSet) -> bool:
    """Codex reads files through its shell, so an allowlist of read-only tools becomes a read-only shell."""
    if permissions.permits_group("shell"):
        return True
    return permissions.allow is not None and "shell" not in permissions.deny and not permissions.can_write
