"""The state of one random walk: its sandbox, its random stream, and what the user did with each marker."""

import os
import random
import re
from pathlib import Path

from sandbox import Sandbox

MARKER_PATTERN = re.compile(r"mk\d{5}")
IMPORT_PATTERN = re.compile(r"^@(\S+)$", re.MULTILINE)
MAX_IMPORT_DEPTH = 4
WORDS = """amber basalt cedar delta ember fjord garnet harbor indigo juniper kelp lagoon marble nectar onyx pepper
quartz raven saffron tundra umber velvet walnut xenon yarrow zephyr""".split()
OPTIONAL_HARNESSES = ("codex", "gemini", "opencode", "cursor", "copilot")
CLAUDE_FILES = ("CLAUDE.md", "CLAUDE.local.md", "pkg/CLAUDE.md", ".mcp.json")


class InvariantViolationError(Exception):
    def __init__(self, invariant, detail):
        super().__init__(f"{invariant}: {detail}")
        self.invariant = invariant


def find_markers(text):
    return set(MARKER_PATTERN.findall(text))


def is_within(name, directory):
    return name == directory or name.startswith(directory + "/")


def has_brain_path(names):
    return any(is_within(name, ".brain") for name in names)


def index_markers(snapshot):
    """Map each marker to the regular files of `snapshot` that contain it."""
    locations = {}
    for name, state in sorted(snapshot.items()):
        if isinstance(state.content, bytes) and not name.endswith("adapters.lock"):
            for marker in find_markers(state.content.decode(errors="replace")):
                locations.setdefault(marker, []).append(name)
    return locations


def read_with_imports(path, depth=0):
    """Return the text of `path` and of every file that it imports with an `@path` line."""
    if depth > MAX_IMPORT_DEPTH or not path.is_file():
        return ""
    text = path.read_text()
    imported_paths = [path.resolve().parent / target for target in IMPORT_PATTERN.findall(text)]
    return "\n".join([text, *(read_with_imports(imported_path, depth + 1) for imported_path in imported_paths)])


class WalkState:
    def __init__(self, project_root, seed, disabled_invariants):
        self.sandbox = Sandbox(project_root)
        self.seed = seed
        self.disabled_invariants = disabled_invariants
        self.trace = []
        self.private_markers = set()  # written to a git-ignored file
        self.deleted_markers = set()  # removed from some file by the user, so they may disappear
        self.retracted_markers = set()  # removed from the brain, so they must disappear
        self.modified_markers = set()  # in an adapter that the user changed since the last sync
        self.synced_markers = set()  # such changes from before that sync, which git can bring back
        self.accepted_paths = set()  # have an accepted finding, so `sync` may leave them out of date
        self.start_step(0)

    def start_step(self, step_index):
        """Give the step its own random stream, so that skipping one step does not change the others."""
        self.step_index = step_index
        self.marker_count = 0
        self.rng = random.Random(f"{self.seed}:{step_index}")

    def log(self, message):
        self.trace.append(f"{self.step_index:3} {message}")

    def check_invariant(self, invariant, violations):
        """Raise `InvariantViolationError` if `violations` is not empty and `invariant` is enabled."""
        if violations and invariant not in self.disabled_invariants:
            raise InvariantViolationError(invariant, violations)

    def take_snapshot(self):
        """Map each file and symlink to its state. Directories are left out."""
        return {name: state for name, state in self.sandbox.take_snapshot().items() if state.content is not None}

    def locate_markers(self):
        return index_markers(self.take_snapshot())

    def has_brain(self):
        return (self.sandbox / ".brain/brain.toml").is_file()

    def get_claude_markers(self):
        """Return the markers that Claude Code can reach, computed without samebrain's own loader."""
        paths = [self.sandbox / name for name in CLAUDE_FILES]
        for directory, _, file_names in os.walk(self.sandbox / ".claude", followlinks=True):
            paths += [Path(directory, name) for name in file_names]
        return find_markers("\n".join(read_with_imports(path) for path in paths))

    def get_committable_private_markers(self, locations):
        """Return the private markers that `git add -A` would stage. `locations` is the current marker index."""
        present_markers = self.private_markers & locations.keys()
        if not present_markers:
            return set()
        committable_names = set(self.sandbox.run_git("ls-files", "-zco", "--exclude-standard").stdout.split("\0"))
        return {marker for marker in present_markers if committable_names.intersection(locations[marker])}

    def is_ignored(self, name):
        real_name = os.path.relpath((self.sandbox / name).resolve(), self.sandbox.root)
        return self.sandbox.run_git("check-ignore", "-q", real_name, check=False).returncode == 0

    def create_marker(self, is_private):
        self.marker_count += 1
        marker = f"mk{self.step_index:03}{self.marker_count:02}"
        if is_private:
            self.private_markers.add(marker)
        return marker

    def create_sentence(self, is_private):
        return f"{' '.join(self.rng.sample(WORDS, 5)).capitalize()} {self.create_marker(is_private)}."

    def create_markdown(self, name):
        """Return one to three random blocks for the file `name`."""
        is_private = self.is_ignored(name)
        blocks = []
        for _ in range(self.rng.randint(1, 3)):
            heading = self.rng.choice(("", "## Style\n\n", "## Tests\n\n"))
            template = self.rng.choice(("- {}\n", "- {}\n", "{}\n", "1. {}\n", "```\n{}\n```\n"))
            blocks.append(heading + template.format(self.create_sentence(is_private)))
        return "\n".join(blocks)

    def write_file(self, name, text):
        self.log(f"write {name} {text!r}")
        self.sandbox.write_files({name: text})

    def retract_markers(self, markers):
        """Record that the user removed `markers` from the brain, unless another brain file still has them."""
        if self.has_brain():
            locations = self.locate_markers()
            self.retracted_markers |= {marker for marker in markers if not has_brain_path(locations.get(marker, ()))}
