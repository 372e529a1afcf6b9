"""An exported data set's README.md."""

from pathlib import Path
from typing import Any

from huggingface_hub import DatasetCardData

from morpholens.cards.text import TEMPLATES
from morpholens.core.files import write_text
from morpholens.dataset_scripts.builtin import family_of
from morpholens.dataset_scripts.corpus import Corpus


def write_data_card(folder: Path, corpus: Corpus, facts: dict[str, Any]) -> None:
    family = family_of(corpus.name) if corpus.origin == "built-in" else None
    files = [{"split": split, "path": f"{split}.parquet"} for split, rows in corpus.splits.items() if len(rows)]
    metadata = DatasetCardData(
        pretty_name=corpus.name,
        language=corpus.language.code,
        license=family.licence if family else None,
        tags=["morphology", "inflection"],
        configs=[{"config_name": "default", "data_files": files}],
    )
    text = TEMPLATES.get_template("data_card.md").render(
        metadata=metadata.to_yaml(), corpus=corpus, family=family, facts=facts
    )
    write_text(folder / "README.md", text)
