"""Reads a Paralex package (Beniamine et al. 2023) as rows."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.ownership import is_inside, peek_json
from morpholens.dataset_scripts.columns import plain_heading, resemblance
from morpholens.dataset_scripts.grids import read_grid
from morpholens.dataset_scripts.paradigms import cell_named
from morpholens.dataset_scripts.reading import ReadOptions
from morpholens.languages import iso_code

logger = logging.getLogger(__name__)

SPELLING, SOUNDS = "orth_form", "phon_form"
DEFECTIVE, MISSING = "#DEF#", "#MISSING#"
GUESSED = "guessed"  # Our epistemic tag. The standard's `generated` also marks whole lexicons that are sound.
MIN_LIKENESS, SAMPLE = 0.5, 2000
NEEDED = {"forms": ["lexeme", "cell"], "lexemes": ["lexeme_id"], "cells": ["cell_id"], "sounds": ["sound_id"]}


@dataclass(frozen=True)
class Lexicon:
    """`rows` have a lemma, features, form and `is_guess`, and what rides along. `reading` has the implied options."""

    name: str
    rows: pd.DataFrame
    language: str | None
    reading: dict[str, str]
    files: tuple[Path, ...]


def package_at(path: Path) -> Path | None:
    """The metadata file that `path` is, or that the folder holds."""
    candidates = sorted(path.glob("*package.json")) if path.is_dir() else [path] * path.name.endswith("package.json")
    found = [file for file in candidates if _paths(file, "forms")]
    if len(found) > 1:
        raise InputError(f"{path} holds several Paralex packages; name one: {', '.join(file.name for file in found)}")
    return found[0] if found else None


def _paths(package: Path, table: str) -> list[Path]:
    resources = peek_json(package).get("resources") or []
    listed: str | list[str] = next(
        (entry.get("path", []) for entry in resources if isinstance(entry, dict) and entry.get("name") == table), []
    )
    names = listed if isinstance(listed, list) else [str(listed)]
    for name in names:
        if ":" in name or not is_inside(package.parent, name):
            raise InputError(f"{package}: it names {name}, which is outside its folder")
    return [package.parent / name for name in names]


def _table(package: Path, name: str, encoding: str) -> pd.DataFrame:
    """Empty if the package lacks it. A table may be split over several files."""
    parts = []
    for path in _paths(package, name):
        grid = read_grid(path, encoding)
        headings = [[plain_heading(cell).replace(" ", "_") for cell in row] for row in grid.rows[:5]]
        needed = NEEDED.get(name, [])
        start = next((index for index, row in enumerate(headings) if set(needed) <= set(row)), None)
        if start is None:
            raise InputError(f"{path}: no header has the columns {', '.join(needed)}")
        width, rows = len(headings[start]), grid.rows[start + 1 :]
        for line, row in zip(grid.lines[start + 1 :], rows, strict=True):
            if any(row[width:]):
                raise InputError(f"{path}, line {line}: {len(row)} fields, but the header has {width}")
        body = [row for row in rows if row != grid.rows[start]]
        parts.append(
            pd.DataFrame([dict(zip(headings[start], row, strict=False)) for row in body], columns=headings[start])
        )
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=NEEDED.get(name, []))
    return table.loc[:, table.columns != ""].fillna("").astype("str")


def read_lexicon(package: Path, reading: ReadOptions) -> Lexicon:
    """In spelling, unless it has only sounds, or `--segments spaces` asks for those."""
    names = ("forms", "lexemes", "cells", "sounds", "frequencies")
    forms, lexemes, cells, sounds, frequencies = (_table(package, name, reading.encoding) for name in names)
    usable = [
        name for name in (SPELLING, SOUNDS) if name in forms and (~forms[name].isin(["", DEFECTIVE, MISSING])).any()
    ]
    if not usable:
        raise InputError(f"{package}: its forms table has no {SPELLING} and no {SOUNDS}")
    column = usable[-1] if reading.segments == "spaces" else usable[0]
    if len(usable) > 1 and column == SPELLING:
        logger.info("%s: took the forms' spelling. For their sounds, pass --segments spaces.", package.name)
    forms = forms.assign(form=forms[column].replace("", MISSING))
    lexemes = lexemes.drop_duplicates("lexeme_id").set_index("lexeme_id")
    rows = pd.DataFrame(
        {
            "lemma": _lemmas(forms, lexemes, column),
            "features": _features(forms["cell"], cells),
            "form": forms["form"],
            "is_guess": forms.get("epistemic_tag", forms["form"].str[:0]).str.contains(rf"\b{GUESSED}\b"),
        }
    )
    further = forms.drop(columns=["form", "cell", "form_id", "lemma", "features", column], errors="ignore")
    of_lexemes = lexemes.drop(columns=["label", "frequency", *further], errors="ignore")
    rows = rows.join(further).join(of_lexemes.drop(columns=list(rows), errors="ignore"), on="lexeme")
    if (counts := _frequencies(forms, lexemes, frequencies)) is not None:
        rows["frequency"] = counts.fillna("0").replace("", "0")
    metadata, vowels = peek_json(package), _vowels(sounds)
    languages = [iso_code(str(code)) for code in metadata.get("languages_iso639") or [] if code != "und"]
    return Lexicon(
        name=str(metadata.get("name") or package.parent.resolve().name),
        rows=rows.fillna(""),
        language=languages[0] if len(languages) == 1 else None,
        reading={"segments": "spaces"} | ({"vowels": vowels} if vowels else {}) if column == SOUNDS else {},
        files=(package, *(path for name in names for path in _paths(package, name))),
    )


def _lemmas(forms: pd.DataFrame, lexemes: pd.DataFrame, column: str) -> pd.Series:
    """The lexemes' labels, if they are written as the forms are; or else their forms in the citation cell."""
    labels = forms["lexeme"].map(lexemes.get("label", {})).replace("", None).fillna(forms["lexeme"])
    real = forms.assign(label=labels)[~forms["form"].isin([DEFECTIVE, MISSING])]
    pairs = real[:: len(real) // SAMPLE + 1][["label", "form"]].to_numpy()
    are_words = fmean(resemblance(*pair) for pair in pairs) >= MIN_LIKENESS
    is_spaced = labels.str.contains(" ").mean() > 0.5
    has_only_ids = "label" not in lexemes and labels.str.contains(r"[_\d]").any()  # As in mouse_2.
    if are_words and not has_only_ids and (column == SPELLING or is_spaced):
        return labels
    written = real.get(SPELLING, real["form"].str.replace(" ", ""))
    is_label = written == real["label"].str.replace(r"[_\d]+$", "", regex=True)
    order = (
        is_label.groupby(real["cell"], sort=False)
        .agg(["sum", "size"])
        .sort_values(["sum", "size"], ascending=False, kind="stable")
    )
    best = real.sort_values("cell", key=order.index.get_indexer, kind="stable").drop_duplicates("lexeme")
    others = int((best["cell"] != order.index[0]).sum())
    logger.info(
        "Each lexeme's lemma is its form in %s%s.",
        order.index[0],
        f"; {others} lack that, and take another" * bool(others),
    )
    return forms["lexeme"].map(best.set_index("lexeme")["form"]).fillna(labels)


def _features(ids: pd.Series, cells: pd.DataFrame) -> pd.Series:
    """UniMorph's tags, if the package maps each cell to tags of its own."""
    mapped = dict(zip(cells["cell_id"], cells.get("unimorph", []), strict=False))
    used = ids.unique()
    if len(cells) and (unlisted := sorted(set(used).difference(cells["cell_id"]))):
        raise InputError(f"the forms table has the cell {unlisted[0]!r}, which the cells table lacks")
    if all(cell in mapped for cell in used) and len({mapped[cell] for cell in used}) == len(used):
        return ids.map(mapped)
    return ids.map({cell: cell_named(cell) for cell in used})


def _frequencies(forms: pd.DataFrame, lexemes: pd.DataFrame, listed: pd.DataFrame) -> pd.Series | None:
    """Each form's own, summed over any sources; or else its lexeme's."""
    if "frequency" in forms:
        return forms["frequency"]
    count = next((name for name in ("frequency", "value") if name in listed), None)
    for keys in (["form"], ["lexeme", "cell"], ["lexeme"]) if count else ():
        if set(keys) <= set(listed) and len(chosen := listed[(listed[keys] != "").all(axis=1)]):
            sums = pd.to_numeric(chosen[count], errors="coerce").groupby([chosen[key] for key in keys]).sum()
            own = forms.drop(columns="form").rename(columns={"form_id": "form"}).reindex(columns=keys)
            return own.join(sums.map("{:.10g}".format).rename("sum"), on=keys)["sum"]
    return forms["lexeme"].map(lexemes["frequency"]) if "frequency" in lexemes else None


def _vowels(sounds: pd.DataFrame) -> str:
    """Those that the table calls syllabic, or vowels."""
    is_syllabic = sounds.filter(["syllabic", "syl", "vowel"]).isin(["+", "1", "1.0", "True", "true"]).any(axis=1)
    is_named = (
        sounds.filter(["label", "clts_id"]).map(lambda text: bool(re.search("vowel|diphthong", text))).any(axis=1)
    )
    return " ".join(sounds.loc[is_syllabic | is_named, "sound_id"])
