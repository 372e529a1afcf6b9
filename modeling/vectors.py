"""Lemma vectors from navec, from a word2vec or fastText file, or from an encoder on the Hub."""

import hashlib
import importlib.metadata
import logging
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from morpholens.core.errors import InputError
from morpholens.core.text import lower
from morpholens.dataset_scripts import hub
from morpholens.modeling.vector_files import read_vector_file

logger = logging.getLogger(__name__)

NAVEC_FILE = "natasha/data/emb/navec_news_v1_1B_250K_300d_100q.tar"
STEMMED = "stemmed:"
ENCODER_BATCH, REMEMBERED_LEMMAS = 256, 200_000
Lookup = Callable[[Sequence[str]], np.ndarray]
_looking_up = threading.Lock()  # Threads decode side by side, and neither stemmers nor tokenizers allow that.


class LemmaVectors:
    """Maps lemmas to vectors [lemma, size] of length √size, or to zeros where there is none.

    `record` is what a checkpoint keeps to find the same vectors again. It holds no local path.
    A pickled copy takes along the vectors found so far, and calls `reopen` only if it is asked for others.
    """

    def __init__(self, record: dict[str, Any], lookup: Lookup | None, reopen: Callable[[], LemmaVectors]) -> None:
        self.record = record
        self.lookup = lookup
        self.reopen = reopen
        self.known: dict[str, np.ndarray] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"lookup": None}

    def __call__(self, lemmas: Sequence[str]) -> np.ndarray:
        return np.stack(self.look_up(lemmas))

    def look_up(self, lemmas: Sequence[str]) -> list[np.ndarray]:
        with _looking_up:
            self._add(lemmas)
            return [self.known[lemma] for lemma in lemmas]

    def _add(self, lemmas: Sequence[str]) -> None:
        if len(self.known) > REMEMBERED_LEMMAS and not all(lemma in self.known for lemma in lemmas):
            self.known.clear()
        if new := sorted({lemma for lemma in lemmas if lemma not in self.known}):
            self.lookup = self.lookup or self.reopen().lookup
            assert self.lookup
            vectors = self.lookup(new).astype(np.float32)
            scale = np.sqrt(np.square(vectors).mean(1, keepdims=True))
            self.known.update(zip(new, vectors / np.maximum(scale, 1e-12), strict=True))

    def covers(self, lemmas: Sequence[str]) -> np.ndarray:
        chunks = (lemmas[start : start + 10_000] for start in range(0, len(lemmas), 10_000))
        return np.concatenate([self(chunk).any(1) for chunk in chunks])


def open_vectors(source: str) -> LemmaVectors:
    """`navec`, a file or a Hub id. With `stemmed:` before the first two, words share their Russian stem's mean."""
    name = source.removeprefix(STEMMED)
    stemmed = source.startswith(STEMMED)
    if name == "navec":
        return _table_vectors("navec", _navec_path(), stemmed)
    if (path := Path(name).expanduser()).is_file():
        return _table_vectors("file", path, stemmed)
    if stemmed or not hub.may_be_id(name):
        raise InputError(f"--vectors {source}: no such file; give navec, a word2vec or fastText file, or a Hub id")
    return _encoder_vectors(name, None)


def reopen_vectors(record: Mapping[str, Any], source: str | None = None) -> LemmaVectors:
    """The vectors that a checkpoint was trained with. A file is looked for at `source`, or in this folder."""
    if record["kind"] == "hub":
        if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", record["name"]):
            raise InputError(f"the checkpoint's vectors, {record['name']!r}, are not a Hub id")
        logger.warning("The model's lemma vectors come from %s on the Hub.", record["name"])
        return _encoder_vectors(record["name"], record["revision"])
    if record["kind"] == "navec":
        path = _navec_path()
    else:
        path = Path(source.removeprefix(STEMMED)).expanduser() if source else Path(Path(record["name"]).name)
    if not path.is_file():
        raise InputError(f"the model needs the lemma vectors {record['name']}; pass their path with --vectors")
    if _checksum(path) != record["checksum"]:
        raise InputError(f"{path} is not the file that the model was trained with; pass that with --vectors")
    return _table_vectors(record["kind"], path, record["stemmed"])


def _navec_path() -> Path:
    try:
        importlib.metadata.distribution("navec")
        return Path(str(importlib.metadata.distribution("natasha").locate_file(NAVEC_FILE)))
    except importlib.metadata.PackageNotFoundError:
        raise InputError("navec's vectors are not installed; install the extra morpholens[russian]") from None


def navec_words() -> list[str]:
    """Its Russian vocabulary, from the commonest word."""
    words, table = _read_navec(_navec_path())
    counts = dict(zip(table.vocab.words, table.vocab.counts, strict=True))
    return sorted(words, key=lambda word: -counts[word])


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _table_vectors(kind: str, path: Path, stemmed: bool) -> LemmaVectors:
    return _cached_table(kind, path.absolute(), stemmed, _checksum(path))


@lru_cache(maxsize=2)
def _cached_table(kind: str, path: Path, stemmed: bool, checksum: str) -> LemmaVectors:
    words, table = _read_navec(path) if kind == "navec" else read_vector_file(path)
    if not words:
        raise InputError(f"{path} holds no word's vector")
    size = len(table[words[0]])
    lookup = _by_stem(words, table, size) if stemmed else _by_spelling(words, table, size)
    record = {"kind": kind, "name": path.name, "checksum": checksum, "stemmed": stemmed, "size": size}
    return LemmaVectors(record, lookup, partial(reopen_vectors, record, str(path)))


def _read_navec(path: Path) -> tuple[list[str], Any]:
    from navec import Navec

    table = Navec.load(path)
    return [word for word in table.vocab.words if not word.startswith("<")], table


def _key(word: str) -> str:
    """Without case, ё, and a part of speech as in RusVectōrēs' `дом_NOUN`."""
    return lower(re.sub(r"_[A-Z]+$", "", word)).replace("ё", "е")


def _by_spelling(words: Sequence[str], table: Any, size: int) -> Lookup:
    exact = set(words)
    loose = {_key(word): word for word in reversed(words)}

    def find(lemma: str) -> np.ndarray:
        word = lemma if lemma in exact else loose.get(_key(lemma), lemma)
        return table[word] if word in table else np.zeros(size)  # fastText composes one for any word.

    return lambda lemmas: np.stack([find(lemma) for lemma in lemmas])


def _by_stem(words: Iterable[str], table: Any, size: int) -> Lookup:
    try:
        import Stemmer
    except ImportError:
        raise InputError("stemmed vectors need Snowball; install the extra morpholens[russian]") from None
    stem = Stemmer.Stemmer("russian").stemWord
    groups = defaultdict(list)
    for word in words:
        groups[stem(_key(word))].append(word)

    def find(lemma: str) -> np.ndarray:
        key = stem(_key(lemma))
        relatives = groups.get(key) or ([key] if key in table else [])  # Stemming a stem can shorten it again.
        return np.mean([table[word] for word in relatives], 0) if relatives else np.zeros(size)

    return lambda lemmas: np.stack([find(lemma) for lemma in lemmas])


@lru_cache(maxsize=2)
def _encoder_vectors(name: str, revision: str | None) -> LemmaVectors:
    """The mean of the last layer's token states, as in sentence-transformers."""
    import torch
    from huggingface_hub import hf_hub_download
    from transformers import AutoModel, AutoTokenizer

    with hub.explained(name):
        revision = Path(hf_hub_download(name, "config.json", revision=revision)).parent.name
        options: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
        tokenizer: Any = AutoTokenizer.from_pretrained(name, **options)
        encoder = AutoModel.from_pretrained(name, use_safetensors=True, dtype=torch.float32, **options).eval()

    @torch.no_grad()
    def lookup(lemmas: Sequence[str]) -> np.ndarray:
        result = np.empty((len(lemmas), encoder.config.hidden_size), np.float32)
        order = np.argsort([len(ids) for ids in tokenizer(list(lemmas))["input_ids"]], kind="stable")
        for rows in np.array_split(order, len(order) // ENCODER_BATCH + 1):
            batch = tokenizer([lemmas[row] for row in rows], padding=True, truncation=True, return_tensors="pt")
            mask = batch["attention_mask"][..., None]
            result[rows] = ((encoder(**batch).last_hidden_state * mask).sum(1) / mask.sum(1)).numpy()
        return result

    record = {"kind": "hub", "name": name, "revision": revision, "size": encoder.config.hidden_size}
    return LemmaVectors(record, lookup, partial(_encoder_vectors, name, revision))
