"""Class schemes: ordered patterns that give a (lemma, form) pair its inflection class.

A pattern has a template for each word. `~` is a stretch that both share, `*` any symbols or none, `{V}` a run of
vowels, and a backslash makes the next character literal. So (`~`, `~*n`) is any suffix that ends in n, and
(`~a~`, `~ä~e`) is umlaut with -e. A pattern never cuts a symbol.

In the form, `{1}` repeats the lemma's first `~`, `{C}` is a consonant of its root, and `{R}` its whole root with any
vowels: (`~~`, `{1}~~`) is reduplication, (`*`, `{C}u{C}u{C}`) a vowel pattern, and (`*`, `{R}āt`) a sound plural.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import count, groupby
from typing import Any, NamedTuple

import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.features import bare_values
from morpholens.core.language import COMMON_VOWELS, Language
from morpholens.core.roots import consonants_of, is_consonant, is_same_root, keeps_root
from morpholens.core.symbols import Segmenter
from morpholens.core.text import strip_diacritics

OTHER, REGULAR = "other", "regular"
INDUCED = "induced from each cell's edit rules"
MAX_WILDCARDS = 4  # Matching takes time to this power of the word's length.
VOWEL_RUN = "{V}"
ROOT_CONSONANT, ROOT = "{C}", "{R}"
TOKEN = re.compile(r"\{[VvCcRr1-4]\}|\\?.", re.DOTALL)
BOUNDARY = "\x1f"  # Follows each symbol, where symbols can be longer than a character.
EVERY_CELL = "*"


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
    patterns: tuple[Pattern, ...] = field(repr=False)
    ignore_diacritics: bool = False
    segmenter: Segmenter = field(default_factory=Segmenter)
    vowels: str = ""

    @cached_property
    def classes(self) -> list[str]:
        named = [pattern.name for pattern in self.patterns if pattern.name != OTHER]
        return list(dict.fromkeys([*named, OTHER]))

    @cached_property
    def is_induced(self) -> bool:
        """Whether each cell has classes of its own."""
        return not self.patterns or self.patterns[0].cell is not None

    def for_words_of(self, language: Language, segmenter: Segmenter) -> ClassScheme:
        return replace(self, segmenter=segmenter, vowels=language.vowels)

    def fold(self, word: str) -> str:
        word = self.segmenter.fold(word)
        return strip_diacritics(word) if self.ignore_diacritics else word

    def classify(self, lemmas: Iterable[str], forms: Iterable[str], cells: Iterable[str] | None = None) -> list[str]:
        """Each pair's class. Without `cells`, every pattern is tried, whichever cell it was induced from."""
        pairs = [f"{self._marked(lemma)}\t{self._marked(form)}" for lemma, form in zip(lemmas, forms, strict=True)]
        general = self._by_cell.get(EVERY_CELL, [])
        found = []
        for pair, cell in zip(pairs, [None] * len(pairs) if cells is None else cells, strict=True):
            patterns = self._by_cell.get(cell, general)
            found.append(next((name for name, regex in patterns if self._matches(regex, pair)), OTHER))
        return found

    @cached_property
    def vowel_patterns(self) -> set[str]:
        """The classes of root-and-pattern morphology."""
        return {pattern.name for pattern in self.patterns if ROOT_CONSONANT in pattern.form.upper()}

    def _matches(self, regex: re.Pattern[str], pair: str) -> bool:
        if not (match := regex.fullmatch(pair)) or regex.groupindex.keys().isdisjoint(("c0", "r0")):
            return bool(match)
        lemma = self._consonants(pair.partition("\t")[0])
        if "r0" in regex.groupindex:
            return is_same_root(lemma, self._consonants(match["r0"]))
        root = [symbol.rstrip(BOUNDARY) for name, symbol in match.groupdict().items() if name.startswith("c")]
        return all(is_consonant(symbol, self.segmenter) for symbol in root) and keeps_root(lemma, root)

    def _consonants(self, marked: str) -> list[str]:
        return consonants_of(marked.split(BOUNDARY)[:-1] if BOUNDARY in marked else marked, self.segmenter)

    def classify_rows(self, rows: pd.DataFrame, column: str = "form") -> list[str]:
        """The class of each row's gold form, or of the form in another column."""
        cells = rows["features"].tolist() if "features" in rows else None
        return self.classify(rows["lemma"].tolist(), rows[column].tolist(), cells)

    def _marked(self, word: str) -> str:
        if self.segmenter.name == "characters":
            return self.fold(word)
        return "".join([self.fold(symbol) + BOUNDARY for symbol in self.segmenter.split(word)])

    @cached_property
    def _by_cell(self) -> dict[str | None, list[tuple[str, re.Pattern[str]]]]:
        """Each cell's compiled patterns, and under None all of them."""
        groups: dict[str | None, dict] = {None: {}}
        for name, lemma, form, cell in self.patterns:
            regex = compile_pattern(self.fold(lemma), self.fold(form), self.segmenter, self.vowels)
            for key in (None, EVERY_CELL if cell is None else cell):
                groups.setdefault(key, {})[name, regex] = None
        return {cell: list(patterns) for cell, patterns in groups.items()}

    def to_json(self) -> dict[str, Any]:
        patterns = list(map(list, self.patterns))
        return {"name": self.name, "ignore_diacritics": self.ignore_diacritics, "patterns": patterns}

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> ClassScheme:
        patterns = tuple(Pattern(*pattern) for pattern in content["patterns"])
        return cls(content["name"], patterns, content["ignore_diacritics"])


@lru_cache(maxsize=1 << 14)
def compile_pattern(lemma: str, form: str, segmenter: Segmenter, vowels: str = "") -> re.Pattern[str]:
    """A regular expression over a lemma, a tab and a form."""
    spaced = segmenter.name == "spaces"
    left, right = (TOKEN.findall(side.replace(" ", "") if spaced else side) for side in (lemma, form))
    if right.count("~") > left.count("~"):
        raise InputError(f"the form {form!r} has more ~ than the lemma {lemma!r}")
    if left.count("~") + left.count("*") + sum(token.upper() in ("*", ROOT) for token in right) > MAX_WILDCARDS:
        raise InputError(f"{lemma!r} and {form!r} have over {MAX_WILDCARDS} wildcards")
    if any(re.fullmatch(r"\{[CcRr1-4]\}", token) for token in left):
        raise InputError(f"the lemma {lemma!r} has {{C}}, {{R}} or a repeat, which belong in the form")
    if any(f"{{{number}}}" in right for number in range(left.count("~") + 1, MAX_WILDCARDS + 1)):
        raise InputError(f"the form {form!r} repeats a ~ that the lemma {lemma!r} lacks")
    end = "" if segmenter.name == "characters" else BOUNDARY
    symbol = f"(?:[^\t{end}]+{end})" if end else "[^\t]"
    wildcards = {"*": f"{symbol}*", VOWEL_RUN: f"(?:{_vowel(segmenter, vowels, end)}{end}){{1,4}}"}
    wildcards |= {f"{{{number + 1}}}": f"(?P=s{number})" for number in range(MAX_WILDCARDS)}

    def side(tokens: list[str], shared: str) -> str:
        groups = {"~": shared, ROOT_CONSONANT: f"(?P<c{{}}>{symbol})", ROOT: f"(?P<r{{}}>{symbol}+)"}
        parts, numbered = [], {token: map(group.format, count()) for token, group in groups.items()}
        for is_wildcard, run in groupby(tokens, lambda token: token.upper() in (*numbered, *wildcards)):
            if is_wildcard:
                parts += [wildcards.get(token) or next(numbered[token]) for token in map(str.upper, run)]
            else:
                may_end = f"{end}?" if end else ""
                parts += [may_end.join(re.escape(token[-1]) for token in run), end]
        return "".join(parts)

    return re.compile(side(left, f"(?P<s{{}}>{symbol}+)") + "\t" + side(right, "(?P=s{})"))


def _vowel(segmenter: Segmenter, vowels: str, end: str) -> str:
    if segmenter.vowels:
        return f"(?:{'|'.join(map(re.escape, segmenter.vowels))})[ː\u0300-\u036f]*"
    letters = re.escape(COMMON_VOWELS + vowels)
    return f"[ˈˌ]?[{letters}][^\t{end}]*" if end else f"[{letters}ː]"


def language_scheme(language: Language, cells: Iterable[str]) -> ClassScheme | None:
    """The language's scheme, if it describes all of these cells."""
    if language.classes and all(bare_values(cell) <= set(language.classes["tags"]) for cell in set(cells)):
        return ClassScheme.from_json(language.classes)
    return None
