"""The phonological features of a model's symbols."""

import re
from functools import cache
from typing import Any

from morpholens.core.models.description import Description

Features = frozenset[str]  # Such as +voi and -nas.
ONLY_IN_IPA = re.compile("[ɐ-ʯːˈ]")
OTHER_SPELLINGS = str.maketrans({"g": "ɡ", "ɝ": "ɜ˞", "ɚ": "ə˞", "ʧ": "t͡ʃ", "ʤ": "d͡ʒ", "ʦ": "t͡s", "ᵻ": "ɨ"})
GLIDE_FEATURES = ("hi", "back", "round")
KNOWN_SHARE = 0.8


def features_of(description: Description) -> dict[str, Features]:
    """By packed letter: PanPhon's (Mortensen et al. 2016) if the symbols are IPA, or else just vowel and consonant."""
    symbols, segmenter = description.symbols, description.packing.segmenter
    features = [
        frozenset(["+syl" if segmenter.is_vowel(symbol, description.language) else "-syl"]) for symbol in symbols
    ]
    if sum(bool(ONLY_IN_IPA.search(symbol)) for symbol in symbols) > 1:
        of_ipa = list(map(_of_ipa, symbols))
        if sum(map(bool, of_ipa)) >= KNOWN_SHARE * len(symbols):
            features = [found or plain for found, plain in zip(of_ipa, features, strict=True)]
    return dict(zip(description.vocabulary.letters, features, strict=True))


def _of_ipa(symbol: str) -> Features:
    """Two consonants are an affricate. A diphthong has its first vowel's features, and a few of its second's."""
    table, spelt = _table(), symbol.translate(OTHER_SPELLINGS)
    segments = table.ipa_segs(spelt)
    if len(segments) == 2 and table.seg_known(tied := "\u0361".join(segments)):
        segments = [tied]
    if not segments:
        return frozenset()
    first, *rest = (dict(table.fts(segment).items()) for segment in segments)
    if first["syl"] > 0:
        first |= {"stress": 1 if "ˈ" in symbol else -1, "glide": 1 if rest else -1}
        first |= {f"glide {name}": rest[-1][name] for name in GLIDE_FEATURES if rest}
    return frozenset(("+" if value > 0 else "-") + name for name, value in first.items() if value)


@cache
def _table() -> Any:
    import panphon

    return panphon.FeatureTable()
