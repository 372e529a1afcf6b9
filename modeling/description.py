"""What any inflector, neural or not, records about its making."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any

from morpholens.dataset_scripts.corpus import Corpus
from morpholens.dataset_scripts.mistakes import InputError
from morpholens.dataset_scripts.reading import Precedent
from morpholens.dataset_scripts.symbols import Packing, Segmenter
from morpholens.error_analysis.classes import ClassScheme
from morpholens.modeling.spelling import lower
from morpholens.modeling.vocabulary import Vocabulary

FORMAT_VERSION = 1
MODEL_TYPE_PREFIX = "morpholens-"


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
    language: str | None
    class_scheme: dict[str, Any] | None
    data: dict[str, Any] | None
    recipe: dict[str, Any] | None
    vectors: dict[str, Any] | None = None
    holds_training_words: bool = False
    segmenter: str = "characters"
    notation: dict[str, Any] | None = None
    format_version: int = FORMAT_VERSION

    @classmethod
    def of_training(cls, architecture: str, corpus: Corpus, scheme: ClassScheme, recipe: dict) -> "Description":
        rows, segmenter = corpus.examples, corpus.segmenter
        vocabulary = Vocabulary.from_rows(
            [*rows["lemma"].tolist(), *rows["form"].tolist()], rows["features"], segmenter
        )
        facts = {"options": corpus.options, "bare_lemmas": bool((rows["features"] == "").any())}
        return cls(
            model_type=MODEL_TYPE_PREFIX + architecture,
            symbols=vocabulary.symbols,
            tags=vocabulary.tags,
            lowercase=not segmenter.keeps_case and all(symbol == symbol.lower() for symbol in vocabulary.symbols),
            language=corpus.language,
            class_scheme=scheme.to_json(),
            data={"name": corpus.name, "origin": corpus.origin, "checksum": corpus.checksum} | facts,
            recipe=recipe,
            segmenter=segmenter.name,
            notation=segmenter.notation,
        )

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "Description":
        return cls(**{field.name: config[field.name] for field in fields(cls) if field.name in config})

    def to_config(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def architecture(self) -> str:
        return self.model_type.removeprefix(MODEL_TYPE_PREFIX)

    @cached_property
    def scheme(self) -> ClassScheme | None:
        if not self.class_scheme:
            return None
        return replace(ClassScheme.from_json(self.class_scheme), segmenter=self.packing.segmenter)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.symbols, self.tags)

    @cached_property
    def packing(self) -> Packing:
        return Packing(Segmenter.from_json(self.segmenter, self.notation), self.symbols)

    @property
    def precedent(self) -> Precedent:
        data = self.data or {}
        return Precedent(self.language, self.tags, self.packing.segmenter, data.get("options", {}), data.get("name"))

    def fold(self, word: str) -> str:
        return lower(word) if self.lowercase else word

    def pack(self, word: str) -> str:
        """As the model reads it: in its letter case, with one letter for each symbol."""
        return self.packing.pack(self.fold(word))
