"""An edit transducer with a memory of its training words."""

from morpholens.modeling.training.architecture import Architecture
from morpholens.modeling.transducer.examples import TransducerExamples
from morpholens.modeling.transducer.layers import TransducerLayers
from morpholens.modeling.transducer.recipes import fast

TRANSDUCER = Architecture(
    TransducerLayers, recipes={"fast": fast}, takes_vectors=True, examples_class=TransducerExamples
)
