"""`pipeline("inflection")`, which gives the same forms as `morpholens inflect`."""

from collections.abc import Mapping
from typing import Any

from transformers import Pipeline

from morpholens.core.errors import InputError
from morpholens.modeling.huggingface.pretrained import InflectionModel


class InflectionPipeline(Pipeline):
    """Takes `{"lemma": ..., "features": ...}` or an iterable of them, and adds `prediction` to each.

    With `n_best=K` each also gets `candidates`. The inflector makes its own batches, so all rows go in at once.
    """

    model: InflectionModel
    _load_processor = _load_image_processor = _load_feature_extractor = False  # type: ignore[assignment]

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        single = isinstance(inputs, str | Mapping)
        results = super().__call__({"rows": [inputs] if single else list(inputs)}, *args, **kwargs)
        return results[0] if single else results

    def _sanitize_parameters(self, **options: Any) -> tuple[dict, dict, dict]:
        if "num_beams" in options:
            options["beam"] = options.pop("num_beams")
        known = {name: options[name] for name in ("beam", "n_best", "ignore_unseen_tags") if name in options}
        return {}, known, {}

    def preprocess(self, input_: Any, **_: Any) -> dict[str, Any]:
        rows = [{"lemma": row} if isinstance(row, str) else row for row in input_["rows"]]
        if any("lemma" not in row for row in rows):
            raise InputError('each input needs a "lemma", as in {"lemma": "Hund", "features": "MASC"}')
        return {
            "lemmas": [row["lemma"] for row in rows],
            "features": [row.get("features") or "" for row in rows],
        }

    def _forward(self, input_tensors: dict[str, Any], **options: Any) -> Any:
        inflector = self.model.inflector()
        n = options.pop("n_best", None)
        lemmas, features = input_tensors["lemmas"], input_tensors["features"]
        if n is None:
            results: list[dict] = [{"prediction": form} for form in inflector.inflect(lemmas, features, **options)]
        else:
            results = [
                {"prediction": ranked[0].form, "candidates": [candidate._asdict() for candidate in ranked]}
                for ranked in inflector.n_best(lemmas, features, n, **options)
            ]
        return input_tensors | {"results": results}

    def postprocess(self, model_outputs: Any, **_: Any) -> list[dict[str, Any]]:
        rows = zip(model_outputs["lemmas"], model_outputs["features"], model_outputs["results"], strict=True)
        return [{"lemma": lemma, "features": features, **result} for lemma, features, result in rows]

    def save_pretrained(self, save_directory: Any, **kwargs: Any) -> None:
        """Save the model and tokenizer alone. The base class would copy this code into the checkpoint."""
        self.model.save_pretrained(save_directory, **kwargs)
        if self.tokenizer is not None:
            self.tokenizer.save_pretrained(save_directory)
