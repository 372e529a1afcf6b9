"""The character-level Transformer of Wu, Cotterell and Hulden 2021."""

from morpholens.modeling.training.architecture import Architecture
from morpholens.modeling.training.batches import PaddedExamples
from morpholens.modeling.transformer.layers import TransformerLayers
from morpholens.modeling.transformer.recipes import fast, paper

TRANSFORMER = Architecture(TransformerLayers, recipes={"fast": fast, "paper": paper}, examples_class=PaddedExamples)
