"""Class schemes: ordered patterns that give a (lemma, form) pair its inflection class.

A pattern has a template for each word. `~` is a stretch that both share, `*` any symbols or none, `{V}` a run of
vowels, and a backslash makes the next character literal. So (`~`, `~*n`) is any suffix that ends in n, and
(`~a~`, `~ä~e`) is umlaut with -e. A pattern never cuts a symbol.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import count, groupby
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from morpholens.dataset_scripts.features import bare_values, parse_tags, standard_tags
from morpholens.dataset_scripts.grids import read_grid
from morpholens.dataset_scripts.mistakes import InputError
from morpholens.dataset_scripts.symbols import Packing, Segmenter
from morpholens.dataset_scripts.tables import rows_of_grid
from morpholens.error_analysis.edits import EditRule, edit_rule, strip_diacritics
from morpholens.languages import described_languages, get_language

OTHER = "other"
CLASSES_PER_CELL = 6
MAX_WILDCARDS = 4  # Matching takes time to this power of the word's length.
VOWELS = "{V}"
TOKEN = re.compile(r"\{[Vv]\}|\\?.", re.DOTALL)
BOUNDARY = "\x1f"  # Follows each symbol, where symbols can be longer than a character.


class Pattern(NamedTuple):
    """`cell` is None where the pattern holds in every cell."""

    name: str
    lemma: str
    form: str
    cell: str | None = None


@dataclass(frozen=True)
class ClassScheme:
    """The first pattern that matches names the class. Letter case matters only in a notation that keeps it."""

    name: str
    patterns: tuple[Pattern, ...]
    ignore_diacritics: bool = False
    segmenter: Segmenter = field(default_factory=Segmenter)

    @cached_property
    def classes(self) -> list[str]:
        return list(dict.fromkeys([*(p.name for p in self.patterns if p.name != OTHER), OTHER]))

    @cached_property
    def is_induced(self) -> bool:
        """Whether each cell has classes of its own."""
        return not self.patterns or self.patterns[0].cell is not None

    def fold(self, word: str) -> str:
        word = self.segmenter.fold(word)
        return strip_diacritics(word) if self.ignore_diacritics else word

    def _marked(self, word: str) -> str:
        if self.segmenter.name == "characters":
            return self.fold(word)
        return "".join([self.fold(symbol) + BOUNDARY for symbol in self.segmenter.split(word)])

    def classify(self, lemmas: Iterable[str], forms: Iterable[str], cells: Iterable[str] | None = None) -> list[str]:
        """Each pair's class. Without `cells`, every pattern is tried, whichever cell it was induced from."""
        pairs = [f"{self._marked(lemma)}\t{self._marked(form)}" for lemma, form in zip(lemmas, forms, strict=True)]
        by_cell, general = self._by_cell, self._by_cell.get("*", [])
        own = [by_cell[None]] * len(pairs) if cells is None else [by_cell.get(cell, general) for cell in cells]
        return [
            next((name for name, regex in patterns if regex.fullmatch(pair)), OTHER)
            for pair, patterns in zip(pairs, own, strict=True)
        ]

    @cached_property
    def _by_cell(self) -> dict[str | None, list[tuple[str, re.Pattern[str]]]]:
        groups: dict[str | None, dict] = {None: {}}
        for name, lemma, form, cell in self.patterns:
            compiled = (name, _regex(self.fold(lemma), self.fold(form), self.segmenter))
            for key in (None, "*" if cell is None else cell):
                groups.setdefault(key, {})[compiled] = None
        return {cell: list(patterns) for cell, patterns in groups.items()}

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "ignore_diacritics": self.ignore_diacritics,
            "patterns": list(map(list, self.patterns)),
        }

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "ClassScheme":
        return cls(content["name"], tuple(Pattern(*p) for p in content["patterns"]), content["ignore_diacritics"])


@lru_cache(maxsize=1 << 14)
def _regex(lemma: str, form: str, segmenter: Segmenter) -> re.Pattern[str]:
    spaced = segmenter.name == "spaces"
    left, right = (TOKEN.findall(side.replace(" ", "") if spaced else side) for side in (lemma, form))
    if right.count("~") > left.count("~"):
        raise InputError(f"the form {form!r} has more ~ than the lemma {lemma!r}")
    if left.count("~") + left.count("*") + right.count("*") > MAX_WILDCARDS:
        raise InputError(f"{lemma!r} and {form!r} have over {MAX_WILDCARDS} wildcards")
    end = "" if segmenter.name == "characters" else BOUNDARY
    symbol = f"(?:[^\t{end}]+{end})" if end else "[^\t]"
    wildcards = {"*": f"{symbol}*", VOWELS: f"(?:{_vowel(segmenter, end)}{end}){{1,4}}"}

    def side(tokens: list[str], shared: str) -> str:
        numbers, parts = count(), []
        for is_wild, run in groupby(tokens, lambda token: token == "~" or token.upper() in wildcards):
            if is_wild:
                parts += [shared.format(next(numbers)) if own == "~" else wildcards[own.upper()] for own in run]
            else:
                parts += [(end and end + "?").join(re.escape(token[-1]) for token in run), end]
        return "".join(parts)

    return re.compile(side(left, f"(?P<s{{}}>{symbol}+)") + "\t" + side(right, "(?P=s{})"))


def _vowel(segmenter: Segmenter, end: str) -> str:
    if segmenter.vowels:
        return f"(?:{'|'.join(map(re.escape, segmenter.vowels))})[ː\u0300-\u036f]*"
    vowels = "".join(language.vowels for language in (get_language(None), *described_languages()))
    return f"[ˈˌ]?[{vowels}][^\t{end}]*" if end else f"[{vowels}ː]"


def templates(rule: EditRule, length: int) -> tuple[str, str]:
    """An edit rule without its positions. `length` is its source's."""
    lemma, form, end = "", "", 0
    for start, deleted, inserted, _ in rule:
        stem = "~" if start > end else ""
        lemma, form, end = (
            lemma + stem + _escape(deleted),
            form + stem + _escape(inserted),
            start + len(deleted),
        )
    tail = "~" if end < length else ""
    return lemma + tail, form + tail


def _escape(text: str) -> str:
    return text.replace("\\", "\\\\").replace("~", "\\~").replace("*", "\\*").replace("{", "\\{")


def rule_name(lemma: str, form: str) -> str:
    """`~e` for a rule that only adds to the lemma, and `~a~ > ~ä~e` for any other."""
    return f"{lemma} > {form}" if lemma != "~" else "zero" if form == "~" else form


def induce_scheme(rows: pd.DataFrame, segmenter: Segmenter) -> ClassScheme:
    """Each cell's commonest edit rules, of those that at least two lemmas take."""
    counts: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    packing = Packing(segmenter)
    words = ([packing.pack(segmenter.fold(word)) for word in rows[name].tolist()] for name in ("lemma", "form"))
    for cell, lemma, form in set(zip(rows["features"].tolist(), *words, strict=True)):
        counts[cell][templates(edit_rule(lemma, form), len(lemma))] += 1
    patterns = []
    for cell, packed in sorted(counts.items()):
        rules = {(packing.spell(lemma), packing.spell(form)): n for (lemma, form), n in packed.items()}
        usable = sorted((-n, rule) for rule, n in rules.items() if n > 1 and 0 < rule[0].count("~") < MAX_WILDCARDS)
        patterns += [(n, Pattern(rule_name(*rule), *rule, cell)) for n, rule in usable[:CLASSES_PER_CELL]]
    return ClassScheme("induced from each cell's edit rules", tuple(p for _, p in sorted(patterns)), False, segmenter)


def read_scheme(path: str | Path, encoding: str = "utf-8") -> ClassScheme:
    """A table with the columns class, lemma and form, and a pattern in each row."""
    rows = rows_of_grid(read_grid(Path(path), encoding), required=("lemma", "form")).rename(columns=str.lower)
    if "class" not in rows:
        raise InputError(f"{path}: a class scheme needs the header class, lemma, form")
    for line, name, lemma, form in rows[["class", "lemma", "form"]].itertuples():
        try:
            if not name:
                raise InputError("the class is empty")
            _regex(lemma, form, Segmenter())
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    return ClassScheme(Path(path).name, tuple(Pattern(*row) for row in rows[["class", "lemma", "form"]].values))


def language_scheme(language: str | None, cells: Iterable[str]) -> ClassScheme | None:
    """The language's own scheme, if it describes all of these cells."""
    known = get_language(language).classes
    if known and all(bare_values(cell) <= set(known["tags"]) for cell in set(cells)):
        return ClassScheme.from_json(known)
    return None


def choose_scheme(
    rows: pd.DataFrame, language: str | None, segmenter: Segmenter, file: str | Path | None = None
) -> ClassScheme:
    """The user's scheme, else the language's, else one induced from `rows`."""
    scheme = read_scheme(file) if file else language_scheme(language, rows["features"].unique())
    return replace(scheme, segmenter=segmenter) if scheme else induce_scheme(rows, segmenter)


def in_cell(rows: pd.DataFrame, cell: str | None, language: str | None) -> pd.DataFrame:
    """The rows of `cell` or, if no row has exactly its tags, those that have them among others."""
    if cell is None:
        return rows
    cells = rows["features"].unique()
    wanted = set(standard_tags(cell, get_language(language), {tag for own in cells for tag in parse_tags(own)}))
    matching = [own for own in cells if wanted <= set(parse_tags(own))]
    matching = [own for own in matching if wanted == set(parse_tags(own))] or matching
    if not matching:
        commonest = ", ".join(rows["features"].value_counts().index[:5])
        raise InputError(f"--cell {cell!r} matches no row; the commonest cells are {commonest}")
    return rows[rows["features"].isin(matching)]
