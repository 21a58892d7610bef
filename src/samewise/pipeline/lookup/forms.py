"""Two names as strings: whether one is a slip for the other or the next in a series."""

from __future__ import annotations

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from samewise.core.pairs import Floats

LONGEST_NAME = 300  # characters that are compared
MARK = r"\b(?:[ivx]+|[a-z])\b"  # a Roman numeral or a lone letter
FARTHEST_SLIP = 0.7  # the similarity by edits under which two names are just different


def forms_of(plain: pl.Series) -> pl.DataFrame:
    text = pl.col("text")
    names = plain.str.head(LONGEST_NAME).to_frame("text")
    return names.with_columns(
        joined=text.str.replace_all(" ", ""),
        sorted=text.str.split(" ").list.sort().list.join(""),
        digits=text.str.extract_all(r"\d+").list.sort().list.join(" "),
        marks=text.str.extract_all(MARK).list.sort().list.join(" "),
        stem=text.str.replace_all(rf"\d+|{MARK}", "#"),
    )


def edit_likeness(own: pl.DataFrame, theirs: pl.DataFrame) -> Floats:
    """From 0 to 1, row by row, in whatever order the words stand. Another number is no slip."""
    as_written, as_sorted = (
        cpdist(own[form].to_list(), theirs[form].to_list(), scorer=OSA.normalized_similarity)
        for form in ("joined", "sorted")
    )
    marks_fit = (own["marks"] == theirs["marks"]) | (own["marks"] == "") | (theirs["marks"] == "")
    comparable = ((own["digits"] == theirs["digits"]) & marks_fit & (own["text"] != "")).to_numpy()
    return np.where(comparable, (np.maximum(as_written, as_sorted) - FARTHEST_SLIP).clip(0) / (1 - FARTHEST_SLIP), 0)


def of_one_series(own: pl.DataFrame, theirs: pl.DataFrame) -> Floats:
    """1 where only a number or a mark differs: Route 66 and Route 67, Henry VII and Henry VIII, vitamins C and D."""
    return ((own["stem"] == theirs["stem"]) & (own["text"] != theirs["text"])).to_numpy().astype(float)
