"""A real browser on the dashboard, which fails its test on any console error or request to another host."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.servers import require

PATIENCE_MS = 30_000
expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium():
    path = require("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


class Visit:
    """`refusals` holds the statuses that a test provokes on purpose, which Chromium logs as errors."""

    def __init__(self, browser, url, **options):
        self.url, self.refusals, self._faults = url, set(), []
        self.page = browser.new_page(**{"viewport": {"width": 1360, "height": 900}, **options})
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.on("console", self._hear)
        self.page.on("pageerror", lambda error: self._faults.append(error.stack))
        self.page.on("request", self._watch)

    def _hear(self, message):
        if message.type == "error" and not any(f"status of {status}" in message.text for status in self.refusals):
            self._faults.append(f"{message.text} {message.location['url']}")

    def _watch(self, request):
        if not request.url.removeprefix("blob:").startswith((f"{self.url}/", "data:")):
            self._faults.append(f"A request to {request.url}")

    def open(self, stream, view="overview"):
        self.page.goto(f"{self.url}/#/streams/{stream.name}/{view}")
        return self.drawn()

    def drawn(self):
        self.page.evaluate("() => new Promise(requestAnimationFrame)")  # lets a change of address take effect
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)
        return self.page

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def press(self, name):
        """Click a button, in the dialog if one is open."""
        dialog = self.page.get_by_role("dialog")
        (dialog if dialog.count() else self.page).get_by_role("button", name=name, exact=True).click()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.page.context.close()
        assert not self._faults, self._faults
