"""One line of evidence for each row of the links file."""

from __future__ import annotations

import polars as pl

from samewise.explaining.evidence import Evidence

FACTS_OF_A_KIND = 2
LONGEST_QUOTE = 40


def evidence_lines(evidence: Evidence, rows: pl.DataFrame) -> pl.Series:
    """`rows` has `left`, `right` and `reason`, which is null unless something other than the data settled the pair."""
    rows = rows.with_row_index("row")
    pairs = rows.select("row", "left", "right")
    compared = evidence.compared_values(pairs)
    neighbours = evidence.shared_neighbours(pairs)
    neighbours = neighbours.with_columns(title=evidence.titles[0].gather(neighbours["neighbour"]))
    own, theirs = _quoted("written"), _quoted("written_right")
    same = pl.concat(
        facts.select("row", "name", "written")
        for facts in (compared.filter(kind="same"), evidence.shared_values(pairs))
    )
    kinds = {
        "same": (same, pl.format("{} {}", "name", own)),
        "similar": (compared.filter(kind="similar"), pl.format("{} {} ~ {}", "name", own, theirs)),
        "different": (compared.filter(kind="different"), pl.format("{} {} / {}", "name", own, theirs)),
        "both next to": (neighbours, _quoted("title")),
    }
    for kind, (facts, wording) in kinds.items():
        first = facts.with_columns(more=pl.len().over("row").cast(pl.Int64) - FACTS_OF_A_KIND)
        first = first.filter(pl.int_range(pl.len()).over("row") < FACTS_OF_A_KIND).with_columns(fact=wording)
        listed = first.group_by("row").agg(pl.col("fact").str.join(", "), pl.col("more").first())
        more = pl.when(pl.col("more") > 0).then(pl.format(" and {} more", "more")).otherwise(pl.lit(""))
        listed = listed.select("row", pl.format(kind + " {}{}", "fact", more).alias(kind))
        rows = rows.join(listed, on="row", how="left", maintain_order="left")
    line = pl.concat_str("reason", *kinds, separator="; ", ignore_nulls=True)
    return rows.select(
        evidence=pl.when(line == "").then(pl.lit("no whole value or neighbour in common")).otherwise(line)
    ).to_series()


def _quoted(column: str) -> pl.Expr:
    text = pl.col(column)
    cut = pl.when(text.str.len_chars() > LONGEST_QUOTE).then(text.str.head(LONGEST_QUOTE - 1) + "…").otherwise(text)
    return "‘" + cut.str.replace_all(r"[\s\p{Cc}]+", " ") + "’"
