"""`train --from`: a pretrained model's run."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from time import perf_counter
from typing import Any

from morpholens.core.classes import ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.files import write_json
from morpholens.core.models.description import FINE_TUNED
from morpholens.core.models.run_folder import CONFIG, HISTORY, RunFolder
from morpholens.core.models.settings import Settings
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.dataset_scripts.hub import may_be_id
from morpholens.modeling.pretrained import fine_tuning
from morpholens.modeling.pretrained.loading import open_pretrained
from morpholens.modeling.training.groups import device_of, start_accelerator
from morpholens.modeling.training.run import held_out_rows


def check_fine_tuning(settings: Settings) -> None:
    is_given = {
        "--architecture": settings.architecture != FINE_TUNED,
        "--recipe": settings.recipe != "fast",
        "--keep-epochs": settings.keep_epochs,
        "--vectors": settings.vectors,
        "--folds": settings.folds,
    }
    if option := next(filter(is_given.get, is_given), None):
        raise InputError(f"--from does not go with {option}")
    if unknown := sorted(set(settings.config or ()).difference(fine_tuning.SETTINGS)):
        raise InputError(f"fine-tuning has no setting {unknown[0]!r}, only {', '.join(fine_tuning.SETTINGS)}")


def fine_tune(
    corpus: Corpus,
    scheme: ClassScheme,
    settings: Settings,
    folder: RunFolder,
    claim: Callable[[dict[str, Any]], AbstractContextManager],
    started: float,
) -> bool:
    """Whether this is the main process. An interrupted run keeps the seeds that it finished."""
    assert settings.base
    accelerator = start_accelerator()
    device, is_main = str(device_of(accelerator, settings.device)), accelerator.is_main_process
    network = open_pretrained(settings.base, device)
    recipe = fine_tuning.recipe_for(len(corpus.examples), settings.epochs, network.is_seq2seq, settings.config or {})
    base = settings.base if may_be_id(settings.base) else Path(settings.base).expanduser().resolve().name
    description = corpus.description(FINE_TUNED, scheme, recipe.record | {"from": base})
    fine_tuning.check_writable(network, description, corpus.split("all"), base)
    rows = corpus.examples
    train, validation = (fine_tuning.examples_of(network, description, part) for part in (rows, held_out_rows(corpus)))
    chances = (rows["chance"] / rows["chance"].sum()).to_numpy() if "chance" in rows else None
    with claim({"epochs": recipe.epochs, "recipe settings": description.recipe}) if is_main else nullcontext():
        accelerator.wait_for_everyone()
        unfinished = [seed for seed in folder.seeds if not (folder.of_seed(seed) / CONFIG).exists()]
        accelerator.wait_for_everyone()
        steps, start = 0, perf_counter()
        for seed in unfinished:
            network = network if seed == unfinished[0] else open_pretrained(settings.base, device)
            tuning = fine_tuning.FineTuning(network, recipe, seed, accelerator)
            history, steps = tuning.run(train, validation, chances), tuning.steps
            accelerator.free_memory()
            if is_main:
                best = max(reversed(history), key=lambda row: row["correct"])["epoch"]
                write_json(folder.of_seed(seed) / HISTORY, {"epochs": history})
                facts = {"seed": seed, "epoch": best}
                fine_tuning.save_fine_tuned(network, folder.of_seed(seed), description.to_config() | facts)
        if is_main and not folder.finished:
            step = 1000 * (perf_counter() - start) / max(1, steps)
            folder.finish({"seconds": perf_counter() - started, "steps": steps, "ms_per_step": step})
    return is_main
