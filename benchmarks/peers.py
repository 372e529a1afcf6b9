"""Times morpholens beside OpenNMT-py and yoyodyne, one after another, and prints a Markdown table.

python benchmarks/peers.py [lstm] [med] [transformer] [decoding] [gpu] [--model RUN]

RUN is a one-seed `lstm --recipe paper` on dankers2021, for decoding; without it, one is trained first.
The first run installs each peer into an environment of its own.
"""

import argparse
import json
import subprocess
import tempfile
import venv
from pathlib import Path

import pooch
import torch
from measuring import MORPHOLENS, Measurement, best_of, measure, row

import morpholens
from morpholens.dataset_scripts.corpus import load_corpus

TORCH = f"torch=={torch.__version__.split('+')[0]}"
INSTALL = {
    "opennmt": [
        f"install {TORCH} numpy pyyaml six configargparse pyonmttok pyahocorasick rapidfuzz sacrebleu tensorboard",
        "install --no-deps OpenNMT-py==3.5.1",  # It pins an old torch.
    ],
    "yoyodyne": [f"install {TORCH} yoyodyne==0.5.27", "uninstall -y torchvision torchaudio"],
}
OPENNMT = {
    "data": {"corpus_1": {"path_src": "train.src", "path_tgt": "train.tgt"}},
    "src_vocab": "vocabulary", "share_vocab": True, "share_embeddings": True, "save_model": "model",
    "encoder_type": "rnn", "decoder_type": "rnn", "global_attention": "none", "input_feed": 1,
    "layers": 2, "hidden_size": 128, "word_vec_size": 128, "dropout": [0.1], "param_init": 0.1,
    "optim": "adadelta", "learning_rate": 1, "max_grad_norm": 5, "normalization": "sents",
    "batch_size": 64, "bucket_size": 45976, "num_workers": 0, "seed": 1,
}  # fmt: skip
GERMAN, RUSSIAN = "dankers2021", "sigmorphon2016/russian"


class Bench:
    def __init__(self, work: Path, environments: Path) -> None:
        self.work, self.environments = work, environments

    def peer(self, task: str, *arguments: str) -> Measurement:
        name = task.split("-")[0]
        folder = self.environments / name
        if not (folder / "installed").exists():
            venv.create(folder, clear=True, with_pip=True)
            for command in INSTALL[name]:
                subprocess.run([folder / "bin/python", "-m", "pip", "-q", *command.split()], check=True)
            (folder / "installed").touch()
        return measure(
            folder / "bin/python", Path(__file__).resolve().with_name("inside_peer.py"), task, *arguments, cwd=self.work
        )

    def write(self, name: str, lines) -> None:
        (self.work / name).write_text("".join(line + "\n" for line in lines), encoding="utf-8")

    def opennmt(self, steps: int = 719, on_gpu: bool = False) -> Measurement:
        corpus = load_corpus(GERMAN)
        for split in ("train", "test"):
            rows = corpus.split(split)
            self.write(f"{split}.src", (f"[{cell}] {' '.join(lemma)} </s>" for lemma, cell, _ in rows.values))
            self.write(f"{split}.tgt", map(" ".join, rows["form"]))
        self.write(
            "vocabulary",
            [*set("".join(corpus.split("train")[["lemma", "form"]].values.flat)), "[MASC]", "[FEM]", "[NEUT]"],
        )
        device = {"world_size": 1, "gpu_ranks": [0]} if on_gpu else {}
        self.write("opennmt.yaml", [json.dumps(OPENNMT | device | {"train_steps": steps})])
        return self.peer("opennmt", "-config", "opennmt.yaml")

    def yoyodyne(self, data: str, model: str, encoder: str, batch: int, embedding: int, **sizes) -> Measurement:
        rows = load_corpus(data).split("train").values
        self.write(
            "train.tsv", ("|".join([*cell.split(";"), *lemma]) + "\t" + "|".join(form) for lemma, cell, form in rows)
        )
        optimiser = "Adam" if "Transformer" in model else "Adadelta"
        decoder = {f"decoder_{name}": value for name, value in sizes.items() if name != "bidirectional"}
        parts = {
            "source_encoder": {
                "class_path": f"yoyodyne.models.modules.{encoder}",
                "init_args": sizes | {"embedding_size": embedding},
            },
            "embedding_size": embedding,
        }
        config = {
            "model": {
                "class_path": f"yoyodyne.models.{model}",
                "init_args": parts | decoder | {"optimizer": f"torch.optim.{optimiser}"},
            },
            "data": {
                "model_dir": model,
                "train": "train.tsv",
                "source_sep": "|",
                "target_sep": "|",
                "batch_size": batch,
            },
            "trainer": {"max_steps": 150, "gradient_clip_val": 5, "limit_val_batches": 0, "enable_progress_bar": False},
            "seed_everything": 1,
        }
        config["trainer"]["logger"] = {
            "class_path": "lightning.pytorch.loggers.CSVLogger",
            "init_args": {"save_dir": model},
        }
        self.write("yoyodyne.yaml", [json.dumps(config)])
        return self.peer("yoyodyne", "fit", "--config", "yoyodyne.yaml")

    def ours(self, data: str, architecture: str, seeds: int, epochs: int, device: str = "cpu") -> Measurement:
        options = f"--architecture {architecture} --recipe paper --seeds {seeds} --epochs {epochs} --device {device}"
        return self.train(data, *options.split())

    def train(self, data: str, *options: object) -> Measurement:
        return measure(*MORPHOLENS, "train", data, "--out", self.work / "run", "--overwrite", "--json", *options)

    def decoding(self, run: Path) -> None:
        self.opennmt(30)  # For a checkpoint to put our weights in.
        model, test = morpholens.load(run), load_corpus(GERMAN).split("test")
        words = test["lemma"].tolist(), test["features"].tolist()
        weights = {name: weight[0].cpu() for name, weight in model.network.weights.items()}
        torch.save(weights | {"ids": model.vocabulary.ids}, self.work / "ours.pt")
        options = "-model converted.pt -src test.src -output out -beam_size 5 -batch_size 256"
        options += " -length_penalty none -max_length_ratio 0"
        peer = self.peer("opennmt-decode", *options.split())
        ours, theirs = (
            best_of(lambda: model.inflect(*words)),
            (self.work / "out").read_text(encoding="utf-8").replace(" ", ""),
        )
        same = sum(a == b for a, b in zip(model.raw().inflect(*words), theirs.splitlines(), strict=True))
        row("Beam 5, 6,571 words", "OpenNMT-py", f"{peer.json['seconds']:.2f} s", "1x", round(peer.megabytes))
        row(
            f"The same weights; {same:,} forms agree",
            "morpholens",
            f"{ours:.2f} s",
            f"{peer.json['seconds'] / ours:.1f}x",
            "",
        )


def report(work: str, runs: list[tuple[str, int, Measurement]]) -> None:
    """The first run is the reference."""
    for tool, seeds, run in runs:
        step = run.json["ms_per_step"] / seeds
        name = f"{work}, {seeds} seeds, per model" if seeds > 1 else work
        row(name, tool, f"{step:.3g} ms", f"{runs[0][2].json['ms_per_step'] / step:.1f}x", round(run.megabytes))


def lstm(bench: Bench, options: argparse.Namespace) -> None:
    sizes = {"layers": 2, "hidden_size": 128, "dropout": 0.1, "bidirectional": False}
    runs = [
        ("OpenNMT-py", 1, bench.opennmt()),
        ("yoyodyne", 1, bench.yoyodyne(GERMAN, "LSTMModel", "LSTMEncoder", 64, 128, **sizes)),
    ]
    report(
        "LSTM step",
        runs + [("morpholens", n, bench.ours(GERMAN, "lstm", n, 2 if n == 1 else 1)) for n in (1, options.seeds)],
    )


def med(bench: Bench, options: argparse.Namespace) -> None:
    peer = bench.yoyodyne(
        RUSSIAN, "SoftAttentionGRUModel", "GRUEncoder", 20, 300, layers=1, hidden_size=100, dropout=0.0
    )
    report("MED step", [("yoyodyne", 1, peer), ("morpholens", 1, bench.ours(RUSSIAN, "med", 1, 2))])


def transformer(bench: Bench, options: argparse.Namespace) -> None:
    """At the size of our default recipe."""
    data, sizes = "conll2017/german-high", {"layers": 2, "hidden_size": 256, "attention_heads": 4, "dropout": 0.1}
    peer = bench.yoyodyne(data, "TransformerModel", "TransformerEncoder", 64, 128, **sizes)
    ours = bench.train(data, "--architecture", "transformer", "--epochs", 2)
    report("Transformer step", [("yoyodyne", 1, peer), ("morpholens", 1, ours)])


def decoding(bench: Bench, options: argparse.Namespace) -> None:
    if options.model is None:
        bench.ours(GERMAN, "lstm", 1, 25)
    bench.decoding(options.model or bench.work / "run")


def gpu(bench: Bench, options: argparse.Namespace) -> None:
    """Our steps include capturing each batch shape's graph, spread over the paper's 25 epochs."""
    runs = [("morpholens", n, bench.ours(GERMAN, "lstm", n, 25, "cuda")) for n in (1, 100)]
    report("LSTM step on a GPU", [("OpenNMT-py", 1, bench.opennmt(on_gpu=True)), *runs])
    many = bench.train(GERMAN, "--seeds", 100, "--device", "cuda")
    row("100 default models, whole command", "morpholens", f"{many.seconds:.0f} s", "", round(many.megabytes))


def main() -> None:
    parts = {part.__name__: part for part in (lstm, med, transformer, decoding, gpu)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["lstm", "med", "transformer", "decoding"])
    parser.add_argument("--model", type=Path)
    parser.add_argument("--environments", type=Path, default=pooch.os_cache("morpholens") / "peers")
    parser.add_argument("--seeds", type=int, default=6)
    options = parser.parse_args()
    row("Work", "Tool", "Time", "Speed", "Peak MB"), row(*["---"] * 5)
    with tempfile.TemporaryDirectory() as folder:
        for name in options.parts:
            parts[name](Bench(Path(folder), options.environments), options)


if __name__ == "__main__":
    main()
