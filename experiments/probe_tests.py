"""`probe` and `intervene`."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar, Unpack

import pandas as pd

from morpholens.core.classes import ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.files import check_out
from morpholens.core.models.queries import make_queries
from morpholens.core.rows import in_cell
from morpholens.dataset_scripts.corpus import Corpus, Data
from morpholens.dataset_scripts.reading import ReadOptions
from morpholens.experiments.model_data import data_for, scheme_for
from morpholens.experiments.results import Tables, deliver, is_page
from morpholens.modeling.neural_inflector import NeuralInflector
from morpholens.modeling.workers import in_shares
from morpholens.probes.activations import neural
from morpholens.probes.behaviour import most_varied_cell
from morpholens.probes.interventions import ALPHAS, Intervention, best_alpha
from morpholens.probes.linear_probes import REPEATS
from morpholens.probes.probe_data import PER_CLASS, Labelled, ProbeRows, TooFewRows
from morpholens.probes.probing import Probing
from morpholens.systems.checkpoints import Model, load

logger = logging.getLogger(__name__)

MAP_WORDS = 100
MAX_WORKERS = 4  # Each needs up to 1.5 GB.
Result = TypeVar("Result")


def probe(
    model: Model,
    data: Data = None,
    *,
    label: str | None = None,
    cell: str | None = None,
    classes: str | Path | None = None,
    epoch: int | None = None,
    over_epochs: Sequence[int] = (),
    word: str | None = None,
    features: str = "",
    map_words: int | None = None,
    vectors: str | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    **reading: Unpack[ReadOptions],
) -> pd.DataFrame:
    """F1 on validation words of each seed's probes, for the class that it predicts or for the column `label`.

    `over_epochs` adds final-step probes of those kept epochs. `attrs` holds `word`'s reading, and t-SNE maps of
    `map_words` words per class, which a page saved as `out` has by default.
    """
    check_out(out, overwrite, data, classes, model)
    page = is_page(out)
    inflector = neural(load(model, epoch=epoch, vectors=vectors))
    if word is not None:
        make_queries(inflector.description, [word], features)
    corpus = data_for(inflector, data, reading)
    rows = probe_rows(corpus, scheme_for(inflector, corpus, {"cell": cell, "classes": classes}), cell, label)
    map_words = MAP_WORDS * page if map_words is None else map_words
    tables = probe_tables(inflector, rows, over_epochs, map_words, None if word is None else (word, features))
    results = {**tables, "holds_training_words": inflector.description.holds_training_words}
    if page:
        from morpholens.cards.probe_sections import probes

        return deliver(results, out, lambda: probes(results, rows.classes if label else rows.scheme.classes))
    return deliver(results, out)


def probe_rows(
    corpus: Corpus, scheme: ClassScheme, cell: str | None = None, label: str | None = None, per_class: int = PER_CLASS
) -> ProbeRows:
    """Across cells, induced classes mostly name the cell, so they are probed in one."""
    if cell is None and label is None and scheme.is_induced:
        cell = most_varied_cell(corpus.split("train"), scheme)
        logger.info("Probing the cell %s; choose another with --cell.", cell)
    train, validation = (in_cell(corpus.split(name), cell, corpus.language) for name in ("train", "validation"))
    return ProbeRows.of(train, validation, scheme, label, per_class)


def per_seed(inflector: NeuralInflector, doing: str, analyse: Callable[[NeuralInflector], Result]) -> list[Result]:
    """Analyse each seed on its own. On a CPU, each gets a core."""

    def run(indices: Sequence[int]) -> list[Result]:
        results = []
        for index in indices:
            logger.info("%s seed %d.", doing, inflector.seeds[index])
            results.append(analyse(inflector.member(index)))
        return results

    workers = MAX_WORKERS if inflector.device.type == "cpu" else 1
    return [result for share in in_shares(len(inflector.seeds), workers, run) for result in share]


def probe_tables(
    inflector: NeuralInflector,
    rows: ProbeRows,
    over_epochs: Sequence[int],
    map_words: int,
    word: tuple[str, str] | None = None,
) -> Tables:
    kept = {epoch: neural(load(inflector, epoch=epoch)) for epoch in over_epochs}

    def analyse(member: NeuralInflector) -> Tables:
        probing, seed, last = Probing(Labelled(member, rows)), member.seeds[0], member.epochs[0]
        kinds = probing.state_records, probing.component_records, probing.sparse_records, probing.baseline_records
        records = [{"seed": seed, "epoch": last} | record for kind in kinds for record in kind()]
        tables = {"maps": probing.maps(map_words).assign(seed=seed)} if map_words else {}
        tables |= {"word": probing.read_word(*word).assign(seed=seed)} if word else {}
        del probing, kinds
        for epoch in sorted(set(kept) - {last}):
            try:
                earlier = Probing(Labelled(kept[epoch].member(inflector.seeds.index(seed)), rows), [-1])
                records += [{"seed": seed, "epoch": epoch} | record for record in earlier.state_records()]
            except TooFewRows as error:
                logger.info("No probes for epoch %d: %s.", epoch, error)
        return {"rows": pd.DataFrame(records)} | tables

    return _stacked(per_seed(inflector, "Probing", analyse))


def _stacked(by_seed: Sequence[Tables]) -> Tables:
    return {name: pd.concat([own[name] for own in by_seed], ignore_index=True) for name in by_seed[0]}


def intervene(
    model: Model,
    data: Data = None,
    *,
    alpha: float | None = None,
    cell: str | None = None,
    classes: str | Path | None = None,
    epoch: int | None = None,
    word: str | None = None,
    features: str = "",
    to: str | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    **reading: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Outcomes on test words of a step towards the gold class, by seed, direction and class.

    Unless `alpha` is given, it is chosen on validation words, and `attrs` holds that sweep. With `word` and
    `to`, it steers that word alone, and returns each seed's form before and after.
    """
    check_out(out, overwrite, data, classes, model)
    page = is_page(out)
    if (word is None) != (to is None):
        raise InputError("--word and --to go together")
    if alpha is not None and not 0 <= alpha <= 1000:
        raise InputError(f"--alpha {alpha} is outside 0 to 1000")
    inflector = neural(load(model, epoch=epoch))
    corpus = data_for(inflector, data, reading)
    rows = probe_rows(corpus, scheme_for(inflector, corpus, {"cell": cell, "classes": classes}), cell)
    if word is not None and to is not None:
        (query,), alphas = (
            make_queries(inflector.description, [word], features),
            [*ALPHAS, 12, 20] if alpha is None else [alpha],
        )
        steered = per_seed(
            inflector, "Steering", lambda m: {"seed": m.seeds[0]} | Intervention(m, rows).steer(query, to, alphas)
        )
        return deliver({"rows": pd.DataFrame(steered)}, out)
    tables = intervention_tables(inflector, corpus, rows, alpha)
    if page:
        from morpholens.cards.probe_sections import interventions

        return deliver(tables, out, lambda: interventions(tables, rows.scheme.classes))
    return deliver(tables, out)


def intervention_tables(
    inflector: NeuralInflector, corpus: Corpus, rows: ProbeRows, alpha: float | None = None
) -> Tables:
    test, gold = corpus.split("test"), corpus.split("all")
    test = test[test["features"].isin(rows.train["features"].unique())]

    def analyse(member: NeuralInflector) -> Tables:
        intervention, tables = Intervention(member, rows), {}
        if alpha is None:
            tables["sweep"] = intervention.outcomes(intervention.eligible(rows.held_out, gold), ALPHAS, 1)
        chosen = best_alpha(tables["sweep"]) if alpha is None else alpha
        tables["rows"] = intervention.outcomes(intervention.eligible(test, gold), [chosen], REPEATS)
        return {name: table.assign(seed=member.seeds[0], epoch=member.epochs[0]) for name, table in tables.items()}

    return _stacked(per_seed(inflector, "Intervening on", analyse))
