"""What the kernels that find shortest paths are given."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from gpugraph.kernels.primitives.types import Chunk
from gpugraph.runtime.arrays import Array, itemsize

# The scratch of `RelaxChunk` for each row: two offsets, the widest distance, and two bits.
RELAX_ROW_BYTES = itemsize(np.uint32, np.uint32, np.float64, np.uint8)

# (chunk, its weights, by_level). It relaxes the edges of the chunk's pending rows, then of those
# that this made pending; with `by_level`, for only about one level. Any others stay pending.
RelaxChunk: TypeAlias = Callable[[Chunk, Array | None, bool], None]


class WeightSummary(Protocol):
    """What a search may ask of the weights; see `layouts.weights.Weights`."""

    values: Array

    @property
    def largest(self) -> float: ...
    @property
    def typical(self) -> float: ...


class StreamedSearch(NamedTuple):
    """The state of a search that goes from chunk to chunk, for all of a rank's vertices."""

    distance: Array  # floats, or uint32 depths if there are no weights
    pending: Array  # a bitset: the distance has fallen since the vertex's edges were last relaxed
    changed: Array  # a bitset: it has fallen since the other ranks were last told
