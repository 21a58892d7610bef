import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import quote

import httpx
import pandas as pd
import pytest
from loopback import serving
from playwright.sync_api import expect, sync_playwright
from reconciler import reconcile
from vulns.made_up import api, write_lines

from samewise import read_graph, vulns
from samewise.apps.web.cve import cve_app
from samewise.apps.web.reconcile import reconciling_app
from samewise.apps.web.reconcile.queries import LARGEST_BATCH, MOST_PROPERTIES, MOST_VALUES
from samewise.pipeline.lookup.graphs import GraphService
from samewise.vulns.matching import Matcher

MARKUP = "<img src=x onerror=alert(1)> Town"
ODD_ID = "a&b+c/d?e=50% é"
TOWNS = f"""id,name,state,people
007,Springfield,Illinois,114394
008,Springfield,Missouri,169176
009,São Paulo,São Paulo,11451999
{ODD_ID},{MARKUP},<b>bold</b>,1
list#one,Ulm,Württemberg,126329
list#two,Graz,Styria,291134
"""
http = httpx.Client(trust_env=False, timeout=60)


@pytest.fixture(scope="module")
def towns(tmp_path_factory):
    path = tmp_path_factory.mktemp("source") / "towns.csv"
    path.write_text(TOWNS, encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def app(towns):
    return reconciling_app(GraphService(read_graph(towns)))


@pytest.fixture(scope="module")
def url(app):
    with serving(app) as url:
        yield url + "reconcile"


@contextmanager
def another_site(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as site:
        Thread(target=site.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


def post(url, queries):
    return http.post(url, data={"queries": queries if isinstance(queries, str) else json.dumps(queries)})


def test_the_reconciler_client(url, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    rows = pd.DataFrame({"name": ["Sao Paulo", "Springfield", "Springdale"], "state": ["SP", "Missouri", "Arkansas"]})
    by_name = reconcile(rows["name"], reconciliation_endpoint=url)
    assert (by_name["id"][0], by_name["match"].tolist()) == ("009", [True, False, False])
    by_state = reconcile(rows["name"], "towns.csv", 1, {"state": rows["state"]}, reconciliation_endpoint=url)
    assert by_state.loc[1, ["id", "match", "type_id"]].tolist() == ["008", True, "towns.csv"]


def test_a_batch_as_openrefine_sends_it(url):
    values = ("Missouri", ["Ohio", "Missouri"], {"id": "Q1581", "name": "Missouri"})
    batch = {
        f"q{n}": {"query": "Springfield", "type": "towns.csv", "type_strict": "should", "properties": [given]}
        for n, given in enumerate([*({"pid": "state", "v": v} for v in values), {"pid": "people", "v": 169176}])
    }
    batch |= {"none": {"query": ""}, "nameless": {"properties": [{"pid": "people", "v": 126329.0}], "limit": 1}}
    answer = post(url, batch).json()
    assert answer == http.get(url, params={"queries": json.dumps(batch)}).json() == post(url + "/", batch).json()
    assert answer.pop("none") == {"result": []}
    assert [each["id"] for each in answer.pop("nameless")["result"]] == ["list#one"]
    assert len(answer) == 4
    for first, second, *_ in (each["result"] for each in answer.values()):
        assert (first["id"], first["name"], first["match"], second["match"]) == ("008", "Springfield", True, False)
        assert 100 >= first["score"] > second["score"] >= 0
        assert first["type"] == [{"id": "towns.csv", "name": "towns.csv"}]
        assert first["description"] == "Missouri · 169176"


def test_the_manifest_leads_to_previews_and_suggestions(url):
    manifest = http.get(url).json()
    assert (manifest["versions"], manifest["batchSize"]) == (["0.2"], LARGEST_BATCH)
    assert manifest["identifierSpace"] == "urn:samewise:towns.csv:" and manifest["schemaSpace"].startswith("http")
    for id in (quote(ODD_ID, safe=""), quote(ODD_ID, safe="&+/?=")):  # as the specification and as OpenRefine encode
        assert "&lt;b&gt;bold" in http.get(manifest["preview"]["url"].replace("{{id}}", id)).text
    assert http.get(manifest["view"]["url"].replace("{{id}}", "7")).status_code == 404

    def suggested(kind, **params):
        place = manifest["suggest"][kind]
        return [
            each["id"]
            for each in http.get(place["service_url"] + place["service_path"], params=params).json()["result"]
        ]

    assert (suggested("entity", prefix="spr"), suggested("entity", prefix="spr", cursor=1)) == (["007", "008"], ["008"])
    assert (suggested("property", prefix="Sta"), suggested("type", prefix="")) == (["state"], ["towns.csv"])


@pytest.mark.parametrize(
    ("queries", "status", "cause"),
    [
        ("{", 400, "Invalid JSON"),
        ("[" * 5000, 400, "Invalid JSON"),
        ('{"q": {"query": "\\ud800"}}', 400, "Invalid JSON"),
        ([], 400, "queries: Input should be an object"),
        ({"q": "Ulm"}, 400, "queries.q: "),
        ({"q": {}}, 400, "needs a query or properties"),
        ({"q": {"query": ["Ulm"]}}, 400, "queries.q.query: "),
        ({"q": {"query": "Ulm", "limit": 0}}, 400, "queries.q.limit: "),
        ({"q": {"properties": [{"v": 1}]}}, 400, "queries.q.properties.0.pid: "),
        ({str(n): {"query": "Ulm"} for n in range(LARGEST_BATCH + 1)}, 413, f"at most {LARGEST_BATCH}"),
        ({"q": {"properties": [{"pid": "state", "v": [1] * (MOST_VALUES + 1)}]}}, 413, "values"),
        ({"q": {"properties": [{"pid": str(n), "v": []} for n in range(MOST_PROPERTIES + 1)]}}, 413, "properties"),
        ("", 400, "no form with the field queries"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_batch_hears_the_cause(url, queries, status, cause):
    response = post(url, queries)
    assert response.status_code == status and cause in response.json()["detail"]


def test_a_form_is_read_as_utf8_whether_escaped_or_not(url):
    form = 'queries={"q": {"query": "São Paulo"}}'
    assert http.post(url, content=form.encode()).json() == post(url, {"q": {"query": "São Paulo"}}).json()
    for body in (form.encode("latin-1"), form.replace("ã", "%E3")):
        assert "not in UTF-8" in http.post(url, content=body).json()["detail"]


def test_clients_at_once_get_their_own_answers(url):
    names = ["Ulm", "Graz", "São Paulo", MARKUP] * 5
    with ThreadPoolExecutor(len(names)) as pool:
        answers = pool.map(lambda name: post(url, {"q": {"query": name}}).json(), names)
    assert [answer["q"]["result"][0]["name"] for answer in answers] == names


def test_in_a_browser_an_allowed_page_reads_and_frames_and_another_cannot(app, tmp_path):
    products, link = [f"heron:relay_{n}:1.{n}" for n in range(40)], "http://heron.example/" + "y" * 200
    cves = write_lines(tmp_path / "cves.jsonl", [api("CVE-2031-2000", "Overflow.", cpes=products, urls=[link])])
    with (
        another_site(tmp_path) as friend,
        another_site(tmp_path) as stranger,
        serving(app, origins=[friend], token="s3cret") as url,
        serving(cve_app(Matcher(vulns.index(cves, tmp_path / "catalog").catalog)), origins=[friend]) as cve_url,
        sync_playwright() as playwright,
    ):
        page = playwright.chromium.launch(executable_path="/usr/bin/chromium").new_page()
        read = "url => fetch(url).then(response => response.json(), () => null)"
        page.goto(stranger)
        assert page.evaluate(read, url + "reconcile") is None
        page.goto(friend)

        def framed(service, id):
            """As OpenRefine does it: at the manifest's size, with the id put into the address as it is."""
            preview = page.evaluate(read, service + "reconcile")["preview"]
            page.set_content(f'<iframe width="{preview["width"]}" height="{preview["height"]}"></iframe>')
            frame = "([url, id]) => document.querySelector('iframe').src = encodeURI(url.replace('{{id}}', id))"
            page.evaluate(frame, [preview["url"], id])
            return page.frame_locator("iframe").locator("html")

        for id, name in ((ODD_ID, MARKUP), ("list#two", "Graz")):
            expect((shown := framed(url, id)).locator("h1:visible")).to_have_text([name], timeout=30_000)
            assert shown.locator("img, b").count() == 0
        expect(shown := framed(cve_url, "CVE-2031-2000")).to_contain_text("heron relay 39 1.39", timeout=30_000)
        assert shown.evaluate("root => root.scrollWidth <= root.clientWidth && root.scrollHeight > root.clientHeight")


def test_the_command_serves_openrefine_until_stopped(towns):
    command = [sys.executable, "-m", "samewise", "serve", towns, "--port", "0", "--ignore", "people"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr.readline() == "Serving 6 entities of towns.csv. Their names are in: name.\n"
            url = re.search(r"http://127\.0\.0\.1:\d+/reconcile", server.stderr.readline())[0]
            for origin, status in (("http://127.0.0.1:3333", 200), ("http://127.0.0.1:3334", 403)):
                assert http.get(url, headers={"Origin": origin}).status_code == status
            assert post(url, {"q": {"query": "Ulm"}}).json()["q"]["result"][0]["description"] == "Württemberg"
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()
