"""In Chromium: the time from a verdict's key to the frame that shows the next card, and until it is learned from.

python benchmarks/review_latency.py LEFT RIGHT GOLD     the page for pairs
python benchmarks/review_latency.py SOURCE CLUSTERS     the page for clusters; CLUSTERS has `id` and `cluster`
"""

import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from playwright.sync_api import Page, sync_playwright
from review_reach import gold_clusters

from samewise.io.readers import read_links

VERDICTS, AWAITED = 50, 10
PAUSE = 500  # milliseconds between verdicts, which is faster than a person reads
TIMED_KEY = """key => new Promise((resolve) => {
    const shown = () => [...document.querySelectorAll("#card code")].map((id) => id.textContent).join();
    const before = shown(), start = performance.now();
    new MutationObserver((_, observer) => {
        if (shown() === before) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    }).observe(document.querySelector("#card"), { childList: true });
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
})"""
PLACES = "rows => rows.map((row) => [row.dataset.id, row.classList.contains('in')])"

Reviewer = Callable[[Page], str]
"""Puts the card right, and gives the key that saves it."""


def of_pairs(gold_path: str) -> Reviewer:
    gold = set(read_links(gold_path)["left", "right"].rows())
    return lambda page: "s" if tuple(page.locator(".heading code").all_text_contents()) in gold else "d"


def of_clusters(gold_path: str) -> Reviewer:
    gold = gold_clusters(gold_path)

    def answer(page: Page) -> str:
        places = page.locator(".record").evaluate_all(PLACES)
        for number, (record, is_in) in enumerate(places):
            if is_in != (gold[record] == gold[places[0][0]]):
                page.locator(".place").nth(number).dispatch_event("click")
        return "s"

    return answer


def timings(url: str, reviewer: Reviewer) -> tuple[list[float], list[float]]:
    """In milliseconds. The first verdicts follow each other while the learning runs; the last wait for it."""
    shown, learned = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"]).new_page()
        page.goto(url)
        for number in range(VERDICTS + AWAITED):
            page.wait_for_selector("body[aria-busy=false]")
            key = reviewer(page)
            page.wait_for_timeout(PAUSE - 400)  # the page itself has waited for a glance
            start = perf_counter()
            shown.append(page.evaluate(TIMED_KEY, key))
            if number >= VERDICTS - 1:
                if page.request.get(url + "api/overview?caught_up=true", timeout=0).json()["behind"]:
                    sys.exit("The server did not learn from a verdict.")
                learned.append(1000 * (perf_counter() - start))
    return shown[:VERDICTS], learned[1:]


def main(*paths: str) -> None:
    *sources, gold = paths
    reviewer = of_pairs(gold) if len(sources) == 2 else of_clusters(gold)
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "samewise", "review", *sources, "--decisions", Path(folder, "verdicts.tsv")]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                url = next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line)))
                measured = timings(url, reviewer)
            finally:
                server.terminate()
    for what, times in zip(("The next card", "Learning"), measured, strict=True):
        median, nearly_all, longest = np.percentile(times, [50, 95, 100])
        print(f"{what}, {len(times)} times: median {median:.0f} ms, 95% {nearly_all:.0f} ms, longest {longest:.0f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
