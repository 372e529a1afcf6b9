"""Sorts an error into categories, from training data, paradigms and what is known of the language."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Indel

from morpholens.core.edits import Changes, changes, edit_rule
from morpholens.core.features import part_of_speech
from morpholens.core.text import lower
from morpholens.error_analysis.errors.grammar import Grammar
from morpholens.error_analysis.errors.stems import Parts, StemFinder, cut
from morpholens.languages import Language

Row = tuple[str, str, str]  # Lemma, cell, form.
GENERAL = ["wrong-cell", "wrong-class", "stem-edit", "alternation", "unchanged"]
NO_FORM = "no-form"
ENDING = 2  # Lemmas that share this many final letters are expected to inflect alike.
MAX_STEM_ROWS = 20_000
ATTESTED, INFERRED = "attested", "inferred"


class Label(NamedTuple):
    """`attested` labels rest on a form or rule found in the data; `inferred` ones on likeness, or on the grammar."""

    evidence: str
    detail: str


def categories_of(language: Language) -> list[str]:
    return [
        *GENERAL,
        *filter(None, [language.syncretism.get("category"), language.alternation_category]),
        "other",
    ]


class Categoriser:
    """Letter case is ignored, except in the test for a copied lemma or an attested form."""

    def __init__(
        self,
        language: Language,
        training: Sequence[Row],
        paradigms: Iterable[Row],
        gold: Sequence[Row],
        fold: Callable[[str], str] = lower,
    ) -> None:
        """`training` may be empty. `paradigms` are all the known forms of the lemmas that will be asked about."""
        self.grammar, self.language, self.fold = Grammar(language), language, fold
        evidence = training or gold
        size = MAX_STEM_ROWS // 10 if self.grammar.classes else MAX_STEM_ROWS  # The grammar knows most stems.
        sample = evidence[:: len(evidence) // size + 1]
        self.stems = StemFinder((part_of_speech(cell), fold(lemma), fold(form)) for lemma, cell, form in sample)
        self.parts = lru_cache(1 << 10)(self._parts)
        self.cells_of_form: dict[tuple[str, str], set[str]] = defaultdict(set)
        for lemma, cell, form in paradigms:
            self.cells_of_form[lemma, form].add(cell)
        self.cells_of_rule: dict[Changes, Counter[str]] = defaultdict(Counter)
        self.lemmas_of_change: dict[tuple[str, str], set[str]] = defaultdict(set)
        self.affixes: set[tuple[str, str, str]] = set()
        self.usual_cells = self._learn(training)

    def _learn(self, training: Sequence[Row]) -> dict[tuple[str, Changes], list[str]]:
        """Index the training rows, and return the cells in which a rule is the usual one for a lemma's ending."""
        by_ending: dict[tuple[str, str], Counter[Changes]] = defaultdict(Counter)
        folded = ((self.fold(lemma), cell, self.fold(form)) for lemma, cell, form in training)
        for lemma, cell, form in dict.fromkeys(folded):
            rule, parts = changes(edit_rule(lemma, form)), self._parts(lemma, cell, form)
            self.cells_of_rule[rule][cell] += 1
            by_ending[lemma[-ENDING:], cell][rule] += 1
            self.affixes |= {(cell, "prefix", parts.prefix), (cell, "suffix", parts.suffix)}
            for _, before, after in parts.changes:
                self.lemmas_of_change[before, after].add(lemma)
        usual = defaultdict(list)
        for (ending, cell), rules in sorted(by_ending.items(), key=lambda item: -item[1].total()):
            usual[ending, rules.most_common(1)[0][0]].append(cell)
        return usual

    def _parts(self, lemma: str, cell: str, form: str) -> Parts:
        return cut(lemma, self.grammar.span(lemma, cell) or self.stems.span(part_of_speech(cell), lemma), form)

    def categorise(self, lemma: str, cell: str, form: str, prediction: str) -> dict[str, Label]:
        if not prediction:
            return {NO_FORM: Label(ATTESTED, "")}
        found: dict[str, Label] = {}
        if prediction == lemma:
            found["unchanged"] = Label(ATTESTED, "")
        if others := self.cells_of_form.get((lemma, prediction), set()) - {cell}:
            found["wrong-cell"] = Label(ATTESTED, " or ".join(sorted(others)[:3]))
        is_known_word = bool(found)
        if self.grammar.auxiliary_differs(form, prediction):
            found["wrong-class"] = Label(INFERRED, "the other aspect's future")
        else:
            for words in _word_by_word(*map(self.fold, (lemma, form, prediction))):
                found = self._categorise_word(cell, *words, is_known_word) | found
        return found or {"other": Label(INFERRED, "")}

    def _categorise_word(
        self, cell: str, lemma: str, form: str, prediction: str, is_known_word: bool
    ) -> dict[str, Label]:
        gold, predicted = self.parts(lemma, cell, form), self.parts(lemma, cell, prediction)
        if gold.stem in prediction and len(predicted.stem) < len(gold.stem):
            prefix, stem, suffix = prediction.partition(gold.stem)
            predicted = predicted._replace(prefix=prefix, stem=stem, suffix=suffix)
        found, rule = {}, changes(edit_rule(lemma, prediction))
        keeps_consonants = self._consonants(predicted.stem) == self._consonants(gold.stem)
        if (
            keeps_consonants
            and predicted.prefix == gold.prefix
            and (case := self.grammar.syncretism(lemma, cell, gold, predicted))
        ):
            return {self.language.syncretism["category"]: Label(INFERRED, f"the {case} form")}
        listed = list(self.grammar.alternations(form, prediction))
        if label := self._alternation(lemma, gold, predicted, listed):
            found["alternation"] = label
            if listed and self.language.alternation_category:
                found[self.language.alternation_category] = label
        if gold.stem not in prediction and not is_known_word:
            found["stem-edit"] = Label(INFERRED, f"the stem is {gold.stem}")
        if all(variant != prediction for _, variant in listed):  # Or the alternation is the whole error.
            if label := self._wrong_class(lemma, cell, rule, gold, predicted):
                found["wrong-class"] = label
            elif other := self._likely_cell(lemma, cell, rule, gold, predicted):
                found["wrong-cell"] = Label(INFERRED, other)
        return found

    def _consonants(self, stem: str) -> str:
        return "".join(letter for letter in stem if letter not in self.language.vowels)

    def _alternation(self, lemma: str, gold: Parts, predicted: Parts, listed: list[tuple[str, str]]) -> Label | None:
        if listed:
            return Label(INFERRED, listed[0][0])
        if gold.stem == predicted.stem:
            return None
        changed_there = {position for position, _, _ in predicted.changes}
        missed = {change for change in gold.changes if change[0] not in changed_there}
        for verdict, stem_changes in (("misapplied", predicted.changes - gold.changes), ("missed", missed)):
            for _, before, after in sorted(stem_changes):
                lemmas = self.lemmas_of_change.get((before, after), set())
                if len(lemmas) - (lemma in lemmas) > 1:
                    return Label(ATTESTED, f"{before}→{after} {verdict}")
        return None

    def _wrong_class(self, lemma: str, cell: str, rule: Changes, gold: Parts, predicted: Parts) -> Label | None:
        sides = [side for side in ("prefix", "suffix") if getattr(gold, side) != getattr(predicted, side)]
        named = self.grammar.other_class(lemma, cell, gold, predicted) if "suffix" in sides and predicted.stem else None
        if count := self.cells_of_rule.get(rule, Counter())[cell]:
            return Label(ATTESTED, named or f"the rule of {count} training lemma{'s' * (count > 1)}")
        if named:
            return Label(INFERRED, named)
        if predicted.stem and sides and all((cell, side, getattr(predicted, side)) in self.affixes for side in sides):
            return Label(INFERRED, f"another lemma's {' and '.join(sides)}")
        return None

    def _likely_cell(self, lemma: str, cell: str, rule: Changes, gold: Parts, predicted: Parts) -> str | None:
        usual = self.usual_cells.get((lemma[-ENDING:], rule), [])
        if other := next((other for other in usual if part_of_speech(other) == part_of_speech(cell)), None):
            return other
        is_whole = predicted.stem == gold.stem and predicted.prefix == gold.prefix
        return self.grammar.other_cell(lemma, cell, gold, predicted) if is_whole else None


def _word_by_word(lemma: str, form: str, prediction: str) -> list[tuple[str, str, str]]:
    """The words of a phrase that the prediction gets wrong, where all three have as many words."""
    words = lemma.split(), form.split(), prediction.split()
    if len(words[0]) > 1 and len(set(map(len, words))) == 1:
        triples = list(zip(*words, strict=True))
        if all(Indel.normalized_similarity(*triple[:2]) > 0.5 for triple in triples):
            return [triple for triple in triples if triple[1] != triple[2]]
    return [(lemma, form, prediction)] if form != prediction else []
