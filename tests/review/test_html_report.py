"""The HTML report in a real Chromium."""

import pytest
from playwright.sync_api import expect
from synthetic import two_tables

import samewise

BROKEN_WORDS = """() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range(), broken = [];
    while (walker.nextNode()) {
        for (const word of walker.currentNode.data.matchAll(/\\w+([.,]\\d+)?%?/g)) {
            range.setStart(walker.currentNode, word.index);
            range.setEnd(walker.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) broken.push(word[0]);
        }
    }
    return broken;
}"""


@pytest.fixture
def page(browser):
    with browser.new_page(viewport={"width": 390, "height": 800}) as page:
        yield page


def test_the_report_fits_a_phone_follows_the_theme_and_names_no_folder(page, tmp_path, verdicts):
    paths = [tmp_path / folder / "people.csv" for folder in ("old", "new")]
    for frame, path in zip(two_tables(range(30), range(5, 35)), paths, strict=True):
        path.parent.mkdir()
        frame.write_csv(path)
    samewise.align(*paths, decisions=verdicts("L7 gone same")).write_report(report := tmp_path / "report.html")
    assert tmp_path.name not in report.read_text()
    page.goto(report.as_uri())
    for words in "old/people.csv and new/people.csv", "Warning: decisions.tsv", "count entities", "an estimate":
        assert words in page.locator("body").inner_text()
    assert page.evaluate(BROKEN_WORDS) == [] and page.evaluate("document.documentElement.scrollWidth") == 390
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 28)")
