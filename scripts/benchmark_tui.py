"""The TUI benchmarks. They run in their own process, so that they do not affect the memory figures of the others."""

import asyncio
import gc
import statistics
import time
from collections.abc import Callable
from functools import partial

from samebrain.app.tui.application import SamebrainApp
from samebrain.app.tui.screens.review import ReviewScreen
from samebrain.app.workspaces import open_process_workspace
from samebrain.brain.plan import Plan
from samebrain.core.filesystem.overlay_tree import Change
from samebrain.core.filesystem.tree import Entry, EntryKind
from textual.events import Key

KEYS = [*["j"] * 20, "slash", "0", "1", "9", "escape"]


def create_change(path: str, line_count: int) -> Change:
    """Return a change that edits every tenth line of a file with `line_count` lines."""
    old_lines = [f"Line {index} says that handlers stay thin and log once.\n" for index in range(line_count)]
    new_lines = [line.replace("thin", "small") if index % 10 == 0 else line for index, line in enumerate(old_lines)]
    before = Entry(EntryKind.FILE, "".join(old_lines).encode(), 0o644)
    after = Entry(EntryKind.FILE, "".join(new_lines).encode(), 0o644)
    return Change(path, before, after)


async def measure_cpu_milliseconds(action: Callable[[], object], wait_seconds: float) -> float:
    """Return the CPU time of the UI thread for `action` and the `wait_seconds` after it."""
    start = time.thread_time()
    action()
    await asyncio.sleep(wait_seconds)
    return (time.thread_time() - start) * 1000


async def run_benchmarks() -> dict[str, float]:
    long_diff_plan = Plan("sync", [create_change(".brain/instructions.md", 5000)])
    many_files_plan = Plan("sync", [create_change(f"packages/{index:04}/AGENTS.md", 9) for index in range(2000)])
    workspace = open_process_workspace(".")
    app = SamebrainApp([workspace])
    async with app.run_test(size=(200, 50)) as pilot:
        await pilot.pause(1.5)
        diff_time = await measure_cpu_milliseconds(lambda: app.push_screen(ReviewScreen(workspace, long_diff_plan)), 1)
        await app.switch_screen(ReviewScreen(workspace, many_files_plan))
        await pilot.pause(1)
        key_times = []
        for key in KEYS:
            event = Key(key, key if len(key) == 1 else None)
            key_times.append(await measure_cpu_milliseconds(partial(app.post_message, event), 0.25))
    return {
        "TUI, a diff of 5,000 lines": diff_time,
        "TUI, slowest key, 2,000 rows": max(key_times),
        "TUI, median key": statistics.median(key_times),
    }


if __name__ == "__main__":
    gc.set_threshold(200_000)
    for name, milliseconds in asyncio.run(run_benchmarks()).items():
        print(f"  {name:<32}{milliseconds:>7.0f} ms")
