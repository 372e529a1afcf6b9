"""On a GPU, replays each batch shape's forward and backward pass as a CUDA graph: launches dominate otherwise."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast

import torch
from torch import Tensor

from morpholens.modeling.networks.dropout import HashedDropout
from morpholens.modeling.training.batches import Batch, Examples
from morpholens.modeling.training.learner import Learner

logger = logging.getLogger(__name__)

Capture = Callable[[Callable[[], Tensor]], Callable[[], Tensor]]
TOLERANCE = 1e-3


class CudaCapture:
    """Records a function's kernels, and returns a function that replays them. The graphs share their memory."""

    def __init__(self) -> None:
        self.pool = torch.cuda.graph_pool_handle()
        self.stream = torch.cuda.Stream()

    def __call__(self, function: Callable[[], Tensor]) -> Callable[[], Tensor]:
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            function()  # cuBLAS and autograd set themselves up on first use, which a capture forbids.
        torch.cuda.current_stream().wait_stream(self.stream)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, pool=self.pool, stream=self.stream):
            result = function()

        def replay() -> Tensor:
            graph.replay()
            return result.clone()

        return replay


class GraphedBackward:
    """`Learner.backward` through captured graphs. If the first differs from the plain equations, it uses those."""

    def __init__(self, learner: Learner, examples: Examples, capture: Capture) -> None:
        self.learner = learner
        self.examples = examples
        self.capture = capture
        self.trusted = True
        self.graphs: dict[tuple[torch.Size, ...], tuple[Batch, Callable[[], Tensor]]] = {}

    def __call__(self, batch: Batch) -> Tensor:
        batch = self.examples.in_fewer_shapes(batch)
        shape = tuple(part.shape for part in batch.tensors)
        if self.trusted and shape not in self.graphs:
            self._add_graph(shape, batch)
        if not self.trusted:
            return self.learner.backward(batch, kernels=False)
        inputs, replay = self.graphs[shape]
        for fixed, new in zip(inputs.tensors, batch.tensors, strict=True):
            fixed.copy_(new, non_blocking=True)
        return replay()

    def _add_graph(self, shape: tuple[torch.Size, ...], batch: Batch) -> None:
        inputs = batch.map(torch.clone)
        try:
            with self._same_dropout():
                replay = self.capture(lambda: self.learner.backward(inputs))
            if not self.graphs and not self._agrees(inputs, replay):
                raise RuntimeError("it differs from the plain one")
            self.graphs[shape] = inputs, replay
        except torch.OutOfMemoryError:
            raise  # It would not help to go on without graphs. The caller tries fewer seeds.
        except RuntimeError as error:
            logger.warning("Training goes on without CUDA graphs, since a captured step failed: %s", error)
            self.trusted = False
            self.graphs.clear()

    def _agrees(self, inputs: Batch, replay: Callable[[], Tensor]) -> bool:
        with self._same_dropout():
            plain = self.learner.backward(inputs, kernels=False), self.learner.gradient.clone()
        self.learner.gradient.zero_()
        with self._same_dropout():
            captured = replay(), self.learner.gradient
        return all((a - b).norm() <= TOLERANCE * a.norm() for a, b in zip(plain, captured, strict=True))

    @contextmanager
    def _same_dropout(self) -> Iterator[None]:
        """Leave the random numbers as they were: a resumed run captures at other moments than an unbroken one."""
        keys = cast(HashedDropout, self.learner.dropout).keys
        before = keys.clone()
        try:
            yield
        finally:
            keys.copy_(before)
