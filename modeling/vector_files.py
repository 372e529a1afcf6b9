"""Reads the files of word2vec and fastText. gensim, which does that, cannot be installed on Python 3.14."""

import bz2
import codecs
import gzip
import lzma
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path
from typing import Any

import numpy as np

from morpholens.core.errors import InputError

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
# Of its settings: the vectors' size, the buckets, and the shortest and longest n-gram. Then its dictionary's sizes.
FASTTEXT_HEADER = struct.Struct("<8x i 28x 3i 12x 2i 12x q")
FASTTEXT_MATRIX = struct.Struct("<? 2q")
COUNT_AND_TYPE = 9  # The bytes after each word of fastText's dictionary.
FNV_OFFSET, FNV_PRIME = 2166136261, 16777619


@dataclass(frozen=True)
class WordVectors:
    """`rows` has each word's place in `matrix`. After the words, fastText has buckets for n-grams of these lengths."""

    rows: dict[str, int]
    matrix: np.ndarray
    buckets: int = 0
    ngram_lengths: range = range(0)

    def __contains__(self, word: str) -> bool:
        return bool(self._rows_of(word))

    def __getitem__(self, word: str) -> np.ndarray:
        return self.matrix[self._rows_of(word)].mean(0)

    def _rows_of(self, word: str) -> list[int]:
        rows, marked = [self.rows[word]] if word in self.rows else [], f"<{word}>"
        for length in self.ngram_lengths if self.buckets else ():
            starts = range(1, len(marked) - 1) if length == 1 else range(len(marked) - length + 1)
            buckets = (_fasttext_hash(marked[start : start + length]) % self.buckets for start in starts)
            rows += [len(self.matrix) - self.buckets + bucket for bucket in buckets]
        return rows


def read_vector_file(path: Path) -> tuple[list[str], WordVectors]:
    """Its words in order, and their vectors."""
    try:
        with OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            is_fasttext = file.read(len(FASTTEXT_MAGIC)) == FASTTEXT_MAGIC
            file.seek(0)
            vectors = _read_fasttext(file) if is_fasttext else _read_word2vec(file)
        if not vectors.matrix.size or not np.isfinite(vectors.matrix).all():
            raise ValueError("its vectors are empty or not finite")
    except (ValueError, EOFError, OSError, MemoryError, struct.error, lzma.LZMAError) as error:
        raise InputError(f"{path}: not a word2vec or fastText file ({error})") from None
    return [word for word in vectors.rows if word and not _is_cut(word, path)], vectors


def _read_word2vec(file: BufferedIOBase) -> WordVectors:
    """As text or in binary. Text may lack the first line, which counts the words and their numbers."""
    first = file.readline(1 << 20)
    header = re.fullmatch(rb"(\d+) (\d+)\s*", first)
    is_binary = header and not re.fullmatch(rb"\S+( [-+.\deE]+)+\s*", file.readline(1 << 20))
    file.seek(len(first) if header else 0)
    size = int(header[2]) if header else len(first.rstrip().split(b" ")) - 1
    words, vectors = list[bytes](), list[np.ndarray]()
    for word, vector in _binary_entries(file, size) if is_binary else _text_entries(file):
        if len(vector) != size:
            raise ValueError(f"word {len(words) + 1:,} has {len(vector)} numbers, not {size}")
        words.append(word)
        vectors.append(vector)
    if header and len(words) < int(header[1]):
        raise ValueError(f"it ends after {len(words):,} of {int(header[1]):,} words")
    return WordVectors(_rows_of_words(words), np.array(vectors))


def _text_entries(file: BufferedIOBase) -> Iterator[tuple[bytes, np.ndarray]]:
    for line in filter(bytes.strip, file):
        word, *numbers = line.rstrip().split(b" ")
        yield word, np.array(list(map(float, numbers)), np.float32)


def _binary_entries(file: BufferedIOBase, size: int) -> Iterator[tuple[bytes, np.ndarray]]:
    while word := _read_until(file, b" ").lstrip(b"\n"):
        yield word, np.frombuffer(file.read(4 * size), "<f4")


def _read_fasttext(file: BufferedIOBase) -> WordVectors:
    size, buckets, shortest, longest, entries, count, pruned = FASTTEXT_HEADER.unpack(file.read(FASTTEXT_HEADER.size))
    words = []
    for _ in range(entries):
        words.append(_read_until(file, b"\0"))
        if len(file.read(COUNT_AND_TYPE)) < COUNT_AND_TYPE:
            raise ValueError("it ends among its words")
    is_quantised, *shape = FASTTEXT_MATRIX.unpack(file.read(FASTTEXT_MATRIX.size))
    if is_quantised or pruned >= 0 or shape != [count + buckets, size]:
        raise ValueError("it is quantised, or damaged")
    matrix = np.empty(shape, "<f4")
    if file.readinto(matrix.data.cast("B")) < matrix.nbytes:
        raise ValueError("it ends among its vectors")
    return WordVectors(_rows_of_words(words[:count]), matrix, buckets, range(max(1, shortest), longest + 1))


def _read_until(file: BufferedIOBase, end: bytes) -> bytes:
    word = bytearray()
    while (byte := file.read(1)) not in (end, b""):
        word += byte
    return bytes(word)


def _rows_of_words(words: list[bytes]) -> dict[str, int]:
    """Of a word that comes twice, the first."""
    rows: dict[str, int] = {}
    for row, word in enumerate(words):
        rows.setdefault(word.decode(errors="surrogateescape"), row)
    return rows


def _fasttext_hash(ngram: str) -> int:
    """FNV-1a, but over signed bytes."""
    value = FNV_OFFSET
    for byte in memoryview(ngram.encode(errors="surrogateescape")).cast("b"):
        value = (value ^ byte) * FNV_PRIME & 0xFFFFFFFF
    return value


def _is_cut(word: str, path: Path) -> bool:
    """word2vec's own tool cuts a long word at a byte, even inside a character. No lemma is spelt so."""
    raw = word.encode(errors="surrogateescape")
    try:
        _, length = codecs.utf_8_decode(raw, "strict", False)
    except UnicodeDecodeError:
        raise InputError(f"{path}: the word {raw.decode(errors='replace')!r} is not in UTF-8") from None
    return length < len(raw)
