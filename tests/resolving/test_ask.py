import io

import polars as pl


def test_questions_on_a_store_name_the_sources_and_are_not_asked_twice(run, store, tmp_path):
    def sheet():
        return pl.read_csv(io.StringIO(run("ask", "--store", store, "-n", 5).out), separator="\t")

    first = sheet()
    assert first.height == 5 and pl.concat([first["left"], first["right"]]).str.contains(r"^(crm|shop|club):\d+$").all()
    verdict = pl.when(pl.col("left").str.extract(r"\d+", 0) == pl.col("right").str.extract(r"\d+", 0))
    first.with_columns(verdict=verdict.then(pl.lit("same")).otherwise(pl.lit("different"))).write_csv(
        tmp_path / "sheet.csv"
    )
    assert run("resolve", "--store", store, "--decisions", tmp_path / "sheet.csv").code == 0
    assert sheet().join(first, on=["left", "right"]).is_empty()


def test_a_result_asks_too(first_run):
    assert len(first_run[1].ask(3)) == 3
