"""Cursor's rule headers and agents."""

from typing import Any

from ....brain.models.agent import Agent
from ....brain.models.permissions import PermissionSet
from ...capabilities import RuleActivation
from ...codecs.instruction_rules import InstructionRuleCodec
from ...codecs.plain_agents import PlainAgentCodec
from ...codecs.verdicts import FieldStatus, Verdict


class CursorRuleCodec(InstructionRuleCodec):
    def encode_activation(self, activation: RuleActivation, globs: str) -> dict[str, Any]:
        if globs:
            return {"globs": globs, "alwaysApply": False}
        return {"alwaysApply": activation == RuleActivation.ALWAYS}


class CursorAgentCodec(PlainAgentCodec):
    """The only restriction is `readonly`."""

    def decode_permissions(self, fields: dict[str, Any]) -> dict[str, Any]:
        is_read_only = fields.pop("readonly", None)
        return {"permissions": {"edit": "deny"}} if is_read_only else {}

    def encode_permissions(self, permissions: PermissionSet) -> dict[str, Any]:
        return {} if permissions.permits_group("edit") else {"readonly": True}

    def rate_denial(self, agent: Agent, group: str, is_run: bool) -> Verdict | None:
        permissions = agent.permissions
        denies_only_edits = permissions.allow is None and set(permissions.deny) == {"edit", "write"}
        if group == "edit" or (group == "tools" and denies_only_edits):
            return Verdict(FieldStatus.DELIVERED, "as `readonly`, which was not tested")
        return super().rate_denial(agent, group, is_run)
