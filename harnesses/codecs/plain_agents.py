"""The codec for agents that have a persona and no restrictions."""

from typing import Any

from ...brain.models.agent import Agent
from ...brain.models.permissions import PermissionSet
from .agents import AgentCodec
from .verdicts import NO_AGENT_SETTING, FieldStatus, Verdict


class PlainAgentCodec(AgentCodec):
    ask_verdict = NO_AGENT_SETTING

    def decode_permissions(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {}

    def encode_permissions(self, permissions: PermissionSet) -> dict[str, Any]:
        return {}

    def rate_denial(self, agent: Agent, group: str, is_run: bool) -> Verdict | None:
        return Verdict(FieldStatus.PROSE_ONLY, "its agents have no list of tools")
