"""`wug`: finds the words and the classes, reading data only where they call for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from morpholens.core.classes import ClassScheme, language_scheme
from morpholens.core.errors import InputError
from morpholens.core.language import Language
from morpholens.core.models.description import Description
from morpholens.dataset_scripts.corpus import Data
from morpholens.dataset_scripts.reading import SavedOptions
from morpholens.languages import language_named
from morpholens.probes.enforced.analysis import default_changes, enforce
from morpholens.probes.wug.analysis import WugTest, wug_test
from morpholens.probes.wug.given import given_words, published_words
from morpholens.probes.wug.invented import words_by_neighbourhood
from morpholens.probes.wug.words import (
    NonceWords,
    default_words,
    description_of,
    has_listed_words,
    listed_words,
    of_invented,
)
from morpholens.systems.baselines import baselines
from morpholens.systems.materials import Materials
from morpholens.systems.options import AnalysisOptions
from morpholens.systems.protocol import Described, Inflects, System


@dataclass(frozen=True)
class WordSource:
    """The user's `table`, a study's `speakers`, words invented by `neighbourhoods`, or else the default ones."""

    table: str | Path | pd.DataFrame | None = None
    speakers: str | None = None
    neighbourhoods: bool = False

    def __post_init__(self) -> None:
        if (self.table is not None) + (self.speakers is not None) + self.neighbourhoods > 1:
            raise InputError("--input, --speakers and --neighbourhoods each choose the words; pass one of them")

    def given(
        self, system: System, language: Language, scheme: ClassScheme, options: AnalysisOptions
    ) -> NonceWords | None:
        if self.speakers is not None:
            return published_words(self.speakers, system)
        known = system.description if isinstance(system, Described) else language
        return None if self.table is None else given_words(self.table, known, scheme, options.cell, options.reading)


def run_wug_test(
    system: Inflects,
    data: Data | None,
    options: AnalysisOptions,
    source: WordSource,
    *,
    rivals: Mapping[str, System],
    swap: Sequence[str],
    lengthen: Sequence[str],
) -> WugTest:
    """With `data`, real words are changed too, if the language says how."""
    needs_data = data is not None or swap or lengthen or source.neighbourhoods
    if not needs_data and (found := _without_data(system, source, options)):
        return _tested(system, *found, rivals)
    reading = options.reading if source.table is None else replace(options.reading, columns=None)
    materials = Materials.for_system(system, data, replace(options, reading=reading))
    if source.neighbourhoods:
        words = of_invented(words_by_neighbourhood(materials), materials)
    else:
        words = source.given(system, materials.corpus.language, materials.scheme, options) or default_words(
            system, materials
        )
    if words.has_speakers and len(materials.corpus.splits["train"]):
        rivals = {**baselines(materials), **rivals}
    result = _tested(system, words, materials.scheme, rivals)
    if data is not None and len(materials.corpus.splits["validation"]):
        usual_swap, usual_material = default_changes(description_of(system, materials))
        swap, lengthen = swap or usual_swap, lengthen or usual_material
    return result.with_real_words(enforce(system, materials, swap, lengthen)) if swap or lengthen else result


def _tested(system: Inflects, words: NonceWords, scheme: ClassScheme, rivals: Mapping[str, System]) -> WugTest:
    if rivals and not words.has_speakers:
        raise InputError("--also sets systems beside speakers, and these words come without any")
    return wug_test(system, words, scheme, rivals)


def _without_data(
    system: Inflects, source: WordSource, options: AnalysisOptions
) -> tuple[NonceWords, ClassScheme] | None:
    """None where the words or the classes have to come from data."""
    model = system.description if isinstance(system, Described) else _as_its_language(system, source, options)
    scheme = model.scheme
    if options.given_scheme:
        scheme = options.given_scheme.for_words_of(model.language, model.packing.segmenter)
    if scheme is None or (source.table is None and source.speakers is None and not has_listed_words(model)):
        if not isinstance(system, Described):
            raise InputError(f"{system.name} has no data or language of its own; name DATA after it, or --language")
        return None
    words = source.given(system, model.language, scheme, options) or listed_words(model, scheme, options.cell)
    assert words
    return words, scheme


def _as_its_language(system: Inflects, source: WordSource, options: AnalysisOptions) -> Description:
    """A system without a record is taken to know the tags of its language's nonce words."""
    language = language_named(options.reading.language or ("en" if source.speakers == "albright-hayes2003" else None))
    segmenter = SavedOptions().segmenter_for([], options.reading)
    scheme: ClassScheme | None = language_scheme(language, [])
    return Description(
        model_type=system.name,
        symbols=[],
        tags=language.wug.get("swap", []),
        lowercase=False,
        language=language,
        class_scheme=scheme.to_json() if scheme else None,
        data=None,
        recipe=None,
        segmenter=segmenter.name,
        notation=segmenter.notation,
    )
