"""The scalar logic that both devices share, compiled for the CPU."""

from typing import TYPE_CHECKING

from gpugraph.kernels.intersections import neighbours, similarity
from gpugraph.runtime.jit.cpu import uncounted
from gpugraph.runtime.jit.shared import compiled

if not TYPE_CHECKING:  # so mypy checks calls against the modules themselves
    neighbours = compiled(neighbours, uncounted)
    similarity = compiled(similarity, uncounted)
