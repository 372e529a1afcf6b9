"""Makes the checkpoints that ship in the package. It needs the extra morpholens[russian].

python -m morpholens.experiments.make_shipped [NAME ...]
"""

import logging
import random
import sys
import time
from dataclasses import replace
from functools import cached_property
from itertools import islice

import pandas as pd

from morpholens.cards.model_card import Remarks
from morpholens.core.induction import choose_scheme
from morpholens.core.models.settings import Settings
from morpholens.core.rows import ROW
from morpholens.core.text import lower
from morpholens.dataset_scripts.corpus import Corpus, load_corpus
from morpholens.dataset_scripts.opencorpora import paradigms
from morpholens.dataset_scripts.reading import ReadOptions
from morpholens.experiments.training import held_out_predictions, write_cards
from morpholens.modeling.vectors import navec_words
from morpholens.systems.checkpoints import SHIPPED, load
from morpholens.systems.training import train_run

RUSSIAN_LEMMAS, CELLS_PER_LEMMA = 24_000, 4
INVENTED_COMPOUNDS = 2400


class AnyGermanNoun(Corpus):
    @cached_property
    def examples(self) -> pd.DataFrame:
        """In lower case, so that `hund` works, and each noun once more without its gender."""
        rows = self.split("train")[ROW]
        rows = rows.assign(lemma=rows["lemma"].map(lower), form=rows["form"].map(lower))
        return pd.concat([rows, rows.assign(features="").drop_duplicates()], ignore_index=True)


def german_plurals() -> tuple[Corpus, Settings, Remarks]:
    note = "It takes a noun in any letter case. Without a gender, it gives the likeliest plural."
    return (
        AnyGermanNoun(**vars(load_corpus("german-nouns"))),
        Settings(epochs=2),
        Remarks([note], example=("Hund", "MASC")),
    )


class WithRussianCompounds(Corpus):
    @cached_property
    def examples(self) -> pd.DataFrame:
        """The dictionary has few nouns like диван-кровать, in which both parts decline, so some are invented.

        As many begin with a part that the dictionary never declines, as in интернет-магазин.
        """
        rng, rows = random.Random(0), self.split("train")[ROW]
        nouns = dict(paradigms(rows.loc[rows["features"].str.startswith("N;"), "lemma"].unique()))
        genitives = {lemma: forms["N;GEN;SG"] for lemma, forms in nouns.items() if "N;GEN;SG" in forms}
        firsts = {lemma.partition("-")[0]: form.partition("-")[0] for lemma, form in genitives.items() if "-" in lemma}
        undeclined = [first for first, form in firsts.items() if first == form]
        simple = [lemma for lemma in genitives if lemma.isalpha() and lemma not in undeclined and len(lemma) < 10]
        invented = []
        for number in range(INVENTED_COMPOUNDS):
            first, second = rng.choice(simple if number % 2 else undeclined), rng.choice(simple)
            forms = nouns[first] if number % 2 else dict.fromkeys(nouns[second], first)
            cells = sorted(forms.keys() & nouns[second].keys())
            for cell in rng.sample(cells, 2):
                invented.append((f"{first}-{second}", cell, f"{forms[cell]}-{nouns[second][cell]}"))
        return pd.concat([rows, pd.DataFrame(invented, columns=ROW)], ignore_index=True)


def russian() -> tuple[Corpus, Settings, Remarks]:
    rng = random.Random(0)
    hyphenated = paradigms(word for word in navec_words() if "-" in word)
    lexemes = dict(islice(paradigms(navec_words()), RUSSIAN_LEMMAS))
    lexemes |= {lemma: forms for lemma, forms in hyphenated if "N;GEN;SG" in forms}
    rows = [
        (lemma, cell, forms[cell])
        for lemma, forms in lexemes.items()
        for cell in rng.sample(sorted(forms), min(len(forms), CELLS_PER_LEMMA))
    ]
    corpus = replace(load_corpus(pd.DataFrame(rows, columns=ROW), ReadOptions(language="ru")), name="OpenCorpora")
    note = (
        f"It learnt {CELLS_PER_LEMMA} forms each of common nouns, adjectives and verbs, as in `N;GEN;PL`, "
        "`ADJ;DAT;FEM;SG`, `V;PRS;1;SG` or `V.PTCP;ACT;PST`, and some invented hyphenated nouns. They come from the "
        "dictionary of OpenCorpora (opencorpora.org, CC BY-SA 3.0) through pymorphy3, and this model has that licence."
    )
    remarks = Remarks([note], example=("собака", "N;GEN;PL"), licence="cc-by-sa-3.0")
    return WithRussianCompounds(**vars(corpus)), Settings(epochs=3, config={"paradigm_hiding": 0.4}), remarks


def dankers2021_lstm() -> tuple[Corpus, Settings, Remarks]:
    return (
        load_corpus("dankers2021"),
        Settings("lstm", "paper"),
        Remarks(["It is the LSTM of Dankers et al. 2021, trained anew."], example=("hund", "MASC")),
    )


MAKERS = {"german-plurals": german_plurals, "russian": russian, "dankers2021-lstm": dankers2021_lstm}


def write_card(name: str, corpus: Corpus, remarks: Remarks) -> None:
    model, notes = load(SHIPPED / name), [*remarks.notes, f"It ships with morpholens as `{name}`."]
    write_cards(SHIPPED / name, model, corpus, held_out_predictions(model, corpus), replace(remarks, notes=notes))


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("morpholens").setLevel(logging.INFO)
    for name in sys.argv[1:] or MAKERS:
        corpus, settings, remarks = MAKERS[name]()
        scheme = choose_scheme(corpus.split("train"), corpus.language, corpus.segmenter)
        train_run(corpus, scheme, settings, SHIPPED / name, resume=False, overwrite=True, started=time.perf_counter())
        write_card(name, corpus, remarks)
