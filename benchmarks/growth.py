"""How the default model's training step grows with the length of the words and with the alphabet, on one core.

python benchmarks/growth.py
"""

import json
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import measure, row

ROWS, WARM_UP_STEPS, TIMED_STEPS = 4000, 40, 10
SIZES = [(8, 26), (80, 26), (8, 3000)]  # Letters in a lemma, and in the alphabet.
FIRST_LETTER = 0x4E00


def invented_rows(length: int, alphabet: int) -> pd.DataFrame:
    """The cell and the lemma's last letter choose among six suffixes."""
    random = np.random.default_rng(0)
    letters = random.integers(alphabet, size=(ROWS, length))
    lemmas = ["".join(map(chr, word)) for word in letters + FIRST_LETTER]
    cells = random.integers(3, size=ROWS)
    suffixes = np.array(["a", "en", "os", "i", "um", "er"])[2 * cells + letters[:, -1] % 2]
    return pd.DataFrame({"lemma": lemmas, "features": np.array(["NOM", "ACC", "GEN"])[cells]}).assign(
        form=lambda rows: rows["lemma"] + suffixes
    )


def time_steps(length: int, alphabet: int) -> dict[str, float]:
    """The first steps are left out. Until the model has learnt to copy, nothing can be pruned."""
    import torch

    from morpholens.core.induction import choose_scheme
    from morpholens.core.models.settings import Settings
    from morpholens.dataset_scripts.corpus import load_corpus
    from morpholens.modeling.training.learner import Learner
    from morpholens.modeling.training.run import make_job, recipe_for

    corpus, settings = load_corpus({"train": invented_rows(length, alphabet)}), Settings()
    scheme = choose_scheme(corpus.split("train"), corpus.language, corpus.segmenter)
    recipe, folder = recipe_for(settings, corpus), settings.folder(Path(tempfile.gettempdir()))
    job = make_job([corpus], scheme, settings, recipe, None, folder, torch.device("cpu"))
    learner = Learner(job.layers_class, job.config, recipe, [1], job.device)
    learner.start_epoch(0)
    seconds, words = [], []
    for _, rows in zip(range(WARM_UP_STEPS + TIMED_STEPS), job.train.epoch(0, [1], 1, 64, False), strict=False):
        start = time.perf_counter()
        learner.backward(job.train.batch(rows))
        learner.update(recipe.learning_rate / 2)
        seconds.append(time.perf_counter() - start), words.append(rows.size)
    return {
        "ms": 1000 * sum(seconds[WARM_UP_STEPS:]) / sum(words[WARM_UP_STEPS:]),
        "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000,
    }


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    found = [measure(sys.executable, __file__, *size).json for size in SIZES]
    row("Letters", "Alphabet", "ms a word", "Times the first", "Peak MB")
    for size, figures in zip(SIZES, found, strict=True):
        row(*size, figures["ms"], figures["ms"] / found[0]["ms"], round(figures["megabytes"]))


if __name__ == "__main__":
    print(json.dumps(time_steps(*map(int, sys.argv[1:])))) if sys.argv[1:] else main()
