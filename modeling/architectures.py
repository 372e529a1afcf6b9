"""The one list of neural architectures."""

from morpholens.core.errors import InputError
from morpholens.modeling.bilstm_attention import BILSTM_ATTENTION
from morpholens.modeling.lstm import LSTM
from morpholens.modeling.med import MED
from morpholens.modeling.training.architecture import Architecture
from morpholens.modeling.transducer import TRANSDUCER
from morpholens.modeling.transformer import TRANSFORMER

ARCHITECTURES: dict[str, Architecture] = {
    architecture.name: architecture for architecture in (TRANSDUCER, LSTM, BILSTM_ATTENTION, MED, TRANSFORMER)
}


def check_recipe(architecture: str, name: str) -> None:
    if name in ARCHITECTURES[architecture].recipes:
        return
    if others := [other.name for other in ARCHITECTURES.values() if name in other.recipes]:
        raise InputError(f"the {architecture} has no {name} recipe; pass --architecture {_one_of(others)}")
    recipes = sorted({recipe for other in ARCHITECTURES.values() for recipe in other.recipes})
    raise InputError(f"--recipe {name!r} is not one of {', '.join(recipes)}")


def check_takes_vectors(architecture: str) -> None:
    takers = [name for name, other in ARCHITECTURES.items() if other.takes_vectors]
    if architecture not in takers:
        raise InputError(f"{architecture} takes no --vectors; pass --architecture {_one_of(takers)}")


def _one_of(names: list[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} or {last}" if others else last
