"""File contents and command-line arguments that several test modules share."""

import json
import re

PARAGRAPH = "Every public function in this repository needs a docstring and a test of its own."
INSTRUCTIONS = f"""\
# Shop

## Style

{PARAGRAPH}

- Use tabs.
- Sort imports.

## Testing

Run `make test` before you push.
"""
REVIEWER = """\
---
name: reviewer
description: Reviews changes.
tools: Read, Grep
---
You review changes, and name each defect with its input.
"""
PERSONA = REVIEWER.split("---\n")[2]
SKILL = "---\nname: ship\ndescription: Ship it.\nx-unknown: [1]\n---\nTag the commit.\n\nPush the tag.\n"
FACT = "Staging is reset every night."
TOKEN = "ghp_" + "a1B2c3" * 6
GEMINI_MEMORY_PATH = ".gemini/tmp/shop/memory/MEMORY.md"

MAIN_HARNESSES = ("claude", "codex", "gemini", "hermes", "kimi", "grok", "opencode")
TO_MAIN_HARNESSES = ("--to", ",".join(MAIN_HARNESSES))

# The `migrate` arguments that select each layout.
DEFAULT_LAYOUT = ()
SHARED_LAYOUT = ("--instructions", "AGENTS.md")
NO_LINKS_LAYOUT = ("--no-links",)
LAYOUTS = (DEFAULT_LAYOUT, SHARED_LAYOUT, NO_LINKS_LAYOUT)
LAYOUT_IDS = ("default", "shared", "no-links")

ALL_ASSET_KINDS = {
    ".claude/CLAUDE.md": INSTRUCTIONS,
    ".claude/rules/src.md": '---\npaths: ["src/**"]\n---\nKeep handlers thin.\n',
    ".claude/skills/ship/SKILL.md": "---\nname: ship\ndescription: Ship it.\n---\nTag.\n",
    ".claude/commands/go.md": "Go to $ARGUMENTS.\n",
    ".claude/agents/reviewer.md": REVIEWER,
    ".claude/settings.json": '{"permissions": {"deny": ["Bash(git push *)"]}}',
    ".gemini/settings.json": '{"mcpServers": {"db": {"command": "db", "args": ["-v"]}}}',
}
OPENCLAW_WORKSPACE = {
    "SOUL.md": "You are a patient heron.\n",
    "IDENTITY.md": "- **Name:** Ada Heron\n- **Role:** Plans the week\n",
    "MASTER.md": "Master.\n",
    "tasks.md": "Tasks.\n",
    "MEMORY.md": "# Memory\n\n- Likes tea.\n",
    "memory/2026-01-02.md": "Entry.\n",
    "skills/ship/SKILL.md": "---\nname: ship\ndescription: Ship it.\n---\nTag.\n",
    ".env": "FAKESECRET",
}


def prefix_paths(directory, files):
    """Return `files` with each path moved under `directory`."""
    return {f"{directory}/{name}": content for name, content in files.items()}


def generate_sections(name, section_count):
    """Return Markdown sections in which section N repeats the word `{name}-{N}-word`."""
    return "".join(f"## {name} {index}\n\n{f'{name}-{index}-word ' * 30}\n\n" for index in range(section_count))


def get_claude_memory_directory(project):
    """Return Claude Code's auto-memory directory for `project`, relative to the home directory."""
    return f".claude/projects/{re.sub(r'[^A-Za-z0-9]', '-', str(project.root))}/memory"


def build_gemini_memory_files(project, text):
    """Return the home directory files in which Gemini CLI keeps `text` as its memory of `project`."""
    return {
        ".gemini/projects.json": json.dumps({"projects": {str(project.root): "shop"}}),
        GEMINI_MEMORY_PATH: text,
    }
