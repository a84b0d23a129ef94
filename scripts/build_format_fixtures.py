#!/usr/bin/env python3
"""Build brains with a released samebrain, and store each as a JSON manifest for tests/test_format_upgrade.py.

    build_format_fixtures.py EXECUTABLE OUTPUT_DIRECTORY

Run it once for each format, with the last release that writes that format. Never regenerate or edit the
manifests of a released format: they stand for the brains that users have.

A manifest has these keys. Paths are relative to the project, or to the home directory if `is_home` is true.

    files           path -> {"mode", "text"} or {"symlink"}, for the work tree and samebrain's local state
    repositories    path -> the `git fast-export` stream of the repository there
    original_files  the files before the first command
    steps           one for each journal record: its `argv`, and `files_before_edit`, which holds the previous
                    entry (or null) of each file that the user edited before running it
"""

import argparse
import base64
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Entry = dict[str, str]

PARAGRAPH = "Every public function in this repository needs a docstring and a test of its own."
INSTRUCTIONS = f"# Shop\n\n## Style\n\n{PARAGRAPH}\n\n- Use tabs.\n\n## Testing\n\nRun `make test` before you push.\n"
SKILL = "---\nname: ship\ndescription: Ship it.\n---\nTag the commit.\n\nPush the tag.\n"
REVIEWER = "---\nname: reviewer\ndescription: Reviews changes.\ntools: Read, Grep\n---\nYou review changes.\n"
SERVERS = {"mcpServers": {"tracker": {"command": "tracker", "args": ["--stdio"]}}}
PERMISSIONS = {"permissions": {"allow": ["Bash(make *)"], "deny": ["Bash(git push *)"]}}
CLAUDE_ASSETS = {
    ".claude/rules/src.md": '---\npaths: ["src/**"]\n---\nKeep handlers thin.\n\nLog every error once.\n',
    ".claude/skills/ship/SKILL.md": SKILL,
    ".claude/skills/ship/run.sh": "#!/bin/sh\ngit tag release\n",
    ".claude/commands/fix.md": "---\ndescription: Fix an issue.\n---\nFix $ARGUMENTS and add a test.\n",
    ".claude/agents/reviewer.md": REVIEWER,
    ".claude/settings.json": json.dumps(PERMISSIONS, indent=2) + "\n",
}
PROJECT_FILES = CLAUDE_ASSETS | {
    "CLAUDE.md": INSTRUCTIONS,
    "AGENTS.md": INSTRUCTIONS,
    "GEMINI.md": INSTRUCTIONS + "\nPrefer small commits.\n",
    "api/AGENTS.md": "# API\n\nValidate all input.\n",
    ".mcp.json": json.dumps(SERVERS, indent=2) + "\n",
    ".gitignore": ".claude/rules/mine.md\n.claude/settings.local.json\n.claude/agent-memory/\n",
    ".claude/rules/mine.md": "Call me Captain.\n",
    ".claude/settings.local.json": '{"permissions": {"deny": ["Bash(mytool *)"]}}\n',
}
HOME_FILES = CLAUDE_ASSETS | {
    ".claude/CLAUDE.md": INSTRUCTIONS,
    ".codex/AGENTS.md": "Be brief.\n",
    ".claude.json": json.dumps(SERVERS, indent=2) + "\n",
    ".hermes/profiles/coder/SOUL.md": "You are a careful engineer.\n",
    ".hermes/profiles/coder/memories/MEMORY.md": "Uses uv.\n§\nReleases on Tuesday.",
    ".hermes/profiles/coder/memories/USER.md": "Likes tea.",
    ".hermes/profiles/coder/config.yaml": "model: {default: big}\nagent: {disabled_toolsets: [terminal]}\n",
    ".hermes/profiles/coder/cron/jobs.json": '{"jobs": [{"id": "1", "name": "notes", "prompt": "Draft."}]}\n',
    ".hermes/profiles/coder/skills/dev/notes/SKILL.md": "---\nname: notes\n---\nWrite the notes.\n",
}
ACCEPT_RULES = """
[[accept]]
kind = "hoarded"
path = "web/AGENTS.md"
harness = "codex"
reason = "maintained by the web team"
"""
STATE_PATHS = (".git/samebrain", ".git/info/exclude", ".local/state/samebrain")
# The check cache holds absolute paths, and every release rebuilds it.
CACHE_FILE_NAME = "check"


def read_entry(path: Path) -> Entry:
    if path.is_symlink():
        return {"symlink": os.readlink(path)}
    return {"mode": f"{path.stat().st_mode & 0o777:o}", "text": path.read_bytes().decode()}


class FixtureBuilder:
    """Runs samebrain in a temporary project or home directory, and records the manifest."""

    def __init__(self, executable: Path, base_directory: Path, is_home: bool) -> None:
        self.executable = executable
        self.base_directory = base_directory
        self.is_home = is_home
        self.root = base_directory / ("home" if is_home else "project")
        self.root.mkdir()
        self.environment = {"HOME": str(base_directory / "home"), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        self.environment |= {"GIT_CONFIG_NOSYSTEM": "1", "USER": "test"}
        for role in ("AUTHOR", "COMMITTER"):
            self.environment |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@localhost"}
        self.original_files: dict[str, Entry] = {}
        self.steps: list[dict[str, Any]] = []

    def run_process(self, *argv: str | Path) -> str:
        process = subprocess.run(argv, cwd=self.root, env=self.environment, capture_output=True, text=True)
        if process.returncode:
            sys.exit(f"{argv} exited with status {process.returncode}:\n{process.stdout}{process.stderr}")
        return process.stdout

    def run_cli(self, *args: str) -> str:
        location_args = ["--home"] if self.is_home else []
        return self.run_process(self.executable, *args, *location_args)

    def commit_all(self) -> None:
        self.run_process("git", "add", "-A")
        self.run_process("git", "commit", "-qm", "change")

    def write_files(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            path.chmod(0o755 if name.endswith(".sh") else 0o644)

    def write_original_files(self, files: dict[str, str]) -> None:
        self.write_files(files)
        self.original_files = {name: read_entry(self.root / name) for name in sorted(files)}

    def run_step(self, argv: list[str], edits: dict[str, str] | None = None) -> None:
        """Write the user's `edits`, then run a command that adds one journal record."""
        edits = edits or {}
        files = self.read_files()
        self.steps.append({"argv": argv, "files_before_edit": {name: files.get(name) for name in edits}})
        self.write_files(edits)
        self.run_cli(*argv)

    def read_files(self) -> dict[str, Entry]:
        files = {}
        for path in sorted(self.root.rglob("*")):
            relative_path = path.relative_to(self.root)
            is_state = relative_path.as_posix().startswith(STATE_PATHS)
            is_excluded = path.name == CACHE_FILE_NAME if is_state else ".git" in relative_path.parts
            if not is_excluded and (path.is_symlink() or path.is_file()):
                files[relative_path.as_posix()] = read_entry(path)
        return files

    def build_manifest(self) -> dict[str, Any]:
        self.run_cli("check", "--strict")
        record_count = len(json.loads(self.run_cli("log", "--json"))["plans"])
        if record_count != len(self.steps):
            sys.exit(f"{len(self.steps)} steps wrote {record_count} journal records")
        repository = ".brain" if self.is_home else "."
        manifest = {
            "is_home": self.is_home,
            "files": self.read_files(),
            "repositories": {repository: self.run_process("git", "-C", repository, "fast-export", "--all")},
            "original_files": self.original_files,
            "steps": self.steps,
        }
        self.reject_temporary_paths(manifest)
        return manifest

    def reject_temporary_paths(self, manifest: dict[str, Any]) -> None:
        """Exit if the temporary directory's name occurs in `manifest`, or in the base64 of a journal record."""
        texts = [json.dumps(manifest)]
        for name, entry in manifest["files"].items():
            if "/journal/" in name:
                changes = json.loads(entry["text"])["changes"]
                states = [state for _, *states in changes for state in states if state]
                texts += [base64.b64decode(data).decode(errors="replace") for _, data, _ in states]
        if any(self.base_directory.name in text for text in texts):
            sys.exit(f"the manifest contains the temporary path {self.base_directory}")


def build_project(builder: FixtureBuilder, layout_args: list[str]) -> None:
    builder.run_process("git", "init", "-q", "-b", "main")
    builder.write_original_files(PROJECT_FILES)
    builder.commit_all()
    builder.run_step(["migrate", "--yes", "--to", "claude,codex,gemini,opencode,cursor", *layout_args])
    builder.commit_all()
    builder.run_step(["memory", "add", "The API listens on port 8080."])
    edits = {
        ".brain/brain.toml": (builder.root / ".brain/brain.toml").read_text() + ACCEPT_RULES,
        "web/AGENTS.md": "# Web\n\nRender on the server.\n",
        ".claude/commands/lint.md": "Run the linter.\n",
        ".claude/agent-memory/reviewer/MEMORY.md": "- Staging is reset every night.\n",
    }
    builder.run_step(["sync", "--yes"], edits)
    builder.run_step(["memory", "approve", "--all", "--yes"])
    builder.commit_all()


def build_home(builder: FixtureBuilder) -> None:
    builder.write_original_files(HOME_FILES)
    builder.run_step(["migrate", "--yes", "--to", "claude,codex,gemini,hermes"])
    builder.run_step(["memory", "add", "The API listens on port 8080."])
    builder.run_step(["sync", "--yes"], {".claude/commands/lint.md": "Run the linter.\n"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("executable", type=Path)
    parser.add_argument("output_directory", type=Path)
    arguments = parser.parse_args()
    os.umask(0o022)
    scenarios = {
        "project": lambda builder: build_project(builder, []),
        "project_no_links": lambda builder: build_project(builder, ["--no-links"]),
        "home": build_home,
    }
    arguments.output_directory.mkdir(parents=True, exist_ok=True)
    for name, build_scenario in scenarios.items():
        with tempfile.TemporaryDirectory() as directory:
            builder = FixtureBuilder(arguments.executable.absolute(), Path(directory), is_home=name == "home")
            build_scenario(builder)
            manifest = builder.build_manifest()
        output_path = arguments.output_directory / f"{name}.json"
        output_path.write_text(json.dumps(manifest, indent=1, ensure_ascii=False) + "\n")
        print(output_path)


if __name__ == "__main__":
    main()
