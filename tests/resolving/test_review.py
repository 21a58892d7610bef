"""The page for clusters, on a store."""

import re
import signal
import subprocess
import sys

import httpx
import polars as pl

import samewise


def test_a_review_of_a_store_can_change_the_verdicts_that_it_keeps(store, tmp_path, before, entities_of):
    samewise.resolve(store=store, decisions=pl.DataFrame({"left": ["crm:1"], "right": "crm:2", "verdict": "same"}))
    decisions = tmp_path / "decisions.tsv"
    command = [sys.executable, "-m", "samewise", "review", "--store", store, "--decisions", decisions]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
            with httpx.Client(base_url=url, trust_env=False, timeout=60, headers={"Origin": url.rstrip("/")}) as page:
                records = page.get("api/cluster", params={"record": "crm:150"}).json()["groups"][0]["records"]
                assert sorted(record["source"] for record in records) == ["club", "crm", "shop"]
                page.post("api/verdicts", json={"together": ["crm:1"], "split": ["crm:2"]}).raise_for_status()
        finally:
            process.send_signal(signal.SIGINT)
    after = entities_of(samewise.resolve(store=store, decisions=decisions))
    assert after["crm:1"] == before["crm:1"] != after["crm:2"]
