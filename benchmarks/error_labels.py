"""Checks the Russian error categories against pymorphy3's paradigms, where these can tell.

python benchmarks/error_labels.py SYSTEM [DATA]
"""

import sys

import pandas as pd
import pymorphy3
from measuring import row

import morpholens

ANALYSER = pymorphy3.MorphAnalyzer()


def by_dictionary(lemma: str, features: str, form: str, prediction: str) -> dict[str, bool] | None:
    """None unless the dictionary has the lemma with its gold form. A form that differs only by ё cannot be judged."""
    lexemes = [p.lexeme for p in ANALYSER.parse(lemma) if p.is_known and p.normal_form == lemma]
    words = next((lexeme for lexeme in lexemes if form in {word.word for word in lexeme}), None)
    if words is None or form.replace("ё", "е") == prediction.replace("ё", "е"):
        return None
    number = "plur" if "PL" in features else "sing"
    cases = {word.tag.case for word in words if word.word == prediction and word.tag.number == number}
    animacy = "ACC" in features and bool(cases & {"nomn", "gent"})
    animacy &= any(
        word.word == form and word.tag.case in ("nomn", "gent") and word.tag.number == number for word in words
    )
    return {"animacy": animacy, "real word": prediction in {word.word for word in words}}


def main() -> None:
    errors = morpholens.errors(*sys.argv[1:], language="ru")
    errors.attrs, records = {}, []
    for error in errors.itertuples():
        if truth := by_dictionary(error.lemma, error.features, error.form, error.prediction):
            found = set(error.categories)
            records.append(("animacy", "animacy" in found, truth["animacy"]))
            records.append(
                ("a form of the lemma", bool(found & {"wrong-cell", "animacy", "unchanged"}), truth["real word"])
            )
    row("Question", "Errors judged", "Agreement", "Precision", "Recall"), row(*["---"] * 5)
    for question, labels in pd.DataFrame(records, columns=["question", "ours", "truth"]).groupby("question"):
        shares = (
            (labels["ours"] == labels["truth"]).mean(),
            labels.query("ours")["truth"].mean(),
            labels.query("truth")["ours"].mean(),
        )
        row(question, f"{len(labels)} of {len(errors)}", *(f"{share:.0%}" for share in shares))


if __name__ == "__main__":
    main()
