"""Synthetic stems, after Silfverberg et al. 2017: with few rows, a network would learn each word by its stem."""

import random

import pandas as pd

from morpholens.core.edits import kept_blocks
from morpholens.core.models.description import Description

KEPT_CONTEXT = (0, 1, 2, 3)  # Symbols that stay at the end of the stem, since they may choose the ending.


def with_synthetic_stems(rows: pd.DataFrame, description: Description, copies: int, real_share: float) -> pd.DataFrame:
    """`rows`, and `copies` of each with a piece of another lemma for most of its stem."""
    rng = random.Random(0)
    unpack = description.packing.unpack
    lemmas, forms = (list(map(description.packing.pack, rows[name].tolist())) for name in ("lemma", "form"))
    pairs = [_restemmed(*pair, rng.choice(lemmas), rng) for pair in zip(lemmas * copies, forms * copies, strict=True)]
    rows = rows.assign(original=rows["lemma"], chance=rows.get("chance", 1.0))
    made = pd.concat([rows] * copies).assign(
        lemma=[unpack(lemma) for lemma, _ in pairs], form=[unpack(form) for _, form in pairs]
    )
    made = made.assign(chance=made["chance"] * (1 - real_share) / real_share / copies)
    return pd.concat([rows, made[made["lemma"] != made["original"]]], ignore_index=True)


def _restemmed(lemma: str, form: str, other: str, rng: random.Random) -> tuple[str, str]:
    """Replaces the longest stretch that both words share, but for its edges."""
    i, j, size = max(kept_blocks(lemma, form), key=lambda block: block[2], default=(0, 0, 0))
    head = int(i + j > 0)
    tail = max(rng.choice(KEPT_CONTEXT), int(i + size == len(lemma)))
    start = rng.randrange(len(other)) if head else 0
    piece = other[start : rng.randint(start + 1, len(other))][: size + 4].strip()
    if size <= head + tail or not piece or len(lemma) > 100:
        return lemma, form
    return lemma[: i + head] + piece + lemma[i + size - tail :], form[: j + head] + piece + form[j + size - tail :]
