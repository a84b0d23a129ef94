"""The policies for facts that a harness learns."""

from enum import StrEnum


class WritebackPolicy(StrEnum):
    """The values are those of `writeback` in `brain.toml` and `agent.yaml`."""

    PROPOSE = "propose"  # new facts wait in the inbox
    AUTO = "auto"  # new facts enter the brain unless they are flagged
    OFF = "off"  # new facts are not imported
