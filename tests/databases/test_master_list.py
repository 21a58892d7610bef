"""`resolve` from databases and into them."""

import json

import samewise


def test_a_store_is_fed_from_a_server_and_keeps_no_password(postgres, tmp_path, run, monkeypatch):
    postgres.load("shop", "supplier")
    monkeypatch.chdir(tmp_path)
    sources = postgres["shop"], f"vendor={postgres.other_name}#supplier"
    outputs = "-o", postgres["records"], "--golden", postgres["golden"], "--changes", postgres["changes"]
    done = run("resolve", *sources, "--store", "store", *outputs, "--report", "page.html", "--json")
    told = json.loads(done.out)
    assert list(told["sources"]) == ["shop", "vendor"]
    assert postgres("SELECT count(*), sum(records) FROM golden") == [(told["entities"], 60)]
    assert postgres("SELECT count(*) FROM records JOIN golden USING (entity)") == [(60,)]

    postgres("DELETE FROM shop WHERE sku = '001'")
    result = samewise.resolve(*sources, store="store")
    assert result.changes.select("change", "source", "id").rows() == [("removed", "shop", "001")]
    result.write_report("later.html")
    twice = run("resolve", "mysql://ann:s3cret@db", "mysql://ann:s3cret@db")
    seen = [repr(done), repr(twice), str(result), repr(result), repr(result.inputs)]
    seen += [file.read_text("latin-1") for file in tmp_path.rglob("*") if file.is_file()]
    assert twice.code == 2 and not [text for text in seen if "s3cret" in text]
