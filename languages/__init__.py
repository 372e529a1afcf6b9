"""What is known of one language. Each has a TOML file here, named by its code, and a user may write another."""

import os
import tomllib
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from morpholens.core.errors import InputError
from morpholens.core.language import Language

FOLDER = Path(__file__).parent


def described_languages() -> list[Language]:
    return list(map(_read, sorted(FOLDER.glob("*.toml"))))


@cache
def _read(path: Path) -> Language:
    return Language(path.stem, **tomllib.loads(path.read_text(encoding="utf-8")))


def get_language(record: str | dict[str, Any] | None) -> Language:
    """From its code, or from the content of a user's file."""
    return _of_own_file(record, "the saved language") if isinstance(record, dict) else _of_code(record)


def language_named(name: str | os.PathLike[str] | None) -> Language:
    """The language that a user names with `--language`: by an ISO 639 code or name, or by a file."""
    if name is None:
        return get_language(None)
    name = os.fspath(name)
    if name.lower().endswith(".toml"):
        try:
            content = tomllib.loads(Path(name).expanduser().read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise InputError(f"--language {name}: {error}") from None
        return _of_own_file(content, name)
    for language in described_languages():
        if name.lower() in (language.code, *language.names):
            return language
    if code := iso_code(name):
        return get_language(code)
    raise InputError(f"--language {name!r} is no ISO 639 code, such as tr or tur, and no .toml file")


def iso_code(name: str) -> str | None:
    """The shortest. A code comes before a name: Ari is a language, but ari is the code of another."""
    import pycountry

    for key in ("alpha_2", "alpha_3", "bibliographic", "name"):
        if found := pycountry.languages.get(**{key: name}):
            return getattr(found, "alpha_2", found.alpha_3)
    is_for_local_use = len(name) == 3 and name.isalpha() and "qaa" <= name.lower() <= "qtz"
    return name.lower() if is_for_local_use or pycountry.language_families.get(alpha_3=name) else None


def _of_code(code: str | None) -> Language:
    """Data sets name a language by either of its codes."""
    described = (language for language in described_languages() if code in (language.code, *language.names))
    return replace(next(described, Language()), code=code)


def _of_own_file(content: dict[str, Any], source: str) -> Language:
    from morpholens.languages.own_files import checked

    try:
        fields = checked(content)
        if not (code := iso_code(fields["code"])):
            raise InputError(f"code = {fields['code']!r} is no ISO 639 code; qaa to qtz are free for any use")
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return replace(Language(**fields), code=code, own_file=content)
