"""Presents a `Network` to transformers: `forward`, `generate` and `Seq2SeqTrainer`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import GenerationConfig, GenerationMixin, PreTrainedModel, initialization
from transformers.utils import ModelOutput

from morpholens.core.models.answers import DEFAULT_BEAM
from morpholens.core.models.vocabulary import BOS, EOS, PAD
from morpholens.modeling.networks.configuration import InflectionConfig
from morpholens.modeling.networks.initialisation import initial_value
from morpholens.modeling.networks.network import Encoding, Network, State
from morpholens.modeling.networks.operators import Dropout
from morpholens.modeling.vectors import LemmaVectors, reopen_vectors

IGNORED_LABEL = -100
SHORT_GROWTH = 8


@dataclass
class EncoderOutput(ModelOutput):
    """An `Encoding` with the word axis first. `state` is [word, part, size]; the rest is the memory."""

    state: Tensor | None = None
    annotations: Tensor | None = None
    attention_keys: Tensor | None = None
    is_symbol: Tensor | None = None
    lemma: Tensor | None = None
    position_keys: Tensor | None = None
    symbols: Tensor | None = None
    context: Tensor | None = None
    relatives: Tensor | None = None
    forms: Tensor | None = None
    is_recorded: Tensor | None = None


@dataclass
class DecoderCache:
    network: Network
    state: State

    def reorder_cache(self, beams: Tensor) -> None:
        self.state = tuple(part.index_select(1, beams) for part in self.state)


@dataclass
class InflectionOutput(ModelOutput):
    loss: Tensor | None = None
    logits: Tensor | None = None
    cache: DecoderCache | None = None


class Encoder:
    """What `generate` calls once before it decodes."""

    main_input_name = "input_ids"

    def __init__(self, model: "InflectionModel", network: Network) -> None:
        self.model, self.network = model, network

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        word_vector: Tensor | None = None,
        **_: Any,
    ) -> EncoderOutput:
        if attention_mask is not None:
            input_ids = input_ids.masked_fill(attention_mask == 0, PAD)
        source = input_ids.gather(1, (input_ids == PAD).int().argsort(dim=1, stable=True))  # Padding may be left.
        if word_vector is None and self.model.config.vectors:
            description = self.model.config.description
            lemmas = [description.packing.unpack(description.vocabulary.text(ids)) for ids in source.tolist()]
            word_vector = torch.from_numpy(self.model.lemma_vectors(lemmas)).to(source.device)
        state, memory = self.network.encode_padded(source, word_vector)
        return EncoderOutput(torch.stack(state, 2)[0], **{name: part[0] for name, part in memory.items()})

    __call__ = forward


class InflectionModel(PreTrainedModel, GenerationMixin):
    """Holds one seed's weights in ordinary `torch.nn` modules, and runs them through `network_class`."""

    config: InflectionConfig
    network_class: ClassVar[type[Network]]
    accepts_loss_kwargs = False
    _input_embed_layer = "embedding"

    def __init__(self, config: InflectionConfig) -> None:
        super().__init__(config)
        self.generation_config = self.default_generation(config)

    @staticmethod
    def default_generation(config: InflectionConfig) -> GenerationConfig:
        return GenerationConfig(
            num_beams=DEFAULT_BEAM,
            length_penalty=0.0,  # With these two, beams are ranked by their probability, as in `inflect`.
            early_stopping="never",
            max_length=config.max_form_length + 2,
            suppress_tokens=config.never_generated,
            begin_suppress_tokens=config.vocabulary.never_first,
            decoder_start_token_id=BOS,
            bos_token_id=BOS,
            eos_token_id=EOS,
            pad_token_id=PAD,
        )

    @classmethod
    def from_pretrained(cls, *args: Any, vector_file: str | None = None, **kwargs: Any) -> Any:
        """As in transformers. `vector_file` says where the model's lemma vectors are, if they came from a file."""
        kwargs["use_safetensors"] = True
        loaded = super().from_pretrained(*args, **kwargs)
        model: Any = loaded[0] if isinstance(loaded, tuple) else loaded
        if model.config.vectors:
            model.lemma_vectors = reopen_vectors(model.config.vectors, vector_file)
        return loaded

    @classmethod
    def from_seed(cls, config: InflectionConfig, seed: int) -> "InflectionModel":
        """An untrained model. The caller's random numbers are left as they were."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            return cls(config)

    @cached_property
    def lemma_vectors(self) -> LemmaVectors:
        return reopen_vectors(self.config.vectors or {})

    def post_init(self) -> None:
        self.get_submodule("encoder").main_input_name = self.main_input_name  # type: ignore[assignment]
        super().post_init()

    @classmethod
    def _supports_default_dynamic_cache(cls) -> bool:
        return False

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        for name, parameter in module.named_parameters(recurse=False):
            initialization.copy_(parameter, initial_value(self.config.initialisation, module, name, parameter))

    def network(self) -> Network:
        # Two biases that are added would share one gradient tensor, which clipping would scale twice.
        weights = {name: (p * 1 if "bias" in name else p)[None] for name, p in self.named_parameters()}
        weights |= {name: buffer[None] for name, buffer in self.named_buffers()}
        return self.network_class(self.config, weights, Dropout() if self.training else None, not self.training)

    def get_encoder(self, modality: str | None = None) -> Any:
        return Encoder(self, self.network())

    def generate(self, *args: Any, **kwargs: Any) -> Any:
        """transformers' own. Its beam search copies `max_length` ids per beam and step, so a short limit goes first.

        That changes nothing unless a returned form reaches the limit, and then the search is repeated.
        """
        config, source = self.generation_config, args[0] if args else kwargs.get("input_ids", kwargs.get("inputs"))
        has_limit = len(args) > 1 or {"max_length", "max_new_tokens", "generation_config"} & set(kwargs)
        if source is not None and not has_limit and (kwargs.get("num_beams", config.num_beams) or 1) > 1:
            short = min(config.max_length, source.shape[1] + SHORT_GROWTH)
            output: Any = super().generate(*args, **kwargs, max_length=short)
            if (getattr(output, "sequences", output) == EOS).any(1).all():
                return output
        return super().generate(*args, **kwargs)

    def prepare_decoder_input_ids_from_labels(self, labels: Tensor) -> Tensor:
        return F.pad(labels[:, :-1].clamp(min=PAD), (1, 0), value=BOS)

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        labels: Tensor | None = None,
        word_vector: Tensor | None = None,
        encoder_outputs: EncoderOutput | None = None,
        cache: DecoderCache | None = None,
        use_cache: bool | None = None,
        **_: Any,
    ) -> InflectionOutput:
        """Logits [word, step, vocabulary] and, with `labels`, the mean loss per token."""
        if decoder_input_ids is None:
            if labels is None:
                raise ValueError("pass labels or decoder_input_ids, or call generate")
            decoder_input_ids = self.prepare_decoder_input_ids_from_labels(labels)
        network = cache.network if cache else self.network()
        if encoder_outputs is None:
            if input_ids is None:
                raise ValueError("pass input_ids or encoder_outputs")
            encoder_outputs = Encoder(self, network)(input_ids, attention_mask, word_vector)
        memory = {name: part[None] for name, part in encoder_outputs.items()}
        start = memory.pop("state").unbind(2)
        logits, state = network.decode(decoder_input_ids.T[None], Encoding(cache.state if cache else start, memory))
        logits, loss = logits[0].transpose(0, 1), None
        if labels is not None:
            loss = F.cross_entropy(logits.flatten(0, 1), labels.masked_fill(labels == PAD, IGNORED_LABEL).flatten())
        return InflectionOutput(loss, logits, DecoderCache(network, state) if use_cache else None)
