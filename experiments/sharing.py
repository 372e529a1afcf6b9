"""Exports a data set, and uploads a run or an export."""

import logging
from pathlib import Path

from morpholens.core.errors import InputError
from morpholens.core.files import atomic_path, read_json, refuse_existing
from morpholens.dataset_scripts import hub
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.dataset_scripts.splitting import SPLIT_NAMES
from morpholens.dataset_scripts.summary import describe

logger = logging.getLogger(__name__)


def push_folder(folder: str | Path, hub_id: str, *, public: bool = False, overwrite: bool = False) -> str:
    """Upload the files that morpholens wrote in `folder`, and no others. Returns the repository's address."""
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    files, repo_type = (
        [path for split in SPLIT_NAMES if (path := folder / f"{split}.parquet").exists()],
        "dataset",
    )
    if files:
        files += folder.glob("README.md")
    else:
        from morpholens.core.models.run_folder import run_files
        from morpholens.systems.checkpoints import seed_folders

        if read_json(seed_folders(folder)[0] / "config.json").get("holds_training_words"):
            logger.warning("This model holds words of its training data, which are uploaded with it.")
        files, repo_type = run_files(folder), "model"
    logger.info(
        "Uploading %d files to the %s %s %s.",
        len(files),
        "public" if public else "private",
        repo_type,
        hub_id,
    )
    names = [file.relative_to(folder).as_posix() for file in files]
    return hub.upload(folder, hub_id, repo_type=repo_type, files=names, public=public, overwrite=overwrite)


def export_corpus(corpus: Corpus, out: Path, *, overwrite: bool) -> Path:
    """Write a Parquet file per split and a card, as a folder that `datasets.load_dataset` reads."""
    from morpholens.cards.data_card import write_data_card

    refuse_existing(out, overwrite)
    for split, rows in corpus.to_datasets().items():
        if len(rows):
            with atomic_path(out / f"{split}.parquet") as scratch:
                rows.to_pandas().to_parquet(scratch, index=False, schema=rows.features.arrow_schema)
        else:
            (out / f"{split}.parquet").unlink(missing_ok=True)
    write_data_card(out, corpus, describe(corpus))
    return out
