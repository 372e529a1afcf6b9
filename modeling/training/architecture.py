"""All that training asks of an architecture."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from morpholens.core.models.description import MODEL_TYPE_PREFIX
from morpholens.modeling.networks.configuration import InflectionConfig
from morpholens.modeling.networks.layers import Layers
from morpholens.modeling.training.batches import Examples
from morpholens.modeling.training.recipes import Recipe, TrainingSet


@dataclass(frozen=True)
class Architecture:
    """`layers_class` leads to its config and its equations. `examples_class` makes its batches."""

    layers_class: type[Layers]
    recipes: Mapping[str, Callable[[TrainingSet], Recipe]]
    takes_vectors: bool = False
    examples_class: type[Examples] = Examples

    @property
    def config_class(self) -> type[InflectionConfig]:
        return self.layers_class.config_class

    @property
    def name(self) -> str:
        return self.config_class.model_type.removeprefix(MODEL_TYPE_PREFIX)

    def recipe(self, name: str, data: TrainingSet, epochs: int | None = None) -> Recipe:
        recipe = self.recipes[name](data)
        return replace(recipe, epochs=epochs or recipe.epochs)
