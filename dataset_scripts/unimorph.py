"""UniMorph's repositories follow no one layout: paradigms may lie in several files, compressed or ragged."""

import bz2
import gzip
import logging
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from morpholens.core.errors import InputError

logger = logging.getLogger(__name__)

# For when a repository cannot be listed. Most have one file, named by the language's code.
KNOWN_FILES = {
    "fin": ["fin.1", "fin.2"],
    "kaz": ["kaz", "kaz.noun.tsv"],
    "slk": ["slk.xz"],
    "uzb": ["uzb", "uzb_verbs"],
}
OPENERS: dict[str, Callable[..., Any]] = {".xz": lzma.open, ".gz": gzip.open, ".bz2": bz2.open}
DOCUMENTATION = re.compile(r"^(\.|readme|licen[cs]e|citation)|\.(md|bib|pdf)$", re.IGNORECASE)
# Other layers of annotation, other editions of the same paradigms, programs and folders.
NOT_PARADIGMS = re.compile(r"[._-](derivations?|segmentations?|gloss(es)?|args|um\d|py|sh|json|ya?ml)(\.|$)|/$")


def paradigm_files(code: str, names: Sequence[str]) -> list[str]:
    """Those of a repository's files that hold its paradigms. The others are named to the user."""
    chosen, left_out = [], []
    for name in sorted(names):
        stem, _, suffix = name.rpartition(".")
        is_packed_copy = f".{suffix}" in (*OPENERS, ".zip") and stem in names
        if DOCUMENTATION.search(name):
            continue
        if name.startswith(code) and not NOT_PARADIGMS.search(name) and not is_packed_copy:
            chosen.append(name)
        else:
            left_out.append(name)
    if not chosen:
        raise InputError(f"unimorph/{code}: none of its files ({', '.join(names)}) is named for the language")
    if left_out:
        logger.warning("unimorph/%s: read %s, and left out %s.", code, ", ".join(chosen), ", ".join(left_out))
    return chosen


def write_whole_lines(file: Path, out: Path, source: str) -> None:
    """Unpack `file`, and blank the lines that lack a field, so that the others keep their numbers."""
    ragged = []
    with out.open("wb") as unpacked:
        for number, line in enumerate(_lines(file), 1):
            fields = line.split(b"\t")
            if line.strip() and not (len(fields) >= 3 and fields[0].strip() and fields[1].strip()):
                ragged.append(number)
                line = b""
            unpacked.write(line.rstrip(b"\r\n") + b"\n")
    if ragged:
        message = "%s: left out %d line(s) without a lemma, a form and features; the first is line %d."
        logger.warning(message, source, len(ragged), ragged[0])


def _lines(file: Path) -> Iterator[bytes]:
    try:
        if file.suffix == ".zip":
            with zipfile.ZipFile(file) as archive:
                for name in archive.namelist():
                    if not DOCUMENTATION.search(Path(name).name):
                        yield from archive.open(name)
        else:
            with OPENERS.get(file.suffix, open)(file, "rb") as lines:
                yield from lines
    except EOFError, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile:
        raise InputError(f"{file}: damaged; delete it to download it again") from None
