"""Times each interface on small and large inputs, and prints a Markdown table.

python benchmarks/interfaces.py RUN [PART ...]

RUN is `lstm --recipe paper --seeds 5` on dankers2021. The parts: python, commands, large, analyses.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
import torch
from measuring import MORPHOLENS, best_of, measure, row
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, pipeline

import morpholens
from morpholens.core.models.queries import make_queries
from morpholens.dataset_scripts.corpus import load_corpus
from morpholens.dataset_scripts.saving import write_table
from morpholens.modeling.search import Search
from morpholens.probes.probing.linear_probes import train_probes


def command(name: str, *arguments: object):
    found = measure(*MORPHOLENS, *arguments)
    row(name, found.seconds, round(found.megabytes) or "")
    return found


def python(run: Path, work: Path) -> None:
    seed, test = run / "seed-1", load_corpus("dankers2021").split("test")
    inflector, inflect = morpholens.load(seed), pipeline("inflection", model=str(seed))
    model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(seed), AutoTokenizer.from_pretrained(seed)
    lemmas, cells, forms = (test[name].tolist() for name in ("lemma", "features", "form"))
    batches = [(lemmas[start : start + 256], cells[start : start + 256]) for start in range(0, len(lemmas), 256)]

    @torch.no_grad()
    def plain_beam() -> None:
        for batch in batches:
            for _, encoding in inflector.encodings(make_queries(inflector.description, *batch)):
                search = Search(inflector.network, encoding)
                search.beam(search.rows >= 0, 5, 5)

    def generate() -> None:
        for batch in batches:
            model.generate(**tokenizer(*batch, padding=True, return_tensors="pt"))

    records, ensemble = test.to_dict("records"), morpholens.load(run)
    for name, function in {
        "`inflect`, one word": lambda: inflector.inflect(["hund"], "MASC"),
        "pipeline, one word": lambda: inflect({"lemma": "hund", "features": "MASC"}),
        "`inflect`, 6,571 words": lambda: inflector.inflect(lemmas, cells),
        "pipeline, 6,571 words": lambda: inflect(records),
        "`score`, 6,571 words": lambda: inflector.score(lemmas, cells, forms),
        f"`inflect`, 6,571 words, ensemble of {len(ensemble.seeds)}": lambda: ensemble.inflect(lemmas, cells),
        "Plain beam search, 6,571 words in batches of 256": plain_beam,
        "`generate`, the same batches": generate,
    }.items():
        row(name, best_of(function, 2), "")


def commands(run: Path, work: Path) -> None:
    row("`--help`", best_of(lambda: measure(*MORPHOLENS, "--help")), "")
    command("`inflect` of one word, cold start", "inflect", run / "seed-1", "Hund", "MASC")
    command("`evaluate`, one seed", "evaluate", run / "seed-1")
    trained = morpholens.train("dankers2021", work / "atp", architecture="atp")
    row("Training `atp` on dankers2021", trained["seconds"], "")


def compounds(rows: pd.DataFrame, count: int) -> pd.DataFrame:
    """As many distinct rows as are asked for, of realistic length."""
    sample = rows.sample(count, replace=True, random_state=0, ignore_index=True)
    start = rows["lemma"].str[:3].sample(count, replace=True, random_state=1, ignore_index=True)
    return sample.assign(**{name: start + sample[name] for name in ("lemma", "form", "prediction") if name in rows})


def large(run: Path, work: Path) -> None:
    german = load_corpus("dankers2021").split("train")
    for count in (100_000, 1_000_000):
        write_table(compounds(german, count), work / "rows.tsv")
        command(f"`inflect --input`, {count:,} rows", "inflect", run / "seed-1", "--input", work / "rows.tsv")
    for count in (30_000, 300_000):
        write_table(compounds(german, count), work / "rows.tsv")
        command(
            f"`train`, one epoch, {count:,} rows",
            "train",
            work / "rows.tsv",
            "--out",
            work / f"{count}",
            "--epochs",
            1,
            "--architecture",
            "lstm",
        )
    morpholens.train("sigmorphon2016/russian", work / "analogy", architecture="analogy")
    test = load_corpus("sigmorphon2016/russian").split("test")
    test["prediction"] = morpholens.inflect(work / "analogy", test["lemma"], test["features"], ignore_unseen_tags=True)
    for rows in (test, compounds(test, 100_000), compounds(test, 1_000_000)):
        write_table(rows, work / "rows.tsv")
        command(f"`errors`, {len(rows):,} predictions", "errors", work / "rows.tsv", "sigmorphon2016/russian")


def analyses(run: Path, work: Path) -> None:
    command(f"`wug` with gender and length, {len(morpholens.load(run).seeds)} seeds", "wug", run, "dankers2021")
    command("`probe`, one seed", "probe", run / "seed-1")
    command("`intervene`, one seed", "intervene", run / "seed-1")
    labels = torch.randint(5, (7000,))

    def plain_probe(x: torch.Tensor) -> None:
        layer = torch.nn.Linear(x.shape[1], 5)
        optimiser = torch.optim.Adam(layer.parameters(), 2.5e-4)
        for _ in range(50):
            for rows in torch.randperm(len(x)).split(16):
                optimiser.zero_grad()
                torch.nn.functional.cross_entropy(layer(x[rows]), labels[rows]).backward()
                optimiser.step()

    for inputs, size in ((6, 512), (30, 256)):  # h+c at six steps, and the five components at six steps.
        x = torch.randn(len(labels), inputs, size)
        row(f"A probe of {size} inputs in a plain loop", best_of(partial(plain_probe, x[:, 0].clone()), 1), "")
        row(f"The same, among {5 * inputs}", best_of(partial(train_probes, x, labels, 5), 1) / (5 * inputs), "")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (python, commands, large, analyses)}
    row("Work", "Seconds", "Peak MB"), row(*["---"] * 3)
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[2:] or parts:
            parts[name](Path(sys.argv[1]), Path(folder))
