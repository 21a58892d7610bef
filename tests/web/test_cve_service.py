import json
from pathlib import Path

import httpx
import jsonschema
import pandas as pd
import pytest
from loopback import serving
from reconciler import reconcile

from samewise import vulns
from samewise.apps import demo
from samewise.apps.web.cve import cve_app
from samewise.apps.web.reconcile.queries import LARGEST_BATCH
from samewise.vulns.matching import Matcher

SAMPLES = Path(demo.__file__).parent / "samples" / "vulns"
REPORT = {
    "id": "T-1",
    "title": "Quillmoor TideGate 4.2.0 report_export.php SQL injection",
    "product": "TideGate",
    "published": "2024-03-12",
}
http = httpx.Client(trust_env=False, timeout=60)


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    return vulns.index(SAMPLES / "nvd.jsonl", tmp_path_factory.mktemp("catalog")).catalog


@pytest.fixture(scope="module")
def url(catalog):
    with serving(cve_app(Matcher(catalog))) as url:
        yield url


@pytest.mark.parametrize("name", [None, "osv.json", "advisory.json"])
def test_a_report_gets_the_links_of_the_command_as_openapi_describes(url, catalog, name):
    report = json.loads((SAMPLES / "reports" / name).read_text()) if name else REPORT
    answer = http.post(url + "match?top=2", json=report).json()
    assert answer["links"] == vulns.match(report, catalog, top=2).links.to_dicts()
    assert "match" in {link["decision"] for link in answer["links"]}
    description = http.get(url + "openapi.json").json()
    route = description["paths"]["/match"]["post"]
    for value, part in ((report, route["requestBody"]), (answer, route["responses"]["200"])):
        jsonschema.validate(
            value, part["content"]["application/json"]["schema"] | {"components": description["components"]}
        )


def test_a_broken_report_among_others_is_named(url):
    answer = http.post(url + "match?top=1", json=[REPORT, {"title": {"nested": 1}}]).json()
    assert [link["right"] for link in answer["links"]] == ["CVE-2099-1001"]
    assert answer["problems"] == ["record 2: its title is nested. Give text or a list of texts."]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "not JSON"),
        (b'{"title": "\xff"}', 400, "not JSON"),
        (b"{}", 400, "no report"),
        (json.dumps(str(SAMPLES / "reports")), 400, "not a JSON object"),
        (json.dumps([str(SAMPLES / "reports")]), 400, "not a JSON object"),
        (json.dumps([REPORT] * (LARGEST_BATCH + 1)), 413, f"at most {LARGEST_BATCH}"),
    ],
    ids=["empty", "bytes", "nothing", "path", "paths", "many"],
)
def test_a_bad_body_hears_the_cause(url, body, status, cause):
    response = http.post(url + "match", content=body)
    assert response.status_code == status and cause in response.json()["detail"]


def test_the_reconciler_client_finds_cves(url, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    titles = pd.Series([REPORT["title"], "cve-2099-1099", "Wrenfield BadgeBox lets remote attackers replay tokens"])
    days = {"published": pd.Series([REPORT["published"]] * 3)}
    found = reconcile(titles, property_mapping=days, reconciliation_endpoint=url + "reconcile")
    assert found["id"].tolist()[:2] == ["CVE-2099-1001", "CVE-2099-1030"]
    assert found["match"].tolist() == [True, True, False]


@pytest.mark.parametrize("text", ["CVE-2099-7777", "CVE-2099-1001, CVE-2099-1002", ""])
def test_a_cell_is_matched_only_with_one_cve_of_the_catalogue(url, text):
    answer = http.post(url + "reconcile", data={"queries": json.dumps({"q": {"query": text}})}).json()
    assert not any(candidate["match"] for candidate in answer["q"]["result"])


def test_queries_that_look_like_one_advisory_do_not_compete(url):
    def answer(batch):
        return http.post(url + "reconcile", data={"queries": json.dumps(batch)}).json()

    def query(description, limit):
        given = {"description": description, "published": REPORT["published"]}
        return {"query": REPORT["title"], "properties": [{"pid": k, "v": v} for k, v in given.items()], "limit": limit}

    batch = {"a": query("SQL injection in the export", 1), "b": query("The export runs injected SQL", 2)}
    together = answer(batch)
    assert together == answer({"a": batch["a"]}) | answer({"b": batch["b"]})
    assert [(len(each["result"]), each["result"][0]["id"]) for each in together.values()] == [
        (1, "CVE-2099-1001"),
        (2, "CVE-2099-1001"),
    ]
    assert answer({}) == {}


def test_cves_are_suggested_and_previewed(url):
    def suggested(prefix):
        return [
            each["id"]
            for each in http.get(url + "reconcile/suggest/entity", params={"prefix": prefix}).json()["result"]
        ]

    assert suggested("cve-2099-101") == suggested("2099-101") == ["CVE-2099-1010", "CVE-2099-1011"]
    assert (suggested("CVE-2099-1010"), suggested("CVE-2099-10101")) == (["CVE-2099-1010"], [])
    assert suggested("yarrowzip")[0] == "CVE-2099-1030"
    assert "report_export.php" in http.get(url + "reconcile/preview?id=cve-2099-1001").text
    assert http.get(url + "reconcile/preview?id=../catalog").status_code == 404
