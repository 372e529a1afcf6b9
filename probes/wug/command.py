"""`wug`: finds the words and the classes, reading data only where they call for it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from morpholens.core.classes import ClassScheme, language_scheme
from morpholens.core.errors import InputError
from morpholens.core.models.description import Description
from morpholens.dataset_scripts.corpus import Data
from morpholens.dataset_scripts.reading import SavedOptions
from morpholens.languages import language_named
from morpholens.probes.enforced.analysis import default_changes, enforce
from morpholens.probes.wug.analysis import WugTest, wug_test
from morpholens.probes.wug.words import default_words, description_of, given_words, has_listed_words, listed_words
from morpholens.systems.baselines import baselines
from morpholens.systems.materials import Materials
from morpholens.systems.options import AnalysisOptions
from morpholens.systems.protocol import Described, Inflects


def run_wug_test(
    system: Inflects,
    data: Data | None,
    options: AnalysisOptions,
    *,
    table: str | Path | pd.DataFrame | None,
    swap: Sequence[str],
    lengthen: Sequence[str],
) -> WugTest:
    """`table` holds the user's nonce words. With `data`, real words are changed too, if the language says how."""
    if data is None and not (swap or lengthen) and (found := _without_data(system, table, options)):
        return found
    reading = options.reading if table is None else replace(options.reading, columns=None)
    materials = Materials.for_system(system, data, replace(options, reading=reading))
    if table is None:
        words = default_words(system, materials)
    else:
        known = system.description if isinstance(system, Described) else materials.corpus.language
        words = given_words(table, known, materials.scheme, options.cell, options.reading)
    has_rivals = words.productions is not None and len(materials.corpus.splits["train"])
    result = wug_test(system, words, materials.scheme, baselines(materials) if has_rivals else {})
    if data is not None and len(materials.corpus.splits["validation"]):
        usual_swap, usual_material = default_changes(description_of(system, materials))
        swap, lengthen = swap or usual_swap, lengthen or usual_material
    return result.with_real_words(enforce(system, materials, swap, lengthen)) if swap or lengthen else result


def _without_data(
    system: Inflects, table: str | Path | pd.DataFrame | None, options: AnalysisOptions
) -> WugTest | None:
    """None where the words or the classes have to come from data."""
    model = system.description if isinstance(system, Described) else _as_its_language(system, options)
    scheme = model.scheme
    if options.given_scheme:
        scheme = options.given_scheme.for_words_of(model.language, model.packing.segmenter)
    if scheme is None or (table is None and not has_listed_words(model)):
        if not isinstance(system, Described):
            raise InputError(f"{system.name} has no data or language of its own; name DATA after it, or --language")
        return None
    if table is None:
        words = listed_words(model, scheme, options.cell)
    else:
        known = model if isinstance(system, Described) else model.language
        words = given_words(table, known, scheme, options.cell, options.reading)
    assert words
    return wug_test(system, words, scheme)


def _as_its_language(system: Inflects, options: AnalysisOptions) -> Description:
    """A system without a record is taken to know the tags of its language's nonce words."""
    language = language_named(options.reading.language)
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
