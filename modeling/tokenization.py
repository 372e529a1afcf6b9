"""The tokenizer that transformers' own tools use: `tokenizer(lemmas, features, text_target=forms)`."""

import re
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from transformers import BatchEncoding, PreTrainedTokenizerFast

from morpholens.core.models.description import Description
from morpholens.core.models.queries import make_queries
from morpholens.core.models.vocabulary import EOS, SPECIAL_TOKENS, UNK
from morpholens.languages import get_language


class InflectionTokenizer(PreTrainedTokenizerFast):
    """One token per symbol. Features are the second argument, so no text is ever taken for a tag."""

    model_input_names = ["input_ids", "attention_mask"]  # noqa: RUF012

    @classmethod
    def of_model(cls, description: Description) -> "InflectionTokenizer":
        ids = {token: index for index, token in enumerate(description.vocabulary.tokens)}
        backend = Tokenizer(models.WordLevel(ids, SPECIAL_TOKENS[UNK]))
        backend.normalizer = normalizers.NFC()
        longer = sorted((symbol for symbol in description.symbols if len(symbol) > 1), key=len, reverse=True)
        pieces = pre_tokenizers.Split(Regex("|".join([*map(re.escape, longer), r"[\s\S]"])), "isolated")
        backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit() if description.segmenter == "spaces" else pieces
        end = SPECIAL_TOKENS[EOS]
        backend.post_processor = processors.TemplateProcessing(single=f"$A {end}", special_tokens=[(end, EOS)])
        if description.segmenter != "spaces":  # Without a decoder, spaces join the tokens.
            backend.decoder = decoders.Fuse()
        return cls(
            tokenizer_object=backend,
            **dict(zip(("pad_token", "bos_token", "eos_token", "unk_token"), SPECIAL_TOKENS, strict=True)),
            split_special_tokens=True,
            clean_up_tokenization_spaces=False,
            symbols=description.symbols,
            tags=description.tags,
            lowercase=description.lowercase,
            language=description.language.code,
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
        padding: bool | str = False,
        return_tensors: str | None = None,
        **options: Any,
    ) -> BatchEncoding:
        """Ids of the tags, then the lemma, then `</s>`. `text_target` becomes `labels`. Nothing is truncated."""
        saved = self.init_kwargs
        description = Description.from_config(
            {"model_type": "", "class_scheme": None, "data": None, "recipe": None} | saved,
            get_language(saved.get("language")),
        )
        vocabulary, sequences = description.vocabulary, {}
        if text is not None:
            queries = make_queries(description, _as_list(text), text_pair or features, ignore_unseen_tags)
            sequences["input_ids"] = [vocabulary.source(query.lemma, query.tags) for query in queries]
        if text_target is not None:
            normalise = self.backend_tokenizer.normalizer.normalize_str
            forms = [description.pack(normalise(form)) for form in _as_list(text_target)]
            sequences["labels" if sequences else "input_ids"] = list(map(vocabulary.word, forms))
        if not sequences:
            raise ValueError("pass lemmas, or forms as text_target")
        options = {
            name: options[name]
            for name in ("max_length", "pad_to_multiple_of", "padding_side")
            if name in options and padding
        }
        encoded = dict(self.pad({"input_ids": sequences["input_ids"]}, padding=padding, **options))
        if "labels" in sequences:
            encoded["labels"] = self.pad({"input_ids": sequences["labels"]}, padding=padding, **options)["input_ids"]
        if isinstance(text if text is not None else text_target, str) and not return_tensors:
            encoded = {name: values[0] for name, values in encoded.items()}
        return BatchEncoding(encoded, tensor_type=return_tensors)


def _as_list(text: str | list[str]) -> list[str]:
    return [text] if isinstance(text, str) else list(text)
