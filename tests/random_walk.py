#!/usr/bin/env python3
"""A seeded, stateful random test of the samebrain CLI.

It builds a random project in which every statement has a unique marker, applies random edits, git commands and
samebrain commands, and checks these invariants around each samebrain command:

  lost         a marker disappears only if the user deleted it, `restore` discarded it, or it moved to the inbox
  unloaded     a marker that Claude Code could reach stays reachable
  resurrected  a marker that the user deleted from the brain does not return to it
  stale        such a marker does not stay in an adapter, unless `check` reports its edit or that was accepted
  idempotent   a second `sync` changes nothing
  clean        `check` reports no error after a `sync`, or none that `sync` can fix if a finding was accepted
  undo         `undo` restores the files exactly, and the findings from before a fix
  atomic       a command that fails changes nothing
  leak         a marker from a git-ignored file never becomes committable
  crash        no command raises an exception
  unique       no two findings share an id
  fixed        a finding is gone after any fix that it offers
  isolated     a fix does not remove a finding in another file by dropping that file's text
  accept       `accept` removes exactly one finding, and adds none but `stale` for that adapter

--skip omits steps without changing the random choices of the others; --minimize searches for such a list.
"""

import argparse
import os
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import random_walk_commands as commands
import random_walk_edits as edits
from random_walk_state import InvariantViolationError, WalkState
from sandbox import build_environment

DEFAULT_STEP_COUNT = 20
ACTION_WEIGHTS = {
    commands.sync_brain: 6,
    commands.apply_fix: 5,
    commands.add_fact: 1,
    commands.eject_brain: 1,
    edits.add_asset: 3,
    edits.edit_brain: 3,
    edits.edit_adapter: 3,
    edits.replace_adapter: 2,
    edits.replace_skill_symlink: 1,
    edits.delete_adapter: 1,
    edits.delete_brain_asset: 2,
    edits.change_config: 3,
    edits.commit_changes: 1,
    edits.change_work_tree: 3,
}


class WalkOptions(NamedTuple):
    step_count: int = DEFAULT_STEP_COUNT
    skipped_steps: frozenset[int] = frozenset()
    disabled_invariants: frozenset[str] = frozenset()
    keep_directory: Path | None = None


class WalkFailure(NamedTuple):
    violation: InvariantViolationError
    step_index: int
    skipped_steps: frozenset[int]
    trace: list[str]

    def format_report(self):
        lines = [f"FAILED {self.violation}", *self.trace]
        if self.skipped_steps:
            lines.append(f"    reproduce with --skip {' '.join(map(str, sorted(self.skipped_steps)))}")
        return "\n".join(lines)


def run_steps(state, options):
    edits.create_project(state)
    actions = [edits.add_asset for _ in range(state.rng.randint(4, 9))]
    actions += [edits.commit_changes, commands.sync_brain]
    actions += state.rng.choices(list(ACTION_WEIGHTS), list(ACTION_WEIGHTS.values()), k=options.step_count)
    actions.append(commands.sync_brain)
    for step_index, action in enumerate(actions, start=1):
        if step_index not in options.skipped_steps:
            state.start_step(step_index)
            action(state)


def run_walk(seed, options):
    """Run one walk in a temporary project and home directory. Return its `WalkFailure`, or None if it passes."""
    with tempfile.TemporaryDirectory(prefix="random-walk-") as directory:
        base_directory = Path(directory).resolve()
        (base_directory / "home").mkdir()
        state = WalkState(base_directory / "project", seed, options.disabled_invariants)
        try:
            with mock.patch.dict(os.environ, build_environment(base_directory / "home"), clear=True):
                run_steps(state, options)
        except InvariantViolationError as violation:
            if options.keep_directory:
                shutil.rmtree(options.keep_directory / str(seed), ignore_errors=True)
                shutil.copytree(base_directory, options.keep_directory / str(seed), symlinks=True)
            return WalkFailure(violation, state.step_index, options.skipped_steps, state.trace)
    return None


def minimize_failure(seed, options, failure):
    """Skip each step in turn, last first, as long as the same invariant still fails at the same step or earlier."""
    for step_index in range(failure.step_index - 1, 0, -1):
        candidate_options = options._replace(skipped_steps=failure.skipped_steps | {step_index}, keep_directory=None)
        candidate = run_walk(seed, candidate_options)
        if candidate is None or candidate.step_index > failure.step_index:
            continue
        if candidate.violation.invariant == failure.violation.invariant:
            failure = candidate
    if options.keep_directory:
        run_walk(seed, options._replace(skipped_steps=failure.skipped_steps))
    return failure


def report_seed(seed, options, should_minimize):
    """Return the failure report for `seed`, or None if it passes."""
    failure = run_walk(seed, options)
    if failure is None:
        return None
    if should_minimize:
        failure = minimize_failure(seed, options, failure)
    return failure.format_report()


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--runs", type=int, default=1, help="the number of consecutive seeds")
    parser.add_argument("--jobs", type=int, default=1, help="the number of worker processes")
    parser.add_argument("--steps", type=int, default=DEFAULT_STEP_COUNT, help="random steps after the migration")
    parser.add_argument("--skip", type=int, nargs="*", default=[], metavar="INDEX", help="steps to omit")
    parser.add_argument("--disable", nargs="*", default=[], metavar="INVARIANT", help="invariants not to check")
    parser.add_argument("--minimize", action="store_true", help="shrink each failing sequence")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="copy each failing sandbox to DIR/SEED")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    options = WalkOptions(arguments.steps, frozenset(arguments.skip), frozenset(arguments.disable), arguments.keep)
    seeds = range(arguments.seed, arguments.seed + arguments.runs)
    failed_seeds = []
    with ProcessPoolExecutor(arguments.jobs) as executor:
        reports = executor.map(partial(report_seed, options=options, should_minimize=arguments.minimize), seeds)
        for seed, report in zip(seeds, reports, strict=True):
            print(f"seed {seed}: {report or 'ok'}", flush=True)
            if report:
                failed_seeds.append(seed)
    print(f"{len(failed_seeds)} of {len(seeds)} seeds failed", *failed_seeds)
    return int(bool(failed_seeds))


if __name__ == "__main__":
    sys.exit(main())
