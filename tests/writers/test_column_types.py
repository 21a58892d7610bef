from datetime import UTC, date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest

import samewise

PEOPLE = pl.DataFrame(
    {
        "id": pl.Series([9, 10, 11, 100], dtype=pl.Int32),
        "name": ["Ann Lee", "Ann Lee", "Bob Stone", "Cy Roe"],
        "spend": [1.5, 1.5, 2.0, None],
        "since": [date(2020, 1, day) for day in (1, 1, 3, 4)],
        "seen": [datetime(2024, 1, day, tzinfo=UTC) for day in (1, 1, 3, 4)],
        "debt": [Decimal("1.50"), Decimal("1.50"), None, Decimal("7.00")],
        "active": [True, True, False, None],
        "visits": [[2, 1], [2, 1], [], [5]],
    }
)


def test_dedupe_gives_the_columns_back_as_they_came(tmp_path, run):
    PEOPLE.write_parquet(source := tmp_path / "people.parquet")
    assert run("dedupe", source, "-o", tmp_path / "out.parquet").code == 0
    for records in pl.read_parquet(tmp_path / "out.parquet"), samewise.dedupe(samewise.read_graph(PEOPLE)).records:
        assert (records["cluster"].to_list(), records["review"].dtype) == ([10, 10, 100, 11], pl.Int32)
        records = records.sort("id").select(PEOPLE.columns)
        assert records.equals(PEOPLE) and records.schema == PEOPLE.schema
    assert "\tBob Stone\t2\t2020-01-03\t" in run("dedupe", source).out


def test_links_and_joins_keep_the_types(tmp_path):
    left, right = PEOPLE.tail(3), PEOPLE.tail(2).with_columns(pl.col("id") + 1)
    result = samewise.align(left, right)
    assert result.matches.select("left", "right").rows() == [(100, 101), (11, 12)]
    assert result.unmatched["id"].to_list() == [10]
    assert "Cy Roe" in str(result.explain(100))
    for name in ("links.parquet", "links.tsv", "links.sssom.tsv"):
        result.write(tmp_path / name)
        assert samewise.evaluate(tmp_path / name, result).f1 == 1
    assert pl.read_parquet(tmp_path / "links.parquet").schema["right"] == pl.Int32
    joined = samewise.join(left, right, result.matches)
    joined.write(tmp_path / "joined.parquet")
    for table in joined.table, pl.read_parquet(tmp_path / "joined.parquet"):
        assert table.dtypes == [*PEOPLE.dtypes, *PEOPLE.dtypes, pl.Float64]


@pytest.mark.parametrize("convert", [lambda frame: frame, pd.DataFrame.convert_dtypes])
def test_pandas_columns_keep_their_types_unless_they_mix_them(convert):
    columns = {"id": [1, 2], "share": [0.5, None], "on": pd.to_datetime(["2024-01-31", None]), "odd": [1, "a"]}
    records = samewise.dedupe(convert(pd.DataFrame(columns))).records.select(list(columns))
    assert records.rows() == [(1, 0.5, datetime(2024, 1, 31), "1"), (2, None, None, "a")]
