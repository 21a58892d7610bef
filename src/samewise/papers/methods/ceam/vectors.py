"""Text vectors: fastText, trained on the texts at hand and then frozen. Unseen words have vectors too."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
import polars as pl
from gensim.models.fasttext import FastText, ft_ngram_hashes

from samewise.core.dense import Vectors, unit
from samewise.core.sparse import matrix_of

WIDTH = 100
GRAMS = 3, 5  # the shortest and the longest
MOST_BUCKETS = 50_000
MOST_WORDS = 200  # of one text
MOST_TEXTS = 50_000  # to train on
EPOCHS = 5
WORD = r"\w{1,60}(?:\.\d\w{0,20})*"  # a version stays whole
ARRAYS = "table", "rarity", "centre", "whitening"


@dataclass(frozen=True, eq=False)
class TextVectors:
    words: list[str]
    table: Vectors  # a row for each word, then one for each bucket of n-grams
    rarity: Vectors  # each word's weight in a text, and last that of an unseen word
    centre: Vectors
    whitening: Vectors

    @classmethod
    def train(cls, texts: Iterable[str], plain: bool = False) -> TextVectors:
        """With `plain`, a text is the mean of its words' vectors; else these are whitened and weighted by rarity."""
        sentences = _words(pl.Series(list(texts), dtype=pl.String)).list.join(" ").unique().sort()
        sample = np.random.default_rng(0).permutation(len(sentences))[:MOST_TEXTS]
        corpus = [sentence.split() for sentence in sentences.gather(sample) if sentence] or [["_"]]
        uses = pl.Series("word", [word for sentence in corpus for word in set(sentence)]).value_counts().sort("word")
        model = FastText(
            corpus,
            vector_size=WIDTH,
            min_n=GRAMS[0],
            max_n=GRAMS[1],
            bucket=min(4 * len(uses) + 100, MOST_BUCKETS),
            min_count=1,
            epochs=EPOCHS,
            workers=1,  # more would not give the same vectors twice
            seed=0,
        ).wv
        words = uses["word"].to_list()
        table = np.vstack([model.vectors_vocab[[model.key_to_index[word] for word in words]], model.vectors_ngrams])
        even = cls(words, table, np.ones(len(words) + 1, np.float32), np.zeros_like(table[0]), np.eye(WIDTH, dtype="f"))
        if plain:
            return even
        rarity = np.log1p(len(corpus) / np.append(uses["count"].to_numpy(), 1)).astype(np.float32)
        centre, whitening = _whitening(even._of_words(words))
        return replace(even, rarity=rarity, centre=centre, whitening=whitening)

    def of(self, texts: pl.Series) -> Vectors:
        """A vector of length 1 for each text; zeros for one without words."""
        used = _words(texts).to_frame("word").with_row_index().explode("word").drop_nulls()
        words = used["word"].unique().sort().to_list()
        rarity = self.rarity[[self._rows.get(word, -1) for word in words]]
        columns = used["word"].rank("dense").to_numpy() - 1
        weights = matrix_of(used["index"].to_numpy(), columns, (len(texts), len(words)), rarity[columns])
        return unit(weights @ unit((self._of_words(words) - self.centre) @ self.whitening))

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def _of_words(self, words: list[str]) -> Vectors:
        """The sum of each word's own row, if it has one, and the rows of its n-grams, at length 1."""
        known = len(self.words)
        parts = [[known + at for at in ft_ngram_hashes(word, *GRAMS, len(self.table) - known)] for word in words]
        for word, rows in zip(words, parts, strict=True):
            rows += [self._rows[word]] if word in self._rows else []
        owners = np.repeat(np.arange(len(words)), [len(rows) for rows in parts])
        members = matrix_of(owners, np.fromiter(chain.from_iterable(parts), np.int32), (len(words), len(self.table)))
        return unit(members @ self.table)


def opaque_vectors(ids: pl.Series) -> Vectors:
    """A random vector of length 1 for each id, the same in every run."""
    digests = b"".join(hashlib.shake_128(text.encode()).digest(WIDTH) for text in ids)
    return unit(np.frombuffer(digests, np.uint8).reshape(len(ids), WIDTH).astype(np.float32) - 127.5)


def _words(texts: pl.Series) -> pl.Series:
    return texts.str.to_lowercase().str.extract_all(WORD).list.head(MOST_WORDS)


def _whitening(vectors: Vectors) -> tuple[Vectors, Vectors]:
    """Trained on little text, fastText puts all words in nearly one direction. This spreads them again."""
    doubt = WIDTH / (len(vectors) + WIDTH)  # fewer words than dimensions say little of the spread
    centre = vectors.mean(axis=0, dtype=np.float64) * (1 - doubt**2)
    variances, axes = np.linalg.eigh((vectors - centre).T @ (vectors - centre) / len(vectors))
    variances = (1 - doubt) * variances.clip(0) + doubt * max(np.median(variances), doubt**2 * variances.mean())
    return centre.astype(np.float32), ((axes / np.sqrt(variances)) @ axes.T).astype(np.float32)
