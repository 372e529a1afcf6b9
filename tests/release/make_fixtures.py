"""Writes `stored/` and `recorded/`. With commit 6d493a8 installed, run it from `tests`:

    OMP_NUM_THREADS=1 python -m release.make_fixtures

Its output stands for what users have on their disks. Never make it again with later code to get a test to pass.
"""

import contextlib
import inspect
import itertools
import json
import logging
import random
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import datasets
import pandas as pd
from release import usage
from release.usage import HERE, STORED
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
from typer.main import get_command

import morpholens
from morpholens.cli import app

RELEASE = "6d493a8"
ROW = ["lemma", "features", "form"]
METHODS = ("inflect", "n_best", "score", "inflect_by_seed", "raw")


def git(*arguments):
    return subprocess.run(["git", *arguments], cwd=HERE.parents[1], check=True, capture_output=True).stdout


def check_installed():
    """Refuses any code but the release's."""
    package = Path(morpholens.__file__).parent
    for name in git("ls-tree", "-r", "--name-only", RELEASE, "app", "experiments", "modeling").decode().splitlines():
        places = package / name.removeprefix("app/"), package.parent / name
        if not any(file.is_file() and file.read_bytes() == git("show", f"{RELEASE}:{name}") for file in places):
            raise SystemExit(f"{name} is not that of {RELEASE}; install that commit")


def save(rows, columns, name):
    pd.DataFrame(rows, columns=columns).to_csv(name, sep="," if name.endswith(".csv") else "\t", index=False)


def write_tables():
    """Nouns take a suffix by gender, with exceptions. Verbs have symbols of several characters."""
    rng = random.Random(0)
    lemmas = [a + b + c for a in "bdhklmnt" for b in "aeiou" for c in "bdklmnst"]
    rng.shuffle(lemmas)
    nouns = []
    for lemma in lemmas:
        gender = rng.choice(["MASC", "FEM", "NEUT"])
        suffix = {"FEM": "en", "NEUT": "s", "MASC": "" if lemma.endswith("l") else "e"}[gender]
        nouns.append((lemma, gender, lemma + (rng.choice(["en", "s", "e"]) if rng.random() < 0.2 else suffix)))
    save(nouns, ROW, "nouns.tsv")
    save(nouns[:20], ROW, "few.tsv")

    counted = [
        (lemma, gender, form + f"/{lemma}er" * (i % 3 == 0), rng.randint(1, 90), f"v{i % 12}")
        for i, (lemma, gender, form) in enumerate(nouns[:160])
    ]
    save(counted[:120], [*ROW, "frequency", "village"], "counted.tsv")
    save(counted, [*ROW, "frequency", "village"], "counted-grown.tsv")

    consonants, verbs = ["t͡ʃ", "kʷ", "m", "l", "t"], []
    vowels = ["aː", "a", "i"]
    for stem in rng.sample(list(itertools.product(consonants, vowels, consonants, vowels, consonants)), 60):
        verbs += [(stem, "V;PST", (*stem, "t͡ʃ", "i")), (stem, "V;PRS", (*stem, "kʷ" if stem[-1] == "l" else "aː"))]
    for name, space in (("verbs.tsv", ""), ("spaced.tsv", " ")):
        save([(space.join(stem), cell, space.join(form)) for stem, cell, form in verbs], ROW, name)
    Path("sounds.txt").write_text(" ".join(consonants + vowels) + "\n", encoding="utf-8")
    save([("past", "~", "~t͡ʃi"), ("long", "~", "~aː")], ["class", "lemma", "form"], "classes.tsv")

    wide = [(lemma, "thing", lemma + "a", lemma + "en") for lemma in lemmas[:5]]
    wide += [("bam", "blank", "bama", ""), ("tus", "slip", "tusa", "kolo")]
    save(wide, ["lemma", "gloss", "SG", "PL"], "wide.tsv")
    wugs = [(lemma, "NEUT", lemma + end, rng.randint(1, 9)) for lemma in ("bnal", "klot", "snik") for end in ("e", "s")]
    save(wugs, [*ROW, "speakers"], "wugs.csv")
    russian = [
        ("держаться", "V;PRS;2;SG", "держишься", "держаешься"),
        ("кот", "N;ACC;PL", "котов", "коты"),
        ("стол", "N;GEN;SG", "стола", "стола"),
    ]
    save(russian, [*ROW, "prediction"], "russian.tsv")

    known = ["hund", "dal", *(lemma for lemma in lemmas[:200] if lemma not in ("dal", "tom"))]
    lines = [" ".join([lemma, *(f"{rng.gauss(0, 1):.2f}" for _ in range(4))]) for lemma in known]
    Path("vectors").mkdir()
    Path("vectors/lemmas.vec").write_text("\n".join([f"{len(known)} 4", *lines, ""]), encoding="utf-8")


def train_models():
    def train(name, data="nouns.tsv", **options):
        language = {} if "segments" in options else {"language": "de"}
        morpholens.train(data, f"models/{name}", **language, **options)

    small = {"embedding_size": 8, "hidden_size": 12, "dropout": 0.0}
    transducer = {"config": small | {"hidden_size": 8, "joint_size": 8, "relative_size": 4}, "epochs": 2}
    train("transducer", **transducer)
    train("lstm", architecture="lstm", epochs=150, config=small | {"hidden_size": 24, "input_feeding": True})
    train("bilstm-attention", architecture="bilstm-attention", epochs=60, config=small | {"hidden_size": 8})
    train("med", architecture="med", epochs=60, config=small)
    for name in ("analogy", "atp", "majority"):
        train(name, architecture=name)
    train("few", "few.tsv", architecture="analogy")
    train("built-in-data", "german-nouns", architecture="majority", config={"by": "features"})
    train("seeds", seeds=2, seed=3, keep_epochs=True, **transducer)
    train("folds", "counted.tsv", folds=2, variants="/", **transducer)
    train("graphemes", "verbs.tsv", segments="graphemes", **transducer)
    train("graphemes-analogy", "verbs.tsv", segments="graphemes", architecture="analogy")
    train(
        "inventory-atp", "verbs.tsv", segments="sounds.txt", vowels="a,aː,i", classes="classes.tsv", architecture="atp"
    )
    train("spaces-majority", "spaced.tsv", segments="spaces", architecture="majority")
    train("weighted", "counted.tsv", weight="frequency", log_weight=True, variants="/", split_seed=3, **transducer)
    train("vectors", vectors="vectors/lemmas.vec", **transducer)
    for auto in (AutoModelForSeq2SeqLM, AutoTokenizer):
        auto.from_pretrained("models/med").save_pretrained("models/save-pretrained")
    morpholens.data_export("nouns.tsv", "export", language="de")
    tested = morpholens.load_data("nouns.tsv")["test"].to_pandas()
    with tempfile.TemporaryDirectory() as folder:
        save(tested, ["lemma", "features"], f"{folder}/test.tsv")
        usage.printed(f"inflect models/med --input {folder}/test.tsv --out predictions.tsv")


@contextlib.contextmanager
def interrupted_at(text):
    """As if the user pressed Ctrl-C on seeing this message."""

    def press(record):
        if text in record.getMessage():
            raise KeyboardInterrupt

    logger, handler = logging.getLogger("morpholens"), logging.Handler()
    handler.emit = press
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with contextlib.suppress(KeyboardInterrupt):
            yield
            raise SystemExit(f"never saw {text!r}")
    finally:
        logger.removeHandler(handler)


def interrupt():
    for name, options in usage.INTERRUPTED.items():
        with interrupted_at("epoch 2/"):  # The state of the first epoch is on disk.
            morpholens.train(out=f"interrupted/{name}", **options)
    with interrupted_at("Analysing: accuracy"):
        morpholens.study(**usage.STUDY)


def record_answers():
    for name, options in usage.INTERRUPTED.items():
        morpholens.train(out=f"unbroken/{name}", **options)
    report = morpholens.study(**usage.STUDY | {"out": "unbroken/study"})
    return {
        "models": {name: usage.answers(name) for name in usage.MODELS},
        "transformers": {name: usage.transformers_answers(name) for name in usage.CHECKPOINTS},
        "evaluations": {name: usage.figures(*arguments) for name, arguments in usage.EVALUATIONS.items()},
        "splits": {name: usage.split_of(name, f"splits/{name}") for name in usage.SPLITS},
        "export": usage.rows_by_split(datasets.load_dataset("export")),
        "unbroken": {name: usage.training_outcome(f"unbroken/{name}") for name in usage.INTERRUPTED},
        "sections": re.findall(r'<section id="([^"]+)"', report.read_text(encoding="utf-8")),
        "printed": {command: usage.printed_cells(command) for command in usage.PRINTING},
    }


def parameters(function):
    found = inspect.signature(function).parameters.values()
    return {
        "positional": [each.name for each in found if each.kind == each.POSITIONAL_OR_KEYWORD],
        "keywords": [each.name for each in found if each.kind == each.KEYWORD_ONLY],
        "required": [each.name for each in found if each.default is each.empty and each.kind != each.VAR_KEYWORD],
    }


def command_lines(command, words=()):
    """For each command, the shortest line that it takes, and one with every argument and option."""
    if hasattr(command, "commands"):
        return [line for name, child in command.commands.items() for line in command_lines(child, (*words, name))]
    shortest, longest = list(words), list(words)
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            given = ["2"] * (1 if parameter.nargs == 1 else 2)
        else:
            given = [parameter.opts[0], *([] if parameter.is_flag else ["2"])] * (1 + parameter.multiple)
        longest += given
        shortest += given * parameter.required
    return [" ".join(shortest), " ".join(longest)]


def record_interface():
    model, names = morpholens.load("models/lstm"), [name for name in morpholens.__all__ if name != "InputError"]
    return {
        "functions": {name: parameters(getattr(morpholens, name)) for name in names},
        "methods": {name: parameters(getattr(model, name)) for name in METHODS},
        "command_lines": command_lines(get_command(app)),
        "calls": {name: sorted(usage.shape(call())) for name, call in usage.CALLS.items()},
        "commands": {line: sorted(usage.shape(json.loads(usage.printed(line)))) for line in usage.COMMANDS},
        "record.json": sorted(usage.read_json("unbroken/study/record.json")),
    }


def record_docs():
    pages = ["README.md", *git("ls-tree", "--name-only", RELEASE, "docs/").decode().splitlines()]
    texts = {page: git("show", f"{RELEASE}:{page}").decode() for page in pages if page.endswith(".md")}
    return {
        language: {
            page: [block.splitlines() for block in blocks]
            for page, text in texts.items()
            if (blocks := re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))
        }
        for language in ("python", "sh")
    }


def main():
    check_installed()
    shutil.rmtree(STORED, ignore_errors=True)
    (HERE / "recorded").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_tables()
        train_models()
        interrupt()
        shutil.copytree(folder, STORED)
        for name, record in (("answers", record_answers), ("interface", record_interface), ("docs", record_docs)):
            text = json.dumps(record(), ensure_ascii=False, indent=1)
            (HERE / "recorded" / f"{name}.json").write_text(text + "\n", encoding="utf-8")
    for file in [*STORED.rglob("*"), *HERE.glob("recorded/*")]:
        if file.is_file() and any(str(path).encode() in file.read_bytes() for path in (folder, HERE.parents[1])):
            raise SystemExit(f"{file} holds a local path")


if __name__ == "__main__":
    main()
