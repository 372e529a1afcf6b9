"""The tokenizer that transformers' own tools use: `tokenizer(lemmas, features, text_target=forms)`."""

from functools import cached_property
from typing import Any

from tokenizers import Tokenizer, decoders, models, normalizers
from transformers import BatchEncoding, PreTrainedTokenizerFast

from morpholens.core.models.description import Description
from morpholens.core.models.queries import Features, make_queries
from morpholens.core.models.vocabulary import SPECIAL_TOKENS
from morpholens.core.symbols import as_syllables
from morpholens.core.text import composed
from morpholens.languages import get_language

PADDING_OPTIONS = ("max_length", "pad_to_multiple_of", "padding_side")
REFUSAL = "to encode text for this model, import morpholens.modeling before AutoTokenizer.from_pretrained"


class InflectionTokenizer(PreTrainedTokenizerFast):
    """One token per symbol. Features are the second argument, so no text is ever taken for a tag."""

    model_input_names = ["input_ids", "attention_mask"]  # noqa: RUF012

    @classmethod
    def of_model(cls, description: Description) -> InflectionTokenizer:
        return cls(
            tokenizer_object=_decoding_backend(description),
            **dict(zip(("pad_token", "bos_token", "eos_token", "unk_token"), SPECIAL_TOKENS, strict=True)),
            split_special_tokens=True,
            clean_up_tokenization_spaces=False,
            symbols=description.symbols,
            tags=description.tags,
            lowercase=description.lowercase,
            language=description.language.record,
            segmenter=description.segmenter,
            notation=description.notation,
        )

    def __call__(
        self,
        text: str | list[str] | None = None,
        features: str | list[str] | None = None,
        text_target: str | list[str] | None = None,
        *,
        text_pair: str | list[str] | None = None,
        ignore_unseen_tags: bool = False,
        add_special_tokens: bool = True,
        padding: bool | str = False,
        return_tensors: str | None = None,
        **options: Any,
    ) -> BatchEncoding:
        """Ids of the tags, then the lemma, then `</s>`. `text_target` becomes `labels`. Nothing is truncated."""
        sides = []
        if text is not None:
            sides.append(self._sources(_as_list(text), text_pair or features, ignore_unseen_tags))
        if text_target is not None:
            sides.append(self._targets(_as_list(text_target)))
        if not sides:
            raise ValueError("pass lemmas, or forms as text_target")
        if not add_special_tokens:
            sides = [[ids[:-1] for ids in side] for side in sides]
        options = {name: options[name] for name in PADDING_OPTIONS if name in options and padding}
        inputs, *labels = (self.pad({"input_ids": side}, padding=padding, **options) for side in sides)
        encoded = dict(inputs)
        if labels:
            encoded["labels"] = labels[0]["input_ids"]
        is_single = isinstance(text_target if text is None else text, str)
        if is_single and not return_tensors:
            encoded = {name: values[0] for name, values in encoded.items()}
        return BatchEncoding(encoded, tensor_type=return_tensors)

    def encode(self, text: Any, text_pair: Any = None, add_special_tokens: bool = True, **options: Any) -> Any:
        """The ids of one lemma and its features."""
        return self(text, text_pair=text_pair, add_special_tokens=add_special_tokens, **options)["input_ids"]

    def tokenize(self, text: str, pair: str | None = None, add_special_tokens: bool = False, **options: Any) -> Any:
        return self.convert_ids_to_tokens(self.encode(text, pair, add_special_tokens, **options))

    def _decode(self, *arguments: Any, **options: Any) -> str:
        text = super()._decode(*arguments, **options)
        return as_syllables(text) if self.description.packing.jamo else text

    @cached_property
    def description(self) -> Description:
        unsaved = {"model_type": "", "class_scheme": None, "data": None, "recipe": None}
        return Description.from_config(unsaved | self.init_kwargs, get_language(self.init_kwargs.get("language")))

    def _sources(self, lemmas: list[str], features: Features, ignore_unseen_tags: bool) -> list[list[int]]:
        queries = make_queries(self.description, lemmas, features, ignore_unseen_tags)
        return [self.description.vocabulary.source(query.lemma, query.tags) for query in queries]

    def _targets(self, forms: list[str]) -> list[list[int]]:
        return [self.description.vocabulary.word(self.description.pack(composed(form))) for form in forms]


def _decoding_backend(description: Description) -> Tokenizer:
    """What tokenizer.json holds. It decodes; but no such file can read features, so it refuses to encode.

    Without our class, transformers falls back on this file in silence. No token ends in the suffix, so every text
    needs the unknown token, and the error for lacking that one quotes its name.
    """
    ids = {token: index for index, token in enumerate(description.vocabulary.tokens)}
    backend = Tokenizer(models.BPE(ids, merges=[], unk_token=REFUSAL, end_of_word_suffix=" </w>"))
    backend.normalizer = normalizers.NFC()
    if description.segmenter != "spaces":  # Without a decoder, spaces join the tokens.
        backend.decoder = decoders.Fuse()
    return backend


def _as_list(text: str | list[str]) -> list[str]:
    return [text] if isinstance(text, str) else list(text)
