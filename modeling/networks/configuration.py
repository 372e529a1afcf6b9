"""What every checkpoint's config.json records."""

from typing import Any, ClassVar

from transformers import PreTrainedConfig

from morpholens.core.models.description import FORMAT_VERSION, Description, check_format
from morpholens.core.models.vocabulary import BOS, EOS, PAD, Vocabulary
from morpholens.core.rows import MAX_LEMMA_LENGTH
from morpholens.languages import get_language


class InflectionConfig(PreTrainedConfig):
    """The vocabulary, the fields of a `Description`, and the sizes that all architectures have."""

    shared_by_seeds: ClassVar[tuple[str, ...]] = ()  # Further fields in which an ensemble's seeds may not differ.

    format_version: int = FORMAT_VERSION
    symbols: list[str] | None = None
    tags: list[str] | None = None
    segmenter: str = "characters"
    notation: dict | None = None
    lowercase: bool = False
    language: str | None = None
    class_scheme: dict | None = None
    data: dict | None = None
    recipe: dict | None = None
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

    is_encoder_decoder: bool = True
    pad_token_id: int = PAD
    bos_token_id: int = BOS
    eos_token_id: int = EOS
    decoder_start_token_id: int = BOS

    def __post_init__(self, **kwargs: Any) -> None:
        check_format(self.format_version)
        super().__post_init__(**kwargs)
        self.vocab_size = len(self.vocabulary.tokens)

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.symbols or [], self.tags or [])

    @property
    def never_generated(self) -> list[int]:
        return self.vocabulary.never_generated

    @property
    def description(self) -> Description:
        return Description.from_config(vars(self) | {"model_type": self.model_type}, get_language(self.language))
