"""What any inflector, neural or not, records about its making."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any

import pandas as pd

from morpholens.core.classes import ClassScheme
from morpholens.core.errors import InputError
from morpholens.core.language import Language
from morpholens.core.models.vocabulary import Vocabulary
from morpholens.core.normal_forms import Convention
from morpholens.core.spelling_variants import Alphabet
from morpholens.core.symbols import Packing, Segmenter, as_jamo
from morpholens.core.text import clean, has_dotless_i, lower
from morpholens.core.user_spelling import UserSpelling

FORMAT_VERSION = 1
MODEL_TYPE_PREFIX = "morpholens-"
FINE_TUNED = "fine-tuned"  # The architecture of `train --from`.
FINE_TUNED_KEY = "morpholens"  # Its config.json is of its own kind, and holds ours under this key.


def our_part_of(config: dict[str, Any]) -> dict[str, Any]:
    nested = config.get(FINE_TUNED_KEY)
    return nested if isinstance(nested, dict) else config


def check_format(version: int) -> None:
    if version != FORMAT_VERSION:
        raise InputError(f"the checkpoint has format {version}, not {FORMAT_VERSION}; upgrade morpholens")


@dataclass(frozen=True)
class Description:
    """These fields stand at the top level of config.json.

    `data` holds a name, an origin, a checksum, the reading options, and whether some rows had no features.
    """

    model_type: str
    symbols: list[str]
    tags: list[str]
    lowercase: bool
    language: Language
    class_scheme: dict[str, Any] | None
    data: dict[str, Any] | None
    recipe: dict[str, Any] | None
    vectors: dict[str, Any] | None = None
    holds_training_words: bool = False
    segmenter: str = "characters"
    notation: dict[str, Any] | None = None
    format_version: int = FORMAT_VERSION

    @classmethod
    def of_training(
        cls,
        architecture: str,
        rows: pd.DataFrame,
        *,
        segmenter: Segmenter,
        language: Language,
        spelling: UserSpelling,
        scheme: ClassScheme,
        data: dict[str, Any],
        recipe: dict[str, Any],
    ) -> Description:
        words = [*rows["lemma"].tolist(), *rows["form"].tolist()]
        vocabulary = Vocabulary.from_rows(words, rows["features"], segmenter)
        notation = segmenter.notation
        if not spelling.is_composed:
            notation["spelling"] = spelling.convention.to_json()
        return cls(
            model_type=MODEL_TYPE_PREFIX + architecture,
            symbols=vocabulary.symbols,
            tags=vocabulary.tags,
            lowercase=not segmenter.keeps_case and all(symbol == lower(symbol) for symbol in vocabulary.symbols),
            language=language,
            class_scheme=scheme.to_json(),
            data=data | {"bare_lemmas": bool((rows["features"] == "").any())},
            recipe=recipe,
            segmenter=segmenter.name,
            notation=notation,
        )

    @classmethod
    def from_config(cls, config: Mapping[str, Any], language: Language) -> Description:
        """`language` is the one whose code the config holds."""
        saved = {field.name: config[field.name] for field in fields(cls) if field.name in config}
        saved["language"] = language
        return cls(**saved)

    def in_jamo(self, rows: pd.DataFrame) -> Description:
        """With the Hangul syllables of its training `rows` taken apart, unless the user has chosen the symbols."""
        if self.segmenter != "characters":
            return self
        words = map(as_jamo, [*rows["lemma"].tolist(), *rows["form"].tolist()])
        symbols = Vocabulary.from_rows(words, (), Segmenter()).symbols
        return replace(self, symbols=symbols, notation=(self.notation or {}) | {"jamo": True})

    def to_config(self) -> dict[str, Any]:
        return asdict(self) | {"language": self.language.record}

    @property
    def architecture(self) -> str:
        return self.model_type.removeprefix(MODEL_TYPE_PREFIX)

    @cached_property
    def scheme(self) -> ClassScheme | None:
        if not self.class_scheme:
            return None
        return ClassScheme.from_json(self.class_scheme).for_words_of(self.language, self.packing.segmenter)

    @cached_property
    def known_tags(self) -> frozenset[str]:
        return frozenset(self.tags)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.symbols, self.tags)

    @cached_property
    def packing(self) -> Packing:
        segmenter = Segmenter.from_json(self.segmenter, self.notation)
        if has_dotless_i(self.symbols, self.language.code):  # Not every checkpoint's notation says so.
            segmenter = replace(segmenter, dotless_i=True)
        return Packing(segmenter, self.symbols, jamo=(self.notation or {}).get("jamo", False))

    @cached_property
    def alphabet(self) -> Alphabet | None:
        """None where the user has said what the symbols are: then no symbol is another spelling of another."""
        return Alphabet(self.symbols) if self.segmenter in ("characters", "graphemes") else None

    @cached_property
    def convention(self) -> Convention | None:
        """How the training data wrote what Unicode can write in several ways, unless it was all in NFC."""
        saved = (self.notation or {}).get("spelling")
        return Convention(**saved) if saved else None

    def fold(self, word: str) -> str:
        """In the model's letter case. One that was trained with capitals keeps them."""
        return self.packing.segmenter.fold(word) if self.lowercase else word

    def same_word_key(self, word: str) -> str:
        """Equal for two words that differ only in a letter case or a spelling that the model does not tell apart."""
        folded = self.fold(clean(word))
        return self.alphabet.key(folded) if self.alphabet else folded

    def without_unseen_marks(self, form: str) -> str:
        """A gold form without the stress marks and vowel points that the model never saw, and so never writes."""
        return self.alphabet.without_unseen_marks(form) if self.alphabet else form

    def pack(self, word: str) -> str:
        """As the model reads it: in its letter case, with one letter for each symbol."""
        return self.packing.pack(self.fold(word))
