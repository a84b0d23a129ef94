"""A quick subset of the stateful test in random_walk.py. SAMEBRAIN_WALK_SEEDS sets the number of seeds."""

import os

import pytest
from random_walk import WalkOptions, run_walk

SEED_COUNT = int(os.environ.get("SAMEBRAIN_WALK_SEEDS", "12"))


@pytest.mark.parametrize("seed", range(SEED_COUNT))
def test_invariants_hold(seed):
    failure = run_walk(seed, WalkOptions())
    assert failure is None, failure.format_report()
