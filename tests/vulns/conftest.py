import json
from importlib.resources import files

import pytest

from samewise import vulns


@pytest.fixture(scope="session")
def demo_catalog(tmp_path_factory):
    records = files("samewise") / "apps" / "demo" / "samples" / "vulns" / "nvd.jsonl"
    return vulns.index(str(records), tmp_path_factory.mktemp("catalog")).catalog


@pytest.fixture
def saved(tmp_path_factory):
    """A folder with each document, given as text or as JSON, in a file of its own."""

    def saved(*documents):
        folder = tmp_path_factory.mktemp("reports")
        for number, document in enumerate(documents):
            text = document if isinstance(document, str) else json.dumps(document, indent=1)
            (folder / f"file{number}").write_text(text, encoding="utf-8")
        return folder

    return saved


@pytest.fixture
def merge(saved, demo_catalog):
    def merge(*documents, **options):
        merged = vulns.merge(saved(*documents), demo_catalog, **options)
        assert merged.problems == []
        return merged

    return merge
