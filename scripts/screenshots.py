#!/usr/bin/env python3
"""Save an SVG screenshot of each TUI screen, using the demo.

The Agents screenshot shows a proof on the real harnesses that are on PATH, so put your own installation there.
"""

import argparse
import asyncio
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from samebrain.app.commands.demo import create_demo
from samebrain.app.tui.application import SamebrainApp
from samebrain.app.tui.screens.conflicts import ConflictsScreen
from samebrain.app.tui.screens.main import MainScreen
from samebrain.app.tui.screens.merged_text import MergedTextScreen
from samebrain.app.tui.screens.review import ReviewScreen
from samebrain.app.tui.screens.setup import SetupScreen
from samebrain.app.tui.widgets.row_list import RowList
from textual.pilot import Pilot

TIMEOUT_SECONDS = 300
ANIMATION_SECONDS = 0.3
HARNESS_COUNT = 7


class ScreenRecorder:
    """Presses keys in `app`, and saves its screens in `output_directory`."""

    def __init__(self, app: SamebrainApp, pilot: Pilot[None], output_directory: Path) -> None:
        self.app = app
        self._pilot = pilot
        self._output_directory = output_directory

    async def wait_until(self, condition: Callable[[], bool]) -> None:
        await self._pilot.pause(ANIMATION_SECONDS)
        async with asyncio.timeout(TIMEOUT_SECONDS):
            while not condition():
                await self._pilot.pause(0.1)
        await self._pilot.pause(ANIMATION_SECONDS)

    def _is_ready(self, screen_class: type) -> bool:
        if not isinstance(self.app.screen, screen_class):
            return False
        if screen_class is not MainScreen:
            return True
        is_page_busy = any(worker.is_running for worker in self.app.workers)
        return self.app.main_screen.page.is_loaded and not is_page_busy

    async def press_keys(self, keys: str, expected_screen: type = MainScreen) -> None:
        """Press the space-separated `keys`, then wait until a screen of the class `expected_screen` is ready."""
        await self._pilot.press(*keys.split())
        await self.wait_until(lambda: self._is_ready(expected_screen))

    def save_screenshot(self, name: str) -> None:
        svg = self.app.export_screenshot(title="samebrain", simplify=True)
        svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
        (self._output_directory / f"{name}.svg").write_text(svg, encoding="utf-8")


def commit_project(project_directory: Path) -> None:
    identity = ["-c", "user.name=demo", "-c", "user.email=demo@localhost"]
    subprocess.run(["git", "add", "-A"], cwd=project_directory, check=True)
    subprocess.run(["git", *identity, "commit", "-qm", "Move to one brain"], cwd=project_directory, check=True)


def introduce_drift(project_directory: Path) -> None:
    with open(project_directory / "GEMINI.md", "a", encoding="utf-8") as file:
        file.write("\nHarbour fees are charged per night, not per hour.\n")
    agent_path = project_directory / ".claude/agents/reviewer.md"
    agent_path.write_text(agent_path.read_text().replace("Read, Grep", "Read, Grep, Bash"))


async def select_first_harnesses(recorder: ScreenRecorder) -> None:
    """On the setup screen, select each of the first `HARNESS_COUNT` harnesses that was not detected."""
    row_list = recorder.app.screen.query_one(RowList)
    for _ in range(HARNESS_COUNT):
        is_selected = row_list.labels[row_list.cursor_index].plain.startswith("[x]")
        await recorder.press_keys("j" if is_selected else "space j", SetupScreen)


async def record_migration(recorder: ScreenRecorder) -> None:
    await recorder.press_keys("")
    recorder.save_screenshot("before")
    await recorder.press_keys("m", SetupScreen)
    await select_first_harnesses(recorder)
    recorder.save_screenshot("set-up")
    await recorder.press_keys("enter", ConflictsScreen)
    recorder.save_screenshot("conflict")
    await recorder.press_keys("r 1", MergedTextScreen)
    await recorder.press_keys("j j j", MergedTextScreen)
    recorder.save_screenshot("merged")
    await recorder.press_keys("enter", ReviewScreen)
    await recorder.press_keys("slash C L A U D E full_stop enter", ReviewScreen)
    recorder.save_screenshot("review")
    await recorder.press_keys("a")


async def record_pages(recorder: ScreenRecorder) -> None:
    app = recorder.app
    await recorder.press_keys("4")
    await recorder.press_keys("j p")
    recorder.save_screenshot("agents")
    await recorder.press_keys("s", ReviewScreen)
    await recorder.press_keys("a")
    await recorder.press_keys("5")
    await recorder.press_keys("j j")
    recorder.save_screenshot("memory")
    introduce_drift(Path(app.workspace.root))
    await recorder.wait_until(lambda: len(app.findings[app.workspace]) > 1)
    for keys, name in {"1": "overview", "2": "drift", "3": "context", "6 j": "history"}.items():
        for key in keys.split():
            await recorder.press_keys(key)
        recorder.save_screenshot(name)


async def record_screens(app: SamebrainApp, output_directory: Path, size: tuple[int, int]) -> None:
    async with app.run_test(size=size) as pilot:
        recorder = ScreenRecorder(app, pilot, output_directory)
        await record_migration(recorder)
        commit_project(Path(app.workspace.root))
        await record_pages(recorder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", nargs="?", type=Path, default=Path("screenshots"))
    parser.add_argument("columns", nargs="?", type=int, default=116)
    parser.add_argument("rows", nargs="?", type=int, default=32)
    arguments = parser.parse_args()
    output_directory = arguments.output_directory.resolve()
    output_directory.mkdir(exist_ok=True)
    os.environ.pop("NO_COLOR", None)
    with tempfile.TemporaryDirectory() as demo_directory:
        app = SamebrainApp(create_demo(Path(demo_directory).resolve()))
        asyncio.run(record_screens(app, output_directory, (arguments.columns, arguments.rows)))


if __name__ == "__main__":
    main()
