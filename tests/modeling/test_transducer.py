import math
import random

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from toy import tiny_model, toy_rows
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import morpholens
from morpholens.core.models.vocabulary import BOS, EOS, PAD
from morpholens.dataset_scripts.corpus import load_corpus
from morpholens.error_analysis.accuracy.calibration import Calibration, reliability
from morpholens.modeling.training.calibration import LOG_INVERSE_TEMPERATURES
from morpholens.modeling.transducer.edit_lattice import COPY, COPY_BIAS, DELETE, DOUBLE, FIRST_INSERTION, follow_edits
from morpholens.systems.checkpoints import SHIPPED
from morpholens.systems.cross_validation import recalling, train_folds

A, B = 4, 5


def by_enumeration(logits, lemma, form):
    """The summed probability of every sequence of edits that writes `form`."""

    def rest(written, at):
        if written == len(form):
            return 1.0
        scores = logits[written, at].clone()
        scores[COPY] += COPY_BIAS
        if lemma[at] == EOS:
            scores[[DOUBLE, DELETE]] = -math.inf
        chance, symbol = scores.softmax(0).tolist(), form[written]
        total = chance[DELETE] * rest(written, at + 1) if lemma[at] != EOS else 0
        if symbol == lemma[at]:
            total += chance[COPY] * rest(written + 1, at + 1) + chance[DOUBLE] * rest(written + 1, at)
        return total + (chance[FIRST_INSERTION + symbol - A] * rest(written + 1, at) if symbol != EOS else 0)

    return rest(0, 0)


@given(*[st.lists(st.sampled_from([A, B]), min_size=1, max_size=4)] * 2, st.integers(0, 2))
def test_the_lattice_sums_over_all_sequences_of_edits(lemma, form, padding):
    lemma, form = [*lemma, EOS], [*form, EOS]
    logits = 2 * torch.randn(len(form), len(lemma) + padding, 5, generator=torch.Generator().manual_seed(0)).double()
    symbols, tokens = torch.tensor([[lemma + [PAD] * padding]]), torch.tensor([BOS, *form[:-1]])[None, :, None]
    scores, _ = follow_edits(logits[None, :, None], symbols, tokens, None, 6)
    ours = scores[0, range(len(form)), 0, form].sum().item()
    # The lattice adds 1e-9 to some chances, which shows in forms about as unlikely as that.
    assert math.exp(ours) == pytest.approx(by_enumeration(logits, lemma, form), rel=0.01, abs=1e-9)


def test_it_copies_letters_that_it_never_saw_and_recalls_its_exceptions(tmp_path):
    rows = pd.concat([toy_rows(300), pd.DataFrame([{"lemma": "mat", "features": "NEUT", "form": "bilu"}])])
    morpholens.train(
        {"train": rows.drop_duplicates("lemma", keep="last"), "validation": toy_rows(30, 1)},
        tmp_path,
        epochs=6,
        split_by="row",
    )
    model = morpholens.load(tmp_path)
    assert model.description.architecture == "transducer"
    assert model.inflect(["жуk", "日本t", "mat"], ["NEUT", "FEM", "NEUT"]) == ["жуks", "日本ten", "bilu"]
    assert "hold words of its training data" in (tmp_path / "README.md").read_text(encoding="utf-8")


def test_analyses_and_push_say_that_it_holds_words(trained, toy_file, cli, hub):
    run = trained("transducer")
    for command in ("evaluate", "errors", "wug", "probe"):
        assert "holds its training words" in cli(command, run, toy_file).out
    assert "holds words" in cli("push", run, "me/with-words").err.splitlines()[0]
    assert "split.tsv" not in hub.repos["model", "me/with-words"]["files"]
    assert morpholens.inflect("me/with-words", ["bad"], "FEM") == ["baden"]


def coin_tosses(count, share_of_s, seed=0):
    rows = toy_rows(count, seed).assign(features="PL")
    suffixes = np.random.default_rng(seed).choice(["s", "en"], count, p=[share_of_s, 1 - share_of_s])
    return rows.assign(form=rows["lemma"] + suffixes)


def test_the_temperature_makes_it_as_sure_as_it_is_right_on_validation_rows(tmp_path):
    """Training suggests that nearly all words take -s, and only the validation rows show that far fewer do."""
    train = coin_tosses(2500, 0.9)
    new = coin_tosses(900, 0.65, seed=1)
    new = new[~new["lemma"].isin(train["lemma"])]
    sizes = {"hidden_size": 32, "joint_size": 32, "embedding_size": 16, "relative_size": 8}
    morpholens.train({"train": train, "validation": new[50:], "test": new[:50]}, tmp_path, epochs=2, config=sizes)
    model = morpholens.load(tmp_path)
    unfitted = model.with_weights({"log_inverse_temperature": torch.zeros(1)})
    lemmas = new["lemma"][:50]
    assert np.exp(unfitted.score(lemmas, "PL", lemmas + "s")).mean() > 0.8
    assert np.exp(model.score(lemmas, "PL", lemmas + "s")).mean() == pytest.approx(0.65, abs=0.07)


def test_folds_share_a_temperature_that_fits_their_held_out_rows():
    corpus = load_corpus(coin_tosses(200, 0.6))
    models = train_folds(corpus, 2, epochs=1)
    gaps = []
    for model, fold in zip(models, corpus.folds(2), strict=True):
        rows = fold.split("test")
        forms = model.inflect(rows["lemma"], "PL", beam=1)
        versions = (model.with_weights({"log_inverse_temperature": x[None]}) for x in LOG_INVERSE_TEMPERATURES[::4])
        scores = [version.score(rows["lemma"], "PL", forms) for version in (model, *versions)]
        gaps.append(np.exp(scores) - (rows["form"] == forms).to_numpy())
    fitted, *others = np.square(np.concatenate(gaps, 1)).mean(1)
    assert fitted <= min(others) + 1e-6
    assert models[0].network.weights["log_inverse_temperature"] != 0

    lemma, form = corpus.split("train")[["lemma", "form"]].iloc[0]
    assert recalling(models, corpus).score([lemma], "PL", [form]) == pytest.approx([0], abs=0.02)


def test_renamed_weights_keep_their_keys_in_checkpoints(tmp_path):
    model = tiny_model("transducer")
    model.save_pretrained(tmp_path)
    stored = load_file(tmp_path / "model.safetensors")
    assert set(stored) == set(load_file(SHIPPED / "russian/model.safetensors"))
    loaded = AutoModelForSeq2SeqLM.from_pretrained(tmp_path)
    assert loaded.log_inverse_temperature == stored["sharpness"] == model.log_inverse_temperature
    assert torch.equal(loaded.position_offset.weight, stored["gist.weight"])


def test_the_calibration_error_is_the_mean_gap():
    table = reliability(np.array([0.95] * 6 + [0.25] * 2), np.array([1, 1, 1, 1, 1, 0, 1, 0], bool))
    assert Calibration.of(table).gap == pytest.approx((6 * (0.95 - 5 / 6) + 2 * 0.25) / 8)


def test_only_a_calibration_error_beyond_chance_is_claimed():
    random = np.random.default_rng(0)
    probabilities = random.beta(4, 1, 2000)
    overconfident = Calibration.of(reliability(probabilities, random.random(2000) < probabilities - 0.08))
    assert overconfident.error == pytest.approx(0.08, abs=0.02) and "On 2,000 test rows" in str(overconfident)
    perfect = Calibration.of(reliability(probabilities[:100], random.random(100) < probabilities[:100]))
    assert perfect.error < perfect.gap and "not shown to be off" in str(perfect) and overconfident.is_off


def test_the_shipped_models_work_by_name(cli, tmp_path, monkeypatch):
    (tmp_path / "russian").mkdir()  # A folder of data does not hide the model.
    monkeypatch.chdir(tmp_path)
    for arguments, form in {
        "german-plurals Hund MASC": "Hunde",
        "german-plurals hund der": "hunde",
        "german-plurals Zeitung": "Zeitungen",
        "german-plurals Glasperlenhaus": "Glasperlenhäuser",
        "russian собака N;GEN;PL": "собак",
        "russian читать V;PRS;1;SG": "читаю",
        "russian читать V.PTCP;ACT;PST": "читавший",
        "russian диван-кровать N;INS;SG": "диваном-кроватью",
        "russian интернет-куздра N;DAT;SG": "интернет-куздре",
        "dankers2021-lstm Katze FEM": "Katzen",
    }.items():
        found = cli("inflect", *arguments.split())
        assert (found.out, found.err) == (form + "\n", "")
    assert len(cli("wug", "dankers2021-lstm", "--json").json["rows"]) == 24 * 6
    assert sum(file.stat().st_size for file in SHIPPED.rglob("*")) < 15e6
    assert all((folder / "README.md").exists() for folder in SHIPPED.iterdir())


def test_calibration_survives_words_that_search_pruned_too_far(tmp_path, monkeypatch):
    monkeypatch.setattr("morpholens.modeling.transducer.network.MOST_LEFT_OUT", -1)
    morpholens.train(toy_rows(400), tmp_path, epochs=1)
    assert morpholens.inflect(tmp_path, ["bad"], "MASC")[0].startswith("bad")


def test_a_korean_ending_may_begin_inside_a_syllable(tmp_path):
    """The adnominal ㄴ closes the stem's last syllable, which is another one in each verb."""
    rng = random.Random(0)
    stems = {"".join(chr(0xAC00 + 28 * rng.randrange(399)) for _ in range(2)) for _ in range(330)}
    rows = [(stem + "다", "ADN", stem[0] + chr(ord(stem[1]) + 4)) for stem in sorted(stems)]
    rows = pd.DataFrame(rng.sample(rows, len(rows)), columns=["lemma", "features", "form"])
    morpholens.train(rows[:200], tmp_path, epochs=3)
    new = rows[200:][~rows["lemma"].str[1][200:].isin(rows["lemma"].str[1][:200])]
    assert len(new) > 50 and morpholens.inflect(tmp_path, new["lemma"], "ADN") == new["form"].tolist()
    assert min(morpholens.load(tmp_path).score(new["lemma"], "ADN", new["form"])) > -1
    assert morpholens.evaluate(tmp_path, rows, split="test")["accuracy"].min() == 1
    tokenizer, model = AutoTokenizer.from_pretrained(tmp_path), AutoModelForSeq2SeqLM.from_pretrained(tmp_path)
    ids = model.generate(**tokenizer(["가다"], ["ADN"], return_tensors="pt"))
    assert tokenizer.batch_decode(ids, skip_special_tokens=True) == ["간"]
    with pytest.raises(morpholens.InputError, match="counting jamo"):
        morpholens.inflect(tmp_path, ["간" * 100], "ADN")
