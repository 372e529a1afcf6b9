"""`push`: uploads a run or an exported data set."""

import logging
from pathlib import Path

from morpholens.dataset_scripts import hub
from morpholens.dataset_scripts.files import read_json
from morpholens.dataset_scripts.mistakes import InputError
from morpholens.dataset_scripts.splitting import SPLIT_NAMES

logger = logging.getLogger(__name__)


def push(folder: str | Path, hub_id: str, *, public: bool = False, overwrite: bool = False) -> str:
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
        from morpholens.modeling.loading import seed_folders
        from morpholens.modeling.run_folder import run_files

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
