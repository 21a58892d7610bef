import random
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest
from loopback import serving
from playwright.sync_api import expect, sync_playwright
from synthetic import people, table

from samewise.apps.web.review.app import review_app
from samewise.apps.web.review.desk import Desk
from samewise.apps.web.review.learner import Learner
from samewise.apps.web.review.sources import Sources
from samewise.io.verdicts import read_verdicts
from samewise.io.verdicts.journal import Journal
from samewise.pipeline.options import Options
from samewise.pipeline.task import Task

expect.set_options(timeout=30_000)
# The pages wait for a glance, for typing to end and between polls. Here all such waits are shorter, in the same order.
HURRY = "{ const wait = setTimeout; window.setTimeout = (then, delay = 0) => wait(then, delay / 6); }"


@pytest.fixture(scope="session")
def namesakes():
    """Two tables in which nothing tells R0 from R1, R2 from R3, and so on up to R39."""
    records = people(100)
    for n in range(0, 40, 2):
        records[n + 1] = records[n]
    lefts = [n + random.Random(n).randrange(2) for n in range(0, 40, 2)] + list(range(40, 100))
    return table(records, lefts, "L"), table(records, range(100), "R")


@pytest.fixture
def decisions(tmp_path):
    return tmp_path / "decisions.tsv"


@pytest.fixture
def desk_for(decisions):
    def desk_for(left, right, sample=None, **options):
        journal = Journal(decisions)
        return Desk(Sources(Task.pose(left, right, Options(**options)), journal.verdicts()), journal, sample)

    return desk_for


@pytest.fixture
def serve():
    """Give a desk's address, with the learning running behind it."""
    with ExitStack() as stack:

        def serve(desk, **options):
            stack.enter_context((learner := Learner()).following(desk))
            return stack.enter_context(serving(review_app(desk, learner), **options))

        yield serve


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "These tests need Debian's chromium, which `make test` installs."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


class Tab:
    def __init__(self, page):
        self.page, self.faults = page, []
        page.on("pageerror", lambda error: self.faults.append(error))

    def settle(self):
        self.page.wait_for_function("() => document.body.ariaBusy === 'false'")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def sees(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)

    @property
    def pair(self):
        return tuple(self.page.locator(".heading code").all_text_contents())


@pytest.fixture
def visit(browser):
    tabs = []

    def visit(url, width=1280):
        base = url.partition("#")[0]
        tabs.append(tab := Tab(browser.new_page(viewport={"width": width, "height": 800})))
        tab.page.on("request", lambda sent: sent.url.startswith((base, "blob:")) or tab.faults.append(sent.url))
        tab.page.add_init_script(HURRY)
        tab.page.goto(url)
        tab.settle()
        return tab

    yield visit
    for tab in tabs:
        tab.page.close()
        assert tab.faults == []


@pytest.fixture
def command(decisions):
    """Start the real command, and give its process and address."""
    started = []

    def command(*arguments):
        line = [sys.executable, "-m", "samewise", *arguments, "--decisions", decisions]
        started.append(process := subprocess.Popen(line, stderr=subprocess.PIPE, text=True))
        return process, next(found[0] for said in process.stderr if (found := re.search(r"http://\S+", said)))

    yield command
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def saved(decisions):
    return lambda: read_verdicts(decisions).rows.select("left", "right", "verdict").rows()
