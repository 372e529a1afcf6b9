"""Where a wug test's words come from: the language's list, the user's file, or the training lemmas' letters."""

import random
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from morpholens.core.classes import OTHER, ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.features import standard_tags
from morpholens.core.models.description import Description
from morpholens.core.models.queries import checked_cell
from morpholens.core.symbols import Packing
from morpholens.dataset_scripts.tables import read_rows
from morpholens.languages import FOLDER
from morpholens.probes.behaviour import classes_of, most_varied_cell
from morpholens.probes.length import joined

GENERATED, ATTEMPTS, MIN_LEMMAS = 24, 20_000, 50
ITEM = ["lemma", "features", "group", "compound"]


@dataclass(frozen=True)
class NonceWords:
    """`items` has the columns ITEM. `productions` counts `speakers` by study, lemma, features and class."""

    items: pd.DataFrame
    productions: pd.DataFrame | None = None
    ratings: pd.DataFrame | None = None


def built_in(description: Description, scheme: ClassScheme) -> NonceWords | None:
    """The language's list, if the model was trained on what it tests."""
    language = description.language
    known = language.wug
    if not known or not set(known["swap"]) <= set(description.tags) <= set(language.classes["tags"]):
        return None
    spell = str if description.lowercase else str.capitalize
    shared = " ".join(set(description.tags) - set(known["swap"]))

    def cell(gender: str) -> str:
        return ";".join(standard_tags(f"{gender} {shared}", language))

    words = [(spell(word), group) for group, own in known["groups"].items() for word in own]
    items = [(word, cell(gender), group, "") for gender in known["swap"] for word, group in words]
    items += [
        (joined(head, word, scheme.segmenter), cell(known["compound_features"]), group, head)
        for head in known["compounds"]
        for word, group in words
    ]
    rows, ratings = (
        read_rows(FOLDER / known["productions"], required=()),
        pd.read_csv(FOLDER / known["ratings"], sep="\t"),
    )
    rows = rows.assign(lemma=rows["lemma"].map(spell), features=rows["features"].map(cell))
    ratings = ratings.assign(
        lemma=ratings["lemma"].map(spell),
        form=ratings["form"].map(spell),
        features=cell(known["rated_features"]),
    )
    return NonceWords(pd.DataFrame(items, columns=ITEM), _productions(rows, scheme, known["productions"]), ratings)


def from_file(
    path: Path,
    description: Description,
    scheme: ClassScheme,
    cell: str | None,
    *,
    columns: str | None,
    encoding: str,
) -> NonceWords:
    """Lemmas, with their features unless `cell` gives them; optionally a `group`, and `speakers` per answer."""
    rows = read_rows(path, required=("lemma",), columns=columns, encoding=encoding).rename(columns=str.lower)
    rows, cells = rows.assign(features=rows["features"].replace("", cell or "")), {}
    for line, features in rows["features"].drop_duplicates().items():
        try:
            if description.tags and not features:
                raise InputError("no features; add a features column, or pass --cell")
            cells[features] = checked_cell(description, rows["lemma"][line], features)
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    rows = rows.assign(features=rows["features"].map(cells), group=rows.get("group", ""), compound="")
    rows = rows if "speakers" in rows else rows.rename(columns={"count": "speakers"})
    if "speakers" in rows:
        return NonceWords(rows[ITEM].drop_duplicates(["lemma", "features"]), _productions(rows, scheme, path))
    return NonceWords(rows[ITEM + [name for name in rows if name not in ITEM]])


def _productions(rows: pd.DataFrame, scheme: ClassScheme, source: Path | str) -> pd.DataFrame:
    """An answer is given as a form, a suffix (or `zero`, `other`) or a class."""
    if "suffix" in rows and "form" not in rows:
        suffixes = rows["suffix"].str.lstrip("-").replace("zero", "")
        gap = scheme.segmenter.join(["", ""])
        rows = rows.assign(form=(rows["lemma"] + gap + suffixes).str.strip().where(suffixes != OTHER, ""))
    if "form" in rows:
        rows = rows.assign(**{"class": classes_of(rows, scheme)})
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


def generated(rows: pd.DataFrame, lexicon: Collection[str], scheme: ClassScheme, language: str | None) -> NonceWords:
    """New lemmas for the most varied cell of `rows`."""
    cell = most_varied_cell(rows, scheme)
    packing = Packing(scheme.segmenter)
    own, lemmas = rows.loc[rows["features"] == cell, "lemma"], rows["lemma"].unique()
    packed = list(map(packing.pack, own if len(own) >= MIN_LEMMAS else lemmas))
    letters = sorted(set("".join(packed).lower()))
    vowels = "".join(letter for letter in letters if scheme.segmenter.is_vowel(packing.spell(letter), language))
    words = invent(packed, set(map(packing.pack, lexicon)), vowels)
    return NonceWords(pd.DataFrame([(packing.unpack(word), cell, "", "") for word in words], columns=ITEM))


def invent(lemmas: Sequence[str], lexicon: Collection[str], vowels: str) -> list[str]:
    """Short words of which every three letters in a row, edges included, stand so in some lemma."""
    following, rng, found = defaultdict(list), random.Random(0), dict[str, None]()
    lemmas = [lemma for lemma in lemmas if " " not in lemma] or list(lemmas)
    for lemma in lemmas:
        for i, letter in enumerate(f"{lemma}\n"):
            following[f"\n\n{lemma}"[i : i + 2]].append(letter)
    lengths, known = sorted(map(len, lemmas)), {word.lower() for word in lexicon}
    shortest, longest = lengths[len(lengths) // 20], lengths[len(lengths) // 2]
    needs_vowel = sum(not set(vowels).isdisjoint(lemma.lower()) for lemma in lemmas) > 0.9 * len(lemmas)
    for _ in range(ATTEMPTS):
        text = "\n\n"
        while len(text) == 2 or (text[-1] != "\n" and len(text) < longest + 4):
            text += rng.choice(following[text[-2:]])
        word = text.strip("\n")
        if (
            shortest <= len(word) <= longest
            and word.lower() not in known
            and not (needs_vowel and set(vowels).isdisjoint(word.lower()))
        ):
            found[word] = None
        if len(found) == GENERATED:
            break
    if not found:
        raise InputError("the data has too few lemmas to invent new ones from; pass nonce words with --input")
    return list(found)
