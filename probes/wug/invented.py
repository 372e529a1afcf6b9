"""Invents nonce words from the letters of the training lemmas."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import pandas as pd

from morpholens.core.classes import OTHER
from morpholens.core.errors import InputError
from morpholens.core.language import Language
from morpholens.core.symbols import Segmenter
from morpholens.probes.classes import most_varied_cell
from morpholens.systems.checkpoints import shipped_words
from morpholens.systems.materials import Materials

INVENTED, ATTEMPTS, MIN_LEMMAS = 24, 20_000, 50
CLASSES, PER_GROUP, POOL_PER_CLASS, MIN_MEMBERS = 4, 8, 150, 5
CLOSER = 4  # A neighbour counts so many times as much for each further symbol that it shares at the end.
EDGE = "\n"
COLUMNS = ["lemma", "features", "group"]


def invented_words(materials: Materials) -> pd.DataFrame:
    """New lemmas for the most varied cell of the training rows."""
    rows, corpus = materials.rows("train"), materials.corpus
    cell = most_varied_cell(rows, materials.scheme)
    of_cell = rows.loc[rows["features"] == cell, "lemma"]
    lemmas = (of_cell if len(of_cell) >= MIN_LEMMAS else rows["lemma"].drop_duplicates()).tolist()
    words = invent(lemmas, _real_words(materials), corpus.segmenter, corpus.language)
    return pd.DataFrame([(word, cell, "") for word in _unless_empty(words)], columns=COLUMNS)


def words_by_neighbourhood(materials: Materials) -> pd.DataFrame:
    """For each common class, the new lemmas whose neighbours are most often of that class, and least often."""
    rows, corpus, real = materials.rows("train"), materials.corpus, _real_words(materials)
    cell = most_varied_cell(rows, materials.scheme)
    rows = rows[rows["features"] == cell].assign(name=materials.scheme.classify_rows)
    counts = rows["name"].value_counts().drop(OTHER, errors="ignore")
    classes = counts[counts >= MIN_MEMBERS].index[:CLASSES]
    sources = [rows["lemma"], *(rows.loc[rows["name"] == name, "lemma"] for name in classes)]
    pools = (invent(lemmas.tolist(), real, corpus.segmenter, corpus.language, POOL_PER_CLASS) for lemmas in sources)
    pool = _unless_empty(list(dict.fromkeys(word for words in pools for word in words)))
    if len(classes) < 2:
        raise InputError(f"neighbourhoods need two classes with {MIN_MEMBERS} training words or more")
    shares, chosen = neighbourhood_shares(pool, rows, corpus.segmenter), dict[str, str]()
    for title, pick in (("near", pd.Series.nlargest), ("far from", pd.Series.nsmallest)):
        for name in reversed(classes):  # The rarest class has the fewest words to choose from.
            chosen |= dict.fromkeys(pick(shares[name].drop(list(chosen)), PER_GROUP).index, f"{title} {name}")
    return pd.DataFrame([(word, cell, group) for word, group in chosen.items()], columns=COLUMNS)


def neighbourhood_shares(words: list[str], rows: pd.DataFrame, segmenter: Segmenter) -> pd.DataFrame:
    """[word, class]: each class's share of the word's neighbours among `rows`, whose class is their `name`."""

    def endings(word: str) -> list[Sequence[str]]:
        symbols = segmenter.folded_symbols(word)
        return [symbols[start:] for start in range(len(symbols) + 1)]

    by_ending: dict[Sequence[str], Counter[str]] = defaultdict(Counter)
    for lemma, name in zip(rows["lemma"].tolist(), rows["name"].tolist(), strict=True):
        for ending in endings(lemma):
            by_ending[ending][name] += CLOSER ** len(ending)
    weights = pd.DataFrame([sum((by_ending[ending] for ending in endings(word)), Counter()) for word in words], words)
    return weights.fillna(0).div(weights.sum(axis=1), axis=0)


def _real_words(materials: Materials) -> set[str]:
    """All of the data's, also outside a sample; those that come with the package; and a spelling dictionary's."""
    from spellchecker import SpellChecker

    corpus = materials.whole or materials.corpus
    rows, code = corpus.split("all"), corpus.language.code
    dictionary = SpellChecker(code) if code and code in SpellChecker.languages() else ()
    return {*rows["lemma"].tolist(), *rows["form"].tolist(), *shipped_words(code), *dictionary}


def _unless_empty(words: list[str]) -> list[str]:
    if not words:
        raise InputError("the data has too few lemmas to invent new ones from; pass nonce words with --input")
    return words


def invent(
    lemmas: Sequence[str], lexicon: Collection[str], segmenter: Segmenter, language: Language, count: int = INVENTED
) -> list[str]:
    """Short words of which every three symbols in a row, edges included, stand so in some lemma."""
    words = list(map(segmenter.split, lemmas))
    words = [word for word in words if " " not in word] or words
    vowels = {symbol for symbol in set().union(*words) if segmenter.is_vowel(symbol, language)}
    needs_vowel = sum(not vowels.isdisjoint(word) for word in words) > 0.9 * len(words)
    lengths, known = sorted(map(len, words)), set(map(segmenter.fold, lexicon))
    shortest, longest = lengths[len(lengths) // 20], lengths[len(lengths) // 2]
    following, rng, found = _trigrams(words), random.Random(0), dict[str, None]()
    for _ in range(ATTEMPTS):
        symbols = _random_word(following, longest + 2, rng)
        word = segmenter.join(symbols)
        is_pronounceable = not (needs_vowel and vowels.isdisjoint(symbols))
        if shortest <= len(symbols) <= longest and is_pronounceable and segmenter.fold(word) not in known:
            found[word] = None
        if len(found) == count:
            break
    return list(found)


def _trigrams(words: Sequence[Sequence[str]]) -> dict[tuple[str, str], list[str]]:
    """What follows each pair of symbols, as often as it does."""
    following = defaultdict(list)
    for word in words:
        padded = [EDGE, EDGE, *word, EDGE]
        for first, second, third in zip(padded, padded[1:], padded[2:], strict=False):
            following[first, second].append(third)
    return following


def _random_word(following: dict[tuple[str, str], list[str]], limit: int, rng: random.Random) -> list[str]:
    symbols = [EDGE, EDGE]
    while len(symbols) - 2 < limit and (symbol := rng.choice(following[symbols[-2], symbols[-1]])) != EDGE:
        symbols.append(symbol)
    return symbols[2:]
