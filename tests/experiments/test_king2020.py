from dataclasses import replace

import pandas as pd
import pytest

import morpholens
from morpholens.dataset_scripts.corpus import load_corpus
from morpholens.experiments import reproduction
from morpholens.experiments.king2020 import analyses as king2020
from morpholens.experiments.king2020.russian_sets import dictionary_verbs, treebank_nouns


def test_verbs_get_their_conjugation_and_the_shared_tasks_cells():
    verbs = dictionary_verbs(["молчать", "бросать", "дождаться", "стол"]).set_index(["lemma", "features"])
    assert len(verbs) == 18
    assert verbs.loc[("молчать", "V;PRS;IPFV;2;SG")].tolist() == ["молчишь", "i", "impf"]
    assert verbs.loc[("дождаться", "V;FUT;PFV;3;PL")].tolist() == ["дождутся", "e", "perf"]


def test_nouns_get_timberlakes_classes_from_any_treebank(tmp_path):
    nouns = [
        ("гостя", "гость", "Masc"),
        ("тетрадь", "тетрадь", "Fem"),
        ("окно", "окно", "Neut"),
        ("папу", "папа", "Masc"),
        ("имя", "имя", "Neut"),
    ]
    lines = [
        f"{i}\t{form}\t{lemma}\tNOUN\t_\tAnimacy=Inan|Case=Acc|Gender={g}|Number=Sing\t0\troot\t_\t_\n"
        for i, (form, lemma, g) in enumerate(nouns, 1)
    ]
    (tmp_path / "a.conllu").write_text("".join(lines) + "\n", encoding="utf-8")
    found = treebank_nouns([tmp_path / "a.conllu"])
    assert found["noun_class"].tolist() == ["IA", "IIIA", "IB", "II", "IIIB"]
    assert set(found["features"]) == {"N;ACC;SG"}


def test_reproduce_prints_every_table_beside_the_paper(shared, cli, tmp_path, monkeypatch):
    corpus = load_corpus(king2020.DATA)
    short = {name: rows[rows["form"].str.len() < 8] for name, rows in corpus.splits.items()}
    sizes = {"train": 256, "validation": 60, "test": 120}
    small = replace(corpus, splits={name: rows.sample(sizes[name], random_state=0) for name, rows in short.items()})
    for module in (king2020, reproduction):
        monkeypatch.setattr(module, "load_corpus", lambda _: small)
    nouns, verbs = king2020._secondary_sets(small, ())
    monkeypatch.setattr(king2020, "_secondary_sets", lambda *_: (nouns[::2], verbs[::5]))
    printed = cli("reproduce", "king2020", "--out", tmp_path, "--seeds", 2, "--epochs", 12, "--recipe", "fast").out
    assert all(title in printed for title, _ in king2020.SECTIONS.values())

    def exported(name):
        return pd.read_csv(next(tmp_path.glob(f"tables/{name}-*.tsv")), sep="\t")

    test = small.split("test")
    right = {}
    for name in ("base", "vectors"):
        by_seed = morpholens.load(tmp_path / name).raw().inflect_by_seed(test["lemma"], test["features"])
        right[name] = pd.DataFrame(by_seed).eq(test["form"], axis=0).to_numpy().mean()
    table = exported("accuracy-1").set_index(["models", "split"])
    ours = table.loc[("single", "test"), ["first_accuracy", "second_accuracy", "difference"]].tolist()
    assert ours == pytest.approx([right["base"], right["vectors"], right["vectors"] - right["base"]])
    assert 0 < right["base"] != right["vectors"]
    epochs = exported("epochs-1").set_index("system")
    best = morpholens.load(tmp_path / "vectors").history().groupby("seed")["accuracy"].max().mean()
    assert epochs.loc["vectors", ["accuracy", "early_accuracy"]].tolist() == pytest.approx([best, best])
    verdicts = exported("verdicts-2").set_index("what")
    assert verdicts.loc["single, test, without vectors", "verdict"] == "lower"
    found = exported("classifiers-1").iloc[0]
    assert float(found["accuracy"]) > float(found["majority_accuracy"]) + 0.1
    assert float(found["majority_accuracy"]) == pytest.approx(0.8, abs=0.05)
