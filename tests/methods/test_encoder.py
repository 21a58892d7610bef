import shutil
import sqlite3

import numpy as np
import pytest
import torch
import transformers
from methods.method_samples import write_bert

from samewise.compare.encoder import TextEncoder
from samewise.core.dense import unit
from samewise.core.errors import InputError

TEXTS = ["Georgia", "a", "", "154077", "Province of Georgia", "北京", "Georgia", "x " * 5000]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SAMEWISE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def encoded(folder, texts):
    """The vectors, and how many strings went through the model."""
    counts = [0]
    return TextEncoder(str(folder), progress=lambda stage, done, total: counts.append(total))(texts), counts[-1]


def test_a_vector_is_the_maximum_over_the_first_block(bert):
    tokeniser, model = transformers.AutoTokenizer.from_pretrained(bert), transformers.AutoModel.from_pretrained(bert)
    for text, vector in zip(TEXTS, encoded(bert, TEXTS)[0], strict=True):
        with torch.no_grad():
            pieces = tokeniser(text, truncation=True, max_length=384, return_tensors="pt")
            states = model(**pieces, output_hidden_states=True).hidden_states
        np.testing.assert_allclose(vector, states[1][0].amax(0), atol=3e-3)


def test_each_string_is_encoded_once_whatever_its_company(bert, cache, tmp_path):
    first, count = encoded(bert, TEXTS)
    assert count == len(set(TEXTS))
    again, count = encoded(shutil.copytree(bert, tmp_path / "moved"), [*TEXTS, "new"])
    assert count == 1
    assert np.array_equal(again[:-1], first)
    shutil.rmtree(cache)
    assert np.array_equal(encoded(bert, ["Armenia", "Georgia"])[0][1], first[0])


def test_other_weights_in_the_same_folder_are_encoded_afresh(tmp_path):
    before = encoded(write_bert(tmp_path / "bert"), ["Georgia"])[0]
    assert not np.allclose(encoded(write_bert(tmp_path / "bert", seed=1), ["Georgia"])[0], before)


def test_the_cache_format_stays(bert, cache):
    vector = encoded(bert, ["Georgia"])[0][0]
    (path,) = (cache / "encodings").glob("v1-*.sqlite")
    assert sqlite3.connect(path).execute("SELECT * FROM vectors").fetchall() == [
        ("Georgia", vector.astype("<f2").tobytes())
    ]
    path.write_text("not a database" * 100)
    with pytest.raises(InputError, match="Delete the file"):
        encoded(bert, ["Georgia"])


@pytest.mark.parametrize("lost", ["config.json", "model.safetensors", "vocab.txt"])
@pytest.mark.parametrize("damage", ["missing", "empty"])
def test_an_incomplete_folder_is_refused(bert, tmp_path, lost, damage):
    folder = shutil.copytree(bert, tmp_path / "bert")
    (folder / lost).unlink() if damage == "missing" else (folder / lost).write_bytes(b"")
    with pytest.raises(InputError, match="--encoder"):
        encoded(folder, ["Georgia"])


def test_a_model_that_cannot_be_downloaded_says_how_to_use_a_folder(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="--encoder FOLDER"):
        encoded("samewise-tests/never-downloaded", ["Georgia"])


def test_the_real_model_puts_like_names_together():
    vectors = unit(TextEncoder()(["Liverpool Football Club", "Liverpool F.C.", "Hans-Georg Gadamer"]))
    assert vectors.shape == (3, 768)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.02
