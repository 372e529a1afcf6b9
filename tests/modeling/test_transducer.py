import math
import random

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from toy import toy_rows

import morpholens
from morpholens.core.models.vocabulary import BOS, EOS, PAD
from morpholens.error_analysis.calibration import calibration_error, reliability
from morpholens.modeling.networks.edit_lattice import COPY, COPY_BIAS, DELETE, DOUBLE, FIRST_INSERTION, follow_edits
from morpholens.modeling.word_memory import WordMemory
from morpholens.systems.checkpoints import SHIPPED

A, B = 4, 5


def by_enumeration(logits, lemma, form):
    """The summed probability of every sequence of edits that writes `form`."""

    def rest(written, at):
        if written == len(form):
            return 1.0
        own = logits[written, at].clone()
        own[COPY] += COPY_BIAS
        if lemma[at] == EOS:
            own[[DOUBLE, DELETE]] = -math.inf
        chance, symbol = own.softmax(0).tolist(), form[written]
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
    assert ours == pytest.approx(math.log(by_enumeration(logits, lemma, form)), abs=0.01)


def test_a_training_row_has_the_relatives_that_it_would_have_if_it_were_new():
    rng, tags = random.Random(0), "xyz"
    stems = {"".join(rng.choices("abc", k=rng.randint(2, 5))) for _ in range(60)}
    rows = [(tag + stem, stem + rng.choice("def")) for stem in sorted(stems) for tag in rng.sample(tags, 2)]

    def relatives(known, source):
        memory = WordMemory([text for row in known for text in row], ord("x"), len(tags))
        return memory.relatives(*memory.parse(source))

    for row in rows:
        itself, *others = relatives(rows, row[0])
        assert itself.form == row[1]
        assert others == relatives([other for other in rows if other != row], row[0])[1:]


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
    assert "intervene on an lstm" in cli("intervene", run, toy_file, status=2).err


def test_its_probabilities_are_those_of_a_language_that_tosses_a_coin(tmp_path):
    rows = toy_rows(2000).assign(features="PL")
    rows["form"] = rows["lemma"] + np.random.default_rng(0).choice(["s", "en"], len(rows), p=[0.7, 0.3])
    result = morpholens.train(rows, tmp_path, epochs=2)
    new = sorted(set(toy_rows(300, 5)["lemma"]) - set(rows["lemma"]))
    scores = morpholens.score(tmp_path, new, "PL", [lemma + "s" for lemma in new])
    assert np.exp(scores).mean() == pytest.approx(0.7, abs=0.07)
    assert result["test"]["calibration_error"] < 0.12


def test_the_calibration_error_is_the_mean_gap():
    table = reliability(np.array([0.95] * 6 + [0.25] * 2), np.array([1, 1, 1, 1, 1, 0, 1, 0], bool))
    assert calibration_error(table) == pytest.approx((6 * (0.95 - 5 / 6) + 2 * 0.25) / 8)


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
        "dankers2021-lstm Katze FEM": "Katzen",
    }.items():
        found = cli("inflect", *arguments.split())
        assert (found.out, found.err) == (form + "\n", "")
    assert len(cli("wug", "dankers2021-lstm", "--json").json["rows"]) == 24 * 6
    assert sum(file.stat().st_size for file in SHIPPED.rglob("*")) < 25e6
    assert all((folder / "README.md").exists() for folder in SHIPPED.iterdir())
