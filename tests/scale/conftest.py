import tempfile

import polars as pl
import pytest
from synthetic import people, table, two_tables, write_graphs
from vulns.made_up import linked_world, write_lines

from samewise.vulns import index


@pytest.fixture(scope="session")
def graphs(tmp_path_factory):
    return write_graphs(tmp_path_factory.mktemp("graphs"), count=600, labelled=0.3)


@pytest.fixture(scope="session")
def tables():
    """Large enough to be cut into blocks."""
    return two_tables(range(1200), range(500, 1700))


@pytest.fixture(scope="session")
def rows():
    """600 people, of whom 400 come twice and 100 a third time. The number in an id is the person's."""
    records, counts = people(600), {"A": 600, "B": 400, "C": 100}
    return pl.concat(table(records, range(count), mark, slips=mark != "A") for mark, count in counts.items())


@pytest.fixture
def little_memory(monkeypatch, tmp_path):
    """Partitions then hold 500 records. Gives the folder for temporary files."""
    monkeypatch.setenv("SAMEWISE_MEMORY", "2MB")
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture(scope="session")
def reports_and_catalog(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cves")
    cves, reports = linked_world(400)
    index([write_lines(folder / "nvd.jsonl", cves)], folder / "catalog")
    uncited = [{"id": report["id"], "title": report["title"]} for report in reports]
    return write_lines(folder / "reports.jsonl", uncited), folder / "catalog"
