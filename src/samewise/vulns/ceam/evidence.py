"""The line of evidence for a report and a CVE under CEAM."""

from __future__ import annotations

import numpy as np
import polars as pl

from samewise.core.pairs import Floats, Pairs
from samewise.papers.methods.ceam.matcher import Scorer

UNSHOWN = "text", "date", "weakness"  # too long, not readable, or said by the CWE id
SHOWN_VALUES = 2


def evidence(scorer: Scorer, pairs: Pairs, logits: Floats) -> pl.Series:
    """The network's score, the artifacts that both have, and the report's attention and mask."""
    graph = scorer.graph
    reports, cves = graph.nodes[0][pairs.left], graph.nodes[1][pairs.right]
    names = pl.Series(graph.schema.relations)
    pair, artifact = graph.holdings[reports].multiply(graph.holdings[cves]).nonzero()
    shared = graph.artifacts[artifact].with_columns(pair=pl.Series(pair, dtype=pl.Int64))
    shared = shared.with_columns(name=names.gather(shared["relation"])).filter(~pl.col("name").is_in(UNSHOWN))
    values = pl.col("value").sort().head(SHOWN_VALUES).str.join(" and ")
    said = shared.group_by("pair", "relation", "name").agg(values).sort("pair", "relation").group_by("pair")
    lines = pl.DataFrame({"pair": np.arange(len(pairs)), "score": [f"score {logit:+.1f}" for logit in logits]}).join(
        said.agg(shared="same " + pl.format("{} {}", "name", "value").str.join(", ")),
        on="pair",
        how="left",
        maintain_order="left",
    )
    if scorer.attention is not None and scorer.kept is not None:
        heeded, damped = scorer.attention[reports].argmax(axis=1), scorer.kept[reports].argmin(axis=1)
        remark = "most attention on " + names.gather(heeded) + ", most damping on " + names.gather(damped)
        lines = lines.with_columns(remark=pl.when(pl.lit(scorer.kept[reports].min(axis=1) < 1)).then(remark))
    return lines.select(pl.concat_str(pl.exclude("pair"), separator="; ", ignore_nulls=True)).to_series()
