"""What is known of one language. Each has a TOML file here, named by its code."""

import tomllib
from functools import cache
from pathlib import Path

from morpholens.core.errors import InputError
from morpholens.core.language import Language

FOLDER = Path(__file__).parent


def described_languages() -> list[Language]:
    return [get_language(path.stem) for path in sorted(FOLDER.glob("*.toml"))]


@cache
def get_language(code: str | None) -> Language:
    files = {path.stem: path for path in FOLDER.glob("*.toml")}
    if code is None or code not in files:
        return Language(code)
    return Language(code, **tomllib.loads(files[code].read_text(encoding="utf-8")))


def language_named(name: str | None) -> Language:
    """The language that a user names with `--language`."""
    if name is None:
        return get_language(None)
    for language in described_languages():
        if name.lower() in (language.code, *language.names):
            return language
    known = ", ".join(str(language.code) for language in described_languages())
    raise InputError(f"--language {name!r} is not one of {known}; for any other language, leave it out")
