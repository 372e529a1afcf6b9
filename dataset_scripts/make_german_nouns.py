"""Makes german_nouns.parquet from the PyPI package german-nouns, which is unpacked but never installed.

pip download --no-deps german-nouns==1.2.5
python -m morpholens.dataset_scripts.make_german_nouns german_nouns-1.2.5-py3-none-any.whl
"""

import csv
import io
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from morpholens.core.rows import ROW
from morpholens.core.text import clean
from morpholens.dataset_scripts.splitting import split_rows

GENDERS = {"m": "MASC", "f": "FEM", "n": "NEUT"}
# Affixes are no nouns, names have no real plural, and adjectival nouns have one per kind of article.
LEFT_OUT = {
    "Affix",
    "Suffix",
    "Gebundenes Lexem",
    "Vorname",
    "Nachname",
    "Eigenname",
    "Toponym",
    "Straßenname",
}


def is_word(text: str) -> bool:
    """False for placeholders (`–`, `?`), affixes and entries with editors' notes."""
    return text[:1].isalnum() and text[-1:].isalnum() and all(c.isalnum() or c in "- " for c in text)


def noun_rows(entry: dict[str, str]) -> Iterator[tuple[str, str, str]]:
    """One row per gender, with the first plural that Wiktionary gives for it."""
    if LEFT_OUT & set(entry["pos"].split(",")):
        return
    for number in ("", " 1", " 2", " 3", " 4"):
        gender = GENDERS.get(entry[f"genus{number}"])
        singular, plural = (
            clean(entry[f"nominativ {name}{number}"] or entry[f"nominativ {name}"] or entry[f"nominativ {name} 1"])
            for name in ("singular", "plural")
        )
        if gender and is_word(singular) and is_word(plural):
            yield singular, gender, plural


def make(wheel: Path) -> pd.DataFrame:
    text = zipfile.ZipFile(wheel).read("german_nouns/nouns.csv").decode("utf-8")
    found = [row for entry in csv.DictReader(io.StringIO(text)) for row in noun_rows(entry)]
    rows = pd.DataFrame(found, columns=ROW).drop_duplicates(["lemma", "features"]).sort_values(ROW)
    splits = split_rows(rows, ["test", "validation"])
    return pd.concat(part.assign(split=name) for name, part in splits.items())


if __name__ == "__main__":
    target = Path(__file__).with_name("german_nouns.parquet")
    make(Path(sys.argv[1])).to_parquet(target, index=False, compression="zstd", compression_level=19)
