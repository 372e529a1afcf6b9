"""What every checkpoint's config.json records."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

from morpholens.core.models.description import FORMAT_VERSION, Description, check_format
from morpholens.core.models.vocabulary import Vocabulary
from morpholens.core.rows import MAX_LEMMA_LENGTH
from morpholens.languages import get_language


@dataclass(kw_only=True)
class InflectionConfig:
    """The vocabulary, the fields of a `Description`, and the sizes that all architectures have."""

    model_type: ClassVar[str]
    shared_by_seeds: ClassVar[tuple[str, ...]] = ()  # Further fields in which an ensemble's seeds may not differ.

    format_version: int = FORMAT_VERSION
    symbols: list[str] | None = None
    tags: list[str] | None = None
    segmenter: str = "characters"
    notation: dict | None = None
    lowercase: bool = False
    language: str | dict | None = None
    class_scheme: dict | None = None
    data: dict | None = None
    recipe: dict | None = None
    holds_training_words: bool = False
    seed: int | None = None
    epoch: int | None = None
    max_form_length: int = MAX_LEMMA_LENGTH + 16

    embedding_size: int = 128
    hidden_size: int = 128
    dropout: float = 0.0
    initialisation: str = "orthogonal"
    vectors: dict | None = None
    vector_dropout: float = 0.0  # The share of a vector's values that training zeroes.
    vector_hiding: float = 0.0  # The share of vectors that it withholds.

    def __post_init__(self) -> None:
        check_format(self.format_version)
        self.vocab_size = len(self.vocabulary.tokens)

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> Self:
        """From those of the values that are its fields. A config.json also has transformers' own."""
        return cls(**{field.name: values[field.name] for field in fields(cls) if field.name in values})

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.symbols or [], self.tags or [])

    @property
    def never_generated(self) -> list[int]:
        return self.vocabulary.never_generated

    @property
    def description(self) -> Description:
        return Description.from_config(vars(self) | {"model_type": self.model_type}, get_language(self.language))
