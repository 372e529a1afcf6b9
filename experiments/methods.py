"""A report's methods paragraph and references, for pasting into a paper."""

import tomllib
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from morpholens.cards.report import Heading, Section
from morpholens.cards.text import joined
from morpholens.dataset_scripts.builtin import family_of
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.systems.protocol import Described, System

WORDING = tomllib.loads(Path(__file__).with_name("methods.toml").read_text(encoding="utf-8"))
UNCERTAINTY = (
    "Accuracy is the share of whole forms that are right, on rows that no system is known to have been trained on. "
    "Intervals are 95%, and allow for the sampling of lemmas and, where a system has several, of seeds. With one seed, "
    "a claim is about that fitted model alone."
)


def methods_section(corpus: Corpus, systems: Mapping[str, System], analyses: Sequence[str]) -> Section:
    """`analyses` are the ids of the sections that ran."""
    paragraph = joined(
        f"We used morpholens {version('morpholens')}.",
        _data(corpus),
        f"The systems were {'; '.join(_system(name, system) for name, system in systems.items())}.",
        UNCERTAINTY,
        *dict.fromkeys(WORDING["analyses"].get(name, "") for name in analyses),
    )
    cited = sorted(reference for citation, reference in WORDING["references"].items() if citation in paragraph)
    return Section("methods", "Methods", [paragraph, *([Heading("References"), *cited] if cited else [])])


def _data(corpus: Corpus) -> str:
    family = family_of(corpus.name) if corpus.origin == "built-in" else None
    sizes = ", ".join(f"{len(rows):,} {split.replace('train', 'training')}" for split, rows in corpus.splits.items())
    credit = f" Its source: {family.credit}." if family else ""
    return f"The data were {sizes} rows of {corpus.name}.{credit}"


def _system(name: str, system: System) -> str:
    seeds = len(system.seeds)
    if template := getattr(system, "template", None):
        shots = getattr(system, "shots", 0)
        examples = f"{shots} examples from the training rows, in {seeds} draw{'s' * (seeds > 1)}"
        return f"{name}, a language model prompted with “{template.text}” and {examples if shots else 'no examples'}"
    if not isinstance(system, Described):
        return name
    architecture, recipe = system.description.architecture, system.description.recipe or {}
    kind = WORDING["architectures"].get(architecture, f"a model of the architecture {architecture}")
    details = [f"{recipe['from']} as its start"] if recipe.get("from") else []
    if recipe.get("epochs"):
        details += [f"the {recipe['name']} recipe"] if recipe.get("name") else []
        details += [f"at most {recipe['epochs']} epochs", f"{seeds} seed{'s' * (seeds > 1)}"]
    return f"{name}, {kind}" + (f", trained with {', '.join(details)}" if details else "")
