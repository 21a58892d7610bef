from html.parser import HTMLParser

import polars as pl
from synthetic import two_tables

import samewise


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_the_report_holds_pairings_and_samples_and_loads_nothing(run, places, tmp_path):
    assert run("align", *places, "--report", tmp_path / "report.html").code == 0
    page = Page(tmp_path / "report.html")
    for words in ("Confidence", "toponym", "seatOf", "Doubts", "Zaragoza", "same neighbour"):
        assert words in page.text
    assert not page.attributes & {"src", "href"}


def test_markup_stays_text(tmp_path):
    markup = "<script>alert(1)</script><img src=x>"
    tables = (
        side.with_columns(pl.col("id", "surname") + markup).rename({"town": markup})
        for side in two_tables(range(12), range(3, 15))
    )
    samewise.align(*tables).write_report(tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert markup in page.text
    assert not page.tags & {"script", "img"}


def test_a_run_without_candidates_has_a_report(tmp_path):
    samewise.align(pl.DataFrame({"name": ["xxx"]}), pl.DataFrame({"name": ["yyy"]})).write_report(tmp_path / "r.html")
    assert "Nothing matched" in Page(tmp_path / "r.html").text
