"""Talks to the Hugging Face Hub, and turns its failures into one line."""

import json
import logging
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from morpholens.core.errors import InputError
from morpholens.core.ownership import peek_json
from morpholens.dataset_scripts import dataset_cards, hub_splits

logger = logging.getLogger(__name__)

FILE_SUFFIXES = {".tsv", ".csv", ".txt", ".json", ".jsonl", ".parquet", ".xlsx", ".vec", ".bin", ".gz"}
HUB_ID = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::([\w.+-]+))?(?:@(\w[\w./-]*))?(?::([\w.+-]+))?", re.ASCII)
PUSH_RECORD = ".morpholens.json"  # Lists the files of the last push. Hidden, so that `datasets` takes it for no data.
TELLING_FILES = [PUSH_RECORD, "README.md", "run.json", "config.json", "*/README.md", "*/config.json"]


@dataclass(frozen=True)
class HubId:
    """OWNER/NAME, then perhaps `:config` and `@revision`, in either order."""

    repository: str
    config: str | None = None
    revision: str | None = None

    @classmethod
    def parse(cls, name: str) -> HubId:
        match = HUB_ID.fullmatch(name)
        return cls(match[1], config=match[2] or match[4], revision=match[3]) if match else cls(name)

    def fetch(self, patterns: Sequence[str], repo_type: str = "model") -> Path:
        """The repository's folder in the cache, with at least the files that match."""
        from huggingface_hub import snapshot_download

        return Path(
            snapshot_download(self.repository, repo_type=repo_type, revision=self.revision, allow_patterns=[*patterns])
        )

    def size_of(self, patterns: Sequence[str]) -> int:
        """The bytes of a model's files that match."""
        from huggingface_hub import snapshot_download

        files = snapshot_download(self.repository, revision=self.revision, allow_patterns=[*patterns], dry_run=True)
        return sum(file.file_size or 0 for file in files)


def may_be_id(name: str | Path) -> bool:
    """Whether `name` reads as a Hub id. A mistyped local path should not be sent to the Hub."""
    match = HUB_ID.fullmatch(name) if isinstance(name, str) else None
    return match is not None and Path(match[1]).suffix.lower() not in FILE_SUFFIXES and not Path(name).exists()


def dataset_type(name: str) -> str:
    """A data set's name as the Hub accepts it in a model card: ASCII, with at most one slash."""
    if match := re.fullmatch(r"([\w-]+/[\w.-]+)([@:].*)?", name, re.ASCII):
        return match[1]
    return re.sub(r"[^\w.-]+", "-", name, flags=re.ASCII).strip("-") or "data"


@contextmanager
def explained(name: str, failure: str = "not found on this machine, and the Hub failed") -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # The Hub's libraries share no base class for their failures.
        cause = " ".join(str(error).strip().splitlines()[:2]).strip() or type(error).__name__
        status = getattr(getattr(error, "response", None), "status_code", None)
        advice = "; check the name, and log in with `hf auth login`" if status in (401, 403, 404) else ""
        raise InputError(f"{name}: {failure}: {cause}{advice}") from error


def load_dataset(name: str) -> tuple[dict[str, Any], str | None]:
    """A data set's splits, each a Dataset or a list of paths for our own reader; and its language."""
    hub_id = HubId.parse(name)
    with explained(name):
        card = hub_id.fetch(["README.md"], "dataset") / "README.md"
    with explained(name, "could not be read"):
        metadata = dataset_cards.card_metadata(card)
        config = dataset_cards.choose_config(metadata, hub_id.config, hub_id.repository)
        files = hub_splits.usual_splits(_data_files(hub_id, config, name), name)
        labels = hub_splits.class_labels(metadata, config)
        splits = {split: hub_splits.open_split(paths, config, labels) for split, paths in files.items()}
    languages = _languages(metadata)
    config_name = config.get("config_name")
    return splits, config_name if config_name in languages else card_language(card)


def _data_files(hub_id: HubId, config: dict[str, Any], name: str) -> dict[str, list[Path]]:
    """Each split's files, fetched: those that the config names, or else those that their names suggest."""
    patterns_by_split = dataset_cards.config_patterns(config, name)
    if not patterns_by_split:
        patterns = [dataset_cards.in_data_dir(config, pattern, name) for pattern in hub_splits.DATA_PATTERNS]
        folder = hub_id.fetch(patterns, "dataset")
        present = dataset_cards.matching_files(folder, dataset_cards.in_data_dir(config, "**", name))
        return hub_splits.files_by_split(folder, present, name)
    # In a download's patterns, `*` already crosses folders.
    wanted = [pattern.replace("**/", "*") for patterns in patterns_by_split.values() for pattern in patterns]
    folder = hub_id.fetch(wanted, "dataset")
    files: dict[str, list[Path]] = {}
    for split, patterns in patterns_by_split.items():
        for pattern in patterns:
            found = dataset_cards.matching_files(folder, pattern)
            found = [file for file in found if file.name not in hub_splits.NOT_DATA]
            if not found:
                raise InputError(f"{name}: its card names {pattern}, and the repository has no such file")
            files[split] = list(dict.fromkeys([*files.get(split, []), *found]))
    return files


def card_language(card: Path) -> str | None:
    """The language of a data set card, if it names exactly one."""
    codes = _languages(dataset_cards.card_metadata(card))
    return codes[0] if len(codes) == 1 else None


def _languages(metadata: dict[str, Any]) -> list[str]:
    language = metadata.get("language")
    return [code for code in (language if isinstance(language, list) else [language]) if isinstance(code, str)]


def upload(
    folder: Path,
    name: str,
    *,
    repo_type: str,
    files: Collection[str],
    reserved: Collection[str],
    recognise: Callable[[Path], set[str]],
    public: bool,
    overwrite: bool,
) -> str:
    """Upload exactly `files` in place of an earlier push, and return the repository's address.

    Any other file stays, unless it has one of their names or a `reserved` one, which stops the push.
    `recognise` names our files in a copy of the repository, since they may have come there without a record.
    """
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi

    api = HfApi()
    with explained(name, "the upload failed"):
        url = api.create_repo(name, repo_type=repo_type, private=not public, exist_ok=True)
        name = url.repo_id
        info = api.repo_info(name, repo_type=repo_type)
        _check_visibility(name, is_public=not info.private, public=public)
        present = set(api.list_repo_files(name, repo_type=repo_type, revision=info.sha)) - {".gitattributes"}
        ours = set()
        if present:
            copy = HubId(name, revision=info.sha).fetch(TELLING_FILES, repo_type)
            ours = present & {*peek_json(copy / PUSH_RECORD).get("files", []), *recognise(copy)}
        if in_the_way := sorted((present - ours) & {*files, *reserved}):
            advice = "delete it there, or use another name"
            raise InputError(f"{name} holds {in_the_way[0]}, which morpholens did not push; {advice}")
        if present and not overwrite:
            raise InputError(f"{name} already holds files; pass --overwrite to replace an earlier push's")
        logger.info(
            "Uploading %d files to the %s %s %s.", len(files), "public" if public else "private", repo_type, name
        )
        operations: list[Any] = [CommitOperationDelete(file) for file in sorted(ours - {*files, PUSH_RECORD})]
        operations += [CommitOperationAdd(file, folder / file) for file in sorted(files)]
        operations.append(CommitOperationAdd(PUSH_RECORD, json.dumps({"files": sorted(files)}, indent=1).encode()))
        message = "Upload with morpholens"
        api.create_commit(name, operations, repo_type=repo_type, commit_message=message, parent_commit=info.sha)
    return str(url)


def _check_visibility(name: str, *, is_public: bool, public: bool) -> None:
    """A push never changes it: a repository that turns public shows its whole history."""
    if is_public and not public:
        raise InputError(f"{name} exists and is public; pass --public to upload there, or use another name")
    if public and not is_public:
        raise InputError(f"{name} exists and is private; make it public in its settings, or leave out --public")
