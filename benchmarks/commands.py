"""Times each command and its Python function on a small and a large input, and prints a Markdown table.

python benchmarks/commands.py [small|large] [COMMAND ...]

The inputs are Russian nouns from OpenCorpora, which no setting was tuned on, and German ones for `intervene`.
`study` and `reproduce` record their own
time, in record.json, and `push` waits on the network.
"""

import shutil
import sys
import tempfile
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import MORPHOLENS, best_of, measure, row

import morpholens
from morpholens.dataset_scripts.corpus import load_corpus
from morpholens.dataset_scripts.opencorpora import paradigms
from morpholens.dataset_scripts.saving import write_table
from morpholens.modeling.vectors import navec_words

LEMMAS = {"small": 40, "large": 4000}  # Each has twelve cells.
TRAINED_LEMMAS = 400  # The large input of the commands that train.


def write_inputs(work: Path, size: str) -> pd.DataFrame:
    nouns = (pair for pair in paradigms(navec_words()[100_000:]) if len(pair[1]) == 12 and "N;NOM;SG" in pair[1])
    wide = pd.DataFrame.from_dict(dict(islice(nouns, LEMMAS[size])), orient="index").rename_axis("lemma")
    rows = wide.stack().rename("form").rename_axis(["lemma", "features"]).reset_index()
    write_table(rows, work / "rows.tsv")
    write_table(rows.head(12 * TRAINED_LEMMAS), work / "training.tsv")
    write_table(
        wide.mask(np.random.default_rng(0).random(wide.shape) < 1 / 3).head(TRAINED_LEMMAS).reset_index(),
        work / "wide.tsv",
    )
    write_table(
        load_corpus("german-nouns").split("all").sample(max(3000, len(rows)), random_state=0), work / "german.tsv"
    )
    morpholens.train(work / "training.tsv", work / "analogy", architecture="analogy", overwrite=True)
    return rows


def cases(work: Path, rows: pd.DataFrame) -> dict:
    """Each command's arguments, and the same as a call."""
    data, training, wide, german = (work / f"{name}.tsv" for name in ("rows", "training", "wide", "german"))
    out, words, analogy = work / "out", (rows["lemma"], rows["features"]), work / "analogy"
    return {
        "data show": (["data", "show", data], lambda: morpholens.data_show(data)),
        "data export": (["data", "export", data, "--out", out], lambda: morpholens.data_export(data, out)),
        "inflect": (["inflect", "russian", "--input", data], lambda: morpholens.inflect("russian", *words)),
        "score": (["score", "russian", "--input", data], lambda: morpholens.score("russian", *words, rows["form"])),
        "evaluate": (["evaluate", "russian", data], lambda: morpholens.evaluate("russian", data)),
        "compare": (["compare", "russian", analogy, data], lambda: morpholens.compare("russian", analogy, data)),
        "errors": (["errors", "russian", data], lambda: morpholens.errors("russian", data)),
        "wug": (["wug", "russian", data], lambda: morpholens.wug("russian", data)),
        "probe": (["probe", "russian", data], lambda: morpholens.probe("russian", data)),
        "intervene": (
            ["intervene", "dankers2021-lstm", german],
            lambda: morpholens.intervene("dankers2021-lstm", german),
        ),
        "train": (["train", training, "--out", out], lambda: morpholens.train(training, out)),
        "fill": (["fill", wide, "--out", out / "a.tsv"], lambda: morpholens.fill(wide, out / "a.tsv")),
    }


def main(chosen: list[str]) -> None:
    row("Command", "Input", "Seconds", "Peak MB", "In Python"), row(*["---"] * 5)
    sizes = [size for size in LEMMAS if size in chosen] or list(LEMMAS)
    chosen = [name for name in chosen if name not in sizes]
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            work = Path(folder)
            for name, (arguments, call) in cases(work, write_inputs(work, size)).items():
                if name in chosen or not chosen:
                    found = measure(*MORPHOLENS, *arguments)
                    shutil.rmtree(work / "out", ignore_errors=True)
                    row(name, size, found.seconds, round(found.megabytes) or "", best_of(call, 1))
                    shutil.rmtree(work / "out", ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1:])
