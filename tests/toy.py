"""A toy language with German's shape, and untrained networks for it."""

import random

import pandas as pd
import torch

from morpholens.modeling.architectures import MODELS


def toy_rows(count, seed=0):
    """Feminines take -en, neuters -s, and masculines -e, or nothing after l."""
    rng, rows = random.Random(seed), {}
    while len(rows) < count:
        lemma = "".join(rng.choice("bdhklmt" if i % 2 == 0 else "aiou") for i in range(rng.choice([3, 3, 4, 5])))
        gender = rng.choice(["MASC", "FEM", "NEUT"])
        suffix = {"FEM": "en", "NEUT": "s", "MASC": "" if lemma.endswith("l") else "e"}[gender]
        rows[lemma] = (lemma, gender, lemma + suffix)
    return pd.DataFrame(rows.values(), columns=["lemma", "features", "form"])


def tiny_model(architecture, seed=0, **config):
    torch.manual_seed(seed)
    sizes = {
        "symbols": list("abdehiklmnostu"),
        "tags": ["FEM", "MASC", "NEUT"],
        "embedding_size": 6,
        "hidden_size": 8,
    }
    model = MODELS[architecture](MODELS[architecture].config_class(**sizes | config))
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    return model.eval()
