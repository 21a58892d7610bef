def test_explain_takes_many_sources_or_a_store(run, files, rows, store, before):
    sources = files(**{name: rows(name, range(12)) for name in ("crm", "shop", "club")})
    done = run("explain", *sources[:2], f"gym={sources[2]}", "crm:3", "gym:3")
    assert done.code == 0 and "gym:3 is in the entity" in done.out
    stored = (store / "store.sqlite").read_bytes()
    assert f"shop:150 is in the entity {before['crm:150']}." in run("explain", "--store", store, "shop:150").out
    assert (store / "store.sqlite").read_bytes() == stored
    assert "--method is not for many sources" in run("explain", *sources, "crm:3", "--method", "paris").err
