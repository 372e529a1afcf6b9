"""Sorts an error into categories, from training data, paradigms and what is known of the language."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Indel, LCSseq

from morpholens.core.edits import Changes, changes, edit_rule
from morpholens.core.features import bare_values, part_of_speech
from morpholens.core.language import COMMON_VOWELS
from morpholens.core.text import lower
from morpholens.error_analysis.errors.grammar import Grammar
from morpholens.error_analysis.errors.stems import MAX_CHANGE, Parts, StemFinder, cut
from morpholens.languages import Language

Row = tuple[str, str, str]  # Lemma, cell, form.
GENERAL = ["wrong-cell", "wrong-class", "stem-edit", "alternation", "unchanged"]
NO_FORM, SPELLING, OTHER_ASPECT = "no-form", "spelling", "the other aspect's future"
GENDERS = {"MASC", "FEM", "NEUT", "HUM", "NHUM", "ANIM", "INAN"}  # A noun has its own in every cell.
WEAK = (["ي"], ["و"], ["y"], ["w"])  # A root may lose these at its end.
ENDING = 2  # Lemmas that share this many final letters are expected to inflect alike.
MAX_STEM_ROWS, NAMED_CELLS = 20_000, 3
ATTESTED, INFERRED = "attested", "inferred"


class Label(NamedTuple):
    """`attested` labels rest on a form or rule found in the data; `inferred` ones on likeness, or on the grammar."""

    evidence: str
    detail: str


def categories_of(language: Language) -> list[str]:
    return [
        *GENERAL,
        *filter(None, [language.syncretism.get("category"), language.alternation_category]),
        *[SPELLING] * bool(language.spelling_rules),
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
        root_of: Callable[[str], list[str]] | None = None,
    ) -> None:
        """`training` may be empty. `paradigms` are all the known forms of the lemmas that will be asked about.

        `root_of` gives a word's consonants, where the language inflects by root and pattern.
        """
        self.root_of, self.inherent_tags = root_of, {"N": GENDERS, "V": set(language.inherent_tags)}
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
        self.cells_of_affix: dict[tuple[str, str], set[str]] = defaultdict(set)
        self.usual_cells = self._learn(training)

    def _learn(self, training: Sequence[Row]) -> dict[tuple[str, Changes], list[str]]:
        """Index the training rows, and return the cells in which a rule is the usual one for a lemma's ending."""
        by_ending: dict[tuple[str, str], Counter[Changes]] = defaultdict(Counter)
        folded = ((self.fold(lemma), cell, self.fold(form)) for lemma, cell, form in training)
        for lemma, cell, form in dict.fromkeys(folded):
            rule, parts = changes(edit_rule(lemma, form)), self._parts(lemma, cell, form)
            self.cells_of_rule[rule][cell] += 1
            by_ending[lemma[-ENDING:], cell][rule] += 1
            for side in ("prefix", "suffix"):
                self.cells_of_affix[side, self.grammar.without_harmony(getattr(parts, side))].add(cell)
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
        if prediction != lemma and self.language.differ_only_in_spelling(form, prediction):
            return {SPELLING: Label(INFERRED, "")}
        found: dict[str, Label] = {}
        if prediction == lemma:
            found["unchanged"] = Label(ATTESTED, "")
        if others := self.cells_of_form.get((lemma, prediction), set()) - {cell}:
            found["wrong-cell"] = Label(ATTESTED, " or ".join(sorted(others)[:NAMED_CELLS]))
        is_known_word = bool(found)
        if self.grammar.auxiliary_differs(form, prediction):
            found["wrong-class"] = Label(INFERRED, OTHER_ASPECT)
        else:
            for words in _word_by_word(*map(self.fold, (lemma, form, prediction))):
                found = self._categorise_word(cell, *words, is_known_word) | found
        return found or {"other": Label(INFERRED, "")}

    def _categorise_word(
        self, cell: str, lemma: str, form: str, prediction: str, is_known_word: bool
    ) -> dict[str, Label]:
        if self.root_of:
            return {} if is_known_word else _by_root(self.root_of, lemma, form, prediction)
        gold, predicted = self.parts(lemma, cell, form), self.parts(lemma, cell, prediction)
        if gold.stem in prediction and len(predicted.stem) < len(gold.stem):
            predicted = Parts(*prediction.partition(gold.stem), gold.changes)
        stem = self.parts(lemma, cell, lemma).stem
        keeps_consonants = self._consonants(predicted.stem) in map(self._consonants, (gold.stem, stem))
        case = self.grammar.syncretism(lemma, cell, gold, predicted)
        if case and keeps_consonants and predicted.prefix == gold.prefix:
            return {self.language.syncretism["category"]: Label(INFERRED, f"the {case} form")}
        listed = list(self.grammar.alternations(form, prediction))
        found = self._of_stem(lemma, stem, gold, predicted, listed, is_known_word)
        has_right_affixes = (gold.prefix, gold.suffix) == (predicted.prefix, predicted.suffix)
        if found and (has_right_affixes or self.grammar.differ_by_alternations(form, prediction)):
            return found
        rule = changes(edit_rule(lemma, prediction))
        is_garbled = "stem-edit" in found and not listed  # Then nobody can say where its affixes begin.
        label = self._wrong_class(lemma, cell, rule, gold, predicted)
        if label and label.evidence == ATTESTED:
            return found | {"wrong-class": label}
        if is_known_word and not (label and prediction == lemma and not self.grammar.classes):
            return found if listed else {}
        if (not label or self.grammar.other_cells(lemma, cell, gold, predicted)) and (
            others := self._likely_cells(lemma, cell, rule, gold, predicted, is_intact=stem in prediction)
        ):
            return {"wrong-cell": Label(INFERRED, " or ".join(others[:NAMED_CELLS]))}  # Whose stem may differ.
        return found | {"wrong-class": label} if label and not is_garbled else found

    def _of_stem(
        self, lemma: str, stem: str, gold: Parts, predicted: Parts, listed: list[tuple[str, str]], is_known_word: bool
    ) -> dict[str, Label]:
        """`stem` is the lemma's."""
        found, prediction = {}, predicted.prefix + predicted.stem + predicted.suffix
        if label := self._alternation(lemma, gold, predicted, listed):
            found["alternation"] = label
            if listed and self.language.alternation_category:
                found[self.language.alternation_category] = label
        if gold.stem not in prediction:
            if stem in prediction:
                found.setdefault("alternation", Label(INFERRED, "a change of the stem missed"))
            elif not is_known_word:
                found["stem-edit"] = Label(INFERRED, f"the stem is {gold.stem}")
        return found

    def _consonants(self, stem: str) -> str:
        return "".join(letter for letter in stem if letter not in self.language.vowels + COMMON_VOWELS + "ь")

    def _alternation(self, lemma: str, gold: Parts, predicted: Parts, listed: list[tuple[str, str]]) -> Label | None:
        if listed:
            return Label(INFERRED, listed[0][0])
        if gold.stem == predicted.stem:
            return None
        for longer, shorter, verdict in ((predicted.stem, gold.stem, "kept"), (gold.stem, predicted.stem, "dropped")):
            if (
                longer[:-2] + longer[-1:] == shorter
                and self._consonants(longer[-3:]) == shorter[-2:]
                and longer in lemma
            ):
                return Label(INFERRED, f"a fleeting {longer[-2]} {verdict}")
        if gold.suffix == predicted.suffix and (
            gold.stem.startswith(predicted.stem) or predicted.stem.startswith(gold.stem)
        ):
            return None  # The stem's last letter is lost or kept, and has not become the suffix's first.
        if Indel.distance(gold.stem, predicted.stem) > 2 * MAX_CHANGE:
            return None
        changed_there = {position for position, _, _ in predicted.changes}
        missed = {change for change in gold.changes if change[0] not in changed_there}
        for verdict, stem_changes in (("misapplied", predicted.changes - gold.changes), ("missed", missed)):
            for _, before, after in sorted(stem_changes):
                lemmas = self.lemmas_of_change.get((before, after), set())
                if len(lemmas) - (lemma in lemmas) > 1 and self._are_alike(before, after):
                    return Label(ATTESTED, f"{before}→{after} {verdict}")
        return None

    def _are_alike(self, before: str, after: str) -> bool:
        """A consonant does not alternate with a vowel: that is a lost consonant, and the start of the suffix."""
        return bool(after) and bool(self._consonants(before)) == bool(self._consonants(after))

    def _is_of_paradigm(self, cell: str, other: str) -> bool:
        """Whether a lemma that has one cell can have the other."""
        part = part_of_speech(cell)
        ours, theirs = (bare_values(name) & self.inherent_tags.get(part.split(".")[0], set()) for name in (cell, other))
        return part_of_speech(other) == part and (ours == theirs or not (ours and theirs))

    def _wrong_class(self, lemma: str, cell: str, rule: Changes, gold: Parts, predicted: Parts) -> Label | None:
        sides = [side for side in ("prefix", "suffix") if getattr(gold, side) != getattr(predicted, side)]
        named = self.grammar.other_class(lemma, cell, gold, predicted) if "suffix" in sides and predicted.stem else None
        if count := self.cells_of_rule.get(rule, Counter())[cell]:
            return Label(ATTESTED, named or f"the rule of {count} training lemma{'s' * (count > 1)}")
        if named:
            return Label(INFERRED, named)
        if predicted.stem and sides and all(cell in self._cells_with(side, predicted) for side in sides):
            return Label(INFERRED, f"another lemma's {' and '.join(sides)}")
        return None

    def _cells_with(self, side: str, parts: Parts) -> set[str]:
        return self.cells_of_affix.get((side, self.grammar.without_harmony(getattr(parts, side))), set())

    def _likely_cells(
        self, lemma: str, cell: str, rule: Changes, gold: Parts, predicted: Parts, is_intact: bool
    ) -> list[str]:
        """Those that are most like the cell that was asked for."""
        others = self.usual_cells.get((lemma[-ENDING:], rule), [])
        if not (others := [other for other in others if self._is_of_paradigm(cell, other)]):
            is_whole = predicted.stem == gold.stem and predicted.prefix == gold.prefix
            fitting = self.grammar.other_cells(lemma, cell, gold, predicted) if is_whole else []
            attested = [other for other in self.cells_of_rule.get(rule, ()) if self._is_of_paradigm(cell, other)]
            others = [
                other for other in attested if any(bare_values(fit) <= bare_values(other) for fit in fitting)
            ] or fitting
        if (
            not others and is_intact and len(predicted.prefix + predicted.suffix) > ENDING
        ):  # Shorter ones recur by chance.
            with_affixes = self._cells_with("prefix", predicted) & self._cells_with("suffix", predicted)
            others = [other for other in sorted(with_affixes - {cell}) if self._is_of_paradigm(cell, other)]
        shared = {other: len(bare_values(other) & bare_values(cell)) for other in others}
        return [other for other in others if shared[other] == max(shared.values())]


def _by_root(root_of: Callable[[str], list[str]], lemma: str, form: str, prediction: str) -> dict[str, Label]:
    """Vowels belong to the pattern, and not to the stem, unless both words take the same suffix."""
    root, right, wrong = map(root_of, (lemma, form, prediction))
    loses_root = LCSseq.similarity(root, wrong) < min(LCSseq.similarity(root, right), len(root) - (root[-1:] in WEAK))
    is_suffixed = any(word.startswith(lemma[:-ENDING]) for word in (form, prediction))
    if loses_root or (is_suffixed and right == wrong and form[-ENDING:] == prediction[-ENDING:]):
        return {"stem-edit": Label(INFERRED, f"the root is {' '.join(root)}")}
    return {"wrong-class": Label(INFERRED, "another pattern or suffix")}


def _word_by_word(lemma: str, form: str, prediction: str) -> list[tuple[str, str, str]]:
    """The words of a phrase that the prediction gets wrong, where all three have as many words."""
    words = lemma.split(), form.split(), prediction.split()
    if len(words[0]) > 1 and len(set(map(len, words))) == 1:
        triples = list(zip(*words, strict=True))
        if all(Indel.normalized_similarity(*triple[:2]) > 0.5 for triple in triples):
            return [triple for triple in triples if triple[1] != triple[2]]
    return [(lemma, form, prediction)] if form != prediction else []
