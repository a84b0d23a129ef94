"""A temporary project or home directory, with real git and the samebrain CLI run in-process."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from samebrain.app.main import main
from samebrain.brain.workspace import open_workspace
from samebrain.core.environment import Environment
from samebrain.core.formats.parsing import parse_settings
from samebrain.harnesses.registry import HARNESSES

SOURCE_ROOT = Path(__file__).parent.parent
CLI_COMMAND = (sys.executable, "-m", "samebrain.app.main")
# These hold the state of git and of samebrain, not the user's files.
STATE_DIRECTORIES = (".git", ".local")
# Any other variable could relocate a harness directory or change git's behaviour.
INHERITED_VARIABLES = ("PATH", "LANG", "TERM", "TMPDIR", "REQUESTS_CA_BUNDLE", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
INHERITED_PREFIXES = ("SAMEBRAIN_", "LC_", "PIP_", "SSL_", "PYTHON", "PYTEST_", "COVERAGE_")


class Symlink(str):
    """A symlink target, as a value in `Sandbox.write_files`."""


class FileState(NamedTuple):
    """One snapshot entry. `content` is bytes for a file, a `Symlink` for a symlink and None for a directory."""

    content: bytes | Symlink | None
    mode: int


class CliResult(NamedTuple):
    status: int
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr


def build_environment(home_directory):
    """Return process environment variables that isolate samebrain and git in `home_directory`."""
    variables = {
        name: value
        for name, value in os.environ.items()
        if name.upper() in INHERITED_VARIABLES or name.startswith(INHERITED_PREFIXES)
    }
    variables["HOME"] = str(home_directory)
    variables["USER"] = "test"
    variables["GIT_CONFIG_NOSYSTEM"] = "1"
    for role in ("AUTHOR", "COMMITTER"):
        variables[f"GIT_{role}_NAME"] = "test"
        variables[f"GIT_{role}_EMAIL"] = "test@localhost"
    return variables


def call_main(*args):
    """Call the CLI's entry point with `args`, and capture its exit status and output."""
    stdout = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="", write_through=True)
    stderr = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="", write_through=True)
    with redirect_stdout(stdout), redirect_stderr(stderr):
        status = main([str(argument) for argument in args])
    return CliResult(status, stdout.buffer.getvalue().decode(), stderr.buffer.getvalue().decode())


def scan_directory(directory, prefix=""):
    """Yield the relative path and `FileState` of everything under `directory`, except its `STATE_DIRECTORIES`."""
    for entry in list(os.scandir(directory)):
        name = prefix + entry.name
        mode = entry.stat(follow_symlinks=False).st_mode
        if entry.is_symlink():
            yield name, FileState(Symlink(os.readlink(entry)), mode)
        elif entry.is_file():
            with open(entry, "rb") as file:
                yield name, FileState(file.read(), mode)
        elif name not in STATE_DIRECTORIES:
            yield name, FileState(None, mode)
            yield from scan_directory(entry, name + "/")


def get_notes(plan, kind, path):
    """Return the notes of `kind` about `path` in a plan that was printed with `--json`."""
    return [note for note in plan["notes"] if note["kind"] == kind and note["path"] == path]


def find_missing(fragments, text):
    """Return the items of `fragments` that `text` does not contain."""
    return [fragment for fragment in fragments if fragment not in text]


def find_present(fragments, text):
    """Return the items of `fragments` that `text` contains."""
    return [fragment for fragment in fragments if fragment in text]


class Sandbox:
    """A project directory, or the home directory if `is_home` is true. Paths are relative to `root`."""

    def __init__(self, root, is_home=False):
        self.root = root
        self.is_home = is_home
        root.mkdir(exist_ok=True)

    def __truediv__(self, name):
        return self.root / name

    # Files

    def write_files(self, files):
        """Replace each file, as an atomic save does. A value is str, bytes, a `Symlink`, or None to delete."""
        for name, content in files.items():
            path = self / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            if isinstance(content, Symlink):
                path.symlink_to(content)
            elif isinstance(content, str):
                path.write_bytes(content.encode())
            elif content is not None:
                path.write_bytes(content)
        return self

    def read_text(self, name):
        """Return the text of a file with its line endings unchanged."""
        return (self / name).read_bytes().decode()

    def read_settings(self, name):
        """Parse a JSON, TOML or YAML file."""
        return parse_settings(self.read_text(name), name)

    def append_text(self, name, text):
        """Append to a file in place, following symlinks."""
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        with open(self / name, "a", encoding="utf-8") as file:
            file.write(text)

    def replace_text(self, name, old, new):
        """Replace `old`, which must occur in the file, in place, following symlinks."""
        text = self.read_text(name)
        assert old in text
        (self / name).write_bytes(text.replace(old, new).encode())

    def take_snapshot(self):
        """Map each path to its `FileState`."""
        return dict(scan_directory(self.root))

    def find_files_containing(self, text):
        """Return the sorted paths of the regular files that contain `text`."""
        return sorted(
            name
            for name, state in self.take_snapshot().items()
            if isinstance(state.content, bytes) and text.encode() in state.content
        )

    def list_symlinks(self):
        return sorted(name for name, state in self.take_snapshot().items() if isinstance(state.content, Symlink))

    # git

    def run_git(self, *args, check=True):
        """Run git in `root` and return the `CompletedProcess`."""
        process = subprocess.run(["git", *args], cwd=self.root, capture_output=True, text=True, errors="replace")
        if check:
            assert process.returncode == 0, process.stdout + process.stderr
        return process

    def commit_all(self):
        self.run_git("add", "-A")
        self.run_git("commit", "-qm", "change", "--allow-empty")
        return self

    def commit_files(self, files):
        """Write `files`, then commit the whole work tree."""
        return self.write_files(files).commit_all()

    def clone(self, name="clone", *options):
        """Clone the repository into the sibling directory `name`."""
        clone_root = self.root.parent / name
        self.run_git("clone", "-q", *options, ".", str(clone_root))
        return Sandbox(clone_root)

    def read_committable_text(self):
        """Return the concatenated text of every regular file that `git add -A` would stage."""
        names = self.run_git("ls-files", "-zco", "--exclude-standard").stdout.split("\0")
        paths = [self / name for name in names if name]
        return "\n".join(path.read_text(errors="replace") for path in paths if path.is_file() and not path.is_symlink())

    # samebrain

    def run_cli(self, *args, expected_status=0):
        """Run samebrain on this sandbox. `expected_status=None` accepts any exit status."""
        location_args = ["--home"] if self.is_home else ["-C", self.root]
        result = call_main(*args, *location_args)
        if expected_status is not None:
            assert result.status == expected_status, result.output
        return result

    def run_json(self, *args, expected_status=0):
        """Run samebrain with `--json` and parse its standard output."""
        return json.loads(self.run_cli(*args, "--json", expected_status=expected_status).stdout)

    def migrate(self, *args):
        """Apply `migrate`, assert that the result is in sync, and return the output."""
        output = self.run_cli("migrate", "--yes", *args).output
        self.assert_in_sync()
        return output

    def migrate_as_json(self, *args):
        """Apply `migrate`, assert that the result is in sync, and return the plan."""
        plan = self.run_json("migrate", "--yes", *args)
        self.assert_in_sync()
        return plan

    def sync(self, *args):
        """Apply `sync`, assert that the result is in sync, and return the output."""
        output = self.run_cli("sync", "--yes", *args).output
        self.assert_in_sync()
        return output

    def undo(self):
        return self.run_cli("undo", "--yes").output

    def assert_in_sync(self):
        """Assert that `check` passes and that another `migrate` would change nothing."""
        self.run_cli("check")
        assert "Nothing to change" in self.run_cli("migrate", "--dry-run").output

    def get_findings(self, *args):
        """Return the findings of `check --json`, and assert that the exit status agrees with them."""
        result = self.run_cli("check", "--json", *args, expected_status=None)
        findings = json.loads(result.stdout)["findings"]
        has_error = any(finding["severity"] == "error" for finding in findings)
        assert result.status == int(has_error)
        return findings

    def get_drift(self, *args):
        """Return the set of `(kind, path)` pairs that `check` reports."""
        return {(finding["kind"], finding["path"]) for finding in self.get_findings(*args)}

    def get_drift_kinds(self):
        return {finding["kind"] for finding in self.get_findings()}

    def list_facts(self, *args):
        """Return the text of each approved fact."""
        return [fact["text"] for fact in self.run_json("memory", "list", *args)["facts"]]

    def get_inbox(self):
        """Return the pending facts by their text."""
        return {fact["text"]: fact for fact in self.run_json("memory", "inbox")["facts"]}

    def open_workspace(self):
        return open_workspace(Environment(os.environ), str(self.root), self.is_home)

    def get_loaded_text(self, harness, working_directory=""):
        """Return the project instructions that `harness` loads when it starts in `working_directory`."""
        tree = self.open_workspace().open_tree()
        loaded_files = HARNESSES[harness].load_project_files(tree, working_directory)
        return "\n".join(loaded_file.text for loaded_file in loaded_files)
