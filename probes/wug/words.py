"""Where a wug test's words come from: the language's list, the user's table, or the training lemmas' letters."""

import random
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from morpholens.core.classes import OTHER, ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.features import standard_cell
from morpholens.core.language import Language
from morpholens.core.models.description import Description
from morpholens.core.models.queries import checked_cell
from morpholens.core.rows import QUESTION, in_cell
from morpholens.core.symbols import Segmenter
from morpholens.core.user_spelling import UserSpelling
from morpholens.dataset_scripts.reading import ReadOptions
from morpholens.dataset_scripts.tables import read_rows, read_rows_and_spelling
from morpholens.languages import FOLDER
from morpholens.probes.classes import most_varied_cell
from morpholens.probes.enforced.length import compound
from morpholens.systems.materials import Materials
from morpholens.systems.protocol import Described, System

INVENTED, ATTEMPTS, MIN_LEMMAS = 24, 20_000, 50
ITEM = ["lemma", "features", "group", "compound"]
EDGE = "\n"


@dataclass(frozen=True)
class NonceWords:
    """`items` has the columns ITEM. `productions` counts `speakers` by study, lemma, features and class."""

    items: pd.DataFrame
    productions: pd.DataFrame | None = None
    ratings: pd.DataFrame | None = None
    spelling: UserSpelling = field(default_factory=UserSpelling)

    @property
    def plain(self) -> pd.DataFrame:
        """Without the compounds."""
        return self.items[self.items["compound"] == ""]


def description_of(system: System, materials: Materials) -> Description:
    """The tags and letter case that the system knows: by its record, or else as the data has them."""
    if isinstance(system, Described):
        return system.description
    return materials.corpus.description(system.name, materials.scheme, {})


def default_words(system: System, materials: Materials) -> NonceWords:
    """The language's list if it suits the system, and otherwise invented words."""
    listed = listed_words(description_of(system, materials), materials.scheme, materials.cell)
    return listed or invented_words(materials)


def has_listed_words(model: Description) -> bool:
    """Whether its language has a list, and the model was trained on what that tests."""
    language = model.language
    return bool(language.wug) and set(language.wug["swap"]) <= set(model.tags) <= set(language.classes["tags"])


def listed_words(model: Description, scheme: ClassScheme, cell: str | None = None) -> NonceWords | None:
    if not has_listed_words(model):
        return None
    listed, spell = model.language.wug, str if model.lowercase else str.capitalize
    shared_tags = " ".join(set(model.tags) - set(listed["swap"]))

    def cell_with(tag: str) -> str:
        return standard_cell(f"{tag} {shared_tags}", model.language)

    words = [(spell(word), group) for group, members in listed["groups"].items() for word in members]
    items = [(word, cell_with(tag), group, "") for tag in listed["swap"] for word, group in words]
    for modifier in listed["compounds"]:
        features = cell_with(listed["compound_features"])
        items += [(compound(modifier, word, scheme.segmenter), features, group, modifier) for word, group in words]
    answers = read_rows(FOLDER / listed["productions"], required=())
    answers = answers.assign(lemma=answers["lemma"].map(spell), features=answers["features"].map(cell_with))
    ratings = pd.read_csv(FOLDER / listed["ratings"], sep="\t").assign(features=cell_with(listed["rated_features"]))
    return NonceWords(
        items=in_cell(pd.DataFrame(items, columns=ITEM), cell, model.language),
        productions=_productions(answers, scheme, listed["productions"]),
        ratings=ratings.assign(lemma=ratings["lemma"].map(spell), form=ratings["form"].map(spell)),
    )


def given_words(
    table: str | Path | pd.DataFrame,
    model: Description | Language,
    scheme: ClassScheme,
    cell: str | None,
    reading: ReadOptions,
) -> NonceWords:
    """Lemmas, with their features unless `cell` gives them; optionally a `group`, and `speakers` per answer.

    Where all that is known of the system is its language, any features will do.
    """
    source = "the nonce words" if isinstance(table, pd.DataFrame) else str(table)
    rows, spelling = read_rows_and_spelling(
        table,
        required=("lemma",),
        columns=reading.columns,
        encoding=reading.encoding,
        model=model if isinstance(model, Description) else None,
    )
    rows = rows.rename(columns=str.lower)
    rows = rows.assign(features=rows["features"].replace("", cell or ""), group=rows.get("group", ""), compound="")
    rows = rows.assign(features=rows["features"].map(_standard_cells(rows, model, source)))
    rows = rows if "speakers" in rows else rows.rename(columns={"count": "speakers"})
    words = NonceWords(rows[ITEM + [name for name in rows if name not in ITEM]], spelling=spelling)
    if "speakers" not in rows:
        return words
    return replace(words, items=rows[ITEM].drop_duplicates(QUESTION), productions=_productions(rows, scheme, source))


def _standard_cells(rows: pd.DataFrame, model: Description | Language, source: str) -> dict[str, str]:
    cells = {}
    for line, lemma, features in rows[QUESTION].drop_duplicates("features").itertuples():
        try:
            if isinstance(model, Language):
                cells[features] = standard_cell(features, model)
            elif model.tags and not features:
                raise InputError("no features; add a features column, or pass --cell")
            else:
                cells[features] = checked_cell(model, lemma, features)
        except InputError as error:
            raise InputError(f"{source}, line {line}: {error}") from None
    return cells


def _productions(rows: pd.DataFrame, scheme: ClassScheme, source: str) -> pd.DataFrame:
    """An answer is given as a form, a suffix (or `zero`, `other`) or a class."""
    if "suffix" in rows and "form" not in rows:
        suffixes = rows["suffix"].str.lstrip("-").replace("zero", "")
        gap = scheme.segmenter.join(["", ""])
        rows = rows.assign(form=(rows["lemma"] + gap + suffixes).str.strip().where(suffixes != OTHER, ""))
    if "form" in rows:
        rows = rows.assign(**{"class": scheme.classify_rows(rows)})
    if "class" not in rows:
        raise InputError(f"{source}: speakers' counts need a column form, suffix or class")
    for wrong, cause in (
        (~rows["speakers"].str.fullmatch(r"[0-9]{1,8}"), "speakers must be a whole number"),
        (~rows["class"].isin(scheme.classes), f"the class is not one of {', '.join(scheme.classes[:20])}"),
    ):
        if wrong.any():
            raise InputError(f"{source}, line {wrong.idxmax()}: {cause}")
    rows = rows.assign(study=rows.get("study", "1"), speakers=rows["speakers"].astype(int))
    return rows.groupby(["study", "lemma", "features", "class"], as_index=False)["speakers"].sum()


def invented_words(materials: Materials) -> NonceWords:
    """New lemmas for the most varied cell of the training rows."""
    rows, everything, corpus = materials.rows("train"), materials.corpus.split("all"), materials.corpus
    cell = most_varied_cell(rows, materials.scheme)
    of_cell = rows.loc[rows["features"] == cell, "lemma"]
    lemmas = (of_cell if len(of_cell) >= MIN_LEMMAS else rows["lemma"].drop_duplicates()).tolist()
    words = invent(
        lemmas, {*everything["lemma"].tolist(), *everything["form"].tolist()}, corpus.segmenter, corpus.language
    )
    return NonceWords(pd.DataFrame([(word, cell, "", "") for word in words], columns=ITEM), spelling=corpus.spelling)


def invent(lemmas: Sequence[str], lexicon: Collection[str], segmenter: Segmenter, language: Language) -> list[str]:
    """Short words of which every three symbols in a row, edges included, stand so in some lemma."""
    words = list(map(segmenter.split, lemmas))
    words = [word for word in words if " " not in word] or words
    vowels = {symbol for symbol in set().union(*words) if segmenter.is_vowel(symbol, language)}
    needs_vowel = sum(not vowels.isdisjoint(word) for word in words) > 0.9 * len(words)
    lengths, known = sorted(map(len, words)), set(map(segmenter.fold, lexicon))
    shortest, longest = lengths[len(lengths) // 20], lengths[len(lengths) // 2]
    following, rng, found = _trigrams(words), random.Random(0), dict[str, None]()
    for _ in range(ATTEMPTS):
        symbols = _random_word(following, longest + 2, rng)
        word = segmenter.join(symbols)
        is_pronounceable = not (needs_vowel and vowels.isdisjoint(symbols))
        if shortest <= len(symbols) <= longest and is_pronounceable and segmenter.fold(word) not in known:
            found[word] = None
        if len(found) == INVENTED:
            break
    if not found:
        raise InputError("the data has too few lemmas to invent new ones from; pass nonce words with --input")
    return list(found)


def _trigrams(words: Sequence[Sequence[str]]) -> dict[tuple[str, str], list[str]]:
    """What follows each pair of symbols, as often as it does."""
    following = defaultdict(list)
    for word in words:
        padded = [EDGE, EDGE, *word, EDGE]
        for first, second, third in zip(padded, padded[1:], padded[2:], strict=False):
            following[first, second].append(third)
    return following


def _random_word(following: dict[tuple[str, str], list[str]], limit: int, rng: random.Random) -> list[str]:
    symbols = [EDGE, EDGE]
    while len(symbols) - 2 < limit and (symbol := rng.choice(following[symbols[-2], symbols[-1]])) != EDGE:
        symbols.append(symbol)
    return symbols[2:]
