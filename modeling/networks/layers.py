"""The `torch.nn` modules that hold one seed's weights. They give the weights' names, shapes and first values."""

import threading
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from morpholens.modeling.networks.configuration import InflectionConfig
from morpholens.modeling.networks.initialisation import initial_value
from morpholens.modeling.networks.network import Network

_seeding = threading.Lock()  # All threads draw from one generator.


class Layers(nn.Module):
    """A subclass makes its modules in `__init__`. It is `network_class` that runs them."""

    config_class: ClassVar[type[InflectionConfig]]
    network_class: ClassVar[type[Network]]
    saved_keys: ClassVar[dict[str, str]] = {}  # For each weight whose key in a checkpoint is not its name.

    def __init__(self, config: InflectionConfig) -> None:
        super().__init__()

    @classmethod
    def fault_in(cls, weights: dict[str, Tensor], config: InflectionConfig) -> str | None:
        """What is wrong with a checkpoint's weights, beyond their shapes."""
        return None

    @classmethod
    @torch.no_grad()
    def from_seed(cls, config: InflectionConfig, seed: int) -> Self:
        """Untrained. The caller's random numbers are left as they were."""
        with _seeding, torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            layers = cls(config)
            for module in layers.modules():
                for name, parameter in module.named_parameters(recurse=False):
                    parameter.copy_(initial_value(config.initialisation, module, name, parameter))
            return layers

    @classmethod
    def without_values(cls, config: InflectionConfig) -> Self:
        """For the shapes alone. It takes no memory, whatever sizes the config asks for."""
        with torch.device("meta"), _Uninitialised():
            return cls(config)


class _Uninitialised(TorchFunctionMode):
    """Drawing values on the meta device would import PyTorch's compiler, which takes a second."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(function, "__module__", None) == "torch.nn.init":
            return kwargs["tensor"]
        return function(*args, **kwargs or {})
