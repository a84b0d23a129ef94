"""A Hermes profile with every kind of file, in which each credential contains FAKESECRET."""

import hashlib
import json

PROFILE_DIRECTORY = ".hermes/profiles/coder"
AGENT_DIRECTORY = ".brain/agents/coder"
BUNDLED_SKILL = "---\nname: outline\n---\nStock.\n"
BUNDLED_SKILL_DIGEST = hashlib.md5(f"SKILL.md{BUNDLED_SKILL}".encode()).hexdigest()
CONFIG = """\
# my settings
model: {provider: custom, default: big, api_key: FAKESECRET-model}
approvals: {deny: ["*push --force*"]}
agent: {disabled_toolsets: [terminal, code_execution]}
mcp_servers:
  tracker:
    command: tracker
    args: [--stdio, --token, FAKESECRET, --api-key=FAKESECRET, "--header", "X-Auth: FAKESECRET"]
    env: {TRACKER: FAKESECRET-inline, LOG: debug}
  wiki:
    url: https://me:FAKESECRET@wiki.test/mcp?key=FAKESECRET&page=2
    headers: {Authorization: Bearer FAKESECRET, X-Other: "${WIKI}"}
"""
JOB = {"id": "1", "name": "notes", "prompt": "Draft.", "skill": "notes", "deliver": "telegram:4711", "last_run_at": "x"}
PROFILE_FILES = {
    "SOUL.md": "You are a careful engineer.\n",
    "memories/MEMORY.md": "Uses uv.\n§\nRelease order:\n1. tag",
    "memories/USER.md": "Likes tea.",
    "config.yaml": CONFIG,
    "cron/jobs.json": json.dumps({"jobs": [JOB]}),
    "skills/dev/notes/SKILL.md": "---\nname: notes\n---\nMine.\n",
    "skills/dev/notes/logo.png": b"\x89PNG\xff",
    "skills/outline/SKILL.md": BUNDLED_SKILL,
    "skills/bisect/SKILL.md": "Edited.\n",
    "skills/.bundled_manifest": f"outline:{BUNDLED_SKILL_DIGEST}\nbisect:0123\n",
    "scripts/disk.sh": "df\n",
    ".env": "KEY=FAKESECRET",
    "mcp-tokens/wiki.json": "FAKESECRET",
    "sessions/1.json": "FAKESECRET",
}
