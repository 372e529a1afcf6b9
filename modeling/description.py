"""What any inflector, neural or not, records about its making."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any

from morpholens.dataset_scripts.corpus import Corpus
from morpholens.dataset_scripts.mistakes import InputError
from morpholens.error_analysis.classes import ClassScheme
from morpholens.modeling.vocabulary import Vocabulary

FORMAT_VERSION = 1
MODEL_TYPE_PREFIX = "morpholens-"


def check_format(version: int) -> None:
    if version != FORMAT_VERSION:
        raise InputError(f"the checkpoint has format {version}, not {FORMAT_VERSION}; upgrade morpholens")


@dataclass(frozen=True)
class Description:
    """These fields stand at the top level of config.json. `data` holds a name, an origin and a checksum."""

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
    format_version: int = FORMAT_VERSION

    @classmethod
    def of_training(cls, architecture: str, corpus: Corpus, scheme: ClassScheme, recipe: dict) -> "Description":
        rows = corpus.split("train")
        vocabulary = Vocabulary.from_rows(*(rows[name].tolist() for name in ("lemma", "features", "form")))
        return cls(
            model_type=MODEL_TYPE_PREFIX + architecture,
            symbols=vocabulary.symbols,
            tags=vocabulary.tags,
            lowercase=all(symbol == symbol.lower() for symbol in vocabulary.symbols),
            language=corpus.language,
            class_scheme=scheme.to_json(),
            data={"name": corpus.name, "origin": corpus.origin, "checksum": corpus.checksum},
            recipe=recipe,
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
        return ClassScheme.from_json(self.class_scheme) if self.class_scheme else None
