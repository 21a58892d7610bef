"""The time from a verdict's key to the frame that shows the next pair, in Chromium, with the learning under way.

python benchmarks/review_latency.py LEFT RIGHT GOLD
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

from samewise.io.readers import read_links

VERDICTS = 50
PAUSE = 500  # milliseconds between verdicts, which is faster than a person reads
TIMED_KEY = """key => new Promise((resolve) => {
    const shown = () => [...document.querySelectorAll(".heading code")].map((id) => id.textContent).join();
    const before = shown(), start = performance.now();
    new MutationObserver((_, observer) => {
        if (shown() === before) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    }).observe(document.querySelector("#card"), { childList: true });
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
})"""


def timings(url: str, gold: set[tuple[str, str]]) -> list[float]:
    times, seen = [], set()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"]).new_page()
        page.goto(url)
        for _ in range(VERDICTS):
            page.wait_for_timeout(PAUSE)
            page.wait_for_selector("body[aria-busy=false]")
            seen.add(pair := tuple(page.locator(".heading code").all_text_contents()))
            times.append(page.evaluate(TIMED_KEY, "s" if pair in gold else "d"))
    if len(seen) < VERDICTS:
        sys.exit("The page did not move on after every verdict.")
    return times


def main(left: str, right: str, gold_path: str) -> None:
    gold = set(read_links(gold_path)["left", "right"].rows())
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "samewise", "review", left, right, "--decisions", Path(folder, "verdicts.tsv")]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                times = timings(next(url[0] for line in server.stderr if (url := re.search(r"http://\S+", line))), gold)
            finally:
                server.terminate()
    median, nearly_all, longest = np.percentile(times, [50, 95, 100])
    print(f"{VERDICTS} verdicts: median {median:.0f} ms, 95th percentile {nearly_all:.0f} ms, longest {longest:.0f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
