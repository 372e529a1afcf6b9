"""A toy language with German's shape, untrained networks for it, and a way to reach a worker."""

import random
import socket
import sys
from functools import partial

import pandas as pd


def toy_rows(count, seed=0):
    """Feminines take -en, neuters -s, and masculines -e, or nothing after l."""
    rng = random.Random(seed)
    rows = {}
    while len(rows) < count:
        lemma = "".join(rng.choice("bdhklmt" if i % 2 == 0 else "aiou") for i in range(rng.choice([3, 3, 4, 5])))
        gender = rng.choice(["MASC", "FEM", "NEUT"])
        suffix = {"FEM": "en", "NEUT": "s", "MASC": "" if lemma.endswith("l") else "e"}[gender]
        rows[lemma] = (lemma, gender, lemma + suffix)
    return pd.DataFrame(rows.values(), columns=["lemma", "features", "form"])


def tiny_model(architecture, seed=0, **config):
    import torch  # Not above: tests of rule learners take only the rows.

    from morpholens.modeling.architectures import ARCHITECTURES
    from morpholens.modeling.huggingface.classes import model_class_of

    torch.manual_seed(seed)
    sizes = {
        "symbols": list("abdehiklmnostu"),
        "tags": ["FEM", "MASC", "NEUT"],
        "embedding_size": 6,
        "hidden_size": 8,
    }
    model_class = model_class_of(ARCHITECTURES[architecture].layers_class)
    model = model_class(model_class.config_class(**sizes | config))
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    return model.eval()


def job_of(architecture, folder, seeds=2):
    """All that training needs, for small networks."""
    import torch

    from morpholens.core.induction import choose_scheme
    from morpholens.core.models.settings import Settings
    from morpholens.dataset_scripts.corpus import load_corpus
    from morpholens.modeling.training.run import make_job, recipe_for

    corpus, recipe = load_corpus(toy_rows(80)), "fast" if architecture == "transducer" else "paper"
    settings = Settings(architecture, recipe, seeds, config={"hidden_size": 16, "embedding_size": 8})
    scheme = choose_scheme(corpus.split("train"), corpus.language, corpus.segmenter)
    return make_job(
        [corpus], scheme, settings, recipe_for(settings, corpus), None, settings.folder(folder), torch.device("cpu")
    )


def in_worker(task):
    """The caller's share lasts until the other has begun, so that one must be a worker's."""
    import torch

    from morpholens.modeling.training.groups import SharedMemory
    from morpholens.modeling.workers import run_tasks

    def meet_and_run(memory, rank):
        with memory.join(rank) as group:
            group.add_up(torch.zeros(1))
        return task() if rank else None

    with SharedMemory.create(2, 1) as memory:
        return run_tasks([partial(meet_and_run, memory, rank) for rank in range(2)])[1]


def launcher(ranks):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = f"--multi_gpu --num_processes {ranks} --main_process_ip 127.0.0.1 --main_process_port {port}"
    return [sys.executable, "-m", "accelerate.commands.launch", *options.split(), "-m", "morpholens"]
