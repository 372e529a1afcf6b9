"""What the probes see: maps of many words, and one word as it is read."""

import numpy as np
import pandas as pd
import torch

from morpholens.core.rows import endings, lengths, sample_by
from morpholens.probes.activations import ANY_STEP, activations_of, at_steps, position_of
from morpholens.probes.classes import with_gold_class
from morpholens.probes.probing.labels import LEFT_OUT
from morpholens.probes.probing.seed_probes import SeedProbes


def class_maps(seed: SeedProbes, per_class: int) -> pd.DataFrame:
    """For each class, a t-SNE map of the dimensions that all sparse probes keep for it (Figure 9)."""
    from sklearn.manifold import TSNE

    segmenter = seed.rows.scheme.segmenter
    rows = with_gold_class(seed.rows.train, seed.rows.scheme, seed.rows.language).assign(code=seed.labels.train.numpy())
    rows = sample_by(rows[rows["code"] != LEFT_OUT], ["code"], per_class)
    states = seed.train[seed.state][rows.index.tolist(), -1]
    predicted = seed.sparse.logits(states[:, None])[0].softmax(1).mean(0).argmax(0).numpy()
    words = rows[["lemma", "features", "final"]].assign(
        length=lengths(rows["lemma"], segmenter), last_letter=endings(rows["lemma"], segmenter, 1)
    )
    maps = []
    for code, name in enumerate(seed.rows.classes):
        kept = (seed.sparse.weight[0, :, code] != 0).all(0)
        if kept.sum() > 1:
            x, y = (
                TSNE(perplexity=min(50, (len(rows) - 1) / 3), random_state=0).fit_transform(states[:, kept].numpy()).T
            )
            maps.append(words.assign(**{"class": name}, dimensions=int(kept.sum()), x=x, y=y, marked=predicted == code))
    return pd.concat(maps, ignore_index=True) if maps else pd.DataFrame()


def read_word(seed: SeedProbes, row: pd.DataFrame) -> pd.DataFrame:
    """Each class's probability after each token (Figure 1). Middle steps use a probe trained on random steps."""
    (word,) = activations_of(seed.system, row)
    by_layer = np.concatenate([word.values[name][0] for name in seed.state.split("+")])
    states = torch.from_numpy(by_layer).transpose(0, 1).flatten(1)
    anywhere = seed.fit(at_steps(seed.system, seed.rows.train, [ANY_STEP])[seed.state])
    by_position = {position_of(step, len(states)): seed.of_state[i] for i, step in enumerate(seed.steps)}
    records = []
    for position, token in enumerate(word.tokens):
        logits = by_position.get(position, anywhere).logits(states[position][None, None])[0, ..., 0]
        shares = logits.softmax(1).mean(0).tolist()
        records += [(position + 1, token, *pair) for pair in zip(seed.rows.classes, shares, strict=True)]
    return pd.DataFrame(records, columns=["step", "token", "class", "share"])
