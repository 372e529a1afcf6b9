"""What a `Dataset` from `load_data` remembers, so that it comes back as the data set that it was."""

import json
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from datasets import Dataset

KEY = "morpholens"


@dataclass(frozen=True)
class Provenance:
    """It stands as JSON in the Dataset's description, which `filter`, `map` and `select` keep. It has no local path."""

    name: str
    origin: str
    checksum: str
    language: str | dict[str, Any] | None
    options: dict[str, Any]
    segmenter: str
    notation: dict[str, Any]
    tags: list[str]
    has_marks: bool  # Some of its forms are marks for "no form", as in a built-in data set.

    @classmethod
    def of(cls, table: object) -> Provenance | None:
        description = getattr(getattr(table, "info", None), "description", "")
        try:
            return cls(**json.loads(description)[KEY])
        except ValueError, TypeError, KeyError:  # Anybody else's description.
            return None

    def dataset(self, rows: pd.DataFrame, split: str) -> Dataset:
        import datasets

        info = datasets.DatasetInfo(
            description=json.dumps({KEY: asdict(self)}, ensure_ascii=False),
            dataset_name=self.name,
            config_name=self.language["code"] if isinstance(self.language, dict) else self.language,
            features=datasets.Features(dict.fromkeys(rows.columns, datasets.Value("string"))),
        )
        return datasets.Dataset.from_pandas(rows, info=info, split=datasets.NamedSplit(split), preserve_index=False)
