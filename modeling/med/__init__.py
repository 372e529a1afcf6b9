"""MED (Kann and Schütze 2016), with the lemma vectors of King et al. 2020."""

from morpholens.modeling.med.layers import MEDLayers
from morpholens.modeling.med.recipes import fast, paper
from morpholens.modeling.training.architecture import Architecture

MED = Architecture(MEDLayers, recipes={"fast": fast, "paper": paper}, takes_vectors=True)
