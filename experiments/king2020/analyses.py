"""The paper's four systems, and its experiments on them."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from morpholens.cards.report import Section, Table
from morpholens.core.errors import InputError
from morpholens.core.features import part_of_speech
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.settings import Settings
from morpholens.dataset_scripts.corpus import Corpus, load_corpus
from morpholens.error_analysis.predictions import predict
from morpholens.experiments.king2020 import tables
from morpholens.experiments.king2020.verdicts import king_verdicts
from morpholens.experiments.verdicts import Verdict
from morpholens.modeling.vectors import STEMMED, open_vectors
from morpholens.systems.materials import Materials

logger = logging.getLogger(__name__)

DATA = "sigmorphon2016/russian"
CONTROL_SEEDS = 1  # As in the paper.
SECTIONS = {  # Each section's title, and its table's title with any caption.
    "kinds": ("Table 6", "The kinds of error that MED makes without vectors, on validation rows."),
    "examples": ("Tables 4, 5 and 7", "Errors of each kind, with their edits and annotations."),
    "accuracy": (
        "Tables 8 and 9",
        "MED without (first) and with vectors (second). Unlike in the paper, the rows that repeat training rows "
        "(trained on) are left out.",
    ),
    "coverage": ("By vector coverage", "The gain from vectors on test rows, by whether the lemma has one."),
    "epochs": (
        "Vectors or epochs",
        "Each seed's best greedy accuracy on validation rows: in all epochs, and early, in as many as the base has.",
    ),
    "controls": (
        "Controls",
        "Test accuracy of the controls. wide has 600-dimensional embeddings and no vectors. Intervals take a control's "
        "one seed to vary as the other system's seeds do.",
    ),
    "categories": ("Table 10", "Errors of all seeds without (first) and with vectors (second)."),
    "verbs": ("Table 11", "Personal forms from OpenCorpora, by conjugation, without training forms."),
    "nouns": ("Table 12", "The treebank's accusatives, without training forms."),
    "classifiers": (
        "Classifiers on the vectors",
        "Accuracy, cross-validated over lemmas that have a vector. There are five folds. By form, "
        "a lemma is on both sides of the split.",
    ),
    "aspect": ("Footnote 9", "The share of e-conjugation verbs in each aspect."),
}


class King2020:
    """Whatever could be missing is opened at once, and not after the trainings."""

    name, title, data, analysis_seconds = "king2020", "King et al. 2020", DATA, 60

    def __init__(self, recipe: str, vectors: str, stemmed_vectors: str | None, treebank: Sequence[str | Path]) -> None:
        self.recipe, self.source, self.vectors = recipe, vectors, open_vectors(vectors)
        self.nouns, self.verbs = _secondary_sets(load_corpus(DATA), treebank)
        if self.vectors.record["kind"] == "hub" and not stemmed_vectors:
            raise InputError("an encoder has no word list to average over stems; pass --stemmed-vectors FILE")
        self.stemmed = STEMMED + (stemmed_vectors or vectors)  # Either way, a lemma is looked up by its stem.
        open_vectors(self.stemmed)
        self.method = (
            f"MED has the {recipe} recipe, and the vectors are {self.vectors.record['name']}. Ensembles vote, and "
            "their intervals are about those fitted models alone. The two controls have one seed each."
        )
        if not stemmed_vectors:
            self.method += " The paper retrained on a stemmed corpus; we average the vectors of words with one stem."

    def plan(self, seeds: int, epochs: int | None) -> dict[str, Settings]:
        base = Settings("med", self.recipe, seeds, epochs=epochs)
        control = replace(base, seeds=CONTROL_SEEDS)
        return {
            "base": base,
            "vectors": replace(base, vectors=self.source),
            "wide": replace(control, config={"embedding_size": 600}),
            "stemmed": replace(control, vectors=self.stemmed),
        }

    def analyse(self, models: Mapping[str, Inflector], materials: Materials) -> tuple[list[Section], list[Verdict]]:
        found = self._on_the_shared_task(models, materials) | self._on_further_words(models, materials.corpus)
        sections = [Section(name, title, [_table(found[name], text)]) for name, (title, text) in SECTIONS.items()]
        return sections, list(king_verdicts(found))

    def _on_the_shared_task(self, models: Mapping[str, Inflector], materials: Materials) -> dict[str, pd.DataFrame]:
        found = {}
        for name, model in models.items():
            logger.info("Decoding with %s.", name)
            found[name] = {split: predict(model, materials.held_out(split), vote=True) for split in tables.SPLITS}
        kinds, examples = tables.error_kinds(found["base"]["validation"])
        return {
            "kinds": kinds,
            "examples": examples,
            "accuracy": tables.accuracy_table(found),
            "coverage": tables.coverage_table(found["base"]["test"], found["vectors"]["test"], self.vectors),
            "epochs": tables.epochs_table(models),
            "controls": tables.control_table(found),
            "categories": tables.category_table(found),
        }

    def _on_further_words(self, models: Mapping[str, Inflector], corpus: Corpus) -> dict[str, pd.DataFrame]:
        nouns, verbs = (rows[~rows["form"].isin(corpus.splits["train"]["form"])] for rows in (self.nouns, self.verbs))
        accusatives = nouns[nouns["features"].str.contains("ACC")]
        accusatives = accusatives.assign(group=accusatives["noun_class"] + " " + accusatives["features"].str[-2:])
        labelled = (self.nouns, "animacy"), (self.verbs, "conjugation")
        return {
            "verbs": tables.error_rates(models, verbs.assign(group=verbs["conjugation"]), tables.PAPER_VERB_ERRORS),
            "nouns": tables.error_rates(models, accusatives, tables.PAPER_NOUN_ERRORS),
            "classifiers": pd.DataFrame([tables.classify_vectors(self.vectors, *words) for words in labelled]),
            "aspect": tables.aspect_table(self.verbs, corpus),
        }


def _table(rows: pd.DataFrame, text: str) -> Table:
    title, _, caption = text.partition(". ")
    return Table(rows, title, caption, headings={"paper_share": "paper"})


def _secondary_sets(corpus: Corpus, treebank: Sequence[str | Path]) -> tuple[pd.DataFrame, pd.DataFrame]:
    try:
        from morpholens.experiments.king2020 import russian_sets
    except ImportError as error:
        raise InputError(f"this needs {error.name}; install the extra morpholens[russian]") from None

    rows = corpus.split("all")
    verbs = rows.loc[rows["features"].map(part_of_speech) == "V", "lemma"]
    return russian_sets.treebank_nouns(treebank), russian_sets.dictionary_verbs(verbs)
