"""Asks what a system has learnt."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from morpholens.core.errors import InputError
from morpholens.options import documented, items

if TYPE_CHECKING:
    import pandas as pd

    from morpholens.core.models.queries import Features
    from morpholens.dataset_scripts.corpus import Data
    from morpholens.probes.activations import Activations
    from morpholens.result_frame import ResultFrame
    from morpholens.systems.opening import SystemLike
    from morpholens.systems.options import Table

METHODS = ("steering", "interchange", "erasure")


@documented
def wug(
    model: SystemLike,
    data: Data | None = None,
    *,
    input: Table | None = None,
    speakers: str | None = None,
    neighbourhoods: bool = False,
    also: Sequence[SystemLike] = (),
    swap: str | Sequence[str] = (),
    lengthen: str | Sequence[str] = (),
    cell: str | None = None,
    classes: Table | None = None,
    epoch: int | None = None,
    vectors: str | None = None,
    prompt: str | None = None,
    shots: int = 0,
    draws: int | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    language: str | None = None,
    columns: str | None = None,
    encoding: str = "utf-8",
    cells: str | Sequence[str] | None = None,
    segments: str | Table | None = None,
    vowels: str | None = None,
    variants: str | None = None,
    weight: str | None = None,
    log_weight: bool = False,
    split_by: str | None = None,
    split_seed: int | None = None,
) -> ResultFrame:
    """Inflect nonce words; with DATA, also swap features and lengthen real words.

    The table has each seed's form and class for each word. The words are `input`'s, else the language's, else invented
    from the data. `attrs` holds the summaries, such as `shares`, `speakers` and `ratings`.

    Args:
        data: A built-in name, a Hub id, a folder of splits, a file or a table. By default, the model's own.
        input: A table of your nonce words, with or without speakers' productions or ratings.
        speakers: Published nonce words with their ratings: albright-hayes2003 or sigmorphon2021/CODE.
        neighbourhoods: Invent words near to and far from the training words of each class.
        also: A further system to set beside the speakers; may be given several times.
        swap: Tags to swap for each other on validation words, as in MASC,FEM. German has defaults.
        lengthen: Material to add to validation words, as in See,Haupt. German has defaults.
    """
    from morpholens.probes.wug.command import WordSource, run_wug_test
    from morpholens.result_frame import Output
    from morpholens.systems.opening import listed_systems, named_apart, open_system
    from morpholens.systems.options import AnalysisOptions
    from morpholens.systems.protocol import Inflects, require

    models, source = [model, *listed_systems(also)], WordSource(input, speakers, neighbourhoods)
    options = AnalysisOptions.among(locals() | {"has_several_systems": len(models) > 1})
    output = Output(out, overwrite, [*models, data, input, *options.files])
    system, *others = (
        require(each, Inflects) for each in named_apart([open_system(each, options, data) for each in models])
    )
    rivals = {other.name: other for other in others}
    return output.deliver(
        run_wug_test(system, data, options, source, rivals=rivals, swap=items(swap), lengthen=items(lengthen))
    )


@documented
def probe(
    model: SystemLike,
    data: Data | None = None,
    *,
    label: str | None = None,
    over_epochs: str | Sequence[int] = (),
    word: str | None = None,
    features: str = "",
    map_words: int | None = None,
    cell: str | None = None,
    classes: Table | None = None,
    epoch: int | None = None,
    vectors: str | None = None,
    prompt: str | None = None,
    shots: int = 0,
    draws: int | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    language: str | None = None,
    columns: str | None = None,
    encoding: str = "utf-8",
    cells: str | Sequence[str] | None = None,
    segments: str | Table | None = None,
    vowels: str | None = None,
    variants: str | None = None,
    weight: str | None = None,
    log_weight: bool = False,
    split_by: str | None = None,
    split_seed: int | None = None,
) -> ResultFrame:
    """Find what linear probes can read from a network, and where.

    The table has the F1 on validation words of each seed's probes, controls and baselines. `attrs` holds the `word`'s
    reading, the `maps`, and the F1 by layer and position as `sites`. For a pretrained model, that is the table itself.

    Args:
        data: A built-in name, a Hub id, a folder of splits, a file or a table. By default, the model's own.
        label: Probe for this column, in place of the class that the model predicts.
        over_epochs: Also probe these kept epochs, as in 3,5,10.
        word: Also follow this one word through the encoder.
        features: The features of that word.
        map_words: Words per class in t-SNE maps; by default none, or 100 in a page.
    """
    from morpholens.probes.activations import typed_rows
    from morpholens.probes.probing import analysis
    from morpholens.probes.probing.labels import ProbeRows, in_probed_cell
    from morpholens.probes.sites.analysis import probe_sites
    from morpholens.result_frame import Output, is_page
    from morpholens.systems.materials import Materials
    from morpholens.systems.opening import open_system
    from morpholens.systems.options import AnalysisOptions
    from morpholens.systems.protocol import HasActivations, HasSites, require

    options = AnalysisOptions.among(locals())
    output = Output(out, overwrite, [model, data, *options.files])
    if not all(map(str.isdecimal, items(over_epochs))):
        raise InputError(f"--over-epochs {over_epochs!r} should read like 3,5,10")
    if map_words is not None and map_words < 0:
        raise InputError(f"--map-words {map_words} must be at least 0")
    system = open_system(model, options, data)
    if not isinstance(system, HasSites) or word is not None or over_epochs or map_words:
        require(system, HasActivations)
    row = None if word is None else typed_rows(system, [word], features)
    materials = in_probed_cell(Materials.for_system(system, data, options), label)
    rows, epochs = ProbeRows.of(materials, label), list(map(int, items(over_epochs)))
    if not isinstance(system, HasActivations):
        return output.deliver(probe_sites(require(system, HasSites), materials, rows))
    map_words = analysis.MAP_WORDS * is_page(out) if map_words is None else map_words
    result = analysis.probe(system, materials, rows, over_epochs=epochs, map_words=map_words, word=row)
    return output.deliver(
        result.with_sites(probe_sites(system, materials, rows)) if isinstance(system, HasSites) else result
    )


@documented
def intervene(
    model: SystemLike,
    data: Data | None = None,
    *,
    method: str = "steering",
    layer: int | None = None,
    position: str | None = None,
    label: str | None = None,
    alpha: float | None = None,
    word: str | None = None,
    features: str = "",
    to: str | None = None,
    cell: str | None = None,
    classes: Table | None = None,
    epoch: int | None = None,
    vectors: str | None = None,
    prompt: str | None = None,
    shots: int = 0,
    draws: int | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    language: str | None = None,
    columns: str | None = None,
    encoding: str = "utf-8",
    cells: str | Sequence[str] | None = None,
    segments: str | Table | None = None,
    vowels: str | None = None,
    variants: str | None = None,
    weight: str | None = None,
    log_weight: bool = False,
    split_by: str | None = None,
    split_seed: int | None = None,
) -> ResultFrame:
    """Change a network's activations, and see whether the form follows.

    The table has the outcomes on test words, beside those of random controls; or with `word`, each seed's form before
    and after. `attrs` holds the `sweep` on validation words that chose the step's size or the site.

    Args:
        data: A built-in name, a Hub id, a folder of splits, a file or a table. By default, the model's own.
        method: steering towards a class, interchange with another word, or erasure of a label.
        layer: Where to intervene, from 1. By default, it is chosen on validation words.
        position: tags, lemma or answer. By default, it is chosen likewise.
        label: For erasure: the column to erase, such as features, in place of the class.
        alpha: The step's size. By default, it is chosen on validation words.
        word: Steer only this word.
        features: The features of that word.
        to: The class to steer that word to, as in --to=-s.
    """
    from morpholens.probes.activations import typed_rows
    from morpholens.probes.interventions import analysis
    from morpholens.probes.probing.labels import ProbeRows, in_probed_cell
    from morpholens.probes.replacements.analysis import Place, erase, interchange
    from morpholens.result_frame import Output
    from morpholens.systems.materials import Materials
    from morpholens.systems.opening import open_system
    from morpholens.systems.options import AnalysisOptions
    from morpholens.systems.protocol import HasSites, Steerable, require

    options = AnalysisOptions.among(locals())
    output = Output(out, overwrite, [model, data, *options.files])
    if (word is None) != (to is None):
        raise InputError("--word and --to go together")
    if alpha is not None and not 0 <= alpha <= 1000:
        raise InputError(f"--alpha {alpha} is outside 0 to 1000")
    if method not in METHODS:
        raise InputError(f"--method {method!r} is not one of {', '.join(METHODS)}")
    for name, value, owner in (("alpha", alpha, "steering"), ("word", word, "steering"), ("label", label, "erasure")):
        if value is not None and method != owner:
            raise InputError(f"--{name} is for --method {owner}")
    opened, place = open_system(model, options, data), Place(layer, position)
    if not isinstance(opened, Steerable):
        require(opened, HasSites)
    materials = in_probed_cell(Materials.for_system(opened, data, options), label)
    if method == "interchange":
        return output.deliver(interchange(require(opened, HasSites), materials, place))
    if method == "erasure":
        return output.deliver(erase(require(opened, HasSites), materials, place, label))
    rows = ProbeRows.of(materials)
    system = analysis.steerable(opened, materials, rows, place)
    if word is None or to is None:
        return output.deliver(analysis.intervene(system, materials, rows, alpha))
    return output.deliver(analysis.steer_word(system, rows, typed_rows(opened, [word], features), to, alpha))


@documented
def activations(
    model: SystemLike, lemmas: Iterable[str] | pd.DataFrame, features: Features = None, *, epoch: int | None = None
) -> list[Activations]:
    """The encoder's activations after each token of each word.

    Each word has `tokens` (tags, symbols, `</s>`) and `values`: an array [seed, layer, step, size] for each component,
    such as an LSTM's h and c and its gates i, f and o. Two directions stand side by side.
    """
    from morpholens.batches import words_of
    from morpholens.probes.activations import activations_of, typed_rows
    from morpholens.systems.opening import open_system
    from morpholens.systems.options import AnalysisOptions
    from morpholens.systems.protocol import HasActivations, require

    system = require(open_system(model, AnalysisOptions(epoch=epoch)), HasActivations)
    words = words_of(system, lemmas, features)
    return activations_of(system, typed_rows(system, words.lemmas, words.features))
