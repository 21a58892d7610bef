"""`align --method ceam` on tables: profiling columns, explanations, and the saved model."""

import json
import random
import re
import shutil
from pathlib import Path

import polars as pl
import pytest
import torch
from methods.method_samples import table

import samewise
from samewise.core.errors import InputError

FIXTURE = Path(__file__).with_name("ceam-model-v1")
COLUMNS = "id", "vendor", "product", "version"


def flaws(count, seed):
    """The same flaws twice. On the right, every third product is misspelled and every fourth version is missing."""
    chance = random.Random(seed)

    def word():
        return "".join(chance.choice("bdgklmnprtvz") + chance.choice("aiou") for _ in range(4))

    vendors = [word() for _ in range(count // 4)]
    rows = [(chance.choice(vendors), word(), f"{chance.randint(1, 4)}.{chance.randint(0, 9)}") for _ in range(count)]
    left = [(f"l{at}", *row) for at, row in enumerate(rows)]
    right = [
        (f"r{at}", vendor, product + "s" * (at % 3 == 0), version if at % 4 else None)
        for at, (vendor, product, version) in enumerate(rows)
    ]
    return pl.DataFrame(left, COLUMNS, orient="row"), pl.DataFrame(right, COLUMNS, orient="row")


def hits(links):
    firsts = links.filter(rank=1)
    return (firsts["left"].str.slice(1) == firsts["right"].str.slice(1)).fill_null(False).mean()


KNOWN, NEW = flaws(60, 0), flaws(40, 1)
SEEDS = [(f"l{at}", f"r{at}") for at in range(40)]


def trained(left, right, seeds, **options):
    return samewise.align(left, right, seeds=seeds, method="ceam", profiling=["product"], device="cpu", **options)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ceam") / "model"
    return folder, trained(*KNOWN, SEEDS, save_model=folder)


@pytest.fixture
def files(tmp_path):
    def write(left, right):
        left.write_csv(tmp_path / "left.csv")
        right.write_csv(tmp_path / "right.csv")
        return tmp_path / "left.csv", tmp_path / "right.csv", "--method", "ceam"

    return write


def test_a_saved_model_gives_the_same_links(saved):
    again = samewise.align(*KNOWN, seeds=SEEDS, method="ceam", model=saved[0])
    assert again.links.equals(saved[1].links) and hits(again.links) >= 0.95


def test_a_saved_model_links_records_of_which_it_saw_no_name(run, files, saved):
    assert not {*NEW[0]["product"], *NEW[0]["vendor"]} & set(json.loads((saved[0] / "model.json").read_text())["words"])
    links = table(run("align", *files(*NEW), "--model", saved[0]).out)
    assert hits(links) >= 0.95 and len(links.filter(decision="match")) >= 30


def test_renaming_ids_and_shuffling_rows_changes_no_weight_and_no_score(saved, tmp_path):
    old = [*KNOWN[0]["id"], *KNOWN[1]["id"]]
    new = dict(zip(old, map(str, random.Random(0).sample(range(1000), len(old))), strict=True))
    sides = [side.with_columns(pl.col("id").replace(new)).sample(fraction=1, shuffle=True, seed=1) for side in KNOWN]
    seeds = [(new[left], new[right]) for left, right in SEEDS[::-1]]
    links = trained(*sides, seeds, save_model=tmp_path, top=60).links
    first = samewise.align(*KNOWN, seeds=SEEDS, method="ceam", model=saved[0], top=60).links
    both = first.with_columns(pl.col("left", "right").replace(new)).join(links, on=["left", "right"])
    assert next(tmp_path.glob("weights*")).read_bytes() == next(saved[0].glob("weights*")).read_bytes()
    assert len(both) == len(first) == len(links) > 300 and (both["confidence"] == both["confidence_right"]).all()


def test_explain_shows_the_profiling_share_and_what_the_mask_damped(run, files, saved):
    shown = run("explain", *files(*NEW), "l3", "r3", "--model", saved[0]).out
    block = re.search(r"the mask damped, l3:\n((?: +[01]\.\d{3} .*\n){3})", shown)[1]
    rows = {name: (float(a), int(d)) for a, d, name in re.findall(r"(\S+) +(\d+)% +(\w+(?: \(profiling\))?)", block)}
    assert rows["product (profiling)"][0] == pytest.approx(1 / 3 + 2 / 9, abs=0.001)  # rho + epsilon
    assert rows["vendor"][0] + rows["version"][0] == pytest.approx(4 / 9, abs=0.002)
    assert rows["product (profiling)"][1] > max(rows["vendor"][1], rows["version"][1])  # it alone differs
    assert NEW[0]["product"][3] in block and "-0%" not in shown


def test_records_with_little_or_nothing_get_a_number_and_no_match(saved):
    odd = [("x1", None, None, None), ("x2", "Unheard Of", None, None), ("x3", "日本", "—", "?"), ("x4", " ", "", None)]
    left = pl.concat([NEW[0], pl.DataFrame(odd, NEW[0].schema, orient="row")])
    result = samewise.align(left, NEW[1], method="ceam", model=saved[0])
    rows = result.links.filter(pl.col("left").str.starts_with("x"))
    assert rows["left"].n_unique() == 4 and rows["confidence"].is_between(0, 0.5).all()
    assert not re.search(r"\bnan\b", "".join(str(result.explain(left)) for left, *_ in odd), re.IGNORECASE)


def test_one_new_record_may_leave_a_column_empty(saved):
    left = NEW[0][4].with_columns(version=pl.lit(None, pl.String))
    assert samewise.align(left, NEW[1], method="ceam", model=saved[0]).links["right"][0] == "r4"


def test_a_model_of_format_1_still_gives_its_links():
    links = samewise.align(*NEW, method="ceam", model=FIXTURE, top=1).links
    expected = table((FIXTURE / "links.tsv").read_text())
    assert links.select("left", "right").equals(expected.select("left", "right"))
    assert links["confidence"].to_list() == pytest.approx(expected["confidence"].to_list(), abs=0.01)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda stored: stored.update(version=2), "samewise-ceam version 2, not samewise-ceam version 1"),
        (lambda stored: stored.update(format="samewise-attrgnn"), "holds samewise-attrgnn"),
        (lambda stored: stored["options"].update(network="gat"), "Pass --method gat"),
        (lambda stored: stored["options"].update(epsilon=0.9), "epsilon is 0.9"),
        (lambda stored: stored["schema"].update(opaque=["colour"]), "names a relation that it lacks"),
        (lambda stored: stored["schema"]["relations"].pop(), "is not a saved model"),
        (lambda stored: stored["words"].pop(), "words do not fit"),
        (lambda stored: stored.pop("calibration"), "lacks 'calibration'"),
        (lambda stored: stored.update(blend=[1] * 5), "a model for CVEs"),
    ],
)
def test_a_faulty_model_is_refused(run, files, tmp_path, change, message):
    path = shutil.copytree(FIXTURE, tmp_path / "model") / "model.json"
    change(stored := json.loads(path.read_text()))
    path.write_text(json.dumps(stored))
    done = run("align", *files(*NEW), "--model", path.parent)
    assert done.code == 2 and message in done.err


def test_another_schema_is_refused_by_name_until_its_columns_are_paired(run, files):
    expected = table(run("align", *files(*NEW), "--model", FIXTURE).out)[:, :5]
    renamed = NEW[1].rename({"vendor": "maker"})
    assert "another schema: it needs vendor" in run("align", *files(NEW[0], renamed), "--model", FIXTURE).err
    arguments = *files(NEW[0], renamed.with_columns(vendor=pl.lit("a shop"))), "--pair", "vendor=maker"
    assert table(run("align", *arguments, "--model", FIXTURE).out)[:, :5].equals(expected)
    said = run("align", *files(NEW[0].with_columns(colour=pl.lit("red")), NEW[1]), "--model", FIXTURE).err
    assert "Not scored, as one side alone has them (see --pair): colour." in said
    with pytest.raises(InputError, match="another schema: it does not know colour"):
        samewise.align(*(side.with_columns(colour=pl.lit("red")) for side in NEW), method="ceam", model=FIXTURE)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--profiling", "prodcut"), "prodcut"),
        (("--profiling", "vendor", "--model", FIXTURE), "was trained with the profiling columns product"),
        (("--profiling", "vendor", "--method", "gcn"), "takes no --profiling"),
        (("--device", "tpu"), "auto, cpu, cuda"),
        (("--device", "cuda"), "no CUDA device"),
    ],
)
def test_a_wrong_option_is_refused(run, files, monkeypatch, options, message):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    done = run("align", *files(*NEW), *options)
    assert done.code == 2 and message in done.err
