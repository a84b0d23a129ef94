"""The synthetic inputs of benchmark.py. Each starts from the demo's project, with HOME set to the demo's home."""

import os
import random
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmark_timing import MIGRATE, SAMEBRAIN, commit_all, measure_process, time_commands

WORDS = "route cache schema token queue index worker retry limit batch stream record".split()


class Scenario(NamedTuple):
    title: str
    run: Callable[[Path], None]


def time_demo(project: Path) -> None:
    time_commands(project, f"{MIGRATE} --to codex,hermes,kimi,grok,opencode", run_count=1)
    commit_all(project)
    time_commands(project, "check", "scan", "diff", "show claude", "report", "memory list")
    subprocess.run([sys.executable, Path(__file__).resolve().with_name("benchmark_tui.py")], cwd=project, check=True)
    harness_directory = os.environ.get("SAMEBRAIN_HARNESSES")
    if harness_directory:
        os.environ["PATH"] = harness_directory + os.pathsep + os.environ["PATH"]
        time_commands(project, "prove --agent reviewer", run_count=1)


def time_many_facts(project: Path) -> None:
    measure_process(project, SAMEBRAIN, *MIGRATE.split())
    measure_process(project, SAMEBRAIN, "memory", "add", "The first fact.")
    with open(project / ".brain/private/MEMORY.md", "a") as file:
        for index in range(10_000):
            file.write(f"- Service {index} listens on port {index + 1024} and restarts nightly.\n")
    time_commands(project, "memory list")
    time_commands(project, "memory prune --yes --max-facts 5000", "memory add Another", "check", run_count=1)


def time_large_file(project: Path) -> None:
    rng = random.Random(1)
    with open(project / "CLAUDE.md", "w") as file:
        for index in range(1040):
            file.write(f"## Part {index}\n\n")
            file.writelines(" ".join(rng.choices(WORDS, k=30)) + ".\n\n" for _ in range(10))
    # The second `check` is cached.
    time_commands(project, f"{MIGRATE} --to codex", "check", "check", "diff", run_count=1)


def time_similar_list_items(project: Path) -> None:
    for name, package_manager in (("CLAUDE.md", "pnpm"), ("AGENTS.md", "npm")):
        with open(project / name, "w") as file:
            for index in range(5000):
                program = package_manager if index % 50 == 0 else "make"
                file.write(f"- Test package {index} with `{program} test`.\n")
    time_commands(project, f"{MIGRATE} --to codex", "check", "check", "diff", run_count=1)


def time_many_profiles(project: Path) -> None:
    profiles_directory = Path.home() / ".hermes/profiles"
    for index in range(99):
        shutil.copytree(profiles_directory / "reviewer", profiles_directory / f"agent-{index}")
    time_commands(project, f"{MIGRATE} --home", "check --home", "check --home", "report --home", run_count=1)


SCENARIOS = {
    "demo": Scenario("The demo", time_demo),
    "facts": Scenario("10,000 facts", time_many_facts),
    "large-file": Scenario("One instruction file of 2 MB", time_large_file),
    "list-items": Scenario("5,000 near-identical bullets in each of two files", time_similar_list_items),
    "profiles": Scenario("100 Hermes profiles", time_many_profiles),
}
