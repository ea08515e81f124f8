"""The scalar logic that both devices share, compiled for CUDA kernels."""

from typing import TYPE_CHECKING

from gpugraph.kernels.intersections import neighbours, similarity
from gpugraph.runtime.jit.cuda import device_function
from gpugraph.runtime.jit.shared import compiled

if not TYPE_CHECKING:  # so mypy checks calls against the modules themselves
    neighbours = compiled(neighbours, device_function)
    similarity = compiled(similarity, device_function)
