"""`wug`: the behavioural tests of Dankers et al. 2021, section 3, for any inflector."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from morpholens.core.classes import ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.files import check_out
from morpholens.core.models.description import Description
from morpholens.core.models.inflector import Inflector
from morpholens.core.models.settings import Settings
from morpholens.core.rows import ROW, in_cell
from morpholens.dataset_scripts.builtin import dankers_sources
from morpholens.dataset_scripts.corpus import Corpus, Data
from morpholens.dataset_scripts.reading import ReadOptions
from morpholens.experiments.model_data import data_for, scheme_for
from morpholens.experiments.predictions import facts_of
from morpholens.experiments.results import Tables, deliver
from morpholens.probes import behaviour, length, nonce_words
from morpholens.probes.nonce_words import NonceWords
from morpholens.probes.wug import group_effect, human_likeness, wug_shares
from morpholens.systems.checkpoints import Model, load
from morpholens.systems.rule_learners import RULE_LEARNERS
from morpholens.systems.training import fit_rules

MAX_EPOCHS, MAX_SWAPPED = 25, 10_000


def wug(
    model: Model,
    data: Data = None,
    *,
    input: str | Path | None = None,
    cell: str | None = None,
    classes: str | Path | None = None,
    swap: Sequence[str] = (),
    lengthen: Sequence[str] = (),
    epoch: int | None = None,
    vectors: str | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    **reading: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Each seed's form and class for each nonce word. `attrs` holds the summaries, as lists of rows.

    The words are `input`'s, else the language's, else invented from the data. With `data`, `swap` or
    `lengthen`, validation words also have a feature swapped and material added; German has defaults for both.
    """
    check_out(out, overwrite, input, data, classes, model)
    inflector = load(model, epoch=epoch, vectors=vectors)
    description, scheme = inflector.description, inflector.description.scheme
    corpus = None
    if (
        data is not None
        or swap
        or lengthen
        or classes
        or not scheme
        or not (input or nonce_words.built_in(description, scheme))
    ):
        corpus = data_for(inflector, data, reading | {"columns": None} if input else reading)
        scheme = scheme_for(inflector, corpus, {"cell": cell, "classes": classes})
    if input:
        words = nonce_words.from_file(
            Path(input),
            description,
            scheme,
            cell,
            columns=reading.get("columns"),
            encoding=reading.get("encoding", "utf-8"),
        )
    else:
        words = default_words(description, corpus, scheme, cell)
    rivals = baselines(corpus, scheme) if corpus and words.productions is not None else {}
    tables = wug_tables(inflector, words, scheme, rivals)
    if corpus:
        tables |= real_word_tables(inflector, corpus, scheme, cell, swap, lengthen, defaults=data is not None)
    results = {**tables, **facts_of(inflector, words.items)}

    def section() -> Any:
        from morpholens.cards import behaviour_sections

        return behaviour_sections.wug(results, scheme.classes)

    return deliver(results, out, section)


def default_words(
    description: Description, corpus: Corpus | None, scheme: ClassScheme, cell: str | None = None
) -> NonceWords:
    if words := nonce_words.built_in(description, scheme):
        return replace(words, items=in_cell(words.items, cell, description.language))
    assert corpus
    everything = corpus.split("all")
    lexicon = {*everything["lemma"].tolist(), *everything["form"].tolist()}
    return nonce_words.generated(
        in_cell(corpus.split("train"), cell, corpus.language), lexicon, scheme, corpus.language
    )


def rule_learner(name: str, corpus: Corpus, scheme: ClassScheme, **options: Any) -> Inflector:
    return fit_rules(corpus, scheme, Settings(name, config=options))


def baselines(corpus: Corpus, scheme: ClassScheme) -> dict[str, Inflector]:
    features_only = rule_learner("majority", corpus, scheme, by="features")
    return {name: rule_learner(name, corpus, scheme) for name in RULE_LEARNERS} | {"features only": features_only}


def wug_tables(inflector: Inflector, words: NonceWords, scheme: ClassScheme, rivals: Mapping[str, Inflector]) -> Tables:
    rows = behaviour.predict_classes(inflector, words.items, scheme)
    return {
        "rows": rows,
        "shares": wug_shares(rows, scheme),
        "group_effect": group_effect(rows, scheme),
        "speakers": human_likeness({**rivals, inflector.description.architecture: inflector}, words, scheme),
    }


def real_word_tables(
    inflector: Inflector,
    corpus: Corpus,
    scheme: ClassScheme,
    cell: str | None = None,
    swap: Sequence[str] = (),
    lengthen: Sequence[str] = (),
    *,
    defaults: bool = True,
    max_swapped: int = MAX_SWAPPED,
) -> Tables:
    """Enforced features and enforced length, on validation words."""
    if defaults and nonce_words.built_in(inflector.description, scheme):
        known = corpus.language.wug
        swap, lengthen = swap or known["swap"], lengthen or known["lengthen"]
    tables: Tables = {}
    if not (swap or lengthen):
        return tables
    rows = in_cell(corpus.split("validation"), cell, corpus.language)
    if swap:
        sample = rows.sample(min(len(rows), max_swapped), random_state=0)
        tables["enforced_features"] = behaviour.enforced_shares(
            behaviour.enforce_feature(inflector, sample, scheme, swap), scheme
        )
    if lengthen and len(sample := _length_sample(corpus, rows, scheme)):
        tables["enforced_length"] = length.length_effects(length.enforce_length(inflector, sample, scheme, lengthen))
    return tables


def _length_sample(corpus: Corpus, rows: pd.DataFrame, scheme: ClassScheme) -> pd.DataFrame:
    """On the paper's data, the -s nouns are the paper's own 102."""
    sample = length.length_sample(rows, scheme, corpus.language)
    if corpus.name != "dankers2021" or "-s" not in scheme.classes:
        return sample
    theirs = behaviour.with_gold_class(dankers_sources("s_length.src").merge(rows), scheme, corpus.language)
    return pd.concat([sample[sample["gold_class"] != "-s"], theirs[theirs["gold_class"] == "-s"]])


def training_tables(inflector: Inflector, corpus: Corpus, scheme: ClassScheme, words: NonceWords | None) -> Tables:
    """Learning curves, overgeneralisation and the wug test over the kept epochs."""
    epochs = inflector.source.kept_epochs() if inflector.source else []
    if len(epochs) < 2:
        raise InputError("it has no kept epochs; train it with --keep-epochs")
    epochs = epochs[::-1][:: -(-len(epochs) // MAX_EPOCHS)][::-1]

    def at_epoch(epoch: int) -> Inflector:
        return load(inflector, epoch=epoch)

    rows = corpus.split("train")
    rows = rows[ROW].assign(token_count=rows[corpus.weight].astype(float)) if corpus.weight else rows[ROW]
    predictions = behaviour.over_training(at_epoch, epochs, rows, scheme, corpus.language)
    tables = {
        "learning_curves": behaviour.learning_curves(predictions),
        "overgeneralisation": behaviour.overgeneralisation(predictions, scheme),
    }
    if behaviour.REGULAR in scheme.classes:
        tables["overregularisation"] = behaviour.overregularisation(predictions, rows, scheme)
    if words:
        plain = words.items[words.items["compound"] == ""]
        rows = pd.concat(
            [behaviour.predict_classes(at_epoch(e), plain, scheme).assign(epoch=e) for e in epochs],
            ignore_index=True,
        )
        tables["wug_by_epoch"] = behaviour.class_shares(rows, ["seed", "epoch", "features"], scheme)
    return tables
