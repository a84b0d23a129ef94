"""A seeded property test: exporting an agent never adds a permission that the projection does not report."""

import random

import pytest
from samebrain.brain.models.agent import Agent
from samebrain.brain.models.permissions import TOOL_GROUPS, TOOLS, PermissionSet
from samebrain.core.secret_extraction import SecretExtractor
from samebrain.exporters.projection import find_permission_losses
from samebrain.harnesses.codecs.agents import AgentPrompt
from samebrain.harnesses.codecs.base import Location
from samebrain.harnesses.codecs.registry import get_codecs
from samebrain.harnesses.registry import HARNESSES

# A codec with its own importer cannot decode the documents that it encodes.
HARNESSES_WITH_AGENT_DECODER = [
    name for name in HARNESSES if get_codecs(name).agents and not get_codecs(name).agents.has_own_importer
]
PRIVILEGED_TOOLS = [tool for tool in TOOLS if tool not in ("todo", "list", "skill")]


def generate_agent(rng):
    tools = {rng.choice(["allow", "deny"]): rng.sample(TOOLS, rng.randrange(5))}
    permissions = {group: "deny" for group in TOOL_GROUPS if rng.random() < 0.2}
    return Agent("a", "a", {"spec": {"tools": tools, "permissions": permissions}})


def read_exported_permissions(codec, agent):
    document = codec.encode_agent(agent, AgentPrompt("Persona.\n"), None)
    config = codec.decode_document(document, Location("a.md", "a"), SecretExtractor())
    return PermissionSet(config.get("spec"))


@pytest.mark.parametrize("harness", HARNESSES_WITH_AGENT_DECODER)
def test_lossless_export_adds_no_permission(harness):
    rng = random.Random(harness)
    codec = get_codecs(harness).agents
    agents = [generate_agent(rng) for _ in range(200)]
    lossless_agents = [agent for agent in agents if not find_permission_losses(agent, codec)]
    assert lossless_agents
    for agent in lossless_agents:
        exported_permissions = read_exported_permissions(codec, agent)
        added_permissions = set(exported_permissions.find_excess_permissions(agent.permissions, PRIVILEGED_TOOLS))
        # An agent that can write a file can already edit it.
        if agent.permissions.permits_tool("write"):
            added_permissions.discard("edit")
        assert added_permissions == set(), agent.spec
