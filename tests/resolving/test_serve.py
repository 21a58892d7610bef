"""Look-ups in a store."""

import json

import httpx
import polars as pl
from loopback import serving

import samewise
from samewise.apps.web.reconcile import reconciling_app
from samewise.pipeline.resolving.service import StoreService


def test_answers_are_entities_and_follow_updates(store, rows, before, entities_of):
    def asked(number):
        (person,) = rows("crm", [number]).to_dicts()
        return {"query": f"{person['given']} {person['surname']}", "properties": [{"pid": "born", "v": person["born"]}]}

    with (
        serving(reconciling_app(StoreService(store))) as url,
        httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
    ):

        def matches(query):
            answer = client.post("reconcile", data={"queries": json.dumps({"q": query})}).json()["q"]["result"]
            return [candidate["id"] for candidate in answer if candidate["match"]]

        assert matches(asked(150)) == matches({"query": "shop:150"}) == [before["crm:150"]]
        assert matches(asked(320)) == []
        same = pl.DataFrame({"left": ["crm:1"], "right": "crm:2", "verdict": "same"})
        after = entities_of(samewise.resolve({"crm": rows("crm", [320])}, store=store, append=True, decisions=same))
        assert matches(asked(320)) == [after["crm:320"]]
        assert matches({"query": before["crm:2"]}) == [before["crm:1"]]
        assert "crm:2" in client.get("reconcile/preview", params={"id": before["crm:2"]}).text
