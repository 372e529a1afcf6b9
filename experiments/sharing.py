"""Exports a data set, and uploads a run or an export."""

import logging
from pathlib import Path

from morpholens.cards.data_card import SPLIT_FILES, exported_names, write_data_card
from morpholens.core.errors import InputError
from morpholens.core.files import atomic_path, read_json, refuse_existing
from morpholens.core.models.run_folder import CARD, CONFIG, RUN, is_checkpoint, run_record, shareable_names
from morpholens.core.ownership import OurFiles, locked
from morpholens.dataset_scripts import hub
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.dataset_scripts.summary import describe

logger = logging.getLogger(__name__)


def push_folder(folder: str | Path, hub_id: str, *, public: bool = False, overwrite: bool = False) -> str:
    """Upload the files that morpholens wrote in `folder`, and no others. Returns the repository's address."""
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    is_model = run_record(folder) is not None or is_checkpoint(folder)
    data_files = [] if is_model else _data_files(folder)
    return hub.upload(
        folder,
        hub_id,
        repo_type="dataset" if data_files else "model",
        files=data_files or _model_files(folder),
        reserved=() if data_files else (CONFIG, RUN),  # Either would be loaded in place of the new model.
        recognise=exported_names if data_files else shareable_names,
        public=public,
        overwrite=overwrite,
    )


def _data_files(folder: Path) -> list[str]:
    """The files that an export's card lists. If the user has rewritten the card, the splits that are there."""
    names = exported_names(folder) or {*SPLIT_FILES.values(), CARD}
    present = sorted(name for name in names if (folder / name).is_file())
    return [] if present == [CARD] else present


def _model_files(folder: Path) -> list[str]:
    from morpholens.systems.checkpoints import seed_folders

    checkpoint = seed_folders(folder)[0]
    if not is_checkpoint(checkpoint):
        raise InputError(f"{folder}: holds no morpholens model")
    if read_json(checkpoint / CONFIG).get("holds_training_words"):
        logger.warning("This model holds words of its training data, which are uploaded with it.")
    names = shareable_names(folder)
    if RUN in names:
        names.add(CARD)  # Even if the user has rewritten it.
    return sorted(name for name in names if (folder / name).is_file())


def export_corpus(corpus: Corpus, out: Path, *, overwrite: bool) -> Path:
    """Write a Parquet file per split and a card, as a folder that `datasets.load_dataset` reads."""
    with locked(out):
        earlier = exported_names(out)
        OurFiles(out, earlier).check(files=[CARD, *SPLIT_FILES.values()], inputs=corpus.files)
        refuse_existing(out, overwrite)
        splits, facts = corpus.to_datasets(), describe(corpus)
        # The card is the record, so it outlasts the old files and comes before the new ones.
        OurFiles(out, earlier - {CARD}).remove()
        write_data_card(out, corpus, facts)
        for split, rows in splits.items():
            if len(rows):
                with atomic_path(out / SPLIT_FILES[split]) as scratch:
                    rows.to_pandas().to_parquet(scratch, index=False, schema=rows.features.arrow_schema)
    return out
