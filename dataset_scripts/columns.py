"""Tells which column is which: by its name, by the user's word, or by what it holds."""

import re
from collections.abc import Iterable, Sequence
from statistics import fmean

from rapidfuzz.distance import Indel

from morpholens.core.errors import InputError

# Where a table has several names of one role, the first listed wins and the others ride along.
NAMES = {
    "lemma": ("lemma", "lemmas", "citation form", "base form", "singular"),
    "features": ("features", "feature", "feats", "tags", "tag", "msd", "cell", "gender", "genus"),
    "form": ("form", "forms", "inflected form", "inflected", "word form", "target", "gold", "plural"),
    "prediction": ("prediction", "predictions", "predicted", "predicted form", "hypothesis", "output"),
}
TAGS = re.compile(r"[^a-z\x80-\U0010ffff]*[A-Z][^a-z\x80-\U0010ffff]*|.*[=;].*")
GRAMMATICAL = re.compile(r"\b(past|pst|present|prs|pl|plural|participle|preterite|mehrzahl|form)\b", re.IGNORECASE)
MAX_TITLE_ROWS = 20
ASK = "name them in a header, or with --columns, as in --columns lemma,form,features"


def _plain(name: str) -> str:
    return " ".join(name.strip('"#*: ').lower().replace("_", " ").split())


def role_of(name: str) -> str | None:
    return next((role for role, known in NAMES.items() if _plain(name) in known), None)


def column_named(names: Iterable[str], wanted: str, option: str, source: str) -> str:
    """The column that an option names, in any letter case."""
    names = list(names)
    if found := next((name for name in [wanted, *names] if name in names and _plain(name) == _plain(wanted)), None):
        return found
    raise InputError(f"{source}: {option} {wanted!r} is not one of the columns {', '.join(names)}")


def is_header(cells: Iterable[str]) -> bool:
    """Whether a row holds column names. `lemma`, `lemmas`, `N;PL` is a row of English."""
    names = [_plain(cell) for cell in cells if cell.strip()]
    roles = set(map(role_of, names)) - {None}
    if len(names) == 1:
        return names[0] in ("lemma", "form", "prediction")
    return len(roles) > 1 or ("lemma" in names and sum(name.startswith("lemma") for name in names) == 1)


def names_from_header(header: Sequence[str], renames: dict[str, str], where: str) -> list[str]:
    """The header with each role under its own name. `renames` maps roles to the user's names for them."""
    plain, names = [_plain(name) for name in header], list(header)
    for role, known in NAMES.items():
        if role in renames and _plain(renames[role]) not in plain:
            raise InputError(f"{where}: no column {renames[role]!r} among {', '.join(header)}")
        taken = {_plain(name) for other, name in renames.items() if other != role}
        wanted = [_plain(renames[role])] if role in renames else [name for name in known if name not in taken]
        if found := next((name for name in wanted if name in plain), None):
            names = [role if name == found else old for name, old in zip(plain, names, strict=True)]
    return names


def names_from_content(rows: Sequence[Sequence[str]], source: str) -> list[str]:
    """Names for a table without a header: the lemma comes first, and the form is what resembles it."""
    width = len(rows[0])
    if width == 1:
        return ["lemma"]
    rows = [row for row in rows[:: len(rows) // 1000 + 1] if len(row) == width]
    tags = [fmean(bool(TAGS.fullmatch(row[i])) for row in rows) > 0.8 for i in range(width)]
    likeness = [
        fmean(Indel.normalized_similarity(row[0], row[i], processor=str.lower) for row in rows) for i in range(width)
    ]
    if width == 2 and not (tags[0] and likeness[1] < 0.5):
        if tags[1] and not tags[0]:
            return ["lemma", "features"]
        if likeness[1] > 0.5:
            return ["lemma", "form"]
        if likeness[1] < 0.3 and len({row[1] for row in rows}) < len(rows):
            return ["lemma", "features"]
    if width == 3:
        for form, features in ((1, 2), (2, 1)):
            only_tags = tags[features] and not tags[form] and not tags[0]
            resembles = likeness[form] > max(0.4, likeness[features] + 0.25) and tags[form] <= tags[0]
            if only_tags or resembles:
                return ["lemma", *(("form", "features") if form == 1 else ("features", "form"))]
    raise InputError(f"{source}: cannot tell what its {width} columns are; {ASK}")


def looks_like_unknown_header(rows: Sequence[Sequence[str]], features: int) -> bool:
    """Whether the first row has a plain word, seen nowhere else, where the other rows have tags."""
    first, *others = (row[features] for row in rows if len(row) > features)
    if not others or TAGS.fullmatch(first) or first.lower() in {cell.lower() for cell in others}:
        return False
    words = [cell.lower() for i, cell in enumerate(rows[0]) if i != features]
    unrelated = len(words) < 2 or Indel.normalized_similarity(words[0], words[1]) < 0.5
    return bool(first) and (all(map(TAGS.fullmatch, filter(None, others))) or (unrelated and len(words) > 1))


def looks_like_two_headings(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row is as `Verb, Past`: unrelated words, with a grammatical name or unusual capitals."""
    first, *others = (row[:2] for row in rows[:1000] if len(row) > 1)
    if not others or Indel.normalized_similarity(*first, processor=str.lower) >= 0.5:
        return False
    capitals = [all(cell[:1].isupper() for cell in row) for row in (first, *others)]
    return bool(GRAMMATICAL.search(first[1])) or (capitals[0] and fmean(capitals[1:]) < 0.1)
