"""The `[assets]` table of a descriptor."""

import json
import re
import subprocess
import sys
import tomllib

import pytest
from samebrain.harnesses.codecs.descriptor import parse_assets
from samebrain.harnesses.codecs.registry import get_codecs
from samebrain.harnesses.descriptor_table import DescriptorError
from samebrain.harnesses.registry import ALL_HARNESSES
from samebrain.harnesses.repository import open_repository
from samples import INSTRUCTIONS, REVIEWER

SIMPLE_ASSETS = """
skills.directories.project = [".acme/skills"]
commands.directories.project = [".acme/commands"]
agents.directories.project = [".acme/agents"]
servers.files.project = [".acme/mcp.json"]
"""
LIST_PLUGINS_SCRIPT = """
import os, sys
from samebrain.brain.workspace import open_workspace
from samebrain.core.environment import Environment
from samebrain.harnesses.codecs.registry import get_codecs
from samebrain.harnesses.registry import ALL_HARNESSES
from samebrain.harnesses.repository import open_repository

repository = open_repository(open_workspace(Environment(os.environ), sys.argv[1], False))
for name in ALL_HARNESSES:
    get_codecs(name).list_present_codecs(repository)
print(*{name.split(".")[3] for name in sys.modules if name.startswith("samebrain.harnesses.plugins.")})
"""


@pytest.fixture
def claude_project(project):
    project.commit_files({"CLAUDE.md": INSTRUCTIONS, ".claude/agents/reviewer.md": REVIEWER}).migrate()
    return project


@pytest.mark.parametrize("name", ALL_HARNESSES)
def test_each_declared_codec_has_the_kind_of_its_table(name):
    codecs = get_codecs(name)
    assert [codecs.get_codec(kind).kind for kind in codecs.codec_specs] == list(codecs.codec_specs)


def test_built_in_codecs_find_each_kind_of_asset(claude_project):
    files = {
        ".acme/skills/seed/SKILL.md": "Seed the database.\n",
        ".acme/commands/ship.md": "Ship it.\n",
        ".acme/agents/reviewer.md": REVIEWER,
        ".acme/mcp.json": json.dumps({"mcpServers": {"db": {"command": "npx"}}}),
    }
    repository = open_repository(claude_project.write_files(files).open_workspace())
    names_by_kind = {}
    for codec in parse_assets("acme", tomllib.loads(SIMPLE_ASSETS)).list_present_codecs(repository):
        (location,) = codec.list_locations(repository)
        names_by_kind[codec.kind] = codec.get_asset_name(location, codec.read_document(repository, location))
    assert names_by_kind == {"skill": "seed", "command": "ship", "agent": "reviewer", "server": "db"}


def test_has_assets_is_true_only_if_a_search_path_exists(claude_project):
    repository = open_repository(claude_project.open_workspace())
    assert get_codecs("claude").has_assets(repository)
    assert not get_codecs("gemini").has_assets(repository)


def test_plugins_of_absent_harnesses_are_not_imported(claude_project):
    output = subprocess.check_output([sys.executable, "-c", LIST_PLUGINS_SCRIPT, claude_project.root], text=True)
    assert output.split() == ["claude"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("skils.suffix = '.md'", "`assets.skils` is unknown"),
        ("servers.supports_see = false", "`assets.servers.supports_see` is unknown"),
        ("skills.directories.projects = []", "`assets.skills.directories.projects` is unknown"),
        ("tools.bash = ['Bash']", "`assets.tools.bash` is unknown"),
        ("servers.supports_sse = 'no'", "`assets.servers.supports_sse` must be of type bool"),
        ("servers.field_names.tools.allow = 'tools'", "quote a key that contains a dot"),
        ("commands.codec = 'toml'", "`assets.commands.codec` must be markdown or"),
        ("instruction_rules.suffix = '.mdc'", "must be a plugin reference"),
        ("memory_off.value = false", "`assets.memory_off.key` is required"),
    ],
)
def test_invalid_key_is_named_in_the_error(text, message):
    with pytest.raises(DescriptorError, match=re.escape(message)):
        parse_assets("acme", tomllib.loads(text))
