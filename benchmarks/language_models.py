"""Times a prompted model beside a plain loop over `generate`, with five shots, and prints a Markdown table.

python benchmarks/language_models.py [MODEL ...]

The loop is given the very number of tokens that each reply needs, which no user would know.
"""

import sys

from measuring import best_of, row

import morpholens
from morpholens.dataset_scripts.corpus import load_corpus

DATA, WORDS = "acquisition2022/eng-1000", 100


def main(*names: str) -> None:
    words = load_corpus(DATA).split("validation")[:WORDS]
    row("Model", "Loop, s", "morpholens, s", "Speed", "Same replies"), row(*["---"] * 5)
    for name in names or ("openai-community/gpt2", "google/flan-t5-small"):
        system = morpholens.load(name, shots=5, draws=1, examples=DATA)
        replies, looped = system.answers(words)["reply"].tolist(), list[str]()
        theirs = best_of(lambda: looped.extend(plain_loop(system, words, replies)), 1)  # noqa: B023
        ours = best_of(lambda: system.inflect(words), 1)  # noqa: B023
        same = sum(text.strip().startswith(reply.strip()) for text, reply in zip(looped, replies, strict=True))
        row(name, theirs, ours, f"{theirs / ours:.1f}x", f"{same} of {len(words)}")


def plain_loop(system, words, replies):
    network = system.network
    for text, reply in zip(system.prompts(words), replies, strict=True):
        inputs = network.tokenizer(text, add_special_tokens=not network.is_chat, return_tensors="pt")
        tokens = len(network.tokens_of([reply])[0])
        ids = network.model.generate(
            **inputs.to(network.model.device), max_new_tokens=max(1, tokens), do_sample=False, pad_token_id=0
        )
        yield network.tokenizer.decode(ids[0, 1 if network.is_seq2seq else inputs["input_ids"].shape[1] :])


if __name__ == "__main__":
    main(*sys.argv[1:])
