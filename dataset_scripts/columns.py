"""Tells which column is which: by its name, by the user's word, or by what it holds."""

import re
from collections.abc import Iterable, Sequence
from statistics import fmean

from rapidfuzz.distance import Indel

from morpholens.core.errors import InputError
from morpholens.core.marks import NO_FORM
from morpholens.core.text import lower

# Where a table has several names of one role, the first listed wins and the others ride along.
NAMES = {
    "lemma": ("lemma", "lemmas", "citation form", "base form", "singular"),
    "features": ("features", "feature", "feats", "tags", "tag", "msd", "cell", "gender", "genus"),
    "form": ("form", "forms", "inflected form", "inflected", "word form", "target", "gold", "plural"),
    "prediction": ("prediction", "predictions", "predicted", "predicted form", "hypothesis", "output"),
}
TAGS = re.compile(r"[^a-z\x80-\U0010ffff]*[A-Z][^a-z\x80-\U0010ffff]*|.*[=;].*")
GRAMMATICAL = re.compile(r"\b(past|pst|present|prs|pl|plural|participle|preterite|mehrzahl|form)\b", re.IGNORECASE)
RIDES_ALONG = re.compile(
    r"(?<![^\W_])(gloss|meaning|translation|english|note|comment|remark|source|speaker|lexeme|freq|frequency|count|id|"
    r"no|nr|date|ipa|transcription|pronunciation|spelling|orthography|audio|example|class|pos|stem|root|split|"
    r"prediction|definition|dialect|variety|village|register|sex|participant|consultant|group|seed|fold|"
    r"respondent|rater|informant|annotator|system|model|declension|conjugation|"
    r"bedeutung|übersetzung|anmerkung|quelle|traduction|traducción|significado|перевод|значение|примечание)(e?s)?\.?(?![^\W_])",
    re.IGNORECASE,
)
UNNAMED = re.compile(r"column \d+")
MAX_TITLE_ROWS, MAX_AFFIXES = 20, 20
ASK = "name them in a header, or with --columns, as in --columns lemma,form,features"


def plain_heading(name: str) -> str:
    return " ".join(name.strip('"#*: ').lower().replace("_", " ").split())


def role_of(name: str) -> str | None:
    return next((role for role, known in NAMES.items() if plain_heading(name) in known), None)


def column_named(names: Iterable[str], wanted: str, option: str, source: str) -> str:
    """The column that an option names, in any letter case."""
    names = list(names)
    if wanted in names:
        return wanted
    for name in names:
        if plain_heading(name) == plain_heading(wanted):
            return name
    raise InputError(f"{source}: {option} {wanted!r} is not one of the columns {', '.join(names)}")


def is_header(cells: Iterable[str]) -> bool:
    """Whether a row holds column names. `lemma`, `lemmas`, `N;PL` is a row of English."""
    names = [plain_heading(cell) for cell in cells if cell.strip()]
    roles = set(map(role_of, names)) - {None}
    if len(names) == 1:
        return names[0] in ("lemma", "form", "prediction")
    if "seed" in names and "prediction" in names:
        return True
    return len(roles) > 1 or ("lemma" in names and sum(name.startswith("lemma") for name in names) == 1)


def names_from_header(header: Sequence[str], renames: dict[str, str], where: str) -> list[str]:
    """The header with each role under its own name. `renames` maps roles to the user's names for them."""
    plain = [plain_heading(name) for name in header]
    names = list(header)
    for role, known in NAMES.items():
        if role in renames and plain_heading(renames[role]) not in plain:
            raise InputError(f"{where}: no column {renames[role]!r} among {', '.join(header)}")
        taken = {plain_heading(name) for other, name in renames.items() if other != role}
        wanted = [plain_heading(renames[role])] if role in renames else [name for name in known if name not in taken]
        if found := next((name for name in wanted if name in plain), None):
            names = [role if name == found else old for name, old in zip(plain, names, strict=True)]
    return names


def resemblance(lemma: str, word: str) -> float:
    """From 0 to 1. A word that holds the lemma whole resembles it, however short that is beside the affixes."""
    lemma, word = lower(lemma), lower(word)
    likeness = Indel.normalized_similarity(lemma, word)
    holds_lemma = len(lemma) > 1 and lemma in word and len(word) <= len(lemma) + MAX_AFFIXES and " " not in word
    return max(likeness, 0.7) if holds_lemma else likeness


def looks_like_tags(cell: str, lemma: str) -> bool:
    """`case=GEN` does. `pana=ku` is a word and its clitic."""
    if "=" in cell and ";" not in cell:
        return resemblance(lemma, cell.replace("=", "")) < 0.5
    return bool(TAGS.fullmatch(cell))


def names_from_content(rows: Sequence[Sequence[str]], source: str) -> list[str]:
    """Names for a table without a header: the lemma comes first, and the form is what resembles it.

    A column that is empty, or that is neither the form nor all of the features, gets no name.
    """
    rows = rows[:: len(rows) // 1000 + 1]
    filled = [index for index in range(len(rows[0])) if any(row[index] for row in rows)]
    columns = [[row[index] for row in rows] for index in filled]
    roles = _roles_of_columns(columns)
    if roles is None:
        raise InputError(f"{source}: cannot tell what its {len(filled)} columns are; {ASK}")
    names = dict(zip(filled, roles, strict=True))
    return [names.get(index, "") for index in range(len(rows[0]))]


def _roles_of_columns(columns: list[list[str]]) -> list[str] | None:
    lemmas = columns[0]
    if len(columns) == 1:
        return ["lemma"]
    is_tags, likeness = [], []
    for column in columns:
        pairs = list(zip(lemmas, column, strict=True))
        pairs = [(lemma, cell) for lemma, cell in pairs if cell and not NO_FORM.fullmatch(cell)] or pairs
        is_tags.append(fmean(looks_like_tags(cell, lemma) for lemma, cell in pairs) > 0.8)
        likeness.append(fmean(resemblance(*pair) for pair in pairs))
    if len(columns) == 2:
        return _roles_of_two(columns, is_tags, likeness)
    if len(columns) > 3:
        return _roles_of_many(columns, is_tags, likeness)
    for form, features in ((1, 2), (2, 1)):
        only_tags = is_tags[features] and not is_tags[form] and not is_tags[0]
        resembles = likeness[form] > max(0.4, likeness[features] + 0.25) and is_tags[form] <= is_tags[0]
        if only_tags or resembles:
            return ["lemma", "form", "features"] if form == 1 else ["lemma", "features", "form"]
    return None


def _roles_of_two(columns: list[list[str]], is_tags: list[bool], likeness: list[float]) -> list[str] | None:
    if is_tags[0] and likeness[1] < 0.5:
        return None
    if is_tags[1] and not is_tags[0]:
        return ["lemma", "features"]
    if likeness[1] > 0.5:
        return ["lemma", "form"]
    if likeness[1] < 0.3 and len(set(columns[1])) < len(columns[1]):
        return ["lemma", "features"]
    return None


def _roles_of_many(columns: list[list[str]], is_tags: list[bool], likeness: list[float]) -> list[str] | None:
    """As the shared tasks add a spelling or a rating after the third column. Only one column may hold forms."""
    tag_columns = [index for index in range(1, len(columns)) if is_tags[index]]
    form, *others = sorted(range(1, len(columns)), key=lambda index: -likeness[index])
    if is_tags[0] or is_tags[form] or not tag_columns or likeness[form] < max(0.4, likeness[others[0]] + 0.2):
        return None
    names = ["lemma", *[""] * (len(columns) - 1)]
    names[form] = "form"
    bundles = [index for index in tag_columns if any(";" in cell for cell in columns[index])]
    if bundles or len(tag_columns) == 1:
        names[(bundles or tag_columns)[0]] = "features"
    return names


def looks_like_unknown_header(rows: Sequence[Sequence[str]], features: int) -> bool:
    """Whether the first row has a plain word, seen nowhere else, where the other rows have tags."""
    first, *others = (row[features] for row in rows if len(row) > features)
    if not others or TAGS.fullmatch(first) or lower(first) in set(map(lower, others)):
        return False
    words = [lower(cell) for i, cell in enumerate(rows[0]) if i != features]
    unrelated = len(words) < 2 or Indel.normalized_similarity(words[0], words[1]) < 0.5
    return bool(first) and (all(map(TAGS.fullmatch, filter(None, others))) or (unrelated and len(words) > 1))


def looks_like_two_headings(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row is as `Verb, Past`: unrelated words, with a grammatical name or unusual capitals."""
    first, *others = (row[:2] for row in rows[:1000] if len(row) > 1)
    if not others or Indel.normalized_similarity(*first, processor=lower) >= 0.5:
        return False
    capitals = [all(cell[:1].isupper() for cell in row) for row in (first, *others)]
    return bool(GRAMMATICAL.search(first[1])) or (capitals[0] and fmean(capitals[1:]) < 0.1)
