"""What is known of one language. Each has a TOML file here, named by its code."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Language:
    """A language's file. One without a file has only its code, and an unnamed one not even that."""

    code: str | None = None
    names: list[str] = field(default_factory=list)
    vowels: str = "aeiouyɑɐɒæɛɜəɘɞɤɨɪɯɔøœɶɵʉʊʌʏɚɝᵻ"
    tag_aliases: dict[str, str] = field(default_factory=dict)
    lone_tag_aliases: dict[str, str] = field(default_factory=dict)
    classes: dict[str, Any] = field(default_factory=dict)
    alternations: list[list[str]] = field(default_factory=list)
    alternation_category: str | None = None
    inflection_classes: list[dict[str, Any]] = field(default_factory=list)
    syncretism: dict[str, Any] = field(default_factory=dict)
    auxiliary: str | None = None
    wug: dict[str, Any] = field(default_factory=dict)


def described_languages() -> list[Language]:
    return [get_language(path.stem) for path in sorted(FOLDER.glob("*.toml"))]


@cache
def get_language(code: str | None) -> Language:
    files = {path.stem: path for path in FOLDER.glob("*.toml")}
    if code is None or code not in files:
        return Language(code)
    return Language(code, **tomllib.loads(files[code].read_text(encoding="utf-8")))
