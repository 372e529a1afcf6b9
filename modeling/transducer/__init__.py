"""An edit transducer with a memory of its training words."""

from morpholens.modeling.training.architecture import Architecture
from morpholens.modeling.transducer.examples import TransducerExamples
from morpholens.modeling.transducer.model import TransducerForInflection
from morpholens.modeling.transducer.recipes import fast

TRANSDUCER = Architecture(
    TransducerForInflection, recipes={"fast": fast}, takes_vectors=True, examples_class=TransducerExamples
)
