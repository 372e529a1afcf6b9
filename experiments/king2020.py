"""The four systems of King et al. 2020, and its experiments on them."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from morpholens.cards.report import Section, Table
from morpholens.core.errors import InputError
from morpholens.core.features import part_of_speech
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.settings import Settings
from morpholens.dataset_scripts.corpus import Corpus, load_corpus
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
    error_kinds,
    error_rates,
)
from morpholens.experiments.king_verdicts import king_verdicts
from morpholens.experiments.predictions import Predictions, predict
from morpholens.experiments.verdicts import Verdict
from morpholens.modeling.vectors import STEMMED, LemmaVectors, open_vectors

logger = logging.getLogger(__name__)

DATA = "sigmorphon2016/russian"


class King2020:
    """Whatever could be missing is opened at once, and not after the trainings."""

    title, data, analysis_seconds = "King et al. 2020", DATA, 60

    def __init__(self, recipe: str, vectors: str, stemmed_vectors: str | None, treebank: Sequence[str | Path]) -> None:
        self.recipe, self.source, self.vectors = recipe, vectors, open_vectors(vectors)
        self.nouns, self.verbs = _secondary_sets(load_corpus(DATA), treebank)
        if self.vectors.record["kind"] == "hub" and not stemmed_vectors:
            raise InputError("an encoder has no word list to average over stems; pass --stemmed-vectors FILE")
        self.stemmed = STEMMED + (stemmed_vectors or vectors)  # Either way, a lemma is looked up by its stem.
        open_vectors(self.stemmed)
        self.method = f"MED has the {recipe} recipe, and the vectors are {self.vectors.record['name']}. Ensembles vote."
        if not stemmed_vectors:
            self.method += (
                " The paper retrained on a stemmed corpus; we average the vectors of words with one Snowball stem."
            )

    def plan(self, seeds: int, epochs: int | None) -> dict[str, Settings]:
        base = Settings("med", self.recipe, seeds, epochs=epochs)
        return {
            "base": base,
            "vectors": replace(base, vectors=self.source),
            "wide": replace(base, config={"embedding_size": 600}),
            "stemmed": replace(base, vectors=self.stemmed),
        }

    def analyse(self, models: Mapping[str, Inflector], corpus: Corpus) -> tuple[list[Section], list[Verdict]]:
        found = {}
        for name, model in models.items():
            logger.info("Decoding with %s.", name)
            assert model.description.scheme
            found[name] = {
                split: replace(
                    predict(model, corpus, corpus.split(split), model.description.scheme, vote=True), name=name
                )
                for split in SPLITS
            }
        sections = [
            *_main_sections(found, self.vectors),
            *_secondary_sections(models, corpus, self.nouns, self.verbs, self.vectors),
        ]
        tables = {section.id: section.blocks[0].rows for section in sections}
        return sections, list(king_verdicts(tables))


def _main_sections(found: dict[str, dict[str, Predictions]], lemma_vectors: LemmaVectors) -> list[Section]:
    shares, examples = error_kinds(found["base"]["validation"])
    return [
        _section("kinds", "Table 6", shares, "The kinds of error that MED makes without vectors, on validation rows."),
        _section("examples", "Tables 4, 5 and 7", examples, "Errors of each kind, with their edits and annotations."),
        _section(
            "accuracy",
            "Tables 8 and 9",
            accuracy_table(found),
            "MED without (first) and with vectors (second).",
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
            "On test rows. wide has 600-dimensional embeddings and no vectors.",
        ),
        _section(
            "categories",
            "Table 10",
            category_table(found),
            "Errors of all seeds without (first) and with vectors (second).",
        ),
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
    models: Mapping[str, Inflector],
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
