"""Antigravity's rule headers."""

from typing import Any

from ...capabilities import RuleActivation
from ...codecs.base import Location, NativeDocument
from ...codecs.instruction_rules import InstructionRuleCodec

_TRIGGERS = {
    RuleActivation.ALWAYS: "always_on",
    RuleActivation.MATCHING: "glob",
    RuleActivation.REQUESTED: "model_decision",
    RuleActivation.MANUAL: "manual",
}


class AntigravityRuleCodec(InstructionRuleCodec):
    def get_asset_name(self, location: Location, document: NativeDocument) -> str | None:
        """Antigravity ignores a file without `trigger`, which then belongs to another harness."""
        return super().get_asset_name(location, document) if "trigger" in document.fields else None

    def encode_activation(self, activation: RuleActivation, globs: str) -> dict[str, Any]:
        fields = {"trigger": _TRIGGERS[activation]}
        if globs:
            fields["globs"] = globs
        return fields
