"""What a user of release 0.1.0 does. `make_fixtures.py` records the release's results, and the tests compare today's.

Everything here uses documented names only, and runs in a copy of `stored/`.
"""

import contextlib
import io
import json
import numbers
import shlex
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, pipeline

import morpholens
import morpholens.modeling
from morpholens.cli import run

HERE = Path(__file__).parent
STORED = HERE / "stored"

# Lemma, features and a form to score. No toy table has an x.
NOUNS = [("hund", "MASC", "hunde"), ("dal", "FEM", "dalen"), ("tom", "NEUT", "toms"), ("max", "FEM", "maxen")]
VERBS = [("t͡ʃaːl", "V;PST", "t͡ʃaːlt͡ʃi"), ("kʷim", "V;PRS", "kʷimaː"), ("makʷ", "V;PST", "makʷt͡ʃi")]
SPACED = [("t͡ʃ aː l", "V;PST", "t͡ʃ aː l t͡ʃ i"), ("kʷ i m", "V;PRS", "kʷ i m aː")]
GERMAN = [("Hund", "MASC", "Hunde"), ("Katze", "FEM", "Katzen"), ("Buch", "NEUT", "Bücher"), ("Bral", "NEUT", "Brals")]

# For each model, the arguments of `load`, its words, and the data that it is evaluated on.
MODELS = {
    "transducer": ({"model": "models/transducer"}, NOUNS, "nouns.tsv"),
    "lstm": ({"model": "models/lstm"}, NOUNS, "nouns.tsv"),
    "bilstm-attention": ({"model": "models/bilstm-attention"}, NOUNS, "nouns.tsv"),
    "med": ({"model": "models/med"}, NOUNS, "nouns.tsv"),
    "analogy": ({"model": "models/analogy"}, NOUNS, "nouns.tsv"),
    "atp": ({"model": "models/atp"}, NOUNS, "nouns.tsv"),
    "majority": ({"model": "models/majority"}, NOUNS, "nouns.tsv"),
    "seeds": ({"model": "models/seeds"}, NOUNS, "nouns.tsv"),
    "one-seed": ({"model": "models/seeds/seed-4"}, NOUNS, "nouns.tsv"),
    "kept-epoch": ({"model": "models/seeds", "epoch": 1}, NOUNS, "nouns.tsv"),
    "kept-epoch-folder": ({"model": "models/seeds/seed-3/epoch-1"}, NOUNS, None),
    "one-fold": ({"model": "models/folds/fold-2"}, NOUNS, None),
    "graphemes": ({"model": "models/graphemes"}, VERBS, "verbs.tsv"),
    "graphemes-analogy": ({"model": "models/graphemes-analogy"}, VERBS, "verbs.tsv"),
    "inventory-atp": ({"model": "models/inventory-atp"}, VERBS, "verbs.tsv"),
    "spaces-majority": ({"model": "models/spaces-majority"}, SPACED, "spaced.tsv"),
    "weights-and-variants": ({"model": "models/weighted"}, NOUNS, "counted.tsv"),
    "vectors": ({"model": "models/vectors", "vectors": "vectors/lemmas.vec"}, NOUNS, "nouns.tsv"),
    "save-pretrained": ({"model": "models/save-pretrained"}, NOUNS, None),
    "german-plurals": ({"model": "german-plurals"}, GERMAN, None),
    "dankers2021-lstm": ({"model": "dankers2021-lstm"}, [(a.lower(), b, c.lower()) for a, b, c in GERMAN], None),
}
CHECKPOINTS = [
    "transducer", "lstm", "bilstm-attention", "med", "one-seed", "kept-epoch-folder", "one-fold", "graphemes",
    "vectors", "save-pretrained", "german-plurals", "dankers2021-lstm",
]  # fmt: skip
FIGURES = [
    "total", "accuracy", "any_variant_accuracy", "token_accuracy", "last_letter_accuracy", "class_accuracy",
    "edit_distance",
]  # fmt: skip

# Evaluations that rest on more than the weights. None of their rows is a training row.
EVALUATIONS = {
    "out-of-fold": ("models/folds", None, {}),
    "grown-table": ("models/weighted", "counted-grown.tsv", {}),
    "exported-data": ("models/analogy", "export", {}),
    "saved-predictions": ("predictions.tsv", "nouns.tsv", {"language": "de"}),
    "vote": ("models/seeds", "nouns.tsv", {"vote": True}),
}
SPLITS = {
    "by-lemma": ("nouns.tsv", {}),
    "another-seed": ("nouns.tsv", {"split_seed": 7}),
    "by-row": ("verbs.tsv", {"split_by": "row"}),
    "by-column": ("counted.tsv", {"split_by": "village", "weight": "frequency", "variants": "/"}),
}

# Without noise, so that it does not matter how many processes share a batch.
SMALL = {"embedding_size": 8, "hidden_size": 8, "dropout": 0.0}
QUIET = {"symbol_hiding": 0.0, "memory_hiding": 0.0, "paradigm_hiding": 0.0, "answer_hiding": 0.0}
INTERRUPTED = {
    "lstm-seeds": {"data": "nouns.tsv", "architecture": "lstm", "seeds": 2, "epochs": 3, "config": SMALL},
    "med-paper": {"data": "nouns.tsv", "architecture": "med", "recipe": "paper", "epochs": 3, "config": SMALL},
    "transducer": {"data": "few.tsv", "epochs": 3, "config": SMALL | QUIET | {"joint_size": 8, "relative_size": 4}},
}
STUDY = {"data": "few.tsv", "out": "interrupted/study", "model": "models/few"}


def columns_of(name):
    """A model's lemmas, features and forms."""
    return map(list, zip(*MODELS[name][1], strict=True))


def answers(name):
    model, (lemmas, features, forms) = morpholens.load(**MODELS[name][0]), columns_of(name)
    ranked = model.n_best(lemmas, features, 3)
    found = {
        "inflect": model.inflect(lemmas, features),
        "greedy": model.inflect(lemmas, features, beam=1),
        "raw": model.raw().inflect(lemmas, features),
        "n_best": [[[candidate.form, candidate.log_probability] for candidate in row] for row in ranked],
        "score": model.score(lemmas, features, forms),
        "by_seed": {str(seed): best for seed, best in model.inflect_by_seed(lemmas, features).items()},
    }
    if data := MODELS[name][2]:
        found["evaluate"] = figures(model, data, {})
    return found


def transformers_answers(name):
    arguments, (lemmas, features, forms) = MODELS[name][0], columns_of(name)
    folder = arguments["model"] if "/" in arguments["model"] else morpholens.load(name).source.folders[0]
    options = {"vector_file": arguments["vectors"]} if "vectors" in arguments else {}
    model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(folder, **options), AutoTokenizer.from_pretrained(folder)
    batch = tokenizer(lemmas[:3], features[:3], padding=True, return_tensors="pt")
    labelled = tokenizer(lemmas[:1], features[:1], text_target=forms[:1], return_tensors="pt")
    inflect = pipeline("inflection", model=str(folder), model_kwargs=options, device="cpu")
    rows = [{"lemma": lemma, "features": cell} for lemma, cell in zip(lemmas, features, strict=True)]
    with torch.no_grad():
        return {
            "generate": tokenizer.batch_decode(model.generate(**batch), skip_special_tokens=True),
            "labels": labelled["labels"].tolist(),
            "loss": model(**labelled).loss.item(),
            "pipeline": inflect(rows),
            "pipeline_n_best": inflect(rows[0], n_best=2),
        }


def figures(system, data, options):
    """The metrics of all rows and of each class, for the system and each of its seeds."""
    table = morpholens.evaluate(system, data, **options)
    return {
        f"{'system' if pd.isna(row['seed']) else row['seed']}, {row['by']}, {row['group']}": {
            name: float(row[name]) for name in FIGURES if name in row and pd.notna(row[name])
        }
        for row in table.to_dict("records")
        if row["by"] == "all" or pd.isna(row["seed"])
    }


def rows_by_split(data):
    return {
        split: sorted(" ".join(row[name] for name in ("lemma", "features", "form")) for row in rows)
        for split, rows in data.items()
    }


def split_of(name, out):
    """The held-out rows that a file gets, and the checksum by which a model knows that data again."""
    data, options = SPLITS[name]
    rows = rows_by_split(morpholens.load_data(data, **options))
    morpholens.train(data, out, architecture="majority", **options)
    checksum = read_json(Path(out, "config.json"))["data"]["checksum"]
    return rows | {"train": len(rows["train"]), "checksum": checksum}


def training_outcome(folder):
    """Each seed's loss by epoch, and its scores of some rows."""
    rows, found = pd.read_csv("few.tsv", sep="\t").head(8), []
    for checkpoint in morpholens.load(folder).source.folders:
        losses = [row["loss"] for row in read_json(checkpoint / "history.json")["epochs"]]
        found.append({"losses": losses, "scores": morpholens.score(checkpoint, *(rows[name] for name in rows))})
    return found


def read_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def shape(value, path=""):
    """Every column and key in a result, with the kind of thing that it holds. Missing values have no kind."""
    if isinstance(value, pd.DataFrame):
        return {f"{path}: DataFrame"} | shape(value.to_dict("records"), path) | shape(value.attrs, f"{path}.attrs")
    if isinstance(value, datasets.DatasetDict):
        return {f"{path}: DatasetDict"} | shape({split: rows[0] for split, rows in value.items()}, path)
    if isinstance(value, dict) and path.endswith(".f1"):  # Its keys are the classes that a new model happens to give.
        return shape(list(value.values()), f"{path}.CLASS")
    if isinstance(value, dict):
        return {line for key, item in value.items() for line in (f"{path}.{key}", *shape(item, f"{path}.{key}"))}
    if isinstance(value, list | tuple):
        return {line for item in value for line in shape(item, f"{path}[]")}
    if isinstance(value, np.ndarray):
        return {f"{path}: array {value.shape}"}
    if pd.isna(value):
        return set()
    kinds = {"truth": bool | np.bool_, "number": numbers.Number, "text": str, "Path": Path}
    return {f"{path}: {next(kind for kind, types in kinds.items() if isinstance(value, types))}"}


# Between them, the calls of a function pass all of its keywords. Many hide behind ** in its signature.
READING = {
    "language": "de", "columns": None, "encoding": "utf-8", "cells": None, "segments": None, "vowels": None,
    "variants": None, "weight": None, "log_weight": False, "split_by": None, "split_seed": None,
}  # fmt: skip
SCORING = READING | {"split": "test", "cell": None, "beam": 5, "vectors": None}
ANALYSING = READING | {"cell": None, "classes": None, "epoch": None, "overwrite": True}
CALLS = {
    "load_data": lambda: morpholens.load_data("counted.tsv", **READING),
    "load_data-frame": lambda: morpholens.load_data(pd.read_csv("few.tsv", sep="\t")),
    "data_list": lambda: morpholens.data_list(),
    "data_show": lambda: morpholens.data_show("nouns.tsv", cell=None, classes=None, **READING),
    "data_export": lambda: morpholens.data_export("nouns.tsv", "new/export", overwrite=False, **READING),
    "train": lambda: morpholens.train(
        "few.tsv", "new/run", architecture="lstm", recipe="fast", seeds=2, seed=5, epochs=1, keep_epochs=True,
        vectors=None, config={"hidden_size": 8}, folds=None, classes=None, resume=False, overwrite=False, **READING,
    ),
    "train-folds": lambda: morpholens.train("few.tsv", "new/folds", architecture="analogy", folds=2, language="de"),
    "inflect": lambda: morpholens.inflect("models/lstm", ["dal"], ["FEM;ODD"], beam=2, ignore_unseen_tags=True),
    "score": lambda: morpholens.score("models/lstm", ["dal"], "FEM;ODD", ["dalen"], ignore_unseen_tags=True),
    "evaluate": lambda: morpholens.evaluate(
        "models/seeds", "nouns.tsv", by=["class", "feature", "cell", "length"], classes=None, vote=False, **SCORING
    ),
    "evaluate-counted": lambda: morpholens.evaluate("models/weighted", "counted.tsv", by=["village"]),
    "evaluate-folds": lambda: morpholens.evaluate("models/folds"),
    "evaluate-frame": lambda: morpholens.evaluate(pd.read_csv("russian.tsv", sep="\t")),
    "compare": lambda: morpholens.compare("models/seeds", "models/analogy", "nouns.tsv", vote=False, **SCORING),
    "errors": lambda: morpholens.errors(
        "models/seeds", "nouns.tsv", paradigms="few.tsv", classes=None, out="new/errors.html", overwrite=True, **SCORING
    ),
    "errors-russian": lambda: morpholens.errors("russian.tsv", language="ru"),
    "wug": lambda: morpholens.wug(
        "models/lstm", "nouns.tsv", input=None, swap=["MASC", "FEM"], lengthen=["ba"], vectors=None,
        out="new/wug.xlsx", **ANALYSING,
    ),
    "wug-seeds": lambda: morpholens.wug("models/seeds", cell="NEUT", epoch=1),
    "wug-invented": lambda: morpholens.wug("models/graphemes-analogy", "verbs.tsv", cell="V;PST"),
    "wug-speakers": lambda: morpholens.wug("models/analogy", input="wugs.csv"),
    "probe": lambda: morpholens.probe(
        "models/lstm", "nouns.tsv", label=None, over_epochs=[], word="hund", features="MASC", map_words=5,
        vectors=None, out="new/probes.tsv", **ANALYSING,
    ),
    "intervene": lambda: morpholens.intervene("models/lstm", "nouns.tsv", alpha=None, out=None, **ANALYSING),
    "intervene-word": lambda: morpholens.intervene("models/lstm", "nouns.tsv", word="dam", features="MASC", to="-s"),
    "activations": lambda: [
        {"tokens": word.tokens, "values": word.values}
        for model, epoch in (("models/lstm", None), ("models/transducer", None), ("models/seeds", 1))
        for word in morpholens.activations(model, ["hund"], ["MASC"], epoch=epoch)
    ],
    "fill": lambda: morpholens.fill(
        "wide.tsv", "new/filled.xlsx", folds=2, epochs=1, overwrite=False, language=None, columns=None,
        encoding="utf-8", cells="SG,PL", segments=None, vowels=None, variants=None,
    ),
}  # fmt: skip
COMMANDS = [
    "data list --json",
    "data show nouns.tsv --language de --json",
    "train few.tsv --out new/majority --architecture majority --majority-by letters --final-letters 1 --language de "
    "--json",
    "evaluate models/seeds nouns.tsv --by class --by feature --json",
    "evaluate models/weighted counted.tsv --json",
    "compare models/seeds models/analogy nouns.tsv --json",
    "errors models/lstm nouns.tsv --json",
    "wug models/analogy nouns.tsv --swap MASC,FEM --lengthen ba --json",
    "probe models/lstm nouns.tsv --word hund --features MASC --json",
    "intervene models/lstm nouns.tsv --alpha 2 --json",
    "fill wide.tsv --out new/filled.tsv --folds 2 --epochs 1 --json",
]
# Programs read these commands' text, too.
PRINTING = [
    "inflect models/transducer hund MASC",
    "inflect models/transducer --input few.tsv",
    "inflect models/transducer --input few.tsv --submission",
    "inflect models/transducer hund MASC --n-best 3",
    "score models/transducer --input few.tsv",
]


def printed(command):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert run(shlex.split(command)) == 0
    return out.getvalue()


def printed_cells(command):
    rows = [line.split("\t") for line in printed(command).splitlines()]
    return [[float(cell) if cell[:1] == "-" else cell for cell in row] for row in rows]
