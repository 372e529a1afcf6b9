"""Characters that look the same on a screen, so that a table may hold two where its writer meant one."""

from collections import Counter
from collections.abc import Sequence

import regex

from morpholens.core.spelling_variants import INTERCHANGEABLE
from morpholens.core.text import composed, decomposed

# Latin, Cyrillic and Greek letters of one shape.
ACROSS_SCRIPTS = [
    "aаα",
    "cс",
    "eе",
    "iі",
    "jј",
    "kкκ",
    "oоο",
    "pрρ",
    "sѕ",
    "xхχ",
    "yу",
    "vν",
    "hһ",
    "qԛ",
    "wԝ",
    "əә",
    "ɛԑε",
    "ɣγ",
    "ɩι",
    "ɸфφ",
    "AАΑ",
    "BВΒ",
    "CС",
    "EЕΕ",
    "HНΗ",
    "IІΙ",
    "JЈ",
    "KКΚ",
    "MМΜ",
    "NΝ",
    "OОΟ",
    "PРΡ",
    "SЅ",
    "TТΤ",
    "XХΧ",
    "YУΥ",
    "ZΖ",
    "ƏӘ",
]
# Of each of these groups, a table should keep to one.
WITHIN_SCRIPT = (*INTERCHANGEABLE, "gɡ", "əǝ", "ɛε", "ɣγ", "ɑα", "ː:꞉", "ǃ!", "ǀ|", "ʔɂ?", "ðđ", "ÐĐƉ")
SCRIPTS = {name: regex.compile(rf"\p{{{name}}}") for name in ("Latin", "Cyrillic", "Greek")}
WORD = regex.compile(r"[\p{L}\p{M}]+")
TWINS = {letter: group for group in ACROSS_SCRIPTS for letter in group}


class LookAlikes:
    """Judges a word by the habits of all the table's `words`."""

    def __init__(self, words: Sequence[str]) -> None:
        self.counts = Counter(decomposed("".join(words)))
        self.scripts = {
            letter: name for letter in self.counts for name, pattern in SCRIPTS.items() if pattern.match(letter)
        }
        self.main_script = max(
            SCRIPTS, key=lambda name: sum(self.counts[c] for c in self.scripts if self.scripts[c] == name)
        )
        self.usual = {
            ord(character): max(group, key=self.counts.__getitem__) for group in WITHIN_SCRIPT for character in group
        }

    def corrected(self, word: str) -> str:
        plain = decomposed(word)
        corrected = WORD.sub(lambda part: self._in_one_script(part[0]), plain.translate(self.usual))
        return word if corrected == plain else composed(corrected)

    def _in_one_script(self, word: str) -> str:
        """The script is that of the letters which have no twin. A loan in another script is no slip."""
        scripts = {self.scripts[letter] for letter in word if letter in self.scripts}
        if scripts <= {self.main_script}:
            return word
        telling = {self.scripts[letter] for letter in word if letter in self.scripts and letter not in TWINS}
        script = telling.pop() if len(telling) == 1 else self.main_script
        return "".join(self._twin(letter, script) for letter in word)

    def _twin(self, letter: str, script: str) -> str:
        """IPA and some orthographies use a Greek or Cyrillic letter on purpose, and then its twin is rare or absent."""
        twin = next((twin for twin in TWINS.get(letter, "") if SCRIPTS[script].match(twin)), letter)
        is_slip = self.counts[twin] >= (1 if self.scripts.get(letter) == self.main_script else self.counts[letter])
        return twin if is_slip else letter
