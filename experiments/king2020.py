"""Trains the four systems of King et al. 2020, and runs its experiments on them."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from morpholens.cards.report import Section, Table
from morpholens.dataset_scripts.corpus import Corpus, load_corpus
from morpholens.dataset_scripts.features import part_of_speech
from morpholens.dataset_scripts.mistakes import InputError
from morpholens.experiments.king_tables import (
    PAPER_NOUN_ERRORS,
    PAPER_VERB_ERRORS,
    SPLITS,
    accuracy_table,
    aspect_table,
    category_table,
    classify_vectors,
    control_table,
    coverage_table,
    error_rates,
)
from morpholens.experiments.systems import predict
from morpholens.experiments.training import train
from morpholens.modeling.inflector import Inflector
from morpholens.modeling.loading import load
from morpholens.modeling.vectors import STEMMED, LemmaVectors, open_vectors

logger = logging.getLogger(__name__)

DATA = "sigmorphon2016/russian"


def reproduce_king2020(
    out: Path,
    *,
    seeds: int,
    recipe: str,
    epochs: int | None,
    vectors: str,
    stemmed_vectors: str | None,
    treebank: Sequence[str | Path],
) -> list[Section]:
    lemma_vectors, corpus = open_vectors(vectors), load_corpus(DATA)
    nouns, verbs = _secondary_sets(corpus, treebank)
    if lemma_vectors.record["kind"] == "hub" and not stemmed_vectors:
        raise InputError("an encoder has no word list to average over stems; pass --stemmed-vectors FILE")
    stemmed = STEMMED + (stemmed_vectors or vectors)  # Either way, a lemma is looked up by its stem.
    open_vectors(stemmed)  # Fails now, and not after the other trainings.
    systems: dict[str, dict[str, Any]] = {
        "base": {},
        "vectors": {"vectors": vectors},
        "wide": {"config": {"embedding_size": 600}},
        "stemmed": {"vectors": stemmed},
    }
    models: dict[str, Inflector] = {}
    found = {}
    for name, options in systems.items():
        logger.info("MED, %s (%d of %d).", name, len(models) + 1, len(systems))
        train(
            corpus,
            out / name,
            architecture="med",
            recipe=recipe,
            seeds=seeds,
            epochs=epochs,
            resume=True,
            **options,
        )
        model = models[name] = load(out / name, vectors=options.get("vectors")).raw()
        assert model.description.scheme
        found[name] = {
            split: replace(predict(model, corpus, corpus.split(split), model.description.scheme, vote=True), name=name)
            for split in SPLITS
        }
    averaged = (
        ""
        if stemmed_vectors
        else " The paper retrained on a stemmed corpus; we average the vectors of words with one Snowball stem."
    )
    return [
        _section(
            "accuracy",
            "Tables 8 and 9",
            accuracy_table(found),
            f"MED without (first) and with vectors (second): {recipe} recipe, {seeds} seeds. Ensembles vote.",
        ),
        _section(
            "coverage",
            "By vector coverage",
            coverage_table(found["base"]["test"], found["vectors"]["test"], lemma_vectors),
            "Test rows.",
        ),
        _section(
            "controls",
            "Controls",
            control_table(found),
            f"On test rows. wide has 600-dimensional embeddings and no vectors.{averaged}",
        ),
        _section(
            "categories",
            "Table 10",
            category_table(found),
            "Errors of all seeds without (first) and with vectors (second).",
        ),
        *_secondary_sections(models, corpus, nouns, verbs, lemma_vectors),
    ]


def _secondary_sets(corpus: Corpus, treebank: Sequence[str | Path]) -> tuple[pd.DataFrame, pd.DataFrame]:
    try:
        from morpholens.experiments import russian_sets
    except ImportError as error:
        raise InputError(f"this needs {error.name}; install the extra morpholens[russian]") from None

    rows = corpus.split("all")
    return russian_sets.treebank_nouns(treebank), russian_sets.dictionary_verbs(
        rows.loc[rows["features"].map(part_of_speech) == "V", "lemma"]
    )


def _secondary_sections(
    models: dict[str, Inflector],
    corpus: Corpus,
    nouns: pd.DataFrame,
    verbs: pd.DataFrame,
    vectors: LemmaVectors,
) -> Iterator[Section]:
    new_nouns, new_verbs = (rows[~rows["form"].isin(corpus.splits["train"]["form"])] for rows in (nouns, verbs))
    accusatives = new_nouns[new_nouns["features"].str.contains("ACC")]
    accusatives = accusatives.assign(group=accusatives["noun_class"] + " " + accusatives["features"].str[-2:])
    verb_errors = error_rates(models, new_verbs.assign(group=new_verbs["conjugation"]), PAPER_VERB_ERRORS)
    yield _section(
        "verbs",
        "Table 11",
        verb_errors,
        "Personal forms from OpenCorpora, by conjugation, without training forms.",
    )
    yield _section(
        "nouns",
        "Table 12",
        error_rates(models, accusatives, PAPER_NOUN_ERRORS),
        "The treebank's accusatives, without training forms.",
    )
    classifiers = pd.DataFrame(
        [classify_vectors(vectors, nouns, "animacy"), classify_vectors(vectors, verbs, "conjugation")]
    )
    yield _section(
        "classifiers",
        "Classifiers on the vectors",
        classifiers,
        "Five-fold cross-validation over lemmas that have a vector.",
    )
    yield _section(
        "aspect",
        "Footnote 9",
        aspect_table(verbs, corpus),
        "The share of e-conjugation verbs in each aspect.",
    )


def _section(name: str, title: str, table: pd.DataFrame, caption: str) -> Section:
    return Section(name, title, [Table(table, caption)])
