"""Finds the inflection classes of data for which nobody has named any."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import pandas as pd
import regex

from morpholens.core.classes import (
    INDUCED,
    MAX_WILDCARDS,
    OTHER,
    ROOT,
    ROOT_CONSONANT,
    ClassScheme,
    Pattern,
    language_scheme,
)
from morpholens.core.edits import escaped, kept_blocks, templates
from morpholens.core.language import Language
from morpholens.core.roots import consonants_of, is_consonant
from morpholens.core.symbols import Segmenter

type Pair = tuple[Sequence[str], Sequence[str]]  # A lemma and its form, as symbols.
type Rule = tuple[str, str]  # Their templates.

CLASSES_PER_CELL = 6
NONCONCATENATIVE_CLASSES = 14  # Arabic has that many common plurals.
LEAST_GAIN = 0.07  # Of all rows: what a few such patterns must cover that edit rules do not, to be taken up.
SAMPLED_PAIRS, TRIED_PATTERNS = 600, 40
LONGEST_INFIX, LONGEST_CITATION_ENDING = 4, 3


def induce_scheme(rows: pd.DataFrame, segmenter: Segmenter) -> ClassScheme:
    """Each cell's commonest edit rules, of those that at least two lemmas take.

    Where these leave out many words that vowel patterns, infixes or reduplication describe, those are classes too.
    """
    lemmas, forms = (map(segmenter.folded_symbols, rows[name].tolist()) for name in ("lemma", "form"))
    rules: dict[str, dict[Pair, Rule]] = defaultdict(dict)
    for cell, lemma, form in sorted(set(zip(rows["features"].tolist(), lemmas, forms, strict=True))):
        rules[cell][lemma, form] = templates(lemma, form)
    ranked = {cell: _commonest_rules(cell, of_cell.values()) for cell, of_cell in rules.items()}
    if _is_nonconcatenative(rules, ranked, segmenter):
        samples = {cell: _sample(of_cell) for cell, of_cell in rules.items()}
        proposed = {cell: _proposed_patterns(sample, segmenter) for cell, sample in samples.items()}
        pooled = sum(proposed.values(), Counter())
        ranked = {cell: _covering_patterns(cell, samples[cell], proposed[cell], pooled, segmenter) for cell in rules}
    patterns = tuple(pattern for _, pattern in sorted(chain.from_iterable(ranked.values()), key=_rank))
    return ClassScheme(INDUCED, patterns, segmenter=segmenter)


def _rank(ranked: tuple[int, Pattern]) -> tuple[int, Pattern]:
    return -ranked[0], ranked[1]


def _commonest_rules(cell: str, rules: Iterable[Rule]) -> list[tuple[int, Pattern]]:
    usable = sorted((-n, rule) for rule, n in Counter(rules).items() if n > 1 and _is_usable(rule))
    return [(-n, Pattern(rule_name(*rule), *rule, cell)) for n, rule in usable[:CLASSES_PER_CELL]]


def _is_usable(rule: Rule) -> bool:
    return 0 < rule[0].count("~") < MAX_WILDCARDS


def _sample(rules: dict[Pair, Rule]) -> dict[Pair, Rule]:
    return dict(list(rules.items())[:: len(rules) // SAMPLED_PAIRS + 1])


def _is_nonconcatenative(
    rules: dict[str, dict[Pair, Rule]], ranked: dict[str, list[tuple[int, Pattern]]], segmenter: Segmenter
) -> bool:
    """Judged on the largest cells."""
    proposed, total = [], 0
    for cell in sorted(rules, key=lambda cell: -len(rules[cell]))[:8]:
        sample, covered = _sample(rules[cell]), {(pattern.lemma, pattern.form) for _, pattern in ranked[cell]}
        proposed += [
            sorted(set(_nonconcatenative(*pair, segmenter))) for pair, rule in sample.items() if rule not in covered
        ]
        total += len(sample)
    counts = Counter(chain.from_iterable(proposed))
    common = {rule for rule, count in counts.most_common(NONCONCATENATIVE_CLASSES) if count > 1}
    return sum(not common.isdisjoint(of_pair) for of_pair in proposed) > LEAST_GAIN * total


def _nonconcatenative(lemma: Sequence[str], form: Sequence[str], segmenter: Segmenter) -> Iterator[Rule]:
    """Each way to see the form as the lemma with a copy or an infix, or else as its root in another pattern."""
    added, size = len(form) - len(lemma), len(lemma)
    for at in range(size + 1 if added > 0 else 0):
        if form[:at] == lemma[:at] and form[at + added :] == lemma[at:]:
            yield from _insertions(lemma, form[at : at + added], at)
    stem = lemma[: max(2, size - LONGEST_CITATION_ENDING)] if size > LONGEST_CITATION_ENDING + 1 else lemma[: size - 1]
    if not any(form[start : start + len(stem)] == stem for start in range(len(form))) or added == 0:
        places = [i for i, symbol in enumerate(form) if is_consonant(symbol, segmenter)]
        blocks = kept_blocks(consonants_of(lemma, segmenter), [form[i] for i in places])
        root = {places[block.in_target + i] for block in blocks for i in range(block.size)}
        if len(root) > 1 and lemma != form:
            yield "*", "".join(ROOT_CONSONANT if i in root else escaped([symbol]) for i, symbol in enumerate(form))


def _insertions(lemma: Sequence[str], added: Sequence[str], at: int) -> Iterator[Rule]:
    size = len(added)
    if at == len(lemma) and added[-at:] == lemma:
        yield "~", "~" + escaped(added[:-at]) + "{1}"
    elif at == 0 and 1 < size < len(lemma) and lemma[:size] == added:
        yield "~~", "{1}~~"
    elif at == len(lemma) and 1 < size < at and lemma[-size:] == added:
        yield "~~", "~~{2}"
    elif 0 < at < len(lemma) and size <= LONGEST_INFIX:
        yield "~~", f"~{escaped(added)}~"


def _proposed_patterns(rules: dict[Pair, Rule], segmenter: Segmenter) -> Counter[Rule]:
    """A suffix is one pattern, whatever it does to the stem's vowels."""
    counts = Counter(chain.from_iterable(sorted(set(_nonconcatenative(*pair, segmenter))) for pair in rules))
    for lemma, form in rules.values():
        suffix = regex.sub(r"^~\p{M}*", "", form)
        if lemma.count("~") == 1 and len(lemma) <= 1 + LONGEST_CITATION_ENDING:
            is_suffix = lemma[0] == form[0] == "~" and consonants_of(suffix, segmenter)
            counts[("*", ROOT + suffix) if is_suffix else (lemma, form)] += 1
    return counts


def _covering_patterns(
    cell: str, pairs: Iterable[Pair], proposed: Counter[Rule], pooled: Counter[Rule], segmenter: Segmenter
) -> list[tuple[int, Pattern]]:
    """Greedily, those that cover most of a cell's words. One word is enough where other cells show the pattern too."""
    lemmas, forms = (list(map(segmenter.join, words)) for words in zip(*pairs, strict=True))
    members, usable = (
        {},
        [rule for rule, _ in proposed.most_common() if pooled[rule] > 1 and not _is_part(rule, pooled)],
    )
    for rule in usable[:TRIED_PATTERNS]:
        pattern = Pattern(rule_name(*rule), *rule, cell)
        found = ClassScheme("", (pattern,), segmenter=segmenter).classify(lemmas, forms)
        members[pattern] = {row for row, name in enumerate(found) if name != OTHER}
    chosen = []
    for _ in range(min(len(members), NONCONCATENATIVE_CLASSES)):
        pattern = max(members, key=lambda pattern: len(members[pattern]))
        if covered := members[pattern]:
            chosen.append((len(covered), pattern))
        members = {other: rows - covered for other, rows in members.items()}
    return chosen


def _is_part(rule: Rule, counts: Counter[Rule]) -> bool:
    """Whether it is a suffix in which a commoner one ends, as -n is in -īn."""
    ending = rule[1].removeprefix(ROOT)
    longer = (other for other in counts if other[1].startswith(ROOT) and other[1].endswith(ending))
    return ending != rule[1] and any(counts[other] > counts[rule] for other in longer)


def rule_name(lemma: str, form: str) -> str:
    """`~e` for a rule that only adds to the lemma, and `~a~ > ~ä~e` for any other edit rule."""
    if ROOT_CONSONANT in form or ROOT in form:
        return form.replace(ROOT_CONSONANT, "C").replace(ROOT, "~")
    if "{1}" in form or "{2}" in form:
        return {"{1}~~": "first part doubled", "~~{2}": "last part doubled"}.get(
            form, "doubled " + form.replace("{1}", "~")
        )
    if lemma != "~":
        return f"{lemma} > {form}"
    return "zero" if form == "~" else form


def choose_scheme(
    rows: pd.DataFrame, language: Language, segmenter: Segmenter, given: ClassScheme | None = None
) -> ClassScheme:
    """The user's scheme, else the language's, else one induced from `rows`."""
    scheme = given or language_scheme(language, rows["features"].unique())
    return scheme.for_words_of(language, segmenter) if scheme else induce_scheme(rows, segmenter)
