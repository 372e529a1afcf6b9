"""A study's findings as plain sentences, each computed from a result and given with its uncertainty."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from morpholens.cards.text import percent, shown
from morpholens.core.classes import OTHER
from morpholens.core.uncertainty import seed_interval, share_interval

MIN_CLASS_ROWS = 10


def named(system: str) -> str:
    """As it stands in a sentence."""
    return {"lstm": "the LSTM", "transducer": "the transducer"}.get(system, system)


def _first(name: str) -> str:
    return name.replace("the ", "The ").replace("your ", "Your ")


def _with_interval(share: float, interval: Any) -> str:
    return f"{percent(share)} ({shown(list(interval), 'interval')})"


def _over_seeds(values: pd.Series) -> str:
    """`values` has one for each seed."""
    return (
        _with_interval(values.mean(), seed_interval(values))
        if len(values) > 1
        else f"{percent(values.mean())} (one seed)"
    )


def ranking(table: pd.DataFrame, lead: Mapping[str, Any]) -> Iterator[str]:
    """`table` has the systems from the best, and `lead` compares the second with it."""
    best, second = table.iloc[0], table.iloc[1]
    low, high = (100 * end for end in lead["interval"])
    p_value = "p < 0.001" if lead["p_value_by_lemma"] < 0.001 else f"p = {lead['p_value_by_lemma']:.2g}"
    verdict = (
        "is significant"
        if lead["verdict"].endswith("better")
        else "is within the spread over seeds"
        if lead["verdict"].startswith("no finding")
        else "is not significant"
    )
    yield (
        f"Of {len(table)} systems, {named(best['system'])} gets most test forms right: "
        f"{_with_interval(best['accuracy'], best['interval'])}. "
        f"Its lead over {named(second['system'])} {verdict}: {100 * lead['difference']:.1f} points ({low:.1f} to "
        f"{high:.1f}; {p_value})."
    )


def relatives(name: str, lemmas: pd.Series, right: np.ndarray, related: np.ndarray) -> Iterator[str]:
    if min(related.sum(), (~related).sum()) >= MIN_CLASS_ROWS:
        with_one, without = (
            _with_interval(right[own].mean(), share_interval(lemmas[own], right[own])) for own in (related, ~related)
        )
        yield (
            f"{_first(name)} is right on {with_one} of the words that end in a training lemma, and on {without} of "
            "the rest."
        )


def reliance(name: str, table: pd.DataFrame) -> Iterator[str]:
    ranked = table.sort_values("share", ascending=False, kind="stable")
    first, *others = (f"{row.changed} in {_with_interval(row.share, row.interval)}" for row in ranked.itertuples())
    if ranked["share"].iloc[0] == 0:
        yield f"{_first(name)} gives the same affix whichever part of its input is changed."
    else:
        yield (
            f"What {name} relies on: its affix follows a change of {first} of words"
            + "".join(f"; of {own}" for own in others)
            + "."
        )


def errors(name: str, table: pd.DataFrame, categories: pd.DataFrame, by_class: pd.DataFrame) -> Iterator[str]:
    """The category that most exceeds chance, and the weakest class."""
    if table.empty:
        yield f"{_first(name)} makes no error on the test rows."
        return
    own = categories[(categories["part_of_speech"] == "all") & ~categories["category"].str.contains("seen in")]
    top = own.loc[(own["share"] - own["chance_share"]).idxmax()]
    has_it = table["categories"].map(lambda labels: top["category"] in labels).to_numpy(bool)
    share = _with_interval(top["share"], share_interval(table["lemma"], has_it))
    chance = percent(top["chance_share"])
    text = f"Of {name}'s {len(table):,} errors, {share} are “{top['category']}”, against {chance} by chance."
    if len(large := by_class[(by_class["total"] >= MIN_CLASS_ROWS) & (by_class["group"] != OTHER)]) > 1:
        weakest = large.loc[large["accuracy"].idxmin()]
        right = _with_interval(weakest["accuracy"], weakest["interval"])
        text += f" It is weakest on the class {weakest['group']}, with {right} right."
    yield text


def wug(name: str, rows: pd.DataFrame) -> Iterator[str]:
    plain = rows[rows["compound"] == ""]
    favourite = plain["class"].mode().iloc[0]
    chosen = (plain["class"] == favourite).to_numpy().reshape(plain["seed"].nunique(), -1).T
    share = _with_interval(chosen.mean(), share_interval(plain["lemma"].iloc[: len(chosen)], chosen))
    yield f"For words that do not exist, {name} most often chooses the class {favourite}: {share}."


def shortcuts(name: str, effects: pd.DataFrame) -> Iterator[str]:
    found = effects[effects["shortcut"].eq(True)] if "shortcut" in effects else effects.iloc[:0]
    if found.empty:
        yield f"No length shortcut shows in {name}: added length costs no class significantly more than the rest."
        return
    worst = found.loc[found["difference"].idxmin()]
    change = _with_interval(-worst["difference"], [-end for end in reversed(worst["interval"])])
    yield (
        f"{_first(name)} takes length as a shortcut: with “{worst['added']}” added and the stem intact, {change} "
        "of the class "
        f"{worst['class']} lose their class. The other classes change by {100 * worst['control_difference']:+.1f} "
        "points."
    )


def overregularisation(name: str, table: pd.DataFrame) -> Iterator[str]:
    types = table[table["counted"] == "types"]
    if len(types):
        peak, last = types.groupby("epoch")["share"].mean().idxmax(), types["epoch"].max()
        at_peak, at_end = (_over_seeds(types.loc[types["epoch"] == epoch, "share"]) for epoch in (peak, last))
        yield (
            f"{_first(name)} overregularises most in epoch {peak}: {at_peak} of the irregular training words, and "
            f"{at_end} in the end."
        )


def probes(name: str, rows: pd.DataFrame) -> Iterator[str]:
    last = rows[
        (rows["epoch"] == rows.groupby("seed")["epoch"].transform("max"))
        & (rows["train_step"] == -1)
        & (rows["step"] == -1)
    ]
    state = last[last["component"] == rows["component"].iloc[0]]
    real, control = (state[state["task"] == task].groupby("seed")["macro_f1"].mean() for task in ("class", "control"))
    blank = last[last["component"] == "untrained encoder"].groupby("seed")["macro_f1"].mean()
    yield (
        f"Linear probes read the class from {name}'s encoder with a macro F1 of {_over_seeds(real)}, and random "
        f"classes with {_over_seeds(control)}. From an encoder that was never trained, they reach {_over_seeds(blank)}."
    )


def interventions(name: str, rows: pd.DataFrame) -> Iterator[str]:
    overall = rows[rows["class"] == "all"]
    real, random = (overall.loc[overall["direction"] == own, "corrected_share"] for own in ("probe", "random"))
    yield (
        f"A step along the probe's gradient corrects {_over_seeds(real)} of {name}'s "
        f"{overall['words'].mean():.0f} wrong "
        f"classes, and a random step {_over_seeds(random)}."
    )
