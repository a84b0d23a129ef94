#!/usr/bin/env python3
"""Compare what `show HARNESS` predicts with what the real harness sends, before and after a migration.

    compare_predictions.py CORPUS [HARNESS...]

By default it compares each harness on PATH. A block of an instruction file is a mismatch if only one of the
prediction and the request contains it.
"""

import argparse
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from corpus_projects import CorpusProject, list_project_archives
from samebrain.brain.config import Config
from samebrain.brain.lock import EMPTY_LOCK
from samebrain.brain.workspace import open_workspace
from samebrain.core.environment import Environment
from samebrain.core.markdown.blocks import normalize_whitespace
from samebrain.harnesses.discovery import get_instruction_patterns
from samebrain.harnesses.proof_recipe import load_proof_recipes
from samebrain.harnesses.registry import HARNESSES
from samebrain.harnesses.repository import Repository, open_repository
from samebrain.proof.harness_runner import HarnessRunner
from samebrain.proof.programs import find_program
from samebrain.proof.sandbox import Sandbox
from samebrain.proof.sandbox_copy import SandboxCopy
from samebrain.proof.stages.load import iter_searchable_blocks, list_start_directories

MAX_PRINTED_MISMATCHES = 2


class Comparison(NamedTuple):
    block_count: int
    mismatch_count: int


def capture_request(repository: Repository, harness: str, start_directory: str) -> str | None:
    """Run `harness` on a copy of `repository`, and return its first request to the mock model."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        copy = SandboxCopy(repository, directory, [start_directory])
        runner = HarnessRunner(copy, harness, Sandbox(repository.workspace.environment))
        requests = runner.run(start_directory=start_directory).requests
    return requests[0] if requests else None


def index_blocks(repository: Repository, harness: str, paths: set[str]) -> dict[str, str]:
    """Map the normalized text of each long block in the files `paths` to its file."""
    paths_by_text = {}
    for path in sorted(paths):
        for block in iter_searchable_blocks(repository.tree.read_text_or_empty(path), HARNESSES[harness]):
            if block.is_long:
                paths_by_text[normalize_whitespace(block.text)] = path
    return paths_by_text


def compare_request(repository: Repository, harness: str, start_directory: str, label: str) -> Comparison:
    request = capture_request(repository, harness, start_directory)
    if request is None:
        print(f"{label} {harness}: sent no request", flush=True)
        return Comparison(block_count=1, mismatch_count=1)
    loaded_files = repository.load_instructions(HARNESSES[harness], start_directory)
    sent_text = normalize_whitespace(request)
    predicted_text = normalize_whitespace(" ".join(file.text for file in loaded_files if not file.is_on_demand))

    paths = {*repository.tree.find_files(get_instruction_patterns()), *(file.path for file in loaded_files)}
    paths_by_text = index_blocks(repository, harness, paths)
    mismatches = [text for text in paths_by_text if (text in sent_text) != (text in predicted_text)]
    for text in mismatches[:MAX_PRINTED_MISMATCHES]:
        side = "sent" if text in sent_text else "predicted"
        summary = f"{label} {harness} in /{start_directory}: {len(mismatches)} {side} only"
        print(f"{summary}, {paths_by_text[text]}: {text[:60]}", flush=True)
    return Comparison(len(paths_by_text), len(mismatches))


def compare_project(archive: Path, harnesses: list[str]) -> list[Comparison]:
    with tempfile.TemporaryDirectory() as directory:
        project = CorpusProject(archive, Path(directory))
        workspace = open_workspace(Environment(project.variables), str(project.root))
        original = Repository(workspace, workspace.open_tree(), Config(""), EMPTY_LOCK)
        comparisons = [compare_request(original, harness, "", f"{project.name} before") for harness in harnesses]

        project.migrate(list(load_proof_recipes()))
        migrated = open_repository(workspace)
        for harness in harnesses:
            for start_directory in list_start_directories(migrated):
                comparisons.append(compare_request(migrated, harness, start_directory, project.name))
    return comparisons


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("harnesses", nargs="*", metavar="HARNESS")
    arguments = parser.parse_args()
    installed_harnesses = [name for name in load_proof_recipes() if find_program(name, Environment(os.environ))]
    harnesses = arguments.harnesses or installed_harnesses
    if not harnesses or not set(harnesses) <= set(installed_harnesses):
        parser.error(f"the harnesses to compare must be on PATH; found: {', '.join(installed_harnesses) or 'none'}")

    print("Comparing", ", ".join(harnesses))
    archives = list_project_archives(arguments.corpus)
    comparisons: list[Comparison] = []
    with ThreadPoolExecutor(2) as executor:
        for project_comparisons in executor.map(partial(compare_project, harnesses=harnesses), archives):
            comparisons += project_comparisons
    exact_count = sum(comparison.mismatch_count == 0 for comparison in comparisons)
    block_count = sum(comparison.block_count for comparison in comparisons)
    mismatch_count = sum(comparison.mismatch_count for comparison in comparisons)
    print(
        f"{len(comparisons)} starts, {exact_count} in full agreement; {mismatch_count} of {block_count} blocks differ"
    )
    return 1 if mismatch_count else 0


if __name__ == "__main__":
    sys.exit(main())
