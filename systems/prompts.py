"""Puts a word, and examples of other words, into the text that a language model is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from string import Formatter

import pandas as pd

from morpholens.core.errors import InputError
from morpholens.core.language import Language
from morpholens.core.models.prompt import OPENING, Prompt, inner_characters
from morpholens.core.models.sites import LEMMA, TAGS
from morpholens.systems.tag_names import in_words

Row = Mapping[str, str]
ChatTemplate = Callable[[list[dict[str, str]]], str]  # From turns to the text up to the model's answer.

PLAIN = "{features_in_words} of {lemma}:"
SENTENCE = 'The {features_in_words} of "{lemma}" is "'
QUESTION = 'What is the {features_in_words} of "{lemma}"?'
CLOSING = dict(zip(OPENING, '"”“»’`*', strict=True))
IN_WORDS = "features_in_words"
# Noncharacters, which no text holds. They show where the tags and the lemma end up in a chat template.
TAGS_START, TAGS_END, LEMMA_END = MARKS = "\ufdd0\ufdd1\ufdd2"
SPARE_TOKENS = 16


@dataclass(frozen=True)
class Template:
    """In a chat, `text` is the user's turn, and `lead` begins the model's."""

    text: str
    lead: str = ""

    def __post_init__(self) -> None:
        if "lemma" not in self.fields:
            raise InputError(f"--prompt {self.text!r} lacks {{lemma}}")
        if "form" in self.fields:
            raise InputError("--prompt must not hold {form}: it ends where the form begins")

    @classmethod
    def default(cls, *, is_chat: bool) -> Template:
        """A chat model would answer in a sentence, so that is begun for it."""
        return cls(QUESTION, lead=SENTENCE) if is_chat else cls(PLAIN)

    @property
    def fields(self) -> set[str]:
        try:
            return {name for _, name, _, _ in Formatter().parse(self.text) if name is not None}
        except ValueError as error:
            raise InputError(f"--prompt {self.text!r}: {error}; write a plain brace twice") from None

    def check_columns(self, rows: pd.DataFrame) -> None:
        if missing := sorted(self.fields - {IN_WORDS, *rows}):
            raise InputError(f"--prompt has {{{missing[0]}}}, but these words have only {', '.join(map(str, rows))}")


class Examples:
    """One draw. Each word gets its first rows that are of another lemma, those of the word's own cell first."""

    def __init__(self, training: pd.DataFrame, shots: int, draw: int) -> None:
        self.shots, self.rows = shots, training.sample(frac=1, random_state=draw).reset_index(drop=True)
        self.lemmas = self.rows["lemma"].str.casefold().tolist()
        self.by_cell = self.rows.groupby("features").indices
        self._records: dict[int, Row] = {}

    def __getitem__(self, number: int) -> Row:
        if number not in self._records:
            self._records[number] = self.rows.iloc[number].to_dict()
        return self._records[number]

    def for_word(self, word: Row) -> tuple[int, ...]:
        lemma, of_cell = word["lemma"].casefold(), self.by_cell.get(word["features"], [])
        others = (number for number in range(len(self.rows)) if number not in of_cell)
        chosen = tuple(islice((int(n) for n in chain(of_cell, others) if self.lemmas[n] != lemma), self.shots))
        if len(chosen) < self.shots:
            raise InputError(f"--shots {self.shots}: only {len(chosen)} training rows are not of {word['lemma']}")
        return chosen[::-1]  # The most alike stand next to the word.


@dataclass(frozen=True)
class Prompter:
    template: Template
    language: Language
    chat: ChatTemplate | None

    def prompt(self, word: Row, examples: Examples | None) -> Prompt:
        chosen = examples.for_word(word) if examples else ()
        shown = [examples[number] for number in chosen] if examples else []
        text, spans = _without_marks(self._marked_text(word, shown))
        is_quoted = text[-1] in OPENING
        words = [word["lemma"], *(example["form"] for example in shown), " " * is_quoted]
        return Prompt(
            text,
            separator="" if self.chat else _separator(text),
            inner=inner_characters(*words),
            most_tokens=2 * len(word["lemma"].encode()) + SPARE_TOKENS,
            spans=spans,
            examples=chosen,
            has_special_tokens=bool(self.chat),
        )

    def _marked_text(self, word: Row, shown: list[Row]) -> str:
        text, lead = self.template.text, self.template.lead
        if not self.chat:
            return "\n".join([*(self._answered(text, row) for row in shown), self._filled(text, word, marked=True)])
        turns = []
        for row in shown:
            turns += [("user", self._filled(text, row)), ("assistant", self._answered(lead, row))]
        turns.append(("user", self._filled(text, word, marked=not lead)))
        opening = self.chat([{"role": role, "content": content} for role, content in turns])
        return opening + self._filled(lead, word, marked=True)

    def _answered(self, template: str, row: Row) -> str:
        text = self._filled(template, row)
        return text + _separator(text) + row["form"] + CLOSING.get(text[-1:], "")

    def _filled(self, template: str, row: Row, marked: bool = False) -> str:
        """A space at the end belongs to the form's first token, so it is left out."""
        parts = []
        for literal, name, _, _ in Formatter().parse(template):
            value = in_words(row["features"], self.language) if name == IN_WORDS else str(row[name]) if name else ""
            if marked and name == "lemma":
                value += LEMMA_END
            elif marked and value and name in ("features", IN_WORDS):
                value = TAGS_START + value + TAGS_END
            parts += [literal, value]
        return "".join(parts).rstrip(" ")


def _separator(text: str) -> str:
    return " " if text and text[-1] not in OPENING + "([\n\t" else ""


def _without_marks(marked: str) -> tuple[str, dict[str, range]]:
    """The text, and where the last mention of the tags and the lemma's last letter stand in it."""
    unmark = str.maketrans("", "", MARKS)

    def place(mark: str) -> int:
        return len(marked[: marked.rindex(mark)].translate(unmark))

    spans = {LEMMA: range(place(LEMMA_END) - 1, place(LEMMA_END))}
    if TAGS_END in marked:
        spans[TAGS] = range(place(TAGS_START), place(TAGS_END))
    return marked.translate(unmark), spans
