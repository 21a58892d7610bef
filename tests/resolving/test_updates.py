"""A store from one run to the next."""

import polars as pl
import pytest

import samewise
from samewise import InputError


def decided(*rows):
    return pl.DataFrame([row.split() for row in rows], ["left", "right", "verdict"], orient="row")


def changed(before, after):
    return {key for key in before | after if before.get(key) != after.get(key)}


def test_the_same_input_or_an_empty_batch_changes_no_byte(store, three, run, files, first_run, tmp_path):
    stored = (store / "store.sqlite").read_bytes()
    again = samewise.resolve({name: rows.reverse() for name, rows in three.items()}, store=store)
    assert again.changes.is_empty() and again.records.equals(first_run[1].records)
    (tmp_path / "shop.jsonl").touch()
    done = run("resolve", *files(crm=three["crm"].clear()), tmp_path / "shop.jsonl", "--store", store, "--append")
    assert "No record or entity has changed" in done.err
    assert (store / "store.sqlite").read_bytes() == stored


def test_new_rows_join_their_entities_and_touch_no_other(store, rows, before, entities_of):
    result = samewise.resolve({"shop": rows("shop", [1, 3, 310])}, store=store, append=True)
    after = entities_of(result)
    assert changed(before, after) == {"shop:1", "shop:3", "shop:310"}
    assert after["shop:1"] == before["crm:1"] and after["shop:3"] == before["club:3"]
    assert after["shop:310"] not in before.values()
    assert result.changes["change"].to_list() == ["made", "added", "added", "added"]
    assert "fitted again" not in str(result)
    later = entities_of(samewise.resolve({"crm": rows("crm", [310])}, store=store, append=True))
    assert later["crm:310"] == after["shop:310"]


def test_a_snapshot_replaces_its_source_alone(store, rows, before, entities_of):
    result = samewise.resolve({"crm": rows("crm", range(2, 201))}, store=store)
    assert changed(before, entities_of(result)) == {"crm:0", "crm:1", "crm:200"}
    assert result.changes.filter(change="removed").select("former", "id").sort("id", "former").rows() == [
        (before["crm:1"], None),
        (before["crm:0"], "0"),
        (before["crm:1"], "1"),
    ]
    assert result.retired.rows() == [(before["crm:1"], None)]
    back = entities_of(samewise.resolve({"crm": rows("crm", range(201))}, store=store))
    assert back["crm:0"] == before["crm:0"] and back["crm:1"] not in before.values()


def test_a_changed_row_moves(store, rows, before, entities_of):
    result = samewise.resolve({"crm": rows("crm", [250]).with_columns(id=pl.lit("101"))}, store=store, append=True)
    after = entities_of(result)
    assert changed(before, after) == {"crm:101"} and after["crm:101"] == before["shop:250"]
    assert result.changes.select("change", "entity", "former").rows() == [
        ("updated", before["shop:250"], None),
        ("moved", before["shop:250"], before["crm:101"]),
    ]


def test_the_older_id_survives_a_merge_and_the_larger_part_a_split(store, before, entities_of):
    older, newer = before["crm:1"], before["crm:102"]
    merged = samewise.resolve(
        store=store, decisions=decided("crm:102 crm:1 same", "crm:1 shop:102 same", "crm:1 club:102 same")
    )
    assert changed(before, entities_of(merged)) == {"crm:102", "shop:102", "club:102"}
    assert merged.changes.filter(change="merged").select("entity", "former").rows() == [(older, newer)]
    assert entities_of(samewise.resolve(store=store)) == entities_of(merged), "the store keeps verdicts"
    split = samewise.resolve(
        store=store, decisions=decided("crm:1 crm:102 undo", "crm:1 shop:102 undo", "crm:1 club:102 undo")
    )
    after = entities_of(split)
    assert after["crm:102"] == after["club:102"] == older and after["crm:1"] not in before.values()
    assert split.changes.filter(change="split").select("entity", "former").rows() == [(after["crm:1"], older)]
    assert split.retired.rows() == [(newer, older)]
    oldest = samewise.resolve(
        store=store,
        decisions=decided(*(f"{a}:0 {b}:102 same" for a in ("crm", "club") for b in ("crm", "club", "shop"))),
    )
    assert sorted(oldest.retired.rows()) == sorted([(newer, before["crm:0"]), (older, before["crm:0"])])


def test_a_verdict_waits_for_its_record(store, rows, before, entities_of):
    samewise.resolve(store=store, decisions=decided("crm:1 shop:320 same", "crm:2 shop:2 different"))
    after = entities_of(samewise.resolve({"shop": rows("shop", [2, 320])}, store=store, append=True))
    assert after["shop:320"] == before["crm:1"] and after["shop:2"] != before["crm:2"]


def test_contradicting_verdicts_change_nothing(store, before, entities_of):
    with pytest.raises(InputError, match="other verdicts make them the same"):
        samewise.resolve(
            store=store, decisions=decided("crm:1 crm:2 same", "crm:2 crm:4 same", "crm:1 crm:4 different")
        )
    assert entities_of(samewise.resolve(store=store)) == before


def test_refit_learns_from_the_kept_verdicts_and_keeps_the_ids(store, before, entities_of):
    samewise.resolve(store=store, decisions=decided("crm:150 shop:150 same", "crm:151 shop:151 different"))
    result = samewise.resolve(store=store, refit=True)
    assert "2 verdicts" in str(result)
    assert changed(before, entities_of(result)) == {"shop:151"}


def test_sources_may_come_one_at_a_time(three, tmp_path, first_run, entities_of):
    """A model of the first alone has never seen a match."""
    runs = [samewise.resolve({name: rows}, store=tmp_path / "store") for name, rows in three.items()]
    assert entities_of(runs[0]).items() <= entities_of(runs[1]).items() <= entities_of(runs[2]).items()
    assert (
        runs[2].records.n_unique(["id", "entity"])
        == runs[2].records["entity"].n_unique()
        == first_run[1].records["entity"].n_unique()
    )
    assert "the source 'club' is new" in str(runs[2])


def test_a_snapshot_that_was_cut_off_is_refused_until_confirmed(store, three, run, files):
    stored = (store / "store.sqlite").read_bytes()
    for rows, lacks in (three["crm"][:99], 101), (three["crm"].clear(), 200):
        done = run("resolve", *files(crm=rows), "--store", store)
        assert (
            done.code == 2
            and f"crm.csv: lacks {lacks} of the 200 records" in done.err
            and "--allow-removal" in done.err
        )
    assert (store / "store.sqlite").read_bytes() == stored
    done = run("resolve", *files(crm=rows), "--store", store, "--allow-removal")
    assert "200 removed" in done.err and "\ncrm\t" not in done.out


def test_a_corrected_row_without_an_id_keeps_its_entity(rows, tmp_path):
    people = rows("crm", range(60)).drop("id")
    both = {"a": people, "b": people[30:]}
    first = samewise.resolve(both, store=tmp_path / "store").records
    corrected = people.with_columns(
        street=pl.when(pl.int_range(60) == 3).then(pl.col("street") + "s").otherwise("street")
    )
    second = samewise.resolve({"a": corrected}, store=tmp_path / "store")
    assert second.changes["change"].to_list() == ["added", "removed"]
    assert second.records.select("entity", "born").equals(first.select("entity", "born"))


def test_the_store_keeps_the_options_and_the_id_column(rows, tmp_path, entities_of):
    def crm(numbers, day):
        own = rows("crm", numbers).rename({"id": "nr"})
        return own.with_columns(exported=pl.lit(day), vat="V" + pl.col("nr"), town_id=pl.col("town"))

    store, options = tmp_path / "store", {"ignore": "exported", "type": "vat=key", "source_id": "nr"}
    before = entities_of(samewise.resolve({"crm": crm(range(60), "Monday")}, store=store, **options))
    result = samewise.resolve({"crm": crm(range(60), "Friday").rename({"born": "BORN"})}, store=store)
    assert result.changes.is_empty() and set(result.golden()["exported"]) == {"Friday"}
    assert "Options that the store keeps: --ignore exported --type vat=key" in str(result)
    stranger = crm([300], "Friday").with_columns(vat=pl.lit("v7"))
    assert entities_of(samewise.resolve({"crm": stranger}, store=store, append=True))["crm:300"] == before["crm:7"]
    assert entities_of(samewise.resolve(store=store, type=""))["crm:300"] != before["crm:7"]


def test_a_column_that_is_renamed_is_paired_anew(store, rows, before, entities_of):
    renamed = rows("shop", range(99, 260)).rename({"c3": "last"})
    result = samewise.resolve({"shop": renamed}, store=store)
    assert changed(before, entities_of(result)) == {"shop:99"}
    assert "last" not in result.golden().columns


def test_an_appended_row_keeps_the_columns_that_its_file_lacks(store, three, before):
    result = samewise.resolve({"crm": pl.DataFrame({"id": ["1"], "Town": "Ulm"})}, store=store, append=True)
    golden = result.golden().filter(entity=before["crm:1"])
    assert golden.select("town", "surname").row(0) == ("Ulm", three["crm"]["surname"][1])


def test_rules_hold_for_later_rows(rows, tmp_path, entities_of):
    store, rules = tmp_path / "store", {"unique": "crm", "must_agree": "postcode"}
    before = entities_of(
        samewise.resolve({name: rows(name, range(50)) for name in ("crm", "shop")}, store=store, **rules)
    )
    later = {
        "crm": rows("crm", [1]).with_columns(id=pl.lit("twin")),
        "shop": rows("shop", [2]).with_columns(id=pl.lit("moved"), c4=pl.lit("17")),
    }
    after = entities_of(samewise.resolve(later, store=store, append=True))
    assert after["crm:twin"] != after["crm:1"] and after["shop:moved"] not in before.values()
