"""Anybody's predictions, in a file or a DataFrame, as a system. With a `seed` column it has several seeds."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.files import read_json
from morpholens.core.models.answers import Answers, vote
from morpholens.core.models.description import Description
from morpholens.core.models.run_folder import OUT_OF_FOLD
from morpholens.core.rows import ROW, in_cell, with_predictions
from morpholens.core.user_spelling import UserSpelling
from morpholens.dataset_scripts.corpus import Corpus, Data, load_corpus
from morpholens.dataset_scripts.predictions import align, keys_of, read_predictions_and_spelling, with_standard_cells
from morpholens.dataset_scripts.reading import SavedOptions, checked_rows, with_single_spaces
from morpholens.dataset_scripts.saving import read_own_table
from morpholens.languages import get_language, language_named
from morpholens.systems.checkpoints import seed_folders
from morpholens.systems.materials import GoldRows, saved_scheme, scheme_of
from morpholens.systems.options import AnalysisOptions

logger = logging.getLogger(__name__)

BySeed = dict[int | None, pd.DataFrame]  # A table that names no seeds stands under None.


@dataclass(frozen=True, eq=False)
class PredictionTable:
    """`forms` has each seed's answers to `rows`."""

    name: str
    rows: pd.DataFrame
    forms: dict[int | None, list[str]]
    holds_training_words: bool | None = None

    @property
    def seeds(self) -> list[int]:
        return [1 if seed is None else seed for seed in self.forms]

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        return with_predictions(rows, dict(zip(self.seeds, self._answers(rows), strict=True)))

    def predict_together(self, rows: pd.DataFrame) -> Answers:
        answers = self._answers(rows)
        by_seed = {seed: forms for seed, forms in zip(self.forms, answers, strict=True) if seed is not None}
        return Answers(vote(answers) if len(answers) > 1 else answers[0], by_seed)

    def _answers(self, rows: pd.DataFrame) -> list[list[str]]:
        """Each seed's. A row that stands twice gets its first answer first."""
        key = [name for name in ROW if name in rows]
        if rows[key].equals(self.rows[key]):
            return list(self.forms.values())
        known, asked = (
            pd.MultiIndex.from_frame(table[key].assign(repeat=table.groupby(key).cumcount()))
            for table in (self.rows, rows)
        )
        positions = known.get_indexer(asked)
        if (positions < 0).any():
            raise InputError(f"{self.name} has no answer for {' '.join(rows[key].iloc[positions.argmin()])}")
        return [[forms[position] for position in positions.tolist()] for forms in self.forms.values()]


def open_predictions(
    table: str | Path | pd.DataFrame, data: Data | None, options: AnalysisOptions
) -> tuple[PredictionTable, GoldRows]:
    """The table as a system, and the gold rows that it answers: those of `data`, or those that it holds."""
    source, reading = "predictions" if isinstance(table, pd.DataFrame) else str(table), options.reading
    is_about_table = data is None or "prediction" in (reading.columns or "")  # Which of the two --columns describes.
    corpus = None if data is None else load_corpus(data, replace(reading, columns=None) if is_about_table else reading)
    spaced = (corpus.segmenter.name if corpus else str(reading.segments).lower()) == "spaces"
    rows, spelling = read_predictions_and_spelling(
        table,
        columns=reading.columns if is_about_table else None,
        encoding=reading.encoding,
        spaced=spaced,
        gold=corpus,
        split=options.split,
    )
    rows = with_single_spaces(rows) if spaced else rows
    by_seed, gold = _beside_data(source, rows, corpus, options) if corpus else _alone(source, rows, options)
    system = PredictionTable(
        Path(source).name, gold.rows, {seed: part["prediction"].tolist() for seed, part in by_seed.items()}
    )
    chosen = in_cell(gold.rows, options.cell, gold.language).reset_index(drop=True)
    return system, replace(gold, rows=chosen, spelling=spelling | gold.spelling)


def open_cross_validation(folder: Path, options: AnalysisOptions) -> tuple[PredictionTable, GoldRows]:
    """The pooled out-of-fold predictions of `train --folds`."""
    config = read_json(seed_folders(folder / "fold-1")[0] / "config.json")
    model = Description.from_config(config, get_language(config.get("language")))
    saved, written = SavedOptions.of(model), read_own_table(folder / OUT_OF_FOLD)
    pooled = written.apply(lambda column: column.str.normalize("NFC"))
    rows = pooled.drop(columns="prediction")
    stands_in_another_fold = rows.groupby(ROW)["fold"].transform("nunique") > 1  # Only a split by a column allows it.
    chosen = in_cell(rows, options.cell, model.language)
    gold = GoldRows(
        rows=chosen.reset_index(drop=True),
        is_training_row=stands_in_another_fold[chosen.index].to_numpy(),
        scheme=saved_scheme(model, options) or scheme_of(rows, model.language, model.packing.segmenter, options),
        language=model.language,
        everything=rows,
        weight=saved.options.get("weight"),
        data=saved.name,
        split="out-of-fold",
        spelling=UserSpelling.of([*written["lemma"].tolist(), *written["form"].tolist()]),
    )
    system = PredictionTable(folder.name, rows, {None: pooled["prediction"].tolist()}, model.holds_training_words)
    return system, gold


def _alone(source: str, rows: pd.DataFrame, options: AnalysisOptions) -> tuple[BySeed, GoldRows]:
    if not _has_gold_forms(rows):
        raise InputError(f"{source} does not hold both gold forms and predictions; name the gold DATA after it")
    language = language_named(options.reading.language)
    segmenter = SavedOptions().segmenter_for(rows["form"].tolist(), options.reading)
    remembered = SavedOptions().options_for(list(rows), options.reading)
    by_seed = _by_seed(checked_rows(with_standard_cells(rows, language), source, segmenter, remembered), source)
    by_seed, gold = _lined_up(by_seed, None, source)
    scheme = scheme_of(gold, language, segmenter, options)
    return by_seed, GoldRows(
        rows=gold, scheme=scheme, language=language, everything=gold, weight=remembered.get("weight")
    )


def _beside_data(source: str, rows: pd.DataFrame, corpus: Corpus, options: AnalysisOptions) -> tuple[BySeed, GoldRows]:
    everything = corpus.split("all")
    rows = with_standard_cells(rows, corpus.language, everything["features"].unique())
    if _has_gold_forms(rows):
        variants = {"variants": corpus.options["variants"]} if "variants" in corpus.options else {}
        rows = checked_rows(rows, source, corpus.segmenter, variants)
    by_seed = _by_seed(rows, source)
    split = options.split or _split_answered(next(iter(by_seed.values())), corpus)
    by_seed, gold = _lined_up(by_seed, corpus.split(split) if split else None, source)
    training = _training_rows(corpus, split)
    return by_seed, GoldRows(
        rows=gold,
        scheme=scheme_of(gold if training is None else training, corpus.language, corpus.segmenter, options),
        language=corpus.language,
        everything=everything,
        training=training,
        weight=corpus.weight if split else None,
        data=corpus.name if split else None,
        split=split,
        spelling=corpus.spelling,
    )


def _has_gold_forms(rows: pd.DataFrame) -> bool:
    return {"lemma", "form"} <= set(rows)


def _training_rows(corpus: Corpus, split: str | None) -> pd.DataFrame | None:
    """One file is the gold rows if the table answers all of it, and the training rows if it answers none."""
    if corpus.origin == "file" and split in ("all", None):
        return None if split else corpus.split("all")
    return corpus.splits["train"] if len(corpus.splits["train"]) else None


def _split_answered(rows: pd.DataFrame, corpus: Corpus) -> str | None:
    """The gold rows that a table answers, or None if it holds gold forms for other rows."""
    everything, test = corpus.split("all"), corpus.splits[corpus.default_split]
    if _has_gold_forms(rows):
        gold = set(keys_of(everything if corpus.origin == "file" else test, rows))
        if sum(key in gold for key in keys_of(rows, rows)) <= len(rows) / 2:
            logger.info("The file has gold forms for other rows than %s, which serves as training data.", corpus.name)
            return None
    is_whole_file = corpus.origin == "file" and abs(len(rows) - len(everything)) <= abs(len(rows) - len(test))
    return "all" if is_whole_file else corpus.default_split


def _by_seed(rows: pd.DataFrame, source: str) -> BySeed:
    """Seeds that are not whole numbers, such as `run-a`, are numbered from 1."""
    column = next((name for name in rows if name.lower() == "seed"), None)
    if column is None:
        return {None: rows}
    if (rows[column] == "").any():
        raise InputError(f"{source}, line {(rows[column] == '').idxmax()}: the seed is empty")
    if rows[column].str.fullmatch(r"-?[0-9]{1,18}(\.0)?").all():
        numbers = rows[column].str.removesuffix(".0").astype(int).to_numpy()
    else:
        numbers = pd.factorize(rows[column])[0] + 1
    return {int(seed): part for seed, part in rows.drop(columns=column).groupby(numbers, sort=False)}


def _lined_up(by_seed: BySeed, gold: pd.DataFrame | None, source: str) -> tuple[BySeed, pd.DataFrame]:
    """Each seed's rows beside the gold rows, which are the first seed's if none are given; and those rows."""
    has_several = len(by_seed) > 1
    if gold is None and has_several:
        gold = next(iter(by_seed.values()))[ROW]
    if gold is not None:
        by_seed = {
            seed: align(part, gold, f"{source}, seed {seed}" if has_several else source)
            for seed, part in by_seed.items()
        }
    first, *others = by_seed.values()
    return by_seed, _shared_columns(first.drop(columns="prediction").reset_index(drop=True), others, source)


def _shared_columns(first: pd.DataFrame, others: Sequence[pd.DataFrame], source: str) -> pd.DataFrame:
    varying = [name for name in first if any(first[name].tolist() != other[name].tolist() for other in others)]
    if varying:
        logger.info("%s: %s differs between seeds, so it does not ride along.", source, ", ".join(varying))
    return first.drop(columns=varying)
