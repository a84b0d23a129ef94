"""Drives the TUI with key presses, and reads its screen as text."""

import asyncio
import functools
from contextlib import asynccontextmanager

from samebrain.app.tui.application import SamebrainApp
from samebrain.app.tui.screens.main import MainScreen
from samebrain.app.tui.screens.review import ReviewScreen
from samebrain.app.workspaces import open_with_home
from textual.widgets import TextArea

TIMEOUT_SECONDS = 30


def run_async(test_function):
    """Decorate an `async def` test, so that it runs in a new event loop."""

    @functools.wraps(test_function)
    def run_test(*args, **kwargs):
        asyncio.run(test_function(*args, **kwargs))

    return run_test


class TuiDriver:
    def __init__(self, app, pilot):
        self.app = app
        self._pilot = pilot

    @property
    def screen_text(self):
        strips = self.app.screen._compositor.render_strips()
        return "".join(strip.text.rstrip() + "\n" for strip in strips)

    @property
    def notification_text(self):
        return "\n".join(notification.message for notification in self.app._notifications)

    async def wait_until(self, condition):
        deadline = asyncio.get_running_loop().time() + TIMEOUT_SECONDS
        while not condition():
            assert asyncio.get_running_loop().time() < deadline, self.screen_text + self.notification_text
            await self._pilot.pause(0.02)
        await self._pilot.pause()

    async def wait_for_text(self, text):
        await self.wait_until(lambda: text in self.screen_text)

    def _is_ready(self, screen_class):
        if screen_class is not MainScreen:
            return isinstance(self.app.screen, screen_class)
        main_screen = self.app.main_screen
        return self.app.screen is main_screen and main_screen.page.is_loaded and not self.app.is_workflow_running

    async def press_keys(self, keys, expected_screen=MainScreen):
        """Press the space-separated `keys`, then wait until a screen of the class `expected_screen` is ready."""
        for key in keys.split():
            await self._pilot.press(key)
            await self._pilot.pause()
        await self.wait_until(lambda: self._is_ready(expected_screen))

    async def type_text(self, text):
        await self._pilot.press(*text)

    async def replace_editor_text(self, text):
        self.app.screen.query_one(TextArea).text = text
        await self._pilot.pause()

    async def filter_rows(self, text):
        """Show only the rows that contain `text`, and return the focus to the list."""
        await self._pilot.press("slash", *text, "enter")
        await self._pilot.pause()

    async def review_and_apply(self, keys):
        """Press `keys`, wait for the review of the resulting plan, and apply it."""
        await self.press_keys(keys, ReviewScreen)
        await self.press_keys("a")

    async def apply_and_wait_for_new_review(self):
        previous_screen = self.app.screen
        await self._pilot.press("a")
        await self.wait_until(lambda: self.app.screen is not previous_screen and self._is_ready(ReviewScreen))


@asynccontextmanager
async def open_tui(project):
    """Open the TUI at 80x24 on `project` and the home, and wait for their first findings."""
    app = SamebrainApp(open_with_home(project.open_workspace()))
    async with app.run_test(size=(80, 24)) as pilot:
        driver = TuiDriver(app, pilot)
        await driver.wait_until(lambda: len(app.findings) == len(app.workspaces))
        await driver.press_keys("")
        yield driver
