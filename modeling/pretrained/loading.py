"""Opens a pretrained model from safetensors, and never runs code that comes with it."""

import logging
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer
from transformers.models.auto import modeling_auto

from morpholens.core.errors import InputError
from morpholens.core.files import read_json
from morpholens.core.models.description import MODEL_TYPE_PREFIX, our_part_of
from morpholens.dataset_scripts import hub
from morpholens.modeling.devices import device_named
from morpholens.modeling.pretrained.network import PretrainedNetwork

logger = logging.getLogger(__name__)

WEIGHTS = ["model.safetensors", "model-*.safetensors", "model.safetensors.index.json"]
SETTINGS = [
    "config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json", "tokenizer.model",
    "special_tokens_map.json", "added_tokens.json", "chat_template.jinja", "vocab.json", "merges.txt", "spiece.model",
    "sentencepiece.bpe.model",
]  # fmt: skip
NO_SAFETENSORS = "has no safetensors weights; other formats can run code, so they are not opened"


def open_pretrained(name: str | Path, device: str | None = None) -> PretrainedNetwork:
    """From a folder or the Hub. It computes in float32, so that the size of a batch changes no answer."""
    folder = Path(name).expanduser() if Path(name).expanduser().is_dir() else _download(name)
    auto_class = _auto_class(folder, name)
    if not any(any(folder.glob(pattern)) for pattern in WEIGHTS):
        raise InputError(f"{name} {NO_SAFETENSORS}")
    safely: Any = {"trust_remote_code": False, "local_files_only": True}
    with hub.explained(str(name), "could not be opened"):
        tokenizer = AutoTokenizer.from_pretrained(folder, **safely)
        model, report = auto_class.from_pretrained(
            folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **safely
        )
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"{name} lacks weights that writing text needs, such as {missing[0]}")
    return PretrainedNetwork(model.to(device_named(device)), tokenizer)


def of_loaded(model: Any, tokenizer: Any = None) -> PretrainedNetwork:
    """Without a `tokenizer`, that of the model's folder or repository."""
    if str(our_part_of(model.config.to_dict()).get("model_type")).startswith(MODEL_TYPE_PREFIX):
        raise InputError("this model was trained with morpholens, and takes no prompt; pass its folder or Hub id")
    if not model.can_generate():
        raise InputError(f"a {type(model).__name__} cannot write text; load it as a causal or seq2seq model")
    if tokenizer is None:
        if not model.name_or_path:
            raise InputError("the model names no folder or Hub id with a tokenizer; pass (model, tokenizer)")
        with hub.explained(model.name_or_path, "its tokenizer could not be opened; pass (model, tokenizer)"):
            tokenizer = AutoTokenizer.from_pretrained(model.name_or_path, trust_remote_code=False)
    return PretrainedNetwork(model, tokenizer)


def _download(name: str | Path) -> Path:
    if not hub.may_be_id(name):
        raise InputError(f"{name}: no such model folder, and not a Hub id such as google/byt5-small")
    repository = hub.HubId.parse(str(name))
    with hub.explained(str(name)):
        folder = repository.fetch(["config.json"])
        _auto_class(folder, name)  # Before gigabytes are fetched.
        if not any(folder.glob("model*.safetensors")):
            if not (size := repository.size_of(WEIGHTS)):
                raise InputError(f"{name} {NO_SAFETENSORS}")
            logger.warning("Downloading %s: %s MB.", name, f"{size / 1e6:,.1f}")
        return repository.fetch([*SETTINGS, *WEIGHTS])


def _auto_class(folder: Path, name: str | Path) -> Any:
    if not (folder / "config.json").is_file():
        raise InputError(f"{name}: config.json is missing")
    saved = read_json(folder / "config.json")
    kind = str(saved.get("model_type"))
    if kind in modeling_auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES:
        with hub.explained(str(name), "could not be opened"):
            if AutoConfig.from_pretrained(folder, trust_remote_code=False).is_encoder_decoder:
                return AutoModelForSeq2SeqLM
    # BERT and its like also have a causal class, which their weights were not trained for.
    is_masked = kind in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES and not saved.get("is_decoder")
    if kind in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES and not is_masked:
        return AutoModelForCausalLM
    reason = "needs code of its own, which is never run" if "auto_map" in saved else "is no causal or seq2seq model"
    raise InputError(f"{name}: a {kind!r} model {reason}")
