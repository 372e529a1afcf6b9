"""Published ratings of nonce forms, by name."""

import re

import pandas as pd

from morpholens.core.errors import InputError
from morpholens.dataset_scripts.builtin import ALBRIGHT_HAYES, TASK_2021, read_plain_table

RESPELT = {"b aɪ z d": "bized", "p ɹ ɛ k": "preck"}  # The source's spelling does not match these sounds.
NAMES = "albright-hayes2003, or sigmorphon2021/ with deu, eng or nld"


def published_ratings(name: str) -> pd.DataFrame:
    """A row for each form, with its `rating`. Words are in spaced IPA.

    Some have a `group`, the words also as `spelt_lemma` and `spelt_form`, or the `medians_of` single ratings.
    """
    if name == "albright-hayes2003":
        return _albright_hayes()
    if match := re.fullmatch(r"sigmorphon2021/(deu|eng|nld)", name):
        return _task_2021(match[1])
    raise InputError(f"--speakers {name!r} is not {NAMES}; for your own, use --input")


def _albright_hayes() -> pd.DataFrame:
    """The 41 core verbs, on which they give their correlations. Ratings are net of how well-formed the stem sounds."""
    forms = read_plain_table(ALBRIGHT_HAYES, "albrighthayes2003/Wug_ipa.tsv", skiprows=1)
    forms = forms[forms["lemma_type"] != "Peripheral"]
    spelt = forms["past_ipa"].map(RESPELT).fillna(forms["past_orth"])
    return pd.DataFrame(
        {
            "lemma": forms["lemma_ipa"],
            "features": "V;PST",
            "form": forms["past_ipa"],
            "rating": forms["mean_rating_phonotactic_adjusted"].astype(float),
            "group": forms["past_type2"].str.lower().str.removesuffix("s"),
            "spelt_lemma": forms["lemma"],
            "spelt_form": spelt.where(forms["past_type"] != "no_change", forms["lemma"]),
        }
    )


def _task_2021(code: str) -> pd.DataFrame:
    names = ["lemma", "form", "features", "rating"]
    forms = read_plain_table(TASK_2021, f"part2/{code}.judgements.dev", names=names).astype({"rating": float})
    if code != "eng":
        return forms
    single = read_plain_table(TASK_2021, "part2/eng.judgements.individual.dev").astype({"past_rating": float})
    by_form = single.groupby(["lemma", "form"])["past_rating"].agg(list).to_dict()
    words = zip(*(forms[name].str.replace(" ", "") for name in ("lemma", "form")), strict=True)
    return forms.assign(medians_of=[by_form.get(pair, []) for pair in words])
