"""Presents a `Network` to transformers: `forward`, `generate` and `Seq2SeqTrainer`."""

from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import GenerationConfig, GenerationMixin, PreTrainedModel, initialization
from transformers.utils import ModelOutput

from morpholens.core.models import DEFAULT_BEAM
from morpholens.core.models.vocabulary import BOS, EOS, PAD
from morpholens.modeling.huggingface.hidden_states import decoder_hidden_states, encoder_hidden_states
from morpholens.modeling.networks.configuration import InflectionConfig
from morpholens.modeling.networks.dropout import Dropout
from morpholens.modeling.networks.initialisation import initial_value
from morpholens.modeling.networks.layers import Layers
from morpholens.modeling.networks.network import Encoding, Network, State, as_computed, at_least_float32
from morpholens.modeling.neural_inflector import NeuralInflector
from morpholens.modeling.vectors import LemmaVectors, reopen_vectors

IGNORED_LABEL = -100
SHORT_GROWTH = 8
MEMORY = "memory_"


@dataclass
class EncoderOutput(ModelOutput):
    """An `Encoding` with the word axis first. `state` is [word, part, size].

    Each part of the memory is an item of its own, since `generate` repeats only those for each beam.
    """

    state: Tensor | None = None
    hidden_states: tuple[Tensor, ...] | None = None

    @classmethod
    def of(cls, encoding: Encoding) -> EncoderOutput:
        output = cls(state=torch.stack(encoding.state, 2)[0])
        for name, part in encoding.memory.items():
            output[MEMORY + name] = part[0]
        return output

    def to_encoding(self) -> Encoding:
        memory = {key.removeprefix(MEMORY): part[None] for key, part in self.items() if key.startswith(MEMORY)}
        return Encoding(self["state"][None].unbind(2), memory)


@dataclass
class DecoderCache:
    network: Network
    state: State

    def reorder_cache(self, beams: Tensor) -> None:
        self.state = tuple(part.index_select(1, beams) for part in self.state)


@dataclass
class InflectionOutput(ModelOutput):
    """The hidden states are each layer's h [word, position, size], without dropout and without the embeddings."""

    loss: Tensor | None = None
    logits: Tensor | None = None
    cache: DecoderCache | None = None
    decoder_hidden_states: tuple[Tensor, ...] | None = None
    encoder_hidden_states: tuple[Tensor, ...] | None = None


class Encoder:
    """What `generate` calls once before it decodes."""

    main_input_name = "input_ids"

    def __init__(self, model: InflectionModel, network: Network) -> None:
        self.model = model
        self.network = network

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        word_vector: Tensor | None = None,
        output_hidden_states: bool | None = None,
        **_: Any,
    ) -> EncoderOutput:
        if attention_mask is not None:
            input_ids = input_ids.masked_fill(attention_mask == 0, PAD)
        source = input_ids.gather(1, (input_ids == PAD).int().argsort(dim=1, stable=True))  # Padding may be left.
        if word_vector is None and self.model.config.vectors:
            description = self.model.config.description
            lemmas = [description.packing.unpack(description.vocabulary.text(ids)) for ids in source.tolist()]
            word_vector = torch.from_numpy(self.model.lemma_vectors(lemmas)).to(source.device)
        self.network.expect(len(source))
        with _without_autocast(self.network):
            output = EncoderOutput.of(self.network.encode_padded(source, word_vector))
            if output_hidden_states:
                output.hidden_states = encoder_hidden_states(self.network, input_ids)
        return output

    __call__ = forward


def _without_autocast(network: Network) -> torch.autocast:
    """The equations choose their own precision: sums over edits, for one, need float32."""
    return torch.autocast(network.device.type, enabled=False)


class InflectionModel(PreTrainedModel, GenerationMixin):
    """Holds one seed's weights in ordinary `torch.nn` modules, and runs them through their `Network`."""

    config: Any  # Both an `InflectionConfig` and a `PretrainedConfig`.
    layers_class: ClassVar[type[Layers]]
    accepts_loss_kwargs = False
    _input_embed_layer = "embedding"

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self.generation_config = self.default_generation(config)
        self.register_load_state_dict_pre_hook(_accept_saved_keys)  # `Trainer` resumes from the bare file.
        layers = self.layers_class(config)
        for name, part in [*layers.named_children(), *layers.named_parameters(recurse=False)]:
            setattr(self, name, part)
        for name, buffer in layers.named_buffers(recurse=False):
            self.register_buffer(name, buffer)
        if hasattr(self, "encoder"):  # `generate` asks a module of that name for this.
            self.encoder.main_input_name = self.main_input_name  # type: ignore[union-attr]
        # A replica that `DataParallel` makes has its weights as attributes, but lists no parameters.
        self.weight_names = list(self.state_dict())
        self.post_init()

    @staticmethod
    def default_generation(config: InflectionConfig) -> GenerationConfig:
        return GenerationConfig(
            num_beams=DEFAULT_BEAM,
            length_penalty=0.0,  # With these two, beams are ranked by their probability, as in `inflect`.
            early_stopping="never",
            max_length=config.max_form_length + 2,
            forced_eos_token_id=EOS,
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

    @cached_property
    def lemma_vectors(self) -> LemmaVectors:
        return reopen_vectors(self.config.vectors or {})

    @classmethod
    def _supports_default_dynamic_cache(cls) -> bool:
        return False

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        for name, parameter in module.named_parameters(recurse=False):
            initialization.copy_(parameter, initial_value(self.config.initialisation, module, name, parameter))

    def network(self) -> Network:
        weights = {name: self._as_used(name)[None] for name in self.weight_names}
        dropout = Dropout() if self.training else None
        return self.layers_class.network_class(self.config, weights, dropout, kernels=not self.training)

    def _as_used(self, name: str) -> Tensor:
        """Under autocast to bfloat16, training computes with weights of that type, as `morpholens train` does."""
        weight = attrgetter(name)(self)
        device = weight.device.type
        is_mixed = torch.is_autocast_enabled(device) and torch.get_autocast_dtype(device) == torch.bfloat16
        if self.training and is_mixed and weight.is_floating_point():
            weight = weight.bfloat16()
        # Two biases that are added would share one gradient tensor, which clipping would scale twice.
        return weight * 1 if "bias" in name else weight

    def inflector(self) -> NeuralInflector:
        weights = {name: as_computed(weight)[None] for name, weight in self.state_dict().items()}
        network = self.layers_class.network_class(self.config, weights)
        vectors = self.lemma_vectors if self.config.vectors else None
        return NeuralInflector.of_network(network, [self.config.seed or 0], vectors)

    def get_encoder(self, modality: str | None = None) -> Any:
        return Encoder(self, self.network())

    def generate(self, *args: Any, **kwargs: Any) -> Any:
        """transformers' own. Its beam search copies `max_length` ids per beam and step, so a short limit goes first.

        That changes nothing unless a returned form reaches the limit, and then the search is repeated.
        """
        config = self.generation_config
        source = args[0] if args else kwargs.get("input_ids", kwargs.get("inputs"))
        has_limit = len(args) > 1 or {"max_length", "max_new_tokens", "generation_config"} & set(kwargs)
        if source is not None and not has_limit and (kwargs.get("num_beams", config.num_beams) or 1) > 1:
            short = min(config.max_length, source.shape[1] + SHORT_GROWTH)
            output: Any = super().generate(*args, **kwargs, max_length=short)
            if getattr(output, "sequences", output).shape[1] < short:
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
        output_hidden_states: bool | None = None,
        **_: Any,
    ) -> InflectionOutput:
        """Logits [word, step, vocabulary] and, with `labels`, the mean loss per token."""
        if decoder_input_ids is None:
            if labels is None:
                raise ValueError("pass labels or decoder_input_ids, or call generate")
            decoder_input_ids = self.prepare_decoder_input_ids_from_labels(labels)
        if output_hidden_states is None:
            output_hidden_states = self.config.output_hidden_states
        network = cache.network if cache else self.network()
        if encoder_outputs is None:
            if input_ids is None:
                raise ValueError("pass input_ids or encoder_outputs")
            encoder_outputs = Encoder(self, network)(input_ids, attention_mask, word_vector, output_hidden_states)
        encoding = encoder_outputs.to_encoding()
        if cache:
            encoding = encoding._replace(state=cache.state)
        tokens = decoder_input_ids.T[None]
        with _without_autocast(network):
            logits, state = network.decode(tokens, encoding)
            hidden_states = decoder_hidden_states(network, tokens, encoding) if output_hidden_states else None
        logits = at_least_float32(logits[0].transpose(0, 1))
        return InflectionOutput(
            loss=None if labels is None else _mean_loss(logits, labels),
            logits=logits,
            cache=DecoderCache(network, state) if use_cache else None,
            decoder_hidden_states=hidden_states,
            encoder_hidden_states=encoder_outputs.hidden_states,
        )


def _mean_loss(logits: Tensor, labels: Tensor) -> Tensor:
    return F.cross_entropy(logits.flatten(0, 1), labels.masked_fill(labels == PAD, IGNORED_LABEL).flatten())


def _accept_saved_keys(model: InflectionModel, weights: dict[str, Tensor], prefix: str, *_: Any) -> None:
    for name, key in model.layers_class.saved_keys.items():
        if prefix + key in weights:
            weights[prefix + name] = weights.pop(prefix + key)
