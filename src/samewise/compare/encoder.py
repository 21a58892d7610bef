"""Texts as vectors, by a BERT-like model. Each distinct string is encoded once, ever. This needs PyTorch."""

from __future__ import annotations

import hashlib
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
import transformers
from platformdirs import user_cache_path
from safetensors import SafetensorError

from samewise.compare.meaning import MULTILINGUAL_ENCODER
from samewise.core.dense import Vectors
from samewise.core.errors import InputError
from samewise.core.progress import Progress, silent

DEFAULT_ENCODER = "google-bert/bert-base-cased"
CACHE_FORMAT = 1
MOST_PIECES = 384  # with [CLS] and [SEP]
MOST_CHARACTERS = 20 * MOST_PIECES  # spares the tokeniser what would be cut off anyway
TEXTS_A_COMMIT = 8192


class TextEncoder:
    """The papers' features: the first block, max-pooled. `name` is on the Hugging Face hub, or a folder."""

    settings: ClassVar[dict[str, Any]] = {"num_hidden_layers": 1}
    example, cache_prefix, pieces_a_batch = DEFAULT_ENCODER, "", 512

    def __init__(self, name: str | None = None, device: str = "cpu", progress: Progress = silent) -> None:
        self.name, self.device, self.progress = name or DEFAULT_ENCODER, device, progress

    def __call__(self, texts: Sequence[str]) -> Vectors:
        """A row for each text."""
        rows = defaultdict(list)
        for row, text in enumerate(texts):
            rows[text[:MOST_CHARACTERS]].append(row)
        vectors = np.empty((len(texts), self._parts[1].config.hidden_size), np.float32)
        with self._cache() as cache:
            missing = []
            for text, places in rows.items():
                if found := cache.execute("SELECT vector FROM vectors WHERE text = ?", (text,)).fetchone():
                    vectors[places] = np.frombuffer(found[0], "<f2")
                else:
                    missing.append(text)
            missing.sort(key=len)  # like lengths fill the batches
            for start in range(0, len(missing), TEXTS_A_COMMIT):
                fresh = []
                for text, vector in self._encode(missing[start : start + TEXTS_A_COMMIT]):
                    vectors[rows[text]] = vector
                    fresh.append((text, vector.tobytes()))
                with cache:
                    cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", fresh)
                self.progress("Encoding values", start + len(fresh), len(missing))
        return vectors

    @cached_property
    def fingerprint(self) -> str:
        """Of the weights and the vocabulary, so that a moved folder keeps its cache and a changed one does not."""
        tokeniser, model = self._parts
        digest = hashlib.sha256(repr(sorted(tokeniser.get_vocab().items())).encode())
        digest.update(repr(tokeniser.tokenize("Cased Évora 北京")).encode())
        for name, weights in sorted(model.state_dict().items()):
            if "pooler" not in name:  # unused, and drawn at random where the checkpoint has none
                digest.update(weights.numpy(force=True).tobytes())
        return digest.hexdigest()[:24]

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        try:
            with _quietly():
                model = transformers.AutoModel.from_pretrained(
                    self.name, use_safetensors=True, dtype=torch.float32, **self.settings
                )
                tokeniser = transformers.AutoTokenizer.from_pretrained(self.name)
        except (OSError, ValueError, SafetensorError) as error:
            raise InputError(
                f"the encoder {self.name!r} cannot be loaded: {str(error).strip().splitlines()[0]}",
                f"Check the name and the connection. Or run `hf download {self.example} --local-dir FOLDER` on a "
                "machine that is online, copy the folder here, and pass --encoder FOLDER.",
            ) from error
        if model.config.is_encoder_decoder or len(tokeniser) <= len(tokeniser.all_special_tokens):
            raise InputError(
                f"{self.name!r} is not a text encoder with its tokeniser",
                f"Pass --encoder a BERT-like model such as {self.example}, or a folder with all of its files.",
            )
        return tokeniser, model.to(self.device).eval()

    def _encode(self, texts: list[str]) -> Iterator[tuple[str, np.ndarray[Any, np.dtype[np.float16]]]]:
        """A batch has no padding, and its shape follows from its texts' length: no vector depends on its company."""
        tokeniser, model = self._parts
        longest = min(MOST_PIECES, getattr(model.config, "max_position_embeddings", MOST_PIECES + 2) - 2)
        by_length = defaultdict(list)
        for text, pieces in zip(texts, tokeniser(texts, truncation=True, max_length=longest)["input_ids"], strict=True):
            by_length[len(pieces)].append((text, pieces))
        for length, group in by_length.items():
            size = max(self.pieces_a_batch // length, 1)
            for start in range(0, len(group), size):
                names, batch = zip(*group[start : start + size], strict=True)
                full = list(chain(batch, [batch[0]] * (size - len(batch))))
                with torch.inference_mode():
                    states = model(input_ids=torch.tensor(full, device=self.device)).last_hidden_state
                yield from zip(names, self._pooled(states).numpy(force=True).astype("<f2"), strict=False)

    def _pooled(self, states: torch.Tensor) -> torch.Tensor:
        return states.amax(dim=1)

    @contextmanager
    def _cache(self) -> Iterator[sqlite3.Connection]:
        folder = Path(os.environ.get("SAMEWISE_CACHE") or user_cache_path("samewise")) / "encodings"
        path = folder / f"{self.cache_prefix}v{CACHE_FORMAT}-{self.fingerprint}.sqlite"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(path, timeout=60)) as cache:
                cache.execute("PRAGMA page_size = 16384")
                cache.execute("CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB NOT NULL)")
                yield cache
        except (OSError, sqlite3.Error) as error:
            remedy = "Delete the file, or set SAMEWISE_CACHE to a writable folder."
            raise InputError(f"the cache of encodings cannot be used: {error}", remedy, file=path) from error


class SentenceEncoder(TextEncoder):
    """The mean over the last block, which is how sentence-transformers trains most of its models."""

    settings: ClassVar[dict[str, Any]] = {}
    example, cache_prefix, pieces_a_batch = MULTILINGUAL_ENCODER, "sentences-", 128

    def _pooled(self, states: torch.Tensor) -> torch.Tensor:
        return states.mean(dim=1)


@contextmanager
def _quietly() -> Iterator[None]:
    """Loading one block of twelve makes transformers list the weights of the other eleven."""
    logging: Any = transformers.logging
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
