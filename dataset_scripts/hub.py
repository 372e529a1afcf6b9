"""Talks to the Hugging Face Hub, and turns its failures into one line."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from morpholens.core.errors import InputError

FILE_SUFFIXES = {".tsv", ".csv", ".txt", ".json", ".jsonl", ".parquet", ".xlsx", ".vec", ".bin", ".gz"}


def may_be_id(name: str | Path) -> bool:
    """Whether `name` reads as OWNER/NAME. A mistyped local path should not be sent to the Hub."""
    path = Path(name)
    shaped = isinstance(name, str) and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII)
    return bool(shaped) and path.suffix.lower() not in FILE_SUFFIXES and not path.exists()


def dataset_type(name: str) -> str:
    """A data set's name as the Hub accepts it in a model card's results: ASCII, with at most one slash."""
    if match := re.fullmatch(r"([\w-]+/[\w.-]+)([@:].*)?", name, re.ASCII):
        return match[1]
    return re.sub(r"[^\w.-]+", "-", name, flags=re.ASCII).strip("-") or "data"


@contextmanager
def explained(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # The Hub's libraries share no base class for their failures.
        cause = next(iter(str(error).strip().splitlines()), type(error).__name__)
        status = getattr(getattr(error, "response", None), "status_code", None)
        advice = "; check the name, and log in with `hf auth login`" if status in (401, 403, 404) else ""
        raise InputError(f"{name}: not found on this machine, and the Hub failed: {cause}{advice}") from error


def load_dataset(name: str) -> tuple[Any, str | None]:
    """A data set's splits and language.

    CSV and TSV come as a folder for our own reader, since `datasets` reads `null` as missing and `007` as 7.
    """
    import datasets
    from huggingface_hub import snapshot_download

    with explained(name):
        folder = Path(snapshot_download(name, repo_type="dataset", allow_patterns=["README.md", "*.[ct]sv"]))
        if any(folder.rglob("*.[ct]sv")):
            return folder, card_language(folder / "README.md")
        return datasets.load_dataset(name), card_language(folder / "README.md")


def card_language(card: Path) -> str | None:
    """The language of a data set card, if it names exactly one."""
    if not card.is_file():
        return None
    from huggingface_hub import metadata_load

    language = (metadata_load(card) or {}).get("language")
    codes = [language] if isinstance(language, str) else language or []
    return str(codes[0]) if len(codes) == 1 else None


def upload(folder: Path, name: str, *, repo_type: str, files: list[str], public: bool, overwrite: bool) -> str:
    """Upload exactly `files`, and return the repository's address."""
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi

    api = HfApi()
    with explained(name):
        url = api.create_repo(name, repo_type=repo_type, private=not public, exist_ok=True)
        name = url.repo_id
        if not public and not api.repo_info(name, repo_type=repo_type).private:
            raise InputError(f"{name} exists and is public; pass --public to upload there, or use another name")
        present = set(api.list_repo_files(name, repo_type=repo_type)) - {".gitattributes"}
        if present and not overwrite:
            raise InputError(f"{name} already holds files; pass --overwrite to replace them")
        # Weights of an earlier run would be loaded in place of the new ones.
        stale = {file for file in present - set(files) if Path(file).suffix in (".json", ".safetensors", ".parquet")}
        operations: list[Any] = [
            *(CommitOperationDelete(file) for file in sorted(stale)),
            *(CommitOperationAdd(file, folder / file) for file in files),
        ]
        api.create_commit(name, operations, repo_type=repo_type, commit_message="Upload with morpholens")
    return str(url)
