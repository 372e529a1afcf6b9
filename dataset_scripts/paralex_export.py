"""Writes a data set as a Paralex package."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import pycountry

from morpholens.core.features import PARTS_OF_SPEECH, standard_cell, tags_of_cells
from morpholens.core.files import refuse_existing, write_json, write_text
from morpholens.core.ownership import OurFiles, locked, peek_json
from morpholens.core.variants import one_row_per_variant
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.dataset_scripts.paralex import DEFECTIVE, GUESSED, MISSING, SOUNDS, SPELLING

PACKAGE, README, VERSION = "lexicon.package.json", "readme.md", "2.3.3"
LINE = "line in the source"
MARK = "exported-by-morpholens"
TABLES = ("forms", "lexemes", "cells", "features-values", "sounds", "tags")
UNKNOWN = re.compile(r"(?i)^\W*(\?|？|missing|unknown|unattested|n/?a|nan|null|none)\W*$|^$")  # Other marks are gaps.
TAGS = {
    "generated": ("epistemic_tag", "Made by a model, and not recorded from a speaker."),
    GUESSED: ("epistemic_tag", "A guess of morpholens fill that nobody has confirmed."),
    "defective": ("defectiveness_tag", "The source marks this cell as having no form."),
}
CATEGORIES = {
    "part of speech": " ".join(PARTS_OF_SPEECH),
    "person": "1 2 3 4",
    "number": "SG DU PL",
    "gender": "MASC FEM NEUT",
    "case": "NOM ACC GEN DAT INS LOC ESS ERG ABS ABL VOC",
    "tense": "PRS PST FUT",
    "mood": "IND SBJV IMP COND",
    "aspect": "PFV IPFV PRF PROG",
}
DESCRIPTIONS = {
    "lexeme": "The form's lexeme.",
    "cell": "The form's cell.",
    SPELLING: "The form as it is written.",
    SOUNDS: "The form's sounds, with spaces between them.",
    "frequency": "The form's frequency in the source.",
    "epistemic_tag": "Marks a model's guesses.",
    "defectiveness_tag": "Marks cells that have no form.",
    "label": "The name in the source.",
    "unimorph": "The source's tags, which are UniMorph's as far as it used those.",
    "feature": "The grammatical category, if the tag is a common one.",
    "tag_column_name": "The column in which the tag stands.",
    "comment": "What the tag means.",
}
# Further columns may not have a name to which the standard attaches rules.
RESERVED = re.compile(r"source|pos|cell|.*_(id|tag|form)|")


def export_paralex(corpus: Corpus, out: Path, *, overwrite: bool) -> Path:
    tables = _tables(corpus)
    with locked(out):
        names = [PACKAGE, README, *(f"{name}.csv" for name in TABLES)]
        earlier = peek_json(out / PACKAGE)
        listed = {entry.get("path") for entry in earlier["resources"]} if earlier.get(MARK) else set()
        ours = OurFiles(out, listed.intersection(names) | ({PACKAGE} if listed else set()))
        ours.check(files=[PACKAGE, README, *(f"{name}.csv" for name in tables)], inputs=corpus.files)
        refuse_existing(out, overwrite)
        OurFiles(out, set(ours.names) - {PACKAGE}).remove()  # The record outlasts the old files.
        write_json(out / PACKAGE, _metadata(corpus, tables))
        write_text(out / README, _readme(tables))
        for name, table in tables.items():
            write_text(out / f"{name}.csv", table.to_csv(index=False, lineterminator="\n"))
    return out


def _rows(corpus: Corpus) -> pd.DataFrame:
    """One for each variant, guess and cell without a form, in the user's spelling."""
    recorded, aside = one_row_per_variant(pd.concat(corpus.splits.values())), corpus.set_aside
    rows = recorded.assign(is_guess=False)
    if len(aside):
        known = tags_of_cells(recorded["features"].unique())
        marks = aside["form"].map(lambda mark: MISSING if UNKNOWN.match(mark) else DEFECTIVE)
        cells = aside["features"].map(lambda features: standard_cell(features, corpus.language, known))
        aside = aside.assign(features=cells, form=aside["form"].where(aside["is_guess"], marks))
        rows = pd.concat([rows, aside.filter(list(rows))])
    rows = rows.sort_index(kind="stable") if corpus.origin == "file" else rows
    return corpus.spelling.restore_rows(rows.reset_index(names=LINE).fillna(""))


def _tables(corpus: Corpus) -> dict[str, pd.DataFrame]:
    rows, segmenter = _rows(corpus), corpus.segmenter
    has_sounds, is_word = segmenter.name == "spaces", ~rows["form"].isin([DEFECTIVE, MISSING])
    lexemes = _lexeme_ids(rows)
    values = _ids({tag: tag for cell in rows["features"].unique() for tag in cell.split(";")})
    cells = _ids({cell: ".".join(values[tag] for tag in cell.split(";")) for cell in rows["features"].unique()}, ".", 2)
    forms = pd.DataFrame(
        {
            "form_id": [f"f{number}" for number in range(1, len(rows) + 1)],
            "lexeme": lexemes,
            "cell": rows["features"].map(cells),
            SOUNDS if has_sounds else SPELLING: rows["form"],
            "epistemic_tag": rows["is_guess"].map({True: f"generated|{GUESSED}", False: ""}),
            "defectiveness_tag": (rows["form"] == DEFECTIVE).map({True: "defective", False: ""}),
        }
    )
    category = {tag: name for name, tags in CATEGORIES.items() for tag in tags.split()}
    tables = {
        "forms": forms.join(_further_columns(rows, corpus.weight)),
        "lexemes": pd.DataFrame({"lexeme_id": lexemes, "label": rows["lemma"]}).drop_duplicates("lexeme_id"),
        "cells": pd.DataFrame({"cell_id": cells.values(), "unimorph": cells.keys()}),
        "features-values": pd.DataFrame(
            [(value, tag or "no features", category.get(tag, "other"), tag) for tag, value in values.items()],
            columns=["value_id", "label", "feature", "unimorph"],
        ),
        "tags": pd.DataFrame(
            [(tag, *rest) for tag, rest in TAGS.items()], columns=["tag_id", "tag_column_name", "comment"]
        ),
    }
    if has_sounds:
        sounds = sorted({sound for form in rows.loc[is_word, "form"] for sound in form.split()})
        kinds = ["vowel" if segmenter.is_vowel(sound, corpus.language) else "other sound" for sound in sounds]
        tables["sounds"] = pd.DataFrame({"sound_id": sounds, "label": kinds})
    return tables


def _lexeme_ids(rows: pd.DataFrame) -> pd.Series:
    """Homonyms stay apart: by a column `lexeme`, or else by the lines of a wide table."""
    lines = rows[LINE] if "column" in rows else rows["lemma"]
    given = next((rows[name] for name in rows if name.lower() == "lexeme"), lines)
    return "l" + (rows.groupby([rows["lemma"], given], sort=False).ngroup() + 1).astype(str)


def _ids(wanted: dict[str, str], allowed: str = "", shortest: int = 1) -> dict[str, str]:
    """Distinct ones, of small letters and digits."""
    ids, used = {}, set[str]()
    for key, text in wanted.items():
        plain = re.sub(f"[^a-z0-9{allowed}]", "", text.lower()) or "x"
        candidates = (f"{plain}x{number}" if number > 1 else plain for number in range(1, len(wanted) + 3))
        ids[key] = next(name for name in candidates if name not in used and len(name) >= shortest)
        used.add(ids[key])
    return ids


def _further_columns(rows: pd.DataFrame, weight: str | None) -> pd.DataFrame:
    further = rows.drop(
        columns=["lemma", "features", "form", "is_guess", LINE, "column", "epistemic_tag", "defectiveness_tag"],
        errors="ignore",
    )
    further = further.drop(columns=[name for name in further if name.lower() == "lexeme"])
    counts = weight or next((name for name in further if name.lower() == "frequency"), None)
    if counts and pd.to_numeric(further[counts].replace("", "0"), errors="coerce").isna().any():
        counts = None

    def name_of(column: str) -> str:
        is_taken = RESERVED.fullmatch(column.lower()) or column.lower() == "frequency"
        return "frequency" if column == counts else f"{column}_given" if is_taken else column

    return further.rename(columns=name_of)


def _metadata(corpus: Corpus, tables: dict[str, pd.DataFrame]) -> dict[str, Any]:
    code = corpus.language.code or ""
    language = pycountry.languages.get(alpha_2=code) or pycountry.languages.get(alpha_3=code)
    resources = [_resource(name, table, tables.get("sounds", {}).get("sound_id", ())) for name, table in tables.items()]
    return {
        "name": re.sub("[^a-z0-9]+", "-", corpus.name.lower()).strip("-") or "lexicon",
        "title": corpus.name,
        "profile": "data-package",
        "paralex-version": VERSION,
        "languages_iso639": [language.alpha_3 if language else "und"],
        MARK: True,
        "resources": [*resources, {"name": "readme", "type": "text", "path": README}],
    }


def _resource(name: str, table: pd.DataFrame, sounds: Iterable[str]) -> dict[str, Any]:
    fields = []
    for column in table:
        described = "The row's identifier." if column == table.columns[0] else "As in the source."
        field: dict[str, Any] = {"name": column, "type": "number" if column == "frequency" else "string"}
        field["description"] = DESCRIPTIONS.get(column, described)
        if column in (SPELLING, SOUNDS):
            field["missingValues"] = [DEFECTIVE, MISSING]
        if column == SOUNDS:
            sound = f"({'|'.join(map(re.escape, sounds))})"
            field["constraints"] = {"pattern": f"{sound}( {sound})*"}
        fields.append(field)
    schema: dict[str, Any] = {"fields": fields, "primaryKey": [table.columns[0]]}
    if name == "forms":
        schema["foreignKeys"] = [
            {"fields": [key], "reference": {"resource": f"{key}s", "fields": [f"{key}_id"]}}
            for key in ("cell", "lexeme")
        ]
    described_file = {"path": f"{name}.csv", "format": "csv", "encoding": "utf-8", "dialect": {"delimiter": ","}}
    return {"name": name, "type": "table", **described_file, "schema": schema}


def _readme(tables: dict[str, pd.DataFrame]) -> str:
    forms = tables["forms"]
    guesses = (forms["epistemic_tag"] != "").sum()
    return (
        f"# An inflected lexicon\n\nIt has {len(forms):,} forms of {len(tables['lexemes']):,} lexemes in "
        f"{len(tables['cells']):,} cells, and was exported by morpholens. {guesses:,} of the forms are a model's "
        f"guesses, and have the epistemic tags `generated` and `{GUESSED}`. Any frequencies are the source's.\n\n"
        "Before you share it, say here where the data comes from, whom to credit, and under what licence.\n"
    )
