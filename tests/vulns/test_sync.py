"""`cve sync` against a loopback server that behaves as NVD does."""

import gzip
import hashlib
import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from vulns.made_up import epss, kev

from samewise.vulns import Catalog, Cve, sync
from samewise.vulns.catalog import Affected, update_catalog
from samewise.vulns.nvd import client

KEY = "right-key"


def now():
    return datetime.now(UTC).replace(tzinfo=None)


def record(number, text, modified):
    texts = [{"lang": "en", "value": text}]
    return {"cve": {"id": f"CVE-2003-{number:04}", "lastModified": modified.isoformat(), "descriptions": texts}}


class Nvd(BaseHTTPRequestHandler):
    def do_GET(self):
        nvd, address = self.server, urlsplit(self.path)
        name, query = address.path.rpartition("/")[2].removeprefix("nvdcve-2.0-"), dict(parse_qsl(address.query))
        nvd.requests.append((name, query, dict(self.headers)))
        fault = nvd.faults[name].pop(0) if nvd.faults.get(name) else None
        if callable(fault):
            fault = fault()
        if isinstance(fault, int):
            return self.reply(fault, b"<html>busy</html>", {"Retry-After": "40"} if fault == 429 else {})
        if name in nvd.lists:
            return self.reply(200, b"<html>" if fault == "html" else nvd.lists[name], {}, cut=fault == "cut")
        status, body, headers = self.api(query, fault) if name == "api" else self.feed(name, fault)
        self.reply(status, b"<html>" if fault == "html" else body, headers, cut=fault == "cut")

    def api(self, query, fault):
        if self.headers.get("apiKey", KEY) != KEY:
            return 404, b"", {"message": "Invalid apiKey."}
        start, end = (
            datetime.fromisoformat(query[f"lastMod{edge}Date"]).replace(tzinfo=None) for edge in ("Start", "End")
        )
        if not timedelta(0) <= end - start <= timedelta(days=120):
            return 404, b"", {"message": "Invalid date range."}
        due = [r for r in self.server.changes if start <= datetime.fromisoformat(r["cve"]["lastModified"]) <= end]
        due = [] if fault == "nothing" else due[:1] if fault == "too few" else due
        page = due[int(query["startIndex"]) :][:2]
        reply = {
            "totalResults": len(due),
            "timestamp": (now() - self.server.behind).isoformat(),
            "vulnerabilities": page,
        }
        return 200, json.dumps(reply).encode(), {}

    def feed(self, name, fault):
        content = json.dumps(
            {"format": "NVD_CVE", "vulnerabilities": self.server.feed * name.startswith("2003")}
        ).encode()
        if name.endswith(".meta"):
            digest = hashlib.sha256(content).hexdigest().upper()
            meta = f"lastModifiedDate:{self.server.feed_time:%FT%T}+00:00\r\nsize:{len(content)}\r\nsha256:{digest}\r\n"
            return 200, meta.encode(), {}
        packed = gzip.compress(content.replace(b"old", b"odd") if fault == "corrupt" else content, mtime=0)
        start = 0 if fault == "no ranges" else int(self.headers.get("Range", "bytes=0-")[6:-1])
        return 206 if start else 200, packed[start:], {}

    def reply(self, status, body, headers, cut=False):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if cut else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def nvd(monkeypatch, tmp_path, run):
    server = HTTPServer(("127.0.0.1", 0), Nvd)
    server.requests, server.faults, server.waits, server.behind = [], {}, [], timedelta(0)
    server.feed_time, server.catalog = now() - timedelta(days=1), tmp_path / "catalog"
    server.feed = [record(number, "old text", now() - timedelta(days=500)) for number in (1, 2)]
    server.changes = [record(number, "new text", now() - timedelta(hours=5)) for number in range(2, 7)]
    server.lists = {
        "kev": kev(("CVE-2003-0001", "One"), ("CVE-2003-0002", "Two")).encode(),
        "epss": gzip.compress(epss(("CVE-2003-0001", 0.25)).encode()),
    }
    server.url = f"http://127.0.0.1:{server.server_port}"
    options = "--catalog", server.catalog, "--feeds-url", server.url, "--api-url", f"{server.url}/api"
    server.sync = lambda *more: run("cve", "sync", *options, *more)
    server.asked = lambda name: [(query, headers) for asked, query, headers in server.requests if asked == name]
    monkeypatch.setattr(client, "sleep", server.waits.append)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("NVD_API_KEY", raising=False)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def texts(nvd):
    records = Catalog.open(nvd.catalog).lookup(f"CVE-2003-{number:04}" for number in range(1, 10))
    return [records[cve].description for cve in sorted(records)]


WHOLE = ["old text", *["new text"] * 5]


def test_feeds_first_and_then_only_the_api(nvd):
    outcome = nvd.sync()
    assert (outcome.code, texts(nvd)) == (0, WHOLE)
    assert "not endorsed or certified" in outcome.err
    assert [query["startIndex"] for query, _ in nvd.asked("api")] == ["0", "2", "4"]
    assert len(nvd.waits) == 2 and min(nvd.waits) >= 6
    nvd.requests.clear()
    nvd.changes.append(record(1, "newest text", now() - timedelta(minutes=1)))
    assert (nvd.sync().code, texts(nvd)[0]) == (0, "newest text")
    assert [name for name, _, _ in nvd.requests] == ["api"]


def with_lists(nvd, *more):
    outcome = nvd.sync("--kev-url", f"{nvd.url}/kev", "--epss-url", f"{nvd.url}/epss", *more)
    found = Catalog.open(nvd.catalog).exploitation(["CVE-2003-0001", "CVE-2003-0002"])
    return outcome, [(known.name, known.epss) for _, known in sorted(found.items())]


def test_kev_and_epss_are_fetched_without_the_key_and_replaced_whole(nvd):
    nvd.faults = {"kev": [503, "html"], "epss": ["cut"]}
    outcome, known = with_lists(nvd, "--api-key", KEY)
    assert (outcome.code, known) == (0, [("One", 0.25), ("Two", None)])
    assert "with KEV of 2031-05-01 and EPSS of 2031-05-01" in outcome.err
    assert {name for name, _, headers in nvd.requests if "apiKey" in headers} == {"api"}
    nvd.lists["kev"] = kev(("CVE-2003-0001", "One"), released="2031-05-02").encode()
    assert with_lists(nvd)[1] == [("One", 0.25)]


@pytest.mark.parametrize("faults", [[404], ["html"] * 3, [503] * 3])
def test_a_failing_list_stays_as_it_was_and_holds_up_nothing(nvd, faults):
    before = with_lists(nvd)[1]
    nvd.faults, nvd.changes = {"kev": list(faults)}, [record(1, "newest text", now() - timedelta(minutes=1))]
    outcome, known = with_lists(nvd)
    assert (outcome.code, known, texts(nvd)[0]) == (0, before, "newest text") and "KEV stays as it was" in outcome.err


def test_the_lists_are_stored_although_the_api_fails(nvd):
    nvd.sync()
    nvd.faults = {"api": [404]}
    outcome, known = with_lists(nvd)
    assert (outcome.code, known) == (2, [("One", 0.25), ("Two", None)])


def test_key_goes_to_the_api_alone_and_shortens_the_pauses(nvd, monkeypatch):
    monkeypatch.setenv("NVD_API_KEY", KEY)
    assert nvd.sync().code == 0
    assert {name for name, _, headers in nvd.requests if "apiKey" in headers} == {"api"}
    assert 0.6 <= min(nvd.waits) <= max(nvd.waits) < 1


def test_bad_key_is_not_taken_for_no_results(nvd):
    outcome = nvd.sync("--api-key", "wrong-key")
    assert (outcome.code, len(nvd.asked("api"))) == (2, 1)
    assert "Invalid apiKey" in outcome.err and "wrong-key" not in outcome.err


@pytest.mark.parametrize("faults", [[404], [None, 404], [503] * client.ATTEMPTS])
def test_feeds_are_stored_although_the_api_fails(nvd, faults):
    nvd.faults = {"api": list(faults)}
    outcome = nvd.sync()
    assert (outcome.code, texts(nvd)) == (2, ["old text"] * 2) and "The feeds are stored" in outcome.err
    nvd.requests.clear()
    assert (nvd.sync().code, texts(nvd)) == (0, WHOLE)
    assert {name for name, _, _ in nvd.requests} == {"api"}


@pytest.mark.parametrize(
    ("feed_age", "faults"), [(1, ["nothing"]), (1, [None, "nothing"]), (1, ["nothing"] * 3), (200, ["nothing"])]
)
def test_changes_that_the_api_denied_come_with_the_next_sync(nvd, feed_age, faults):
    nvd.feed_time, nvd.faults = now() - timedelta(feed_age), {"api": list(faults)}
    nvd.changes[-1] = record(6, "new text", nvd.feed_time + timedelta(hours=2))
    while nvd.faults["api"]:
        outcome = nvd.sync()
        assert outcome.code == 0 and texts(nvd) != WHOLE
        assert f"no changes after {nvd.feed_time:%Y-%m-%d %H:%M} UTC" in outcome.err
    assert (nvd.sync().code, texts(nvd)) == (0, WHOLE)


def a_week_passes(nvd):
    update_catalog(nvd.catalog, [], state={"nvd:feeds": (datetime.now(UTC) - timedelta(days=7, hours=1)).isoformat()})


def never_checked(nvd):
    """The state as the first release wrote it."""
    manifest = json.loads((path := nvd.catalog / "catalog.json").read_text())
    del manifest["state"]["nvd:feeds"]
    path.write_text(json.dumps(manifest))


@pytest.mark.parametrize("then", [a_week_passes, never_checked])
def test_a_gap_behind_the_checkpoint_heals(nvd, then):
    nvd.faults = {"api": ["too few"]}
    nvd.sync()
    nvd.feed.append(record(9, "late text", now() - timedelta(days=300)))  # which the API never lists
    assert (nvd.sync().code, texts(nvd)) == (0, WHOLE[:2])
    then(nvd)
    assert (nvd.sync().code, texts(nvd)) == (0, [*WHOLE, "late text"])


def test_failing_feeds_hold_up_no_changes_and_are_tried_again(nvd):
    nvd.sync()
    a_week_passes(nvd)
    nvd.feed.append(record(9, "late text", now() - timedelta(days=300)))
    nvd.changes.append(record(7, "new text", now() - timedelta(minutes=1)))
    nvd.faults = {"2010.meta": [404]}
    outcome = nvd.sync()
    assert (outcome.code, texts(nvd)) == (0, [*WHOLE, "new text"]) and "2010.meta" in outcome.err
    assert (nvd.sync().code, texts(nvd)[-1]) == (0, "late text")


def test_a_record_without_cpes_leaves_the_cve_lists_title_and_product(nvd):
    update_catalog(nvd.catalog, [Cve("CVE-2003-0002", "text", "Title", "Published", affected=(Affected("v", "p"),))])
    assert (nvd.sync().code, texts(nvd)) == (0, WHOLE)
    cve = Catalog.open(nvd.catalog).get("CVE-2003-0002")
    assert (cve.title, cve.products) == ("Title", ("p",))


def test_passing_faults_are_waited_out(nvd):
    nvd.faults = {
        "api": [403, 429, 503, None, 524, "cut", "html"],
        "2003.meta": [504, "html"],
        "2003.json.gz": ["corrupt"],
    }
    assert (nvd.sync().code, texts(nvd)) == (0, WHOLE)
    assert [wait for wait in nvd.waits if wait == int(wait)] == [6, 12, 24, 6, 40, 24, 6, 12, 24]


@pytest.mark.parametrize("then", [None, "no ranges"])
def test_broken_download_goes_on_where_it_stopped(nvd, then):
    nvd.faults = {"2003.json.gz": ["cut", then]}
    assert (nvd.sync().code, texts(nvd)) == (0, WHOLE)
    assert ["Range" in headers for _, headers in nvd.asked("2003.json.gz")] == [False, True]


def test_feed_with_a_wrong_checksum_is_never_used(nvd):
    nvd.faults = {"2003.json.gz": ["corrupt"] * 20}
    outcome = nvd.sync()
    assert (outcome.code, Catalog.exists(nvd.catalog)) == (2, False)
    assert "checksum" in outcome.err.splitlines()[-1]


def test_failed_run_leaves_the_old_catalogue_and_the_next_resumes(nvd):
    changes, nvd.changes = nvd.changes, []
    nvd.sync()
    nvd.changes = [record(number, "new text", now() - timedelta(minutes=5)) for number in range(2, len(changes) + 2)]
    nvd.faults = {"api": [None, *[503] * client.ATTEMPTS]}
    assert (nvd.sync().code, texts(nvd)) == (2, ["old text"] * 2)
    nvd.requests.clear()
    assert (nvd.sync().code, texts(nvd)) == (0, WHOLE)
    assert nvd.asked("api")[0][0]["startIndex"] == "2"


def test_record_that_changes_during_paging_hides_no_other(nvd):
    nvd.faults = {"api": [None, lambda: nvd.changes[0]["cve"].update(lastModified=(now() + timedelta(1)).isoformat())]}
    assert (nvd.sync().code, texts(nvd)) == (0, WHOLE)


def test_after_a_long_gap_only_changed_feeds_are_fetched(nvd):
    nvd.sync()
    update_catalog(nvd.catalog, [], state={"nvd:until": (datetime.now(UTC) - timedelta(days=400)).isoformat()})
    nvd.feed.append(record(9, "late text", now() - timedelta(days=300)))
    nvd.feed_time, nvd.requests[:] = now() - timedelta(days=250), []
    assert (nvd.sync().code, texts(nvd)) == (0, [*WHOLE, "late text"])
    assert [name for name, _, _ in nvd.requests if name.endswith(".gz")] == ["2003.json.gz"]
    assert len({query["lastModStartDate"] for query, _ in nvd.asked("api")}) == 3


def test_clock_that_runs_ahead_skips_no_changes(nvd):
    nvd.behind = timedelta(hours=4)
    until = sync(nvd.catalog, feeds_url=nvd.url, api_url=f"{nvd.url}/api").until
    assert until <= datetime.now(UTC) - nvd.behind


def test_broken_record_is_named_and_the_rest_kept(nvd):
    nvd.feed.append({"cve": {"descriptions": []}})
    outcome = nvd.sync()
    assert (outcome.code, texts(nvd)) == (3, WHOLE)
    assert "record 3" in outcome.err
