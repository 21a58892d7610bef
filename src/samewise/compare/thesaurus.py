"""What the ontologies themselves show about words: which stand for each other.

Two names that differ in one word speak for that difference if they name one term, and against it if they name two
terms of one ontology. So `gastric` stands for `stomach`, while `abductor` is no slip for `adductor`.
"""

from __future__ import annotations

import numpy as np
import polars as pl

from samewise.compare.words import edit_similarities
from samewise.core.columns.texts import Texts
from samewise.core.pairs import Pairs
from samewise.core.sparse import Matrix, matrix_of, nearest_both_ways, unit_rows
from samewise.profile.term_names import TermNames
from samewise.profile.tokens import Cutter

NEAREST, POSTINGS = 8, 2000  # of a word, by its letters
STEM = 4  # letters
ENDING = "(?:[aeiouy]|ae|[iu]s|um|en|[ei]?x|[ei]?a[lnr]|ary|ous|t?ic(?:al)?|ine|ing|ed|ge?al)?"  # of English and Latin
LEAST_EDIT_SIMILARITY = 0.75
COGNATE = 0.6  # the edit similarity from which words of two languages count as forms of one
# How well these stand for a word until the ontologies say more. Typing errors are rare in them: Iran is not Iraq.
AS_FORM, AS_SLIP = 0.85, 0.45


class Thesaurus:
    def __init__(self, names: TermNames, in_two_languages: bool = False) -> None:
        self._count = len(names.vocabulary)
        hashes = np.random.default_rng(0).integers(2**50, size=self._count)
        frames = []
        for place, side in enumerate(names.sides):
            name, word = side.words.nonzero()
            frame = pl.DataFrame({"name": name, "term": side.term[name], "word": word, "hash": hashes[word]})
            frames.append(
                frame.select("term", "word", side=place, rest=pl.col("hash").sum().over("name") - pl.col("hash"))
            )
        self._gaps = pl.concat(frames).unique()  # each name with each of its words left out in turn
        self._alike = _spelled_alike(names.vocabulary, in_two_languages)

    def similarity(self, matches: Pairs) -> Matrix:
        """Words by words, from 0 to 1. The names of a match count as those of one term."""
        thing = np.arange(sum(matches.shape))
        thing[matches.shape[0] + matches.right] = matches.left
        numbers = self._gaps["term"] + self._gaps["side"] * matches.shape[0]
        gaps = self._gaps.with_columns(thing=thing[numbers.to_numpy()])
        others, both, things = gaps.rename({"word": "other"}), ["word", "other"], pl.col("thing").n_unique()
        swaps = gaps.join(others, on=["thing", "rest"]).filter(pl.col("word") != pl.col("other"))
        # One match would only vouch for itself.
        is_across = (pl.col("side") != pl.col("side_right")).all()
        swaps = swaps.group_by(both).agg(same=things - is_across).join(self._alike, on=both, how="full", coalesce=True)
        # From the rarer word's side, lest a common word's names be listed again for each of its stand-ins.
        uses = pl.lit(pl.Series(np.bincount(gaps["word"].to_numpy(), minlength=self._count)))
        asked = swaps.select(both).filter(uses.gather("word") <= uses.gather("other"))
        contrasts = asked.join(gaps, on="word").join(others, on=["other", "side", "rest"])
        contrasts = contrasts.filter(pl.col("thing") != pl.col("thing_right")).group_by(both).agg(different=things)
        mirrored = contrasts.select(word="other", other="word", different="different")
        contrasts = pl.concat([contrasts, mirrored]).group_by(both).max()
        swaps = swaps.join(contrasts, on=both, how="left").fill_null(0)
        word, other, same, different, prior = (swaps[name].to_numpy() for name in (*both, "same", "different", "prior"))
        every, shape = np.arange(self._count), (self._count, self._count)
        return matrix_of(word, other, shape, (same + prior) / (same + different + 1)) + matrix_of(every, every, shape)


def _spelled_alike(words: pl.Series, in_two_languages: bool) -> pl.DataFrame:
    """Forms of one stem, and spellings a slip apart. Another number is neither."""
    from rapidfuzz.distance import Prefix
    from rapidfuzz.process import cpdist

    texts, none = Texts.of(words), np.full(len(words), np.nan)
    grams = unit_rows(Cutter(texts, none, none).grams(np.arange(len(words), dtype=np.int32)))
    pairs = nearest_both_ways(grams, grams, NEAREST, POSTINGS)
    is_word = words.str.contains(f"^[a-z]{{{STEM},}}$").to_numpy()
    pairs = pairs[(pairs.left != pairs.right) & is_word[pairs.left] & is_word[pairs.right]]
    ends = words.gather(pairs.left), words.gather(pairs.right)
    shared = cpdist(ends[0].to_list(), ends[1].to_list(), scorer=Prefix.similarity).astype(np.int64)
    is_form = np.zeros(len(pairs), bool)
    for stem in (shared, shared - 1):  # both endings may start with one letter
        endings = (pl.select(pl.lit(end).str.slice(pl.Series(stem)).str.contains(f"^{ENDING}$")) for end in ends)
        is_form |= (stem >= STEM) & np.all([found.to_series() for found in endings], axis=0)
    edits = edit_similarities(texts, texts, pairs.left, pairs.right)
    is_slip = (shared > 0) & (edits >= LEAST_EDIT_SIMILARITY)
    is_form |= in_two_languages & (edits >= COGNATE)
    alike = pl.DataFrame({"word": pairs.left, "other": pairs.right, "prior": np.where(is_form, AS_FORM, AS_SLIP)})
    return alike.filter(is_form | is_slip)
