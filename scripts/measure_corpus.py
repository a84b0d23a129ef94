#!/usr/bin/env python3
"""Measure what the real Claude Code, Codex and Gemini CLI receive before and after a migration.

    measure_corpus.py CORPUS CAPTURE [MIGRATE OPTIONS...]

CORPUS is a directory of projects as .tar.gz files, listed in its INDEX.tsv. CAPTURE is a Python script that, run as
`CAPTURE HARNESS PROJECT`, starts that harness against a mock model and prints the request that it sends.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from corpus_projects import CorpusProject, list_project_archives

HARNESSES = ["claude", "codex", "gemini"]
ROOT_FILES = ("claude.md", "agents.md", "gemini.md", ".claude/claude.md")
# Shorter lines, such as "```bash", also occur in unrelated text.
MIN_LINE_LENGTH = 20
MAX_DUPLICATED_SHARE = 0.015
MIN_REACHED_SHARE = 0.95
BLOCK_MARKER_PATTERN = re.compile(r"^\s*(?:#+|[-*+>]|\d+[.)])\s+")
DROPPED_EXCERPT_PATTERN = re.compile(r'"(.*?)…?": ')


@dataclass
class LineCounts:
    """What happened to the lines of the root instruction files, for one harness."""

    total: int = 0  # reached some harness before the migration, and are not listed as dropped
    lost: int = 0
    duplicated: int = 0  # are sent more often than any harness sent them before
    reached: int = 0
    listed_as_dropped: int = 0

    def add_counts(self, other: "LineCounts") -> None:
        self.total += other.total
        self.lost += other.lost
        self.duplicated += other.duplicated
        self.reached += other.reached
        self.listed_as_dropped += other.listed_as_dropped


def normalize_line(line: str) -> str:
    return " ".join(BLOCK_MARKER_PATTERN.sub("", line).split())


def read_root_lines(project_root: Path) -> set[str]:
    lines = set()
    for path in (*project_root.glob("*"), *project_root.glob(".claude/*")):
        if path.is_file() and path.relative_to(project_root).as_posix().lower() in ROOT_FILES:
            lines.update(normalize_line(line) for line in path.read_text().splitlines())
    return {line for line in lines if len(line) >= MIN_LINE_LENGTH}


def count_sent_lines(capture_script: Path, harness: str, project_root: Path, lines: set[str]) -> Counter[str]:
    """Return how often each of `lines` occurs in the request that `harness` sends."""
    command = [sys.executable, capture_script, harness, project_root]
    request = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    request_lines = Counter(normalize_line(line) for line in request.splitlines())
    unwrapped_request = " ".join(request_lines)
    counts: Counter[str] = Counter()
    for line in lines:
        if line in request_lines:
            counts[line] = request_lines[line]
        elif line in unwrapped_request:
            counts[line] = 1
    return counts


def find_dropped_lines(plan: dict[str, Any], lines: set[str]) -> set[str]:
    """Return the members of `lines` that a note of `plan` lists as dropped."""
    excerpts = []
    for note in plan["notes"]:
        match = DROPPED_EXCERPT_PATTERN.match(note["message"])
        if note["kind"] == "dropped" and match:
            excerpts.append(normalize_line(match[1]))
    return {line for line in lines if line.startswith(tuple(excerpts))}


def measure_project(archive: Path, capture_script: Path, migrate_options: list[str]) -> dict[str, LineCounts]:
    with tempfile.TemporaryDirectory() as directory:
        project = CorpusProject(archive, Path(directory))
        lines = read_root_lines(project.root)
        before = {harness: count_sent_lines(capture_script, harness, project.root, lines) for harness in HARNESSES}
        plan = json.loads(project.migrate(HARNESSES, "--json", *migrate_options))
        after = {harness: count_sent_lines(capture_script, harness, project.root, lines) for harness in HARNESSES}

    dropped_lines = find_dropped_lines(plan, lines)
    max_counts_before: Counter[str] = Counter()
    for sent_counts in before.values():
        max_counts_before |= sent_counts
    expected_lines = max_counts_before.keys() - dropped_lines

    results = {}
    for harness in HARNESSES:
        missing_lines = before[harness].keys() - after[harness].keys()
        for line in sorted(missing_lines - dropped_lines):
            print(f"LOST {project.name} {harness}: {line}")
        results[harness] = LineCounts(
            total=len(expected_lines),
            lost=len(missing_lines - dropped_lines),
            duplicated=sum(after[harness][line] > max_counts_before[line] for line in expected_lines),
            reached=len(expected_lines & after[harness].keys()),
            listed_as_dropped=len(missing_lines & dropped_lines),
        )
    columns = [f"{harness} {counts.reached}/{counts.total} +{counts.duplicated}" for harness, counts in results.items()]
    print(f"{project.name:<40}{'  '.join(columns)}", flush=True)
    return results


def print_summary(results: list[dict[str, LineCounts]]) -> bool:
    """Print the totals of each harness, and return whether all of them meet the thresholds."""
    print(f"\n{len(results)} projects\nharness  lines  lost  listed drops  newly twice  reach")
    has_passed = True
    for harness in HARNESSES:
        counts = LineCounts()
        for result in results:
            counts.add_counts(result[harness])
        duplicated_share = counts.duplicated / counts.total
        reached_share = counts.reached / counts.total
        print(
            f"{harness:<8}{counts.total:>6}{counts.lost:>6}{counts.listed_as_dropped:>14}"
            f"{duplicated_share:>13.2%}{reached_share:>7.1%}"
        )
        if counts.lost or duplicated_share > MAX_DUPLICATED_SHARE or reached_share < MIN_REACHED_SHARE:
            has_passed = False
    return has_passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("capture", type=Path)
    parser.add_argument("migrate_options", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    measure_archive = partial(
        measure_project, capture_script=arguments.capture, migrate_options=arguments.migrate_options
    )
    with ThreadPoolExecutor(2) as executor:
        results = list(executor.map(measure_archive, list_project_archives(arguments.corpus)))
    return 0 if print_summary(results) else 1


if __name__ == "__main__":
    sys.exit(main())
