"""How long each view of the dashboard takes to draw: python -m benchmarks.dashboard URL STREAM"""

import shutil
import statistics
import sys
from typing import Any

import httpx2
from playwright.sync_api import Page, sync_playwright

# Resolves with the page's clock once nothing is loading and the frame after that has been painted.
_DRAWN = """async () => {
    const frame = () => new Promise(requestAnimationFrame);
    do await frame(); while (document.querySelector("[aria-busy=true]"));
    await frame();
    const failure = document.querySelector(".message.failed p");
    if (failure) throw new Error(failure.textContent);
    return performance.now();
}"""
_GO = """(address) => new Promise((resolve) => {
    const began = performance.now();
    addEventListener("hashchange", () => resolve(began), { once: true });
    location.hash = address;
})"""


def _views(url: str, stream: str) -> dict[str, str]:
    def listed(name: str) -> Any:
        return httpx2.get(f"{url}/v1/streams/{stream}/{name}", trust_env=False).raise_for_status().json()[name]

    largest = next(topic for topic in listed("topics") if topic["id"])
    views = {
        "overview": "overview",
        "topics": "topics",
        "topic": f"topics/{largest['id']}",
        "alerts": "alerts",
        **({"alert": f"alerts/{alerts[0]['id']}"} if (alerts := listed("alerts")) else {}),
        "compare": "compare",
        "search": str(httpx2.URL("documents", params={"q": largest["words"][0]["word"]})),
        "fits": "fits",
    }
    return {name: f"#/streams/{stream}/{view}" for name, view in views.items()}


def _seconds(page: Page, began: float = 0) -> float:
    return (float(page.evaluate(_DRAWN)) - began) / 1000


def time_views(url: str, stream: str, rounds: int = 3) -> dict[str, float]:
    """Median seconds from following a link until every panel of the view is drawn, in headless Chromium.

    "first visit" is the overview in a browser with an empty cache, measured once, and
    "reload" is the same page again. "first topic" is a topic's page with an empty cache, which waits for plotly.js.
    """
    views = _views(url, stream)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(f"{url}/{views['overview']}")
        loads = {"first visit": _seconds(page)}
        times: dict[str, list[float]] = {name: [] for name in [*reversed(views), "reload"]}
        for _ in range(rounds):
            for name, address in reversed(views.items()):
                times[name].append(_seconds(page, page.evaluate(_GO, address)))
            page.reload()
            times["reload"].append(_seconds(page))
        page.close()
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(f"{url}/{views['topic']}")
        loads["first topic"] = _seconds(page)
    return {name: statistics.median(times[name]) for name in [*views, "reload"]} | loads


if __name__ == "__main__":
    for name, seconds in time_views(sys.argv[1], sys.argv[2]).items():
        print(f"{name:12} {seconds:.2f} s")
