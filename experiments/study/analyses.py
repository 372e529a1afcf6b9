"""What a study asks of its systems. To add a section to the report, add a line to ANALYSES."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from morpholens.cards.report import Section
from morpholens.cards.side_by_side import side_by_side
from morpholens.cards.views import Presentable
from morpholens.core.errors import InputError
from morpholens.error_analysis.accuracy.analysis import evaluate_predictions
from morpholens.error_analysis.accuracy.calibration import reliability_of
from morpholens.error_analysis.errors.analysis import analyse_errors
from morpholens.error_analysis.ranking.analysis import rank_systems
from morpholens.experiments.data_overview import overview
from morpholens.experiments.study.state import Study
from morpholens.probes.enforced.analysis import default_changes, enforce
from morpholens.probes.interventions.analysis import intervene, steerable
from morpholens.probes.learning.analysis import classes_over_training
from morpholens.probes.learning.curves import learning_curves
from morpholens.probes.probing.analysis import MAP_WORDS, probe
from morpholens.probes.reliance.analysis import reliance
from morpholens.probes.replacements.analysis import Place, erase, interchange
from morpholens.probes.sites.analysis import probe_sites
from morpholens.probes.wug.analysis import wug_test
from morpholens.probes.wug.words import default_words, description_of
from morpholens.systems.protocol import (
    HasActivations,
    HasSites,
    HasTree,
    Inflects,
    KeepsEpochs,
    Scores,
    System,
    require,
)

SWAPPED_WORDS, EARLIER_EPOCHS = 1500, 2


@dataclass(frozen=True)
class Analysis:
    """`run` raises InputError for a system that it does not apply to, and the report says why.

    It is tried on each of `systems`, or with `only_one` until it works. `what` names it in a sentence.
    """

    name: str
    what: str
    run: Callable[[System, Study], Presentable]
    systems: Callable[[Study], Sequence[System]] = Study.examined
    only_one: bool = False
    is_by_system: bool = True

    def section(self, study: Study, skipped: list[str]) -> Section | None:
        parts, reasons = dict[str, Section](), dict[str, list[str]]()
        for system in self.systems(study):
            try:
                parts[system.name] = self.run(system, study).section()
            except InputError as error:
                reasons.setdefault(str(error), []).append(system.name)
            if parts and self.only_one:
                break
        skipped += [f"Skipped {self.what} for {', '.join(names)}: {reason}." for reason, names in reasons.items()]
        if not parts:
            return None
        parts = {system.name: parts[system.name] for system in study.examined() if system.name in parts}  # One order.
        data, whose = study.materials.corpus.name, ", ".join(parts)
        return side_by_side(parts, study.title).about(f"{whose} on {data}" if self.is_by_system else data)


def _ranking(_: System, study: Study) -> Presentable:
    ranking = rank_systems(list(study.predictions.values()), study.materials.rows("train"))
    grower = next((system for system in study.systems.values() if isinstance(system, HasTree)), None)
    return replace(ranking, tree=grower.tree(), tree_of=grower.name) if grower else ranking


def _data(_: System, study: Study) -> Presentable:
    return overview(study.materials, study.sample)


def _accuracy(system: System, study: Study) -> Presentable:
    predictions = study.predictions[system.name]
    reliability = reliability_of(system, predictions) if isinstance(system, Scores) else None
    return evaluate_predictions(predictions, reliability=reliability)


def _learning(system: System, _: Study) -> Presentable:
    return learning_curves(require(system, KeepsEpochs))


def _classes_over_training(system: System, study: Study) -> Presentable:
    try:
        words = default_words(system, study.materials)
    except InputError:
        words = None  # The wug test says why.
    return classes_over_training(require(system, KeepsEpochs), study.materials, words)


def _reliance(system: System, study: Study) -> Presentable:
    return reliance(require(system, Inflects), study.materials)


def _enforced(system: System, study: Study) -> Presentable:
    swap, lengthen = default_changes(description_of(system, study.materials))
    if not (swap or lengthen):
        raise InputError("only you know which tags and material suit this data; use wug --swap and --lengthen")
    return enforce(require(system, Inflects), study.materials, swap, lengthen, SWAPPED_WORDS)


def _errors(system: System, study: Study) -> Presentable:
    return analyse_errors(study.predictions[system.name])


def _wug(system: System, study: Study) -> Presentable:
    """The systems that are not in focus stand beside the first in its comparison with speakers."""
    is_first = system is study.examined()[0]
    rivals = {name: other for name, other in study.systems.items() if is_first and name not in study.focus}
    return wug_test(require(system, Inflects), default_words(system, study.materials), study.materials.scheme, rivals)


def _probes(system: System, study: Study) -> Presentable:
    earlier = system.kept_epochs()[-2::-1] if isinstance(system, KeepsEpochs) else []
    epochs = earlier[len(earlier) // 4 :: max(1, len(earlier) // 3)][:EARLIER_EPOCHS]
    network = require(system, HasActivations)
    return probe(network, study.probed, study.probe_rows, over_epochs=epochs, map_words=MAP_WORDS)


def _interventions(system: System, study: Study) -> Presentable:
    return intervene(steerable(system, study.probed, study.probe_rows, Place()), study.probed, study.probe_rows)


def _sites(system: System, study: Study) -> Presentable:
    return probe_sites(require(system, HasSites), study.probed, study.probe_rows)


def _interchange(system: System, study: Study) -> Presentable:
    return interchange(require(system, HasSites), study.probed, Place())


def _erasure(system: System, study: Study) -> Presentable:
    return erase(require(system, HasSites), study.probed, Place())


ANALYSES = [
    Analysis("systems", "the ranking", _ranking, Study.focused, only_one=True, is_by_system=False),
    Analysis("data", "the data", _data, Study.focused, only_one=True, is_by_system=False),
    Analysis("accuracy", "accuracy", _accuracy),
    Analysis("learning", "learning curves", _learning, Study.focused),
    Analysis("classes_over_training", "classes over training", _classes_over_training, Study.focused, only_one=True),
    Analysis("reliance", "the test of reliance", _reliance),
    Analysis("enforced", "enforced features and length", _enforced),
    Analysis("errors", "error analysis", _errors),
    Analysis("wug", "the wug test", _wug),
    Analysis("probes", "probes", _probes, Study.focused, only_one=True),
    Analysis("sites", "probes by layer", _sites, Study.focused),
    Analysis("interventions", "interventions", _interventions, Study.focused),
    Analysis("interchange", "interchange", _interchange, Study.focused),
    Analysis("erasure", "erasure", _erasure, Study.focused),
]
