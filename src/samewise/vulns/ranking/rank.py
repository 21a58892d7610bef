"""Ranking the catalogue for reports, a block of reports at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from samewise.core.checkpoints import spread_resumably
from samewise.core.progress import Progress, silent
from samewise.vulns.ranking.evidence import evidence
from samewise.vulns.ranking.index import Index
from samewise.vulns.ranking.queries import BLOCK, CANDIDATES, Queries, blocks
from samewise.vulns.ranking.ragged import Array
from samewise.vulns.ranking.ranker import SHORTLIST, Pool, Ranker, best_first
from samewise.vulns.ranking.siblings import Siblings
from samewise.vulns.report import Report

RANKED = pl.Schema(
    {
        "left": pl.String(),
        "right": pl.String(),
        "place": pl.Int32(),  # from 0, best first
        "confidence": pl.Float64(),
        "close": pl.Boolean(),
        "tied": pl.Boolean(),
        "evidence": pl.String(),
    }
)
_SMALLEST_BLOCK = 100  # reports
MAX_THREADS = 4  # each holds a block's features


@dataclass(frozen=True)
class Question:
    report: Report
    shown: tuple[str, ...] = ()  # CVEs that get a row however badly they fit
    hinted: tuple[str, ...] = ()  # CVEs that are candidates even if the search misses them
    barred: tuple[str, ...] = ()  # CVEs that are known to be wrong
    meant: tuple[str, ...] = ()  # products that the report calls by an alias


@dataclass(frozen=True, eq=False)
class Ranking:
    """What all blocks of reports share."""

    index: Index
    ranker: Ranker
    allowed: Array  # for each row of the index, and False for the row -1
    top: int


def rank(questions: Sequence[Question], ranking: Ranking, progress: Progress = silent) -> pl.DataFrame:
    """Each report's best `top` candidates and all siblings of its best, as RANKED."""
    even = 2 * (len(questions) // (2 * BLOCK) + 1)  # blocks of one size, so that no thread waits for another
    size = max(_SMALLEST_BLOCK, len(questions) // even + 1)
    parts = list(blocks([question.report for question in questions], size)) if ranking.allowed.any() else []
    frames = [RANKED.to_frame()]
    todo = [[questions[at] for at in part] for part in parts]
    for frame in spread_resumably("ranking", rank_block, todo, ranking, most_threads=MAX_THREADS):
        progress("Ranking CVEs", len(frames), len(parts))
        frames.append(frame)
    return pl.concat(frames)


def rank_block(ranking: Ranking, questions: list[Question]) -> pl.DataFrame:
    index, ranker, allowed, top = ranking.index, ranking.ranker, ranking.allowed, ranking.top
    reports = [question.report for question in questions]
    queries = Queries.of(reports, index, ranker.trust, [question.meant for question in questions])
    required = _rows(index, [question.shown[: CANDIDATES // 2] for question in questions])
    forced = np.hstack([required, _rows(index, [question.hinted[: CANDIDATES // 4] for question in questions])])
    barred = _rows(index, [question.barred for question in questions])
    pool = Pool.search(queries, index, allowed[:-1], np.where(allowed[forced], forced, np.int32(-1)), barred)
    screened, is_required = pool.scores(ranker.screening), pool.among(required)
    # A required candidate needs a confidence of its own, but must leave room for its best rivals.
    places = best_first(screened + 100 * (is_required & (np.cumsum(is_required, axis=1) <= SHORTLIST // 2)))[
        :, :SHORTLIST
    ]
    places = np.take_along_axis(places, best_first(np.take_along_axis(screened, places, axis=1)), axis=1)
    shortlist = pool.shortlist(index, screened, places)
    confidence, shortlisted = np.zeros(screened.shape), np.zeros(screened.shape, bool)
    np.put_along_axis(confidence, places, ranker.judge(shortlist, index), axis=1)
    np.put_along_axis(shortlisted, places, True, axis=1)
    siblings = Siblings.of(pool, index, confidence, shortlisted)
    order = np.lexsort([pool.candidates, -screened, -confidence, -siblings.confidence])
    place = np.argsort(order, axis=1)
    described = (pool.candidates >= 0) & ((place < top) | is_required)
    kept = described | siblings.close
    lines = pl.Series("evidence", [None], pl.String).append(evidence(pool, described))
    return pl.DataFrame(
        {
            "left": pl.Series([question.report.id for question in questions]).gather(np.nonzero(kept)[0]),
            "right": index.ids[pool.candidates[kept]].astype(str),
            "place": place[kept],
            "confidence": siblings.confidence[kept],
            "close": siblings.close[kept],
            "tied": siblings.tied[kept],
            "evidence": lines.gather(np.cumsum(described[kept]) * described[kept]),
        },
        RANKED,
    )


def _rows(index: Index, lists: list[tuple[str, ...]]) -> Array:
    """The index rows of each list's ids, padded with -1."""
    lengths = np.array([len(ids) for ids in lists])
    rows = np.full((len(lists), lengths.max()), -1, np.int32)
    rows[np.arange(rows.shape[1]) < lengths[:, None]] = index.rows_of(cve_id for ids in lists for cve_id in ids)
    return rows
