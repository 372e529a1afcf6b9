import gzip
import json
import pickle
import random
import string

import fasttext
import numpy as np
import pandas as pd
import pytest
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, BertConfig, BertModel, BertTokenizer, pipeline

import morpholens
from morpholens import InputError
from morpholens.core.models.answers import vote
from morpholens.modeling.vectors import open_vectors, reopen_vectors


def save_word2vec(path, vectors, binary=False, header=True):
    lines = [b"%d %d" % (len(vectors), len(next(iter(vectors.values()))))] * header
    for word, vector in vectors.items():
        numbers = np.float32(vector).tobytes() if binary else " ".join(map(str, vector)).encode()
        lines.append(word.encode() + b" " + numbers)
    content = b"\n".join(lines) + b"\n"
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)


def test_a_model_uses_its_vectors_for_unseen_lemmas_and_never_goes_without(tmp_path, monkeypatch):
    rng = random.Random(0)
    animate = {"".join(rng.choices("bdkmt", k=5)): rng.random() < 0.5 for _ in range(500)}
    rows = pd.DataFrame([(w, "ACC", w + "a" * a) for w, a in animate.items()], columns=["lemma", "features", "form"])
    file, run = tmp_path / "private/words.vec", tmp_path / "run"
    file.parent.mkdir()
    save_word2vec(file, {w: [1.0 if a else -1.0] * 6 + [rng.random()] for w, a in list(animate.items())[20:]})
    result = morpholens.train(rows, run, architecture="med", vectors=file, epochs=15)
    assert result["test"]["accuracy"] > 0.85  # Spelling alone gives a half.
    assert 0.9 < result["vector_coverage"] < 1
    assert all(b"private" not in path.read_bytes() for path in run.iterdir())
    for load in (morpholens.load, AutoModelForSeq2SeqLM.from_pretrained):
        with pytest.raises(InputError, match=r"words\.vec.*--vectors"):
            load(run)
    lemmas = list(animate)[:40]

    class Run:
        vectors = file

        def __fspath__(self):
            return str(run)

    forms = morpholens.load(Run()).inflect(lemmas, "ACC")
    model, tokenizer = (
        AutoModelForSeq2SeqLM.from_pretrained(run, vector_file=str(file)),
        AutoTokenizer.from_pretrained(run),
    )
    assert (
        tokenizer.batch_decode(
            model.generate(**tokenizer(lemmas, "ACC", return_tensors="pt")), skip_special_tokens=True
        )
        == forms
    )
    monkeypatch.chdir(file.parent)
    assert [
        r["prediction"]
        for r in pipeline("inflection", model=str(run))([{"lemma": w, "features": "ACC"} for w in lemmas])
    ] == forms
    file.write_text(file.read_text().replace("-1.0", "-2.0"))
    with pytest.raises(InputError, match="not the file"):
        morpholens.load(run)


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.txt", {}), ("a.bin", {"binary": True}), ("a.vec.gz", {}), ("a.txt", {"header": False})],
)
def test_word2vec_files(tmp_path, name, options):
    save_word2vec(tmp_path / name, {"ёж_NOUN": [3.0, 4.0], "дом": [0.0, -2.0]}, **options)
    found = open_vectors(str(tmp_path / name))(["еж", "Дом", "нет"]) / 2**0.5
    np.testing.assert_allclose(found, [[0.6, 0.8], [0, -1], [0, 0]], atol=1e-6)


@pytest.mark.parametrize("binary", [False, True])
def test_a_word_cut_inside_a_character_is_passed_over_and_another_encoding_refused(tmp_path, binary):
    def file_of(*words):
        lines = [b"%d 2\n" % len(words)]
        for sign, word in zip((-1, 1), words, strict=True):
            vector = np.float32([sign, sign]).tobytes() if binary else b"%d %d" % (sign, sign)
            lines.append(word + b" " + vector + b"\n")
        (tmp_path / "words").write_bytes(b"".join(lines))
        return str(tmp_path / "words")

    assert open_vectors(file_of("дома".encode()[:-1], "дом".encode()))(["дом"]).tolist() == [[1, 1]]
    with pytest.raises(InputError, match="not in UTF-8"):
        open_vectors(file_of("Bäume".encode("latin-1"), b"Baum"))


def test_pickled_vectors_find_further_lemmas():
    vectors = open_vectors("stemmed:navec")
    assert np.array_equal(pickle.loads(pickle.dumps(vectors))(["собаками"]), vectors(["собаками"]))


@pytest.mark.parametrize(("shortest", "longest"), [(3, 6), (1, 2)])
def test_a_fasttext_model_gives_the_vectors_that_fasttext_does(tmp_path, shortest, longest):
    (tmp_path / "text").write_text("hund katze ёжик bäume\n" * 50, encoding="utf-8")
    sizes = {"dim": 4, "bucket": 50, "minn": shortest, "maxn": longest}
    model = fasttext.train_unsupervised(str(tmp_path / "text"), **sizes, epoch=1, thread=1, verbose=0)
    model.save_model(str(tmp_path / "m.bin"))
    words = ["hund", "ёжик", "seehund", "ёжики"]
    expected = np.stack([model[word] for word in words])
    expected /= np.sqrt((expected**2).mean(1, keepdims=True))
    np.testing.assert_allclose(open_vectors(str(tmp_path / "m.bin"))(words), expected, atol=1e-5)
    for size in (50, 110, 400):
        (tmp_path / "cut.bin").write_bytes((tmp_path / "m.bin").read_bytes()[:size])
        with pytest.raises(InputError, match="not a word2vec"):
            open_vectors(str(tmp_path / "cut.bin"))


@pytest.mark.parametrize("content", [b"", b"lemma\tform\n", b"3 2\na 1 2\n", b"a 1 2\nb 1\n", b"a nan 1\n"])
def test_a_wrong_or_incomplete_file_is_refused(tmp_path, content):
    (tmp_path / "words").write_bytes(content)
    with pytest.raises(InputError, match="not a word2vec"):
        open_vectors(str(tmp_path / "words"))


def test_navec_and_its_stemmed_control():
    plain, stemmed = open_vectors("navec"), open_vectors("stemmed:navec")
    assert plain.covers(["студент", "ыыыщщ"]).tolist() == [True, False]
    assert not np.allclose(*plain(["студент", "студентами"]))
    assert np.array_equal(*stemmed(["студент", "студентами"]))


def test_an_encoder_is_pinned_to_its_revision(hub):
    tokenizer = BertTokenizer(
        {
            t: i
            for i, t in enumerate(
                [
                    "[PAD]",
                    "[UNK]",
                    "[CLS]",
                    "[SEP]",
                    "[MASK]",
                    *string.ascii_lowercase,
                    *(f"##{c}" for c in string.ascii_lowercase),
                ]
            )
        }
    )
    encoder = BertModel(
        BertConfig(vocab_size=57, hidden_size=8, num_hidden_layers=1, num_attention_heads=2, intermediate_size=8)
    ).eval()
    encoder.push_to_hub("me/encoder")
    tokenizer.push_to_hub("me/encoder")
    vectors = open_vectors("me/encoder")
    record = json.loads(json.dumps(vectors.record))
    assert (record["name"], len(record["revision"])) == ("me/encoder", 40)
    with torch.no_grad():
        mean = encoder(**tokenizer("ab", return_tensors="pt")).last_hidden_state[0].mean(0)
    np.testing.assert_allclose(
        reopen_vectors(record)(["longer", "ab"])[1], mean / mean.square().mean().sqrt(), atol=1e-5
    )


def test_seeds_vote_on_whole_forms():
    assert vote([["a", "x"], ["b", "y"], ["b", "z"]]) == ["b", "x"]
