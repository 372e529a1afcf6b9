"""`train`: from data to a run folder with its cards."""

import time
from pathlib import Path
from typing import Any, Unpack

from morpholens.cards.model_card import write_model_card
from morpholens.dataset_scripts.corpus import Corpus, Data, Reading, load_corpus
from morpholens.dataset_scripts.files import read_json
from morpholens.error_analysis import METRIC
from morpholens.error_analysis.classes import choose_scheme
from morpholens.experiments.systems import predict
from morpholens.modeling.loading import load
from morpholens.modeling.run_folder import RUN, RunFolder
from morpholens.modeling.training.run import Settings, train_run


def train(
    data: Data,
    out: str | Path,
    *,
    architecture: str = "lstm",
    recipe: str = "fast",
    seeds: int = 1,
    seed: int = 1,
    epochs: int | None = None,
    keep_epochs: bool = False,
    vectors: str | None = None,
    config: dict[str, Any] | None = None,
    classes: str | Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
    **reading: Unpack[Reading],
) -> dict[str, Any]:
    """Train `seeds` models, numbered from `seed`, and return the run's timings and final figures.

    Under `accelerate launch`, only the main process gets them; the others get an empty dict.
    `config` overrides fields of the architecture's config, as in `{"hidden_size": 256}`.
    """
    started, out = time.perf_counter(), Path(out).expanduser()
    settings = Settings(architecture, recipe, seeds, seed, epochs, keep_epochs, vectors and str(vectors), config)
    settings.check()
    corpus = load_corpus(data, **reading)
    scheme = choose_scheme(corpus.split("train"), corpus.language, classes)
    if not train_run(corpus, scheme, settings, out, resume=resume, overwrite=overwrite, started=started):
        return {}
    summary = {
        name: value for name, value in read_json(out / RUN).items() if name not in ("settings", "format_version")
    }
    return summary | write_cards(out, corpus, settings.vectors)


def write_cards(out: Path, corpus: Corpus, vectors: str | None) -> dict[str, dict[str, Any]]:
    """Write the run's card and each seed's, and return the run's metrics by split."""
    import evaluate

    metric, inflector = evaluate.load(METRIC, keep_in_memory=True), load(out, vectors=vectors)
    description, scheme = inflector.description, inflector.description.scheme
    assert scheme
    results: dict[int | None, dict[str, dict[str, Any]]] = {}
    for split in ("validation", "test"):
        if len(rows := corpus.splits[split]):
            found = predict(inflector, corpus, rows, scheme)
            by_seed = found.by_seed if len(inflector.seeds) > 1 else {}
            gold = {
                "references": rows["form"].tolist(),
                "lemmas": rows["lemma"].tolist(),
                "cells": rows["features"].tolist(),
            }
            for seed, forms in [(None, found.rows["prediction"].tolist()), *by_seed.items()]:
                results.setdefault(seed, {})[split] = metric.compute(predictions=forms, scheme=scheme, **gold)
            results[None][split] |= {name: count for name, count in found.facts.items() if name != "data"}
            results[None][split]["seed_accuracies"] = [results[seed][split]["accuracy"] for seed in by_seed]
    for seed in [None, *inflector.seeds] if len(inflector.seeds) > 1 else [None]:
        folder, seeds = (
            (out, inflector.seeds) if seed is None else (RunFolder(out, inflector.seeds).of_seed(seed), [seed])
        )
        write_model_card(folder, description, corpus, seeds, results.get(seed, {}))
    return results.get(None, {})
