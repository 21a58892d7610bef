import pytest
from synthetic import two_tables, write_graphs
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
def reports_and_catalog(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cves")
    cves, reports = linked_world(400)
    index([write_lines(folder / "nvd.jsonl", cves)], folder / "catalog")
    uncited = [{"id": report["id"], "title": report["title"]} for report in reports]
    return write_lines(folder / "reports.jsonl", uncited), folder / "catalog"
