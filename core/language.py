"""What can be known of a language. The folder `languages` has the files."""

import re
from dataclasses import dataclass, field
from typing import Any

LATIN_AND_IPA_VOWELS = "aeiouyɑɐɒæɛɜəɘɞɤɨɪɯɔøœɶɵʉʊʌʏɚɝᵻ"
COMMON_VOWELS = LATIN_AND_IPA_VOWELS + "äöüıаеёиоуыэюя"  # Beside a language's own.


@dataclass(frozen=True)
class Language:
    """A language's file. One without a file has only its code, and an unnamed one not even that."""

    code: str | None = None
    names: list[str] = field(default_factory=list, repr=False)
    vowels: str = field(default=LATIN_AND_IPA_VOWELS, repr=False)
    tag_aliases: dict[str, str] = field(default_factory=dict, repr=False)
    lone_tag_aliases: dict[str, str] = field(default_factory=dict, repr=False)
    classes: dict[str, Any] = field(default_factory=dict, repr=False)
    alternations: list[list[str]] = field(default_factory=list, repr=False)
    alternation_category: str | None = field(default=None, repr=False)
    inflection_classes: list[dict[str, Any]] = field(default_factory=list, repr=False)
    syncretism: dict[str, Any] = field(default_factory=dict, repr=False)
    auxiliary: str | None = field(default=None, repr=False)
    wug: dict[str, Any] = field(default_factory=dict, repr=False)
    spelling_rules: list[list[str]] = field(default_factory=list, repr=False)
    inherent_tags: list[str] = field(default_factory=list, repr=False)
    own_file: dict[str, Any] | None = field(default=None, repr=False)  # The content of a user's file.

    @property
    def record(self) -> str | dict[str, Any] | None:
        """What a model saves, and `get_language` takes."""
        return self.own_file or self.code

    def differ_only_in_spelling(self, form: str, other: str) -> bool:
        """Whether its spelling rules, each a regular expression and its replacement, make the two alike."""
        for pattern, replacement in self.spelling_rules:
            form, other = re.sub(pattern, replacement, form), re.sub(pattern, replacement, other)
        return bool(self.spelling_rules) and form == other
