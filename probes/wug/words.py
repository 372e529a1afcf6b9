"""A wug test's words, by default: the language's list, or invented ones."""

from dataclasses import dataclass, field

import pandas as pd

from morpholens.core.classes import ClassScheme
from morpholens.core.features import standard_cell
from morpholens.core.models.description import Description
from morpholens.core.rows import in_cell
from morpholens.core.user_spelling import UserSpelling
from morpholens.dataset_scripts.tables import read_rows
from morpholens.languages import FOLDER
from morpholens.probes.enforced.length import compound
from morpholens.probes.wug.invented import invented_words
from morpholens.probes.wug.responses import productions_of
from morpholens.systems.materials import Materials
from morpholens.systems.protocol import Described, System

ITEM = ["lemma", "features", "group", "compound"]


@dataclass(frozen=True)
class NonceWords:
    """`items` has the columns ITEM. `productions` counts `speakers` by study, lemma, features and class.

    `ratings` has a row for each form, with its `rating`. `has_counts` is false where `speakers` are only shares.
    """

    items: pd.DataFrame
    productions: pd.DataFrame | None = None
    ratings: pd.DataFrame | None = None
    has_counts: bool = True
    spelling: UserSpelling = field(default_factory=UserSpelling)

    @property
    def has_speakers(self) -> bool:
        return self.productions is not None or self.ratings is not None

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
    return listed or of_invented(invented_words(materials), materials)


def of_invented(words: pd.DataFrame, materials: Materials) -> NonceWords:
    return NonceWords(words.assign(compound="")[ITEM], spelling=materials.corpus.spelling)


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
        productions=productions_of(answers, scheme, listed["productions"]),
        ratings=ratings.assign(lemma=ratings["lemma"].map(spell), form=ratings["form"].map(spell)).rename(
            columns={"mean_rating": "rating"}
        ),
    )
