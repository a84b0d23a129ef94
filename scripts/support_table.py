#!/usr/bin/env python3
"""Print the support table of docs/harnesses.md from the descriptors. A test compares the two."""

from samebrain.harnesses.capabilities import RuleActivation
from samebrain.harnesses.codecs.registry import get_codecs
from samebrain.harnesses.proof_recipe import load_proof_recipes
from samebrain.harnesses.registry import HARNESSES
from samebrain.harnesses.spec import HarnessSpec


def get_supported_features(harness: HarnessSpec) -> dict[str, bool]:
    """Return whether `harness` supports each feature, by column heading."""
    codecs = get_codecs(harness.name)
    agents = codecs.agents
    return {
        "Instructions": harness.reads_instructions,
        "Path rules": RuleActivation.MATCHING in harness.rule_activations,
        "Skills": codecs.skills is not None or (agents is not None and agents.reads_agent_directory),
        "Commands": codecs.commands is not None,
        "Agents": agents is not None,
        "MCP": codecs.servers is not None or (agents is not None and agents.takes_servers),
        "Permissions": codecs.permissions is not None,
        "`run`": codecs.build_launch_command is not None,
        "`prove`": harness.name in load_proof_recipes(),
    }


def build_row(harness: HarnessSpec) -> dict[str, str]:
    """Return the cells of the row for `harness`, by column heading."""
    row = {"Tool": harness.title, "Name": f"`{harness.name}`"}
    for heading, is_supported in get_supported_features(harness).items():
        row[heading] = "yes" if is_supported else ""
    row["Basis"] = f"Run for real, {harness.version}" if harness.version else "Its documentation"
    return row


def format_support_table() -> str:
    rows = [build_row(harness) for harness in HARNESSES.values()]
    headings = list(rows[0])
    lines = [headings, ["---"] * len(headings), *(row.values() for row in rows)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


if __name__ == "__main__":
    print(format_support_table(), end="")
