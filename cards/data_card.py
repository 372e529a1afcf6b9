"""An exported data set's README.md."""

from pathlib import Path
from typing import Any

from morpholens.cards.text import TEMPLATES
from morpholens.core.files import write_text
from morpholens.core.models.run_folder import CARD
from morpholens.dataset_scripts.builtin import family_of
from morpholens.dataset_scripts.corpus import Corpus
from morpholens.dataset_scripts.dataset_cards import card_metadata
from morpholens.dataset_scripts.folders import EXPORT_SENTENCE, is_export
from morpholens.dataset_scripts.splitting import SPLIT_NAMES

SPLIT_FILES = {split: f"{split}.parquet" for split in SPLIT_NAMES}


def write_data_card(folder: Path, corpus: Corpus, facts: dict[str, Any]) -> None:
    from huggingface_hub import DatasetCardData

    family = family_of(corpus.name) if corpus.origin == "built-in" else None
    files = [{"split": split, "path": SPLIT_FILES[split]} for split, rows in corpus.splits.items() if len(rows)]
    metadata = DatasetCardData(
        pretty_name=corpus.name,
        language=corpus.language.code,
        license=family.licence if family else None,
        tags=["morphology", "inflection"],
        configs=[{"config_name": "default", "data_files": files}],
    )
    text = TEMPLATES.get_template("data_card.md").render(
        metadata=metadata.to_yaml(), signature=EXPORT_SENTENCE.decode(), corpus=corpus, family=family, facts=facts
    )
    write_text(folder / CARD, text)


def exported_names(folder: Path) -> set[str]:
    """The card in `folder` and the files that it lists, if it is an export's."""
    if not is_export(folder):
        return set()
    listed = str(card_metadata(folder / CARD).get("configs"))
    return {CARD, *(name for name in SPLIT_FILES.values() if repr(name) in listed)}
