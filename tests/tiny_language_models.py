"""Untrained language models with a tokenizer of a few hundred pieces."""

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from toy import toy_rows

CHAT = "{% for m in messages %}<s>{{ m.role }}\n{{ m.content }}</s>{% endfor %}<s>assistant:"
SIZES = {"vocab_size": 320, "bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 2}


def tokenizer_of(kind):
    pieces = Tokenizer(models.BPE())
    pieces.pre_tokenizer, pieces.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=320,
        special_tokens=["<s>", "</s>", "<pad>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    pieces.train_from_iterator([" ".join(toy_rows(300)["form"])], trainer)
    template = {"t5": "$A </s>", "llama": "<s> $A", "chat": "<s> $A"}.get(kind, "$A")
    pieces.post_processor = processors.TemplateProcessing(single=template, special_tokens=[("<s>", 0), ("</s>", 1)])
    tokenizer = transformers.TokenizersBackend(tokenizer_object=pieces, bos_token="<s>", eos_token="</s>")
    tokenizer.chat_template = CHAT if kind == "chat" else None
    return tokenizer


def language_model(kind, spread=None):
    """With a `spread`, its weights are large enough for its answers to differ from word to word."""
    torch.manual_seed(0)
    if kind == "t5":
        config = transformers.T5Config(
            **SIZES, d_model=32, d_kv=8, d_ff=64, num_layers=2, num_heads=4, decoder_start_token_id=2, dropout_rate=0.0
        )
        model = transformers.T5ForConditionalGeneration(config)
    elif kind == "gpt2":
        model = transformers.GPT2LMHeadModel(transformers.GPT2Config(**SIZES, n_embd=32, n_layer=2, n_head=4))
    else:
        layers = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
        model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**SIZES, **layers))
    for weight in model.parameters() if spread else []:
        torch.nn.init.normal_(weight, mean=float(weight.dim() == 1 and weight.mean() == 1), std=spread)
    return model.eval(), tokenizer_of(kind)


def saved(kind, folder, **options):
    for part in language_model(kind, **options):
        part.save_pretrained(folder)
    return folder
