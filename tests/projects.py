"""Small data sets like those that linguists hold."""

import random

import pandas as pd

from morpholens.dataset_scripts.opencorpora import paradigms

RUSSIAN_NOUNS = """стол дом город завод вопрос закон язык урок учитель врач студент брат музей словарь конец рынок
книга школа работа страна комната машина дорога рука сестра улица неделя история песня собака
окно слово дело место море поле здание письмо ночь тетрадь"""


def english_verbs(count=500):
    """Past tenses in IPA. The irregular verbs are the frequent ones."""
    rng, verbs = random.Random(0), {"ɡoʊ": "wɛnt", "kiːp": "kɛpt"}
    onsets, codas = (
        ["b", "d", "f", "k", "l", "m", "p", "r", "s", "t͡ʃ", "d͡ʒ", "st", "kl", "br"],
        ["p", "k", "t͡ʃ", "ʃ", "b", "m", "l", "z", "t", "d"],
    )
    verbs |= {f"{onset}ɪŋ{coda}": f"{onset}æŋ{coda}" for onset in onsets for coda in ("", "k")}
    verbs |= {f"{onset}ʌt": f"{onset}ʌt" for onset in onsets}
    rows = [(lemma, form, rng.randint(50, 500)) for lemma, form in verbs.items()]
    while len(verbs) < count:
        lemma = rng.choice(onsets) + rng.choice(["æ", "iː", "ɑ", "ɛ", "uː"]) + (coda := rng.choice(codas))
        if lemma not in verbs:
            verbs[lemma] = lemma + ("ɪd" if coda in "td" else "t" if coda in ("p", "k", "t͡ʃ", "ʃ") else "d")
            rows.append((lemma, verbs[lemma], rng.randint(1, 60)))
    return pd.DataFrame(rows, columns=["lemma", "form", "frequency"]).assign(features="V;PST")


def fieldwork_table():
    """Forty invented verbs in two classes, with tone marks and digraphs; and the same with blanks."""
    rng, rows = random.Random(0), {}
    while len(rows) < 40:
        high = len(rows) % 2
        stem = rng.choice(["kp", "ng", "mb", "t", "s"]) + rng.choice("aiu") + rng.choice(["ny", "l", "kp"])
        stem += "ɛ́" if high else "a"
        forms = ["n" + stem, "u" + stem, stem + ("ngí" if high else "mbu"), "n" + stem + ("ngí" if high else "mbu")]
        rows[stem] = [stem, f"verb {len(rows)}", *forms]
    whole = pd.DataFrame(rows.values(), columns=["lemma", "gloss", "1SG.PRS", "2SG.PRS", "3SG.PST", "1SG.PST"])
    return whole, with_blanks(whole, whole.columns[2:], 0.25)


def russian_table():
    """Forty real paradigms from OpenCorpora."""
    found = dict(paradigms(RUSSIAN_NOUNS.split()))
    return pd.DataFrame.from_dict(found, orient="index").rename_axis("lemma").reset_index()


def with_blanks(table, columns, share, seed=0):
    rng, table = random.Random(seed), table.copy()
    places = [(row, column) for row in table.index for column in columns]
    for row, column in rng.sample(places, round(share * len(places))):
        table.loc[row, column] = ""
    return table
