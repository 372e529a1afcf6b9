"""Runs inside a peer's own environment, in a folder that peers.py prepared. Prints one JSON line last."""

import json
import os
import sys
import time
from pathlib import Path
from unittest import mock

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

WARM_UP = 20


def time_training(main) -> dict:
    clock = []
    register_optimizer_step_post_hook(lambda *_: clock.append(time.perf_counter()))
    main()
    return {"ms_per_step": 1000 * (clock[-1] - clock[WARM_UP]) / (len(clock) - WARM_UP - 1)}


def give_opennmt_our_weights() -> None:
    """Then both decode with one model, and their outputs can be compared."""
    ours, checkpoint = torch.load("ours.pt"), torch.load(next(Path().glob("model_step_*.pt")))
    ids = ours.pop("ids")
    order = torch.tensor([ids.get(token, ids["<pad>"]) for token in checkpoint["vocab"]["tgt"]])
    for name in checkpoint["model"]:
        side, *rest = name.split(".")
        if "embeddings" in name:
            checkpoint["model"][name] = ours["embedding.weight"][order]
        else:
            checkpoint["model"][name] = ours[f"{side}.{rest[-1]}" + (f"_l{rest[-2]}" if side == "decoder" else "")]
    checkpoint["generator"] = {name: ours[f"output.{name}"][order] for name in ("weight", "bias")}
    torch.save(checkpoint, "converted.pt")


def time_opennmt_decoding() -> dict:
    from onmt.bin import translate

    give_opennmt_our_weights()
    infer, result = translate.InferenceEnginePY.infer_file, {}

    def timed(engine):
        start = time.perf_counter()
        found = infer(engine)
        result["seconds"] = time.perf_counter() - start
        return found

    with mock.patch.object(translate.InferenceEnginePY, "infer_file", timed):
        translate.main()
    return result


if __name__ == "__main__":
    task = sys.argv.pop(1)
    os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"  # OpenNMT-py pickles its options. The files are our own.
    if task == "yoyodyne":
        from yoyodyne.cli.main import main
    else:
        sys.modules |= {name: mock.Mock() for name in ("spacy", "fasttext")}  # Imported, but never used here.
        from onmt.bin.train import main
    print("\n" + json.dumps(time_opennmt_decoding() if task == "opennmt-decode" else time_training(main)))
