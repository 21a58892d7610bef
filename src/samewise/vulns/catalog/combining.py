"""One record for each CVE, from the newest that NVD has and the newest that the CVE List has."""

from __future__ import annotations

import polars as pl

from samewise.vulns.catalog.record import PUBLISHED, REJECTED, as_json, from_frame, to_frame

_STAMP = pl.col("modified").to_physical().fill_null(0)
_FROM_CVE_LIST = pl.col("status") == PUBLISHED
_SOURCE = pl.struct("id", _FROM_CVE_LIST)
_TEXTS, _LISTS = ("description", "title"), ("affected", "cwes", "cvss", "references", "credits")


def combine(records: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A record for each CVE, and the originals of those that were made of two. Both are sorted by id.

    The later original wins, and the other fills the fields that it leaves empty. An update must start from the
    originals, or it could not tell which source a field came from, and how old it is.
    """
    newest = _newest_of_each_source(records)
    in_both = pl.col("id").is_duplicated()
    originals = newest.filter(in_both).sort("id", _STAMP, _FROM_CVE_LIST)
    earlier, later = originals.gather_every(2), originals.gather_every(2, offset=1)
    both_stand = (earlier["status"] != REJECTED) & (later["status"] != REJECTED)
    empty = {name: later[name] == "" for name in _TEXTS} | {name: later[name].list.len() == 0 for name in _LISTS}
    empty["published"] = later["published"].is_null()
    filled = later.with_columns(earlier[name].zip_with(gap & both_stand, later[name]) for name, gap in empty.items())
    return pl.concat([newest.filter(~in_both), filled]).sort("id"), originals


def _newest_of_each_source(records: pl.DataFrame) -> pl.DataFrame:
    records = records.filter(_STAMP.max().over(_SOURCE) == _STAMP)
    tied = _SOURCE.is_duplicated()
    records = pl.concat([records.filter(~tied), records.filter(tied).unique()])  # a feed repeats most of its last issue
    # Records of the same moment are ordered by their content, so that the order of the files does not matter.
    objects = sorted(map(as_json, from_frame(records.filter(tied))), key=lambda text: (len(text), text))
    return pl.concat([records.filter(~tied), to_frame(objects).filter(_SOURCE.is_last_distinct())])
